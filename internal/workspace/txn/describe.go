package txn

import (
	"bytes"
	"context"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/parallel"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/rawfs"
)

// Describe gives the receipt, without an ID, of changes that are on disk already. They are sorted by
// path, and each Before that is not moved has its bytes in hand. Files past a budget come without theirs.
func Describe(ctx context.Context, ws *workspace.Workspace, made []rawfs.Change) (*Receipt, error) {
	tx, changes := Begin(ctx, ws.OnDisk()), slices.Clone(made)
	room, fits, movedAway := int64(rawfs.MaxChangeBytes/4), make([]bool, len(changes)), map[string]bool{}
	for _, c := range changes {
		if c.IsMove() {
			movedAway[c.After.Origin] = true
		}
	}
	for i, c := range changes {
		before, after := c.Before.Info.Size, c.After.Info.Size
		if c.After.Kind == rawfs.Regular && !c.IsMove() && before+after <= room && max(before, after) <= rawfs.MaxFileBytes {
			fits[i], room = true, room-before-after
		}
	}
	err := parallel.Each(ctx, len(changes), func(i int) error {
		c := &changes[i]
		err := tx.describeAfter(c, fits[i])
		if err != nil && !fault.Is(err, fault.NotFound) { // a program may be running still
			return err
		}
		if movedAway[c.Rel] {
			return nil // the receipt has it under its new name
		}
		if err := tx.describeBefore(c); err != nil {
			return rawfs.Explain(c.Rel, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return tx.receiptOf(changes), nil
}

func (tx *Tx) describeAfter(c *rawfs.Change, load bool) error {
	if c.After.Kind != rawfs.Regular {
		return nil
	}
	onDisk := c.After
	onDisk.Origin = c.Rel
	if load {
		if loaded, err := tx.base.Snapshot(tx.ctx, c.Rel, true); err == nil && loaded.SameContent(c.After) {
			onDisk = loaded
		}
	}
	err := tx.identify(c.Rel, &onDisk)
	onDisk.Origin, onDisk.Data = c.After.Origin, nil
	c.After = onDisk
	return err
}

// describeBefore shows the old bytes beside new ones that are shown, and counts a deleted file's lines.
func (tx *Tx) describeBefore(c *rawfs.Change) error {
	before := &c.Before
	switch {
	case before.Kind != rawfs.Regular:
	case c.After.Loaded:
		content := bytes.NewBuffer(make([]byte, 0, before.Info.Size))
		if err := tx.base.CopyContent(content, *before); err != nil {
			return err
		}
		before.Origin, before.Data, before.Loaded, before.Lines = "", content.Bytes(), true, text.CountLines(content.Bytes())
		tx.show(c.Rel, before)
	case !c.After.IsEntry():
		file, err := tx.base.OpenState(*before)
		if err != nil {
			return err
		}
		defer file.Close()
		_, before.Lines, err = file.Digest(tx.ctx)
		return err
	}
	return nil
}
