package txn

import (
	"context"
	"fmt"
	"path"
	"time"

	"paddock/internal/fault"
	"paddock/internal/workspace/internal/rawfs"
)

// An editor takes no lock, so it can save between any check and the rename that follows. A file is
// therefore first moved to a temporary name, where nobody else reaches it, and checked there. What is
// neither side of the change is a save: it gets its name back or, if a newer save has that, one of its own.

const (
	rescuedPrefix = "paddock-rescued-"
	// writerWait is how long one change waits for programs to close the files that it has displaced.
	writerWait = 500 * time.Millisecond
	// maxPutBacks ends a race that the editor keeps winning.
	maxPutBacks = 100
)

// look gives what a name holds. What cannot be read matches nothing, and so is never deleted.
func (a *applier) look(rel string) rawfs.State {
	s, err := a.view.Look(context.Background(), rel)
	if err != nil {
		return rawfs.State{Kind: rawfs.Special}
	}
	return s
}

// isSave reports whether what lies under one of a change's temporary names is someone else's work.
func isSave(c rawfs.Change, s rawfs.State) bool {
	return s.Kind != rawfs.Absent && (!s.IsEntry() || !s.SameContent(c.Before) && !s.SameContent(c.After))
}

// holds reports whether a displaced entry is the version expected.
func (a *applier) holds(name string, expected rawfs.State) bool {
	// The rename has moved the change time. Any write since would have moved an old modification time.
	now, err := a.view.Disk().Lstat(name)
	was := expected.Info
	now.ChangeTime, was.ChangeTime = 0, 0
	if err == nil && expected.Kind == rawfs.Regular && now == was && now.Inode != 0 && !was.Recent(time.Now()) {
		return true
	}
	return a.look(name).SameContent(expected)
}

// check is holds for a file that an editor may have opened to write in place. It waits for that to
// end, and open says that it has not.
func (a *applier) check(name string, expected rawfs.State) (same, open bool) {
	for a.view.Disk().HasWriter(name) {
		if a.patience.IsZero() {
			a.patience = time.Now().Add(writerWait)
		}
		same = a.holds(name, expected)
		if !same || time.Now().After(a.patience) {
			return same, true
		}
		time.Sleep(time.Millisecond) // no event tells of a close
	}
	return a.holds(name, expected), false
}

// displace moves an entry to a free temporary name. If it is not the version expected it goes back,
// and the error is stale.
func (a *applier) displace(rel, aside string, expected rawfs.State) error {
	if err := a.view.Writer.Rename(rel, aside); err != nil {
		return err
	}
	if same, _ := a.check(aside, expected); same {
		return nil
	}
	if err := a.view.Writer.RenameNoReplace(aside, rel); err != nil {
		return err
	}
	return rawfs.ChangedSince(rel)
}

// replace exchanges c.After, which is in slot, for c.Before. If something else comes out it goes
// back, and the error is stale.
func (a *applier) replace(c rawfs.Change, slot, spare string) error {
	if err := a.view.Writer.Exchange(slot, c.Rel, spare); err != nil {
		return err
	}
	same, open := a.check(slot, c.Before)
	if same && !open {
		return nil
	}
	if err := a.putBack(c.Rel, slot, spare, c.After); err != nil {
		return err
	}
	if same {
		return fault.New(fault.Stale, "another program has %s open for writing, and what it writes next would be lost", rawfs.Quote(c.Rel)).
			WithHint("call again once that program has closed it")
	}
	return rawfs.ChangedSince(c.Rel)
}

// putBack returns the save in slot to a path, unless that no longer holds standIn. Whatever else
// comes out of the exchange was saved later still, and goes back in its turn.
func (a *applier) putBack(rel, slot, spare string, standIn rawfs.State) error {
	for range maxPutBacks {
		save := a.look(slot)
		if !a.look(rel).SameContent(standIn) {
			return nil
		}
		if err := a.view.Writer.Exchange(slot, rel, spare); err != nil {
			return err
		}
		if same, _ := a.check(slot, standIn); same {
			return nil
		}
		standIn = save
	}
	return nil
}

// returnSave gives a path back the save that a failure or a crash left under its temporary names, and
// reports whether there was one. Between two saves, only their times tell which is newer.
func (a *applier) returnSave(c rawfs.Change) (found bool, err error) {
	slot, spare := a.temporary(c.Rel, incoming), a.temporary(c.Rel, outgoing)
	save, other := a.look(slot), a.look(spare)
	if isSave(c, other) && (!isSave(c, save) || other.Info.ModTime >= save.Info.ModTime) {
		slot, spare, save = spare, slot, other
	}
	if !isSave(c, save) {
		return false, nil
	}
	switch now := a.look(c.Rel); {
	case now.Kind == rawfs.Absent:
		return true, a.view.Writer.RenameNoReplace(slot, c.Rel)
	case !a.replacesInPlace(c), isSave(c, now) && now.Info.ModTime >= save.Info.ModTime:
		return true, nil
	default:
		if err := a.dispose(c, spare); err != nil {
			return true, err
		}
		return true, a.putBack(c.Rel, slot, spare, now)
	}
}

// dispose frees one of a change's temporary names, and loses no save by that.
func (a *applier) dispose(c rawfs.Change, name string) error {
	switch held := a.look(name); {
	case held.Kind == rawfs.Absent:
		return nil
	case isSave(c, held) && (!held.IsEntry() || !held.SameContent(a.look(c.Rel))):
		return a.rescue(c, name)
	}
	return a.view.Writer.Remove(name)
}

// rescue gives a file under a temporary name a lasting one in the same folder.
func (a *applier) rescue(c rawfs.Change, name string) error {
	const longest = 128 // leaves room for the prefix within any file system's limit
	base := path.Base(c.Rel)
	if len(base) > longest {
		base = "file"
	}
	for n := 1; ; n++ {
		kept := path.Join(path.Dir(name), fmt.Sprintf("%s%s-%d-%s", rescuedPrefix, a.id, n, base))
		if a.exists(kept) {
			continue
		}
		err := a.view.Writer.Rename(name, kept)
		if err == nil {
			a.rescued = append(a.rescued, fmt.Sprintf("an earlier version of %s is kept as %s", rawfs.Quote(c.Rel), rawfs.Quote(kept)))
		}
		return err
	}
}
