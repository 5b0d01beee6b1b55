package workspace

import (
	"io"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/testkit"
)

// site is a workspace's folder with its state folder, on which processes come and go.
type site struct {
	t           *testing.T
	root, state string
}

func newSite(t *testing.T, files testkit.Files) *site {
	log.SetOutput(io.Discard) // recovery tells of each change that it takes back
	t.Cleanup(func() { log.SetOutput(os.Stderr) })
	return &site{t, testkit.Tree(t, files), testkit.TempDir(t)}
}

func (s *site) open(step func(string) error) *Workspace {
	return openAt(s.t, Options{Root: s.root, Writable: true, Sweep: true, Journal: &journal.Options{StateDir: s.state, Step: step}})
}

func (s *site) tree() map[string]string { return testkit.Snapshot(s.t, s.root) }

func (s *site) history() []*journal.Change {
	store, err := s.open(nil).Journal(s.t.Context())
	testkit.Must(s.t, err)
	changes, err := store.Changes()
	testkit.Must(s.t, err)
	return slices.Collect(changes)
}

// faults fails the step with a number. If lasting it fails all later ones too, which leaves the disk
// as the death of the process would.
type faults struct {
	at      int64
	lasting bool
	taken   atomic.Int64
}

func (f *faults) step(string) error {
	if n := f.taken.Add(1); n == f.at || f.lasting && n > f.at {
		return syscall.ENOSPC
	}
	return nil
}

func (f *faults) struck() bool { return f.taken.Load() >= f.at }

// recoverHaltingly recovers in processes that each die one step later than the last.
func (s *site) recoverHaltingly() {
	for at := int64(1); ; at++ {
		f := &faults{at: at, lasting: true}
		if err := s.open(f.step).Recover(s.t.Context()); !f.struck() {
			testkit.Must(s.t, err)
			return
		}
	}
}

func commit(t *testing.T, w *Workspace, stage func(*Tx) error) (*Receipt, error) {
	t.Helper()
	tx := w.Begin(t.Context())
	testkit.Must(t, stage(tx))
	return tx.Commit()
}

func mustCommit(t *testing.T, w *Workspace, stage func(*Tx) error) *Receipt {
	t.Helper()
	receipt, err := commit(t, w, stage)
	testkit.Must(t, err)
	return receipt
}

func undoing(id string) func(*Tx) error {
	return func(tx *Tx) error {
		_, err := tx.Undo(id)
		return err
	}
}

func awkwardSite(t *testing.T) *site {
	s := newSite(t, testkit.Files{
		"edited": "old", "left": "L", "right": "R", "twin1": "same", "twin2": "same",
		"gone/deep/file": "gone", "was-file": "file", "was-folder/in": "in", "moved/x": "x",
	})
	testkit.Symlink(t, s.root, "gone/link", "deep/file")
	testkit.Must(t, os.Chmod(filepath.Join(s.root, "edited"), 0o755))
	testkit.Must(t, os.Chmod(filepath.Join(s.root, "gone/deep"), 0o700))
	return s
}

// awkwardChange holds each thing that a change can do, with a swap and a chain of equal files.
func awkwardChange(tx *Tx) error {
	for _, err := range []error{
		tx.Edit("edited", versionOf("old"), constant("new")),
		tx.Write("made/deep/file", "", constant("made")),
		tx.Delete("gone", "", true),
		tx.Move("moved", "made/moved", ""),
		tx.Move("left", "spare", versionOf("L")), tx.Move("right", "left", versionOf("R")), tx.Move("spare", "right", versionOf("L")),
		tx.Move("twin2", "twin3", versionOf("same")), tx.Move("twin1", "twin2", versionOf("same")),
		tx.Delete("was-file", versionOf("file"), false), tx.Write("was-file/in", "", constant("now a folder")),
		tx.Delete("was-folder", "", true), tx.Write("was-folder", "", constant("now a file")),
	} {
		if err != nil {
			return err
		}
	}
	return nil
}

