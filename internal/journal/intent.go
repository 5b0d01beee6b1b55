package journal

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"paddock/internal/fault"
)

// Intent is the record of a change that is under way. There is at most one, and it goes from Begin
// through Arm to Commit, or else through Revert to Abort or Abandon.
type Intent struct {
	*Change

	store *Store
	// stage is the name of the record's file.
	stage string
	file  *os.File // open from Begin to Sync
}

// Armed reports whether the workspace's own files may have changed. Until then the change has made
// only temporary ones.
func (i *Intent) Armed() bool { return i.stage != draftFile }

// File is where the record is.
func (i *Intent) File() string { return i.store.path(i.stage) }

// Reverting reports whether the change is being rolled back.
func (i *Intent) Reverting() bool { return i.stage == revertingFile }

// Begin writes a change's record, with the bytes that save gives for each entry that is Saved. It
// sets the change's Time. A change that does not fit is refused.
func (s *Store) Begin(c *Change, save func(entry int, out io.Writer) error) (*Intent, error) {
	if err := s.prepare(); err != nil {
		return nil, err
	}
	var err error
	c.Time, err = s.admit(need{size: c.locateContent("", int64(len(c.encode()))), purpose: "the undo data of this change"})
	if err != nil {
		return nil, err
	}
	return s.draft(c, save)
}

func (s *Store) draft(c *Change, save func(entry int, out io.Writer) error) (*Intent, error) {
	file, err := s.create(draftFile)
	if err != nil {
		return nil, err
	}
	intent := &Intent{Change: c, store: s, stage: draftFile, file: file}
	header := c.encode()
	size := c.locateContent(s.path(draftFile), int64(len(header)))
	out := bufio.NewWriterSize(stepWriter{s, file}, int(min(size, 256<<10)))
	_, err = out.Write(header)
	for i := range c.Entries {
		if err == nil && c.Entries[i].Saved {
			err = save(i, out)
		}
	}
	if err == nil {
		err = out.Flush()
	}
	if err != nil {
		_ = intent.Abort() // a draft that stays is dropped by the next writer
		return nil, err
	}
	return intent, nil
}

// Sync makes the record durable. It stands apart from Arm so that it can share its wait for the
// disk with the change's new files.
func (i *Intent) Sync() error { return i.store.seal(i.file) }

// Arm declares, after Sync, that the workspace is about to change.
func (i *Intent) Arm() error { return i.enter(pendingFile) }

// Revert declares that the change is about to be rolled back. Once its temporary files have gone,
// nothing else might show that it was not whole.
func (i *Intent) Revert() error {
	if i.Reverting() {
		return nil
	}
	return i.enter(revertingFile)
}

func (i *Intent) enter(stage string) error {
	if err := i.store.rename(i.stage, stage); err != nil {
		return err
	}
	i.stage = stage
	for _, entry := range i.Entries {
		if entry.Saved {
			entry.Content.file = i.store.path(stage)
		}
	}
	return i.store.syncFolder(".")
}

// Commit files the record of a change that is whole.
func (i *Intent) Commit() error {
	if err := i.store.rename(pendingFile, filepath.Join(changesFolder, i.fileName())); err != nil || len(i.Entries) <= 1 {
		return err
	}
	// If a power cut lost the rename, and someone then put one file back by hand, recovery would
	// take the change for half made.
	return i.store.syncFolder(".")
}

// Abort drops the record of a change of which nothing is left.
func (i *Intent) Abort() error {
	if i.file != nil {
		_ = i.file.Close() // Sync may have closed it
	}
	return i.store.remove(i.stage)
}

// Abandon ends a change that was rolled back but for some entries, which stay on record.
func (i *Intent) Abandon(left []Entry) error {
	remains := *i.Change
	remains.Outcome, remains.Entries, remains.Git = Interrupted, append([]Entry(nil), left...), nil
	if err := i.store.file(&remains, func(entry int, out io.Writer) error { return left[entry].Content.CopyTo(out) }); err != nil {
		return err
	}
	return i.Abort()
}

// file adds a record to the history with no change under way for it.
func (s *Store) file(c *Change, save func(entry int, out io.Writer) error) error {
	intent, err := s.draft(c, save)
	if err == nil {
		err = intent.Sync()
	}
	if err == nil {
		err = s.rename(draftFile, filepath.Join(changesFolder, c.fileName()))
	}
	if err != nil {
		return err
	}
	return s.syncFolder(changesFolder)
}

// Busy reports whether a change is under way, or was when its process ended. It needs no lock.
func (s *Store) Busy() bool {
	if s.options.StateDir == "" {
		return false
	}
	for _, name := range []string{draftFile, pendingFile, revertingFile} {
		if _, err := os.Lstat(s.path(name)); err == nil {
			return true
		}
	}
	return false
}

// Unfinished gives the change that an earlier holder of the lock left under way, or nil.
func (s *Store) Unfinished() (*Intent, error) {
	if !s.Busy() {
		return nil, nil
	}
	if err := s.Check(); err != nil {
		return nil, err
	}
	for _, stage := range []string{revertingFile, pendingFile} {
		if c, err := s.readChange(stage); err == nil {
			// A draft beside it is from an Abandon that will be made again.
			return &Intent{Change: c, store: s, stage: stage}, s.remove(draftFile)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, fault.From(s.failure(err)).About("a change may be half made")
		}
	}
	c, err := s.readChange(draftFile)
	if err != nil {
		c = &Change{} // it was cut short, before anything was done for it
	}
	return &Intent{Change: c, store: s, stage: draftFile}, nil
}
