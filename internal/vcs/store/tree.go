package store

import (
	"bytes"
	"iter"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/hash"
)

// CanonicalMode reduces a stored mode to the five that Git tells apart, as canon_mode (object.h) does.
// Old repositories hold others, such as 100664.
func CanonicalMode(stored uint32) filemode.FileMode {
	switch kind := ModeType(filemode.FileMode(stored)); {
	case kind == filemode.Dir || kind == filemode.Symlink:
		return kind
	case kind != ModeType(filemode.Regular):
		return filemode.Submodule
	case stored&0o100 != 0:
		return filemode.Executable
	}
	return filemode.Regular
}

// ModeType is a mode without its permission bits (S_IFMT).
func ModeType(mode filemode.FileMode) filemode.FileMode { return mode & 0o170000 }

// IsRegular reports whether a mode is a regular file's, executable or not (S_ISREG). FileMode.IsFile
// also accepts a symbolic link, and FileMode.IsRegular rejects an executable.
func IsRegular(mode filemode.FileMode) bool { return ModeType(mode) == ModeType(filemode.Regular) }

// Tree is a tree object's raw bytes, or what is left of them after Next. It is scanned in place, as
// object.Tree would allocate for every entry of every tree that a walk passes.
type Tree []byte

// TreeEntry is one name in a tree. Name points into the tree, and may be anything but empty: a
// hostile tree can hold "..", ".git" or a slash.
type TreeEntry struct {
	Name []byte
	Mode filemode.FileMode
	ID   plumbing.Hash
}

// Tree reads a tree. The zero ID gives the empty one.
func (s *Store) Tree(id plumbing.Hash) (Tree, error) {
	if id.IsZero() {
		return nil, nil
	}
	data, err := s.readAs(plumbing.TreeObject, id)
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
	if end <= 0 || len(named) < end+1+hash.Size {
		return entry, t, false
	}
	return TreeEntry{named[:end], CanonicalMode(mode), plumbing.Hash(named[end+1:])}, named[end+1+hash.Size:], true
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
func (s *Store) Lookup(tree plumbing.Hash, path string) (TreeEntry, error) {
	entry := TreeEntry{Mode: filemode.Dir, ID: tree}
	for path != "" {
		if entry.Mode != filemode.Dir {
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
func Malformed(id plumbing.Hash) error { return unreadable(id, errCorrupt) }

// CompareEntries orders two entries of one folder as base_name_compare (tree.c) does.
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
	case e.Mode == filemode.Dir:
		return '/'
	}
	return 0
}
