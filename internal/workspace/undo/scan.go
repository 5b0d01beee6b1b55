package undo

import (
	"context"
	"slices"
	"strings"
	"time"

	"paddock/internal/journal"
	"paddock/internal/parallel"
	"paddock/internal/policy"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/tree"
)

// scanner describes the tree as a checkpoint would keep it.
type scanner struct {
	ws *workspace.Workspace
}

func (s scanner) view() rawfs.View { return rawfs.Of(s.ws) }

func (s scanner) baselines() *baselines { return workspace.State[baselines](s.ws) }

// statBatch is how many files one goroutine takes at a time.
const statBatch = 256

// scan is paths as they are on disk.
type scan struct {
	// now is sorted by path. What a checkpoint cannot cover is Unsaved. Files have no Hash yet, and no
	// Stamp if they are too fresh to be told from a later version by it.
	now []journal.Item
	// linked has the inodes of the files with several hard links.
	linked map[string]uint64
}

// scan describes all that a checkpoint covers.
func (s scanner) scan(ctx context.Context, worktrees []string) (scan, error) {
	listing, err := s.ws.Walk(ctx, workspace.Path{}, workspace.WalkOptions{})
	if err != nil {
		return scan{}, err
	}
	return s.describeAll(ctx, itemsOf(listing), worktrees)
}

// scanPaths is scan for some sorted paths of a snapshot, and all of the worktrees.
func (s scanner) scanPaths(ctx context.Context, snapshot *tree.Snapshot, rels, worktrees []string) (scan, error) {
	var items []journal.Item
	for _, rel := range rels {
		switch entry := snapshot.Find(rel); {
		case entry == nil || entry.Ignored:
		case entry.Denied || entry.Unreadable:
			items = append(items, journal.Item{Path: rel, State: journal.State{Kind: journal.Unsaved}})
		default:
			items = append(items, journal.Item{Path: rel})
		}
	}
	return s.describeAll(ctx, items, worktrees)
}

func (s scanner) describeAll(ctx context.Context, items []journal.Item, worktrees []string) (scan, error) {
	items, err := s.withWorktrees(ctx, items, worktrees)
	if err != nil {
		return scan{}, err
	}
	started, linkedInodes := time.Now().Add(s.baselines().clockAhead), make([]uint64, len(items))
	err = parallel.Each(ctx, (len(items)+statBatch-1)/statBatch, func(n int) error {
		stats := s.view().Stats()
		defer stats.Close()
		for i := n * statBatch; i < min((n+1)*statBatch, len(items)); i++ {
			if item := &items[i]; item.Kind != journal.Unsaved {
				stat := stats.Lstat(item.Path)
				s.describe(item, stat, started)
				if stat.Kind == rawfs.Regular && stat.Links > 1 {
					linkedInodes[i] = stat.Inode
				}
			}
		}
		return nil
	})
	linked := map[string]uint64{}
	for i, inode := range linkedInodes {
		if inode != 0 {
			linked[items[i].Path] = inode
		}
	}
	return scan{slices.DeleteFunc(items, func(item journal.Item) bool { return item.Kind == journal.Absent }), linked}, err
}

func itemsOf(listing *workspace.Listing) []journal.Item {
	items := make([]journal.Item, len(listing.Entries))
	for i, entry := range listing.Entries {
		items[i].Path = entry.Path.String()
		if entry.Denied || slices.Contains(listing.Unreadable, entry.Path) {
			items[i].Kind = journal.Unsaved
		}
	}
	return items
}

func sortItems(items []journal.Item) {
	slices.SortFunc(items, func(a, b journal.Item) int { return strings.Compare(a.Path, b.Path) })
}

func (s scanner) describe(item *journal.Item, stat rawfs.FileStat, started time.Time) {
	state := rawfs.State{Kind: stat.Kind, Info: stat.Info}
	var err error
	if state.Kind == rawfs.Link {
		state.Target, err = s.view().Readlink(item.Path)
	}
	if stat.Unreadable || err != nil {
		state = rawfs.State{Kind: rawfs.Special}
	}
	item.State = state.Stored()
	if state.Kind == rawfs.Regular && !stat.Recent(started) {
		item.Stamp = stampOf(stat.Info)
	}
}

func stampOf(info disk.Info) journal.Stamp {
	return journal.Stamp{ModTime: info.ModTime, ChangeTime: info.ChangeTime, Inode: info.Inode}
}

// worktreesIn gives the worktrees that a checkpoint covers: those whose tops are among its items.
func worktreesIn(saved *journal.Checkpoint) (tops []string) {
	for item := range saved.Below(policy.WorktreesFolder) {
		if top, rest, inside := policy.CutWorktree(item.Path); inside && rest == "" && item.Kind == journal.Folder {
			tops = append(tops, top)
		}
	}
	return tops
}

// withWorktrees adds what a listing of the root passes over, as their folder is ignored.
func (s scanner) withWorktrees(ctx context.Context, items []journal.Item, tops []string) ([]journal.Item, error) {
	if len(tops) == 0 {
		return items, nil
	}
	for _, top := range s.ws.Worktrees() {
		if !slices.Contains(tops, top) {
			continue
		}
		listing, err := s.ws.Walk(ctx, rawfs.PathOf(top), workspace.WalkOptions{})
		if err != nil {
			return nil, err
		}
		items = append(append(items, journal.Item{Path: top}), itemsOf(listing)...)
	}
	sortItems(items)
	return slices.CompactFunc(items, func(a, b journal.Item) bool { return a.Path == b.Path }), nil
}
