package journal

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
)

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

// itemList is every item of a tree, sorted by path. Checkpoints share one, and each keeps only how it
// differs from that.
type itemList struct {
	items []Item
	sums  sums
	// pack names the list's own file, of size bytes. It is empty for a list inside a checkpoint's file.
	pack string
	size int64
	// byInode orders the files that have a stamp.
	byInode func() []inodeAt
}

type inodeAt struct {
	inode uint64
	index int
}

func compareInodes(a, b inodeAt) int { return cmp.Compare(a.inode, b.inode) }

// sums are what is known of a set of items without going through them.
type sums struct {
	items, files int
	use          map[string]packShare
}

// packShare is how many files lie in a pack, and an offset that none passes.
type packShare struct {
	files int
	end   int64
}

// count adds an item to the sums, or with -1 takes it out.
func (s *sums) count(item *Item, n int) {
	if item.Kind != Absent {
		s.items += n
	}
	if item.Kind == File || item.Kind == Link {
		s.files += n
	}
	if item.Kind != File {
		return
	}
	share := s.use[item.pack]
	share.files += n
	if item.Size > 0 {
		share.end = max(share.end, item.offset+item.Size)
	}
	s.use[item.pack] = share
	if share.files == 0 {
		delete(s.use, item.pack)
	}
}

func newItemList(items []Item) *itemList {
	list := &itemList{items: items, sums: sums{use: map[string]packShare{}}}
	for i := range items {
		list.sums.count(&items[i], 1)
	}
	list.byInode = sync.OnceValue(func() []inodeAt {
		order := make([]inodeAt, 0, list.sums.files)
		for i := range items {
			if inode := items[i].Stamp.Inode; inode != 0 {
				order = append(order, inodeAt{inode, i})
			}
		}
		slices.SortFunc(order, compareInodes)
		return order
	})
	return list
}

// checkpointOf lays sorted changes over a list. One that is Absent takes a path out.
func checkpointOf(list *itemList, changed []Item) *Checkpoint {
	c := &Checkpoint{list: list, changed: changed, sums: list.sums}
	c.use = maps.Clone(c.use)
	for i := range changed {
		if listed := itemAt(list.items, changed[i].Path); listed != nil {
			c.count(listed, -1)
		}
		c.count(&changed[i], 1)
	}
	c.Files, c.packs = c.files, slices.Sorted(maps.Keys(c.use))
	if list.pack != "" {
		c.packs = append(c.packs, list.pack)
	}
	return c
}

// with gives the checkpoint that sorted changes lead to, on the same list.
func (c *Checkpoint) with(changes []Item) *Checkpoint {
	changed := make([]Item, 0, len(c.changed)+len(changes))
	for item := range overlay(c.changed, changes) {
		listed := itemAt(c.list.items, item.Path)
		if listed == nil && item.Kind != Absent || listed != nil && *listed != *item {
			changed = append(changed, *item)
		}
	}
	return checkpointOf(c.list, changed)
}

// itemsFrom gives the part of sorted items that starts at a path, or after it.
func itemsFrom(items []Item, path string) []Item {
	at, _ := slices.BinarySearchFunc(items, path, func(item Item, path string) int { return strings.Compare(item.Path, path) })
	return items[at:]
}

func itemAt(items []Item, path string) *Item {
	if rest := itemsFrom(items, path); len(rest) > 0 && rest[0].Path == path {
		return &rest[0]
	}
	return nil
}

// overlay merges sorted items. Where both have a path, the upper wins.
func overlay(lower, upper []Item) iter.Seq[*Item] {
	return func(yield func(*Item) bool) {
		rest := lower
		for i := range upper {
			for ; len(rest) > 0 && rest[0].Path <= upper[i].Path; rest = rest[1:] {
				if rest[0].Path != upper[i].Path && !yield(&rest[0]) {
					return
				}
			}
			if !yield(&upper[i]) {
				return
			}
		}
		for i := range rest {
			if !yield(&rest[i]) {
				return
			}
		}
	}
}

// Find gives the item at a path, or nil. Items are shared, so never change one.
func (c *Checkpoint) Find(path string) *Item {
	switch item := itemAt(c.changed, path); {
	case item == nil:
		return itemAt(c.list.items, path)
	case item.Kind == Absent:
		return nil
	default:
		return item
	}
}

// From gives the items in order, starting at a path or after it.
func (c *Checkpoint) From(path string) iter.Seq[*Item] {
	return func(yield func(*Item) bool) {
		for item := range overlay(itemsFrom(c.list.items, path), itemsFrom(c.changed, path)) {
			if item.Kind != Absent && !yield(item) {
				return
			}
		}
	}
}

// Below gives the items that a folder holds, at any depth.
func (c *Checkpoint) Below(folder string) iter.Seq[*Item] {
	return func(yield func(*Item) bool) {
		prefix := folder + "/"
		for item := range c.From(prefix) {
			if !strings.HasPrefix(item.Path, prefix) || !yield(item) {
				return
			}
		}
	}
}

// WithInodes gives the files whose stamps have one of these inodes, in no order.
func (c *Checkpoint) WithInodes(inodes map[uint64]bool) (files []*Item) {
	for inode := range inodes {
		order := c.list.byInode()
		at, _ := slices.BinarySearchFunc(order, inodeAt{inode: inode}, compareInodes)
		for ; at < len(order) && order[at].inode == inode; at++ {
			if item := &c.list.items[order[at].index]; itemAt(c.changed, item.Path) == nil {
				files = append(files, item)
			}
		}
	}
	for i := range c.changed {
		if item := &c.changed[i]; item.Kind == File && inodes[item.Stamp.Inode] {
			files = append(files, item)
		}
	}
	return files
}

// Items gives them all, sorted by path.
func (c *Checkpoint) Items() []Item {
	if len(c.changed) == 0 {
		return c.list.items
	}
	items := make([]Item, 0, c.items)
	for item := range c.From("") {
		items = append(items, *item)
	}
	return items
}
