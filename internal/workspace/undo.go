package workspace

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/parallel"
	"paddock/internal/text"
)

// Undo stages the reverse of a change, or with no id of the last one in force, and says which that
// is. Every file must still be as the change left it.
func (tx *Tx) Undo(id string) (*journal.Change, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	store, err := tx.base.Journal(tx.ctx)
	if err != nil {
		return nil, err
	}
	var record *journal.Change
	if id == "" {
		record, err = store.LastInForce()
	} else {
		record, err = store.Change(id)
	}
	if err != nil {
		return nil, err
	}
	if record.Outcome == journal.SetAside {
		return nil, fault.New(fault.Denied, "change %s set aside files that no tool may write", record.ID).
			WithHint("the user can copy them back from %s", store.ShelfOf(record.ID))
	}
	changes, err := tx.reverse(changesOf(record))
	if fault.Is(err, fault.Stale) {
		return nil, fault.From(err).About("change " + record.ID + " cannot be undone")
	} else if err != nil {
		return nil, err
	}
	tx.heading.Undoes = record.ID
	return record, tx.stageFromJournal(changes)
}

// reverse gives the changes that lead from the tree as it is to where the made ones started.
func (tx *Tx) reverse(made []change) ([]change, error) {
	if _, err := tx.locate(".", false, Folder); err != nil {
		return nil, err
	}
	// Names are judged first: a refusal must tell nothing of what a denied file holds.
	for _, c := range made {
		if err := tx.writableAs(c.rel, c.before.kind, c.after.kind); err != nil {
			return nil, err
		}
	}
	changes := make([]change, len(made))
	if err := parallel.Each(tx.ctx, len(made), func(i int) error {
		now, err := tx.view.look(tx.ctx, made[i].rel)
		changes[i] = change{made[i].rel, now, made[i].before}
		return err
	}); err != nil {
		return nil, err
	}
	if !anyEffect(changes) {
		return nil, fault.New(fault.Stale, "every file is as it was before").WithHint("it is undone already; to go further back, pass an id from fs_history list as change")
	}
	movedTo := map[string]int{}
	for i, c := range made {
		if !c.stillHolds(changes[i].before) {
			return nil, fault.New(fault.Stale, "%s has changed since", quote(c.rel)).
				WithHint("undo the later changes to it first, or edit it instead")
		}
		if c.isMove() {
			movedTo[c.after.origin] = i
		}
	}
	for i, c := range made {
		// A file gets the mode that it had only if the change is what took that away.
		left, now := c.after, changes[i].before
		if to, moved := movedTo[c.rel]; moved {
			left, now = made[to].after, changes[to].before
			changes[i].after = now
			changes[i].after.info.Mode = c.before.info.Mode
		} else if c.before.kind == Regular && c.before.saved == nil {
			return nil, fault.New(fault.Stale, "%s was being moved when the change was interrupted", quote(c.rel)).WithHint("move it back instead")
		} else if c.isMove() {
			continue
		}
		if now.kind == Regular && c.before.kind == Regular && left.info.Mode == c.before.info.Mode {
			changes[i].after.info.Mode = now.info.Mode
		}
	}
	changes, blocked := tx.keepOccupiedFolders(changes)
	if len(blocked) > 0 {
		return nil, fault.New(fault.Stale, "the folder %s has had files put in it since", quote(blocked[0])).
			WithHint("undo the later changes to it first, or move them away")
	}
	return changes, nil
}

// stillHolds reports whether a path's present state lets the change be reversed with nothing lost.
func (c change) stillHolds(now state) bool {
	switch {
	case c.before.kind == Folder && now.kind == Folder, c.after.kind == Folder && now.kind == Absent:
		return true // a folder has no version of its own
	case now.kind == Regular && c.before.sameContent(c.after) && c.before.info.Mode != c.after.info.Mode && !c.after.fresh:
		return now.sameContent(c.after) && now.info.Mode == c.after.info.Mode
	}
	return now.sameContent(c.after)
}

func (tx *Tx) writableAs(rel string, kinds ...Kind) error {
	for _, kind := range kinds {
		if kind != Absent {
			if err := tx.writable(rel, rel, kind); err != nil {
				return err
			}
		}
	}
	return nil
}

// keepOccupiedFolders drops, from changes sorted by path, the removal of each folder that would
// still hold something. blocked are those of them in whose place a file or link should have come.
func (tx *Tx) keepOccupiedFolders(changes []change) (kept []change, blocked []string) {
	going := map[string]bool{}
	for _, c := range slices.Backward(changes) {
		occupied := false
		if c.before.kind == Folder && c.after.kind != Folder {
			entries, err := tx.view.list(c.rel)
			occupied = err != nil
			for _, entry := range entries {
				occupied = occupied || !going[path.Join(c.rel, entry.Name)]
			}
		}
		if !occupied {
			going[c.rel], kept = c.after.kind == Absent, append(kept, c)
		} else if c.after.kind != Absent {
			blocked = append(blocked, c.rel)
		}
	}
	slices.Reverse(kept)
	return kept, blocked
}

// stageFromJournal stages changes whose new content is in the journal, with any folders that have
// gone from above them.
func (tx *Tx) stageFromJournal(changes []change) error {
	changes = effective(changes)
	if len(changes) > maxChangePaths {
		return errChangeTooLarge()
	}
	placed := map[string]bool{}
	for _, c := range changes {
		placed[c.rel] = true
	}
	for _, c := range changes {
		if c.after.kind == Absent || placed[path.Dir(c.rel)] {
			continue
		}
		folders, err := tx.parents(c.rel)
		if err != nil {
			return err
		}
		for _, folder := range folders {
			if !placed[folder.rel] {
				placed[folder.rel], changes = true, append(changes, folder)
			}
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return strings.Compare(a.rel, b.rel) })
	if err := tx.loadForReceipt(changes); err != nil {
		return err
	}
	return tx.view.staged.stage(changes)
}

// loadForReceipt reads both versions of each file, so that lines can be counted and shown. What is
// too large for that is streamed when the change is made.
func (tx *Tx) loadForReceipt(changes []change) error {
	room := int64(maxChangeBytes / 4)
	var small []*change
	for i := range changes {
		c := &changes[i]
		c.after.info.ModTime = time.Now().UnixNano()
		if size := c.before.info.Size + c.after.info.Size; c.after.saved != nil && !c.isMove() && size <= min(room, MaxFileBytes) {
			small, room = append(small, c), room-size
		}
	}
	return parallel.Each(tx.ctx, len(small), func(i int) error {
		c := small[i]
		content := bytes.NewBuffer(make([]byte, 0, c.after.info.Size))
		if err := tx.view.copyContent(content, c.after); err != nil {
			return explain(c.rel, err)
		}
		c.after.data, c.after.loaded, c.after.lines = content.Bytes(), true, text.CountLines(content.Bytes())
		if c.before.kind != Regular {
			return nil
		}
		loaded, err := tx.view.snapshot(tx.ctx, c.rel, true)
		if err == nil && !loaded.sameContent(c.before) {
			return changedSince(c.rel)
		}
		c.before = loaded
		return err
	})
}
