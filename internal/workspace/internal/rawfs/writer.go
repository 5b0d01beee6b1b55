package rawfs

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"paddock/internal/journal"
	"paddock/internal/retry"
)

// Writer is the right to change the disk.
type Writer struct {
	// Turn is where this process's writers queue, so that only the first polls the file lock.
	Turn chan struct{}
	// Journal is nil if none is kept.
	Journal *journal.Store
	// Inject, if set, is asked before each step that writes, and fails it by returning an error.
	Inject func(step string) error
	// PlainRenames makes the writer act as on a file system whose rename takes no flags.
	PlainRenames bool

	root *Root
}

// NewWriter grants changes under a root. kept may be nil.
func NewWriter(root *Root, kept *journal.Options) *Writer {
	w := &Writer{Turn: make(chan struct{}, 1), root: root}
	if kept != nil {
		w.Journal, w.Inject = journal.New(root.Dir, *kept), kept.Step
	}
	return w
}

// Step announces a step that writes.
func (w *Writer) Step(name string) error {
	if w.Inject == nil {
		return nil
	}
	return w.Inject(name)
}

// Rename moves an entry, replacing a file that is there.
func (w *Writer) Rename(from, to string) error {
	if err := w.Step("rename"); err != nil {
		return err
	}
	return w.root.Disk().Rename(from, to)
}

// RenameNoReplace moves an entry to a name that must be free, or fails with fs.ErrExist. If it is cut
// short, the entry may have both names.
func (w *Writer) RenameNoReplace(from, to string) error {
	if err := w.Step("rename"); err != nil {
		return err
	}
	root := w.root.Disk()
	if !w.PlainRenames {
		if err := root.RenameNoReplace(from, to); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	if root.Link(from, to) == nil {
		return w.Remove(from)
	}
	// The name is taken, or there are no hard links either, and looking first is all that is left.
	if _, err := root.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return root.Rename(from, to)
}

// Exchange swaps two entries. Where the file system cannot, what is at to goes by way of the spare
// name, and stays there if a step fails: with fs.ErrExist, if someone takes to while it is free.
func (w *Writer) Exchange(from, to, spare string) error {
	if err := w.Step("rename"); err != nil {
		return err
	}
	root := w.root.Disk()
	if !w.PlainRenames {
		if err := root.Exchange(from, to, spare); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	if err := root.Rename(to, spare); err != nil {
		return err
	}
	if err := w.RenameNoReplace(from, to); err != nil {
		return err
	}
	return w.Rename(spare, from)
}

// InFolder takes one step on an entry, by its single name in the folder that holds it.
func (w *Writer) InFolder(step, rel string, act func(folder *os.Root, name string) error) error {
	if err := w.Step(step); err != nil {
		return err
	}
	folder, err := w.root.Disk().Folder(path.Dir(rel))
	if err != nil {
		return err
	}
	defer folder.Close()
	return act(folder, path.Base(rel))
}

// Remove deletes a file, a link or an empty folder.
func (w *Writer) Remove(rel string) error {
	return w.InFolder("remove", rel, func(folder *os.Root, name string) error {
		return retry.WhileHeld(func() error { return folder.Remove(name) })
	})
}
