//go:build windows || osroot

// This is how Windows reads many files. Opening a file is what costs there, and os.Root has no way to
// refuse a link but to open the name twice. So a Dir makes os.Root's own system calls, by handle.

package disk

import (
	"cmp"
	"io/fs"
	"os"
	"strings"
)

// Dir is an open folder.
type Dir struct {
	handle handle
	seen   status
}

// status is an Info with what tells the file from others.
type status struct {
	Info
	id fileID
}

type fileID struct{ volume, index uint64 }

// OpenDir opens a folder for reading.
func (r *Root) OpenDir(rel string) (Dir, error) {
	name, rest, _ := strings.Cut(rel, "/")
	dir, err := r.dir.OpenDir(name)
	for err == nil && rest != "" {
		parent := dir
		name, rest, _ = strings.Cut(rest, "/")
		dir, err = parent.OpenDir(name)
		parent.Close()
	}
	return dir, err
}

// OpenDir opens one of the folder's own sub-folders. A file server follows its own junctions whatever
// it is asked, so what was opened is compared with what was seen.
func (d Dir) OpenDir(name string) (Dir, error) {
	seen, err := d.lstat(name)
	switch {
	case err != nil:
		return Dir{}, err
	case seen.Mode&fs.ModeSymlink != 0:
		return Dir{}, ErrLink
	case !seen.Mode.IsDir():
		return Dir{}, ErrNotFolder
	}
	folder, err := openFolder(d.handle, name)
	if err != nil {
		return Dir{}, d.explain(name, err, fs.ModeDir, ErrNotFolder)
	}
	id, err := identify(folder)
	if err == nil && id != seen.id {
		// Asking by name tells no volume, and need not give the same index.
		seen, err = statByOpening(d.handle, name)
	}
	if err != nil || id != seen.id || !seen.Mode.IsDir() {
		closeHandle(folder)
		return Dir{}, cmp.Or(err, ErrLink)
	}
	return Dir{folder, seen}, nil
}

// Open is Root.Open for one of the folder's own files.
func (d Dir) Open(name string) (File, Info, error) {
	if !isOneName(name) {
		return File{}, Info{}, ErrLink
	}
	opened, err := openFile(d.handle, name)
	if err != nil {
		return File{}, Info{}, d.explain(name, err, 0, ErrNotRegular)
	}
	file := os.NewFile(uintptr(opened), name)
	stat, err := file.Stat()
	if err != nil || !stat.Mode().IsRegular() {
		file.Close()
		return File{}, Info{}, cmp.Or(err, ErrNotRegular)
	}
	return File{file}, InfoOf(stat), nil
}

// explain names the failure to open an entry that is a link, or not of the wanted type.
func (d Dir) explain(name string, failure error, wanted fs.FileMode, otherType error) error {
	now, err := d.lstat(name)
	switch {
	case err != nil || now.Mode.Type() == wanted:
		return failure
	case now.Mode&fs.ModeSymlink != 0:
		return ErrLink
	}
	return otherType
}

// isOneName reports whether the system would take a name for one entry, and no path or stream. Beneath a
// handle, no name is a device's.
func isOneName(name string) bool {
	return name != "" && name != ".." && !strings.ContainsAny(name, separators)
}

// Close releases the folder. Call it once.
func (d Dir) Close() { closeHandle(d.handle) }

// Stat describes the folder, as it was when it was opened.
func (d Dir) Stat() (Info, error) { return d.seen.Info, nil }

// Lstat describes one of the folder's entries, or with "." the folder.
//
// The sizes and times in NTFS's listing will not do. They are copies, which stay as they were while a
// writer has the file open, and after a write through another hard link.
func (d Dir) Lstat(name string) (Info, error) {
	seen, err := d.lstat(name)
	return seen.Info, err
}

func (d Dir) lstat(name string) (status, error) {
	if !isOneName(name) {
		return status{}, ErrLink
	}
	if name != "." {
		if info, index, ok := statByName(d.handle, name); ok {
			return status{info, fileID{d.seen.id.volume, index}}, nil
		}
	}
	return statByOpening(d.handle, name)
}

// List gives the folder's entries in no particular order. Call it once.
func (d Dir) List() ([]Entry, error) {
	again, err := duplicate(d.handle)
	if err != nil {
		return nil, err
	}
	return entriesOf(os.NewFile(uintptr(again), "."))
}
