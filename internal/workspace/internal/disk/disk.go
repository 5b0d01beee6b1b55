// Package disk opens files beneath a root without ever following a link, so that the name that was
// checked is the file that is opened. It knows nothing of policy. Paths use "/", and "." is the root.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"
)

var (
	// ErrLink means that a name on the way was a link, or was swapped while it was being opened.
	ErrLink = errors.New("a link is in the way")
	// ErrNotRegular means that a name is a folder, pipe, socket or device.
	ErrNotRegular = errors.New("not a regular file")
	// ErrDeclined means that the caller, shown the bytes, did not want the file.
	ErrDeclined = errors.New("not wanted")
	// ErrNotFolder means that a name on the way is not a folder.
	ErrNotFolder = errors.New("not a folder")
)

// Info is what lstat says. Fields that a system lacks are zero. Two equal Infos mean an unchanged
// file, unless the first was Recent.
type Info struct {
	Mode fs.FileMode
	// Links counts the hard links.
	Links uint32
	Size  int64
	// ModTime and ChangeTime are in nanoseconds since 1970.
	ModTime, ChangeTime int64
	Inode               uint64
	UID, GID            uint32
}

// clockGrain covers the coarsest timestamps in use, FAT's two seconds.
const clockGrain = 2100 * time.Millisecond

// Recent reports whether a write just after now could leave the Info as it is.
func (i Info) Recent(now time.Time) bool {
	last := i.ChangeTime
	if last == 0 {
		last = i.ModTime
	}
	return last > now.Add(-clockGrain).UnixNano()
}

// Entry is one name in a folder, with the type bits of its mode.
type Entry struct {
	Name string
	Type fs.FileMode
}

// Stat describes the root itself, wherever it is by now.
func (r *Root) Stat() (fs.FileInfo, error) { return r.top.Stat(".") }

// Readlink gives a link's target as it is stored.
func (r *Root) Readlink(rel string) (string, error) {
	folder, err := r.Folder(path.Dir(rel))
	if err != nil {
		return "", err
	}
	defer folder.Close()
	return folder.Readlink(path.Base(rel))
}

// Folder opens a folder for changes to its own entries. Give its methods single names only: on a
// longer path os.Root follows links.
func (r *Root) Folder(rel string) (*os.Root, error) {
	first, rest, _ := strings.Cut(rel, "/")
	folder, err := enter(r.top, first)
	for err == nil && rest != "" {
		parent := folder
		first, rest, _ = strings.Cut(rest, "/")
		folder, err = enter(parent, first)
		parent.Close()
	}
	return folder, err
}

// enter opens a sub-folder. os.Root would follow a link put there after the lstat, so what was
// opened is compared with what was seen.
func enter(parent *os.Root, name string) (*os.Root, error) {
	seen, err := parent.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case seen.Mode()&fs.ModeSymlink != 0:
		return nil, ErrLink
	case !seen.IsDir():
		return nil, ErrNotFolder
	}
	// The trailing dot makes the open fail, not block, if a named pipe has taken the name.
	folder, err := parent.OpenRoot(name + "/.")
	if err != nil {
		return nil, swapped(parent, name, seen, err)
	}
	if opened, err := folder.Stat("."); err != nil || !os.SameFile(seen, opened) {
		folder.Close()
		return nil, ErrLink
	}
	return folder, nil
}

// swapped explains a failed open: ErrLink if the name is no longer what was seen.
func swapped(parent *os.Root, name string, seen fs.FileInfo, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// os.Root's refusal to leave the root is the one failure that is not the system's own.
	if _, system := errors.AsType[syscall.Errno](err); !system {
		return ErrLink
	}
	if now, statErr := parent.Lstat(name); statErr == nil && !os.SameFile(seen, now) {
		return ErrLink
	}
	return err
}

// InfoOf converts what the os package says of a file.
func InfoOf(stat fs.FileInfo) Info {
	info := Info{Mode: stat.Mode(), Size: stat.Size(), ModTime: stat.ModTime().UnixNano()}
	addSystemInfo(&info, stat)
	return info
}
