package tree

import (
	"context"
	"sync/atomic"
)

// resident keeps the tree in memory between calls. A folder that has a watch is trusted until an
// event names it; any other is checked by stat on each walk. Writes never rely on either.
type resident struct {
	turn           chan struct{} // held for a whole walk; a channel, so that waiting can be cancelled
	sweep          bool
	includeIgnored bool
	mostWatches    int // the system's share if zero
	tree           *tree
	built          atomic.Bool             // a walk has begun the tree
	watches        atomic.Pointer[watches] // the tree's, for a wait that does not hold the turn
}

func newResident(sweep, includeIgnored bool) *resident {
	return &resident{turn: make(chan struct{}, 1), sweep: sweep, includeIgnored: includeIgnored}
}

// use runs work on the tree, once the events so far have marked it.
func (r *resident) use(ctx context.Context, work func(*tree) error) error {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if r.tree != nil && !r.tree.watches.drain() {
		r.tree.watches.close()
		r.tree = nil
	}
	if r.tree == nil {
		r.tree = &tree{includeIgnored: r.includeIgnored}
		r.built.Store(true)
		if !r.sweep {
			r.tree.watches = newWatches(r.mostWatches)
			r.watches.Store(r.tree.watches)
		}
	}
	return work(r.tree)
}

func (r *resident) close() {
	r.turn <- struct{}{}
	defer func() { <-r.turn }()
	if r.tree != nil {
		r.tree.watches.close()
	}
	r.tree, r.sweep = nil, true
	r.watches.Store(nil)
}
