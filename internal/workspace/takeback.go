package workspace

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/parallel"
	"paddock/internal/policy"
	"paddock/internal/text"
	"paddock/internal/workspace/internal/disk"
)

// standing is where one path of an unfinished change is found.
type standing uint8

const (
	atBefore standing = iota
	atAfter
	atBoth  // a move passes through it and leaves it as it was
	vacant  // the old entry has gone and the new one has not come
	foreign // it holds something else: someone has been at it
)

// isGone also covers a path with a link where its folder was.
func isGone(err error) bool { return isMissing(err) || errors.Is(err, disk.ErrLink) }

// look is snapshot for a path whose folders may have changed kind.
func (w *Workspace) look(ctx context.Context, rel string) (state, error) {
	if _, err := w.lstat(rel); isGone(err) {
		return state{}, nil
	}
	return w.snapshot(ctx, rel, false)
}

func (a *application) survey(ctx context.Context) ([]standing, error) {
	found := make([]standing, len(a.changes))
	return found, parallel.Each(ctx, len(a.changes), func(i int) error {
		c := a.changes[i]
		now, err := a.ws.look(ctx, c.rel)
		if fault.Is(err, fault.Denied) {
			found[i] = foreign // it could be read when the change began
			return nil
		}
		before, after := now.sameContent(c.before), now.sameContent(c.after)
		if before && after && c.before.info.Mode != c.after.info.Mode {
			before = now.info.Mode == c.before.info.Mode
			after = !before || c.after.fresh
		}
		switch {
		case before && after:
			found[i] = atBoth
		case before:
			found[i] = atBefore
		case after:
			found[i] = atAfter
		case now.kind == Absent && !a.replacesInPlace(c):
			found[i] = vacant
		default:
			found[i] = foreign
		}
		return err
	})
}

func (a *application) exists(rel string) bool {
	_, err := a.ws.disk.Lstat(rel)
	return err == nil
}

// isWhole reports whether every rename was made, whatever was edited after.
func (a *application) isWhole(found []standing) bool {
	for i, c := range a.changes {
		waiting := a.exists(a.temporary(c.rel, incoming)) || a.moving[c.rel] && a.exists(a.temporary(c.rel, outgoing))
		if waiting || found[i] == atBefore || found[i] == vacant {
			return false
		}
	}
	return true
}

// fail takes back a change whose renames stopped halfway, and gives the error for the client.
func (a *application) fail(ctx context.Context, record intent, failure error) error {
	found, err := a.survey(ctx)
	var left []int
	if err == nil {
		left, err = a.takeBack(record, found)
	}
	switch message := fault.From(failure).Message; {
	case err != nil:
		return fault.New(fault.Unavailable, "%s; taking the change back failed too: %s", message, fault.From(err).Message).
			WithHint("the change is half made; once the cause is mended, the next change or start takes it back, so leave the files named %s* alone", policy.TemporaryPrefix)
	case len(left) > 0:
		return fault.New(fault.Conflict, "%s; the change was taken back but for what someone else has changed: %s", message, a.names(left)).
			WithHint("read those files again")
	}
	return failure
}

func (a *application) names(indexes []int) string {
	const most = 20
	var names []string
	for _, i := range indexes[:min(len(indexes), most)] {
		names = append(names, quote(a.changes[i].rel))
	}
	if len(indexes) > most {
		names = append(names, "and "+text.Count(len(indexes)-most, "other"))
	}
	return strings.Join(names, ", ")
}

