package txn

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"time"

	"paddock/internal/fault"
	"paddock/internal/parallel"
	"paddock/internal/policy"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/internal/rawfs"
)

// applier carries one verified change to the disk. New content is written and synced under
// temporary names first, so all that is left is renames. It stores no note of how far it has come:
// rollback reads that from the disk, in this process or after it has died.
type applier struct {
	maker
	id      string
	changes []rawfs.Change
	index   map[string]int  // by path
	moving  map[string]bool // the paths whose files move elsewhere
	// untouched marks the paths that this process knows to be as others left them. Recovery knows of none.
	untouched []bool
	// rescued says, for each file that could not have its name back, where it is.
	rescued []string
	// patience ends the wait for programs that are writing to displaced files.
	patience time.Time
	// git is prepared before any file changes, and finished once all have.
	git gitstate.Installation
}

func newApplier(view rawfs.View, id string, changes []rawfs.Change, git []gitstate.Update) *applier {
	a := &applier{maker: maker{view}, id: id, changes: changes, index: make(map[string]int, len(changes)), moving: map[string]bool{}}
	a.git = gitstate.Installation{ID: id, Updates: git, Step: view.Writer.Step}
	a.untouched = make([]bool, len(changes))
	for i, c := range changes {
		a.index[c.Rel] = i
		if c.IsMove() {
			a.moving[c.After.Origin] = true
		}
	}
	return a
}

func (a *applier) run(ctx context.Context, record intent) error {
	synced := make(chan error, 1)
	go func() { synced <- record.Sync() }()
	err := cmp.Or(a.prepare(ctx), <-synced)
	if err == nil {
		err = a.git.Prepare()
	}
	if err == nil {
		err = record.Arm()
	}
	if err == nil {
		err = a.recheck(ctx)
	}
	if err != nil {
		_ = a.discard(record) // or else the next writer does
		return err
	}
	if err := a.swap(); err != nil {
		return a.fail(context.WithoutCancel(ctx), record, err)
	}
	if err := a.git.Finish(); err != nil {
		return fault.From(err).About("change " + a.id + " is made but for its last steps").
			WithHint("once the cause is mended, the next change or start finishes it, and removes its locks from Git's folder")
	}
	// The change is whole. If what follows fails, the next writer finishes it.
	_ = a.finish(record)
	return nil
}

// discard ends a change that has made nothing but temporary files.
func (a *applier) discard(record intent) error {
	if record.Armed() {
		if err := record.Revert(); err != nil {
			return err
		}
	}
	if err := cmp.Or(a.git.Cancel(), a.removeTemporaries(incoming)); err != nil {
		return err
	}
	return record.Abort()
}

func (a *applier) finish(record intent) error {
	if err := a.removeTemporaries(incoming, outgoing); err != nil {
		return err
	}
	a.closeFolders(func(c rawfs.Change) rawfs.State { return c.After })
	a.syncFolders()
	return record.Commit()
}

// role is what a temporary name is for.
type role string

const (
	incoming  role = "new"  // the path's new file or link, or what came out in exchange for it
	outgoing  role = "old"  // what the path held
	returning role = "back" // a copy of what it held, which may be partly written
)

// temporary names a file in the nearest folder above rel that outlives the change. Recovery works
// the same names out, so they are part of the journal's format.
func (a *applier) temporary(rel string, r role) string {
	folder := path.Dir(rel)
	for a.touches(folder) {
		folder = path.Dir(folder)
	}
	return path.Join(folder, policy.TemporaryPrefix+a.id+"-"+strconv.Itoa(a.index[rel])+"-"+string(r))
}

func (a *applier) touches(rel string) bool {
	_, found := a.index[rel]
	return found
}

func (a *applier) removeTemporaries(roles ...role) error {
	for _, c := range a.changes {
		for _, r := range roles {
			if r == incoming && !c.After.IsEntry() || r != incoming && !c.Before.IsEntry() {
				continue
			}
			// A read-only file system refuses to remove even what is not there.
			if name := a.temporary(c.Rel, r); a.exists(name) {
				if err := a.view.Writer.Remove(name); err != nil {
					return rawfs.Explain(c.Rel, err)
				}
			}
		}
	}
	return nil
}

