// Package index reads Git's index (gitformat-index): versions 2 to 4, with the cache tree (TREE), split
// index (link) and sparse directory entries. go-git's decoder rejects the last two, and index.skipHash.
//
// An Index is immutable, and is read again only when the file changes. Comparing it with a tree skips
// each folder for which the cache tree has the same ID. The package never writes an index, and knows
// nothing of the working tree.
package index

import (
	"errors"
	"io/fs"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/fault"
	"paddock/internal/workspace/gitdir"
)

// Index is the staging area at one moment. It is never changed once read.
type Index struct {
	// Entries is sorted by path, then stage.
	Entries []Entry
	// Written is the index file's own time. An entry no older than that may hide a change.
	Written time.Time

	// trees maps a folder ("" for the top) to the tree that its entries are known to make.
	trees map[string]plumbing.Hash
	stamp gitdir.Stamp
}

// Entry is one staged file, or one side of a conflict.
type Entry struct {
	// Path ends in "/" for a folder that a sparse index holds as one entry of ModeTree.
	Path string
	ID   plumbing.Hash
	Mode filemode.FileMode
	// The file's stat data when it was last known to match, each cut to 32 bits.
	Modified, Changed Time
	Inode, Size       uint32
	// Stage is 0, or in a conflict 1 for the base, 2 for ours and 3 for theirs.
	Stage                                      uint8
	AssumeUnchanged, SkipWorktree, IntentToAdd bool
}

// Time is a moment as the index stores it.
type Time struct{ Seconds, Nanoseconds uint32 }

// TimeOf cuts Unix nanoseconds down to what the index stores.
func TimeOf(nanoseconds int64) Time {
	return Time{uint32(nanoseconds / 1e9), uint32(nanoseconds % 1e9)}
}

// Read reads the index in a checkout's own metadata folder. It returns previous, which may be nil,
// if the file has not changed. A missing index is an empty one.
func Read(dir gitdir.Dir, previous *Index) (*Index, error) {
	stamp := dir.Stamp("index")
	if previous != nil && previous.stamp.Holds(stamp) {
		return previous, nil
	}
	return read(dir, "index", stamp)
}

// ReadFile reads an index under another name.
func ReadFile(dir gitdir.Dir, name string) (*Index, error) { return read(dir, name, dir.Stamp(name)) }

func read(dir gitdir.Dir, name string, stamp gitdir.Stamp) (*Index, error) {
	index := &Index{stamp: stamp, Written: stamp.ModTime()}
	data, err := dir.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return index, nil
	}
	if err == nil {
		err = index.decode(data, func(id plumbing.Hash) ([]byte, error) { return dir.ReadFile("sharedindex." + id.String()) })
	}
	if _, coded := errors.AsType[*fault.Error](err); err != nil && !coded {
		err = fault.New(fault.Unavailable, "cannot read Git's index: %v", err).
			WithHint("`git status` tells more; vcs_log and diffs between commits still work")
	}
	return index, err
}

// Search returns the place of the first entry whose path is not below path.
func Search(entries []Entry, path string) int {
	return sort.Search(len(entries), func(i int) bool { return entries[i].Path >= path })
}

// Below returns the entries inside a folder. All are inside "".
func Below(entries []Entry, folder string) []Entry {
	if folder == "" {
		return entries
	}
	return entries[Search(entries, folder+"/"):Search(entries, folder+"0")] // "0" follows "/"
}

// Find returns the entry for a path, which in a conflict is ours if there is one, or nil.
func (x *Index) Find(path string) *Entry {
	var found *Entry
	for i := Search(x.Entries, path); i < len(x.Entries) && x.Entries[i].Path == path; i++ {
		if found == nil || x.Entries[i].Stage == 2 {
			found = &x.Entries[i]
		}
	}
	return found
}

// Makes reports whether a folder's entries are known to make a tree.
func (x *Index) Makes(folder string, tree plumbing.Hash) bool {
	known, found := x.trees[folder]
	return found && known == tree
}

func compareEntries(a, b Entry) int {
	if order := strings.Compare(a.Path, b.Path); order != 0 {
		return order
	}
	return int(a.Stage) - int(b.Stage)
}

// validate refuses what would mislead a reader: disorder, or a path that leaves the working tree.
func validate(entries []Entry) error {
	if !slices.IsSortedFunc(entries, compareEntries) {
		return errCorrupt
	}
	passed := ""
	for i := range entries {
		path := entries[i].Path
		if entries[i].Mode == filemode.Dir {
			var isFolder bool
			path, isFolder = strings.CutSuffix(path, "/")
			if !isFolder {
				return errCorrupt
			}
		}
		// Most entries lie in the folder of the one before, which has passed.
		if folder := path[:strings.LastIndexByte(path, '/')+1]; folder == passed {
			path = path[len(folder):]
		} else {
			passed = folder
		}
		for more := true; more; {
			var name string
			name, path, more = strings.Cut(path, "/")
			if name == "" || name == "." || name == ".." {
				return errCorrupt
			}
		}
	}
	return nil
}
