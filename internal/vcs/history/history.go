// Package history owns the questions asked of a repository's commits: revisions, merge bases, logs,
// blame and refs. It reads only through the store and never touches the working tree. Where it finds
// a path by itself, as in following a rename, it asks the caller's Visible first.
package history

import (
	"strings"

	"paddock/internal/patch"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/store"
)

// History answers for one repository, and is safe for concurrent use. Objects never change, so
// nothing that it keeps between calls can go stale.
type History struct {
	store   *store.Store
	nodes   store.Cache[nodeKey, *node]
	entries store.Cache[pathKey, entry]
	diffs   store.Cache[[2]store.ID, []patch.Change]
	scores  store.Cache[[2]store.ID, change.Score]
}

// New returns the history of the repository that objects reads.
func New(objects *store.Store) *History {
	h := &History{store: objects}
	h.nodes.Budget, h.entries.Budget, h.diffs.Budget, h.scores.Budget = 24<<20, 16<<20, 8<<20, 4<<20
	return h
}

// Visible reports whether the client may learn of a file's content. The path is from the top of
// the repository.
type Visible func(path string) bool

// node is a commit without its text, which is most of its size.
type node struct {
	id, tree store.ID
	parents  []store.ID
	time     int64
	shallow  bool
}

type nodeKey struct {
	id store.ID
	// epoch is there because deepening a shallow clone gives its edge parents.
	epoch uint64
}

func (h *History) node(id store.ID) (*node, error) {
	key := nodeKey{id, h.store.ShallowEpoch()}
	if known, ok := h.nodes.Get(key); ok {
		return known, nil
	}
	commit, err := h.store.Commit(id)
	if err != nil {
		return nil, err
	}
	made := &node{id, commit.Tree, append([]store.ID(nil), commit.Parents...), commit.Time, commit.Shallow}
	h.nodes.Put(key, made, 192+len(made.parents)*len(id))
	return made, nil
}

// entry is what stands at a path. The zero entry is nothing.
type entry struct {
	mode store.Mode
	id   store.ID
}

type pathKey struct {
	tree store.ID
	path string
}

// entryAt looks a path up one folder at a time, as most commits share most folders with their parent.
func (h *History) entryAt(tree store.ID, path string) (entry, error) {
	if path == "" {
		if tree == store.EmptyTree {
			return entry{}, nil
		}
		return entry{store.ModeTree, tree}, nil
	}
	key := pathKey{tree, path}
	if known, ok := h.entries.Get(key); ok {
		return known, nil
	}
	name, rest, deeper := strings.Cut(path, "/")
	child, err := h.store.Lookup(tree, name)
	found := entry{child.Mode, child.ID}
	if deeper {
		found = (entry{})
		if child.Mode == store.ModeTree {
			found, err = h.entryAt(child.ID, rest)
		}
	}
	if err == nil {
		h.entries.Put(key, found, 128)
	}
	return found, err
}
