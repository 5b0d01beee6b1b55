package history

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/vcs/store"
)

// Deepen is the advice for an answer that lies beyond the edge of a shallow clone.
const Deepen = "`git fetch --deepen=100 origin` (or `git fetch --unshallow`) brings more history"

// Fork is where two lines of history part.
type Fork struct {
	// Bases are the best common ancestors, newest first. A criss-cross merge gives several.
	Bases []plumbing.Hash
	// Shallow is set if the search met a shallow clone's edge, behind which a better base may lie.
	Shallow bool

	met map[plumbing.Hash]colour
}

// MergeBase is the commit that `git merge-base a b` prints. It is an error that there is none.
func (h *History) MergeBase(ctx context.Context, a, b plumbing.Hash) (plumbing.Hash, error) {
	fork, err := h.Fork(ctx, a, b)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	return fork.Bases[0], nil
}

// Fork finds the merge bases of two commits. It is an error that there is none.
func (h *History) Fork(ctx context.Context, a, b plumbing.Hash) (Fork, error) {
	fork, err := h.fork(ctx, a, b)
	switch {
	case err != nil || len(fork.Bases) > 0:
		return fork, err
	case fork.Shallow:
		return fork, fault.New(fault.Unavailable, "the merge base of %.7s and %.7s is not in this shallow clone", a, b).
			WithHint("run `git fetch --deepen=100 origin %s %s` until it is, or `git fetch --unshallow origin`; Paddock never fetches", a, b)
	}
	return fork, fault.New(fault.NotFound, "%.7s and %.7s have no common ancestor", a, b).
		WithHint("vcs_diff with base and head compares them directly")
}

func (h *History) fork(ctx context.Context, a, b plumbing.Hash) (Fork, error) {
	found, err := h.paint(ctx, a, []plumbing.Hash{b})
	if err != nil {
		return Fork{}, err
	}
	slices.SortStableFunc(found.common, func(x, y *store.Node) int { return cmp.Compare(y.Time, x.Time) })
	fork := Fork{Shallow: found.shallow, met: found.colours}
	for _, common := range found.common {
		fork.Bases = append(fork.Bases, common.ID)
	}
	// A wrong clock can end the search before it sees that one candidate is another's ancestor.
	// Git's check for that is remove_redundant (commit-reach.c).
	for i := len(fork.Bases) - 1; i >= 0 && len(fork.Bases) > 1; i-- {
		others := slices.Delete(slices.Clone(fork.Bases), i, i+1)
		check, err := h.paint(ctx, fork.Bases[i], others)
		if err != nil {
			return Fork{}, err
		}
		if check.colours[fork.Bases[i]]&fromRight != 0 {
			fork.Bases = others
		}
	}
	return fork, nil
}

type colour uint8

const (
	fromLeft colour = 1 << iota
	fromRight
	stale
)

type painting struct {
	colours map[plumbing.Hash]colour
	common  []*store.Node
	shallow bool
}

// paint mirrors paint_down_to_common (commit-reach.c). It spreads one colour from left and another from
// right, until only ancestors of commits that have both are left.
func (h *History) paint(ctx context.Context, left plumbing.Hash, right []plumbing.Hash) (painting, error) {
	p := painting{colours: map[plumbing.Hash]colour{}}
	var pending queue[*store.Node]
	spread := func(paint colour, ids ...plumbing.Hash) error {
		for _, id := range ids {
			if p.colours[id]&paint == paint {
				continue
			}
			commit, err := h.node(id)
			if err != nil {
				return err
			}
			p.colours[id] |= paint
			pending.push(commit, commit.Time)
		}
		return ctx.Err()
	}
	open := func(commit *store.Node) bool { return p.colours[commit.ID]&stale == 0 }
	var edges []*store.Node
	err := cmp.Or(spread(fromLeft, left), spread(fromRight, right...))
	for err == nil && pending.any(open) {
		commit := pending.pop()
		paint := p.colours[commit.ID]
		if paint == fromLeft|fromRight {
			paint |= stale
			if !slices.ContainsFunc(p.common, func(known *store.Node) bool { return known.ID == commit.ID }) {
				p.common = append(p.common, commit)
			}
		}
		if commit.Shallow {
			edges = append(edges, commit)
		}
		err = spread(paint, commit.Parents...)
	}
	p.common = slices.DeleteFunc(p.common, func(commit *store.Node) bool { return !open(commit) })
	p.shallow = slices.ContainsFunc(edges, func(edge *store.Node) bool { return ^p.colours[edge.ID]&(fromLeft|fromRight) != 0 })
	return p, err
}

// AheadBehind counts the commits that only ours has, and those that only theirs has.
func (h *History) AheadBehind(ctx context.Context, ours, theirs plumbing.Hash) (ahead, behind int, err error) {
	if ours == theirs {
		return 0, 0, nil
	}
	ahead, err = h.count(ctx, Between(theirs, ours))
	if err == nil {
		behind, err = h.count(ctx, Between(ours, theirs))
	}
	return ahead, behind, err
}

func (h *History) count(ctx context.Context, commits Range) (n int, err error) {
	walk := walker{History: h}
	err = walk.run(ctx, commits, func(*store.Node) (bool, error) {
		n++
		return true, nil
	})
	return n, err
}
