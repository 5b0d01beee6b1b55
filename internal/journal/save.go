package journal

import (
	"cmp"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"paddock/internal/fault"
)

const (
	// maxAutomatic is how many automatic checkpoints are kept.
	maxAutomatic = 64
	// A file of ownPackBytes gets a pack to itself, so that small files which outlive it do not
	// hold its room.
	ownPackBytes = 4 << 20
	// An automatic checkpoint of minListed items shares a list with its neighbours. It starts a new one
	// once it differs from that in a quarter of its items, or in maxDifferences.
	minListed      = 256
	maxDifferences = 4096
)

// Saving is a checkpoint in the making. It goes through Reserve and Add to Finish or Cancel. Those
// take the items that differ from Base, sorted by path, with an Absent one for each path that has gone.
type Saving struct {
	// Base is the newest checkpoint, whose items may be used again as they are. It may be empty.
	Base *Checkpoint

	store *Store
	name  string
	time  time.Time
	// same means that Base can stand for this checkpoint.
	same bool

	sharedName string
	shared     func() (*os.File, error)
	sharedEnd  atomic.Int64

	mu      sync.Mutex
	created []string
	open    *os.File
}

// Save starts a checkpoint. Without a name it is an automatic one.
func (s *Store) Save(name string) (*Saving, error) {
	if err := s.prepare(); err != nil {
		return nil, err
	}
	files, err := s.stampedNames(checkpointsFolder)
	if err != nil {
		return nil, err
	}
	saving := &Saving{Base: checkpointOf(newItemList(nil), nil), store: s, name: cmp.Or(name, automaticPrefix+NewID()), sharedName: newPackName()}
	if fileOf(saving.name, files) >= 0 {
		return nil, fault.New(fault.Conflict, "there is a checkpoint %q already", saving.name).
			WithHint("choose another name, or drop that one first")
	}
	if len(files) > 0 {
		if base := s.readCheckpoint(files[0], true); base != nil && base.Err == nil && s.holdsContentOf(base) {
			saving.Base = base
		}
	}
	saving.shared = sync.OnceValues(func() (file *os.File, err error) {
		saving.open, err = saving.createPack(saving.sharedName, []byte(title("pack")))
		return saving.open, err
	})
	saving.sharedEnd.Store(int64(len(title("pack"))))
	return saving, nil
}

func newPackName() string { return NewID() + NewID() }

// holdsContentOf keeps a pack that was lost or cut short from spoiling later checkpoints too.
func (s *Store) holdsContentOf(c *Checkpoint) bool {
	reaches := func(pack string, end int64) bool {
		info, err := os.Stat(s.path(packsFolder, pack))
		return end == 0 || err == nil && info.Size() >= end
	}
	for pack, share := range c.use {
		if !reaches(pack, share.end) {
			return false
		}
	}
	return reaches(c.list.pack, c.list.size)
}

// next gives the checkpoint that changes lead to, and says whether it can stay on the list of Base.
func (v *Saving) next(changes []Item) (c *Checkpoint, differential bool) {
	c = v.Base.with(changes)
	c.Name = v.name
	return c, c.sharesList() && c.list.pack != "" && len(c.changed) <= min(c.items/4, maxDifferences)
}

// A named checkpoint has all its items in its own file.
func (c *Checkpoint) sharesList() bool { return c.Automatic() && c.items >= minListed }

// Reserve makes room for the checkpoint, of whose content this many bytes are still to be added.
func (v *Saving) Reserve(changes []Item, bytes int64) (err error) {
	c, differential := v.next(changes)
	if len(changes) == 0 && c.Automatic() && v.Base.Automatic() {
		// A checkpoint's time tells which changes came after it, so none may lie between.
		err = v.store.updateTally(func(t *tally) error {
			v.same = t.last == v.Base.Time.UnixNano()
			return nil
		})
		if v.same || err != nil {
			return err
		}
	}
	const mostItemBytes, packNameBytes = 96, 17 // the first but for its path
	written, packs := c.From(""), slices.Collect(maps.Keys(c.use))
	if differential {
		written, packs = overlay(nil, c.changed), c.packs
	} else if c.sharesList() {
		bytes += blockBytes + packNameBytes*int64(len(packs))
	}
	for item := range written {
		bytes += mostItemBytes + int64(len(item.Path))
	}
	v.time, err = v.store.admit(need{size: bytes + packNameBytes*int64(len(packs)) + 2*blockBytes, purpose: "this checkpoint", packs: packs})
	return err
}

