package vcs

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/vcs/attributes"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/index"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
	"paddock/internal/workspace/checkout"
)

// Pending is all uncommitted work, without renames, for the one who is about to update a checkout.
// Nothing in it has been checked against policy.
type Pending struct {
	Head store.Ref
	// Tree is HEAD's.
	Tree  plumbing.Hash
	Index *index.Index
	// Staged covers the whole repository, the others only the workspace. A path in conflict is
	// among the Unstaged alone, and an ID is set there only for a submodule.
	Staged, Unstaged, Untracked []change.Change
	// Unreadable counts what the system would not show.
	Unreadable int
}

// Uncommitted compares HEAD, the index and the working tree, whatever the scope.
func (c *Checkout) Uncommitted(ctx context.Context) (*Pending, error) {
	whole := *c
	whole.Scope, whole.statAll = c.Prefix, true
	found, err := whole.scan(ctx)
	if err != nil {
		return nil, err
	}
	p := &Pending{Index: found.index, Unreadable: found.unreadable}
	p.Head, err = c.Store.Head()
	if err != nil {
		return nil, err
	}
	p.Tree, err = c.treeOf(p.Head.ID)
	if err != nil {
		return nil, err
	}
	whole.Scope = ""
	staged, err := whole.indexChanges(ctx, p.Head.ID)
	for _, file := range staged {
		if !inConflict(p.Index, file.New.Path) {
			p.Staged = append(p.Staged, file)
		}
	}
	for _, file := range found.unstaged {
		p.Unstaged = append(p.Unstaged, file.Change)
	}
	for _, file := range found.untracked {
		mode := map[workspace.Kind]filemode.FileMode{workspace.Link: filemode.Symlink, workspace.Folder: filemode.Dir, workspace.Regular: filemode.Regular}[file.kind]
		p.Untracked = append(p.Untracked, change.Change{Old: change.Side{Path: file.path}, New: change.Side{Path: file.path, Mode: mode}})
	}
	return p, err
}

// Files is the working tree.
func (c *Checkout) Files() *checkout.Checkout { return c.files }

// ReadIndex gives the index as this call first saw it.
func (c *Checkout) ReadIndex() (*index.Index, error) { return c.index() }

// Filters returns a function that names the filter that git would run on a path, or "". It goes by
// the attributes of the working tree and, unless that is zero, of a tree as well.
func (c *Checkout) Filters(tree plumbing.Hash) func(path string) string {
	all := []*attributes.Rules{c.working.currentRules()}
	if !tree.IsZero() {
		all = append(all, c.working.rules(c.working.committed(tree)))
	}
	config := c.Store.Config()
	return func(path string) string {
		for _, rules := range all {
			name := rules.Of(path)["filter"]
			key := "filter." + name
			if name == "lfs" || name != "" && config.String(key+".clean")+config.String(key+".smudge")+config.String(key+".process") != "" {
				return name
			}
		}
		return ""
	}
}

// KindOf gives what stands in the working tree for an entry of a mode.
func KindOf(mode filemode.FileMode) workspace.Kind {
	switch mode {
	case 0:
		return workspace.Absent
	case filemode.Symlink:
		return workspace.Link
	case filemode.Submodule, filemode.Dir:
		return workspace.Folder
	default:
		return workspace.Regular
	}
}
