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

// Checkpoint is the tree at one moment. One from Checkpoints has only its fields, and no items.
type Checkpoint struct {
	Name string
	Time time.Time
	// Files counts the files and links.
	Files int
	// Err says why the checkpoint cannot be read. Only Time is known then.
	Err error

	file string
	// packs are all that it needs, its list's among them.
	packs []string

	// Its items are those of list, with changed laid over them.
	list    *itemList
	changed []Item
	sums
}

// Automatic reports whether Paddock took the checkpoint by itself, and so may drop it.
func (c *Checkpoint) Automatic() bool { return strings.HasPrefix(c.Name, automaticPrefix) }

// Content gives the bytes of an item that is a file.
func (s *Store) Content(item *Item) *Content {
	return &Content{file: s.path(packsFolder, item.pack), offset: item.offset, size: item.Size, hash: item.Hash}
}

// encode gives a file with a title and items. If the items differ from a list, that is named before them.
func (c *Checkpoint) encode(title, list string, items []Item) encoder {
	const usualItemBytes = 112
	e := append(make(encoder, 0, usualItemBytes*len(items)), title...)
	packNumbers := make(map[string]int64, len(c.packs))
	for i, pack := range c.packs {
		packNumbers[pack] = int64(i)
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
		if list != "" {
			e.number(packNumbers[list])
		}
		e.number(int64(len(items)))
		for i := range items {
			item := &items[i]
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

func (c *Checkpoint) decodePack(d *decoder) string {
	pack := d.number()
	if pack < 0 || pack >= int64(len(c.packs)) {
		d.failed = true
		return ""
	}
	return c.packs[pack]
}

func (c *Checkpoint) decodeItems(d *decoder) (list string, items []Item) {
	if d.format == differentialFormat {
		list = c.decodePack(d)
	}
	n := d.count()
	items = make([]Item, 0, min(n, 2*max(c.Files, 0)))
	for ; n > 0 && !d.failed; n-- {
		item := Item{Path: d.path(), State: d.state()}
		if item.Kind == File {
			item.pack, item.offset = c.decodePack(d), d.number()
			item.Stamp = Stamp{ModTime: d.number(), ChangeTime: d.number(), Inode: uint64(d.number())}
		}
		items = append(items, item)
	}
	return list, items
}

// readCheckpoint returns nil if another process has dropped it.
func (s *Store) readCheckpoint(file string, items bool) *Checkpoint {
	if latest := s.latest.Load(); latest != nil && latest.file == file && items {
		return latest
	}
	c := &Checkpoint{}
	var err error
	if items {
		c, err = s.readWhole(file)
	} else {
		_, err = readBlocks(s.path(checkpointsFolder, file), "checkpoint", c.decodeSummary)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		c = &Checkpoint{Err: s.failure(err)}
	}
	c.file = file
	c.Time, _, _ = parseStampedName(file)
	return c
}

func (s *Store) readWhole(file string) (*Checkpoint, error) {
	var summary Checkpoint
	var listPack string
	var items []Item
	_, err := readBlocks(s.path(checkpointsFolder, file), "checkpoint", summary.decodeSummary, func(d *decoder) { listPack, items = summary.decodeItems(d) })
	if err != nil {
		return nil, err
	}
	var list *itemList
	if listPack == "" {
		list, items = newItemList(items), nil
	} else {
		list, err = s.readList(listPack)
	}
	if err != nil {
		return nil, err
	}
	c := checkpointOf(list, items)
	c.Name = summary.Name
	return c, nil
}

func (s *Store) readList(pack string) (*itemList, error) {
	if latest := s.latestList.Load(); latest != nil && latest.pack == pack {
		return latest, nil
	}
	var summary Checkpoint
	var items []Item
	size, err := readBlocks(s.path(packsFolder, pack), "list", summary.decodeSummary, func(d *decoder) { _, items = summary.decodeItems(d) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil, lost(s.path(packsFolder, pack))
	} else if err != nil {
		return nil, err
	}
	list := newItemList(items)
	list.pack, list.size = pack, size
	return list, nil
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