// takeBack returns each path to what it held, and closes the record. It never replaces what is
// foreign, and gives the indexes of the changes that it left for that reason. It can be cut short
// and run again any number of times.
func (a *application) takeBack(record intent, found []standing) (left []int, err error) {
	if err := record.Revert(); err != nil {
		return nil, err
	}
	if err := a.withdraw(found); err != nil {
		return nil, err
	}
	waiting := a.movedFiles()
	for i, c := range a.changes {
		if c.before.kind != Absent && (found[i] == atAfter || found[i] == vacant) {
			if err := a.reinstate(c, waiting); isGone(err) || errors.Is(err, fs.ErrExist) {
				found[i] = foreign // someone has taken its folder, or the moved file, away
			} else if err != nil {
				return nil, explain(c.rel, err)
			}
		}
		if found[i] == foreign {
			left = append(left, i)
		}
	}
	if err := a.clearUp(waiting, left); err != nil {
		return nil, err
	}
	a.closeFolders(func(c change) state { return c.before })
	a.syncFolders()
	if len(left) > 0 {
		return left, record.abandon(left)
	}
	return nil, record.Abort()
}

// withdraw removes what the change brought, deepest first, which also frees room on a full disk.
func (a *application) withdraw(found []standing) error {
	for i, c := range slices.Backward(a.changes) {
		var err error
		switch {
		case found[i] != atAfter || c.after.kind == Absent || a.replacesInPlace(c):
		case c.isMove():
			err = a.rename(c.rel, a.temporary(c.rel, incoming))
		case c.after.kind == Folder && !a.isEmptyFolder(c.rel):
			found[i] = foreign
		default:
			err = a.remove(c.rel)
		}
		if unused := a.temporary(c.rel, incoming); err == nil && !c.isMove() && a.exists(unused) {
			err = a.remove(unused)
		}
		if err != nil {
			return explain(c.rel, err)
		}
	}
	return nil
}

func (a *application) isEmptyFolder(rel string) bool {
	entries, err := a.ws.list(rel)
	return err == nil && len(entries) == 0
}

// movedFiles gives the temporary names of the files that are between two paths. They go by content,
// since where a chain of moves has equal files, nothing tells how far along it they are.
func (a *application) movedFiles() map[text.Hash][]string {
	waiting := map[text.Hash][]string{}
	for _, c := range a.changes {
		if !c.isMove() {
			continue
		}
		for _, name := range []string{a.temporary(c.after.origin, outgoing), a.temporary(c.rel, incoming)} {
			if a.exists(name) {
				waiting[c.after.hash] = append(waiting[c.after.hash], name)
			}
		}
	}
	return waiting
}

// reinstate puts back what a path held: the very file if it is still there, or else a copy.
func (a *application) reinstate(c change, waiting map[text.Hash][]string) error {
	aside, names := a.temporary(c.rel, outgoing), waiting[c.before.hash]
	switch {
	case c.before.kind == Folder:
		return a.create(c.rel, c.before)
	case a.moving[c.rel] && len(names) == 0:
		return fs.ErrNotExist
	case a.moving[c.rel]:
		err := a.moveIn(names[0], c.rel, c.before)
		if err == nil {
			waiting[c.before.hash] = names[1:]
		}
		return err
	case a.exists(aside):
		return a.rename(aside, c.rel)
	}
	copied := a.temporary(c.rel, returning)
	if err := a.remove(copied); err != nil && !isGone(err) {
		return err
	}
	if err := a.create(copied, c.before); err != nil {
		return err
	}
	return a.rename(copied, c.rel)
}

// clearUp removes the temporary files. A moved file whose old name has been taken is in no record,
// so it is given a name of its own beside that one.
func (a *application) clearUp(waiting map[text.Hash][]string, left []int) error {
	for _, i := range left {
		c := a.changes[i]
		if names := waiting[c.before.hash]; a.moving[c.rel] && len(names) > 0 {
			waiting[c.before.hash] = names[1:]
			rescued := strings.Replace(a.temporary(c.rel, outgoing), policy.TemporaryPrefix+a.id, rescuedPrefix+a.id, 1)
			if err := a.rename(names[0], rescued); err != nil {
				return explain(c.rel, err)
			}
		}
	}
	return a.removeTemporaries(incoming, outgoing, returning)
}

const rescuedPrefix = "paddock-rescued-"
