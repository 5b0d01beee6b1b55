//go:build unix && !osroot

package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// Root is an open folder that no path leads out of.
type Root struct {
	top *os.Root
	dir Dir
}

// OpenRoot opens a folder by its absolute path.
func OpenRoot(abs string) (*Root, error) {
	top, err := os.OpenRoot(abs)
	if err != nil {
		return nil, err
	}
	fd, err := retry(func() (int, error) { return unix.Open(abs, readFlags|unix.O_DIRECTORY, 0) })
	if err != nil {
		top.Close()
		return nil, err
	}
	return &Root{top, Dir{fd}}, nil
}

// Close releases the root.
func (r *Root) Close() error {
	r.dir.Close()
	return r.top.Close()
}

const readFlags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NOCTTY

// openStepwise hands the system one name at a time, as O_NOFOLLOW guards only the last of a path.
func (d Dir) openStepwise(rel string, flags int) (int, error) {
	name, rest, deeper := strings.Cut(rel, "/")
	if deeper {
		next, err := d.OpenDir(name)
		if err != nil {
			return -1, err
		}
		defer next.Close()
		return next.openStepwise(rest, flags)
	}
	if name == ".." {
		return -1, ErrLink
	}
	fd, err := retry(func() (int, error) { return unix.Openat(d.fd, name, readFlags|unix.O_NOFOLLOW|flags, 0) })
	// Asked for a folder, the system says no more of a link than that it is none.
	if errors.Is(err, ErrNotFolder) {
		if info, _ := d.Lstat(name); info.Mode&fs.ModeSymlink != 0 {
			err = ErrLink
		}
	}
	return fd, err
}

// retry repeats an interrupted call, and names the failures that callers tell apart.
func retry(call func() (int, error)) (int, error) {
	for {
		n, err := call()
		switch {
		case err == nil:
			return n, nil
		case errors.Is(err, unix.EINTR):
			continue
		case errors.Is(err, unix.ELOOP), errors.Is(err, unix.EXDEV):
			err = ErrLink
		case errors.Is(err, unix.ENOTDIR):
			err = ErrNotFolder
		case errors.Is(err, unix.ENXIO), errors.Is(err, unix.EOPNOTSUPP): // a socket, on Linux and on macOS
			err = ErrNotRegular
		}
		return n, err
	}
}

// Open opens a regular file for reading. It never blocks on a named pipe.
func (r *Root) Open(rel string) (File, Info, error) {
	fd, err := r.open(rel, unix.O_NONBLOCK)
	return regular(File{fd: fd}, err)
}

// Open is Root.Open for one of the folder's own files.
func (d Dir) Open(name string) (File, Info, error) {
	fd, err := d.openStepwise(name, unix.O_NONBLOCK)
	return regular(File{fd: fd}, err)
}

func regular(file File, err error) (File, Info, error) {
	if err != nil {
		return File{}, Info{}, err
	}
	var stat unix.Stat_t
	err = unix.Fstat(file.fd, &stat)
	if err == nil && stat.Mode&unix.S_IFMT != unix.S_IFREG {
		err = ErrNotRegular
	}
	if err != nil {
		file.Close()
		return File{}, Info{}, err
	}
	return file, infoOfStat(&stat), nil
}

// ReadAt implements io.ReaderAt.
func (f File) ReadAt(p []byte, offset int64) (int, error) {
	for done := 0; done < len(p); {
		n, err := retry(func() (int, error) { return f.pread(p[done:], offset+int64(done)) })
		if err != nil {
			return done, err
		}
		if n == 0 {
			return done, io.EOF
		}
		done += n
	}
	return len(p), nil
}

// Dir is an open folder.
type Dir struct{ fd int }

// Lstat describes a path without following any link.
func (r *Root) Lstat(rel string) (Info, error) {
	folder := path.Dir(rel)
	if folder == "." {
		return r.dir.Lstat(path.Base(rel))
	}
	dir, err := r.OpenDir(folder)
	if err != nil {
		return Info{}, err
	}
	defer dir.Close()
	return dir.Lstat(path.Base(rel))
}

// OpenDir opens a folder for reading.
func (r *Root) OpenDir(rel string) (Dir, error) {
	fd, err := r.open(rel, unix.O_DIRECTORY)
	return Dir{fd}, err
}

// OpenDir opens one of the folder's own sub-folders.
func (d Dir) OpenDir(name string) (Dir, error) {
	fd, err := d.openStepwise(name, unix.O_DIRECTORY)
	return Dir{fd}, err
}

// Close releases the folder. Call it once.
func (d Dir) Close() { unix.Close(d.fd) }

// Stat describes the folder, as it has been at some moment since it was opened.
func (d Dir) Stat() (Info, error) { return d.Lstat(".") }

// Lstat describes one of the folder's entries, or with "." the folder.
func (d Dir) Lstat(name string) (Info, error) {
	var stat unix.Stat_t
	_, err := retry(func() (int, error) {
		if name == "." {
			return 0, unix.Fstat(d.fd, &stat)
		}
		return 0, unix.Fstatat(d.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	})
	if err != nil {
		return Info{}, err
	}
	return infoOfStat(&stat), nil
}
