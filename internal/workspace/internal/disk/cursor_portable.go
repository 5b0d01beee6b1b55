//go:build !linux || portable

package disk

import (
	"errors"
	"io"
	"strings"
)

// Cursor opens one path after another. Each folder on a path must be entered in turn, so it
// keeps those of the last path open for the next. Close it within the call that made it: it does
// not notice that one of them was renamed.
type Cursor struct {
	root *Root
	// folders[i] is the folder at names[:i+1].
	names   []string
	folders []Dir
}

// Cursor makes a cursor, which serves one goroutine.
func (r *Root) Cursor() *Cursor { return &Cursor{root: r} }

// Open is Root.Open.
func (c *Cursor) Open(rel string) (File, Info, error) {
	folder, name, err := c.moveAbove(rel)
	if err != nil {
		return File{}, Info{}, err
	}
	return folder.Open(name)
}

// OpenIf gives errors.ErrUnsupported: here a short read does not prove that a file has ended.
func (c *Cursor) OpenIf(string, func(io.ReaderAt) bool) (File, Info, error) {
	return File{}, Info{}, errors.ErrUnsupported
}

// Enter lends an open folder until the cursor's next use.
func (c *Cursor) Enter(rel string) (Dir, error) {
	parent, name, err := c.moveAbove(rel)
	if err != nil {
		return Dir{}, err
	}
	// Even one that is held is opened anew, as a folder can be listed only once.
	return c.descend(parent, strings.Count(rel, "/"), name)
}

// Peek is Enter for a folder that will not be listed.
func (c *Cursor) Peek(rel string) (Dir, error) { return c.moveTo(rel) }

// LstatDir describes a folder, or what has taken its name, without entering it.
func (c *Cursor) LstatDir(rel string) (Info, error) {
	parent, name, err := c.moveAbove(rel)
	if err != nil {
		return Info{}, err
	}
	return parent.Lstat(name)
}

// Close releases the cursor.
func (c *Cursor) Close() { c.keep(0) }

// moveAbove gives the folder that holds a path's last name, and that name.
func (c *Cursor) moveAbove(rel string) (folder Dir, name string, err error) {
	slash := strings.LastIndexByte(rel, '/')
	if slash < 0 {
		return c.root.dir, rel, nil
	}
	folder, err = c.moveTo(rel[:slash])
	return folder, rel[slash+1:], err
}

func (c *Cursor) moveTo(rel string) (folder Dir, err error) {
	folder = c.root.dir
	for depth, more := 0, true; more && err == nil; depth++ {
		var name string
		name, rel, more = strings.Cut(rel, "/")
		if depth < len(c.names) && c.names[depth] == name {
			folder = c.folders[depth]
		} else {
			folder, err = c.descend(folder, depth, name)
		}
	}
	return folder, err
}

// descend opens a sub-folder, and holds it in place of all from that depth on.
func (c *Cursor) descend(parent Dir, depth int, name string) (Dir, error) {
	c.keep(depth)
	folder, err := parent.OpenDir(name)
	if err == nil {
		c.names, c.folders = append(c.names, name), append(c.folders, folder)
	}
	return folder, err
}

func (c *Cursor) keep(depth int) {
	for _, folder := range c.folders[depth:] {
		folder.Close()
	}
	c.names, c.folders = c.names[:depth], c.folders[:depth]
}
