package txn

import (
	"context"
	"time"

	"github.com/gofrs/flock"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
)

// lock takes the checkout's cross-process write lock, then finishes or rolls back any transaction
// that a crashed holder left.
func lock(ctx context.Context, view rawfs.View) (unlock func(), err error) {
	unlock, err = takeTurn(ctx, view)
	if err != nil {
		return nil, err
	}
	// The lock and the journal go by path, and so would be those of the folder that took this one's place.
	err = view.CheckInPlace()
	if err == nil {
		err = recoverLocked(ctx, view)
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func takeTurn(ctx context.Context, view rawfs.View) (unlock func(), err error) {
	select {
	case view.Writer.Turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// Two servers may have different roots in one checkout, so its top is what is locked.
	top := view.Dir
	if repo, _ := view.Repository(); repo != nil {
		top = repo.Top
	}
	name, flag, err := disk.LockTarget(top)
	lock := flock.New(name, flock.SetFlag(flag))
	if err == nil {
		_, err = lock.TryLockContext(ctx, time.Millisecond)
	}
	if err != nil {
		<-view.Writer.Turn
		if ctx.Err() != nil {
			return nil, fault.New(fault.Timeout, "another process holds the lock on this checkout").WithHint("call again when it is done")
		}
		return nil, fault.New(fault.Unavailable, "cannot lock the checkout: %v", rawfs.Cause(err)).
			WithHint("changes need a file system that supports locks")
	}
	return func() {
		_ = lock.Unlock() // closing the descriptor releases it in any case
		<-view.Writer.Turn
	}, nil
}

// Drain waits for the change that is under way in a workspace whose folder has been replaced. None can follow it.
func Drain(ctx context.Context, ws *workspace.Workspace) error {
	writer := rawfs.Of(ws).Writer
	if writer == nil {
		return nil
	}
	select {
	case writer.Turn <- struct{}{}:
		<-writer.Turn
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Exclusively runs work while no other writer can change the checkout. It is for the git program,
// which changes files itself. work commits a transaction only by CommitLocked.
func Exclusively(ctx context.Context, ws *workspace.Workspace, work func() error) error {
	if err := CheckOnDisk(ws); err != nil {
		return err
	}
	unlock, err := lock(ctx, rawfs.Of(ws))
	if err != nil {
		return err
	}
	defer unlock()
	return work()
}

// CheckOnDisk fails unless changes are granted, and another program would see the tree as this view does.
func CheckOnDisk(ws *workspace.Workspace) error {
	switch {
	case !ws.Writable():
		return fault.New(fault.Denied, "the read-only profile allows no change")
	case rawfs.Of(ws).Staged != nil:
		return fault.New(fault.Unsupported, "Git cannot be updated inside a script, whose writes are not yet on disk").
			WithHint("call vcs_update on its own")
	}
	return nil
}

// Journal gives the journal for reading, with no change left half made in it.
func Journal(ctx context.Context, ws *workspace.Workspace) (*journal.Store, error) {
	writer := rawfs.Of(ws).Writer
	if writer == nil || writer.Journal == nil {
		return nil, fault.New(fault.Unavailable, "this workspace keeps no journal").
			WithHint("the operator can start Paddock with --security-profile trusted")
	}
	if err := writer.Journal.Check(); err != nil {
		return nil, err
	}
	return writer.Journal, Recover(ctx, ws)
}

// WriteJournal runs work, which writes to the journal alone, under the lock.
func WriteJournal(ctx context.Context, ws *workspace.Workspace, work func(*journal.Store) error) error {
	store, err := Journal(ctx, ws)
	if err != nil {
		return err
	}
	return Exclusively(ctx, ws.OnDisk(), func() error { return work(store) })
}
