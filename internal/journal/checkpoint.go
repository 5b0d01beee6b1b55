package journal

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode"

	"paddock/internal/fault"
	"paddock/internal/text"
)

const (
	automaticPrefix = "auto-"
	maxNameBytes    = 100
)

// Checkpoint is the tree at one moment.
type Checkpoint struct {
	Name string
	Time time.Time
	// Files counts the files and links.
	Files int
	// Items are sorted by path, and shared, so never change them. A list of checkpoints has none.
	Items []Item
	// Err says why the checkpoint cannot be read. Only Time is known then.
	Err error

	file  string
	packs []string
}

// Item is one path of a checkpoint.
type Item struct {
	Path string
	State
	// Stamp is the file's stat when it was read, or zero if a later write might not have changed it.
	Stamp Stamp

	pack   string
	offset int64
}

// Share gives a file the content of an equal one, which is then stored once.
func (i *Item) Share(equal *Item) { i.Hash, i.pack, i.offset = equal.Hash, equal.pack, equal.offset }

// HasContent reports whether a file's bytes have been added or shared.
func (i *Item) HasContent() bool { return i.pack != "" }

// Stamp tells, with the size, that a file is as it was.
type Stamp struct {
	ModTime, ChangeTime int64
	Inode               uint64
}

// Automatic reports whether Paddock took the checkpoint by itself, and so may drop it.
func (c *Checkpoint) Automatic() bool { return strings.HasPrefix(c.Name, automaticPrefix) }

// Find gives the item at a path, or nil.
func (c *Checkpoint) Find(path string) *Item {
	at, found := slices.BinarySearchFunc(c.Items, path, func(item Item, path string) int { return strings.Compare(item.Path, path) })
	if !found {
		return nil
	}
	return &c.Items[at]
}

// Content gives the bytes of an item that is a file.
func (s *Store) Content(item *Item) *Content {
	return &Content{file: s.path(packsFolder, item.pack), offset: item.offset, size: item.Size, hash: item.Hash}
}

func (c *Checkpoint) encode() encoder {
	const usualItemBytes = 112
	e := append(make(encoder, 0, usualItemBytes*len(c.Items)), title("checkpoint")...)
	c.packs, c.Files = nil, 0
	packNumbers := map[string]int64{}
	for i := range c.Items {
		item := &c.Items[i]
		if item.Kind == File || item.Kind == Link {
			c.Files++
		}
		if _, known := packNumbers[item.pack]; !known && item.Kind == File {
			packNumbers[item.pack], c.packs = int64(len(c.packs)), append(c.packs, item.pack)
		}
	}
	e.block(func() {
		e.text(c.Name)
		e.number(int64(c.Files))
		e.number(int64(len(c.packs)))
		for _, pack := range c.packs {
			e.text(pack)
		}
	})
	e.block(func() {
		e.number(int64(len(c.Items)))
		for i := range c.Items {
			item := &c.Items[i]
			e.text(item.Path)
			e.state(&item.State)
			if item.Kind == File {
				e.number(packNumbers[item.pack])
				e.number(item.offset)
				e.number(item.Stamp.ModTime)
				e.number(item.Stamp.ChangeTime)
				e.number(int64(item.Stamp.Inode))
			}
		}
	})
	return e
}

func (c *Checkpoint) decodeSummary(d *decoder) {
	c.Name, c.Files = d.text(), int(d.number())
	for n := d.count(); n > 0 && !d.failed; n-- {
		pack := d.text()
		c.packs, d.failed = append(c.packs, pack), d.failed || !isID(pack)
	}
}

func (c *Checkpoint) decodeItems(d *decoder) {
	n := d.count()
	c.Items = make([]Item, 0, min(n, 2*max(c.Files, 0)))
	for ; n > 0 && !d.failed; n-- {
		item := Item{Path: d.path(), State: d.state()}
		if item.Kind == File {
			pack := d.number()
			if pack < 0 || pack >= int64(len(c.packs)) {
				d.failed = true
				return
			}
			item.pack, item.offset = c.packs[pack], d.number()
			item.Stamp = Stamp{ModTime: d.number(), ChangeTime: d.number(), Inode: uint64(d.number())}
		}
		c.Items = append(c.Items, item)
	}
}

// readCheckpoint returns nil if another process has dropped it.
func (s *Store) readCheckpoint(file string, items bool) *Checkpoint {
	if latest := s.latest.Load(); items && latest != nil && latest.file == file {
		return latest
	}
	c := &Checkpoint{file: file}
	readers := []func(*decoder){c.decodeSummary}
	if items {
		readers = append(readers, c.decodeItems)
	}
	if _, err := readBlocks(s.path(checkpointsFolder, file), "checkpoint", readers...); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		c = &Checkpoint{file: file, Err: s.failure(err)}
	}
	c.Time, _, _ = parseStampedName(file)
	return c
}

// Checkpoints lists them all, newest first.
func (s *Store) Checkpoints() ([]*Checkpoint, error) {
	files, err := s.stampedNames(checkpointsFolder)
	var all []*Checkpoint
	for _, file := range files {
		if c := s.readCheckpoint(file, false); c != nil {
			all = append(all, c)
		}
	}
	return all, err
}

func fileOf(name string, files []string) int {
	suffix := "-" + key(name)
	return slices.IndexFunc(files, func(file string) bool { return strings.HasSuffix(file, suffix) })
}

// Checkpoint gives the one with a name.
func (s *Store) Checkpoint(name string) (*Checkpoint, error) {
	files, err := s.stampedNames(checkpointsFolder)
	if err != nil {
		return nil, err
	}
	if at := fileOf(name, files); at >= 0 {
		if c := s.readCheckpoint(files[at], true); c != nil {
			return c, c.Err
		}
	}
	return nil, fault.New(fault.NotFound, "there is no checkpoint %q", text.Clip(name, maxNameBytes)).
		WithHint("fs_history list shows those that there are")
}

// Drop removes a checkpoint, with the content that no other needs.
func (s *Store) Drop(name string) error {
	c, err := s.Checkpoint(name)
	if err != nil {
		return err
	}
	all, err := s.Checkpoints()
	if err != nil {
		return err
	}
	return s.drop(all, c)
}

func (s *Store) drop(all []*Checkpoint, dropped ...*Checkpoint) error {
	packs := s.packUse(all)
	doomed := packs.unused()
	for _, c := range dropped {
		doomed = append(doomed, packs.release(c)...)
	}
	return s.updateTally(func(t *tally) error {
		for _, name := range doomed {
			t.used = max(t.used-s.measure(name), 0)
		}
		return s.removeAll(doomed)
	})
}

// CheckName says what is wrong with a name that a client gives a new checkpoint, if anything.
func CheckName(name string) error {
	switch {
	case name == "" || len(name) > maxNameBytes || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return fault.New(fault.InvalidArgument, "a checkpoint's name is one line of 1 to %d bytes", maxNameBytes).
			WithHint("pass a name such as before-refactor")
	case strings.HasPrefix(name, automaticPrefix):
		return fault.New(fault.InvalidArgument, "names that start with %s are kept for automatic checkpoints", automaticPrefix).
			WithHint("choose another name")
	}
	return nil
}
