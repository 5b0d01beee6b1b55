package txn

import (
	"cmp"
	"context"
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
		if a.untouched[i] {
			return nil
		}
		now, err := a.view.Look(ctx, c.Rel)
		if fault.Is(err, fault.Denied) || fault.Is(err, fault.NotFound) || fault.Is(err, fault.Conflict) {
			found[i] = foreign // it could be read when the change began, or is being replaced right now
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
		case now.Kind == rawfs.Absent && (!a.replacesInPlace(c) || a.exists(a.temporary(c.Rel, outgoing))):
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

// isWhole reports whether every rename was made and displaced no save, whatever was edited after.
func (a *applier) isWhole(found []progress) bool {
	for i, c := range a.changes {
		waiting := a.moving[c.Rel] && a.exists(a.temporary(c.Rel, outgoing))
		for _, r := range []role{incoming, outgoing} {
			held := a.look(a.temporary(c.Rel, r))
			replaced := held.SameContent(c.Before) && (r == outgoing || a.replacesInPlace(c))
			waiting = waiting || held.Kind != rawfs.Absent && !replaced
		}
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
	message := strings.Join(append([]string{fault.From(failure).Message}, a.rescued...), "; ")
	code := fault.Conflict
	if fault.Is(failure, fault.Stale) {
		code = fault.Stale
	}
	switch {
	case err != nil:
		return fault.New(fault.Unavailable, "%s; taking the change back failed too: %s", message, fault.From(err).Message).
			WithHint("the change is half made; once the cause is mended, the next change or start takes it back, so leave the files named %s* alone", policy.TemporaryPrefix)
	case len(left) > 0:
		return fault.New(code, "%s; the change was taken back but for what someone else has changed: %s", message, a.names(left)).
			WithHint("read those files again")
	case len(a.rescued) > 0:
		return fault.New(code, "%s", message).WithHint("read the file again, and tell the user of the version that was kept")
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
	if err := cmp.Or(a.git.Cancel(), a.withdraw(found)); err != nil {
		return nil, err
	}
	waiting := a.movedFiles()
	for i, c := range a.changes {
		saved, err := a.returnSave(c)
		if err == nil && !saved && c.Before.Kind != rawfs.Absent && (found[i] == atAfter || found[i] == vacant) {
			err = a.reinstate(c, found[i], waiting)
		}
		switch {
		case saved && err == nil, isOvertaken(err), fault.Is(err, fault.Stale):
			found[i] = foreign // someone has saved it, or taken its folder or the moved file away
		case err != nil:
			return nil, rawfs.Explain(c.Rel, err)
		}
		if found[i] == foreign && !a.untouched[i] {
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
		err := a.withdrawOne(c, found[i] == atAfter && !a.replacesInPlace(c))
		if isOvertaken(err) || fault.Is(err, fault.Stale) {
			found[i] = foreign
		} else if err != nil {
			return rawfs.Explain(c.Rel, err)
		}
	}
	return nil
}

func (a *applier) withdrawOne(c rawfs.Change, placed bool) error {
	if c.After.Kind == rawfs.Folder && placed {
		return a.view.Writer.Remove(c.Rel) // which fails if someone has put a file in it
	}
	if !c.After.IsEntry() {
		return nil
	}
	slot := a.temporary(c.Rel, incoming)
	held := a.look(slot)
	if isSave(c, held) && !a.replacesInPlace(c) && !placed {
		// An earlier rollback died with it in hand. It must be back before its folder is removed.
		return cmp.Or(a.view.Writer.RenameNoReplace(slot, c.Rel), rawfs.ChangedSince(c.Rel))
	}
	if placed {
		if err := a.dispose(c, slot); err != nil {
			return err
		}
		if err := a.displace(c.Rel, slot, c.After); err != nil {
			return err
		}
		held = c.After
	}
	if c.IsMove() || !held.SameContent(c.After) || a.replacesInPlace(c) && held.SameContent(c.Before) {
		return nil
	}
	return a.view.Writer.Remove(slot)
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
			if a.look(name).SameContent(c.After) {
				waiting[c.After.Hash] = append(waiting[c.After.Hash], name)
			}
		}
	}
	return waiting
}

// reinstate puts back what a path held: the very file if it is still there, or else a copy.
func (a *applier) reinstate(c rawfs.Change, at progress, waiting map[text.Hash][]string) error {
	switch names := waiting[c.Before.Hash]; {
	case c.Before.Kind == rawfs.Folder:
		return a.create(c.Rel, c.Before, "")
	case a.moving[c.Rel] && len(names) == 0:
		return fs.ErrNotExist
	case a.moving[c.Rel]:
		err := a.moveIn(names[0], c.Rel, c.Before)
		if err == nil {
			waiting[c.Before.Hash] = names[1:]
		}
		return err
	}
	source, spare := a.temporary(c.Rel, outgoing), a.temporary(c.Rel, incoming)
	if a.replacesInPlace(c) && !isOriginal(c, a.look(source)) {
		source, spare = spare, source
	}
	if !isOriginal(c, a.look(source)) {
		if err := a.copyOriginal(c, source); err != nil {
			return err
		}
	}
	if at == vacant || !a.replacesInPlace(c) {
		return a.view.Writer.RenameNoReplace(source, c.Rel)
	}
	if err := a.dispose(c, spare); err != nil {
		return err
	}
	return a.replace(rawfs.Change{Rel: c.Rel, Before: c.After, After: c.Before}, source, spare)
}

// isOriginal reports whether a state is what the path held. Only the mode tells, if nothing else changes.
func isOriginal(c rawfs.Change, s rawfs.State) bool {
	return s.SameContent(c.Before) && (!s.SameContent(c.After) || s.Kind != rawfs.Regular || s.Info.Mode == c.Before.Info.Mode)
}

// copyOriginal makes what a path held anew. The copy takes its name only once it is whole, since a
// part of it would pass for someone's save.
func (a *applier) copyOriginal(c rawfs.Change, name string) error {
	copied := a.temporary(c.Rel, returning)
	if err := a.view.Writer.Remove(copied); err != nil && !rawfs.IsGone(err) {
		return err
	}
	if err := a.create(copied, c.Before, c.Rel); err != nil {
		return err
	}
	return a.view.Writer.Rename(copied, name)
}

// clearUp removes the temporary files. A moved file whose old name has been taken is in no record,
// so it is rescued, as is a save that cannot have its name back.
func (a *applier) clearUp(waiting map[text.Hash][]string, left []int) error {
	for _, i := range left {
		c := a.changes[i]
		if names := waiting[c.Before.Hash]; a.moving[c.Rel] && len(names) > 0 {
			waiting[c.Before.Hash] = names[1:]
			if err := a.rescue(c, names[0]); err != nil {
				return rawfs.Explain(c.Rel, err)
			}
		}
	}
	for _, c := range a.changes {
		if err := cmp.Or(a.dispose(c, a.temporary(c.Rel, incoming)), a.dispose(c, a.temporary(c.Rel, outgoing))); err != nil {
			return rawfs.Explain(c.Rel, err)
		}
	}
	return a.removeTemporaries(returning)
}
