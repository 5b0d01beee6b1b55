package undo_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
	"paddock/internal/workspace/undo"
)

// script stands for one that runs programs: the test's own writes are theirs.
type script struct {
	t          *testing.T
	w          *workspace.Workspace
	checkpoint string
	own        []string
}

func startScript(t *testing.T, w *workspace.Workspace) *script {
	return &script{t: t, w: w, checkpoint: mustSave(t, w, "")}
}

func (s *script) commit(stage func(*txn.Tx) error) {
	s.own = append(s.own, site.MustCommit(s.t, s.w, stage).ID)
}

func (s *script) record(w *workspace.Workspace) (*txn.Receipt, error) {
	return undo.Record(txn.WithAuthor(s.t.Context(), txn.Author{Tool: "sh"}), w, s.checkpoint, s.own, true)
}

func (s *script) expect(want ...string) *txn.Receipt {
	s.t.Helper()
	receipt, err := s.record(s.w)
	testkit.Must(s.t, err)
	var got []string
	for _, file := range receipt.Files {
		got = append(got, strings.TrimSpace(fmt.Sprint(file.Action, " ", file.Path, " ", file.From)))
	}
	if !slices.Equal(got, want) || (receipt.ID == "") != (len(want) == 0) {
		s.t.Fatalf("change %q has %q, want %q", receipt.ID, got, want)
	}
	return receipt
}

func replacing(name, content string) func(*txn.Tx) error {
	return func(tx *txn.Tx) error {
		return tx.Replace(name, txn.Content{Kind: workspace.Regular, Data: []byte(content)})
	}
}

func removing(name string) func(*txn.Tx) error {
	return func(tx *txn.Tx) error { return tx.Replace(name, txn.Content{}) }
}

func expectUndo(t *testing.T, s *site.Site, want map[string]string) {
	t.Helper()
	site.MustCommit(t, s.Open(nil), site.Undoing(""))
	if !maps.Equal(s.Tree(), want) {
		t.Fatalf("the undo gave\n%v\nwant\n%v", s.Tree(), want)
	}
}

// writeAnything is a program. Many of its steps fail, which changes nothing.
func writeAnything(random *rand.Rand, root string) {
	for range random.IntN(4) {
		switch name := filepath.Join(root, shallowPath(random)); random.IntN(8) {
		case 0:
			_ = os.RemoveAll(name)
		case 1:
			_ = os.Rename(name, filepath.Join(root, shallowPath(random)))
		case 2:
			_ = os.Mkdir(name, 0o755)
		case 3:
			_ = os.Symlink("nowhere", name)
		case 4:
			if info, err := os.Lstat(name); err == nil && info.Mode().IsRegular() {
				_ = os.Chmod(name, info.Mode()^0o100)
			}
		default:
			if info, err := os.Lstat(name); err != nil || info.Mode().IsRegular() {
				_ = os.WriteFile(name, []byte(anyContent(random)), 0o644)
			}
		}
	}
}

func TestAnyScriptIsOneUndo(t *testing.T) {
	random := rand.New(rand.NewPCG(*mixedSeed, 8))
	s := mixedSite(t)
	w := s.Open(nil)
	for round := range 150 {
		before, records, run := s.Tree(), len(s.History()), startScript(t, w)
		for range 1 + random.IntN(3) {
			run.commit(func(tx *txn.Tx) error { stageAnything(random, tx); return nil })
			writeAnything(random, s.Root)
		}
		after := s.Tree()
		receipt, err := run.record(w)
		testkit.Must(t, err)
		history := s.History()
		if maps.Equal(filesOf(before), filesOf(after)) {
			if receipt.ID != "" || len(history) != records {
				t.Fatalf("round %d changed nothing, and left %+v", round, history[0])
			}
			continue
		}
		if len(history) != records+1 || history[0].ID != receipt.ID || history[0].Tool != "sh" || !maps.Equal(s.Tree(), after) {
			t.Fatalf("round %d left %d records, the last %+v", round, len(history)-records, history[0])
		}
		id := ""
		for _, want := range []map[string]string{before, after} {
			id = site.MustCommit(t, w, site.Undoing(id)).ID
			if !maps.Equal(filesOf(s.Tree()), filesOf(want)) {
				t.Fatalf("round %d: undoing %+v gave\n%v\nwant\n%v", round, history[0], s.Tree(), want)
			}
		}
	}
}

func TestScriptsIgnoredFilesComeBackAndItsProgramsScratchDoesNot(t *testing.T) {
	s := site.New(t, testkit.Files{
		".gitignore": "*.log\n", "a.log": "old", "b.log": "moved", "sub/.gitignore": "out/\n", "sub/out/x": "built", "venv/.gitignore": "*\n", "venv/lib": "lib",
	})
	before, run := s.Tree(), startScript(t, s.Open(nil))
	testkit.Write(t, s.Root, testkit.Files{"scratch": "made", "draft": "made"})
	run.commit(replacing("a.log", "new"))
	run.commit(removing("sub"))
	run.commit(removing("scratch"))
	run.commit(func(tx *txn.Tx) error { return tx.Move("draft", "final", site.VersionOf("made")) })
	run.commit(func(tx *txn.Tx) error { return tx.Move("b.log", "c.log", site.VersionOf("moved")) })
	run.commit(func(tx *txn.Tx) error { return tx.Move("venv", "old", "") })
	run.expect("modified a.log", "moved c.log b.log", "created final", "moved old/.gitignore venv/.gitignore", "moved old/lib venv/lib",
		"deleted sub/.gitignore", "deleted sub/out/x")
	expectUndo(t, s, before)
}

