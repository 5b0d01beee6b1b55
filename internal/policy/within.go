package policy

import (
	"os"
	"strings"
)

// Within reports whether name is folder or lies below it. It compares text alone, so both must be
// clean and of one kind: absolute, or from the root, which is ".".
func Within(folder, name string) bool {
	_, inside := CutFolder(folder, name)
	return inside
}

// CutFolder is Within that also gives the rest of name, which is empty for the folder itself.
func CutFolder(folder, name string) (rest string, inside bool) {
	if folder == "." {
		return name, true
	}
	rest, found := strings.CutPrefix(name, folder)
	switch {
	case !found:
		return "", false
	case rest == "", folder != "" && os.IsPathSeparator(folder[len(folder)-1]):
		return rest, true
	case os.IsPathSeparator(rest[0]):
		return rest[1:], true
	}
	return "", false
}