func TestFaultAtEveryStepLeavesChangeWholeOrAbsent(t *testing.T) {
	reference := awkwardSite(t)
	before := reference.tree()
	mustCommit(t, reference.open(nil), awkwardChange)
	after := reference.tree()

	for name, lasting := range map[string]bool{"one step fails": false, "the process dies": true} {
		t.Run(name, func(t *testing.T) {
			s, halfMade, at := awkwardSite(t), 0, int64(1)
			for ; ; at++ {
				s.state = testkit.TempDir(t)
				f := &faults{at: at, lasting: lasting}
				_, err := commit(t, s.open(f.step), awkwardChange)
				if found := s.tree(); !maps.Equal(found, before) && !maps.Equal(found, after) {
					halfMade++
					if !lasting && err != nil {
						t.Fatalf("step %d: a living process left the change half made: %v", at, err)
					}
				}
				s.recoverHaltingly()
				want, records := after, 1
				if err != nil {
					want, records = before, 0
				}
				if found := s.tree(); !maps.Equal(found, want) || len(s.history()) != records {
					t.Fatalf("step %d (%v): %d records and\n%v\nwant %d and\n%v", at, err, len(s.history()), found, records, want)
				}
				if err == nil {
					mustCommit(t, s.open(nil), undoing(""))
					if !maps.Equal(s.tree(), before) {
						t.Fatalf("step %d: undo gave\n%v\nwant\n%v", at, s.tree(), before)
					}
				}
				if !f.struck() {
					break
				}
			}
			t.Logf("%d steps, %d of which left work for recovery", at-1, halfMade)
			if at < 50 || lasting && halfMade < 30 {
				t.Error("too few steps were tried")
			}
		})
	}
}

// crashAt runs a change in a process that dies at the given rename in the workspace.
func (s *site) crashAt(rename int, stage func(*Tx) error) {
	var renames atomic.Int64
	_, err := commit(s.t, s.open(func(step string) error {
		if step == "rename" {
			renames.Add(1)
		}
		if renames.Load() >= int64(rename) {
			return syscall.EIO
		}
		return nil
	}), stage)
	if !fault.Is(err, fault.Unavailable) {
		s.t.Fatalf("the change ended with %v", err)
	}
}

func editThree(tx *Tx) error {
	for _, name := range []string{"a", "b", "c"} {
		if err := tx.Edit(name, versionOf("old"), constant("new")); err != nil {
			return err
		}
	}
	return nil
}

func TestRecoveryLeavesAndReportsWhatWasEditedSince(t *testing.T) {
	for _, edited := range []string{"a", "c"} { // one that the change had reached, and one that it had not
		s := newSite(t, testkit.Files{"a": "old", "b": "old", "c": "old"})
		s.crashAt(3, editThree)
		testkit.Write(t, s.root, testkit.Files{edited: "the user's"})
		var logged strings.Builder
		log.SetOutput(&logged)
		s.recoverHaltingly()

		want := testkit.Files{"a": "old", "b": "old", "c": "old", edited: "the user's"}
		if !maps.Equal(s.tree(), testkit.Snapshot(t, testkit.Tree(t, want))) {
			t.Errorf("after an edit of %s the tree is %v", edited, s.tree())
		}
		history := s.history()
		if len(history) != 1 || history[0].Outcome != journal.Interrupted || len(history[0].Entries) != 1 || history[0].Entries[0].Path != edited {
			t.Fatalf("history is %+v", history)
		}
		var kept strings.Builder
		if err := history[0].Entries[0].Content.CopyTo(&kept); err != nil || kept.String() != "old" {
			t.Errorf("the version before the change is %q, %v", kept.String(), err)
		}
		if !strings.Contains(logged.String(), "changed since: "+edited) {
			t.Errorf("the log has %q", logged.String())
		}
	}
}