func TestScriptThatLeavesOnlyACacheIsNoChange(t *testing.T) {
	s := site.New(t, nil)
	run := startScript(t, s.Open(nil))
	run.commit(replacing("try.py", ""))
	testkit.Write(t, s.Root, testkit.Files{".cache/.gitignore": "*\n", ".cache/x": ""})
	run.commit(removing("try.py"))
	run.expect()
	if history := s.History(); len(history) > 0 {
		t.Errorf("the journal has %+v", history[0])
	}
}

func TestOtherChangesDuringAScriptStayTheirOwn(t *testing.T) {
	s := site.New(t, testkit.Files{"mine": "0", "theirs": "0", "both": "0"})
	trees, run := []map[string]string{s.Tree()}, startScript(t, s.Open(nil))
	run.commit(func(tx *txn.Tx) error { testkit.Must(t, replacing("both", "1")(tx)); return replacing("new", "1")(tx) })
	site.MustCommit(t, s.Open(nil), func(tx *txn.Tx) error {
		testkit.Must(t, replacing("both", "2")(tx))
		return replacing("theirs", "2")(tx)
	})
	testkit.Write(t, s.Root, testkit.Files{"mine": "3"})
	run.expect("modified mine", "created new")
	for _, files := range []testkit.Files{{"mine": "0", "theirs": "0", "both": "1"}, {"mine": "0", "theirs": "2", "both": "2"}} {
		trees = append(trees, testkit.Snapshot(t, testkit.Tree(t, files)))
	}
	for _, want := range slices.Backward(trees) {
		expectUndo(t, s, want)
	}
}

func TestScriptsReceiptIsMasked(t *testing.T) {
	secret := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	s := site.New(t, testkit.Files{"conf": "token = " + secret + "\n", "gone": "1\n2\n"})
	run := startScript(t, s.Open(nil))
	testkit.Write(t, s.Root, testkit.Files{"conf": "token = " + secret + "\nmore\n"})
	testkit.Must(t, os.Remove(filepath.Join(s.Root, "gone")))
	files := run.expect("modified conf", "deleted gone").Files
	conf := files[0]
	if shown := string(conf.Before) + string(conf.After); strings.Contains(shown, secret) || strings.Count(shown, "token = ") != 2 ||
		conf.Hash != text.Sum(conf.After) || files[1].Lines != 2 {
		t.Errorf("%q, then %q, and %d lines", conf.Before, conf.After, files[1].Lines)
	}
}

func TestEffectTooLargeForTheJournalLeavesTheOwnChanges(t *testing.T) {
	s := site.New(t, testkit.Files{"big": strings.Repeat("x", 600<<10)})
	w := site.Open(t, workspace.Options{Root: s.Root, Writable: true, Journal: &journal.Options{StateDir: s.State, MaxBytes: 1 << 20}})
	before, run := s.Tree(), startScript(t, w)
	run.commit(replacing("a", ""))
	testkit.Must(t, os.Remove(filepath.Join(s.Root, "big")))
	if _, err := run.record(w); !fault.Is(err, fault.TooLarge) || s.History()[0].ID != run.own[0] {
		t.Fatalf("%v, and the journal has %+v", err, s.History())
	}
	site.MustCommit(t, s.Open(nil), site.Restoring(run.checkpoint))
	if !maps.Equal(s.Tree(), before) {
		t.Errorf("the checkpoint gave %v", s.Tree())
	}
}

func TestKillWhileRecordingLosesNothing(t *testing.T) {
	for at := int64(1); ; at++ {
		s := site.New(t, testkit.Files{".gitignore": "*.log\n", "a.log": "old", "b": "old"})
		before, run := s.Tree(), startScript(t, s.Open(nil))
		run.commit(replacing("a.log", "new"))
		run.commit(replacing("c", "new"))
		testkit.Write(t, s.Root, testkit.Files{"b": "new"})
		after, faults := s.Tree(), &site.Faults{At: at, Lasting: true}
		_, err := run.record(s.Open(faults.Step))
		history := s.History()
		if !maps.Equal(s.Tree(), after) || err == nil && len(history) != 1 {
			t.Fatalf("step %d: %v, %d records, and the tree is %v", at, err, len(history), s.Tree())
		}
		if history[0].Tool != "sh" {
			site.MustCommit(t, run.w, site.Undoing(run.own[0]))
			site.MustCommit(t, run.w, site.Restoring(run.checkpoint))
		} else {
			site.MustCommit(t, run.w, site.Undoing(""))
		}
		if !maps.Equal(s.Tree(), before) {
			t.Fatalf("step %d: going back gave %v", at, s.Tree())
		}
		if !faults.Struck() {
			return
		}
	}
}

func TestAScriptWithNoProgramLeavesOutWhatTheUserSavedMeanwhile(t *testing.T) {
	random := rand.New(rand.NewPCG(*mixedSeed, 9))
	s := mixedSite(t)
	w := s.Open(nil)
	for round := range 20 {
		mine := testkit.Files{"mine.txt": fmt.Sprintln(round)}
		run := startScript(t, w)
		testkit.Write(t, s.Root, mine)
		before := s.Tree()
		for range 2 {
			run.commit(func(tx *txn.Tx) error { stageAnything(random, tx); return nil })
		}
		receipt, err := undo.Record(t.Context(), w, run.checkpoint, run.own, false)
		testkit.Must(t, err)
		if receipt.ID != "" {
			site.MustCommit(t, w, site.Undoing(receipt.ID))
		}
		if got := filesOf(s.Tree()); !maps.Equal(got, filesOf(before)) {
			t.Fatalf("round %d: the undo gave\n%v\nwant\n%v", round, got, filesOf(before))
		}
	}
}
