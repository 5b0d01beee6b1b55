// Package parallel has the one parallel loop, and a walk built on it, so that every fan-out stops on cancellation and
// survives a panic in the same way.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"paddock/internal/fault"
)

// Each calls work(0) to work(n-1) on every core, starting them in order. It stops at the first
// error, panic or cancellation, and returns that.
func Each(ctx context.Context, n int, work func(i int) error) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	drain := func() (err error) {
		defer fault.Recover(&err)
		for err == nil && failure.Load() == nil {
			i := int(next.Add(1)) - 1
			if i >= n {
				break
			}
			err = ctx.Err()
			if err == nil {
				err = work(i)
			}
		}
		return err
	}
	worker := func() {
		if err := drain(); err != nil {
			failure.CompareAndSwap(nil, &err)
		}
	}
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(worker)
	}
	worker()
	workers.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Yield is for a worker that makes many short system calls, about once a millisecond. After 10 ms without
// it, the runtime takes the processor away in mid-call (retake in runtime/proc.go), and its monitor goes
// back to waking every 20 µs.
func Yield() { runtime.Gosched() }
