//go:build unix && !osroot && (!linux || portable)

package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

func (r *Root) open(rel string, flags int) (int, error) { return r.dir.openStepwise(rel, flags) }

// File is an open regular file. A bare descriptor spares a search the poller and finalizer that
// os.File sets up for each of thousands of files.
type File struct{ fd int }

func (f File) pread(p []byte, offset int64) (int, error) { return unix.Pread(f.fd, p, offset) }

// Close releases the file. Call it once.
func (f File) Close() error { return unix.Close(f.fd) }

// List gives the folder's entries in no particular order. Call it once.
func (d Dir) List() ([]Entry, error) {
	fd, err := unix.FcntlInt(uintptr(d.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return entriesOf(os.NewFile(uintptr(fd), "."))
}
