package undo

import (
	"time"

	"paddock/internal/workspace"
)

// ActLarge has a small, new tree treated as a large and settled one, of which only so many files are
// swept before a checkpoint.
func ActLarge(ws *workspace.Workspace, swept int) {
	b := workspace.State[baselines](ws)
	b.sweepLimit, b.clockAhead = &swept, time.Hour
}
