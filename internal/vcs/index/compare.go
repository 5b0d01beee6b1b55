package index

import (
	"context"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/vcs/change"
	"paddock/internal/vcs/store"
)

// Changes lists the files within scope that differ from a tree to the index, sorted. Entries in
// conflict or only intended to be added count as absent.
func (x *Index) Changes(ctx context.Context, objects *store.Store, tree plumbing.Hash, scope string) ([]change.Change, error) {
	list := &change.List{Objects: objects, Scope: scope}
	err := x.compare(ctx, list, "", tree, x.Entries)
	return list.Changes, err
}

// compare adds the changes in one folder, whose staged files are entries.
func (x *Index) compare(ctx context.Context, list *change.List, folder string, tree plumbing.Hash, entries []Entry) error {
	if x.Makes(folder, tree) || !list.Reaches(folder) {
		return nil
	}
	cursor := change.OpenCursor(list.Objects, tree)
	for cursor.More() || len(entries) > 0 {
		staged, members := firstChild(folder, entries)
		before, after := change.Align(cursor.Entry, staged)
		if before.Mode != 0 {
			cursor.Advance()
		}
		path, inside := change.Join(folder, before, after), entries[:members]
		if after.Mode != 0 {
			entries = entries[members:]
			if first := inside[0]; after.Mode != filemode.Dir && (first.Stage != 0 || first.IntentToAdd) {
				after = store.TreeEntry{}
			}
		}
		var err error
		if after.Mode == filemode.Dir && after.ID.IsZero() {
			err = x.compare(ctx, list, path, before.ID, inside)
		} else {
			err = list.Add(ctx, path, before, after)
		}
		if err != nil {
			return err
		}
	}
	if cursor.Err != nil {
		return cursor.Err
	}
	return ctx.Err()
}

// firstChild describes the first file or folder among a folder's entries, and counts the entries
// that belong to it. A folder has an ID only if the index is sparse there.
func firstChild(folder string, entries []Entry) (child store.TreeEntry, members int) {
	if len(entries) == 0 {
		return child, 0
	}
	first, start := entries[0], len(folder)+min(len(folder), 1)
	name, inner, isFolder := strings.Cut(first.Path[start:], "/")
	if isFolder && inner != "" {
		return store.TreeEntry{Name: []byte(name), Mode: filemode.Dir}, len(Below(entries, first.Path[:start+len(name)]))
	}
	for members < len(entries) && entries[members].Path == first.Path {
		members++
	}
	return store.TreeEntry{Name: []byte(name), Mode: first.Mode, ID: first.ID}, members
}

// Expand returns the index with the files of those sparse folders that want accepts, or x itself if
// there are none.
func (x *Index) Expand(ctx context.Context, objects *store.Store, want func(folder string) bool) (*Index, error) {
	files := change.List{Objects: objects}
	opened := map[string]bool{}
	for i := range x.Entries {
		entry := &x.Entries[i]
		if entry.Mode != filemode.Dir {
			continue
		}
		if folder := strings.TrimSuffix(entry.Path, "/"); want(folder) {
			opened[entry.Path] = true
			if err := files.Add(ctx, folder, store.TreeEntry{}, store.TreeEntry{Mode: filemode.Dir, ID: entry.ID}); err != nil {
				return nil, err
			}
		}
	}
	if len(opened) == 0 {
		return x, nil
	}
	full := *x
	full.Entries = slices.DeleteFunc(slices.Clone(x.Entries), func(e Entry) bool { return opened[e.Path] })
	for _, file := range files.Changes {
		full.Entries = append(full.Entries, Entry{Path: file.New.Path, ID: file.New.ID, Mode: file.New.Mode, SkipWorktree: true})
	}
	slices.SortFunc(full.Entries, compareEntries)
	return &full, nil
}
