package txn

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/parallel"
	"paddock/internal/policy"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
)

// Commit makes the staged change, whole or not at all. Every file is checked against the disk
// before any is written.
func (tx *Tx) Commit() (*Receipt, error) { return tx.commit(false) }

// CommitLocked is Commit for the work of Exclusively, which has the lock and the person's consent.
func (tx *Tx) CommitLocked() (*Receipt, error) { return tx.commit(true) }

func (tx *Tx) commit(locked bool) (*Receipt, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	receipt, err := tx.receipt()
	if err != nil {
		return nil, err
	}
	changes := rawfs.Effective(tx.view.Staged.All())
	if len(changes)+len(tx.git) == 0 {
		return receipt, nil
	}
	if err := tx.refuseNewGitDir(changes); err != nil {
		return nil, err
	}
	author := AuthorOf(tx.ctx)
	if tx.base.Staged != nil {
		if author.Staged != nil {
			author.Staged()
		}
		return receipt, tx.base.Staged.Stage(changes)
	}
	if author.Approve != nil && !locked {
		if err := author.Approve(receipt); err != nil {
			return nil, err
		}
	}

	if !locked {
		unlock, err := lock(tx.ctx, tx.base)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	if err := verify(tx.ctx, tx.base, changes); err != nil {
		return nil, err
	}
	changes = rawfs.Effective(changes)
	if !rawfs.AnyEffect(changes) && len(tx.git) == 0 {
		return receipt, nil // another writer made the same folders, or equal files were swapped
	}
	receipt.ID = journal.NewID()
	receipt.countLinks(tx.base)
	tx.heading.ID, tx.heading.Tool = receipt.ID, author.Tool
	defer tx.countSensitive(changes)()
	a := newApplier(tx.base, receipt.ID, changes, tx.git)
	record, err := a.begin(tx.ctx, tx.heading)
	if err == nil {
		err = a.run(tx.ctx, record)
	}
	if err != nil {
		return nil, err
	}
	return receipt, nil
}

// refuseNewGitDir keeps a client from assembling a repository, whose config could make the user's
// own git start a program.
func (tx *Tx) refuseNewGitDir(changes []rawfs.Change) error {
	for _, c := range changes {
		switch policy.Fold(path.Base(c.Rel)) {
		case "head", "objects", "refs", "commondir":
			if folder := path.Dir(c.Rel); c.After.Kind != rawfs.Absent && tx.view.IsGitDir(folder) {
				return fault.New(fault.Denied, "%s would make git take %s for a repository's metadata", rawfs.Quote(c.Rel), rawfs.Quote(folder)).
					WithHint("use another name")
			}
		}
	}
	return nil
}

// verify checks that the disk still holds what each change was computed from, and takes the modes
// and stamps that it has now. Content decides, never time.
func verify(ctx context.Context, view rawfs.View, changes []rawfs.Change) error {
	changed := make(map[string]bool, len(changes))
	type place struct {
		index int
		mode  fs.FileMode
	}
	staged := make(map[string]place, len(changes))
	for i, c := range changes {
		changed[c.Rel], staged[c.Rel] = true, place{i, c.Before.Info.Mode}
	}
	err := parallel.Each(ctx, len(changes), func(i int) error {
		c := &changes[i]
		if c.Before.Kind == rawfs.Absent && changed[path.Dir(c.Rel)] {
			return nil // its folder is new, which is checked in its place
		}
		now, err := view.Snapshot(ctx, c.Rel, false)
		switch {
		case err != nil:
			return err
		case c.Before.Kind == rawfs.Absent && c.After.Kind == rawfs.Folder && now.Kind == rawfs.Folder:
			c.Before = now // another writer made the same folder
			return nil
		case !now.SameContent(c.Before):
			return rawfs.ChangedSince(c.Rel)
		case now.Kind == rawfs.Folder:
			entries, err := view.List(c.Rel)
			if err != nil || slices.ContainsFunc(entries, func(e disk.Entry) bool { return !changed[path.Join(c.Rel, e.Name)] }) {
				return rawfs.ChangedSince(c.Rel)
			}
		}
		if c.After.Kind == rawfs.Regular && !c.IsMove() && c.After.Info.Mode == c.Before.Info.Mode {
			c.After.Info.Mode = now.Info.Mode
		}
		if c.After.Fresh && c.After.Kind == rawfs.Regular && now.SameContent(c.After) && now.Info.Mode&0o100 == c.After.Info.Mode&0o100 {
			c.After.Info, c.After.Fresh = now.Info, false // deleted and written again, it is the same file
		}
		c.Before.Info = now.Info
		return nil
	})
	for i := range changes {
		if c := &changes[i]; c.IsMove() && c.After.Info.Mode == staged[c.After.Origin].mode {
			c.After.Info.Mode = changes[staged[c.After.Origin].index].Before.Info.Mode
		}
	}
	return errors.Join(err, refuseTwoSpellings(changes))
}

// refuseTwoSpellings stops a change that edits one file as both "a" and "A", where case is ignored.
// The second write would undo the first.
func refuseTwoSpellings(changes []rawfs.Change) error {
	first := map[string]rawfs.Change{}
	for _, c := range changes {
		if c.Before.Kind != rawfs.Regular {
			continue
		}
		folded := policy.Fold(c.Rel)
		if other, ok := first[folded]; ok && other.Before.Info == c.Before.Info {
			return fault.New(fault.Conflict, "%s and %s are one file", rawfs.Quote(other.Rel), rawfs.Quote(c.Rel)).
				WithHint("spell it one way")
		}
		first[folded] = c
	}
	return nil
}
