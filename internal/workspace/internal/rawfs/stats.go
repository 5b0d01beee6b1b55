package rawfs

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"paddock/internal/workspace/internal/disk"
)

// FileStat is what Git compares with its index. Fields that a system lacks are zero.
type FileStat struct {
	disk.Info
	// Kind is Absent also where a link stands in for a folder on the way.
	Kind Kind
	// Unreadable means that the system would not say.
	Unreadable bool
}

// StatOf describes a file by the outcome of an Lstat.
func StatOf(info disk.Info, err error) FileStat {
	if err != nil {
		return FileStat{Unreadable: !IsMissing(err) && !errors.Is(err, disk.ErrLink)}
	}
	return FileStat{Info: info, Kind: KindOf(info.Mode)}
}

// Stats describes files without following links. It opens a folder once for each run of paths in it.
type Stats struct {
	view   View
	cursor *disk.Cursor
	folder string
	dir    disk.Dir
	err    error
}

// Stats starts a run of Lstat calls on one goroutine. Close it after.
func (v View) Stats() *Stats { return &Stats{view: v, cursor: v.Disk().Cursor()} }

// Lstat describes one file.
func (s *Stats) Lstat(rel string) FileStat {
	if _, staged := s.view.Staged.Lookup(rel); staged {
		return StatOf(s.view.Lstat(rel))
	}
	folder, name := path.Split(rel)
	folder = cmp.Or(strings.TrimSuffix(folder, "/"), ".")
	if folder != s.folder {
		s.folder = folder
		s.dir, s.err = s.cursor.Peek(folder)
	}
	if s.err != nil {
		return StatOf(disk.Info{}, s.err)
	}
	return StatOf(s.dir.Lstat(name))
}

// Close releases the open folders.
func (s *Stats) Close() {
	s.cursor.Close()
	s.folder = ""
}
