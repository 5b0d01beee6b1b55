package hostfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/retry"
)

const maxFileBytes = 1 << 20

// Written is what Write did.
type Written struct {
	Merged
	// File is the host's file, with its links followed.
	File    string
	Changed bool
	// Backup is "" if there was no file, or no change.
	Backup string
}

// Write merges the entry into the host's file, after copying that into the folder backups. On an error
// the file is as it was.
func (h Host) Write(m Machine, commandLine []string, backups string) (done Written, err error) {
	path, err := h.File(m)
	if err != nil {
		return done, err
	}
	if err := h.write(&done, m, path, commandLine, backups); err != nil {
		if coded, ok := errors.AsType[*fault.Error](err); ok { // its hint is for the model
			err = errors.New(coded.Message)
		}
		return done, fmt.Errorf("%s was left as it is: %w", path, err)
	}
	return done, nil
}

func (h Host) write(done *Written, m Machine, path string, commandLine []string, backups string) (err error) {
	done.File, err = resolve(path)
	if err != nil {
		return err
	}
	if h.InProject() {
		if root, err := filepath.EvalSymlinks(m.Workspace); err != nil || !policy.Within(root, done.File) {
			return cmp.Or(err, fmt.Errorf("it leads out of the workspace, to %s", done.File))
		}
	}
	before, info, err := read(done.File)
	if err != nil {
		return err
	}
	done.Merged, err = h.Merge(before, commandLine, m.Workspace)
	if err != nil || bytes.Equal(done.Content, before) {
		return err
	}
	if info != nil {
		if info.Mode()&0o200 == 0 {
			return errors.New("it is read-only")
		}
		if hasOtherNames(done.File, info) {
			return errors.New("it has a hard link, which would keep the old text")
		}
		done.Backup, err = writeNew(backups, h.Name+time.Now().Format("-20060102-150405-*")+filepath.Ext(path), before, nil)
		if err != nil {
			return fmt.Errorf("cannot make a backup: %w", err)
		}
	}
	done.Changed = true
	return replace(done.File, before, done.Content, info)
}

// resolve follows the links on a path whose last names may be missing.
func resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	switch {
	case !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path):
		return resolved, err
	case exists(path):
		return "", fmt.Errorf("%s is a link to nothing", path)
	}
	parent, err := resolve(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// read gives no info for a missing file.
func read(path string) ([]byte, fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, nil
	case err != nil:
		return nil, nil, err
	case !info.Mode().IsRegular():
		return nil, nil, errors.New("it is not a regular file")
	case info.Size() > maxFileBytes:
		return nil, nil, fmt.Errorf("it is over %d MiB", maxFileBytes>>20)
	}
	content, err := os.ReadFile(path)
	return content, info, err
}

func replace(path string, before, after []byte, info fs.FileInfo) error {
	fresh, err := writeNew(filepath.Dir(path), policy.TemporaryPrefix+"*", after, info)
	if err != nil {
		return err
	}
	defer os.Remove(fresh)
	return retry.WhileHeld(func() error {
		if now, _, err := read(path); err != nil || !bytes.Equal(now, before) {
			return cmp.Or(err, errors.New("another program has just changed it; try again"))
		}
		return os.Rename(fresh, path)
	})
}

// writeNew makes a synced file under a name that nothing has. It is for the user alone, or as open as
// the file that like describes.
func writeNew(folder, pattern string, content []byte, like fs.FileInfo) (string, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(folder, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	if like != nil {
		err = cmp.Or(err, copyAccess(file, like))
	}
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}
