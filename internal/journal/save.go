package journal

import (
	"cmp"
	"io"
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
)

// Saving is a checkpoint in the making. It goes through Reserve and Add to Finish or Cancel.
type Saving struct {
	// Base is the newest checkpoint, whose items may be used again as they are. It may be empty.
	Base *Checkpoint

	store *Store
	name  string
	time  time.Time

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
	saving := &Saving{Base: &Checkpoint{}, store: s, name: cmp.Or(name, automaticPrefix+NewID()), sharedName: newPackName()}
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
		saving.open, err = saving.createPack(saving.sharedName)
		return saving.open, err
	})
	saving.sharedEnd.Store(int64(len(title("pack"))))
	return saving, nil
}

func newPackName() string { return NewID() + NewID() }

// holdsContentOf keeps a pack that was lost or cut short from spoiling later checkpoints too.
func (s *Store) holdsContentOf(c *Checkpoint) bool {
	sizes := make(map[string]int64, len(c.packs))
	for _, pack := range c.packs {
		if info, err := os.Stat(s.path(packsFolder, pack)); err == nil {
			sizes[pack] = info.Size()
		}
	}
	for i := range c.Items {
		if item := &c.Items[i]; item.Kind == File && item.Size > 0 && item.offset+item.Size > sizes[item.pack] {
			return false
		}
	}
	return true
}

// Reserve makes room for the items, of whose content this many bytes are still to be added.
func (v *Saving) Reserve(items []Item, bytes int64) (err error) {
	const mostItemBytes = 96 // but for its path
	for i := range items {
		bytes += mostItemBytes + int64(len(items[i].Path))
	}
	v.time, err = v.store.admit(need{size: bytes + 2*blockBytes, purpose: "this checkpoint", items: items})
	return err
}

func (v *Saving) createPack(name string) (*os.File, error) {
	v.mu.Lock()
	v.created = append(v.created, filepath.Join(packsFolder, name))
	v.mu.Unlock()
	file, err := v.store.create(packsFolder, name)
	if err != nil {
		return nil, err
	}
	_, err = io.WriteString(stepWriter{v.store, file}, title("pack"))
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
		pack, err = v.createPack(item.pack)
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
func (v *Saving) Finish(items []Item) (*Checkpoint, error) {
	s := v.store
	c := &Checkpoint{Name: v.name, Time: v.time, Items: items, file: stampedName(v.time, key(v.name))}
	if c.Automatic() && v.Base.Automatic() && slices.Equal(items, v.Base.Items) {
		return v.Base, nil
	}
	var err error
	if v.open != nil {
		err = s.seal(v.open)
	}
	if err == nil && len(v.created) > 0 {
		err = s.syncFolder(packsFolder)
	}
	if err == nil {
		err = s.place(c.encode(), filepath.Join(checkpointsFolder, c.file))
	}
	if err != nil {
		if s.remove(checkpointsFolder, c.file) == nil {
			v.Cancel()
		}
		return nil, err
	}
	s.latest.Store(c)
	if c.Automatic() {
		_ = s.thinAutomatic() // the checkpoint stands, and the next one tries again
	}
	return c, nil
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
