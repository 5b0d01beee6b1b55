package gitdir

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// maxWholeFile bounds ReadFile. The index of a repository with two million files fits.
const maxWholeFile = 256 << 20

var (
	errNotRegular = errors.New("not a regular file")
	errTooLarge   = errors.New("the file is too large")
	errEscapes    = errors.New("the path leaves the repository")
)

// Dir is a read-only view of one folder of metadata. Names use "/" and cannot climb out of it. Its
// errors wrap the system's, without the absolute path.
type Dir struct {
	path  string
	fence string
}

// File is an open regular file.
type File struct {
	file *os.File
	size int64
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	return n, cause(err)
}

// Size is the file's size when it was opened.
func (f *File) Size() int64 { return f.size }

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

// Open opens a regular file. It never blocks on a named pipe.
func (d Dir) Open(name string) (*File, error) {
	file, err := d.open(name)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, errNotRegular
	}
	return &File{file: file, size: info.Size()}, nil
}

// ReadFile reads a whole regular file.
func (d Dir) ReadFile(name string) ([]byte, error) { return d.read(name, maxWholeFile) }

func (d Dir) read(name string, limit int64) ([]byte, error) {
	file, err := d.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if file.size > limit {
		return nil, errTooLarge
	}
	content := make([]byte, file.size)
	n, err := file.ReadAt(content, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return content[:n], nil
}

// ReadDir lists a folder, in no particular order.
func (d Dir) ReadDir(name string) ([]fs.DirEntry, error) {
	folder, err := d.open(name)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	return entries, cause(err)
}

// Stat describes a file, following links.
func (d Dir) Stat(name string) (fs.FileInfo, error) {
	return reach(d, name, os.Stat, (*os.Root).Stat)
}

// Exists reports whether Stat succeeds.
func (d Dir) Exists(name string) bool {
	_, err := d.Stat(name)
	return err == nil
}

func (d Dir) open(name string) (*os.File, error) {
	const flags = os.O_RDONLY | syscall.O_NONBLOCK
	return reach(d, name,
		func(path string) (*os.File, error) { return openShared(path, flags) },
		func(root *os.Root, path string) (*os.File, error) { return root.OpenFile(path, flags, 0) })
}

// reach applies free to the name's absolute path or, in a fenced view, fenced to its path from the fence.
func reach[T any](d Dir, name string, free func(string) (T, error), fenced func(*os.Root, string) (T, error)) (none T, _ error) {
	name = filepath.FromSlash(name)
	if !filepath.IsLocal(name) {
		return none, errEscapes
	}
	path := filepath.Join(d.path, name)
	if d.fence == "" {
		result, err := free(path)
		return result, cause(err)
	}
	inside, err := filepath.Rel(d.fence, path)
	if err != nil || !filepath.IsLocal(inside) {
		return none, errEscapes
	}
	root, err := os.OpenRoot(d.fence)
	if err != nil {
		return none, cause(err)
	}
	defer root.Close()
	result, err := fenced(root, inside)
	return result, cause(err)
}

func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Stamp tells whether a file or folder has changed. The zero Stamp matches nothing.
type Stamp struct {
	info fs.FileInfo // nil if the file is missing
	// settled is false if the file was so new that another write could leave the same time on it.
	settled bool
}

// Stamp notes the state of a name, which need not exist. Take it before reading the file.
func (d Dir) Stamp(name string) Stamp {
	info, err := d.Stat(name)
	if err != nil {
		return Stamp{settled: true}
	}
	tick := 30 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return Stamp{info: info, settled: time.Since(info.ModTime()).Abs() > tick}
}

// Holds reports whether what was read after s was taken is sure to be current as of now.
func (s Stamp) Holds(now Stamp) bool {
	if !s.settled || s.info == nil || now.info == nil {
		return s.settled && s.info == nil && now.info == nil
	}
	return s.info.Size() == now.info.Size() && s.info.ModTime().Equal(now.info.ModTime()) && os.SameFile(s.info, now.info)
}

// ModTime is the time of the last write, or the zero time for a missing file.
func (s Stamp) ModTime() time.Time {
	if s.info == nil {
		return time.Time{}
	}
	return s.info.ModTime()
}
