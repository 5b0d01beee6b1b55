package cli

import (
	"context"
	"log"
	"time"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/workspace/txn"
)

func journalOptions(s settings) *journal.Options {
	options := &journal.Options{StateDir: s.StateDir}
	if s.Journal.MaxSizeMB != nil {
		options.MaxBytes = int64(*s.Journal.MaxSizeMB) << 20
	}
	return options
}

// openToServe is open, and rolls back any change that a crashed process left half made. A journal
// error does not fail the start: reading still works, and each write reports it.
func openToServe(s settings, root string) (*app, error) {
	a, err := open(s, root)
	if err != nil || !s.trusted() {
		return a, err
	}
	// If the lock is not free by then, a running process holds it, and its change is still in progress.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if _, err := txn.Journal(ctx, a.roots.current.workspace); err != nil && !fault.Is(err, fault.Timeout) {
		log.Print("warning: no change can be made: ", fault.From(err).Message)
	}
	return a, nil
}
