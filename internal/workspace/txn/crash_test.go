package txn_test

import (
	"log"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/txn"
	"paddock/internal/workspace/undo"
)

func awkwardSite(t *testing.T) *site.Site {
	s := site.New(t, testkit.Files{
		"edited": "old", "left": "L", "right": "R", "twin1": "same", "twin2": "same",
		"gone/deep/file": "gone", "was-file": "file", "was-folder/in": "in", "moved/x": "x",
	})
	testkit.Symlink(t, s.Root, "gone/link", "deep/file")
	testkit.Must(t, os.Chmod(filepath.Join(s.Root, "edited"), 0o755))
	testkit.Must(t, os.Chmod(filepath.Join(s.Root, "gone/deep"), 0o700))
	return s
}

// awkwardChange holds each thing that a change can do, with a swap and a chain of equal files.
func awkwardChange(tx *txn.Tx) error {
	for _, err := range []error{
		tx.Edit("edited", site.VersionOf("old"), site.Constant("new")),
		tx.Write("made/deep/file", "", site.Constant("made")),
		tx.Delete("gone", "", true),
		tx.Move("moved", "made/moved", ""),
		tx.Move("left", "spare", site.VersionOf("L")), tx.Move("right", "left", site.VersionOf("R")), tx.Move("spare", "right", site.VersionOf("L")),
		tx.Move("twin2", "twin3", site.VersionOf("same")), tx.Move("twin1", "twin2", site.VersionOf("same")),
		tx.Delete("was-file", site.VersionOf("file"), false), tx.Write("was-file/in", "", site.Constant("now a folder")),
		tx.Delete("was-folder", "", true), tx.Write("was-folder", "", site.Constant("now a file")),
	} {
		if err != nil {
			return err
		}
	}
	return nil
}

