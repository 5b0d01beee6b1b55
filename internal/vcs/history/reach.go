package history

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/vcs/store"
)

// nodesOf lists the commits of a range in the order of `git log`.
func (h *History) nodesOf(ctx context.Context, commits Range) (all []*store.Node, _ error) {
	walk := walker{History: h}
	err := walk.run(ctx, commits, func(commit *store.Node) (bool, error) {
		all = append(all, commit)
		return true, nil
	})
	return all, err
}

// Containing gives a set that has each of the tips that is target or descends from it.
func (h *History) Containing(ctx context.Context, tips []plumbing.Hash, target plumbing.Hash) (map[plumbing.Hash]bool, error) {
	commit, err := h.node(target)
	if err != nil {
		return nil, err
	}
	// No descendant is behind the target's parents, so one walk that stops there serves all tips.
	later, err := h.nodesOf(ctx, Range{Include: tips, Exclude: commit.Parents})
	children := map[plumbing.Hash][]plumbing.Hash{}
	for _, child := range later {
		for _, parent := range child.Parents {
			children[parent] = append(children[parent], child.ID)
		}
	}
	found := map[plumbing.Hash]bool{}
	for todo := []plumbing.Hash{target}; len(todo) > 0; todo = todo[1:] {
		if !found[todo[0]] {
			found[todo[0]] = true
			todo = append(todo, children[todo[0]]...)
		}
	}
	return found, err
}

// Merged gives the set of the tips that target is or descends from, as reach_filter (ref-filter.c) does.
func (h *History) Merged(ctx context.Context, tips []plumbing.Hash, target plumbing.Hash) (map[plumbing.Hash]bool, error) {
	found := map[plumbing.Hash]bool{}
	for _, tip := range tips {
		found[tip] = true
	}
	beyond, err := h.nodesOf(ctx, Range{Include: tips, Exclude: []plumbing.Hash{target}})
	for _, commit := range beyond {
		delete(found, commit.ID)
	}
	return found, err
}

// topologicalOrder puts no parent before a child, and keeps each line of history together, as
// sort_in_topological_order (commit.c) does for --topo-order.
func topologicalOrder(commits []*store.Node) []*store.Node {
	byID, children := make(map[plumbing.Hash]*store.Node, len(commits)), make(map[plumbing.Hash]int, len(commits))
	for _, commit := range commits {
		byID[commit.ID] = commit
		for _, parent := range commit.Parents {
			children[parent]++
		}
	}
	var ready []*store.Node
	for i := len(commits) - 1; i >= 0; i-- {
		if children[commits[i].ID] == 0 {
			ready = append(ready, commits[i])
		}
	}
	sorted := make([]*store.Node, 0, len(commits))
	for len(ready) > 0 {
		commit := ready[len(ready)-1]
		ready, sorted = ready[:len(ready)-1], append(sorted, commit)
		for _, parent := range commit.Parents {
			children[parent]--
			if children[parent] == 0 && byID[parent] != nil {
				ready = append(ready, byID[parent])
			}
		}
	}
	return sorted
}
