package workspace

import (
	"sync"

	"paddock/internal/workspace/gitdir"
)

// repositoryHold keeps the repository that was found before other programs began to run.
type repositoryHold struct {
	mu      sync.RWMutex
	holders int
	repo    *gitdir.Repo
	err     error
}

// HoldRepository stops the search for the repository until release is called. Where the root has no
// .git, a running program could make one that leads the Git tools to any repository on the machine.
func (w *Workspace) HoldRepository() (release func()) {
	h := &w.hold
	h.mu.Lock()
	defer h.mu.Unlock()
	h.holders++
	if h.holders == 1 {
		h.repo, h.err = w.discover()
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.holders--
	}
}

// repository gives the repository that holds the root, or nil.
func (w *Workspace) repository() (*gitdir.Repo, error) {
	h := &w.hold
	h.mu.RLock()
	defer h.mu.RUnlock() // or a program could start, and plant a .git, in the middle of the search
	if h.holders > 0 {
		return h.repo, h.err
	}
	return w.discover()
}
