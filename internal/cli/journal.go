package cli

import (
	"context"
	"log"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/workspace"
	"paddock/internal/workspace/confine"
	"paddock/internal/workspace/txn"
)

func journalOptions(s settings) *journal.Options {
	options := &journal.Options{StateDir: s.StateDir}
	if s.Journal.MaxSizeMB != nil {
		options.MaxBytes = int64(*s.Journal.MaxSizeMB) << 20
	}
	return options
}

// openToServe is open, and rolls back any change that a crashed process left half made, and
// quarantines what its jobs planted. A journal error does not fail the start: reading still works, and each write reports it.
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
	finishQuarantine(a.roots.current.workspace)
	a.tendState(a.roots.current.workspace.Root())
	return a, nil
}

func finishQuarantine(ws *workspace.Workspace) {
	// What is not done by then is left for the next run.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	done, doubtful, err := confine.FinishAbandoned(ctx, ws)
	const killed = "Paddock was killed during a run"
	if len(done.Paths) > 0 {
		log.Printf("%s, which made the protected files %q; they are now in %s", killed, done.Paths, strings.Join(done.Folders, " and "))
	}
	if len(doubtful) > 0 {
		log.Printf("warning: %s; check %q, which are new since it began and have changed since it ended", killed, doubtful)
	}
	if err != nil {
		log.Printf("warning: %s, which may have left protected files: %s", killed, fault.From(err).Message)
	}
}
