// Package change lists what differs between trees, and detects renames and copies.
//
// Two trees are merged in sorted order, skipping subtrees with equal IDs, as in git's tree-diff.c.
// Rename detection follows diffcore-rename.c: exact matches, then unique basenames, then a matrix of
// similarity scores. Diffs, status, log and blame all use that one matcher.
//
// It knows nothing of the working tree or of policy, so its callers check every path.
package change

import (
	"bytes"
	"context"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/fault"
	"paddock/internal/vcs/store"
)

const (
	// A few small trees can name billions of paths, or with a forged ID contain themselves.
	maxChanges    = 300_000
	maxPathLength = 4096
)

// Side is a file before or after a change. Its Mode is 0 where there is no file.
type Side struct {
	// Path is relative to the top of the repository. It is set even where there is no file.
	Path string
	Mode filemode.FileMode
	ID   plumbing.Hash
}

// Exists reports whether there is a file on this side.
func (s Side) Exists() bool { return s.Mode != 0 }

// Change is one file that differs.
type Change struct {
	Old, New Side
	// Similarity is the percentage of a renamed file that stayed.
	Similarity int
}

// Status is git's letter for the change: A, D, R, T or M.
func (c Change) Status() byte {
	switch {
	case !c.Old.Exists():
		return 'A'
	case !c.New.Exists():
		return 'D'
	case c.Old.Path != c.New.Path:
		return 'R'
	case store.ModeType(c.Old.Mode) != store.ModeType(c.New.Mode):
		return 'T'
	}
	return 'M'
}

// Within reports whether path is scope or lies below it. Everything is within "".
func Within(scope, path string) bool {
	rest, found := strings.CutPrefix(path, scope)
	return found && (scope == "" || rest == "" || rest[0] == '/')
}

// Trees lists the files within scope that differ between two trees, sorted. A zero ID is the empty tree.
func Trees(ctx context.Context, objects *store.Store, before, after plumbing.Hash, scope string) ([]Change, error) {
	list := List{Objects: objects, Scope: scope}
	err := list.Add(ctx, "", store.TreeEntry{Mode: filemode.Dir, ID: before}, store.TreeEntry{Mode: filemode.Dir, ID: after})
	return list.Changes, err
}

// List collects changes. Entries added in Git's order give sorted Changes.
type List struct {
	Objects *store.Store
	Scope   string
	Changes []Change
}

// Reaches reports whether anything within the scope can be at or below path.
func (l *List) Reaches(path string) bool { return Within(l.Scope, path) || Within(path, l.Scope) }

// Add records how the entry at path changed. The two are both folders or both not, unless one is zero.
func (l *List) Add(ctx context.Context, path string, before, after store.TreeEntry) error {
	switch {
	case before.Mode == after.Mode && before.ID == after.ID, !l.Reaches(path):
		return nil
	case len(l.Changes) >= maxChanges || len(path) > maxPathLength:
		return fault.New(fault.TooLarge, "over %d files differ, or a path is over %d bytes", maxChanges, maxPathLength).
			WithHint("name a folder with path")
	case before.Mode == filemode.Dir || after.Mode == filemode.Dir:
		return l.addFolder(ctx, path, before.ID, after.ID)
	case Within(l.Scope, path):
		l.Changes = append(l.Changes, Change{Old: Side{path, before.Mode, before.ID}, New: Side{path, after.Mode, after.ID}})
	}
	return nil
}

func (l *List) addFolder(ctx context.Context, folder string, beforeID, afterID plumbing.Hash) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	before, after := OpenCursor(l.Objects, beforeID), OpenCursor(l.Objects, afterID)
	for before.More() || after.More() {
		a, b := Align(before.Entry, after.Entry)
		if a.Mode != 0 {
			before.Advance()
		}
		if b.Mode != 0 {
			after.Advance()
		}
		if a.Mode != b.Mode || a.ID != b.ID {
			if err := l.Add(ctx, Join(folder, a, b), a, b); err != nil {
				return err
			}
		}
	}
	if before.Err != nil {
		return before.Err
	}
	return after.Err
}

// Align takes the next entry of each of two folders, zero at its end, and zeroes the one that must wait.
func Align(a, b store.TreeEntry) (_, _ store.TreeEntry) {
	if a.Mode == 0 || b.Mode == 0 {
		return a, b
	}
	switch order := store.CompareEntries(a, b); {
	case order < 0:
		return a, store.TreeEntry{}
	case order > 0:
		return store.TreeEntry{}, b
	}
	return a, b
}

// Join is the path of two aligned entries of folder.
func Join(folder string, a, b store.TreeEntry) string {
	if a.Mode == 0 {
		a = b
	}
	if folder == "" {
		return string(a.Name)
	}
	return folder + "/" + string(a.Name)
}

// Cursor steps through a tree. It stops with Err at a name that could pass for another path.
type Cursor struct {
	// Entry is zero at the end.
	Entry store.TreeEntry
	Err   error

	id   plumbing.Hash
	rest store.Tree
}

// OpenCursor returns a cursor at a tree's first entry.
func OpenCursor(objects *store.Store, id plumbing.Hash) Cursor {
	cursor := Cursor{id: id}
	cursor.rest, cursor.Err = objects.Tree(id)
	cursor.Advance()
	return cursor
}

// More reports whether Entry is set.
func (c *Cursor) More() bool { return c.Entry.Mode != 0 }

// Advance moves to the next entry.
func (c *Cursor) Advance() {
	entry, rest, ok := c.rest.Next()
	if name := entry.Name; !ok && len(rest) > 0 || string(name) == "." || string(name) == ".." || bytes.IndexByte(name, '/') >= 0 {
		entry, rest, c.Err = store.TreeEntry{}, nil, store.Malformed(c.id)
	}
	c.Entry, c.rest = entry, rest
}
