package txn

import (
	"slices"

	"paddock/internal/policy"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/rawfs"
)

// A sandbox covers the files that were there when it started. A write can bring a secret or a denied
// file into its sight and take it away again, leaving no trace in the tree. So such writes are
// counted, and confine.Tracker hears of them first.

// countSensitive counts the changes if they touch a denied file or a secret. Call end once they are made.
func (tx *Tx) countSensitive(changes []rawfs.Change) (end func()) {
	writes := &tx.base.Secrets.Writes
	listener := writes.Listener.Load()
	if listener == nil {
		return writes.Begin() // in case a sandbox starts before this ends
	}
	checker := tx.staged.Checker()
	if slices.ContainsFunc(changes, func(c rawfs.Change) bool {
		return checker.Check(c.Rel, false).Level == policy.Denied || listener.Masks && (tx.holdsSecret(c.Rel, c.After) || tx.holdsSecret(c.Rel, c.Before))
	}) {
		return writes.Begin()
	}
	return func() {}
}

// holdsSecret is true too of a file that cannot be read.
func (tx *Tx) holdsSecret(rel string, s rawfs.State) bool {
	if s.Kind != rawfs.Regular {
		return false
	}
	if s.Version != (text.Hash{}) {
		return s.Version != s.Hash
	}
	_, secrets, err := tx.masked(rel, s)
	return secrets != nil || err != nil
}

// BeginUnchecked counts a write by the git program, which may touch any file. Call end once git has exited.
func BeginUnchecked(ws *workspace.Workspace) (end func()) {
	return rawfs.Of(ws).Secrets.Writes.Begin()
}
