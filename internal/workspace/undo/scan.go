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
)

// scanner describes the tree as a checkpoint would keep it.
type scanner struct {
	ws *workspace.Workspace
}

func (s scanner) view() rawfs.View { return rawfs.Of(s.ws) }

// scan describes, by path, all that a checkpoint covers. What it cannot cover is Unsaved. Files have
// no Hash yet, and no Stamp if they are too fresh to be told from a later version by it.
func (s scanner) scan(ctx context.Context, worktrees []string) ([]journal.Item, error) {
	listing, err := s.ws.Walk(ctx, workspace.Path{}, workspace.WalkOptions{})
	if err != nil {
		return nil, err
	}
	items := itemsOf(listing)
	items, err = s.withWorktrees(ctx, items, worktrees)
	if err != nil {
		return nil, err
	}
	const batch = 256
	started := time.Now()
	err = parallel.Each(ctx, (len(items)+batch-1)/batch, func(n int) error {
		stats := s.view().Stats()
		defer stats.Close()
		for i := n * batch; i < min((n+1)*batch, len(items)); i++ {
			if item := &items[i]; item.Kind != journal.Unsaved {
				s.describe(item, stats.Lstat(item.Path), started)
			}
		}
		return nil
	})
	return slices.DeleteFunc(items, func(item journal.Item) bool { return item.Kind == journal.Absent }), err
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
	if state.Kind == rawfs.Regular {
		item.Stamp = stampOf(stat.Info, started)
	}
}

func stampOf(info disk.Info, now time.Time) journal.Stamp {
	if info.Recent(now) {
		return journal.Stamp{}
	}
	return journal.Stamp{ModTime: info.ModTime, ChangeTime: info.ChangeTime, Inode: info.Inode}
}

// worktreesIn gives the worktrees that a checkpoint covers: those whose tops are among its items.
func worktreesIn(items []journal.Item) (tops []string) {
	for i := range items {
		if top, rest, inside := policy.CutWorktree(items[i].Path); inside && rest == "" && items[i].Kind == journal.Folder {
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
