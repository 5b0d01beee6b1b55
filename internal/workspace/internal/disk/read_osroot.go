//go:build windows || osroot

// This is how Windows reads a single file. Any system can, so the tags portable and osroot test it anywhere.

package disk

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// Root is an open folder that no path leads out of.
type Root struct {
	top *os.Root
	// dir has the handle of folder, which is top again: an os.Root keeps its own to itself.
	dir    Dir
	folder *os.File
}

// OpenRoot opens a folder by its absolute path.
func OpenRoot(abs string) (*Root, error) {
	top, err := os.OpenRoot(abs)
	if err != nil {
		return nil, err
	}
	folder, err := top.Open(".")
	if err != nil {
		top.Close()
		return nil, err
	}
	dir := Dir{handle: handle(folder.Fd())}
	dir.seen.id, _ = identify(dir.handle) // without it, entering a folder only takes longer
	return &Root{top, dir, folder}, nil
}

// Close releases the root.
func (r *Root) Close() error { return errors.Join(r.folder.Close(), r.top.Close()) }

// Lstat describes a path without following any link.
func (r *Root) Lstat(rel string) (Info, error) {
	folder, err := r.Folder(path.Dir(rel))
	if err != nil {
		return Info{}, err
	}
	defer folder.Close()
	stat, err := folder.Lstat(path.Base(rel))
	if err != nil {
		return Info{}, err
	}
	return InfoOf(stat), nil
}

// Open opens a regular file for reading. It never blocks on a named pipe.
func (r *Root) Open(rel string) (File, Info, error) {
	folder, err := r.Folder(path.Dir(rel))
	if err != nil {
		return File{}, Info{}, err
	}
	defer folder.Close()
	// An editor's atomic save between the lstat and the open looks like a swap, and passes next time.
	const attempts = 8
	for attempt := 1; ; attempt++ {
		file, info, err := openRegular(folder, path.Base(rel))
		if !errors.Is(err, ErrLink) || attempt == attempts {
			return file, info, err
		}
	}
}

func openRegular(folder *os.Root, name string) (File, Info, error) {
	seen, err := folder.Lstat(name)
	switch {
	case err != nil:
		return File{}, Info{}, err
	case seen.Mode()&fs.ModeSymlink != 0:
		return File{}, Info{}, ErrLink
	case !seen.Mode().IsRegular():
		return File{}, Info{}, ErrNotRegular
	}
	file, err := folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return File{}, Info{}, swapped(folder, name, seen, err)
	}
	opened, err := file.Stat()
	if err != nil || !opened.Mode().IsRegular() || !os.SameFile(seen, opened) {
		file.Close()
		return File{}, Info{}, ErrLink
	}
	return File{file}, InfoOf(opened), nil
}

// File is an open regular file.
type File struct{ *os.File }
