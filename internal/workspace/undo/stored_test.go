package undo_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/text"
	"paddock/internal/workspace/txn"
)

// firstFormat lays out a journal that the first release wrote, with the tree as it then stood: a
// checkpoint, four changes, and a fifth that died before its last rename. Never write it anew.
func firstFormat(t *testing.T) (s *site.Site, dir string) {
	s = site.New(t, testkit.Files{"a": "new", "b": "new", "c": "old", ".paddock-tmp-779b5f28-2-new": "new", "bin/run.sh": "echo\r\n"})
	testkit.Must(t, os.Chmod(filepath.Join(s.Root, "bin/run.sh"), 0o755))
	return s, layOutJournal(t, s, "v1")
}

func layOutJournal(t *testing.T, s *site.Site, fixture string) (dir string) {
	sum := sha256.Sum256([]byte(s.Root))
	dir = filepath.Join(s.State, "journal", fmt.Sprintf("%x", sum[:12]))
	testkit.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(testkit.RepoRoot(t), "testdata", "journal", fixture))))
	testkit.Must(t, os.MkdirAll(filepath.Join(dir, "changes"), 0o700)) // Git keeps no empty folder
	return dir
}

func TestFirstFormatStillOpens(t *testing.T) {
	start := testkit.Tree(t, testkit.Files{"a": "old", "b": "old", "c": "old", "run.sh": "echo\r\n", "docs/é.md": "text\n"})
	testkit.Symlink(t, start, "docs/link", "é.md")
	for name, mode := range map[string]os.FileMode{"a": 0o644, "b": 0o644, "c": 0o644, "run.sh": 0o755, "docs": 0o755, "docs/é.md": 0o644} {
		testkit.Must(t, os.Chmod(filepath.Join(start, name), mode))
	}
	for way, steps := range map[string][]func(*txn.Tx) error{"undo": {site.Undoing(""), site.Undoing("")}, "restore": {site.Restoring("start")}} {
		s, _ := firstFormat(t)
		testkit.Must(t, os.Chmod(filepath.Join(s.Root, "c"), 0o644))
		var tools []string
		for _, change := range s.History() {
			tools = append(tools, change.Tool)
		}
		if got := strings.Join(tools, " "); got != "fs_history fs_write fs_move fs_delete" {
			t.Errorf("the history is %q", got)
		}
		for _, step := range steps {
			site.MustCommit(t, s.Open(nil), step)
		}
		if !maps.Equal(s.Tree(), testkit.Snapshot(t, start)) {
			t.Errorf("%s gave %v", way, s.Tree())
		}
	}
}

// The fixture has one change of format 2, which deleted a file and moved a branch. Never write it anew.
func TestChangeWithGitStillOpens(t *testing.T) {
	s := site.New(t, nil)
	layOutJournal(t, s, "v3")
	held := func(text string) journal.Held { return journal.Held{Exists: true, Text: text} }
	a, b, head := strings.Repeat("a", 40), strings.Repeat("b", 40), held("ref: refs/heads/main\n")
	want := journal.GitChange{
		Top: ".", GitDir: "/home/me/app/.git", CommonDir: "/home/me/app/.git", IndexWas: text.Sum([]byte("index")),
		Files: []journal.Value{
			{Name: "HEAD", Before: head, After: head}, {Name: "MERGE_MODE", Before: held("")},
			{Name: "refs/heads/main", Before: held(a + "\n"), After: held(b + "\n")},
		},
		Index: []journal.Value{{Name: "gone", Before: held("100644 " + a + " 0 -\n")}},
	}
	change := s.History()[0]
	if !reflect.DeepEqual(change.Git, []journal.GitChange{want}) {
		t.Fatalf("the change is %+v", change)
	}
	var saved strings.Builder
	if err := change.Entries[0].Content.CopyTo(&saved); err != nil || saved.String() != "old\n" {
		t.Errorf("it has saved %q: %v", saved.String(), err)
	}
	if err := site.Undoing("")(txn.Begin(t.Context(), s.Open(nil))); !fault.Is(err, fault.Denied) {
		t.Errorf("an undo of the files alone gave %v", err)
	}
}

func TestDamagedOrNewerJournalIsReportedAndLeftUntouched(t *testing.T) {
	replace := func(old, with string) func(string) string {
		return func(content string) string { return strings.Replace(content, old, with, 1) }
	}
	cut := func(bytes int) func(string) string {
		return func(content string) string { return content[:len(content)-bytes] }
	}
	write := func(tx *txn.Tx) error { return tx.Write("fresh", "", site.Constant("")) }
	for _, c := range []struct {
		name, files string
		spoil       func(string) string
		use         func(*txn.Tx) error
		says        string
	}{
		{"newer journal", "format", replace("journal 1", "journal 2"), write, "newer Paddock"},
		{"garbled format", "format", replace("paddock", "\x00\x00"), write, "damaged"},
		{"newer change under way", "pending", replace("change 1", "change 3"), write, "newer Paddock"},
		{"change under way cut short", "pending", cut(60), write, "damaged"},
		{"its content changed", "pending", replace("oldoldold", "OLDoldold"), write, "damaged"},
		{"flipped record", "changes/*", replace("fs_", "FS_"), site.Undoing(""), "damaged"},
		{"newer record", "changes/*", replace("change 1", "change 3"), site.Undoing(""), "newer Paddock"},
		{"changed content", "changes/*", replace("text\n", "TEXT\n"), site.Undoing("a993df98"), "damaged"},
		{"checkpoint cut short", "checkpoints/*", cut(1), site.Restoring("start"), "damaged"},
		{"changed pack", "packs/*", replace("text\n", "TEXT\n"), site.Restoring("start"), "damaged"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, dir := firstFormat(t)
			if strings.Contains(c.files, "/") {
				s.History() // settles the change under way
			}
			names, _ := filepath.Glob(filepath.Join(dir, c.files))
			for _, name := range names {
				testkit.Must(t, os.WriteFile(name, []byte(c.spoil(testkit.Read(t, "", name))), 0o600))
			}
			tree, stored := s.Tree(), testkit.Snapshot(t, dir)
			tx := txn.Begin(t.Context(), s.Open(nil))
			err := c.use(tx)
			if err == nil {
				_, err = tx.Commit()
			}
			if !fault.Is(err, fault.Unavailable) || !strings.Contains(err.Error(), c.says) || !strings.Contains(err.Error(), dir) {
				t.Errorf("the error is %v", err)
			}
			if !maps.Equal(s.Tree(), tree) || !maps.Equal(testkit.Snapshot(t, dir), stored) {
				t.Errorf("the tree is now %v, and the journal %v", s.Tree(), testkit.Snapshot(t, dir))
			}
		})
	}
}
