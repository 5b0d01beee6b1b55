package workspace

import (
	"context"
	"io"
	"io/fs"
	"log"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/workspace/internal/disk"
)

// intent is the journal's record of the change under way, as journal.Intent describes it.
type intent interface {
	Sync() error
	Arm() error
	Armed() bool
	Commit() error
	Revert() error
	Abort() error
	// abandon ends a change that was taken back but for the paths with these indexes.
	abandon(left []int) error
}

type recorded struct{ *journal.Intent }

func (r recorded) abandon(left []int) error {
	entries := make([]journal.Entry, len(left))
	for i, at := range left {
		entries[i] = r.Entries[at]
	}
	return r.Abandon(entries)
}

// unrecorded stands in where there is no journal.
type unrecorded struct{}

func (unrecorded) Sync() error         { return nil }
func (unrecorded) Arm() error          { return nil }
func (unrecorded) Armed() bool         { return false }
func (unrecorded) Commit() error       { return nil }
func (unrecorded) Revert() error       { return nil }
func (unrecorded) Abort() error        { return nil }
func (unrecorded) abandon([]int) error { return nil }

// begin writes the change ahead, with all that it replaces, under the heading given.
func (a *application) begin(ctx context.Context, heading journal.Change) (intent, error) {
	if a.ws.writer.journal == nil {
		return unrecorded{}, nil
	}
	heading.Entries = make([]journal.Entry, len(a.changes))
	for i, c := range a.changes {
		entry := journal.Entry{Path: c.rel, Before: c.before.stored(), After: c.after.stored(), Saved: c.before.kind == Regular && !a.moving[c.rel]}
		if c.isMove() {
			entry.From = c.after.origin
		}
		heading.Entries[i] = entry
	}
	begun, err := a.ws.writer.journal.Begin(&heading, func(i int, out io.Writer) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := a.ws.copyContent(out, a.changes[i].before); err != nil {
			return explain(a.changes[i].rel, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := range a.changes {
		a.changes[i].before.saved = begun.Entries[i].Content
	}
	return recorded{begun}, nil
}

// copyContent writes out the bytes of a file's state, wherever they are.
func (w *Workspace) copyContent(out io.Writer, s state) error {
	switch {
	case s.loaded:
		_, err := out.Write(s.data)
		return err
	case s.saved != nil:
		return s.saved.CopyTo(out)
	}
	file, info, err := w.disk.Open(s.origin)
	if err != nil {
		return err
	}
	defer file.Close()
	hash, _, err := journal.CopyHashing(out, io.NewSectionReader(file, 0, info.Size))
	if err == nil && hash != s.hash {
		return changedSince(s.origin)
	}
	return err
}

var storedKinds = [...]journal.Kind{Absent: journal.Absent, Regular: journal.File, Folder: journal.Folder, Link: journal.Link, Special: journal.Unsaved}

func (s state) stored() journal.State {
	stored := journal.State{Kind: storedKinds[s.kind], Hash: s.hash, Target: s.target}
	if (s.kind == Regular || s.kind == Folder) && !s.fresh {
		stored.Mode, stored.UID, stored.GID = s.info.Mode&^fs.ModeType, s.info.UID, s.info.GID
	}
	if s.kind == Regular {
		stored.Size = s.info.Size
	}
	return stored
}

// stateOf is the reverse of stored. content is nil unless the journal has the bytes.
func stateOf(stored journal.State, content *journal.Content) state {
	s := state{hash: stored.Hash, target: stored.Target, saved: content}
	s.info = disk.Info{Mode: stored.Mode, Size: stored.Size, UID: stored.UID, GID: stored.GID}
	switch stored.Kind {
	case journal.File:
		s.kind = Regular
	case journal.Folder:
		s.kind, s.info.Mode = Folder, stored.Mode|fs.ModeDir
	case journal.Link:
		s.kind, s.info.Mode = Link, fs.ModeSymlink|fs.ModePerm
	case journal.Unsaved:
		s.kind = Special
	default:
	}
	return s
}

func changesOf(record *journal.Change) []change {
	changes := make([]change, len(record.Entries))
	for i, entry := range record.Entries {
		c := change{entry.Path, stateOf(entry.Before, entry.Content), stateOf(entry.After, nil)}
		c.after.origin, c.after.fresh = entry.From, entry.After.Mode == 0 && entry.From == ""
		changes[i] = c
	}
	return changes
}

// Recover makes whole or absent a change that a process left half made. Every writer does so first
// as well, so it matters to readers: call it at the start. With nothing to do it takes no lock.
func (w *Workspace) Recover(ctx context.Context) error {
	if !w.Writable() || w.writer.journal == nil || !w.writer.journal.Busy() {
		return nil
	}
	unlock, err := w.lock(ctx)
	if err == nil {
		unlock()
	}
	return err
}

// settle is Recover for the holder of the lock.
func (w *Workspace) settle(ctx context.Context) error {
	if w.writer.journal == nil {
		return nil
	}
	unfinished, err := w.writer.journal.Unfinished()
	if unfinished == nil || err != nil {
		return err
	}
	if err := w.resume(context.WithoutCancel(ctx), unfinished); err != nil {
		return fault.From(err).About("the interrupted change "+unfinished.ID+" cannot be settled yet").
			WithHint("the user must mend this, or give the change up as it stands by moving %s away", unfinished.File())
	}
	return nil
}

func (w *Workspace) resume(ctx context.Context, unfinished *journal.Intent) error {
	a, record := (&Workspace{shared: w.shared}).newApplication(unfinished.ID, changesOf(unfinished.Change)), recorded{unfinished}
	if !unfinished.Armed() {
		return a.discard(record)
	}
	found, err := a.survey(ctx)
	if err != nil {
		return err
	}
	if !unfinished.Reverting() && a.isWhole(found) {
		return a.finish(record)
	}
	for _, c := range a.changes {
		if c.before.saved != nil {
			if err := c.before.saved.CopyTo(io.Discard); err != nil {
				return err // found now, damage leaves the tree and the record as they are
			}
		}
	}
	found, err = a.survey(ctx)
	if err != nil { // anew, as that reading took time
		return err
	}
	left, err := a.takeBack(record, found)
	if len(left) > 0 {
		log.Printf("change %s was interrupted, and has been taken back but for what was changed since: %s", a.id, a.names(left))
	} else if err == nil {
		log.Printf("change %s was interrupted, and has been taken back", a.id)
	}
	return err
}

// Journal gives the journal for reading, with no change left half made in it.
func (w *Workspace) Journal(ctx context.Context) (*journal.Store, error) {
	if !w.Writable() || w.writer.journal == nil {
		return nil, fault.New(fault.Unavailable, "this workspace keeps no journal").
			WithHint("the operator can start Paddock with --security-profile trusted")
	}
	if err := w.writer.journal.Check(); err != nil {
		return nil, err
	}
	return w.writer.journal, w.Recover(ctx)
}
