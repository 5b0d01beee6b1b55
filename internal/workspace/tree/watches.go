package tree

import (
	"cmp"
	"sync"

	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/tree/internal/watch"
)

// watches ties the kernel's events to nodes. The nil value watches nothing.
type watches struct {
	watcher *watch.Watcher
	most    int
	mu      sync.Mutex
	nodes   map[watch.ID]*node
	refused bool
}

func newWatches(most int) *watches {
	watcher := watch.New()
	if watcher == nil {
		return nil
	}
	return &watches{watcher: watcher, most: cmp.Or(most, watch.Share()), nodes: map[watch.ID]*node{}}
}

func (ws *watches) add(n *node, dir disk.Dir) {
	if ws == nil || !ws.hasRoom() {
		return
	}
	id := ws.watcher.Add(dir)
	ws.mu.Lock()
	defer ws.mu.Unlock()
	// Two nodes can be one folder, through a bind mount or a rename that raced a walk. The second
	// is swept.
	if id == 0 || ws.nodes[id] != nil {
		ws.refused = true
		return
	}
	n.watch, ws.nodes[id] = id, n
}

func (ws *watches) hasRoom() bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	room := len(ws.nodes) < ws.most
	ws.refused = ws.refused || !room
	return room
}

func (ws *watches) remove(n *node) {
	if n.watch == 0 {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.watcher.Remove(n.watch)
	delete(ws.nodes, n.watch)
	n.watch = 0
}

// drain marks the nodes that events name. It returns false if events were lost.
func (ws *watches) drain() bool {
	return ws == nil || ws.watcher.Drain(func(event watch.Event) {
		n := ws.nodes[event.Folder]
		if n == nil {
			return
		}
		if event.Ended {
			delete(ws.nodes, n.watch)
			n.watch = 0
		}
		if event.Name != "" {
			n.touch(event.Name)
		}
		n.invalidate()
	})
}

func (ws *watches) close() {
	if ws != nil {
		ws.watcher.Close()
	}
}
