package journal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Folder is where the journal lies, whether or not it has been made.
func (s *Store) Folder() string { return s.dir }

// RootOf gives the root of the workspace whose journal is in a folder, or "" if this release cannot tell.
func RootOf(folder string) string {
	content, _ := os.ReadFile(filepath.Join(folder, formatFile)) // what cannot be read has no title
	root, titled := strings.CutPrefix(string(content), title("journal"))
	root = strings.TrimSuffix(root, "\n")
	if !titled || key(root) != filepath.Base(folder) {
		return ""
	}
	return root
}

// Disposable reports whether the journal has only what it would drop in time to make room: no named
// checkpoint, no change under way, and no checkpoint that cannot be read.
func (s *Store) Disposable() bool {
	checkpoints, err := s.Checkpoints()
	return err == nil && !s.Busy() && !slices.ContainsFunc(checkpoints, func(c *Checkpoint) bool { return !c.Automatic() })
}
