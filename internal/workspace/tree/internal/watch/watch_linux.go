//go:build linux && !portable

package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"paddock/internal/workspace/internal/disk"
)

// Watcher is an inotify instance. Add and Remove are safe for concurrent use.
type Watcher struct {
	fd     int
	buffer [16 << 10]byte
}

// New returns nil if the system has no instance to spare.
func New() *Watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return &Watcher{fd: fd}
}

// Share is how many watches one Watcher should take. All the user's programs draw on one limit, and
// an editor or a development server fails when that is spent.
func Share() int {
	limit := 8192 // the least that kernels come with
	if content, err := os.ReadFile("/proc/sys/fs/inotify/max_user_watches"); err == nil {
		limit, _ = strconv.Atoi(string(bytes.TrimSpace(content)))
	}
	return limit / 4
}

// IN_CLOSE_WRITE catches a write through mmap, which IN_MODIFY misses, once the writer lets go.
const events = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE |
	unix.IN_MOVED_FROM | unix.IN_MOVED_TO | unix.IN_ONLYDIR | unix.IN_EXCL_UNLINK

// Add starts to watch a folder. It returns zero past the system's limit, and on a file system that
// others can change behind the kernel's back.
func (w *Watcher) Add(dir disk.Dir) ID {
	if !dir.IsLocal() {
		return 0
	}
	// By descriptor, so that the folder watched is the folder read, whatever its name leads to now.
	id, err := unix.InotifyAddWatch(w.fd, "/proc/self/fd/"+strconv.Itoa(dir.Descriptor()), events)
	if err != nil {
		return 0
	}
	return ID(id)
}

// Remove stops watching a folder.
func (w *Watcher) Remove(id ID) {
	_, _ = unix.InotifyRmWatch(w.fd, uint32(id)) // fails only if the kernel has dropped it already
}

// Drain hands over every queued event. complete is false if some were lost.
func (w *Watcher) Drain(handle func(Event)) (complete bool) {
	// A writer that never pauses must not hold a query here; giving up counts as an overflow.
	const maxReads = 512
	complete = true
	for range maxReads {
		n, err := unix.Read(w.fd, w.buffer[:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return complete && errors.Is(err, unix.EAGAIN)
		}
		for records := w.buffer[:n]; len(records) > 0; {
			id, mask := ID(binary.NativeEndian.Uint32(records)), binary.NativeEndian.Uint32(records[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(records[12:]))
			name := bytes.TrimRight(records[unix.SizeofInotifyEvent:end], "\x00")
			if mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0 {
				complete = false
			} else {
				handle(Event{Folder: id, Name: string(name), Ended: mask&unix.IN_IGNORED != 0})
			}
			records = records[end:]
		}
	}
	return false
}

// Await returns once an event is queued, or after the time. It may outlast Close, and then only returns early.
func (w *Watcher) Await(most time.Duration) {
	queue := []unix.PollFd{{Fd: int32(w.fd), Events: unix.POLLIN}}
	_, _ = unix.Poll(queue, int(most.Milliseconds())) // a signal ends the wait early too
}

// Close ends every watch.
func (w *Watcher) Close() { unix.Close(w.fd) }
