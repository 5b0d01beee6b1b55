// Package history answers questions about commits: revisions (gitrevisions), merge bases, logs, blame
// and refs.
//
// Each walk takes commits from a queue, newest first, and mirrors the function of git's that its
// comment names, so that ties and wrong clocks give git's answer. Commits come from store.Node, which
// uses the commit-graph where there is one. Nodes, path lookups, line diffs and similarity scores are
// cached by object ID.
//
// The package never touches the working tree. Where it finds a path by itself, as in following a
// rename, it asks the caller's Visible first.
package history

import (
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/cache"
	"paddock/internal/patch"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/store"
)

// History answers for one repository, and is safe for concurrent use. Objects never change, so
// nothing that it keeps between calls can go stale.
type History struct {
	store   *store.Store
	nodes   cache.LRU[nodeKey, *store.Node]
	entries cache.LRU[pathKey, entry]
	diffs   cache.LRU[[2]plumbing.Hash, []patch.Change]
	scores  cache.LRU[[2]plumbing.Hash, change.Score]
}

// New returns the history of the repository that objects reads.
func New(objects *store.Store) *History {
	h := &History{store: objects}
	h.nodes.Limit, h.entries.Limit, h.diffs.Limit, h.scores.Limit = 24<<20, 24<<20, 8<<20, 4<<20
	return h
}

// Visible reports whether the client may learn of a file's content. The path is from the top of
// the repository.
type Visible func(path string) bool

type nodeKey struct {
	id plumbing.Hash
	// epoch changes when a shallow clone is deepened, which gives its boundary commits parents.
	epoch uint64
}

func (h *History) node(id plumbing.Hash) (*store.Node, error) {
	key := nodeKey{id, h.store.Epoch()}
	if known, ok := h.nodes.Get(key); ok {
		return known, nil
	}
	node, err := h.store.Node(id)
	if err == nil {
		const nodeBytes = 80
		h.nodes.Put(key, node, nodeBytes+cap(node.Parents)*len(id))
	}
	return node, err
}

// entry is what stands at a path. The zero entry is nothing.
type entry struct {
	mode filemode.FileMode
	id   plumbing.Hash
}

type pathKey struct {
	tree plumbing.Hash
	path string
}

// entryAt looks a path up one folder at a time, as most commits share most folders with their parent.
func (h *History) entryAt(tree plumbing.Hash, path string) (entry, error) {
	if path == "" {
		if tree == store.EmptyTree {
			return entry{}, nil
		}
		return entry{filemode.Dir, tree}, nil
	}
	key := pathKey{tree, path}
	if known, ok := h.entries.Get(key); ok {
		return known, nil
	}
	name, rest, deeper := strings.Cut(path, "/")
	child, err := h.store.Lookup(tree, name)
	found := entry{child.Mode, child.ID}
	if deeper {
		found = entry{}
		if child.Mode == filemode.Dir {
			found, err = h.entryAt(child.ID, rest)
		}
	}
	if err == nil {
		h.entries.Put(key, found, len(path))
	}
	return found, err
}