func (a *applier) prepare(ctx context.Context) error {
	return parallel.Each(ctx, len(a.changes), func(i int) error {
		if c := a.changes[i]; c.After.IsEntry() && !c.IsMove() {
			if err := a.create(a.temporary(c.Rel, incoming), c.After, c.Rel); err != nil {
				return rawfs.Explain(c.Rel, err)
			}
		}
		return nil
	})
}

// recheck looks once more, since syncing took time in which an editor may have saved. It spares most
// such saves being displaced and put back.
func (a *applier) recheck(ctx context.Context) error {
	for _, c := range a.changes {
		now, err := a.view.Disk().Lstat(c.Rel)
		switch c.Before.Kind {
		case rawfs.Absent:
			if err == nil {
				return rawfs.ChangedSince(c.Rel)
			}
		case rawfs.Regular:
			if now != c.Before.Info {
				if again, err := a.view.Snapshot(ctx, c.Rel, false); err != nil || !again.SameContent(c.Before) {
					return rawfs.ChangedSince(c.Rel)
				}
			}
		default:
		}
	}
	return ctx.Err()
}

// swap clears away what goes, deepest first, then puts in place what comes, folders first. No step
// overwrites: each takes a free name, or keeps what it displaces and checks it.
func (a *applier) swap() error {
	for i := range a.untouched {
		a.untouched[i] = true
	}
	for i, c := range slices.Backward(a.changes) {
		if c.Before.Kind != rawfs.Absent && !a.replacesInPlace(c) {
			if err := a.step(i, a.takeOut); err != nil {
				return err
			}
		}
	}
	for i, c := range a.changes {
		if c.After.Kind != rawfs.Absent {
			if err := a.step(i, a.putIn); err != nil {
				return err
			}
		}
	}
	return nil
}

// step acts on one path. A name that has gone or been taken means that someone else came first.
func (a *applier) step(i int, act func(rawfs.Change) error) error {
	c, untouched := a.changes[i], a.untouched[i]
	a.untouched[i] = false
	err := act(c)
	if isOvertaken(err) {
		err = rawfs.ChangedSince(c.Rel)
	}
	if fault.Is(err, fault.Stale) {
		a.untouched[i] = untouched
	}
	if err != nil {
		return rawfs.Explain(c.Rel, err)
	}
	return nil
}

func isOvertaken(err error) bool { return rawfs.IsGone(err) || errors.Is(err, fs.ErrExist) }

func (a *applier) takeOut(c rawfs.Change) error {
	if c.Before.Kind == rawfs.Folder {
		return a.view.Writer.Remove(c.Rel)
	}
	return a.displace(c.Rel, a.temporary(c.Rel, outgoing), c.Before)
}

func (a *applier) putIn(c rawfs.Change) error {
	switch slot := a.temporary(c.Rel, incoming); {
	case c.After.Kind == rawfs.Folder:
		return a.create(c.Rel, c.After, "")
	case c.IsMove():
		return a.moveIn(a.temporary(c.After.Origin, outgoing), c.Rel, c.After)
	case a.replacesInPlace(c):
		return a.replace(c, slot, a.temporary(c.Rel, outgoing))
	default:
		return a.view.Writer.RenameNoReplace(slot, c.Rel)
	}
}

// replacesInPlace reports whether one exchange does the change, so that the name is never missing.
func (a *applier) replacesInPlace(c rawfs.Change) bool {
	return c.Before.InHand() && c.After.Kind == rawfs.Regular && !c.IsMove() && !a.moving[c.Rel]
}

// closeFolders withdraws the rights that create lent to folders which do not have them.
func (a *applier) closeFolders(side func(rawfs.Change) rawfs.State) {
	for _, c := range slices.Backward(a.changes) {
		if s := side(c); s.Kind == rawfs.Folder && !s.Fresh && s.Info.Mode&0o700 != 0o700 {
			_ = a.chmod(c.Rel, s.Info.Mode) // the folder and its content are in place
		}
	}
}

func (a *applier) syncFolders() {
	synced := map[string]bool{}
	for _, c := range a.changes {
		if folder := path.Dir(c.Rel); !synced[folder] {
			synced[folder] = true
			_ = a.view.Disk().SyncFolder(folder) // the change is made; a folder that went cannot be synced
		}
	}
}
