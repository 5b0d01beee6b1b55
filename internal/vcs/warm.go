package vcs

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"paddock/internal/fault"
)

// warmer keeps the setting of watches, a sixth of a first status, out of that call. The first scan
// only looks, and a second one in the background makes the tree resident for those that follow.
type warmer struct {
	ctx     context.Context
	cancel  context.CancelFunc
	claimed atomic.Bool
	running sync.Mutex
}

// NewEngine returns an engine that works ahead in the background. Close it before the workspace.
func NewEngine() *Engine {
	ctx, cancel := context.WithCancel(context.Background())
	return &Engine{warmer: &warmer{ctx: ctx, cancel: cancel}}
}

// Close ends the background work of an engine from NewEngine.
func (e *Engine) Close() {
	e.warmer.cancel()
	e.warmer.running.Lock()
	defer e.warmer.running.Unlock()
}

// claim reports whether the caller makes the first scan.
func (w *warmer) claim() bool { return w != nil && !w.claimed.Swap(true) }

// follow scans a checkout again once the reply is likely to have left. It looks at the disk: the call may
// have seen a script's staged view, which is still being written, and may never be committed.
func (w *warmer) follow(c *Checkout) {
	const delay = 20 * time.Millisecond
	disk, top := c.files.Workspace().OnDisk(), "./"+c.name(c.Prefix)
	time.AfterFunc(delay, func() {
		w.running.Lock()
		defer w.running.Unlock()
		if w.ctx.Err() != nil {
			return
		}
		var err error // the next call meets the same failure, and reports it
		defer fault.Recover(&err)
		if again, err := c.engine.Open(disk, top); err == nil {
			_, _ = again.scan(w.ctx)
		}
	})
}
