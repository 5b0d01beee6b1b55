package workspace

import (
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

// Close releases the folders that the opener holds.
func (o *Opener) Close() { o.cursor.Close() }
