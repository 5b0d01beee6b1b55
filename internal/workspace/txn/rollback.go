package txn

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
	"paddock/internal/workspace/internal/rawfs"
)

// progress is where one path of an unfinished change is found.
type progress uint8

const (
	atBefore progress = iota
	atAfter
	atBoth  // a move passes through it and leaves it as it was
	vacant  // the old entry has gone and the new one has not come
	foreign // it holds something else: another writer has changed it
)

func (a *applier) survey(ctx context.Context) ([]progress, error) {
	found := make([]progress, len(a.changes))
	return found, parallel.Each(ctx, len(a.changes), func(i int) error {
		c := a.changes[i]
		now, err := a.view.Look(ctx, c.Rel)
		if fault.Is(err, fault.Denied) {
			found[i] = foreign // it could be read when the change began
			return nil
		}
		before, after := now.SameContent(c.Before), now.SameContent(c.After)
		if before && after && c.Before.Info.Mode != c.After.Info.Mode {
			before = now.Info.Mode == c.Before.Info.Mode
			after = !before || c.After.Fresh
		}
		switch {
		case before && after:
			found[i] = atBoth
		case before:
			found[i] = atBefore
		case after:
			found[i] = atAfter
		case now.Kind == rawfs.Absent && !a.replacesInPlace(c):
			found[i] = vacant
		default:
			found[i] = foreign
		}
		return err
	})
}

func (a *applier) exists(rel string) bool {
	_, err := a.view.Disk().Lstat(rel)
	return err == nil
}

// isWhole reports whether every rename was made, whatever was edited after.
func (a *applier) isWhole(found []progress) bool {
	for i, c := range a.changes {
		waiting := a.exists(a.temporary(c.Rel, incoming)) || a.moving[c.Rel] && a.exists(a.temporary(c.Rel, outgoing))
		if waiting || found[i] == atBefore || found[i] == vacant {
			return false
		}
	}
	return true
}

// fail rolls back a change whose renames stopped halfway, and gives the error for the client.
func (a *applier) fail(ctx context.Context, record intent, failure error) error {
	found, err := a.survey(ctx)
	var left []int
	if err == nil {
		left, err = a.rollback(record, found)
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

func (a *applier) names(indexes []int) string {
	const most = 20
	var names []string
	for _, i := range indexes[:min(len(indexes), most)] {
		names = append(names, rawfs.Quote(a.changes[i].Rel))
	}
	if len(indexes) > most {
		names = append(names, "and "+text.Count(len(indexes)-most, "other"))
	}
	return strings.Join(names, ", ")
}

// rollback returns each path to what it held, and closes the record. It never replaces what is
// foreign, and gives the indexes of the changes that it left for that reason. It can be cut short
// and run again any number of times.
func (a *applier) rollback(record intent, found []progress) (left []int, err error) {
	if err := record.Revert(); err != nil {
		return nil, err
	}
	if err := a.withdraw(found); err != nil {
		return nil, err
	}
	waiting := a.movedFiles()
	for i, c := range a.changes {
		if c.Before.Kind != rawfs.Absent && (found[i] == atAfter || found[i] == vacant) {
			if err := a.reinstate(c, waiting); rawfs.IsGone(err) || errors.Is(err, fs.ErrExist) {
				found[i] = foreign // someone has taken its folder, or the moved file, away
			} else if err != nil {
				return nil, rawfs.Explain(c.Rel, err)
			}
		}
		if found[i] == foreign {
			left = append(left, i)
		}
	}
	if err := a.clearUp(waiting, left); err != nil {
		return nil, err
	}
	a.closeFolders(func(c rawfs.Change) rawfs.State { return c.Before })
	a.syncFolders()
	if len(left) > 0 {
		return left, record.abandon(left)
	}
	return nil, record.Abort()
}

// withdraw removes what the change brought, deepest first, which also frees room on a full disk.
func (a *applier) withdraw(found []progress) error {
	for i, c := range slices.Backward(a.changes) {
		var err error
		switch {
		case found[i] != atAfter || c.After.Kind == rawfs.Absent || a.replacesInPlace(c):
		case c.IsMove():
			err = a.view.Writer.Rename(c.Rel, a.temporary(c.Rel, incoming))
		case c.After.Kind == rawfs.Folder && !a.isEmptyFolder(c.Rel):
			found[i] = foreign
		default:
			err = a.view.Writer.Remove(c.Rel)
		}
		if unused := a.temporary(c.Rel, incoming); err == nil && !c.IsMove() && a.exists(unused) {
			err = a.view.Writer.Remove(unused)
		}
		if err != nil {
			return rawfs.Explain(c.Rel, err)
		}
	}
	return nil
}

func (a *applier) isEmptyFolder(rel string) bool {
	entries, err := a.view.List(rel)
	return err == nil && len(entries) == 0
}

// movedFiles gives the temporary names of the files that are between two paths. They go by content,
// since where a chain of moves has equal files, nothing tells how far along it they are.
func (a *applier) movedFiles() map[text.Hash][]string {
	waiting := map[text.Hash][]string{}
	for _, c := range a.changes {
		if !c.IsMove() {
			continue
		}
		for _, name := range []string{a.temporary(c.After.Origin, outgoing), a.temporary(c.Rel, incoming)} {
			if a.exists(name) {
				waiting[c.After.Hash] = append(waiting[c.After.Hash], name)
			}
		}
	}
	return waiting
}

// reinstate puts back what a path held: the very file if it is still there, or else a copy.
func (a *applier) reinstate(c rawfs.Change, waiting map[text.Hash][]string) error {
	aside, names := a.temporary(c.Rel, outgoing), waiting[c.Before.Hash]
	switch {
	case c.Before.Kind == rawfs.Folder:
		return a.create(c.Rel, c.Before)
	case a.moving[c.Rel] && len(names) == 0:
		return fs.ErrNotExist
	case a.moving[c.Rel]:
		err := a.moveIn(names[0], c.Rel, c.Before)
		if err == nil {
			waiting[c.Before.Hash] = names[1:]
		}
		return err
	case a.exists(aside):
		return a.view.Writer.Rename(aside, c.Rel)
	}
	copied := a.temporary(c.Rel, returning)
	if err := a.view.Writer.Remove(copied); err != nil && !rawfs.IsGone(err) {
		return err
	}
	if err := a.create(copied, c.Before); err != nil {
		return err
	}
	return a.view.Writer.Rename(copied, c.Rel)
}

// clearUp removes the temporary files. A moved file whose old name has been taken is in no record,
// so it is given a name of its own beside that one.
func (a *applier) clearUp(waiting map[text.Hash][]string, left []int) error {
	for _, i := range left {
		c := a.changes[i]
		if names := waiting[c.Before.Hash]; a.moving[c.Rel] && len(names) > 0 {
			waiting[c.Before.Hash] = names[1:]
			rescued := strings.Replace(a.temporary(c.Rel, outgoing), policy.TemporaryPrefix+a.id, rescuedPrefix+a.id, 1)
			if err := a.view.Writer.Rename(names[0], rescued); err != nil {
				return rawfs.Explain(c.Rel, err)
			}
		}
	}
	return a.removeTemporaries(incoming, outgoing, returning)
}

const rescuedPrefix = "paddock-rescued-"
