package journal

import (
	"io"
	"path/filepath"
	"slices"
)

// Squash files a change that is on disk already, in the place of older records that it sums up.
// Each of those comes with only the entries that must stay on record, mostly none. save is as for
// Begin, and may read from them and from the checkpoint. A change of nothing is not filed.
//
// The new record is durable before an old one is touched, so a crash can only leave both.
func (s *Store) Squash(c *Change, save func(entry int, out io.Writer) error, from *Checkpoint, replaced []*Change) error {
	if !c.isEmpty() {
		var err error
		c.Time, err = s.admit(need{size: c.locateContent("", int64(len(c.encode()))), purpose: "the undo data of this change", from: from})
		if err == nil {
			err = s.file(c, save)
		}
		if err != nil {
			return err
		}
	}
	for _, old := range slices.Backward(replaced) {
		if err := s.cutDown(old); err != nil {
			return err
		}
	}
	if len(replaced) == 0 {
		return nil
	}
	return s.syncFolder(changesFolder)
}

// cutDown rewrites a record with the entries that it has now, or with none removes it.
func (s *Store) cutDown(c *Change) error {
	name := filepath.Join(changesFolder, c.fileName())
	freed := s.measure(name)
	var err error
	if left := slices.Clone(c.Entries); c.isEmpty() {
		err = s.remove(name)
	} else {
		err = s.file(c, func(entry int, out io.Writer) error { return left[entry].Content.CopyTo(out) })
	}
	if err != nil {
		return err
	}
	return s.updateTally(func(t *tally) error {
		t.used = max(t.used-freed+s.measure(name), 0)
		return nil
	})
}
