package shtool

import (
	"context"
	"errors"
	"sync"
	"time"

	"paddock/internal/run"
)

// lease is the context of a script that may start programs. It ends with the call, unless the script has
// become a job by the call's deadline. From its first program on, it ends with the job.
type lease struct {
	context.Context
	call context.Context
	end  context.CancelCauseFunc

	mu       sync.Mutex
	group    *run.Group
	unfollow func() bool
}

func newLease(call context.Context) *lease {
	l := &lease{call: call}
	l.Context, l.end = context.WithCancelCause(context.WithoutCancel(call))
	return l
}

// Deadline is the call's, which a tool may need to answer in time.
func (l *lease) Deadline() (time.Time, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.group != nil {
		return time.Time{}, false
	}
	return l.call.Deadline()
}

// Err tells the call's deadline from a cancellation.
func (l *lease) Err() error {
	err := l.Context.Err()
	if err != nil && errors.Is(context.Cause(l.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}

func (l *lease) follow(group *run.Group) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.group, l.unfollow = group, context.AfterFunc(group.Life(), func() { l.end(context.Canceled) })
}

// extend is for when the call has ended. It gives the job that goes on, or else ends the lease.
func (l *lease) extend() *run.Job {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.group != nil && errors.Is(l.call.Err(), context.DeadlineExceeded) {
		return l.group.Job
	}
	l.end(l.call.Err())
	return nil
}
