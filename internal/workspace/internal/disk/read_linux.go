//go:build linux && !portable

package disk

import (
	"encoding/binary"
	"errors"
	"io"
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
	// last is the folder of the last file. inLast says that lent is that folder, and on the root's mount.
	last   string
	inLast bool
	// local is whether raw calls serve the root, once that was asked.
	local *bool
}

// Cursor makes a cursor, which serves one goroutine.
func (r *Root) Cursor() *Cursor { return &Cursor{root: r, lent: Dir{-1}} }

// Open is Root.Open.
func (c *Cursor) Open(rel string) (File, Info, error) {
	from, rest := c.follow(rel)
	if file, ok := c.openLocal(from, rest); ok {
		return regular(file, nil)
	}
	if c.inLast {
		return from.Open(rest)
	}
	return c.root.Open(rel)
}

// openLocal opens what lies on the root's own mount, if that is local. It does not say why it fails.
func (c *Cursor) openLocal(from Dir, rest string) (file File, ok bool) {
	if c.local == nil {
		c.local = new(hasRawCalls && hasOpenat2() && c.root.dir.IsLocal())
	}
	if !*c.local {
		return File{}, false
	}
	file, err := from.openRaw(rest)
	return file, err == nil
}

// OpenIf is Open that first shows the bytes to worth, and spares the fstat if that declines. It
// gives errors.ErrUnsupported, and has not asked, if the file's end cannot be told without its size.
func (c *Cursor) OpenIf(rel string, worth func(io.ReaderAt) bool) (File, Info, error) {
	file, ok := c.openLocal(c.follow(rel))
	if !ok {
		return File{}, Info{}, errors.ErrUnsupported
	}
	if !worth(unsized(file.fd)) {
		file.Close()
		return File{}, Info{}, ErrDeclined
	}
	return regular(file, nil)
}

const resolveOnMount = unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV

func (d Dir) peekOnMount(rel string) (int, error) {
	how := unix.OpenHow{Flags: peekFlags, Resolve: resolveOnMount}
	return retry(func() (int, error) { return unix.Openat2(d.fd, rel, &how) })
}

// unsized is a descriptor on a local file system, where only the end of a file cuts a read short. If a
// pipe or a folder has taken the file's name, pread fails.
type unsized int

func (fd unsized) ReadAt(p []byte, offset int64) (int, error) {
	n, err := retry(func() (int, error) { return File{fd: int(fd), raw: true}.pread(p, offset) })
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return max(n, 0), err
}

// follow gives the folder to open a file from, and the way from there. From the second file in a row
// of one folder on, that is the folder itself, which spares the kernel the walk to it.
func (c *Cursor) follow(rel string) (from Dir, rest string) {
	slash := strings.LastIndexByte(rel, '/')
	if folder := rel[:max(slash, 0)]; folder != c.last || folder == "" {
		c.last, c.inLast = folder, false
	} else if !c.inLast && hasOpenat2() {
		_, err := c.lend(c.root.dir.peekOnMount(folder))
		c.inLast = err == nil
	}
	if c.inLast {
		return c.lent, rel[slash+1:]
	}
	return c.root.dir, rel
}

const peekFlags = unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC

// Enter lends an open folder until the cursor's next use.
func (c *Cursor) Enter(rel string) (Dir, error) { return c.lend(c.root.open(rel, unix.O_DIRECTORY)) }

// Peek is Enter for a folder that will not be listed, which spares the file system some work.
func (c *Cursor) Peek(rel string) (Dir, error) {
	if !hasOpenat2() {
		return c.Enter(rel)
	}
	return c.lend(c.root.openBeneath(rel, peekFlags))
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

// IsLocal reports whether the folder is on a file system that only this kernel changes.
func (d Dir) IsLocal() bool {
	const zfs = 0x2fc12fc1
	var stat unix.Statfs_t
	if unix.Fstatfs(d.fd, &stat) != nil {
		return false
	}
	switch uint32(stat.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		return true
	}
	return false
}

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
