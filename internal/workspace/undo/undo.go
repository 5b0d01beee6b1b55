package undo

import (
	"context"
	"path"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/parallel"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/txn"
)

// Change stages the reverse of a change, or with no id of the last one in force, and says which that
// is. Every file must still be as the change left it.
// It refuses a change that updated a repository.
func Change(ctx context.Context, tx *txn.Tx, id string) (*journal.Change, error) {
	return ChangeWithGit(ctx, tx, id, func(journal.GitChange) (gitstate.Update, error) {
		return gitstate.Update{}, fault.New(fault.Denied, "it updated Git, and vcs_update is not granted").WithHint("the user can go back with git")
	})
}

// ChangeWithGit is Change for one that may have updated repositories. reverseGit works out the way back in one.
func ChangeWithGit(ctx context.Context, tx *txn.Tx, id string, reverseGit func(journal.GitChange) (gitstate.Update, error)) (*journal.Change, error) {
	store, err := txn.Journal(ctx, tx.View())
	if err != nil {
		return nil, err
	}
	var record *journal.Change
	if id == "" {
		record, err = store.LastInForce()
	} else {
		record, err = store.Change(id)
	}
	if err != nil {
		return nil, err
	}
	if record.Outcome == journal.Quarantined {
		return nil, fault.New(fault.Denied, "change %s quarantined files that no tool may write", record.ID).
			WithHint("the user can copy them back from %s", store.QuarantineOf(record.ID))
	}
	if slices.ContainsFunc(record.Git, gitstate.HasEffect) || len(record.Entries) == 0 {
		for _, made := range record.Git {
			back, err := reverseGit(made)
			if err == nil {
				err = tx.UpdateGit(back)
			}
			if err != nil {
				return nil, fault.From(err).About("change " + record.ID + " cannot be undone")
			}
		}
	}
	changes, err := reverse(ctx, tx, rawfs.ChangesOf(record))
	if fault.Is(err, fault.Stale) {
		return nil, fault.From(err).About("change " + record.ID + " cannot be undone")
	} else if err != nil {
		return nil, err
	}
	return record, tx.Revert(txn.Reversal{Undoes: record.ID, Changes: changes})
}

// reverse gives the changes that lead from the tree as it is to where the made ones started.
func reverse(ctx context.Context, tx *txn.Tx, made []rawfs.Change) ([]rawfs.Change, error) {
	view := rawfs.Of(tx.View())
	// Names are checked first: a refusal must tell nothing of what a denied file holds.
	for _, c := range made {
		if err := tx.Permit(c.Rel, c.Before.Kind, c.After.Kind); err != nil {
			return nil, err
		}
	}
	changes := make([]rawfs.Change, len(made))
	if err := parallel.Each(ctx, len(made), func(i int) error {
		now, err := view.Look(ctx, made[i].Rel)
		changes[i] = rawfs.Change{Rel: made[i].Rel, Before: now, After: made[i].Before}
		return err
	}); err != nil {
		return nil, err
	}
	if len(made) > 0 && !rawfs.AnyEffect(changes) {
		return nil, fault.New(fault.Stale, "every file is as it was before").WithHint("it is undone already; to go further back, pass an id from fs_history list as change")
	}
	movedTo := map[string]int{}
	for i, c := range made {
		if !stillHolds(c, changes[i].Before) {
			return nil, fault.New(fault.Stale, "%s has changed since", rawfs.Quote(c.Rel)).
				WithHint("undo the later changes to it first, or edit it instead")
		}
		if c.IsMove() {
			movedTo[c.After.Origin] = i
		}
	}
	for i, c := range made {
		// A file gets the mode that it had only if the change is what took that away.
		left, now := c.After, changes[i].Before
		if to, moved := movedTo[c.Rel]; moved {
			left, now = made[to].After, changes[to].Before
			changes[i].After = now
			changes[i].After.Info.Mode = c.Before.Info.Mode
		} else if c.Before.Kind == rawfs.Regular && c.Before.Saved == nil {
			return nil, fault.New(fault.Stale, "%s was being moved when the change was interrupted", rawfs.Quote(c.Rel)).WithHint("move it back instead")
		} else if c.IsMove() {
			continue
		}
		if now.Kind == rawfs.Regular && c.Before.Kind == rawfs.Regular && left.Info.Mode == c.Before.Info.Mode {
			changes[i].After.Info.Mode = now.Info.Mode
		}
	}
	changes, blocked := keepOccupiedFolders(view, changes)
	if len(blocked) > 0 {
		return nil, fault.New(fault.Stale, "the folder %s has had files put in it since", rawfs.Quote(blocked[0])).
			WithHint("undo the later changes to it first, or move them away")
	}
	return changes, nil
}

// stillHolds reports whether a path's present state lets the change be reversed with nothing lost.
func stillHolds(c rawfs.Change, now rawfs.State) bool {
	switch {
	case c.Before.Kind == rawfs.Folder && now.Kind == rawfs.Folder, c.After.Kind == rawfs.Folder && now.Kind == rawfs.Absent:
		return true // a folder has no version of its own
	case now.Kind == rawfs.Regular && c.Before.SameContent(c.After) && c.Before.Info.Mode != c.After.Info.Mode && !c.After.Fresh:
		return now.SameContent(c.After) && now.Info.Mode == c.After.Info.Mode
	}
	return now.SameContent(c.After)
}

// keepOccupiedFolders drops, from changes sorted by path, the removal of each folder that would
// still hold something. blocked are those of them in whose place a file or link should have come.
func keepOccupiedFolders(view rawfs.View, changes []rawfs.Change) (kept []rawfs.Change, blocked []string) {
	going := map[string]bool{}
	for _, c := range slices.Backward(changes) {
		occupied := false
		if c.Before.Kind == rawfs.Folder && c.After.Kind != rawfs.Folder {
			entries, err := view.List(c.Rel)
			occupied = err != nil
			for _, entry := range entries {
				occupied = occupied || !going[path.Join(c.Rel, entry.Name)]
			}
		}
		if !occupied {
			going[c.Rel], kept = c.After.Kind == rawfs.Absent, append(kept, c)
		} else if c.After.Kind != rawfs.Absent {
			blocked = append(blocked, c.Rel)
		}
	}
	slices.Reverse(kept)
	return kept, blocked
}
