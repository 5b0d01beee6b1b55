package undo

import (
	"context"
	"errors"
	"io/fs"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/parallel"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/txn"
)

// Save keeps the files that are neither ignored nor denied, and those of the managed
// worktrees given. Without a name the checkpoint is an automatic one, which may be dropped to make room.
func Save(ctx context.Context, ws *workspace.Workspace, name string, worktrees ...string) (saved *journal.Checkpoint, err error) {
	if err := onDiskOnly(ws, "a checkpoint"); err != nil {
		return nil, err
	}
	s := scanner{ws.OnDisk()}
	err = txn.WriteJournal(ctx, ws, func(store *journal.Store) error {
		saving, err := store.Save(name)
		if err != nil {
			return err
		}
		var c *comparison
		if name == "" {
			c, err = s.compareChanged(ctx, saving.Base, worktrees, true)
		} else {
			c, err = s.compareAll(ctx, saving.Base, worktrees)
		}
		if err == nil {
			err = s.recognise(ctx, c.then, c.now)
		}
		if err != nil {
			return err
		}
		changes := c.changedItems()
		if err := s.addContent(ctx, saving, changes); err != nil {
			saving.Cancel()
			return err
		}
		saved, err = saving.Finish(changes)
		if err == nil && name == "" {
			s.baselines().keep(saved.Name, c, changes)
		}
		return err
	})
	return saved, err
}

// changedItems gives what a new checkpoint must store, with an Absent item for each path that has gone.
func (c *comparison) changedItems() (changes []journal.Item) {
	if len(c.then) == 0 {
		return c.now
	}
	pairItems(c.then, c.now, func(then, now *journal.Item) {
		if now == nil {
			changes = append(changes, journal.Item{Path: then.Path})
		} else if then == nil || *then != *now {
			changes = append(changes, *now)
		}
	})
	return changes
}

func (s scanner) addContent(ctx context.Context, saving *journal.Saving, items []journal.Item) error {
	var missing []*journal.Item
	var size int64
	for i := range items {
		if item := &items[i]; item.Kind == journal.File && !item.HasContent() {
			missing, size = append(missing, item), size+item.Size
		}
	}
	if err := saving.Reserve(items, size); err != nil {
		return err
	}
	return parallel.Each(ctx, len(missing), func(i int) error {
		item := missing[i]
		file, err := s.view().Open(item.Path)
		if rawfs.IsGone(err) || errors.Is(err, fs.ErrPermission) || errors.Is(err, disk.ErrNotRegular) {
			*item = journal.Item{Path: item.Path, State: journal.State{Kind: journal.Unsaved}}
			return nil
		} else if err == nil {
			defer file.Close()
			err = saving.Add(item, &file.SectionReader)
		}
		if err != nil {
			return rawfs.Explain(item.Path, err)
		}
		return nil
	})
}

// Drop removes a checkpoint for good.
func Drop(ctx context.Context, ws *workspace.Workspace, name string) error {
	return txn.WriteJournal(ctx, ws, func(store *journal.Store) error { return store.Drop(name) })
}

// ChangedSince lists, by path, the files and links that differ from a checkpoint, with their Kind
// and Action.
func ChangedSince(ctx context.Context, ws *workspace.Workspace, name string) ([]txn.FileChange, error) {
	s := scanner{ws.OnDisk()}
	store, err := txn.Journal(ctx, ws)
	if err != nil {
		return nil, err
	}
	saved, err := store.Checkpoint(name)
	if err != nil {
		return nil, err
	}
	differences, err := s.changesSince(ctx, saved)
	var files []txn.FileChange
	for _, d := range differences {
		then, now := d.then(store), rawfs.StateOf(d.now, nil)
		switch {
		case d.hidden:
		case then.IsEntry() && now.IsEntry():
			files = append(files, txn.FileChange{Path: d.rel, Kind: now.Kind, Action: txn.Modified})
		case then.IsEntry():
			files = append(files, txn.FileChange{Path: d.rel, Kind: then.Kind, Action: txn.Deleted})
		case now.IsEntry():
			files = append(files, txn.FileChange{Path: d.rel, Kind: now.Kind, Action: txn.Created})
		}
	}
	return files, err
}

// onDiskOnly refuses what cannot be staged, or would miss what is.
func onDiskOnly(ws *workspace.Workspace, what string) error {
	if rawfs.Of(ws).Staged.IsEmpty() {
		return nil
	}
	return fault.New(fault.Unsupported, "%s cannot follow a write in the same script, which is not on disk yet", what).
		WithHint("do it before the writes, or in a call of its own")
}
