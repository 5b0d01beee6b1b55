package scratch

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"

	"github.com/gofrs/flock"

	"paddock/internal/policy"
)

const tmpPrefix = policy.TemporaryPrefix + "c"

// Tmp is the folder that one connection knows as /tmp. Programs write there too, so its methods
// follow no link out of it. Their names use "/" and start at the folder.
type Tmp struct {
	// Dir is its absolute path, with links resolved.
	Dir string

	root *os.Root
	// lock tells other processes that the folder is in use.
	lock *flock.Flock
	size atomic.Int64
}

// NewTmp makes an empty one, and removes those that killed processes left.
func NewTmp() (*Tmp, error) {
	parent := os.TempDir()
	if runtime.GOOS == "darwin" {
		// Programs make sockets in it under its real path, which may have 104 bytes. TMPDIR takes 57.
		parent = "/tmp"
	}
	parent, err := filepath.EvalSymlinks(parent)
	if err != nil {
		return nil, unavailable(err)
	}
	// The folder in use lies one level down, out of reach of the lock's file and the mode.
	top, err := os.MkdirTemp(parent, tmpPrefix)
	if err != nil {
		return nil, unavailable(err)
	}
	t := &Tmp{Dir: filepath.Join(top, "tmp"), lock: flock.New(filepath.Join(top, "lock"))}
	err = errors.Join(t.lock.Lock(), os.Mkdir(t.Dir, 0o700))
	if err == nil {
		t.root, err = os.OpenRoot(t.Dir)
	}
	if err != nil {
		_ = t.lock.Close()
		RemoveAll(top)
		return nil, unavailable(err)
	}
	go removeAbandoned(parent)
	return t, nil
}

func removeAbandoned(parent string) {
	// A folder is made after its lock is taken, so one that is just being set up does not match.
	folders, _ := filepath.Glob(filepath.Join(parent, tmpPrefix+"*", "tmp"))
	for _, folder := range folders {
		top := filepath.Dir(folder)
		if info, err := os.Lstat(top); err != nil || !info.IsDir() {
			continue
		}
		lock := flock.New(filepath.Join(top, "lock"), flock.SetFlag(os.O_RDONLY|syscall.O_NONBLOCK))
		if free, _ := lock.TryLock(); free {
			_ = lock.Close()
			RemoveAll(top)
		}
	}
}

// RemoveAll also removes folders that a program has made read-only, as Go does its module cache.
func RemoveAll(top string) {
	if os.RemoveAll(top) == nil {
		return
	}
	if root, err := os.OpenRoot(top); err == nil {
		_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = root.Chmod(name, 0o700)
			}
			return nil
		})
		root.Close()
	}
	_ = os.RemoveAll(top) // the system cleans up what is left, in time
}

// Close removes the folder.
func (t *Tmp) Close() {
	_, _ = t.root.Close(), t.lock.Close()
	RemoveAll(filepath.Dir(t.Dir))
}

// ErrNotRegular is the error for a folder, pipe or socket where a file is needed.
var ErrNotRegular = errors.New("not a regular file")

func (t *Tmp) openFile(name string, flags int) (*os.File, int64, error) {
	file, err := t.root.OpenFile(name, flags|syscall.O_NONBLOCK, 0o666)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, errors.Join(ErrNotRegular, file.Close())
	}
	return file, info.Size(), nil
}

// ReadFile reads a regular file, unless it has more than most bytes.
func (t *Tmp) ReadFile(name string, most int64) ([]byte, error) {
	file, size, err := t.openFile(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > most {
		return nil, syscall.EFBIG
	}
	return io.ReadAll(io.LimitReader(file, size))
}

// Create opens a regular file to write at its end, having emptied it unless keep is set.
func (t *Tmp) Create(name string, keep bool) (io.WriteCloser, error) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	if keep {
		flags = os.O_WRONLY | os.O_CREATE | os.O_APPEND
	}
	file, _, err := t.openFile(name, flags)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// ReadDir lists a folder.
func (t *Tmp) ReadDir(name string) ([]fs.DirEntry, error) {
	if info, err := t.root.Stat(name); err == nil && !info.IsDir() {
		return nil, syscall.ENOTDIR
	}
	return fs.ReadDir(t.root.FS(), name)
}

// Size adds up the files' sizes, and a block for each name.
func (t *Tmp) Size() (total int64) {
	const block = 4 << 10
	_ = fs.WalkDir(t.root.FS(), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			total += block
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil // files come and go while programs run
	})
	t.size.Store(total)
	return total
}

// LastSize is what Size gave last.
func (t *Tmp) LastSize() int64 { return t.size.Load() }
