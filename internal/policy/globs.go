package policy

import "path"

// Globs is a list of the operator's globs, written as those of Options.Deny.
type Globs []glob

// NewGlobs compiles a list. key names it in errors.
func NewGlobs(key string, patterns []string) (Globs, error) { return compile(key, patterns) }

// Cover reports whether a glob matches a path from the root, or a folder above it.
func (g Globs) Cover(rel string) bool {
	if len(g) == 0 {
		return false
	}
	for rel = Fold(rel); rel != "." && rel != "/"; rel = path.Dir(rel) {
		if folder, name := path.Split(rel); firstMatch(g, folder, name) != nil {
			return true
		}
	}
	return false
}
