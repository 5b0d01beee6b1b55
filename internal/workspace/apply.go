package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"

	"paddock/internal/parallel"
	"paddock/internal/policy"
)

// application carries one verified change to the disk. New content is written and synced under
// temporary names first, so all that is left is renames. It keeps no note of how far it has come:
// takeBack reads that from the disk, in this process or after it has died.
type application struct {
	ws      *Workspace
	id      string
	changes []change
	index   map[string]int  // by path
	moving  map[string]bool // the paths whose files move elsewhere
}

func (w *Workspace) newApplication(id string, changes []change) *application {
	a := &application{ws: w, id: id, changes: changes, index: make(map[string]int, len(changes)), moving: map[string]bool{}}
	for i, c := range changes {
		a.index[c.rel] = i
		if c.isMove() {
			a.moving[c.after.origin] = true
		}
	}
	return a
}

func (a *application) run(ctx context.Context, record intent) error {
	synced := make(chan error, 1)
	go func() { synced <- record.Sync() }()
	err := cmp.Or(a.prepare(ctx), <-synced)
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
	// The change is whole. If what follows fails, the next writer finishes it.
	_ = a.finish(record)
	return nil
}

// discard ends a change that has made nothing but temporary files.
func (a *application) discard(record intent) error {
	if record.Armed() {
		if err := record.Revert(); err != nil {
			return err
		}
	}
	if err := a.removeTemporaries(incoming); err != nil {
		return err
	}
	return record.Abort()
}

func (a *application) finish(record intent) error {
	if err := a.removeTemporaries(outgoing); err != nil {
		return err
	}
	a.closeFolders(func(c change) state { return c.after })
	a.syncFolders()
	return record.Commit()
}

// role is what a temporary name is for.
type role string

const (
	incoming  role = "new"  // the path's new file or link
	outgoing  role = "old"  // what the path held
	returning role = "back" // a copy of what it held, which may be partly written
)

// temporary names a file in the nearest folder above rel that outlives the change. Recovery works
// the same names out, so they are part of the journal's format.
func (a *application) temporary(rel string, r role) string {
	folder := path.Dir(rel)
	for a.touches(folder) {
		folder = path.Dir(folder)
	}
	return path.Join(folder, policy.TemporaryPrefix+a.id+"-"+strconv.Itoa(a.index[rel])+"-"+string(r))
}

func (a *application) touches(rel string) bool {
	_, found := a.index[rel]
	return found
}

func (a *application) removeTemporaries(roles ...role) error {
	for _, c := range a.changes {
		for _, r := range roles {
			if r == incoming && !c.after.isEntry() || r != incoming && !c.before.isEntry() || r == outgoing && a.replacesInPlace(c) {
				continue
			}
			// A read-only file system refuses to remove even what is not there.
			if name := a.temporary(c.rel, r); a.exists(name) {
				if err := a.remove(name); err != nil {
					return explain(c.rel, err)
				}
			}
		}
	}
	return nil
}

func (a *application) prepare(ctx context.Context) error {
	return parallel.Each(ctx, len(a.changes), func(i int) error {
		if c := a.changes[i]; c.after.isEntry() && !c.isMove() {
			if err := a.create(a.temporary(c.rel, incoming), c.after); err != nil {
				return explain(c.rel, err)
			}
		}
		return nil
	})
}

// recheck looks once more, since syncing took time in which an editor may have saved.
func (a *application) recheck(ctx context.Context) error {
	for _, c := range a.changes {
		now, err := a.ws.disk.Lstat(c.rel)
		switch c.before.kind {
		case Absent:
			if err == nil {
				return changedSince(c.rel)
			}
		case Regular:
			if now != c.before.info {
				if again, err := a.ws.snapshot(ctx, c.rel, false); err != nil || !again.sameContent(c.before) {
					return changedSince(c.rel)
				}
			}
		default:
		}
	}
	return ctx.Err()
}

