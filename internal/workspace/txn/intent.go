package txn

import (
	"context"
	"io"

	"paddock/internal/journal"
	"paddock/internal/workspace/internal/rawfs"
)

// intent is the journal's record of the change under way, as journal.Intent describes it.
type intent interface {
	Sync() error
	Arm() error
	Armed() bool
	Reverting() bool
	Commit() error
	Revert() error
	Abort() error
	// abandon ends a change that was rolled back but for the paths with these indexes.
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
func (unrecorded) Reverting() bool     { return true }
func (unrecorded) Commit() error       { return nil }
func (unrecorded) Revert() error       { return nil }
func (unrecorded) Abort() error        { return nil }
func (unrecorded) abandon([]int) error { return nil }

// begin writes the change ahead, with all that it replaces, under the heading given.
func (a *applier) begin(ctx context.Context, heading journal.Change) (intent, error) {
	if a.view.Writer.Journal == nil {
		return unrecorded{}, nil
	}
	heading.Entries = rawfs.EntriesOf(a.changes)
	begun, err := a.view.Writer.Journal.Begin(&heading, func(i int, out io.Writer) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := a.view.CopyContent(out, a.changes[i].Before); err != nil {
			return rawfs.Explain(a.changes[i].Rel, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := range a.changes {
		a.changes[i].Before.Saved = begun.Entries[i].Content
	}
	return recorded{begun}, nil
}
