package rawfs

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// Path is a name inside the root, free of links, that policy has checked. The zero Path is the root.
type Path struct {
	rel string
	// denied marks a Path from a listing, which may show a name whose content is denied.
	denied bool
}

// PathOf makes the Path of a name that the caller has checked. "" and "." are the root.
func PathOf(rel string) Path { return ListedPath(rel, false) }

// ListedPath is PathOf for an entry of a listing.
func ListedPath(rel string, denied bool) Path {
	if rel == "." {
		rel = ""
	}
	return Path{rel, denied}
}

// Rel is p.String(), but empty for the root.
func Rel(p Path) string { return p.rel }

// IsDenied reports whether a listing found the path denied.
func IsDenied(p Path) bool { return p.denied }

// String is the path from the root, with "/" between names, or "." for the root. Replies pass it
// through text.QuotePath.
func (p Path) String() string { return cmp.Or(p.rel, ".") }

// Name is the last name of the path.
func (p Path) Name() string { return path.Base(p.String()) }

// IsRoot reports whether the path is the workspace itself.
func (p Path) IsRoot() bool { return p.rel == "" }

const (
	// MaxPathBytes bounds any name.
	MaxPathBytes = 4096
	// maxPathDepth bounds a client's name. Each folder on the way is checked, at a cost that grows with its depth.
	maxPathDepth = 256
)

// Quote spells a path for a message.
func Quote(rel string) string { return text.QuotePath(rel) }

// Relative turns a client's name into a clean path from the root, by its text alone.
func (r *Root) Relative(name string) (string, error) {
	if len(name) > MaxPathBytes {
		return "", fault.New(fault.InvalidArgument, "a path is at most %d bytes", MaxPathBytes)
	}
	if unquoted, ok := text.UnquotePath(name); ok {
		name = unquoted // a name copied from a reply
	}
	if strings.ContainsRune(name, 0) {
		return "", fault.New(fault.InvalidArgument, "a path cannot hold a NUL byte")
	}
	abs := name
	if !isRooted(name) {
		abs = filepath.Join(r.Dir, name)
	}
	rel, inside := r.beneath(abs)
	if !inside {
		return "", fault.New(fault.OutsideWorkspace, "%s is outside the workspace", Quote(name)).
			WithHint("use a path relative to the root, %s", r.Dir)
	}
	if strings.Count(rel, "/") >= maxPathDepth {
		return "", fault.New(fault.InvalidArgument, "a path has at most %d names", maxPathDepth)
	}
	if runtime.GOOS == "windows" && isWindowsAlias(rel) {
		return "", fault.New(fault.InvalidArgument, "%s is a short name, stream or device, or ends in a dot or space", Quote(name)).
			WithHint("use the file's full name, as fs_list shows it")
	}
	return rel, nil
}

// isRooted also covers the Windows forms `\x` and `C:x`, which are neither absolute nor ours to join.
func isRooted(name string) bool {
	return filepath.IsAbs(name) || filepath.VolumeName(name) != "" || name != "" && os.IsPathSeparator(name[0])
}

// beneath gives the path from the root of an absolute one, under either spelling of the root.
func (r *Root) beneath(abs string) (rel string, inside bool) {
	for _, root := range [...]string{r.Dir, r.given} {
		if rel, err := filepath.Rel(root, abs); err == nil {
			rel = filepath.ToSlash(rel)
			if rel != ".." && !strings.HasPrefix(rel, "../") {
				return rel, true
			}
		}
	}
	return "", false
}

// isWindowsAlias reports whether Windows would open some other name than the one that policy checks.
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
