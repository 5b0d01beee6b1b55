package history

import (
	"cmp"
	"context"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/vcs/store"
)

// Deepen is the advice for an answer that lies beyond the edge of a shallow clone.
const Deepen = "`git fetch --deepen=100 origin` (or `git fetch --unshallow`) brings more history"

// Fork is where two lines of history part.
type Fork struct {
	// Bases are the best common ancestors, newest first. A criss-cross merge gives several.
	Bases []store.ID
	// Shallow is set if the search met a shallow clone's edge, behind which a better base may lie.
	Shallow bool

	met map[store.ID]colour
}

// MergeBase is the commit that `git merge-base a b` prints. It is an error that there is none.
func (h *History) MergeBase(ctx context.Context, a, b store.ID) (store.ID, error) {
	fork, err := h.Fork(ctx, a, b)
	if err != nil {
		return store.ID{}, err
	}
	return fork.Bases[0], nil
}

// Fork finds the merge bases of two commits. It is an error that there is none.
func (h *History) Fork(ctx context.Context, a, b store.ID) (Fork, error) {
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

func (h *History) fork(ctx context.Context, a, b store.ID) (Fork, error) {
	found, err := h.paint(ctx, a, []store.ID{b})
	if err != nil {
		return Fork{}, err
	}
	slices.SortStableFunc(found.common, func(x, y *node) int { return cmp.Compare(y.time, x.time) })
	fork := Fork{Shallow: found.shallow, met: found.colours}
	for _, common := range found.common {
		fork.Bases = append(fork.Bases, common.id)
	}
	// A wrong clock can end the search before it sees that one candidate is another's ancestor.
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
	belowCommon
)

type painting struct {
	colours map[store.ID]colour
	common  []*node
	shallow bool
}

// paint spreads one colour from left and another from right, until only ancestors of commits that
// have both are left.
func (h *History) paint(ctx context.Context, left store.ID, right []store.ID) (painting, error) {
	p := painting{colours: map[store.ID]colour{}}
	var pending queue[*node]
	spread := func(paint colour, ids ...store.ID) error {
		for _, id := range ids {
			if p.colours[id]&paint == paint {
				continue
			}
			commit, err := h.node(id)
			if err != nil {
				return err
			}
			p.colours[id] |= paint
			pending.push(commit, commit.time)
		}
		return ctx.Err()
	}
	open := func(commit *node) bool { return p.colours[commit.id]&belowCommon == 0 }
	var edges []*node
	err := cmp.Or(spread(fromLeft, left), spread(fromRight, right...))
	for err == nil && pending.any(open) {
		commit := pending.pop()
		paint := p.colours[commit.id]
		if paint == fromLeft|fromRight {
			paint |= belowCommon
			if !slices.ContainsFunc(p.common, func(known *node) bool { return known.id == commit.id }) {
				p.common = append(p.common, commit)
			}
		}
		if commit.shallow {
			edges = append(edges, commit)
		}
		err = spread(paint, commit.parents...)
	}
	p.common = slices.DeleteFunc(p.common, func(commit *node) bool { return !open(commit) })
	p.shallow = slices.ContainsFunc(edges, func(edge *node) bool { return ^p.colours[edge.id]&(fromLeft|fromRight) != 0 })
	return p, err
}

// AheadBehind counts the commits that only ours has, and those that only theirs has.
func (h *History) AheadBehind(ctx context.Context, ours, theirs store.ID) (ahead, behind int, err error) {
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
	err = walk.run(ctx, commits, func(*node) (bool, error) {
		n++
		return true, nil
	})
	return n, err
}
