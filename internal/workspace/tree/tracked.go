package tree

import (
	"path/filepath"
	"strings"

	"paddock/internal/workspace/gitdir"
	"paddock/internal/workspace/internal/rawfs"
)

// heldIndex is the index by which one repository's entries were classified.
type heldIndex struct {
	repo  *gitdir.Repo
	index rawfs.Index
}

// tracks reports whether Git tracks an entry, or anything in it. Ignore rules are only for untracked
// files (gitignore(5)). An index is not read until a rule matches something.
func (t *tree) tracks(view rawfs.View, n *node, c *child) bool {
	repo := n.rules.repo
	if repo == nil || view.Git == nil || n.rules.untracked {
		return false
	}
	t.indexMu.Lock()
	held, known := t.indexes[repo.Top]
	if !known {
		held = heldIndex{repo, view.Git.Index(repo)}
		if t.indexes == nil {
			t.indexes = map[string]heldIndex{}
		}
		t.indexes[repo.Top] = held
	}
	t.indexMu.Unlock()
	if held.index == nil {
		return false
	}
	inRepo := strings.TrimPrefix(filepath.ToSlash(view.Abs(c.rel)[len(repo.Top):]), "/")
	return held.index.Tracks(inRepo, c.kind == rawfs.Folder)
}

// followIndexes marks the entries that Git has begun or ceased to track. No watch covers an index.
func (t *tree) followIndexes(view rawfs.View) {
	for _, held := range t.indexes {
		if view.Git.Index(held.repo) != held.index {
			clear(t.indexes)
			t.retrack(view, t.root)
			return
		}
	}
}

func (t *tree) retrack(view rawfs.View, n *node) {
	if n.rules.scope == nil {
		return // all below is about to be classified again
	}
	for i := range n.children {
		c := &n.children[i]
		if c.matched && c.ignored == t.tracks(view, n, c) {
			n.touch(n.name(c))
		} else if c.node != nil {
			t.retrack(view, c.node)
		}
	}
}
