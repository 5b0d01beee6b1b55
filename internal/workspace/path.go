package workspace

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// Path is a name inside the root, free of links, that policy has judged. The zero Path is the root.
type Path struct {
	rel string
	// denied marks a Path from a listing, which may show a name whose content is closed.
	denied bool
}

// String is the path from the root, with "/" between names, or "." for the root. Replies pass it
// through text.QuotePath.
func (p Path) String() string { return cmp.Or(p.rel, ".") }

// Name is the last name of the path.
func (p Path) Name() string { return path.Base(p.String()) }

// IsRoot reports whether the path is the workspace itself.
func (p Path) IsRoot() bool { return p.rel == "" }

func pathOf(rel string) Path {
	if rel == "." {
		return Path{}
	}
	return Path{rel: rel}
}

// Kind is what a name stands for.
type Kind uint8

// The kinds. Special is a named pipe, socket or device.
const (
	Absent Kind = iota
	Regular
	Folder
	Link
	Special
)

func (k Kind) String() string {
	return [...]string{"absent", "file", "folder", "link", "special file"}[k]
}

func kindOf(mode fs.FileMode) Kind {
	switch {
	case mode.IsRegular():
		return Regular
	case mode&fs.ModeSymlink != 0:
		return Link
	case mode.IsDir():
		return Folder
	}
	return Special
}

const (
	maxPathBytes = 4096
	// maxPathDepth bounds a client's name. Each folder on the way is judged, at a cost that grows with its depth.
	maxPathDepth = 256
)

func quote(rel string) string { return text.QuotePath(rel) }

// relative turns a client's name into a clean path from the root, by its text alone.
func (w *Workspace) relative(name string) (string, error) {
	if len(name) > maxPathBytes {
		return "", fault.New(fault.InvalidArgument, "a path is at most %d bytes", maxPathBytes)
	}
	if unquoted, ok := text.UnquotePath(name); ok {
		name = unquoted // a name copied from a reply
	}
	if strings.ContainsRune(name, 0) {
		return "", fault.New(fault.InvalidArgument, "a path cannot hold a NUL byte")
	}
	abs := name
	if !isRooted(name) {
		abs = filepath.Join(w.root, name)
	}
	rel, inside := w.beneath(abs)
	if !inside {
		return "", fault.New(fault.OutsideWorkspace, "%s is outside the workspace", quote(name)).
			WithHint("use a path relative to the root, %s", w.root)
	}
	if strings.Count(rel, "/") >= maxPathDepth {
		return "", fault.New(fault.InvalidArgument, "a path has at most %d names", maxPathDepth)
	}
	if runtime.GOOS == "windows" && isWindowsAlias(rel) {
		return "", fault.New(fault.InvalidArgument, "%s is a short name, stream or device, or ends in a dot or space", quote(name)).
			WithHint("use the file's full name, as fs_list shows it")
	}
	return rel, nil
}

// isRooted also covers the Windows forms `\x` and `C:x`, which are neither absolute nor ours to join.
func isRooted(name string) bool {
	return filepath.IsAbs(name) || filepath.VolumeName(name) != "" || name != "" && os.IsPathSeparator(name[0])
}

// beneath gives the path from the root of an absolute one, under either spelling of the root.
func (w *Workspace) beneath(abs string) (rel string, inside bool) {
	for _, root := range [...]string{w.root, w.givenRoot} {
		if rel, err := filepath.Rel(root, abs); err == nil {
			rel = filepath.ToSlash(rel)
			if rel != ".." && !strings.HasPrefix(rel, "../") {
				return rel, true
			}
		}
	}
	return "", false
}

// isWindowsAlias reports whether Windows would open some other name than the one that is judged.
func isWindowsAlias(rel string) bool {
	if rel == "." {
		return false
	}
	for name := range strings.SplitSeq(rel, "/") {
		stem, _, _ := strings.Cut(name, ".")
		bare := strings.TrimRight(stem, "0123456789")
		short := len(stem) <= 8 && bare != stem && strings.HasSuffix(bare, "~")
		if short || strings.Contains(name, ":") || strings.TrimRight(name, ". ") != name || !filepath.IsLocal(name) {
			return true
		}
	}
	return false
}
