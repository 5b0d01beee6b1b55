package rawfs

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

// HoldRepository makes Repository give the same answer until release is called.
func (r *Root) HoldRepository() (release func()) {
	h := &r.hold
	h.mu.Lock()
	defer h.mu.Unlock()
	h.holders++
	if h.holders == 1 {
		h.repo, h.err = r.discover()
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.holders--
	}
}

// Repository gives the repository that holds the root, or nil. It refuses one that is another checkout's.
func (r *Root) Repository() (*gitdir.Repo, error) {
	repo, err := r.find()
	if repo == nil {
		return nil, err
	}
	if err := repo.CheckBelongs(r.GitDirs); err != nil {
		return nil, err
	}
	return repo, nil
}

// RulesRepository is the repository whose ignore rules, denials and hooks count, or nil. The user's
// git follows a .git that Repository refuses, so its rules hold all the same. Show nothing of it.
func (r *Root) RulesRepository() *gitdir.Repo {
	repo, _ := r.find() // a .git that leads nowhere has no rules
	return repo
}

func (r *Root) find() (*gitdir.Repo, error) {
	h := &r.hold
	h.mu.RLock()
	defer h.mu.RUnlock() // or a program could start, and plant a .git, in the middle of the search
	if h.holders > 0 {
		return h.repo, h.err
	}
	return r.discover()
}

// discover gives the repository that holds the root, or nil. It looks each time, since one can
// be made or removed while Paddock runs, and keeps the same Repo, with its caches, while it can.
func (r *Root) discover() (*gitdir.Repo, error) {
	found, err := gitdir.Discover(r.Dir)
	if found == nil {
		return nil, err
	}
	if known := r.repo.Load(); known != nil && known.Top == found.Top && known.GitDir == found.GitDir && known.CommonDir == found.CommonDir {
		return known, nil
	}
	r.repo.Store(found)
	return found, nil
}
