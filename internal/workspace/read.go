package workspace

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/workspace/internal/disk"
)

// MaxFileBytes bounds a file that is held whole in memory, as one must be to be edited.
const MaxFileBytes = 16 << 20

// File is an open regular file. It ends at the size that it had when opened.
type File struct {
	io.SectionReader
	closer io.Closer
	info   disk.Info
}

// Close releases the file.
func (f *File) Close() error {
	closer := f.closer
	f.closer = nil
	if closer == nil {
		return nil
	}
	return closer.Close()
}

// Open opens a regular file. It refuses at once anything else, a named pipe included.
func (w *Workspace) Open(p Path) (*File, error) {
	if p.denied {
		return nil, w.denial(p)
	}
	file, err := w.open(p.String())
	if errors.Is(err, disk.ErrNotRegular) {
		if info, _ := w.lstat(p.String()); info.Mode.IsDir() {
			return nil, isFolder(p.String())
		}
	}
	if err != nil {
		return nil, explain(p.String(), err)
	}
	return file, nil
}

func isFolder(rel string) error {
	return fault.New(fault.InvalidArgument, "%s is a folder", quote(rel)).WithHint("name a file; fs_list shows what a folder holds")
}

func (w *Workspace) denial(p Path) error {
	if _, err := w.ResolveEntry(quote(p.String())); err != nil {
		return err
	}
	return fault.New(fault.Denied, "%s was denied when it was listed", quote(p.String()))
}

// ReadFile reads a whole regular file of at most MaxFileBytes.
func (w *Workspace) ReadFile(p Path) ([]byte, error) {
	file, err := w.Open(p)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.readAll(p.String())
}

func (f *File) readAll(rel string) ([]byte, error) {
	if f.Size() > MaxFileBytes {
		return nil, fault.New(fault.TooLarge, "%s has %d bytes, over the limit of 16 MiB for this", quote(rel), f.Size()).
			WithHint("a larger file can still be searched, and read in windows")
	}
	content := make([]byte, f.Size())
	n, err := f.ReadAt(content, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, explain(rel, err)
	}
	return content[:n], nil
}

// Info describes a file, folder or link.
type Info struct {
	Kind    Kind
	Size    int64
	Mode    fs.FileMode
	ModTime time.Time
	// Target is a link's text.
	Target string
}

// Stat describes a path. If that is a link, from ResolveEntry or a listing, it describes the link.
func (w *Workspace) Stat(p Path) (Info, error) {
	if p.denied {
		return Info{}, w.denial(p)
	}
	stat, err := w.lstat(p.String())
	info := Info{Kind: kindOf(stat.Mode), Size: stat.Size, Mode: stat.Mode, ModTime: time.Unix(0, stat.ModTime)}
	if err == nil && info.Kind == Link {
		info.Target, err = w.readlink(p.String())
	}
	if err != nil {
		return Info{}, explain(p.String(), err)
	}
	return info, nil
}

// ReadDir gives all of a folder's own entries, sorted by name, with no regard to ignore rules.
func (w *Workspace) ReadDir(p Path) ([]Entry, error) {
	if p.denied {
		return nil, w.denial(p)
	}
	names, err := w.list(p.String())
	if errors.Is(err, disk.ErrNotFolder) {
		return nil, fault.New(fault.InvalidArgument, "%s is not a folder", quote(p.String()))
	} else if err != nil {
		return nil, explain(p.String(), err)
	}
	judge := w.Judge()
	entries := make([]Entry, len(names))
	for i, name := range names {
		rel, kind := path.Join(p.rel, name.Name), kindOf(name.Type)
		denied := judge.Verdict(rel, kind == Folder).Level == policy.Denied
		entries[i] = Entry{Path: Path{rel, denied}, Kind: kind, Denied: denied}
	}
	return entries, nil
}

// What follows is the raw access that the rest of the package judges before using. Each function
// sees a staged change first, then the disk.

func (w *Workspace) open(rel string) (*File, error) {
	if staged, ok := w.staged.lookup(rel); ok {
		if staged.origin == "" {
			return staged.open()
		}
		rel = staged.origin
	}
	file, info, err := w.disk.Open(rel)
	if err != nil {
		return nil, err
	}
	return &File{SectionReader: *io.NewSectionReader(file, 0, info.Size), closer: file, info: info}, nil
}

func (w *Workspace) lstat(rel string) (disk.Info, error) {
	staged, ok := w.staged.lookup(rel)
	switch {
	case !ok:
		return w.disk.Lstat(rel)
	case staged.kind == Absent:
		return disk.Info{}, fs.ErrNotExist
	}
	return staged.info, nil
}

func (w *Workspace) readlink(rel string) (string, error) {
	staged, ok := w.staged.lookup(rel)
	switch {
	case !ok:
		return w.disk.Readlink(rel)
	case staged.kind != Link:
		return "", fs.ErrNotExist
	}
	return staged.target, nil
}

// list gives a folder's entries, sorted by name.
func (w *Workspace) list(rel string) ([]disk.Entry, error) {
	var entries []disk.Entry
	switch staged, ok := w.staged.lookup(rel); {
	case !ok:
		dir, err := w.disk.OpenDir(rel)
		if err != nil {
			return nil, err
		}
		defer dir.Close()
		entries, err = dir.List()
		if err != nil {
			return nil, err
		}
	case staged.kind == Absent:
		return nil, fs.ErrNotExist
	case staged.kind != Folder:
		return nil, disk.ErrNotFolder
	}
	return sortedByName(w.staged.amend(rel, entries)), nil
}

func sortedByName(entries []disk.Entry) []disk.Entry {
	slices.SortFunc(entries, func(a, b disk.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries
}