func (v *Saving) createPack(name string, start []byte) (*os.File, error) {
	v.mu.Lock()
	v.created = append(v.created, filepath.Join(packsFolder, name))
	v.mu.Unlock()
	file, err := v.store.create(packsFolder, name)
	if err != nil {
		return nil, err
	}
	_, err = stepWriter{v.store, file}.Write(start)
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// Add stores a file's bytes, and sets the item's Size and Hash by what was read. It is safe for
// concurrent use.
func (v *Saving) Add(item *Item, in *io.SectionReader) (err error) {
	var pack *os.File
	if in.Size() < ownPackBytes {
		item.pack, item.offset = v.sharedName, v.sharedEnd.Add(in.Size())-in.Size()
		pack, err = v.shared()
	} else {
		item.pack, item.offset = newPackName(), int64(len(title("pack")))
		pack, err = v.createPack(item.pack, []byte(title("pack")))
		if err == nil {
			defer func() { err = cmp.Or(err, v.store.seal(pack)) }()
		}
	}
	if err == nil {
		item.Hash, item.Size, err = CopyHashing(stepWriter{v.store, io.NewOffsetWriter(pack, item.offset)}, in)
	}
	return err
}

// Finish makes the checkpoint durable. For an automatic one of an unchanged tree it gives the last.
func (v *Saving) Finish(changes []Item) (*Checkpoint, error) {
	if v.same {
		return v.Base, nil
	}
	s := v.store
	c, content, err := v.encode(changes)
	c.Time, c.file = v.time, stampedName(v.time, key(v.name))
	if err == nil && v.open != nil {
		err = s.seal(v.open)
	}
	if err == nil && len(v.created) > 0 {
		err = s.syncFolder(packsFolder)
	}
	if err == nil {
		err = s.place(content, filepath.Join(checkpointsFolder, c.file))
	}
	if err != nil {
		if s.remove(checkpointsFolder, c.file) == nil {
			v.Cancel()
		}
		return nil, err
	}
	s.latest.Store(c)
	s.latestList.Store(c.list)
	if c.Automatic() {
		_ = s.thinAutomatic() // the checkpoint stands, and the next one tries again
	}
	return c, nil
}

// encode gives the checkpoint with the content of its file. It writes a new list if one is due.
func (v *Saving) encode(changes []Item) (c *Checkpoint, content []byte, err error) {
	c, differential := v.next(changes)
	if !differential {
		list := newItemList(c.Items())
		if c.sharesList() {
			err = v.writeList(list)
		}
		c = checkpointOf(list, nil)
		c.Name = v.name
	}
	if c.list.pack == "" {
		return c, c.encode(title("checkpoint"), "", c.list.items), err
	}
	return c, c.encode(titleOf("checkpoint", differentialFormat), c.list.pack, c.changed), err
}

// writeList keeps a list among the packs, where it lasts as long as a checkpoint names it.
func (v *Saving) writeList(list *itemList) error {
	content := checkpointOf(list, nil).encode(title("list"), "", list.items)
	list.pack, list.size = newPackName(), int64(len(content))
	file, err := v.createPack(list.pack, content)
	if err != nil {
		return err
	}
	return v.store.seal(file)
}

// Cancel drops what was added.
func (v *Saving) Cancel() {
	if v.open != nil {
		_ = v.open.Close() // Finish may have closed it
	}
	_ = v.store.removeAll(v.created) // a pack that stays is found unused later
}

func (s *Store) thinAutomatic() error {
	all, err := s.Checkpoints()
	automatic := slices.DeleteFunc(slices.Clone(all), func(c *Checkpoint) bool { return !c.Automatic() })
	if err != nil || len(automatic) <= maxAutomatic {
		return err
	}
	return s.drop(all, automatic[maxAutomatic:]...)
}
