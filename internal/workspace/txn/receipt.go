package txn

import (
	"bytes"
	"path"

	"paddock/internal/text"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/internal/rawfs"
)

// Action is what a change does to one path.
type Action string

// The actions.
const (
	Created   Action = "created"
	Modified  Action = "modified"
	Deleted   Action = "deleted"
	Moved     Action = "moved"
	Unchanged Action = "unchanged"
)

// Receipt says what a change did, or would do.
type Receipt struct {
	// ID is empty if nothing reached the disk: in a preview, in a staged view, or if every file
	// already had its new content.
	ID string
	// Files are sorted by path. A folder is listed only if nothing inside it is.
	Files []FileChange
	// Git names the refs and the like that change too.
	Git []string
}

// FileChange is one path of a receipt.
type FileChange struct {
	Path   string
	Kind   rawfs.Kind
	Action Action
	// From is where a moved file was.
	From string
	// Hash is the new version of a file that is still there.
	Hash text.Hash
	// Before and After are the bytes of a written file, masked. Before is nil for a new one.
	Before, After []byte
	// Lines counts the lines of a created or deleted file.
	Lines int
	// OtherLinks counts the hard links that keep the old content of a modified file.
	OtherLinks int
}

// replaced gives the bytes that a change replaces, masked. Those of a file that was deleted and then written
// anew, as by mv over it, were never loaded.
func (tx *Tx) replaced(c rawfs.Change) []byte {
	if c.Before.Kind == rawfs.Regular && !c.Before.Loaded && c.After.Loaded {
		if before, err := tx.base.Snapshot(tx.ctx, c.Rel, true); err == nil && before.SameContent(c.Before) {
			tx.show(c.Rel, &before)
			return before.Shown
		}
	}
	return c.Before.Shown
}

// Preview is the receipt that Commit would give, without its ID.
func (tx *Tx) Preview() *Receipt { return tx.receiptOf(tx.view.Staged.All()) }

func (tx *Tx) receiptOf(changes []rawfs.Change) *Receipt {
	movedAway, holdsChange := map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		if !c.IsEmpty() {
			holdsChange[path.Dir(c.Rel)] = true
		}
		if c.IsMove() {
			movedAway[c.After.Origin] = true
		}
	}
	receipt := &Receipt{Git: gitstate.Describe(tx.heading.Git)}
	for _, c := range changes {
		file := FileChange{Path: c.Rel, Kind: c.After.Kind, Hash: c.After.Version, After: c.After.Shown}
		switch {
		// To call a guess at a secret unchanged would confirm it.
		case c.IsEmpty() && (!c.Before.Loaded || !c.After.Loaded || bytes.Equal(c.Before.Shown, c.After.Shown)):
			file.Action, file.Before = Unchanged, c.Before.Shown
		case c.After.Kind == rawfs.Absent, c.Before.IsEntry() && c.After.Kind == rawfs.Folder && holdsChange[c.Rel]:
			file.Action, file.Kind, file.Lines = Deleted, c.Before.Kind, c.Before.Lines
		case c.IsMove():
			file.Action, file.From, file.After = Moved, c.After.Origin, nil
		case c.Before.IsEntry():
			file.Action, file.Before = Modified, tx.replaced(c)
		default:
			file.Action, file.Lines = Created, c.After.Lines
		}
		if file.Kind == rawfs.Absent || file.Kind == rawfs.Folder && holdsChange[c.Rel] || file.Action == Deleted && movedAway[c.Rel] {
			continue
		}
		receipt.Files = append(receipt.Files, file)
	}
	return receipt
}

// countLinks notes the hard links that the change is about to split.
func (r *Receipt) countLinks(view rawfs.View) {
	for i := range r.Files {
		if file := &r.Files[i]; file.Action == Modified {
			file.OtherLinks = max(view.Disk().HardLinks(file.Path)-1, 0)
		}
	}
}
