// Package retry repeats a change to a file while another program holds it. On Windows a virus scanner
// or the search indexer opens each new file for a moment, and a rename or a delete fails meanwhile.
// Go's own cmd/internal/robustio and Git's mingw_rename wait likewise.
package retry

import (
	"errors"
	"runtime"
	"syscall"
	"time"
)

// longestWait is the last of the waits, which double from a millisecond to about a second in all.
const longestWait = 512 * time.Millisecond

// The errors of a file in use, from Microsoft's "System Error Codes".
const (
	accessDenied           syscall.Errno = 5
	sharingViolation       syscall.Errno = 32
	lockViolation          syscall.Errno = 33
	unableToRemoveReplaced syscall.Errno = 1175 // ReplaceFile's, with both files where they were
)

// WhileHeld calls change, which must do nothing when it fails, and returns its last error.
func WhileHeld(change func() error) error { return whileHeld(runtime.GOOS, change) }

func whileHeld(system string, change func() error) error {
	for wait := time.Millisecond; ; wait *= 2 {
		err := change()
		if system != "windows" || wait > longestWait || !isHeld(err) {
			return err
		}
		time.Sleep(wait)
	}
}

func isHeld(err error) bool {
	code, _ := errors.AsType[syscall.Errno](err)
	return code == accessDenied || code == sharingViolation || code == lockViolation || code == unableToRemoveReplaced
}
