package workspace

import (
	"path"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/parallel"
)

// Restore stages what takes the tree back to a checkpoint. left are the paths that differ and stay
// as they are, because they are protected, denied or ignored by now, or hold something that is.
func (tx *Tx) Restore(name string, tracked Tracked) (left []string, err error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.view.onDiskOnly("a restore"); err != nil {
		return nil, err
	}
	onDisk := &Workspace{shared: tx.base.shared}
	store, err := onDisk.Journal(tx.ctx)
	if err != nil {
		return nil, err
	}
	saved, err := store.Checkpoint(name)
	if err != nil {
		return nil, err
	}
	differences, err := onDisk.differences(tx.ctx, saved, tracked)
	if err != nil {
		return nil, err
	}
	if _, err := tx.locate(".", false, Folder); err != nil {
		return nil, err
	}
	r := &restoration{tx: tx, store: store, saved: saved.Items, tracked: tracked}
	changes, err := r.plan(differences)
	if err != nil {
		return nil, err
	}
	tx.heading.Restores = name
	slices.Sort(r.left)
	return r.left, tx.stageFromJournal(changes)
}

type restoration struct {
	tx      *Tx
	store   *journal.Store
	saved   []journal.Item
	tracked Tracked
	left    []string
}

func (r *restoration) plan(differences []difference) ([]change, error) {
	covered, err := r.coveredAfter(differences)
	if err != nil {
		return nil, err
	}
	var changes []change
	apart := map[string]bool{} // folders that stay as they are, with all that they hold
	for _, d := range differences {
		then, now := d.then(r.store), stateOf(d.now, nil)
		switch {
		case apart[path.Dir(d.rel)], d.saved == nil && !covered(d):
			apart[d.rel] = true
		case d.saved == nil && r.wasClonedInto(path.Dir(d.rel)):
			apart[path.Dir(d.rel)], apart[d.rel], r.left = true, true, append(r.left, path.Dir(d.rel))
		case d.hidden && then.kind == Folder && r.isFolder(d.rel):
		case d.hidden && !covered(d),
			r.tx.writableAs(d.rel, then.kind, now.kind) != nil,
			d.saved == nil && r.isRepository(d.rel):
			apart[d.rel], r.left = true, append(r.left, d.rel)
		default:
			changes = append(changes, change{rel: d.rel, after: then})
		}
	}
	if len(changes) > maxChangePaths {
		return nil, fault.New(fault.TooLarge, "%d paths differ from the checkpoint, and one change is at most %d", len(changes), maxChangePaths).
			WithHint("delete or ignore the largest new folders first")
	}
	if err := r.readPresent(changes); err != nil {
		return nil, err
	}
	changes, blocked := r.tx.keepOccupiedFolders(changes)
	r.left = append(r.left, blocked...)
	return changes, nil
}

func (r *restoration) isFolder(rel string) bool {
	info, err := r.tx.view.lstat(rel)
	return err == nil && info.Mode.IsDir()
}

// isRepository spares a checkout that was cloned since: its files would go and its .git stay.
func (r *restoration) isRepository(rel string) bool {
	_, err := r.tx.view.lstat(rel + "/.git")
	return err == nil
}

// wasClonedInto finds a repository in a folder that was saved empty, as a submodule's is until it is
// cloned.
func (r *restoration) wasClonedInto(folder string) bool {
	next, _ := slices.BinarySearchFunc(r.saved, folder+"/", func(item journal.Item, rel string) int { return strings.Compare(item.Path, rel) })
	wasEmpty := next == len(r.saved) || !strings.HasPrefix(r.saved[next].Path, folder+"/")
	return folder != "." && wasEmpty && r.isRepository(folder)
}

func (r *restoration) readPresent(changes []change) error {
	return parallel.Each(r.tx.ctx, len(changes), func(i int) (err error) {
		c := &changes[i]
		c.before, err = r.tx.view.look(r.tx.ctx, c.rel)
		if err == nil && c.before.kind == Special {
			return changedSince(c.rel)
		}
		return err
	})
}

// coveredAfter tells which paths a checkpoint would cover once its .gitignore files are back. A
// script that removed one has not thereby made the build's output fit to be deleted, and one that
// added a rule has not put a saved file out of reach.
func (r *restoration) coveredAfter(differences []difference) (func(difference) bool, error) {
	var rules []change
	for _, d := range differences {
		if then := d.then(r.store); path.Base(d.rel) == ".gitignore" && then.kind != Folder && d.now.Kind != journal.Folder {
			if r.isFolder(path.Dir(d.rel)) {
				rules = append(rules, change{rel: d.rel, after: then})
			}
		}
	}
	if len(rules) == 0 {
		return func(d difference) bool { return !d.hidden }, nil
	}
	trial := r.tx.view.Begin(r.tx.ctx).view
	if err := trial.staged.stage(rules); err != nil {
		return nil, err
	}
	items, err := trial.scan(r.tx.ctx, r.tracked, worktreesIn(r.saved))
	covered := make(map[string]bool, len(items))
	for _, item := range items {
		covered[item.Path] = item.Kind != journal.Unsaved
	}
	return func(d difference) bool {
		// The trial has taken a new .gitignore away, so its folder answers for it.
		folder := path.Dir(d.rel)
		return covered[d.rel] || path.Base(d.rel) == ".gitignore" && !d.hidden && (folder == "." || covered[folder])
	}, err
}
