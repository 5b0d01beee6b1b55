//go:build !linux || portable

package watch

import (
	"time"

	"paddock/internal/workspace/internal/disk"
)

// Watcher would hear of changes. This system has none that can be drained on demand.
type Watcher struct{}

// New returns nil: callers sweep.
func New() *Watcher { return nil }

// Share is how many watches to take.
func Share() int { return 0 }

// Add watches nothing.
func (*Watcher) Add(disk.Dir) ID { return 0 }

// Remove does nothing.
func (*Watcher) Remove(ID) {}

// Drain has no events.
func (*Watcher) Drain(func(Event)) (complete bool) { return true }

// Await waits out the time.
func (*Watcher) Await(most time.Duration) { time.Sleep(most) }

// Close does nothing.
func (*Watcher) Close() {}
