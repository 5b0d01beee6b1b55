package workspace

import (
	"context"
	"io/fs"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/workspace/internal/disk"
)

// Content is what Replace leaves at a name: nothing, a file, a link or an empty folder.
type Content struct {
	Kind Kind
	// Data is a file's bytes or a link's text.
	Data       []byte
	Executable bool
}

// Replace stages new content in the place of whatever a name holds, a link itself included. It asks
// for no hash, so it is for bulk restores, which the journal can take back.
func (tx *Tx) Replace(name string, content Content) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	r, err := tx.locate(name, false, content.Kind)
	if err == nil {
		err = tx.writable(r.asked, r.target, content.Kind)
	}
	if err != nil {
		return err
	}
	var before state
	if r.kind == Folder || r.kind == Special {
		removals, err := tx.take(name, "", true)
		if err == nil {
			err = tx.view.staged.stage(removals)
		}
		if err != nil {
			return err
		}
	} else {
		info, _ := tx.view.lstat(r.target)
		before, err = tx.view.snapshot(tx.ctx, r.target, content.Kind == Regular && info.Size <= MaxFileBytes)
		if err != nil {
			return err
		}
	}
	changes, err := tx.parents(r.target)
	if err != nil {
		return err
	}
	return tx.view.staged.stage(append(changes, change{r.target, before, content.replacing(before)}))
}

func (c Content) replacing(before state) state {
	switch c.Kind {
	case Folder:
		return newFolder()
	case Link:
		return state{kind: Link, target: string(c.Data), info: disk.Info{Mode: fs.ModeSymlink | fs.ModePerm}}
	case Regular:
		after := state{
			kind: Regular, info: before.info, fresh: before.fresh,
			data: c.Data, loaded: true, hash: text.Sum(c.Data), lines: text.CountLines(c.Data),
		}
		if before.kind != Regular {
			after.info, after.fresh = disk.Info{Mode: 0o666}, true
		}
		if mode := &after.info.Mode; !c.Executable {
			*mode &^= 0o111
		} else if *mode&0o100 == 0 {
			*mode |= *mode & 0o444 >> 2 // whoever may read it may run it
		}
		after.info.Size = int64(len(c.Data))
		return after
	default:
		return state{}
	}
}

// Exclusively runs work while no other writer can change the checkout. It is for the git program,
// which changes files itself. work must not commit a transaction.
func (w *Workspace) Exclusively(ctx context.Context, work func() error) error {
	if err := w.CheckOnDisk(); err != nil {
		return err
	}
	unlock, err := w.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return work()
}

// CheckOnDisk fails unless changes are granted, and another program would see the tree as this view does.
func (w *Workspace) CheckOnDisk() error {
	switch {
	case !w.Writable():
		return fault.New(fault.Denied, "the read-only profile allows no change")
	case w.staged != nil:
		return fault.New(fault.Unsupported, "Git cannot be updated inside a script, whose writes are not yet on disk").
			WithHint("call vcs_update on its own")
	}
	return nil
}
