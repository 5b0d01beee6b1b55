package vcs

import (
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/vcs/index"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
	"paddock/internal/workspace/gitdir"
)

// Index implements workspace.Git.
func (e *Engine) Index(repo *gitdir.Repo) workspace.Index {
	kept, err := e.kept(repo)
	if err != nil {
		return nil // the Git tools say why
	}
	staged, err := kept.readIndex()
	if err != nil {
		return nil
	}
	return tracked{staged, kept.objects}
}

// Tracks reports whether the index has a path, or anything below it.
func (c *Checkout) Tracks(path string) (bool, error) {
	staged, err := c.index()
	return err == nil && (staged.Find(path) != nil || len(index.Below(staged.Entries, path)) > 0), err
}

type tracked struct {
	staged  *index.Index
	objects *store.Store
}

func (t tracked) Tracks(path string, isDir bool) bool {
	entry := t.staged.Find(path)
	if isDir {
		return entry != nil && entry.Mode == filemode.Submodule || len(index.Below(t.staged.Entries, path)) > 0
	}
	return entry != nil
}

func (t tracked) Holds(path string, content []byte) bool {
	entry := t.staged.Find(path)
	if entry == nil || entry.ID != plumbing.ComputeHash(plumbing.BlobObject, content) {
		return false
	}
	_, err := t.objects.Size(entry.ID)
	return err == nil
}
