package journal

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
)

// Quarantine takes files that must not stay in the workspace. They are kept as plain copies, since no
// tool may bring them back and a person must be able to.
type Quarantine struct {
	// Dir is the folder that holds them, under their paths.
	Dir string

	store  *Store
	change *Change
}

// Quarantine records that these paths are quarantined. The size cap does not apply: a full journal must
// not be a way to keep a forbidden file in place.
func (s *Store) Quarantine(id, tool string, paths []string) (*Quarantine, error) {
	c := &Change{ID: id, Tool: tool, Outcome: Quarantined}
	for _, path := range paths {
		c.Entries = append(c.Entries, Entry{Path: path, Before: State{Kind: Unsaved}})
	}
	err := s.prepare()
	if err == nil {
		err = s.updateTally(func(t *tally) error {
			c.Time = s.stamp(t, blockBytes)
			return nil
		})
	}
	if err == nil {
		err = s.file(c, nil)
	}
	return &Quarantine{Dir: s.QuarantineOf(id), store: s, change: c}, err
}

// QuarantineOf is the folder with the files that a change quarantined.
func (s *Store) QuarantineOf(id string) string { return s.path(quarantineFolder, id) }

// Put keeps one file, which is never executable there.
func (q *Quarantine) Put(rel string, in io.Reader) error {
	s, name := q.store, filepath.Join(quarantineFolder, q.change.ID, filepath.FromSlash(rel))
	if err := s.do("make a folder", func() error { return os.MkdirAll(filepath.Dir(s.path(name)), 0o700) }); err != nil {
		return err
	}
	file, err := s.create(name)
	if err != nil {
		return err
	}
	size, err := io.Copy(stepWriter{s, file}, in)
	return cmp.Or(err, s.seal(file), s.updateTally(func(t *tally) error {
		t.used += onDisk(size)
		return nil
	}))
}