// swap clears away what goes, deepest first, then puts in place what comes, folders first.
func (a *application) swap() error {
	for _, c := range slices.Backward(a.changes) {
		var err error
		switch {
		case c.before.kind == Absent || a.replacesInPlace(c):
		case c.before.kind == Folder:
			err = a.remove(c.rel)
		default:
			err = a.rename(c.rel, a.temporary(c.rel, outgoing))
		}
		if err != nil {
			return explain(c.rel, err)
		}
	}
	for _, c := range a.changes {
		var err error
		switch {
		case c.after.kind == Absent:
		case c.after.kind == Folder:
			err = a.create(c.rel, c.after)
		case c.isMove():
			err = a.moveIn(a.temporary(c.after.origin, outgoing), c.rel, c.after)
		default:
			err = a.rename(a.temporary(c.rel, incoming), c.rel)
		}
		if err != nil {
			return explain(c.rel, err)
		}
	}
	return nil
}

// replacesInPlace reports whether one rename does the change, so that the name is never missing.
func (a *application) replacesInPlace(c change) bool {
	return c.before.inHand() && c.after.kind == Regular && !c.isMove() && !a.moving[c.rel]
}

func (a *application) step(name string) error {
	if a.ws.writer.step == nil {
		return nil
	}
	return a.ws.writer.step(name)
}

func (a *application) rename(from, to string) error {
	if err := a.step("rename"); err != nil {
		return err
	}
	return a.ws.disk.Rename(from, to)
}

// moveIn puts a waiting file in place, with the mode that it should have there.
func (a *application) moveIn(from, to string, s state) error {
	if now, err := a.ws.disk.Lstat(from); err == nil && now.Mode.IsRegular() && now.Mode != s.info.Mode {
		if err := a.chmod(from, s.info.Mode); err != nil {
			return err
		}
	}
	return a.rename(from, to)
}

// inFolder takes one step on an entry, by its single name in the folder that holds it.
func (a *application) inFolder(step, rel string, act func(folder *os.Root, name string) error) error {
	if err := a.step(step); err != nil {
		return err
	}
	folder, err := a.ws.disk.Folder(path.Dir(rel))
	if err != nil {
		return err
	}
	defer folder.Close()
	return act(folder, path.Base(rel))
}

func (a *application) remove(rel string) error { return a.inFolder("remove", rel, (*os.Root).Remove) }

func (a *application) chmod(rel string, mode fs.FileMode) error {
	return a.inFolder("chmod", rel, func(folder *os.Root, name string) error { return unlessModeless(folder.Chmod(name, mode)) })
}

// unlessModeless passes over the failure of a file system that has no modes to keep.
func unlessModeless(err error) error {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// create makes a file, folder or link under a name that must be free.
func (a *application) create(rel string, s state) error {
	return a.inFolder("create", rel, func(folder *os.Root, name string) error {
		switch s.kind {
		case Link:
			return folder.Symlink(s.target, name)
		case Folder:
			mode := s.info.Mode | 0o700 // its content is yet to be put in
			if err := folder.Mkdir(name, mode.Perm()); err != nil || s.fresh {
				return err
			}
			_ = folder.Lchown(name, int(s.info.UID), int(s.info.GID))
			return unlessModeless(folder.Chmod(name, mode)) // undoes the umask
		default:
			mode := fs.FileMode(0o600)
			if s.fresh {
				mode = s.info.Mode.Perm()
			}
			file, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
			if err != nil {
				return err
			}
			return cmp.Or(a.fill(file, s), file.Close())
		}
	})
}

func (a *application) fill(file *os.File, s state) error {
	err := a.step("write")
	if err == nil {
		err = a.ws.copyContent(file, s)
	}
	if err == nil && !s.fresh {
		_ = file.Chown(int(s.info.UID), int(s.info.GID)) // only root may keep another user's ownership
		err = unlessModeless(file.Chmod(s.info.Mode))
	}
	if err == nil {
		err = a.step("sync")
	}
	if err == nil {
		err = file.Sync()
	}
	return err
}

// closeFolders takes back the rights that create lent to folders which do not have them.
func (a *application) closeFolders(side func(change) state) {
	for _, c := range slices.Backward(a.changes) {
		if s := side(c); s.kind == Folder && !s.fresh && s.info.Mode&0o700 != 0o700 {
			_ = a.chmod(c.rel, s.info.Mode) // the folder and its content are in place
		}
	}
}

func (a *application) syncFolders() {
	synced := map[string]bool{}
	for _, c := range a.changes {
		if folder := path.Dir(c.rel); !synced[folder] {
			synced[folder] = true
			_ = a.ws.disk.SyncFolder(folder) // the change is made; a folder that went cannot be synced
		}
	}
}
