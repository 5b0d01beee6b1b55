package rawfs

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"paddock/internal/workspace/internal/disk"
)

// Overlay is staged changes, laid over the disk or over another overlay. The nil overlay is empty.
// A folder that goes has a change for everything in it.
type Overlay struct {
	under *Overlay

	mu      sync.RWMutex
	changes map[string]Change
	bytes   int // held in memory by staged files
}

// Over starts an overlay on top of another, which may be nil.
func Over(under *Overlay) *Overlay { return &Overlay{under: under} }

// IsEmpty reports whether nothing is staged at any level.
func (o *Overlay) IsEmpty() bool {
	if o == nil {
		return true
	}
	o.mu.RLock()
	defer o.mu.RUnlock()
	return len(o.changes) == 0 && o.under.IsEmpty()
}

// Lookup gives a path's staged state. ok is false if the disk has the answer.
func (o *Overlay) Lookup(rel string) (staged State, ok bool) {
	if o == nil {
		return State{}, false
	}
	o.mu.RLock()
	defer o.mu.RUnlock()
	if c, ok := o.changes[rel]; ok {
		return c.After, true
	}
	if _, ok := o.changes[path.Dir(rel)]; ok {
		return State{}, true // its folder is new, or gone
	}
	return o.under.Lookup(rel)
}

// amend applies the staged changes to a folder's entries.
func (o *Overlay) amend(folder string, entries []disk.Entry) []disk.Entry {
	if o == nil {
		return entries
	}
	entries = o.under.amend(folder, entries)
	o.mu.RLock()
	defer o.mu.RUnlock()
	entries = slices.DeleteFunc(entries, func(e disk.Entry) bool {
		_, changed := o.changes[path.Join(folder, e.Name)]
		return changed
	})
	for rel, c := range o.changes {
		if parent, name := path.Split(rel); c.After.Kind != Absent && (strings.TrimSuffix(parent, "/") == folder || parent == "" && folder == ".") {
			entries = append(entries, disk.Entry{Name: name, Type: c.After.Info.Mode.Type()})
		}
	}
	return entries
}

// The limits of one change, which is held in memory until it is committed.
const (
	MaxChangePaths = 20_000
	MaxChangeBytes = 256 << 20
)

// Stage lays changes on top, all or none. Each must start from what its path now shows.
func (o *Overlay) Stage(changes []Change) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	held, paths := o.bytes, len(o.changes)
	for i, c := range changes {
		if earlier, ok := o.changes[c.Rel]; ok {
			if !earlier.After.SameContent(c.Before) {
				return ChangedSince(c.Rel)
			}
			held -= len(earlier.Before.Data) + len(earlier.After.Data)
			paths--
			changes[i].Before = earlier.Before
		}
		held += len(changes[i].Before.Data) + len(c.After.Data)
		paths++
	}
	if held > MaxChangeBytes || paths > MaxChangePaths {
		return ErrChangeTooLarge()
	}
	if o.changes == nil {
		o.changes = map[string]Change{}
	}
	for _, c := range changes {
		o.changes[c.Rel] = c
	}
	o.bytes = held
	return nil
}

// All gives the changes by path, so that a folder precedes its content.
func (o *Overlay) All() []Change {
	o.mu.RLock()
	defer o.mu.RUnlock()
	changes := slices.Collect(maps.Values(o.changes))
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Rel, b.Rel) })
	return changes
}
