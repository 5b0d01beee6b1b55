package vcs

import (
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/workspace"
)

// Unlisted gives the workspace's names of the tracked files that a listing of its root lacks: those
// that are deleted, and those that were added though an ignore rule matches them.
func (c *Checkout) Unlisted(listing *workspace.Listing) []string {
	staged, err := c.index()
	if err != nil {
		return nil
	}
	var names []string
	listed := listing.Entries
	for i := range staged.Entries {
		entry := &staged.Entries[i]
		name, inside := c.Visible(entry.Path)
		if !inside || entry.Mode == filemode.Dir || i > 0 && entry.Path == staged.Entries[i-1].Path {
			continue
		}
		for len(listed) > 0 && listed[0].Path.String() < name {
			listed = listed[1:]
		}
		if len(listed) == 0 || listed[0].Path.String() != name {
			names = append(names, name)
		}
	}
	return names
}
