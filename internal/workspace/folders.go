package workspace

import (
	"context"
	"strings"

	"paddock/internal/workspace/internal/rawfs"
)

// Folders answers ReadDir for a whole tree from one walk, which the resident view makes cheap.
type Folders struct {
	// whole has the entries of each folder of which the walk left nothing out.
	whole map[string][]Entry
}

// Folders walks a folder, for a caller that is about to read every folder under it.
func (w *Workspace) Folders(ctx context.Context, top Path) (Folders, error) {
	listing, err := w.Walk(ctx, top, WalkOptions{})
	if err != nil {
		return Folders{}, err
	}
	whole := map[string][]Entry{rawfs.Rel(top): nil}
	for _, entry := range listing.Entries {
		rel := rawfs.Rel(entry.Path)
		parent := rel[:max(strings.LastIndexByte(rel, '/'), 0)]
		whole[parent] = append(whole[parent], Entry{Path: entry.Path, Kind: entry.Kind, Denied: entry.Denied})
		if entry.Kind == Folder && !entry.Denied {
			whole[rel] = nil
		}
	}
	for _, rel := range listing.Partial {
		delete(whole, rel)
	}
	return Folders{whole}, nil
}

// ReadDir gives what Workspace.ReadDir would have at the time of the walk. ok is false for a folder
// that must be read from the disk, such as one that holds an ignored file.
func (f Folders) ReadDir(p Path) (entries []Entry, ok bool) {
	entries, ok = f.whole[rawfs.Rel(p)]
	return entries, ok
}
