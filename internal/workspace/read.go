package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"time"

	"paddock/internal/fault"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
)

// MaxFileBytes bounds a file that is held whole in memory, as one must be to be edited.
const MaxFileBytes = rawfs.MaxFileBytes

// File is an open regular file. It ends at the size that it had when opened.
type File = rawfs.File

// Kind is what a name stands for.
type Kind = rawfs.Kind

// The kinds. Special is a named pipe, socket or device.
const (
	Absent  = rawfs.Absent
	Regular = rawfs.Regular
	Folder  = rawfs.Folder
	Link    = rawfs.Link
	Special = rawfs.Special
)

// Open opens a regular file, with its secrets masked. It refuses at once anything else, a named
// pipe included.
func (w *Workspace) Open(p Path) (*File, error) { return w.OpenIf(p, nil) }

// OpenIf is Open for a search, which can rule most files out faster than they can be scanned for
// secrets. Before a scan it asks worth, and gives nil if that declines. worth reads the real bytes:
// it must keep none of them, and must accept every file whose masked text could be wanted.
func (w *Workspace) OpenIf(p Path, worth func(raw *File) bool) (*File, error) {
	if rawfs.IsDenied(p) {
		return nil, w.denial(p)
	}
	file, err := w.view().OpenMasked(p.String(), worth)
	if errors.Is(err, disk.ErrNotRegular) {
		if info, _ := w.view().Lstat(p.String()); info.Mode.IsDir() {
			return nil, rawfs.ErrIsFolder(p.String())
		}
	}
	if err != nil {
		return nil, rawfs.Explain(p.String(), err)
	}
	return file, nil
}

func (w *Workspace) denial(p Path) error {
	if _, err := w.ResolveEntry(rawfs.Quote(p.String())); err != nil {
		return err
	}
	return fault.New(fault.Denied, "%s was denied when it was listed", rawfs.Quote(p.String()))
}

// ReadFile reads a whole regular file of at most MaxFileBytes.
func (w *Workspace) ReadFile(p Path) ([]byte, error) {
	var tooLarge error
	file, err := w.OpenIf(p, func(raw *File) bool {
		tooLarge = raw.CheckSize(p.String())
		return tooLarge == nil
	})
	if file == nil {
		return nil, cmp.Or(tooLarge, err)
	}
	defer file.Close()
	content, err := file.ReadAll(p.String())
	w.view().Vault.KeepLiterals(content)
	return content, err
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
	if rawfs.IsDenied(p) {
		return Info{}, w.denial(p)
	}
	stat, err := w.view().Lstat(p.String())
	info := Info{Kind: rawfs.KindOf(stat.Mode), Size: stat.Size, Mode: stat.Mode, ModTime: time.Unix(0, stat.ModTime)}
	if err == nil && info.Kind == Link {
		info.Target, err = w.view().Readlink(p.String())
	}
	if err != nil {
		return Info{}, rawfs.Explain(p.String(), err)
	}
	return info, nil
}
