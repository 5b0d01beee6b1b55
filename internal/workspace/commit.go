package workspace

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/parallel"
	"paddock/internal/policy"
	"paddock/internal/workspace/internal/disk"
)

// writer is the right to change the disk.
type writer struct {
	turn    chan struct{}  // this process's writers queue here, and only the first polls the file lock
	journal *journal.Store // nil if none is kept
	// step is the journal's Step, asked here before each step that writes to the workspace.
	step func(name string) error
}

func newWriter(root string, kept *journal.Options) *writer {
	w := &writer{turn: make(chan struct{}, 1)}
	if kept != nil {
		w.journal, w.step = journal.New(root, *kept), kept.Step
	}
	return w
}

// lock shuts out every other writer to the checkout, in this process or another, and settles what
// the last one left half made.
func (w *Workspace) lock(ctx context.Context) (unlock func(), err error) {
	unlock, err = w.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	if err := w.settle(ctx); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (w *Workspace) takeTurn(ctx context.Context) (unlock func(), err error) {
	select {
	case w.writer.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// Two servers may have different roots in one checkout, so its top is what is locked.
	top := w.root
	if repo, _ := w.repository(); repo != nil {
		top = repo.Top
	}
	name, flag, err := disk.LockTarget(top)
	lock := flock.New(name, flock.SetFlag(flag))
	if err == nil {
		_, err = lock.TryLockContext(ctx, time.Millisecond)
	}
	if err != nil {
		<-w.writer.turn
		if ctx.Err() != nil {
			return nil, fault.New(fault.Timeout, "another process holds the lock on this checkout").WithHint("call again when it is done")
		}
		return nil, fault.New(fault.Unavailable, "cannot lock the checkout: %v", cause(err)).
			WithHint("changes need a file system that supports locks")
	}
	return func() {
		_ = lock.Unlock() // closing the descriptor releases it in any case
		<-w.writer.turn
	}, nil
}

// Commit makes the staged change, whole or not at all. Every file is checked against the disk
// before any is written.
func (tx *Tx) Commit() (*Receipt, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	receipt := tx.Preview()
	changes := effective(tx.view.staged.all())
	if len(changes) == 0 {
		return receipt, nil
	}
	if err := tx.refuseNewGitDir(changes); err != nil {
		return nil, err
	}
	author := authorOf(tx.ctx)
	if tx.base.staged != nil {
		if author.Staged != nil {
			author.Staged()
		}
		return receipt, tx.base.staged.stage(changes)
	}
	if author.Approve != nil {
		if err := author.Approve(receipt); err != nil {
			return nil, err
		}
	}

	unlock, err := tx.base.lock(tx.ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := tx.base.verify(tx.ctx, changes); err != nil {
		return nil, err
	}
	changes = effective(changes)
	if !anyEffect(changes) {
		return receipt, nil // another writer made the same folders, or equal files were swapped
	}
	receipt.ID = journal.NewID()
	tx.heading.ID, tx.heading.Tool = receipt.ID, author.Tool
	a := tx.base.newApplication(receipt.ID, changes)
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
func (tx *Tx) refuseNewGitDir(changes []change) error {
	for _, c := range changes {
		switch policy.Fold(path.Base(c.rel)) {
		case "head", "objects", "refs", "commondir":
			if folder := path.Dir(c.rel); c.after.kind != Absent && tx.view.isGitDir(folder) {
				return fault.New(fault.Denied, "%s would make git take %s for a repository's metadata", quote(c.rel), quote(folder)).
					WithHint("use another name")
			}
		}
	}
	return nil
}

// verify checks that the disk still holds what each change was computed from, and takes the modes
// and stamps that it has now. Content decides, never time.
func (w *Workspace) verify(ctx context.Context, changes []change) error {
	changed := make(map[string]bool, len(changes))
	type place struct {
		index int
		mode  fs.FileMode
	}
	staged := make(map[string]place, len(changes))
	for i, c := range changes {
		changed[c.rel], staged[c.rel] = true, place{i, c.before.info.Mode}
	}
	err := parallel.Each(ctx, len(changes), func(i int) error {
		c := &changes[i]
		if c.before.kind == Absent && changed[path.Dir(c.rel)] {
			return nil // its folder is new, which is checked in its place
		}
		now, err := w.snapshot(ctx, c.rel, false)
		switch {
		case err != nil:
			return err
		case c.before.kind == Absent && c.after.kind == Folder && now.kind == Folder:
			c.before = now // another writer made the same folder
			return nil
		case !now.sameContent(c.before):
			return changedSince(c.rel)
		case now.kind == Folder:
			entries, err := w.list(c.rel)
			if err != nil || slices.ContainsFunc(entries, func(e disk.Entry) bool { return !changed[path.Join(c.rel, e.Name)] }) {
				return changedSince(c.rel)
			}
		}
		if c.after.kind == Regular && !c.isMove() && c.after.info.Mode == c.before.info.Mode {
			c.after.info.Mode = now.info.Mode
		}
		if c.after.fresh && c.after.kind == Regular && now.sameContent(c.after) && now.info.Mode&0o100 == c.after.info.Mode&0o100 {
			c.after.info, c.after.fresh = now.info, false // deleted and written again, it is the same file
		}
		c.before.info = now.info
		return nil
	})
	for i := range changes {
		if c := &changes[i]; c.isMove() && c.after.info.Mode == staged[c.after.origin].mode {
			c.after.info.Mode = changes[staged[c.after.origin].index].before.info.Mode
		}
	}
	return errors.Join(err, w.refuseTwoSpellings(changes))
}

// refuseTwoSpellings stops a change that edits one file as both "a" and "A", where case is ignored.
// The second write would undo the first.
func (w *Workspace) refuseTwoSpellings(changes []change) error {
	first := map[string]change{}
	for _, c := range changes {
		if c.before.kind != Regular {
			continue
		}
		folded := policy.Fold(c.rel)
		if other, ok := first[folded]; ok && other.before.info == c.before.info {
			return fault.New(fault.Conflict, "%s and %s are one file", quote(other.rel), quote(c.rel)).
				WithHint("spell it one way")
		}
		first[folded] = c
	}
	return nil
}
