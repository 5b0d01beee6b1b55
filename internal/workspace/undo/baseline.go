package undo

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"paddock/internal/journal"
	"paddock/internal/parallel"
	"paddock/internal/policy"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/tree"
)

const (
	// sweptFiles is how many files are checked by stat before each automatic checkpoint, in case the
	// watcher has missed a write. A larger tree's files take turns.
	sweptFiles = 2048
	// keptBaselines is how many runs can overlap before the oldest has to scan the whole tree.
	keptBaselines = 32
)

// baseline ties an automatic checkpoint to the resident tree, so that only what has changed since
// need be looked at.
type baseline struct {
	checkpoint string
	// snapshot is from just before the checkpoint's files were read.
	snapshot *tree.Snapshot
	// unvouched are the paths to look at whatever a later snapshot says: files with several hard links
	// or no stamp, and what could not be read.
	unvouched map[string]bool
}

// baselines is what a workspace keeps of its last automatic checkpoints.
type baselines struct {
	mu     sync.Mutex
	recent []*baseline
	// sweepFrom is the path whose turn is next. The checkout's lock guards it.
	sweepFrom string

	// Tests sweep fewer files, and move the clock so that a new file's stamp is trusted.
	sweepLimit *int
	clockAhead time.Duration
}

func (b *baselines) of(checkpoint string) *baseline {
	b.mu.Lock()
	defer b.mu.Unlock()
	if at := slices.IndexFunc(b.recent, func(kept *baseline) bool { return kept.checkpoint == checkpoint }); at >= 0 {
		return b.recent[at]
	}
	return nil
}

// keep makes the baseline of a checkpoint that was saved from a comparison. changed are as they were stored.
func (b *baselines) keep(checkpoint string, c *comparison, changed []journal.Item) {
	next := &baseline{checkpoint: checkpoint, snapshot: c.snapshot, unvouched: map[string]bool{}}
	if c.base != nil {
		maps.Copy(next.unvouched, c.base.unvouched)
	}
	for i := range c.then {
		delete(next.unvouched, c.then[i].Path)
	}
	for rel := range c.linked {
		next.unvouched[rel] = true
	}
	for _, items := range [][]journal.Item{c.now, changed} {
		for i := range items {
			switch item := &items[i]; item.Kind {
			case journal.Unsaved:
				if entry := c.snapshot.Find(item.Path); entry == nil || !entry.Denied {
					next.unvouched[item.Path] = true
				}
			case journal.File:
				if item.Stamp == (journal.Stamp{}) {
					next.unvouched[item.Path] = true
				}
			default:
			}
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.recent = slices.DeleteFunc(b.recent, func(kept *baseline) bool { return kept.checkpoint == checkpoint })
	b.recent = append(slices.Delete(b.recent, 0, max(len(b.recent)+1-keptBaselines, 0)), next)
}

// comparison has a checkpoint's items and the tree's, sorted, for all paths at which they may differ.
type comparison struct {
	then []journal.Item
	scan
	// snapshot is from before the scan, and base is what narrowed it. Either may be nil.
	snapshot *tree.Snapshot
	base     *baseline
}

// compareAll looks at every path.
func (s scanner) compareAll(ctx context.Context, saved *journal.Checkpoint, worktrees []string) (*comparison, error) {
	now, err := s.scan(ctx, worktrees)
	return &comparison{then: saved.Items(), scan: now}, err
}

// compareChanged looks at what has changed since a checkpoint's baseline. If saving, it also looks for
// writes that the watcher misses, which a run is about to put at risk.
func (s scanner) compareChanged(ctx context.Context, saved *journal.Checkpoint, worktrees []string, saving bool) (*comparison, error) {
	base := s.baselines().of(saved.Name)
	if base == nil && !saving {
		return s.compareAll(ctx, saved, worktrees)
	}
	snapshot, err := s.ws.Snapshot(ctx, workspace.WalkOptions{Versions: true})
	if err != nil {
		return nil, err
	}
	if base == nil {
		c, err := s.compareAll(ctx, saved, worktrees)
		c.snapshot = snapshot
		return c, err
	}
	rels := map[string]bool{}
	snapshot.Changes(base.snapshot, func(rel string, _ *tree.SnapshotEntry) { rels[rel] = true })
	for item := range saved.Below(policy.WorktreesFolder) {
		rels[item.Path] = true
	}
	var suspects []*journal.Item
	for _, rel := range slices.Sorted(maps.Keys(base.unvouched)) {
		if item := saved.Find(rel); item != nil {
			suspects = append(suspects, item)
		}
	}
	if saving && snapshot.Watched {
		suspects = s.baselines().addUnwatched(suspects, saved)
	}
	if _, err := s.addRestamped(ctx, rels, suspects); err != nil {
		return nil, err
	}
	c := &comparison{snapshot: snapshot, base: base}
	// A write through a new hard link is reported under that name alone.
	for more := true; more && err == nil; {
		c.scan, err = s.scanPaths(ctx, snapshot, slices.Sorted(maps.Keys(rels)), worktrees)
		if err == nil {
			more, err = s.addRestamped(ctx, rels, saved.WithInodes(c.newlyLinked(base)))
		}
	}
	for i := range c.now {
		rels[c.now[i].Path] = true
	}
	for _, rel := range slices.Sorted(maps.Keys(rels)) {
		if item := saved.Find(rel); item != nil {
			c.then = append(c.then, *item)
		}
	}
	return c, err
}

func (c *comparison) newlyLinked(base *baseline) map[uint64]bool {
	inodes := map[uint64]bool{}
	for rel, inode := range c.linked {
		if !base.unvouched[rel] {
			inodes[inode] = true
		}
	}
	return inodes
}

// addUnwatched adds the files whose turn it is to be swept and, unless those are all, the files that
// some process has mapped for writing. Where that cannot be told, it adds them all.
func (b *baselines) addUnwatched(suspects []*journal.Item, saved *journal.Checkpoint) []*journal.Item {
	limit := sweptFiles
	if b.sweepLimit != nil {
		limit = *b.sweepLimit
	}
	from := ""
	if saved.Files > limit {
		if mapped, known := disk.MappedInodes(); known {
			suspects, from = append(suspects, saved.WithInodes(mapped)...), b.sweepFrom
		} else {
			limit = saved.Files
		}
	}
	b.sweepFrom, suspects = "", slices.Grow(suspects, min(limit, saved.Files))
	for item := range saved.From(from) {
		if item.Kind != journal.File {
			continue
		}
		if limit == 0 {
			b.sweepFrom = item.Path
			break
		}
		suspects, limit = append(suspects, item), limit-1
	}
	return suspects
}

// addRestamped adds the paths of the items for which no stamp vouches, and reports whether any was new.
func (s scanner) addRestamped(ctx context.Context, rels map[string]bool, items []*journal.Item) (added bool, err error) {
	same := make([]bool, len(items))
	err = parallel.Each(ctx, (len(items)+statBatch-1)/statBatch, func(n int) error {
		stats := s.view().Stats()
		defer stats.Close()
		for i := n * statBatch; i < min((n+1)*statBatch, len(items)); i++ {
			if item := items[i]; item.Stamp != (journal.Stamp{}) {
				info := stats.Lstat(item.Path).Info
				same[i] = info.Size == item.Size && stampOf(info) == item.Stamp
			}
		}
		return nil
	})
	for i, item := range items {
		if !same[i] && !rels[item.Path] {
			rels[item.Path], added = true, true
		}
	}
	return added, err
}
