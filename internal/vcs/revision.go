package vcs

import (
	"context"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/index"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
)

// Revision is a file as one commit, or the index, has it.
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
	entry, err := c.Store.Lookup(tree, c.Scope)
	if err != nil {
		return Revision{}, err
	}
	short := c.Store.Abbrev(commit)
	file, err := c.version(entry, "commit "+short)
	file.Commit = short
	return file, err
}

// StagedFile finds the file at a client's path in the index. stage is as in index.Entry.
func (e *Engine) StagedFile(ctx context.Context, ws *workspace.Workspace, path string, stage uint8) (Revision, error) {
	c, err := e.Open(ws, path)
	if err != nil {
		return Revision{}, err
	}
	staged, err := c.index()
	if err == nil {
		staged, err = staged.Expand(ctx, c.Store, func(folder string) bool { return change.Within(folder, c.Scope) })
	}
	if err != nil {
		return Revision{}, err
	}
	var found store.TreeEntry
	for _, entry := range staged.Entries[index.Search(staged.Entries, c.Scope):index.Search(staged.Entries, c.Scope+"\x00")] {
		if entry.Stage == stage {
			found = store.TreeEntry{Mode: entry.Mode, ID: entry.ID}
		}
	}
	return c.version(found, fmt.Sprint("the index at stage ", stage))
}

// version checks what a commit or the index has at the scope.
func (c *Checkout) version(entry store.TreeEntry, place string) (file Revision, err error) {
	file.Path = c.name(c.Scope)
	switch name := text.QuotePath(file.Path); {
	case entry.Mode == 0:
		err = c.missing("vcs_log with this path lists the commits that have it", "%s is not in %s", name, place)
	case entry.Mode == filemode.Dir || entry.Mode == filemode.Submodule:
		err = fault.New(fault.InvalidArgument, "%s is a folder in %s", name, place).WithHint("name a file")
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

// ReadVersion gives a committed file's masked content, with the placeholders of the file at shownAs.
func (c *Checkout) ReadVersion(version change.Side, shownAs string) ([]byte, error) {
	if c.Denied(version.Path) {
		return nil, fault.New(fault.Denied, "the file is denied")
	}
	raw, err := c.Store.BlobWithin(version.ID, workspace.MaxFileBytes)
	content, _ := c.files.Mask(version.Path, shownAs, raw)
	return content, err
}
