//go:build linux && !portable

package disk

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Kernels before 5.6 and some container filters lack the call.
var hasOpenat2 = sync.OnceValue(func() bool {
	probe, err := unix.Openat2(unix.AT_FDCWD, "/", &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC})
	return err == nil && unix.Close(probe) == nil
})

func (r *Root) open(rel string, flags int) (int, error) {
	if !hasOpenat2() {
		return r.dir.openStepwise(rel, flags)
	}
	return r.openBeneath(rel, readFlags|flags)
}

func (r *Root) openBeneath(rel string, flags int) (int, error) {
	how := unix.OpenHow{Flags: uint64(flags), Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS}
	return retry(func() (int, error) { return unix.Openat2(r.dir.fd, rel, &how) })
}

// Cursor opens one path after another. The kernel walks a whole path in one call, so it keeps one
// folder at most. Close it within the call that made it: it does not notice that this was renamed.
type Cursor struct {
	root *Root
	lent Dir
	// last is the folder of the last file, and inLast says that lent is it.
	last   string
	inLast bool
}

// Cursor makes a cursor, which serves one goroutine.
func (r *Root) Cursor() *Cursor { return &Cursor{root: r, lent: Dir{-1}} }

// Open is Root.Open. From the second file in a row of one folder on, it spares the kernel the walk there.
func (c *Cursor) Open(rel string) (File, Info, error) {
	slash := strings.LastIndexByte(rel, '/')
	if folder := rel[:max(slash, 0)]; folder != c.last || folder == "" {
		c.last, c.inLast = folder, false
	} else if !c.inLast {
		_, err := c.Peek(folder)
		c.inLast = err == nil
	}
	if c.inLast {
		return c.lent.Open(rel[slash+1:])
	}
	return c.root.Open(rel)
}

// Enter lends an open folder until the cursor's next use.
func (c *Cursor) Enter(rel string) (Dir, error) { return c.lend(c.root.open(rel, unix.O_DIRECTORY)) }

// Peek is Enter for a folder that will not be listed, which spares the file system some work.
func (c *Cursor) Peek(rel string) (Dir, error) {
	if !hasOpenat2() {
		return c.Enter(rel)
	}
	return c.lend(c.root.openBeneath(rel, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC))
}

func (c *Cursor) lend(fd int, err error) (Dir, error) {
	if err != nil {
		return Dir{-1}, err
	}
	c.Close()
	c.lent = Dir{fd}
	return c.lent, nil
}

// LstatDir describes a folder.
func (c *Cursor) LstatDir(rel string) (Info, error) {
	dir, err := c.Peek(rel)
	if err != nil {
		return Info{}, err
	}
	return dir.Stat()
}

// Close releases the cursor.
func (c *Cursor) Close() {
	if c.lent.fd >= 0 {
		c.lent.Close()
		c.lent.fd, c.inLast = -1, false
	}
}

// Descriptor is for calls that the watcher makes on the folder.
func (d Dir) Descriptor() int { return d.fd }

var listBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// List gives the folder's entries in no particular order. Call it once.
func (d Dir) List() ([]Entry, error) {
	const lengthAt, typeAt, nameAt = 16, 18, 19 // in a linux_dirent64
	const usualRecord = 32
	buffer := listBuffers.Get().(*[32 << 10]byte)
	defer listBuffers.Put(buffer)
	var entries []Entry
	for {
		n, err := retry(func() (int, error) { return unix.Getdents(d.fd, buffer[:]) })
		if err != nil || n == 0 {
			return entries, err
		}
		// The names share one copy of the records.
		records := string(buffer[:n])
		entries = slices.Grow(entries, n/usualRecord+1)
		for at := 0; at < n; at += int(binary.NativeEndian.Uint16(buffer[at+lengthAt:])) {
			name := records[at+nameAt:]
			name = name[:strings.IndexByte(name, 0)]
			if name == "." || name == ".." {
				continue
			}
			entry := Entry{Name: name, Type: modeOf(uint32(buffer[at+typeAt]) << 12).Type()}
			if buffer[at+typeAt] == unix.DT_UNKNOWN {
				info, err := d.Lstat(entry.Name)
				if err != nil {
					continue
				}
				entry.Type = info.Mode.Type()
			}
			entries = append(entries, entry)
		}
	}
}
