package vcs

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// Revision is a file as one commit has it.
type Revision struct {
	// Path is the workspace's name for it, and Commit the commit's short hash.
	Path, Commit string
	Size         int64
	IsLink       bool

	checkout *Checkout
	id       plumbing.Hash
}

// Read returns the content, masked, which must not be changed. For a link it is the link's text.
func (r Revision) Read() ([]byte, error) {
	c := r.checkout
	raw, err := c.Store.Blob(r.id)
	content, _ := c.files.Mask(c.Scope, c.Scope, raw)
	return content, err
}

// FileAt finds the file at a client's path as it was at a revision.
func (e *Engine) FileAt(ctx context.Context, ws *workspace.Workspace, path, rev string) (Revision, error) {
	c, err := e.Open(ws, path)
	if err != nil {
		return Revision{}, err
	}
	commit, err := c.History.Resolve(ctx, rev)
	if err != nil {
		return Revision{}, err
	}
	tree, err := c.treeOf(commit)
	if err != nil {
		return Revision{}, err
	}
	file := Revision{Path: c.name(c.Scope), Commit: c.Store.Abbrev(commit)}
	entry, err := c.Store.Lookup(tree, c.Scope)
	switch name := text.QuotePath(file.Path); {
	case err != nil:
	case entry.Mode == 0:
		err = c.missing("vcs_log with this path lists the commits that have it", "%s is not in commit %s", name, file.Commit)
	case entry.Mode == filemode.Dir || entry.Mode == filemode.Submodule:
		err = fault.New(fault.InvalidArgument, "%s is a folder in commit %s", name, file.Commit).WithHint("name a file")
	case c.Denied(c.Scope): // on disk it may be a folder, which other rules govern
		err = fault.New(fault.Denied, "%s is denied", name)
	default:
		file.checkout, file.id, file.IsLink = c, entry.ID, entry.Mode == filemode.Symlink
		file.Size, err = c.Store.Size(entry.ID)
		if err != nil {
			err = fault.From(err).About(name)
		}
	}
	return file, err
}
