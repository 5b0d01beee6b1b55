package workspace

import (
	"context"

	"paddock/internal/parallel"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/internal/rules"
)

// OpenDirect is Resolve and Open in a fraction of the system calls, for a run of many reads on
// WithOneChecker. It gives nil unless the name is that of a readable file, with no link on the way.
func (w *Workspace) OpenDirect(name string) (Path, *File) {
	if rel, ok := rules.LocateDirect(w.Checker(), name); ok {
		if file, err := w.view().OpenMasked(rel, nil); err == nil {
			return rawfs.PathOf(rel), file
		}
	}
	return Path{}, nil
}

// OpenEach lends read each file that OpenDirect opens, on every core. If it reports false, drop all
// that was read: it was cancelled, or met a link that may deny a file which another core had passed.
func (w *Workspace) OpenEach(ctx context.Context, names []string, read func(i int, file *File)) bool {
	// Each run has its own checker, since one reads a folder's rules under its lock.
	size := min(len(names)/8+1, 128)
	links := w.view().Links.Added()
	err := parallel.Each(ctx, (len(names)+size-1)/size, func(run int) error {
		checked := w.WithOneChecker()
		for i := run * size; i < min((run+1)*size, len(names)) && ctx.Err() == nil; i++ {
			if _, file := checked.OpenDirect(names[i]); file != nil {
				read(i, file)
				_ = file.Close() // it was only read
			}
		}
		return ctx.Err()
	})
	return err == nil && w.view().Links.Added() == links
}
