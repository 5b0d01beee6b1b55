package store

import (
	"bytes"
	"iter"
	"strings"
)

// Mode is an entry's type and permission, reduced to the five that Git tells apart. 0 means absent.
type Mode uint32

// The modes.
const (
	ModeTree       Mode = 0o040000
	ModeFile       Mode = 0o100644
	ModeExecutable Mode = 0o100755
	ModeSymlink    Mode = 0o120000
	ModeSubmodule  Mode = 0o160000
)

// CanonicalMode reduces a stored mode. Old repositories hold others, such as 100664.
func CanonicalMode(stored uint32) Mode {
	switch kind := Mode(stored).Type(); {
	case kind == ModeTree || kind == ModeSymlink:
		return kind
	case kind != ModeFile.Type():
		return ModeSubmodule
	case stored&0o100 != 0:
		return ModeExecutable
	}
	return ModeFile
}

// Type is the mode without its permission.
func (m Mode) Type() Mode { return m & 0o170000 }

// IsFile reports whether the entry is a regular file, executable or not.
func (m Mode) IsFile() bool { return m.Type() == ModeFile.Type() }

// Tree is a tree object's raw bytes, or what is left of them after Next.
type Tree []byte

// TreeEntry is one name in a tree. Name points into the tree, and may be anything but empty: a
// hostile tree can hold "..", ".git" or a slash.
type TreeEntry struct {
	Name []byte
	Mode Mode
	ID   ID
}

// Tree reads a tree. The zero ID gives the empty one.
func (s *Store) Tree(id ID) (Tree, error) {
	if id.IsZero() {
		return nil, nil
	}
	data, err := s.readAs(KindTree, id)
	return Tree(data), err
}

// Next returns the first entry and the rest. ok is false at the end, where rest is empty, and at a
// malformed entry, where it is not.
func (t Tree) Next() (entry TreeEntry, rest Tree, ok bool) {
	var mode uint32
	i := 0
	for ; i < len(t) && t[i]-'0' < 8; i++ {
		mode = mode<<3 | uint32(t[i]-'0')
	}
	if i == 0 || i == len(t) || t[i] != ' ' {
		return entry, t, false
	}
	named := t[i+1:]
	end := bytes.IndexByte(named, 0)
	if end <= 0 || len(named) < end+1+idSize {
		return entry, t, false
	}
	return TreeEntry{named[:end], CanonicalMode(mode), ID(named[end+1:])}, named[end+1+idSize:], true
}

// All yields the entries in Git's order, in which a folder sorts as if its name ended in "/".
func (t Tree) All() iter.Seq[TreeEntry] {
	return func(yield func(TreeEntry) bool) {
		entry, rest, ok := t.Next()
		for ok && yield(entry) {
			entry, rest, ok = rest.Next()
		}
	}
}

// Find returns the entry with a name, or one whose Mode is 0.
func (t Tree) Find(name string) TreeEntry {
	entry, _ := t.find(name)
	return entry
}

func (t Tree) find(name string) (_ TreeEntry, wellFormed bool) {
	for {
		entry, rest, ok := t.Next()
		if !ok || string(entry.Name) == name {
			return entry, ok || len(rest) == 0
		}
		t = rest
	}
}

// Lookup returns the entry at a path below a tree, or one whose Mode is 0. The path "" is the tree.
func (s *Store) Lookup(tree ID, path string) (TreeEntry, error) {
	entry := TreeEntry{Mode: ModeTree, ID: tree}
	for path != "" {
		if entry.Mode != ModeTree {
			return TreeEntry{}, nil
		}
		id := entry.ID
		folder, err := s.Tree(id)
		if err != nil {
			return TreeEntry{}, err
		}
		var name string
		var wellFormed bool
		name, path, _ = strings.Cut(path, "/")
		entry, wellFormed = folder.find(name)
		if !wellFormed {
			return TreeEntry{}, Malformed(id)
		}
	}
	return entry, nil
}

// Malformed is the error for an object that was read but cannot be parsed.
func Malformed(id ID) error { return unreadable(id, errCorrupt) }

// CompareEntries orders two entries of one folder as Git does.
func CompareEntries(a, b TreeEntry) int {
	shared := min(len(a.Name), len(b.Name))
	if order := bytes.Compare(a.Name[:shared], b.Name[:shared]); order != 0 {
		return order
	}
	return a.byteAt(shared) - b.byteAt(shared)
}

func (e TreeEntry) byteAt(i int) int {
	switch {
	case i < len(e.Name):
		return int(e.Name[i])
	case e.Mode == ModeTree:
		return '/'
	}
	return 0
}
