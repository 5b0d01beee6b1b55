package workspace

import (
	"context"
	"errors"
	"path"
	"time"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/tree"
)

type (
	// Entry is one name in a listing.
	Entry = tree.Entry
	// Listing is everything under one folder at one moment.
	Listing = tree.Listing
	// WalkOptions selects what a listing holds.
	WalkOptions = tree.Options
)

// Walk lists everything under a folder, as it is when the call starts. A folder that is asked for
// by name is listed even if it is ignored, and a file gives a listing of itself.
func (w *Workspace) Walk(ctx context.Context, p Path, options WalkOptions) (*Listing, error) {
	info, err := w.Stat(p)
	if err != nil {
		return nil, err
	}
	if info.Kind != Folder {
		return &Listing{Entries: []Entry{{Path: p, Kind: info.Kind}}}, nil
	}
	return w.listings.Walk(ctx, w.view(), p, options)
}

// Snapshot gives the whole tree on disk, at a cost that follows what has changed since the last.
func (w *Workspace) Snapshot(ctx context.Context, options WalkOptions) (*tree.Snapshot, error) {
	return w.listings.Snapshot(ctx, w.view(), options)
}

// AwaitChange returns once a snapshot with the ignored files may differ from the last, or after the time.
func (w *Workspace) AwaitChange(most time.Duration) { w.listings.AwaitChange(most) }

// Watched reports whether the kernel tells of every change to the folders walked so far.
func (w *Workspace) Watched() bool { return w.listings.Watched() }

// ReadDir gives all of a folder's own entries, sorted by name, with no regard to ignore rules.
func (w *Workspace) ReadDir(p Path) ([]Entry, error) {
	if rawfs.IsDenied(p) {
		return nil, w.denial(p)
	}
	names, err := w.view().List(p.String())
	if errors.Is(err, disk.ErrNotFolder) {
		return nil, fault.New(fault.InvalidArgument, "%s is not a folder", rawfs.Quote(p.String()))
	} else if err != nil {
		return nil, rawfs.Explain(p.String(), err)
	}
	checker := w.Checker()
	entries := make([]Entry, len(names))
	for i, name := range names {
		rel, kind := path.Join(rawfs.Rel(p), name.Name), rawfs.KindOf(name.Type)
		denied := checker.Check(rel, kind == Folder).Level == policy.Denied
		entries[i] = Entry{Path: rawfs.ListedPath(rel, denied), Kind: kind, Denied: denied}
	}
	return entries, nil
}

// HiddenFiles names the files and links inside a denied folder, from the root, looking at no more
// than limit entries. A language server reads such files for itself and must be told which to
// disregard. The names are never for a reply.
func (w *Workspace) HiddenFiles(ctx context.Context, folder Entry, limit int) ([]string, error) {
	var names []string
	for pending := []string{folder.Path.String()}; len(pending) > 0; pending = pending[1:] {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		entries, _ := w.view().List(pending[0]) // what we cannot list, a server cannot either
		for _, entry := range entries {
			limit--
			if limit < 0 {
				return names, nil
			}
			if name := path.Join(pending[0], entry.Name); rawfs.KindOf(entry.Type) == Folder {
				pending = append(pending, name)
			} else {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

// Worktrees gives the tops of the managed worktrees that may be read.
func (w *Workspace) Worktrees() (tops []string) {
	entries, _ := w.view().List(policy.WorktreesFolder) // with no such folder there are none
	checker := w.Checker()
	for _, entry := range entries {
		if top := policy.WorktreesFolder + "/" + entry.Name; entry.Type.IsDir() && checker.Check(top, true).Level != policy.Denied {
			tops = append(tops, top)
		}
	}
	return tops
}
