package scratch

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path"
	"time"
)

// Tree is a folder in a scratch folder that stands in for a working tree, or for Git's own folder. It may
// hold links, and no name leads through one out of it. Its errors are fit for a client.
type Tree struct{ root *os.Root }

// Tree opens one, which it makes if need be. Close it after.
func (f Folder) Tree(name string) (Tree, error) {
	if err := os.MkdirAll(f.Path(name), 0o700); err != nil {
		return Tree{}, unavailable(err)
	}
	root, err := os.OpenRoot(f.Path(name))
	return Tree{root}, orUnavailable(err)
}

func orUnavailable(err error) error {
	if err != nil {
		return unavailable(err)
	}
	return nil
}

// Close releases the folder.
func (t Tree) Close() { t.root.Close() }

// MakeFolder makes a folder with those above it.
func (t Tree) MakeFolder(name string) error { return orUnavailable(t.root.MkdirAll(name, 0o700)) }

// Write makes or replaces a file, with the folders above it. A zero time is now.
func (t Tree) Write(name string, content io.Reader, executable bool, modified time.Time) error {
	mode := fs.FileMode(0o600)
	if executable {
		mode = 0o700
	}
	if err := t.MakeFolder(path.Dir(name)); err != nil {
		return err
	}
	file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return unavailable(err)
	}
	_, err = io.Copy(file, content)
	return orUnavailable(cmp.Or(err, file.Close(), t.root.Chtimes(name, time.Time{}, modified)))
}

// SetTime sets the modification time of a file, if it is there. A zero time leaves it.
func (t Tree) SetTime(name string, modified time.Time) error {
	if _, found := t.Stat(name); !found {
		return nil
	}
	return orUnavailable(t.root.Chtimes(name, time.Time{}, modified))
}

// Link makes a link, with the folders above it.
func (t Tree) Link(name, target string) error {
	return cmp.Or(t.MakeFolder(path.Dir(name)), orUnavailable(t.root.Symlink(target, name)))
}

// Remove deletes a file, if it is there.
func (t Tree) Remove(name string) error { return orUnavailable(t.root.RemoveAll(name)) }

// Read gives a file's bytes.
func (t Tree) Read(name string) ([]byte, error) {
	content, err := t.root.ReadFile(name)
	return content, orUnavailable(err)
}

// Entry is a file or a link.
type Entry struct {
	fs.FileInfo
	// Target is a link's text, and empty for a file.
	Target string
}

// Stat describes a name, if it is there.
func (t Tree) Stat(name string) (info fs.FileInfo, found bool) {
	info, err := t.root.Lstat(name)
	return info, err == nil
}

// Entries gives all the files and links below a folder, by name.
func (t Tree) Entries(folder string) (map[string]Entry, error) {
	entries := map[string]Entry{}
	if _, found := t.Stat(folder); !found {
		return entries, nil
	}
	return entries, orUnavailable(t.collect(folder, entries))
}

// collect does not use io/fs, which refuses names that are not UTF-8.
func (t Tree) collect(folder string, entries map[string]Entry) error {
	opened, err := t.root.Open(folder)
	if err != nil {
		return err
	}
	listed, err := opened.Readdir(0)
	err = cmp.Or(err, opened.Close())
	for i := 0; i < len(listed) && err == nil; i++ {
		name, entry := path.Join(folder, listed[i].Name()), Entry{FileInfo: listed[i]}
		if entry.IsDir() {
			err = t.collect(name, entries)
			continue
		} else if !entry.Mode().IsRegular() {
			entry.Target, err = t.root.Readlink(name)
		}
		entries[name] = entry
	}
	return err
}
