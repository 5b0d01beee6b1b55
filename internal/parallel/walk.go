package parallel

import (
	"context"
	"iter"
	"runtime"
	"sync"
)

// Walk visits a tree on every core. Each call of work ranges over its Walker's nodes, and adds their
// children. It stops as Each does.
//
// It steals work. A walker goes depth first through what it has added itself, and so stays in one
// branch. With none left, it takes another's oldest node, which has the most below it.
func Walk[Node any](ctx context.Context, root Node, work func(*Walker[Node]) error) error {
	s := &stacks[Node]{of: make([][]Node, runtime.GOMAXPROCS(0)), unfinished: 1}
	s.of[0], s.changed.L = []Node{root}, &s.mu
	return Each(ctx, len(s.of), func(i int) error {
		defer s.stop() // it has finished the tree, or never will
		return work(&Walker[Node]{stacks: s, own: i})
	})
}

// Walker is one goroutine's part in a Walk.
type Walker[Node any] struct {
	stacks *stacks[Node]
	own    int
	added  []Node
}

// Add has a node visited, once the walker is done with the one that it has.
func (w *Walker[Node]) Add(node Node) { w.added = append(w.added, node) }

// Nodes gives the nodes that fall to this walker.
func (w *Walker[Node]) Nodes() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		const nodesPerYield = 32
		for visits := 1; ; visits++ {
			if node, ok := w.stacks.take(w.own); !ok || !yield(node) {
				return
			}
			w.stacks.finish(w.own, w.added)
			w.added = w.added[:0]
			if visits%nodesPerYield == 0 {
				Yield()
			}
		}
	}
}

// stacks hold each walker's nodes that wait for a visit.
type stacks[Node any] struct {
	mu         sync.Mutex
	changed    sync.Cond
	of         [][]Node
	unfinished int
	stopped    bool
}

func (s *stacks[Node]) take(own int) (node Node, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.unfinished > 0 && !s.stopped {
		if last := len(s.of[own]) - 1; last >= 0 {
			node, s.of[own] = s.of[own][last], s.of[own][:last]
			return node, true
		}
		for other, stack := range s.of {
			if len(stack) > 0 {
				s.of[other] = stack[1:]
				return stack[0], true
			}
		}
		s.changed.Wait()
	}
	return node, false
}

func (s *stacks[Node]) finish(own int, children []Node) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.of[own] = append(s.of[own], children...)
	s.unfinished += len(children) - 1
	for range len(children) - 1 { // it takes one itself
		s.changed.Signal()
	}
}

func (s *stacks[Node]) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	s.changed.Broadcast()
}
