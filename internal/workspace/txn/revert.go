package txn

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"time"

	"paddock/internal/parallel"
	"paddock/internal/text"
	"paddock/internal/workspace/internal/rawfs"
)

// Reversal is a change back to states that the journal has saved. Package undo works them out.
type Reversal struct {
	// Undoes is the ID of the change that is undone, or Restores the name of the checkpoint.
	Undoes, Restores string
	// Changes are sorted by path.
	Changes []rawfs.Change
}

// Permit fails unless each kind of entry may be written, or removed, at a link-free path.
func (tx *Tx) Permit(rel string, kinds ...rawfs.Kind) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	return tx.permit(rel, kinds...)
}

func (tx *Tx) permit(rel string, kinds ...rawfs.Kind) error {
	if tx.guards == nil {
		if _, err := tx.locate(".", false, rawfs.Folder); err != nil {
			return err
		}
	}
	for _, kind := range kinds {
		if kind != rawfs.Absent {
			if err := tx.guards.Permit(rel, rel, kind); err != nil {
				return err
			}
		}
	}
	return nil
}

// Revert stages a reversal, with any folders that have gone from above its paths.
func (tx *Tx) Revert(reversal Reversal) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.heading.Undoes, tx.heading.Restores = reversal.Undoes, reversal.Restores
	changes := rawfs.Effective(reversal.Changes)
	if len(changes) > rawfs.MaxChangePaths {
		return rawfs.ErrChangeTooLarge()
	}
	placed := map[string]bool{}
	for _, c := range changes {
		if err := tx.permit(c.Rel, c.Before.Kind, c.After.Kind); err != nil {
			return err
		}
		placed[c.Rel] = true
	}
	for _, c := range changes {
		if c.After.Kind == rawfs.Absent || placed[path.Dir(c.Rel)] {
			continue
		}
		folders, err := tx.parents(c.Rel)
		if err != nil {
			return err
		}
		for _, folder := range folders {
			if !placed[folder.Rel] {
				placed[folder.Rel], changes = true, append(changes, folder)
			}
		}
	}
	slices.SortFunc(changes, func(a, b rawfs.Change) int { return strings.Compare(a.Rel, b.Rel) })
	if err := tx.loadForReceipt(changes); err != nil {
		return err
	}
	return tx.stage(changes...)
}

// loadForReceipt reads both versions of each file, so that lines can be counted and shown. What is
// too large for that is streamed when the change is made.
func (tx *Tx) loadForReceipt(changes []rawfs.Change) error {
	room := int64(rawfs.MaxChangeBytes / 4)
	var small []*rawfs.Change
	for i := range changes {
		c := &changes[i]
		c.After.Info.ModTime = time.Now().UnixNano()
		if size := c.Before.Info.Size + c.After.Info.Size; c.After.Saved != nil && !c.IsMove() && size <= min(room, rawfs.MaxFileBytes) {
			small, room = append(small, c), room-size
		}
	}
	return parallel.Each(tx.ctx, len(small), func(i int) error {
		c := small[i]
		content := bytes.NewBuffer(make([]byte, 0, c.After.Info.Size))
		if err := tx.view.CopyContent(content, c.After); err != nil {
			return rawfs.Explain(c.Rel, err)
		}
		c.After.Data, c.After.Loaded, c.After.Lines = content.Bytes(), true, text.CountLines(content.Bytes())
		if c.Before.Kind != rawfs.Regular {
			return nil
		}
		loaded, err := tx.view.Snapshot(tx.ctx, c.Rel, true)
		if err == nil && !loaded.SameContent(c.Before) {
			return rawfs.ChangedSince(c.Rel)
		}
		c.Before = loaded
		return err
	})
}
