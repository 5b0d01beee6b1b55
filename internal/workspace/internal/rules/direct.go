package rules

import (
	"path"

	"paddock/internal/policy"
)

// LocateDirect is LocateToRead for a file's name with no link in it, and traces nothing. The caller
// must open rel without following a link, which proves that it has no other spelling to check. If
// that fails, or ok is false, only LocateToRead can tell why.
func LocateDirect(c *Checker, name string) (rel string, ok bool) {
	rel, err := c.view.Relative(name)
	if err != nil || !c.view.Staged.IsEmpty() {
		return "", false
	}
	c.mu.Lock()
	listable := c.isListable(path.Dir(rel))
	c.mu.Unlock()
	return rel, listable && c.Check(rel, false).Level != policy.Denied
}

// isListable reports whether a folder and all above it can be read, as a trace requires: a folder
// that can only be searched would hide its links, and whether it is a repository.
func (c *Checker) isListable(folder string) bool {
	if folder == "." || c.listable[folder] {
		return true
	}
	if !c.isListable(path.Dir(folder)) {
		return false
	}
	dir, err := c.view.Disk().OpenDir(folder)
	if err != nil {
		return false
	}
	dir.Close()
	if c.listable == nil {
		c.listable = map[string]bool{}
	}
	c.listable[folder] = true
	return true
}
