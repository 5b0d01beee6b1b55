package retry

import (
	"errors"
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAHeldFileOnWindowsIsWaitedFor(t *testing.T) {
	const fileNotFound syscall.Errno = 2
	for _, c := range []struct {
		system          string
		code            syscall.Errno
		failures, calls int
		waited          time.Duration
	}{
		{"windows", sharingViolation, 0, 1, 0},
		{"windows", sharingViolation, 3, 4, 7 * time.Millisecond},
		{"windows", unableToRemoveReplaced, 1, 2, time.Millisecond},
		{"windows", accessDenied, 100, 11, 1023 * time.Millisecond},
		{"windows", fileNotFound, 1, 1, 0},
		{"linux", sharingViolation, 1, 1, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			calls, start := 0, time.Now()
			err := whileHeld(c.system, func() error {
				calls++
				if calls > c.failures {
					return nil
				}
				return &os.LinkError{Op: "rename", Err: c.code}
			})
			if calls != c.calls || time.Since(start) != c.waited || errors.Is(err, c.code) != (c.calls <= c.failures) {
				t.Errorf("%+v: %d calls in %v: %v", c, calls, time.Since(start), err)
			}
		})
	}
}
