package undo

import (
	"context"
	"path"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/parallel"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/txn"
)

// Restore stages what takes the tree back to a checkpoint. left are the paths that differ and stay
// as they are, because they are protected, denied or ignored by now, or hold something that is.
func Restore(ctx context.Context, tx *txn.Tx, name string) (left []string, err error) {
	if err := onDiskOnly(tx.View(), "a restore"); err != nil {
		return nil, err
	}
	store, err := txn.Journal(ctx, tx.View())
	if err != nil {
		return nil, err
	}
	saved, err := store.Checkpoint(name)
	if err != nil {
		return nil, err
	}
	// A restore is rare and must be exact, so it takes no watcher's word.
	s := scanner{tx.View().OnDisk()}
	c, err := s.compareAll(ctx, saved, worktreesIn(saved))
	if err != nil {
		return nil, err
	}
	differences, err := s.differences(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := tx.Permit(".", rawfs.Folder); err != nil {
		return nil, err
	}
	r := newRestoration(ctx, tx, store, saved)
	changes, err := r.plan(differences)
	if err != nil {
		return nil, err
	}
	slices.Sort(r.left)
	return r.left, tx.Revert(txn.Reversal{Restores: name, Changes: changes})
}

type restoration struct {
	ctx   context.Context
	tx    *txn.Tx
	view  rawfs.View
	store *journal.Store
	saved *journal.Checkpoint
	left  []string
}

func newRestoration(ctx context.Context, tx *txn.Tx, store *journal.Store, saved *journal.Checkpoint) *restoration {
	return &restoration{ctx: ctx, tx: tx, view: rawfs.Of(tx.View()), store: store, saved: saved}
}

// reachable gives a change back to the checkpoint, with no Before yet, for each difference that may be undone.
func (r *restoration) reachable(differences []difference) ([]rawfs.Change, error) {
	covered, err := r.coveredAfter(differences)
	if err != nil {
		return nil, err
	}
	var changes []rawfs.Change
	apart := map[string]bool{} // folders that stay as they are, with all that they hold
	for _, d := range differences {
		then, now := d.then(r.store), rawfs.StateOf(d.now, nil)
		switch {
		case apart[path.Dir(d.rel)], d.saved == nil && !covered(d):
			apart[d.rel] = true
		case d.saved == nil && r.wasClonedInto(path.Dir(d.rel)):
			apart[path.Dir(d.rel)], apart[d.rel], r.left = true, true, append(r.left, path.Dir(d.rel))
		case d.hidden && then.Kind == rawfs.Folder && r.isFolder(d.rel):
		case d.hidden && !covered(d),
			r.tx.Permit(d.rel, then.Kind, now.Kind) != nil,
			d.saved == nil && r.isRepository(d.rel):
			apart[d.rel], r.left = true, append(r.left, d.rel)
		default:
			changes = append(changes, rawfs.Change{Rel: d.rel, After: then})
		}
	}
	return changes, nil
}

func (r *restoration) plan(differences []difference) ([]rawfs.Change, error) {
	changes, err := r.reachable(differences)
	if err != nil {
		return nil, err
	}
	if len(changes) > rawfs.MaxChangePaths {
		return nil, fault.New(fault.TooLarge, "%d paths differ from the checkpoint, and one change is at most %d", len(changes), rawfs.MaxChangePaths).
			WithHint("delete or ignore the largest new folders first")
	}
	if err := r.readPresent(changes); err != nil {
		return nil, err
	}
	changes, blocked := keepOccupiedFolders(r.view, changes)
	r.left = append(r.left, blocked...)
	return changes, nil
}

func (r *restoration) isFolder(rel string) bool {
	info, err := r.view.Lstat(rel)
	return err == nil && info.Mode.IsDir()
}

// isRepository spares a checkout that was cloned since: its files would go and its .git stay.
func (r *restoration) isRepository(rel string) bool {
	_, err := r.view.Lstat(rel + "/.git")
	return err == nil
}

// wasClonedInto finds a repository in a folder that was saved empty, as a submodule's is until it is
// cloned.
func (r *restoration) wasClonedInto(folder string) bool {
	for range r.saved.Below(folder) {
		return false
	}
	return folder != "." && r.isRepository(folder)
}

func (r *restoration) readPresent(changes []rawfs.Change) error {
	return parallel.Each(r.ctx, len(changes), func(i int) (err error) {
		c := &changes[i]
		c.Before, err = r.view.Look(r.ctx, c.Rel)
		if err == nil && c.Before.Kind == rawfs.Special {
			return rawfs.ChangedSince(c.Rel)
		}
		return err
	})
}

// coveredAfter tells which paths a checkpoint would cover once its .gitignore files are back. A
// script that removed one has not thereby made the build's output fit to be deleted, and one that
// added a rule has not put a saved file out of reach.
func (r *restoration) coveredAfter(differences []difference) (func(difference) bool, error) {
	var ignoreFiles []rawfs.Change
	for _, d := range differences {
		if then := d.then(r.store); path.Base(d.rel) == ".gitignore" && then.Kind != rawfs.Folder && d.now.Kind != journal.Folder {
			if r.isFolder(path.Dir(d.rel)) {
				ignoreFiles = append(ignoreFiles, rawfs.Change{Rel: d.rel, After: then})
			}
		}
	}
	if len(ignoreFiles) == 0 {
		return func(d difference) bool { return !d.hidden }, nil
	}
	trial := rawfs.View{Root: r.view.Root, Staged: rawfs.Over(nil)}
	if err := trial.Staged.Stage(ignoreFiles); err != nil {
		return nil, err
	}
	scanned, err := scanner{r.tx.View().With(trial)}.scan(r.ctx, worktreesIn(r.saved))
	covered := make(map[string]bool, len(scanned.now))
	for _, item := range scanned.now {
		covered[item.Path] = item.Kind != journal.Unsaved
	}
	return func(d difference) bool {
		// The trial has taken a new .gitignore away, so its folder answers for it.
		folder := path.Dir(d.rel)
		return covered[d.rel] || path.Base(d.rel) == ".gitignore" && !d.hidden && (folder == "." || covered[folder])
	}, err
}