func TestRecoveryKeepsAWholeChangeThatWasEditedSince(t *testing.T) {
	s := newSite(t, testkit.Files{"a": "old", "b": "old", "c": "old"})
	var swapped atomic.Bool
	mustCommit(t, s.open(func(step string) error {
		swapped.CompareAndSwap(false, step == "rename")
		if swapped.Load() && step != "rename" {
			return syscall.EIO
		}
		return nil
	}), editThree)
	testkit.Write(t, s.root, testkit.Files{"a": "the user's"})
	if history := s.history(); len(history) != 1 || history[0].Outcome != journal.Made || testkit.Read(t, s.root, "b") != "new" {
		t.Errorf("history is %+v, and the tree %v", history, s.tree())
	}
}

func TestRecoveryRescuesAMovedFileWhoseNameWasTaken(t *testing.T) {
	s := newSite(t, testkit.Files{"a": "only copy"})
	s.crashAt(2, func(tx *Tx) error { return tx.Move("a", "b", versionOf("only copy")) })
	testkit.Write(t, s.root, testkit.Files{"a": "the user's"})
	s.recoverHaltingly()
	rescued, _ := filepath.Glob(filepath.Join(s.root, rescuedPrefix+"*"))
	if len(rescued) != 1 || testkit.Read(t, "", rescued[0]) != "only copy" || testkit.Read(t, s.root, "a") != "the user's" {
		t.Errorf("the tree is %v", s.tree())
	}
}

func TestWriterSettlesWhatAnotherProcessLeft(t *testing.T) {
	s := newSite(t, testkit.Files{"a": "old", "b": "old", "c": "old"})
	survivor := s.open(nil)
	s.crashAt(2, editThree)
	mustCommit(t, survivor, func(tx *Tx) error { return tx.Write("d", "", constant("")) })
	if testkit.Read(t, s.root, "a") != "old" || len(s.tree()) != len(testkit.Snapshot(t, testkit.Tree(t, testkit.Files{"a": "", "b": "", "c": "", "d": ""}))) {
		t.Errorf("the tree is %v", s.tree())
	}
}

func TestRefusalOfEveryWriteDoesNotBlockLaterChanges(t *testing.T) {
	s := newSite(t, testkit.Files{"a": "old", "b": "old", "c": "old"})
	w := s.open(func(step string) error {
		if strings.HasPrefix(step, "journal") {
			return nil
		}
		return syscall.EROFS
	})
	if _, err := commit(t, w, editThree); err == nil || w.writer.journal.Busy() {
		t.Errorf("after %v the journal still has a change under way", err)
	}
}

func TestFailedChangeIsTakenBackWithNoJournal(t *testing.T) {
	s := awkwardSite(t)
	before := s.tree()
	for at := int64(1); ; at++ {
		w, f := openAt(t, Options{Root: s.root, Writable: true, Sweep: true}), &faults{at: at}
		w.writer.step = f.step
		if _, err := commit(t, w, awkwardChange); err == nil {
			return
		} else if !maps.Equal(s.tree(), before) {
			t.Fatalf("step %d (%v) left %v", at, err, s.tree())
		}
	}
}

func TestFaultAtEveryStepOfACheckpoint(t *testing.T) {
	s := awkwardSite(t)
	for at := int64(1); ; at++ {
		s.state = testkit.TempDir(t)
		f, want := &faults{at: at, lasting: true}, s.tree()
		_, _ = s.open(f.step).SaveCheckpoint(t.Context(), "one", nil) // it is there whole, or not at all
		w := s.open(nil)
		if _, err := w.SaveCheckpoint(t.Context(), "one", nil); err != nil && !fault.Is(err, fault.Conflict) {
			t.Fatalf("step %d: %v", at, err)
		}
		testkit.Must(t, os.RemoveAll(filepath.Join(s.root, "gone")))
		mustCommit(t, w, restoring("one"))
		if !maps.Equal(s.tree(), want) {
			t.Fatalf("step %d: restored %v", at, s.tree())
		}
		if !f.struck() {
			return
		}
	}
}
