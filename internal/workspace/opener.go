package workspace

import (
	"errors"
	"io"
	"math"

	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
)

// Opener opens many files of a listing, faster than OpenIf if they come in order. It serves one
// goroutine and one call.
type Opener struct {
	ws     *Workspace
	cursor *disk.Cursor
	file   File
}

// Opener makes an opener, which must be closed.
func (w *Workspace) Opener() *Opener { return &Opener{ws: w, cursor: w.view().Disk().Cursor()} }

// OpenIf is Workspace.OpenIf, but the file must be closed before the next is opened.
func (o *Opener) OpenIf(p Path, worth func(raw *File) bool) (*File, error) {
	if !rawfs.IsDenied(p) && o.ws.view().Staged.IsEmpty() {
		if file, info, err := o.cursor.Open(p.String()); err == nil {
			o.file = rawfs.NewFile(file, info)
			if masked, err := o.ws.view().Mask(p.String(), &o.file, worth); err == nil {
				return masked, nil
			}
		}
	}
	return o.ws.OpenIf(p, worth) // which also words any failure
}

// OpenUnlikely is OpenIf for a file that worth will probably decline. It may ask though no scan is
// needed, and before the file's size is known.
func (o *Opener) OpenUnlikely(p Path, worth func(raw *File) bool) (*File, error) {
	if rawfs.IsDenied(p) || !o.ws.view().Staged.IsEmpty() {
		return o.ws.OpenIf(p, worth)
	}
	file, info, err := o.cursor.OpenIf(p.String(), func(raw io.ReaderAt) bool {
		o.file = File{SectionReader: *io.NewSectionReader(raw, 0, math.MaxInt64)}
		return worth(&o.file)
	})
	if errors.Is(err, disk.ErrDeclined) {
		return nil, nil
	}
	if err == nil {
		o.file = rawfs.NewFile(file, info)
		if masked, err := o.ws.view().Mask(p.String(), &o.file, nil); err == nil {
			return masked, nil
		}
	}
	return o.OpenIf(p, worth)
}

// Close releases the folders that the opener holds.
func (o *Opener) Close() { o.cursor.Close() }
