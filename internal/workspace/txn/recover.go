package txn

import (
	"context"
	"io"
	"log"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/workspace"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/internal/rawfs"
)

// Recover makes whole or absent a change that a process left half made. Every writer does so first
// as well, so it matters to readers: call it at the start. With nothing to do it takes no lock.
func Recover(ctx context.Context, ws *workspace.Workspace) error {
	view := rawfs.Of(ws)
	if view.Writer == nil || view.Writer.Journal == nil || !view.Writer.Journal.Busy() {
		return nil
	}
	unlock, err := lock(ctx, view)
	if err == nil {
		unlock()
	}
	return err
}

// recoverLocked is Recover for the holder of the lock.
func recoverLocked(ctx context.Context, view rawfs.View) error {
	if view.Writer.Journal == nil {
		return nil
	}
	unfinished, err := view.Writer.Journal.Unfinished()
	if unfinished == nil || err != nil {
		return err
	}
	if err := resume(context.WithoutCancel(ctx), view, unfinished); err != nil {
		return fault.From(err).About("the interrupted change "+unfinished.ID+" cannot be settled yet").
			WithHint("the user must mend this, or give the change up as it stands by moving %s away", unfinished.File())
	}
	return nil
}

func resume(ctx context.Context, view rawfs.View, unfinished *journal.Intent) error {
	var git []gitstate.Update
	for _, c := range unfinished.Git {
		git = append(git, gitstate.Update{GitChange: c})
	}
	a, record := newApplier(view.OnDisk(), unfinished.ID, rawfs.ChangesOf(unfinished.Change), git), recorded{unfinished}
	if !unfinished.Armed() {
		return a.discard(record)
	}
	found, err := a.survey(ctx)
	if err != nil {
		return err
	}
	if !unfinished.Reverting() && a.isWhole(found) {
		if err := a.git.Finish(); err != nil {
			return err
		}
		return a.finish(record)
	}
	for _, c := range a.changes {
		if c.Before.Saved != nil {
			if err := c.Before.Saved.CopyTo(io.Discard); err != nil {
				return err // found now, damage leaves the tree and the record as they are
			}
		}
	}
	found, err = a.survey(ctx)
	if err != nil { // anew, as that reading took time
		return err
	}
	left, err := a.rollback(record, found)
	for _, where := range a.rescued {
		log.Print(where)
	}
	if len(left) > 0 {
		log.Printf("change %s was interrupted, and has been taken back but for what was changed since: %s", a.id, a.names(left))
	} else if err == nil {
		log.Printf("change %s was interrupted, and has been taken back", a.id)
	}
	return err
}
