package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"paddock/internal/fault"
)

const (
	// keptFor is how long a change is safe from pruning.
	keptFor = 24 * time.Hour
	// blockBytes is what the smallest file takes on a usual disk.
	blockBytes = 4096
)

func onDisk(size int64) int64 { return (size + blockBytes - 1) / blockBytes * blockBytes }

// tally spares each change a look at all the others. It is a hint: it is never synced, and is
// counted anew if it cannot be read, and before anything is dropped or refused.
type tally struct {
	used int64
	// last is the newest record's time in nanoseconds. The next one's is later, whatever the clock says.
	last int64
}

const tallyFormat = "%019d %019d\n"

// need is what a new record asks for.
type need struct {
	size    int64
	purpose string
	// packs must stay, though the checkpoints that brought them may go.
	packs []string
	// from is a checkpoint that the record is made from, and so must stay.
	from *Checkpoint
}

// admit makes room for a new record, and gives it its time.
func (s *Store) admit(n need) (at time.Time, err error) {
	err = s.updateTally(func(t *tally) error {
		n.size = onDisk(n.size)
		if t.used+n.size > s.options.MaxBytes {
			if err := s.makeRoom(t, n); err != nil {
				return err
			}
		}
		at = s.stamp(t, n.size)
		return nil
	})
	return at, err
}

func (s *Store) stamp(t *tally, size int64) time.Time {
	t.used, t.last = t.used+size, max(t.last+1, s.options.Now().UnixNano())
	return time.Unix(0, t.last)
}

func (s *Store) updateTally(update func(*tally) error) error {
	return s.do("tally", func() error {
		file, err := os.OpenFile(s.path(tallyFile), os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		defer file.Close()
		var t tally
		var line [40]byte
		n, _ := file.Read(line[:]) // what cannot be read does not parse
		if _, err := fmt.Sscanf(string(line[:n]), "%d %d\n", &t.used, &t.last); err != nil || t.used < 0 {
			t, err = s.count()
			if err != nil {
				return err
			}
		}
		if err := update(&t); err != nil {
			return err
		}
		_, err = file.WriteAt(fmt.Appendf(nil, tallyFormat, t.used, t.last), 0)
		return err
	})
}

func (s *Store) count() (t tally, err error) {
	for _, folder := range []string{changesFolder, checkpointsFolder} {
		names, err := s.stampedNames(folder)
		if err != nil {
			return t, err
		}
		if len(names) > 0 {
			newest, _, _ := parseStampedName(names[0])
			t.last = max(t.last, newest.UnixNano())
		}
	}
	t.used = s.measure(changesFolder) + s.measure(checkpointsFolder) + s.measure(packsFolder) + s.measure(quarantineFolder)
	return t, nil
}

// makeRoom drops changes that are a day old, and then automatic checkpoints, oldest first. It drops
// nothing if that would not be enough.
func (s *Store) makeRoom(t *tally, n need) error {
	counted, err := s.count()
	if err != nil {
		return err
	}
	t.used = counted.used
	checkpoints, err := s.Checkpoints()
	if err != nil {
		return err
	}
	changes, err := s.stampedNames(changesFolder)
	if err != nil {
		return err
	}
	packs := s.packUse(checkpoints)
	for _, pack := range n.packs {
		packs.users[pack]++
	}
	var doomed []string
	size, used := n.size, t.used
	doom := func(names ...string) {
		for _, name := range names {
			doomed, used = append(doomed, name), used-s.measure(name)
		}
	}
	doom(packs.unused()...)
	// Counting is slow, so old changes make way for more than this one record.
	roomy := s.options.MaxBytes - s.options.MaxBytes/16
	for _, name := range slices.Backward(changes) {
		at, id, _ := parseStampedName(name)
		if used+size <= roomy || s.options.Now().Sub(at) < keptFor {
			break
		}
		if _, err := s.readChange(changesFolder, name); err == nil {
			doom(filepath.Join(quarantineFolder, id), filepath.Join(changesFolder, name))
		}
	}
	for _, c := range slices.Backward(checkpoints) {
		if used+size > s.options.MaxBytes && c.Automatic() && c.Err == nil && (n.from == nil || c.file != n.from.file) {
			doom(packs.release(c)...)
		}
	}
	if used+size > s.options.MaxBytes {
		return fault.New(fault.TooLarge, "%s needs %s in the journal, which has %s free of %s", n.purpose,
			megabytes(size), megabytes(max(s.options.MaxBytes-used, 0)), megabytes(s.options.MaxBytes)).
			WithHint("drop a named checkpoint with fs_history, wait until changes are a day old, or have the operator raise max_size_mb under [journal]")
	}
	t.used = used
	return s.removeAll(doomed)
}

func megabytes(size int64) string { return fmt.Sprintf("%.2f MiB", float64(size)/(1<<20)) }

// packUse counts what keeps each pack. A pack is shared by all the checkpoints that have its files.
type packUse struct {
	users map[string]int
	// unknown means that a checkpoint cannot be read, and so may need any pack.
	unknown bool
}

func (s *Store) packUse(checkpoints []*Checkpoint) packUse {
	use := packUse{users: map[string]int{}}
	packs, err := os.ReadDir(s.path(packsFolder))
	use.unknown = err != nil && !errors.Is(err, fs.ErrNotExist)
	for _, pack := range packs {
		use.users[pack.Name()] = 0
	}
	for _, c := range checkpoints {
		use.unknown = use.unknown || c.Err != nil
		for _, pack := range c.packs {
			use.users[pack]++
		}
	}
	return use
}

// unused gives the packs that an interrupted save left behind.
func (u packUse) unused() (names []string) {
	for pack, users := range u.users {
		if users == 0 && !u.unknown {
			names = append(names, filepath.Join(packsFolder, pack))
		}
	}
	return names
}

// release gives the files that go with a checkpoint, its own first.
func (u packUse) release(c *Checkpoint) []string {
	names := []string{filepath.Join(checkpointsFolder, c.file)}
	for _, pack := range c.packs {
		u.users[pack]--
		if u.users[pack] == 0 && !u.unknown {
			names = append(names, filepath.Join(packsFolder, pack))
		}
	}
	return names
}
