package journal

import (
	"errors"
	"io/fs"
	"iter"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// Outcome is how a change ended. The numbers are stored.
type Outcome uint8

const (
	// Made is a whole change, which can be undone.
	Made Outcome = iota
	// Interrupted is what is left of a change that recovery rolled back: the paths that it left alone
	// because someone had edited them since.
	Interrupted
	// Quarantined is a removal of files that are never written, and so cannot be undone.
	Quarantined
)

// Change is the record of one transaction.
type Change struct {
	ID   string
	Time time.Time
	// Tool made the change.
	Tool string
	// Undoes is the ID of the change that this one undoes, and Restores the name of the
	// checkpoint that it goes back to.
	Undoes, Restores string
	Outcome          Outcome
	// Entries are sorted by path.
	Entries []Entry
	// Git is what it does to repositories.
	Git []GitChange
	// Err says why the record cannot be read. Only ID and Time are known then.
	Err error
}

// Entry is what a change does to one path.
type Entry struct {
	Path string
	// After.Mode is zero for a new file or folder, whose mode the umask decides.
	Before, After State
	// From is the path from which the file is moved here, if it is.
	From string
	// Saved means that the bytes of Before are in the record. Those of a moved file are not.
	Saved bool
	// Content has those bytes, in a record that was read or written.
	Content *Content
}

func (c *Change) fileName() string { return stampedName(c.Time, c.ID) }

func (c *Change) encode() encoder {
	e := encoder(title("change"))
	if len(c.Git) > 0 {
		e = encoder(titleOf("change", gitFormat))
	}
	e.block(func() {
		e.text(c.ID)
		e.number(c.Time.UnixNano())
		e.text(c.Tool)
		e.text(c.Undoes)
		e.text(c.Restores)
		e.number(int64(c.Outcome))
		e.number(int64(len(c.Entries)))
		for i := range c.Entries {
			entry := &c.Entries[i]
			e.text(entry.Path)
			e.state(&entry.Before)
			e.state(&entry.After)
			e.text(entry.From)
			if entry.Saved {
				e.number(1)
			} else {
				e.number(0)
			}
		}
		if len(c.Git) > 0 {
			e.git(c.Git)
		}
	})
	return e
}

func (c *Change) decode(d *decoder) {
	c.ID, c.Time = d.text(), time.Unix(0, d.number())
	c.Tool, c.Undoes, c.Restores, c.Outcome = d.text(), d.text(), d.text(), Outcome(d.number())
	for n := d.count(); n > 0 && !d.failed; n-- {
		c.Entries = append(c.Entries, Entry{Path: d.path(), Before: d.state(), After: d.state(), From: d.text(), Saved: d.number() == 1})
	}
	if d.format == gitFormat {
		c.Git = d.git()
	}
	d.failed = d.failed || !isID(c.ID) || c.Outcome > Quarantined
}

func isID(id string) bool { return id != "" && strings.Trim(id, "0123456789abcdef") == "" }

// locateContent notes where the saved bytes lie in a file, one after another from offset, and
// returns where they end.
func (c *Change) locateContent(file string, offset int64) int64 {
	for i := range c.Entries {
		if entry := &c.Entries[i]; entry.Saved {
			entry.Content = &Content{file: file, offset: offset, size: entry.Before.Size, hash: entry.Before.Hash}
			offset += entry.Before.Size
		}
	}
	return offset
}

func (s *Store) readChange(names ...string) (*Change, error) {
	c := &Change{}
	offset, err := readBlocks(s.path(names...), "change", c.decode)
	if err != nil {
		return nil, err
	}
	c.locateContent(s.path(names...), offset)
	return c, nil
}

// Changes gives the records, newest first. One that cannot be read is given with its Err.
func (s *Store) Changes() (iter.Seq[*Change], error) {
	names, err := s.stampedNames(changesFolder)
	return func(yield func(*Change) bool) {
		for _, name := range names {
			c, err := s.readChange(changesFolder, name)
			if errors.Is(err, fs.ErrNotExist) {
				continue // another process has pruned it
			} else if err != nil {
				c = &Change{Err: s.failure(err)}
				c.Time, c.ID, _ = parseStampedName(name)
			}
			if !yield(c) {
				return
			}
		}
	}, err
}

// Change gives the record with an ID.
func (s *Store) Change(id string) (*Change, error) {
	names, err := s.stampedNames(changesFolder)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if _, label, _ := parseStampedName(name); label == id {
			c, err := s.readChange(changesFolder, name)
			return c, s.failure(err)
		}
	}
	return nil, fault.New(fault.NotFound, "the journal has no change %q", text.Clip(id, 60)).
		WithHint("fs_history list shows those that it has")
}

// LastInForce gives the newest change that is neither an undo nor undone, so that undoing again and
// again walks back through history.
func (s *Store) LastInForce() (*Change, error) {
	changes, err := s.Changes()
	if err != nil {
		return nil, err
	}
	undone := map[string]bool{}
	for c := range changes {
		switch {
		case undone[c.ID] || c.Outcome != Made:
		case c.Undoes != "":
			undone[c.Undoes] = true
		default:
			return c, c.Err
		}
	}
	return nil, fault.New(fault.NotFound, "there is no change left to undo").
		WithHint("to redo one, pass the id of its undo as change; fs_history list shows them")
}
