package cli

import (
	"context"
	"log"
	"sync"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

// generation is all that serves one folder: its workspace, engines, caches, watches and programs.
type generation struct {
	workspace *workspace.Workspace // nil with no root
	registry  *registry.Registry
	closers   []func()
	calls     sync.WaitGroup
}

// generations serves whichever folder is at the root's path. When that is deleted and cloned again, or
// renamed away and replaced, everything is built anew, so nothing that was known of the old one is kept.
type generations struct {
	settings settings
	root     string
	// turn guards current. A call that waits for it can be cancelled.
	turn    chan struct{}
	current *generation
	retired sync.WaitGroup
}

// acquire is registry.Options.Current.
func (all *generations) acquire(ctx context.Context) (*registry.Registry, func(), error) {
	select {
	case all.turn <- struct{}{}:
		defer func() { <-all.turn }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	if all.current.workspace.CheckInPlace() != nil {
		if err := all.reopen(ctx); err != nil {
			return nil, nil, err
		}
	}
	all.current.calls.Add(1)
	return all.current.registry, all.current.calls.Done, nil
}

// reopen starts a new generation. The old one is closed when its last call ends.
func (all *generations) reopen(ctx context.Context) error {
	old := all.current
	// Both have one journal, which must not have two writers.
	if err := txn.Drain(ctx, old.workspace); err != nil {
		return err
	}
	next, err := all.open()
	if err != nil {
		return fault.New(fault.Unavailable, "the workspace folder was deleted or moved away: %s", fault.From(err).Message).
			WithHint("call again once the user has put a folder back at that path")
	}
	if next.workspace.Root() != old.workspace.Root() {
		closeAll(next.closers)
		return fault.New(fault.Unavailable, "the workspace's path now leads through a link to another folder, which was not granted").
			WithHint("the user can put a folder back at that path, or restart Paddock")
	}
	log.Print("the workspace folder was replaced, and has been opened again")
	all.current = next
	all.retired.Go(func() {
		old.calls.Wait()
		closeAll(old.closers)
	})
	return nil
}

func (all *generations) close() {
	all.turn <- struct{}{}
	defer func() { <-all.turn }()
	closeAll(all.current.closers)
	all.retired.Wait()
}