func TestFaultAtEveryStepLeavesChangeWholeOrAbsent(t *testing.T) {
	reference := awkwardSite(t)
	before := reference.Tree()
	site.MustCommit(t, reference.Open(nil), awkwardChange)
	after := reference.Tree()

	for name, lasting := range map[string]bool{"one step fails": false, "the process dies": true} {
		t.Run(name, func(t *testing.T) {
			s, halfMade, at := awkwardSite(t), 0, int64(1)
			for ; ; at++ {
				s.State = testkit.TempDir(t)
				f := &site.Faults{At: at, Lasting: lasting}
				_, err := site.Commit(t, s.Open(f.Step), awkwardChange)
				if found := s.Tree(); !maps.Equal(found, before) && !maps.Equal(found, after) {
					halfMade++
					if !lasting && err != nil {
						t.Fatalf("step %d: a living process left the change half made: %v", at, err)
					}
				}
				s.RecoverHaltingly()
				want, records := after, 1
				if err != nil {
					want, records = before, 0
				}
				if found := s.Tree(); !maps.Equal(found, want) || len(s.History()) != records {
					t.Fatalf("step %d (%v): %d records and\n%v\nwant %d and\n%v", at, err, len(s.History()), found, records, want)
				}
				if err == nil {
					site.MustCommit(t, s.Open(nil), site.Undoing(""))
					if !maps.Equal(s.Tree(), before) {
						t.Fatalf("step %d: undo gave\n%v\nwant\n%v", at, s.Tree(), before)
					}
				}
				if !f.Struck() {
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
func crashAt(t *testing.T, s *site.Site, rename int, stage func(*txn.Tx) error) {
	var renames atomic.Int64
	_, err := site.Commit(t, s.Open(func(step string) error {
		if step == "rename" {
			renames.Add(1)
		}
		if renames.Load() >= int64(rename) {
			return syscall.EIO
		}
		return nil
	}), stage)
	if !fault.Is(err, fault.Unavailable) {
		t.Fatalf("the change ended with %v", err)
	}
}

func editThree(tx *txn.Tx) error {
	for _, name := range []string{"a", "b", "c"} {
		if err := tx.Edit(name, site.VersionOf("old"), site.Constant("new")); err != nil {
			return err
		}
	}
	return nil
}

func TestRecoveryLeavesAndReportsWhatWasEditedSince(t *testing.T) {
	for _, edited := range []string{"a", "c"} { // one that the change had reached, and one that it had not
		s := site.New(t, testkit.Files{"a": "old", "b": "old", "c": "old"})
		crashAt(t, s, 3, editThree)
		testkit.Write(t, s.Root, testkit.Files{edited: "the user's"})
		var logged strings.Builder
		log.SetOutput(&logged)
		s.RecoverHaltingly()

		want := testkit.Files{"a": "old", "b": "old", "c": "old", edited: "the user's"}
		if !maps.Equal(s.Tree(), testkit.Snapshot(t, testkit.Tree(t, want))) {
			t.Errorf("after an edit of %s the tree is %v", edited, s.Tree())
		}
		history := s.History()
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
	s := site.New(t, testkit.Files{"a": "old", "b": "old", "c": "old"})
	var swapped atomic.Bool
	site.MustCommit(t, s.Open(func(step string) error {
		swapped.CompareAndSwap(false, step == "rename")
		if swapped.Load() && step != "rename" {
			return syscall.EIO
		}
		return nil
	}), editThree)
	testkit.Write(t, s.Root, testkit.Files{"a": "the user's"})
	if history := s.History(); len(history) != 1 || history[0].Outcome != journal.Made || testkit.Read(t, s.Root, "b") != "new" {
		t.Errorf("history is %+v, and the tree %v", history, s.Tree())
	}
}

func TestRecoveryRescuesAMovedFileWhoseNameWasTaken(t *testing.T) {
	s := site.New(t, testkit.Files{"a": "only copy"})
	crashAt(t, s, 2, func(tx *txn.Tx) error { return tx.Move("a", "b", site.VersionOf("only copy")) })
	testkit.Write(t, s.Root, testkit.Files{"a": "the user's"})
	s.RecoverHaltingly()
	rescued, _ := filepath.Glob(filepath.Join(s.Root, "paddock-rescued-*"))
	if len(rescued) != 1 || testkit.Read(t, "", rescued[0]) != "only copy" || testkit.Read(t, s.Root, "a") != "the user's" {
		t.Errorf("the tree is %v", s.Tree())
	}
}

func TestWriterSettlesWhatAnotherProcessLeft(t *testing.T) {
	s := site.New(t, testkit.Files{"a": "old", "b": "old", "c": "old"})
	survivor := s.Open(nil)
	crashAt(t, s, 2, editThree)
	site.MustCommit(t, survivor, func(tx *txn.Tx) error { return tx.Write("d", "", site.Constant("")) })
	if testkit.Read(t, s.Root, "a") != "old" || len(s.Tree()) != len(testkit.Snapshot(t, testkit.Tree(t, testkit.Files{"a": "", "b": "", "c": "", "d": ""}))) {
		t.Errorf("the tree is %v", s.Tree())
	}
}

func TestRefusalOfEveryWriteDoesNotBlockLaterChanges(t *testing.T) {
	s := site.New(t, testkit.Files{"a": "old", "b": "old", "c": "old"})
	w := s.Open(func(step string) error {
		if strings.HasPrefix(step, "journal") {
			return nil
		}
		return syscall.EROFS
	})
	if _, err := site.Commit(t, w, editThree); err == nil || rawfs.Of(w).Writer.Journal.Busy() {
		t.Errorf("after %v the journal still has a change under way", err)
	}
}

func TestFailedChangeIsRolledBackWithNoJournal(t *testing.T) {
	s := awkwardSite(t)
	before := s.Tree()
	for at := int64(1); ; at++ {
		w, f := site.Open(t, workspace.Options{Root: s.Root, Writable: true, Sweep: true}), &site.Faults{At: at}
		rawfs.Of(w).Writer.Inject = f.Step
		if _, err := site.Commit(t, w, awkwardChange); err == nil {
			return
		} else if !maps.Equal(s.Tree(), before) {
			t.Fatalf("step %d (%v) left %v", at, err, s.Tree())
		}
	}
}

func TestFaultAtEveryStepOfACheckpoint(t *testing.T) {
	s := awkwardSite(t)
	for at := int64(1); ; at++ {
		s.State = testkit.TempDir(t)
		f, want := &site.Faults{At: at, Lasting: true}, s.Tree()
		_, _ = undo.Save(t.Context(), s.Open(f.Step), "one") // it is there whole, or not at all
		w := s.Open(nil)
		if _, err := undo.Save(t.Context(), w, "one"); err != nil && !fault.Is(err, fault.Conflict) {
			t.Fatalf("step %d: %v", at, err)
		}
		testkit.Must(t, os.RemoveAll(filepath.Join(s.Root, "gone")))
		site.MustCommit(t, w, site.Restoring("one"))
		if !maps.Equal(s.Tree(), want) {
			t.Fatalf("step %d: restored %v", at, s.Tree())
		}
		if !f.Struck() {
			return
		}
	}
}
