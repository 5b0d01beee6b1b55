package undo

import (
	"context"
	"io"
	"path"
	"sync"

	"paddock/internal/journal"
	"paddock/internal/parallel"
	"paddock/internal/policy"
	"paddock/internal/workspace/internal/rawfs"
)

// pairItems calls visit with the two items of each path, either of which may be nil.
func pairItems(then, now []journal.Item, visit func(then, now *journal.Item)) {
	for len(then) > 0 || len(now) > 0 {
		switch {
		case len(then) > 0 && len(now) > 0 && then[0].Path == now[0].Path:
			visit(&then[0], &now[0])
			then, now = then[1:], now[1:]
		case len(now) == 0 || len(then) > 0 && then[0].Path < now[0].Path:
			visit(&then[0], nil)
			then = then[1:]
		default:
			visit(nil, &now[0])
			now = now[1:]
		}
	}
}

// recognise gives each scanned file that a checkpoint has, at its path, the content from there. The
// others keep a zero Hash. Only a file of the same size and another stamp has to be read.
func (s scanner) recognise(ctx context.Context, saved, scanned []journal.Item) error {
	var doubtful [][2]*journal.Item
	pairItems(saved, scanned, func(then, now *journal.Item) {
		switch {
		case then == nil || now == nil || then.Kind != journal.File || now.Kind != journal.File || then.Size != now.Size:
		case then.Stamp == now.Stamp && now.Stamp != journal.Stamp{}:
			now.Share(then)
		default:
			doubtful = append(doubtful, [2]*journal.Item{then, now})
		}
	})
	return parallel.Each(ctx, len(doubtful), func(i int) error {
		then, now := doubtful[i][0], doubtful[i][1]
		if file, err := s.view().Open(now.Path); err == nil {
			defer file.Close()
			if hash, _, err := journal.CopyHashing(io.Discard, file); err == nil && hash == then.Hash {
				now.Share(then)
			}
		}
		return nil // whoever reads the file next meets the failure
	})
}

// difference is a path that is not as a checkpoint has it.
type difference struct {
	rel   string
	saved *journal.Item // nil if the checkpoint has none
	now   journal.State
	// hidden means that the path is there, but ignored or denied by now.
	hidden bool
}

func (d difference) then(store *journal.Store) rawfs.State {
	switch {
	case d.saved == nil:
		return rawfs.State{}
	case d.saved.Kind == journal.File:
		return rawfs.StateOf(d.saved.State, store.Content(d.saved))
	}
	return rawfs.StateOf(d.saved.State, nil)
}

// changesSince gives the differences from a checkpoint, at a cost that follows their number where it can.
func (s scanner) changesSince(ctx context.Context, saved *journal.Checkpoint) ([]difference, error) {
	c, err := s.compareChanged(ctx, saved, worktreesIn(saved), false)
	if err != nil {
		return nil, err
	}
	return s.differences(ctx, c)
}

// differences leaves out what the checkpoint saw and could not save, with all below it.
func (s scanner) differences(ctx context.Context, c *comparison) ([]difference, error) {
	s.respell(c.then, c.now)
	if err := s.recognise(ctx, c.then, c.now); err != nil {
		return nil, err
	}
	var differences []difference
	unsaved := map[string]bool{}
	pairItems(c.then, c.now, func(then, now *journal.Item) {
		switch {
		case then == nil && (now.Kind == journal.Unsaved || unsaved[path.Dir(now.Path)]):
			unsaved[now.Path] = true
		case then == nil:
			differences = append(differences, difference{rel: now.Path, now: now.State})
		case then.Kind == journal.Unsaved:
			unsaved[then.Path] = true
		case now == nil || now.Kind == journal.Unsaved:
			_, err := s.view().Lstat(then.Path)
			differences = append(differences, difference{rel: then.Path, saved: then, hidden: !rawfs.IsGone(err)})
		case then.Kind != now.Kind || then.Hash != now.Hash || then.Target != now.Target || then.Kind == journal.File && then.Mode != now.Mode:
			differences = append(differences, difference{rel: then.Path, saved: then, now: now.State})
		}
	})
	return differences, nil
}

// spellingsIn returns a function that finds the item which is the same entry on disk as a path, or
// -1. On macOS and Windows, Git and a checkpoint may spell a name otherwise than its folder does.
func (s scanner) spellingsIn(items []journal.Item) func(rel string) int {
	byFold := sync.OnceValue(func() map[string]int {
		places := make(map[string]int, len(items))
		for i := range items {
			places[policy.Fold(items[i].Path)] = i
		}
		return places
	})
	return func(rel string) int {
		info, err := s.view().Lstat(rel)
		if err != nil {
			return -1
		}
		if at, found := byFold()[policy.Fold(rel)]; found {
			if other, err := s.view().Lstat(items[at].Path); err == nil && other == info {
				return at
			}
		}
		return -1
	}
}

// respell gives scanned items the names under which they were saved. A file whose case was changed
// would otherwise pass for a new one, and be deleted.
func (s scanner) respell(saved, scanned []journal.Item) {
	scannedAs, names := s.spellingsIn(scanned), map[int]string{}
	pairItems(saved, scanned, func(then, now *journal.Item) {
		if now == nil {
			if at := scannedAs(then.Path); at >= 0 {
				names[at] = then.Path
			}
		}
	})
	for at, name := range names {
		scanned[at].Path = name
	}
	if len(names) > 0 {
		sortItems(scanned)
	}
}
