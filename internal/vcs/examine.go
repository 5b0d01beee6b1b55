package vcs

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/parallel"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/index"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
	"paddock/internal/workspace/checkout"
)

// unstaged is a tracked file whose working copy is not what the index has. New.ID is zero unless it
// was needed to find that out.
type unstaged struct {
	change.Change
	stat checkout.FileStat
	// conflict has bit 0 for a base, 1 for our side and 2 for theirs.
	conflict uint8
	// dirty marks a submodule with changes to its tracked files.
	dirty bool
	// filtered marks a file that a clean filter, had it been run, might have shown to be unchanged.
	filtered bool
}

// examiner holds the settings by which files are compared with their entries.
type examiner struct {
	*Checkout
	staged *index.Index
	// What the file system and the checkout can be trusted to keep.
	fileMode, symlinks, changeTime, inode bool
	// sparse means that a file marked skip-worktree counts again once it is on disk.
	sparse     bool
	unreadable atomic.Int64
}

func (c *Checkout) examiner(staged *index.Index) *examiner {
	config := c.Store.Config()
	fullStat := config.String("core.checkstat") != "minimal"
	return &examiner{
		Checkout: c, staged: staged,
		fileMode: config.Bool("core.filemode", true), symlinks: config.Bool("core.symlinks", true),
		changeTime: fullStat && config.Bool("core.trustctime", true), inode: fullStat,
		sparse: config.Bool("core.sparsecheckout", false) && !config.Bool("sparse.expectfilesoutsideofpatterns", false),
	}
}

// examine looks at the suspects, fills in result.unstaged and notes the clean ones.
func (c *Checkout) examine(ctx context.Context, result *scan, suspects []suspect, clean []uint64) error {
	const batchSize = 128
	e := c.examiner(result.index)
	found := make([][]unstaged, (len(suspects)+batchSize-1)/batchSize)
	err := parallel.Each(ctx, len(found), func(batch int) error {
		stats := c.files.Stats()
		defer stats.Close()
		for _, s := range suspects[batch*batchSize : min((batch+1)*batchSize, len(suspects))] {
			entry := &e.staged.Entries[s.at]
			if entry.Stage == 0 && (entry.AssumeUnchanged || entry.SkipWorktree && (!e.sparse || !s.listed)) {
				continue
			}
			stat := stats.Lstat(entry.Path)
			if stat.Unreadable && entry.Stage == 0 {
				e.unreadable.Add(1)
			} else if e.untouched(entry, &stat) {
				clean[s.at] = s.version
			} else if file, differs, err := e.compare(ctx, s.at, stat); err != nil {
				return err
			} else if differs {
				found[batch] = append(found[batch], file)
			} else {
				clean[s.at] = s.version
			}
		}
		return nil
	})
	result.unstaged, result.unreadable = slices.Concat(found...), max(result.unreadable, int(e.unreadable.Load()))
	return err
}

// untouched reports whether the stat data alone shows that a file is as it was staged, as
// ie_match_stat (read-cache.c) does.
func (e *examiner) untouched(entry *index.Entry, stat *checkout.FileStat) bool {
	return entry.Stage == 0 && !entry.IntentToAdd && e.mode(entry.Mode, stat) == entry.Mode && stat.Kind != workspace.Folder &&
		entry.Modified == index.TimeOf(stat.ModTime) && entry.Size == uint32(stat.Size) &&
		(!e.changeTime || stat.ChangeTime == 0 || entry.Changed == index.TimeOf(stat.ChangeTime)) &&
		(!e.inode || stat.Inode == 0 || entry.Inode == uint32(stat.Inode)) &&
		// A racily clean entry: a write in the same tick as the index's own would have left the same time.
		stat.ModTime < e.staged.Written.UnixNano() &&
		// Git smudges such an entry by zeroing its size.
		(entry.Size != 0 || entry.ID == store.EmptyBlob)
}

// mode is what a file would be staged as, given what it is staged as now.
func (e *examiner) mode(staged filemode.FileMode, stat *checkout.FileStat) filemode.FileMode {
	switch {
	case stat.Kind == workspace.Absent:
		return 0
	case stat.Kind == workspace.Folder:
		return filemode.Submodule
	case stat.Kind == workspace.Link:
		return filemode.Symlink
	case !e.symlinks && staged == filemode.Symlink, !e.fileMode && store.IsRegular(staged):
		return staged
	case e.fileMode && stat.Mode&0o100 != 0:
		return filemode.Executable
	}
	return filemode.Regular
}

func (e *examiner) compare(ctx context.Context, at int, stat checkout.FileStat) (file unstaged, differs bool, err error) {
	first := &e.staged.Entries[at]
	entry := e.staged.Find(first.Path)
	file.stat = stat
	file.Old = change.Side{Path: entry.Path, Mode: entry.Mode, ID: entry.ID}
	file.New = change.Side{Path: entry.Path, Mode: e.mode(entry.Mode, &stat)}
	for _, side := range e.staged.Entries[at:] {
		if side.Path != entry.Path || side.Stage == 0 {
			break
		}
		file.conflict |= 1 << (side.Stage - 1)
	}
	if entry.IntentToAdd && file.New.Exists() && stat.Kind != workspace.Folder {
		file.Old = change.Side{Path: entry.Path}
	}
	switch {
	case stat.Kind == workspace.Folder:
		differs, err = e.compareFolder(ctx, &file)
	case file.New.Mode != file.Old.Mode || file.conflict != 0:
		differs = true
	case entry.Size != 0 && entry.Size != uint32(stat.Size):
		differs = true // git does not look further either, even if only line endings changed
	default:
		file.New.ID = e.working.id(ctx, entry.Path, stat)
		differs = file.New.ID != entry.ID
		file.filtered = differs && e.working.conversion(entry.Path).Filter != ""
	}
	if err == nil {
		err = ctx.Err()
	}
	return file, differs || file.conflict != 0, err
}
