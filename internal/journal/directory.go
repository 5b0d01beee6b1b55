package journal

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/retry"
)

// directory is a journal's folder. It writes files durably, each step of which a test can fail, and
// knows nothing of what they mean.
type directory struct {
	options   Options
	root, dir string
}

func (d *directory) path(names ...string) string {
	return filepath.Join(d.dir, filepath.Join(names...))
}

func (d *directory) exists() (bool, error) {
	if d.options.StateDir == "" {
		return false, fault.New(fault.Unavailable, "there is no state folder for the journal, without which nothing is changed").
			WithHint("the operator can name one with --state-dir")
	}
	content, err := os.ReadFile(d.path(formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, d.failure(err)
	}
	line, _, _ := strings.Cut(string(content), "\n")
	_, err = checkTitle(line, "journal", d.path(formatFile))
	return true, err
}

// prepare makes the folder if need be. The format file comes last, and so vouches for the rest.
func (d *directory) prepare() error {
	if exists, err := d.exists(); exists || err != nil {
		return err
	}
	for _, folder := range []string{changesFolder, checkpointsFolder, packsFolder} {
		if err := d.do("make a folder", func() error { return os.MkdirAll(d.path(folder), 0o700) }); err != nil {
			return err
		}
	}
	// A home folder that is a repository of dot-files must not take the journal in.
	if err := d.place([]byte("*\n"), ".gitignore"); err != nil {
		return err
	}
	if err := d.place([]byte(title("journal")+d.root+"\n"), formatFile); err != nil {
		return err
	}
	return d.syncFolder("..")
}

// do takes one step that writes.
func (d *directory) do(name string, step func() error) error {
	if d.options.Step != nil {
		if err := d.options.Step("journal: " + name); err != nil {
			return d.failure(err)
		}
	}
	return d.failure(step())
}

func (d *directory) failure(err error) error {
	if _, coded := errors.AsType[*fault.Error](err); coded || err == nil {
		return err
	}
	return fault.New(fault.Unavailable, "the journal cannot be used: %v", err).
		WithHint("the user must mend this, or name another folder with --state-dir")
}

func (d *directory) create(names ...string) (file *os.File, err error) {
	err = d.do("create", func() error {
		file, err = os.OpenFile(d.path(names...), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		return err
	})
	return file, err
}

// seal makes a file durable, and closes it in any case.
func (d *directory) seal(file *os.File) error {
	return cmp.Or(d.do("sync", file.Sync), d.failure(file.Close()))
}

// place gives a file its content, durably and whole or not at all.
func (d *directory) place(content []byte, name string) error {
	file, err := d.create(scratchFile)
	if err != nil {
		return err
	}
	err = d.do("write", func() error { _, err := file.Write(content); return err })
	err = cmp.Or(err, d.seal(file))
	if err == nil {
		err = d.rename(scratchFile, name)
	}
	if err != nil {
		_ = d.remove(scratchFile) // or else the next use overwrites it
		return err
	}
	return d.syncFolder(filepath.Dir(name))
}

func (d *directory) rename(from, to string) error {
	return d.do("rename", func() error {
		return retry.WhileHeld(func() error { return os.Rename(d.path(from), d.path(to)) })
	})
}

func (d *directory) remove(names ...string) error {
	return d.do("remove", func() error {
		return retry.WhileHeld(func() error { return os.RemoveAll(d.path(names...)) })
	})
}

func (d *directory) removeAll(names []string) error {
	for _, name := range names {
		if err := d.remove(name); err != nil {
			return err
		}
	}
	return nil
}

// measure adds up a file, or all that a folder holds.
func (d *directory) measure(names ...string) (size int64) {
	_ = filepath.WalkDir(d.path(names...), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += onDisk(info.Size())
			}
		}
		return nil // what cannot be seen is not counted
	})
	return size
}

func (d *directory) syncFolder(name string) error {
	return d.do("sync a folder", func() error {
		folder, err := os.Open(d.path(name))
		if err != nil {
			return err
		}
		_ = folder.Sync() // Windows and some network file systems cannot, and order such changes themselves
		return folder.Close()
	})
}

// stampedNames lists a folder, newest first.
func (d *directory) stampedNames(folder string) ([]string, error) {
	if exists, err := d.exists(); !exists || err != nil {
		return nil, err
	}
	opened, err := os.Open(d.path(folder))
	if err != nil {
		return nil, d.failure(err)
	}
	defer opened.Close()
	names, err := opened.Readdirnames(0)
	names = slices.DeleteFunc(names, func(name string) bool {
		_, _, ours := parseStampedName(name)
		return !ours
	})
	slices.Sort(names)
	slices.Reverse(names)
	return names, d.failure(err)
}
