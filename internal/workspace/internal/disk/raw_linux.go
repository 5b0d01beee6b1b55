//go:build linux && !portable

package disk

import (
	"math/bits"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A search makes three or four calls for each of thousands of files. Telling Go's scheduler of each, in
// case it blocks, costs a twentieth of the search. These calls do not, so they serve only a local file
// system, where no wait is long. On 32-bit systems an offset takes two arguments, so they are not used.
const hasRawCalls = bits.UintSize == 64

// File is an open regular file, held as a bare descriptor.
type File struct {
	fd int
	// raw means that its calls bypass the scheduler.
	raw bool
}

// openRaw opens a file for reading, if it is beneath the folder and on its mount, and no link leads there.
func (d Dir) openRaw(rel string) (File, error) {
	if strings.IndexByte(rel, 0) >= 0 {
		return File{}, unix.EINVAL
	}
	name := append(append(make([]byte, 0, 256), rel...), 0)
	how := unix.OpenHow{Flags: readFlags | unix.O_NONBLOCK, Resolve: resolveOnMount}
	fd, err := result(unix.RawSyscall6(unix.SYS_OPENAT2, uintptr(d.fd), uintptr(unsafe.Pointer(&name[0])), uintptr(unsafe.Pointer(&how)), unix.SizeofOpenHow, 0, 0))
	return File{fd: fd, raw: true}, err
}

func (f File) pread(p []byte, offset int64) (int, error) {
	if !f.raw {
		return unix.Pread(f.fd, p, offset)
	}
	return result(unix.RawSyscall6(unix.SYS_PREAD64, uintptr(f.fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), uintptr(offset), 0, 0))
}

// Close releases the file. Call it once.
func (f File) Close() error {
	if !f.raw {
		return unix.Close(f.fd)
	}
	_, err := result(unix.RawSyscall(unix.SYS_CLOSE, uintptr(f.fd), 0, 0))
	return err
}

func result(n, _ uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return -1, errno
	}
	return int(n), nil
}
