package journal

import (
	"slices"

	"paddock/internal/text"
)

// gitFormat is that of a change which also updates a repository.
const gitFormat = 2

// GitChange is what a change does to the metadata of one checkout.
type GitChange struct {
	// Top is the checkout's path in the workspace, and GitDir and CommonDir are its absolute folders.
	Top, GitDir, CommonDir string
	// Files are refs and the state of a stopped operation, by their names in those folders. One that
	// stays the same must still be so for the change to be made or undone.
	Files []Value
	// Index has the entries that change, by path.
	Index []Value
	// IndexWas is the hash of the index file that is replaced, or zero if none is.
	IndexWas text.Hash
}

// Value is one named text, before and after.
type Value struct {
	Name          string
	Before, After Held
}

// Held is a text that may be absent.
type Held struct {
	Exists bool
	Text   string
}

// Changes reports whether the two sides differ.
func (v Value) Changes() bool { return v.Before != v.After }

func (c *Change) isEmpty() bool { return len(c.Entries)+len(c.Git) == 0 }

func (e *encoder) git(changes []GitChange) {
	e.number(int64(len(changes)))
	for _, c := range changes {
		e.text(c.Top)
		e.text(c.GitDir)
		e.text(c.CommonDir)
		*e = append(*e, c.IndexWas[:]...)
		for _, values := range [][]Value{c.Files, c.Index} {
			e.number(int64(len(values)))
			for _, v := range values {
				e.text(v.Name)
				e.held(v.Before)
				e.held(v.After)
			}
		}
	}
}

func (e *encoder) held(h Held) {
	if !h.Exists {
		e.number(0)
		return
	}
	e.number(1)
	e.text(h.Text)
}

func (d *decoder) git() (changes []GitChange) {
	for n := d.count(); n > 0 && !d.failed; n-- {
		changes = append(changes, GitChange{
			Top: d.text(), GitDir: d.text(), CommonDir: d.text(), IndexWas: text.Hash(d.bytes(len(text.Hash{}))),
			Files: d.values(), Index: d.values(),
		})
	}
	return slices.Clip(changes)
}

func (d *decoder) values() (values []Value) {
	for n := d.count(); n > 0 && !d.failed; n-- {
		values = append(values, Value{Name: d.path(), Before: d.held(), After: d.held()})
	}
	return values
}

func (d *decoder) held() Held {
	if d.number() == 0 {
		return Held{}
	}
	return Held{Exists: true, Text: d.text()}
}
