// Package site gives the tests of the packages under workspace a real folder with a journal, and
// processes on it that die at a chosen step.
package site

import (
	"context"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"paddock/internal/journal"
	"paddock/internal/testkit"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
	"paddock/internal/workspace/undo"
)

// Site is a workspace's folder with its state folder, on which processes come and go.
type Site struct {
	t           *testing.T
	Root, State string
}

// New makes a site that holds files.
func New(t *testing.T, files testkit.Files) *Site {
	log.SetOutput(io.Discard) // recovery tells of each change that it rolls back
	t.Cleanup(func() { log.SetOutput(os.Stderr) })
	return &Site{t, testkit.Tree(t, files), testkit.TempDir(t)}
}

// Open starts a process on the site. step, if not nil, can fail its writes.
func (s *Site) Open(step func(string) error) *workspace.Workspace {
	return Open(s.t, workspace.Options{Root: s.Root, Writable: true, Sweep: true, Journal: &journal.Options{StateDir: s.State, Step: step}})
}

// Tree describes everything in the folder.
func (s *Site) Tree() map[string]string { return testkit.Snapshot(s.t, s.Root) }

// History gives the journal's changes, newest first.
func (s *Site) History() []*journal.Change {
	store, err := txn.Journal(s.t.Context(), s.Open(nil))
	testkit.Must(s.t, err)
	changes, err := store.Changes()
	testkit.Must(s.t, err)
	return slices.Collect(changes)
}

// Faults fails the step with a number. If Lasting it fails all later ones too, which leaves the disk
// as the death of the process would.
type Faults struct {
	At      int64
	Lasting bool
	taken   atomic.Int64
}

// Step is for Site.Open.
func (f *Faults) Step(string) error {
	if n := f.taken.Add(1); n == f.At || f.Lasting && n > f.At {
		return syscall.ENOSPC
	}
	return nil
}

// Struck reports whether a step has failed.
func (f *Faults) Struck() bool { return f.taken.Load() >= f.At }

// RecoverHaltingly recovers in processes that each die one step later than the last.
func (s *Site) RecoverHaltingly() {
	for at := int64(1); ; at++ {
		f := &Faults{At: at, Lasting: true}
		if err := txn.Recover(s.t.Context(), s.Open(f.Step)); !f.Struck() {
			testkit.Must(s.t, err)
			return
		}
	}
}

// Commit stages a change, which must succeed, and commits it.
func Commit(t *testing.T, w *workspace.Workspace, stage func(*txn.Tx) error) (*txn.Receipt, error) {
	t.Helper()
	tx := txn.Begin(t.Context(), w)
	testkit.Must(t, stage(tx))
	return tx.Commit()
}

// MustCommit is Commit that ends the test on an error.
func MustCommit(t *testing.T, w *workspace.Workspace, stage func(*txn.Tx) error) *txn.Receipt {
	t.Helper()
	receipt, err := Commit(t, w, stage)
	testkit.Must(t, err)
	return receipt
}

// Undoing stages the undo of a change, or with no id of the last.
func Undoing(id string) func(*txn.Tx) error {
	return func(tx *txn.Tx) error {
		_, err := undo.Change(context.Background(), tx, id)
		return err
	}
}

// Restoring stages the way back to a checkpoint.
func Restoring(name string) func(*txn.Tx) error {
	return func(tx *txn.Tx) error {
		_, err := undo.Restore(context.Background(), tx, name)
		return err
	}
}

// Constant is an edit that gives this content.
func Constant(content string) func([]byte) ([]byte, error) {
	return func([]byte) ([]byte, error) { return []byte(content), nil }
}

// VersionOf is the expected hash of a file with this content.
func VersionOf(content string) text.HashPrefix { return text.Sum([]byte(content)).Prefix() }

// Open opens a workspace until the test ends.
func Open(t *testing.T, options workspace.Options) *workspace.Workspace {
	t.Helper()
	w, err := workspace.Open(options)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

// Walk lists a folder, and checks the order.
func Walk(t *testing.T, w *workspace.Workspace, name string, options workspace.WalkOptions) *workspace.Listing {
	t.Helper()
	p, err := w.Resolve(name)
	testkit.Must(t, err)
	listing, err := w.Walk(t.Context(), p, options)
	testkit.Must(t, err)
	if !slices.IsSortedFunc(listing.Entries, func(a, b workspace.Entry) int { return strings.Compare(a.Path.String(), b.Path.String()) }) {
		t.Fatalf("not sorted: %v", listing.Entries)
	}
	return listing
}

// Pick gives one of its arguments.
func Pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }
