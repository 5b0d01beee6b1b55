//go:build linux && !portable

package disk

import (
	"bytes"
	"encoding/binary"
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

// Cursor opens one path after another. The kernel walks a whole path in one call, so it keeps only
// the folder that it has lent.
type Cursor struct {
	root *Root
	lent Dir
}

// Cursor makes a cursor, which serves one goroutine.
func (r *Root) Cursor() *Cursor { return &Cursor{r, Dir{-1}} }

// Open is Root.Open.
func (c *Cursor) Open(rel string) (File, Info, error) { return c.root.Open(rel) }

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
		c.lent.fd = -1
	}
}

// Descriptor is for calls that the watcher makes on the folder.
func (d Dir) Descriptor() int { return d.fd }

var listBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// List gives the folder's entries in no particular order. Call it once.
func (d Dir) List() ([]Entry, error) {
	const lengthAt, typeAt, nameAt = 16, 18, 19 // in a linux_dirent64
	buffer := listBuffers.Get().(*[32 << 10]byte)
	defer listBuffers.Put(buffer)
	var entries []Entry
	for {
		n, err := retry(func() (int, error) { return unix.Getdents(d.fd, buffer[:]) })
		if err != nil || n == 0 {
			return entries, err
		}
		for records := buffer[:n]; len(records) > 0; records = records[binary.NativeEndian.Uint16(records[lengthAt:]):] {
			name := records[nameAt:]
			name = name[:bytes.IndexByte(name, 0)]
			if string(name) == "." || string(name) == ".." {
				continue
			}
			entry := Entry{Name: string(name), Type: modeOf(uint32(records[typeAt]) << 12).Type()}
			if records[typeAt] == unix.DT_UNKNOWN {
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
