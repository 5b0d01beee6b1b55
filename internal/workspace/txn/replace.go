package txn

import (
	"io/fs"

	"paddock/internal/text"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
)

// Content is what Replace leaves at a name: nothing, a file, a link or an empty folder.
type Content struct {
	Kind rawfs.Kind
	// Data is a file's bytes or a link's text.
	Data       []byte
	Executable bool
}

// Replace stages new content in the place of whatever a name holds, a link itself included. It asks
// for no hash, so it is for bulk restores, which the journal can undo.
func (tx *Tx) Replace(name string, content Content) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	r, err := tx.locate(name, false, content.Kind)
	if err == nil {
		err = tx.guards.Permit(r.Asked, r.Target, content.Kind)
	}
	if err != nil {
		return err
	}
	var before rawfs.State
	if r.Kind == rawfs.Folder || r.Kind == rawfs.Special {
		removals, err := tx.take(name, "", true)
		if err == nil {
			err = tx.stage(removals...)
		}
		if err != nil {
			return err
		}
	} else {
		info, _ := tx.view.Lstat(r.Target)
		before, err = tx.view.Snapshot(tx.ctx, r.Target, content.Kind == rawfs.Regular && info.Size <= rawfs.MaxFileBytes)
		if err != nil {
			return err
		}
	}
	changes, err := tx.parents(r.Target)
	if err != nil {
		return err
	}
	return tx.stage(append(changes, rawfs.Change{Rel: r.Target, Before: before, After: content.replacing(before)})...)
}

func (c Content) replacing(before rawfs.State) rawfs.State {
	switch c.Kind {
	case rawfs.Folder:
		return newFolder()
	case rawfs.Link:
		return rawfs.State{Kind: rawfs.Link, Target: string(c.Data), Info: disk.Info{Mode: fs.ModeSymlink | fs.ModePerm}}
	case rawfs.Regular:
		after := rawfs.State{
			Kind: rawfs.Regular, Info: before.Info, Fresh: before.Fresh,
			Data: c.Data, Loaded: true, Hash: text.Sum(c.Data), Lines: text.CountLines(c.Data),
		}
		if before.Kind != rawfs.Regular {
			after.Info, after.Fresh = disk.Info{Mode: 0o666}, true
		}
		if mode := &after.Info.Mode; !c.Executable {
			*mode &^= 0o111
		} else if *mode&0o100 == 0 {
			*mode |= *mode & 0o444 >> 2 // whoever may read it may run it
		}
		after.Info.Size = int64(len(c.Data))
		return after
	default:
		return rawfs.State{}
	}
}
