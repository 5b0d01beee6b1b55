package workspace

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/testkit"
	"paddock/internal/text"
)

var mixedSeed = flag.Uint64("seed", 7, "the seed of the long mixed run")

func restoring(name string) func(*Tx) error {
	return func(tx *Tx) error {
		_, err := tx.Restore(name, nil)
		return err
	}
}

func mustSave(t *testing.T, w *Workspace, name string) string {
	t.Helper()
	saved, err := w.SaveCheckpoint(t.Context(), name, nil)
	testkit.Must(t, err)
	return saved.Name
}

// shallowPath has so few values that operations keep meeting.
func shallowPath(random *rand.Rand) string {
	return pick(random, "", "", "a/", "b/", "a/b/") + pick(random, "a", "b", "c", "é f")
}

func anyContent(random *rand.Rand) string {
	return pick(random, "", "same", "same", "a\r\nb", "\xEF\xBB\xBFmarked\n", "\x00\xE9", fmt.Sprintln(random.Int()))
}

// stageAnything stages a few random operations. Many are refused, which stages nothing.
func stageAnything(random *rand.Rand, tx *Tx) {
	for range 1 + random.IntN(4) {
		name := shallowPath(random)
		var version text.HashPrefix
		if p, err := tx.View().Resolve(name); err == nil {
			if content, err := tx.View().ReadFile(p); err == nil {
				version = text.Sum(content).Prefix()
			}
		}
		switch random.IntN(8) {
		case 0:
			_ = tx.Delete(name, version, true)
		case 1, 2, 3:
			_ = tx.Move(name, shallowPath(random), version)
		case 4:
			_ = tx.MakeFolder(name)
		default:
			_ = tx.Write(name, version, constant(anyContent(random)))
		}
	}
}

func mixedSite(t *testing.T) *site {
	s := newSite(t, testkit.Files{"a/a": "same", "a/b/c": "a\r\nb", "b": "#!/bin/sh\n", "c/": ""})
	testkit.Symlink(t, s.root, "a/c", "../b")
	for name, mode := range map[string]fs.FileMode{"b": 0o755, "a/a": 0o600, "a/b": 0o750} {
		testkit.Must(t, os.Chmod(filepath.Join(s.root, name), mode))
	}
	return s
}

// One change in four is interrupted at a random step, and restores are among the changes.
func TestLongMixedRunIsUndoneByteForByte(t *testing.T) {
	random := rand.New(rand.NewPCG(*mixedSeed, 7))
	s := mixedSite(t)
	w := s.open(nil)
	trees, saved := []map[string]string{s.tree()}, map[string]map[string]string{}
	for len(trees) <= 200 {
		last := trees[len(trees)-1]
		if len(trees)%50 == 1 && len(saved) == len(trees)/50 {
			saved[mustSave(t, w, fmt.Sprint(len(saved)))] = last
		}
		writer := w
		if random.IntN(4) == 0 {
			writer = s.open((&faults{at: 1 + random.Int64N(25), lasting: true}).step)
		}
		tx, restored := writer.Begin(t.Context()), ""
		if random.IntN(20) == 0 {
			restored = fmt.Sprint(random.IntN(len(saved)))
			testkit.Must(t, restoring(restored)(tx))
		} else {
			stageAnything(random, tx)
		}
		receipt, err := tx.Commit()
		testkit.Must(t, w.Recover(t.Context()))
		switch now := s.tree(); {
		case err != nil || receipt.ID == "":
			if !maps.Equal(now, last) || err != nil && writer == w {
				t.Fatalf("change %d failed (%v) and left\n%v\nfrom\n%v", len(trees), err, now, last)
			}
		case restored != "" && !maps.Equal(filesOf(now), filesOf(saved[restored])):
			t.Fatalf("restored\n%v\nwant\n%v", now, saved[restored])
		default:
			trees = append(trees, now)
		}
	}
	w = s.open(nil)
	for i, want := range slices.Backward(trees[:len(trees)-1]) {
		mustCommit(t, w, undoing(""))
		if !maps.Equal(s.tree(), want) {
			t.Fatalf("undoing change %d gave\n%v\nwant\n%v\nfrom\n%v", i+1, s.tree(), want, trees[i+1])
		}
	}
	if _, err := w.Begin(t.Context()).Undo(""); !fault.Is(err, fault.NotFound) {
		t.Errorf("one undo too many: %v", err)
	}
}

// filesOf drops the modes of folders, which a restore sets only on those that it makes.
func filesOf(tree map[string]string) map[string]string {
	files := maps.Clone(tree)
	for name, description := range files {
		if strings.HasPrefix(description, "d") {
			files[name] = "folder"
		}
	}
	return files
}

func TestUndoOfANamedChangeAndOfAnUndo(t *testing.T) {
	s := newSite(t, testkit.Files{"a": "old", "b": "old"})
	w := s.open(nil)
	edit := func(name string) string {
		return mustCommit(t, w, func(tx *Tx) error { return tx.Edit(name, versionOf("old"), constant("new")) }).ID
	}
	expect := func(want string) {
		t.Helper()
		if got := testkit.Read(t, s.root, "a") + " " + testkit.Read(t, s.root, "b"); got != want {
			t.Fatalf("the files hold %q, want %q", got, want)
		}
	}
	first, _ := edit("a"), edit("b")
	undo := mustCommit(t, w, undoing(first)).ID
	expect("old new")
	if _, err := w.Begin(t.Context()).Undo(first); !fault.Is(err, fault.Stale) {
		t.Errorf("undoing twice: %v", err)
	}
	mustCommit(t, w, undoing(undo))
	expect("new new")
	mustCommit(t, w, undoing(""))
	expect("new old")
	mustCommit(t, w, undoing(""))
	expect("old old")
}

func TestFileTooLargeToEditIsRestored(t *testing.T) {
	content := strings.Repeat("0123456789abcdef", MaxFileBytes/16+1)
	s := newSite(t, testkit.Files{"big": content})
	w := s.open(nil)
	mustCommit(t, w, func(tx *Tx) error { return tx.Delete("big", versionOf(content), false) })
	tx := w.Begin(t.Context())
	testkit.Must(t, undoing("")(tx))
	if file, err := tx.View().Open(Path{rel: "big"}); err != nil || file.Size() != int64(len(content)) || file.Close() != nil {
		t.Fatalf("a script cannot read what it has brought back: %v", err)
	}
	if _, err := tx.Commit(); err != nil || testkit.Read(t, s.root, "big") != content {
		t.Fatalf("it did not come back: %v", err)
	}
}

func TestUndoAndRestoreNeverFollowALink(t *testing.T) {
	s, outside := newSite(t, testkit.Files{"dir/a": "old"}), testkit.TempDir(t)
	w := s.open(nil)
	mustSave(t, w, "start")
	mustCommit(t, w, func(tx *Tx) error { return tx.Delete("dir/a", versionOf("old"), false) })
	testkit.Must(t, os.Remove(filepath.Join(s.root, "dir")))
	testkit.Symlink(t, s.root, "dir", outside)
	if _, err := w.Begin(t.Context()).Undo(""); !fault.Is(err, fault.Conflict) {
		t.Errorf("undo: %v", err)
	}
	mustCommit(t, w, restoring("start"))
	if entries, _ := os.ReadDir(outside); len(entries) > 0 || testkit.Read(t, s.root, "dir/a") != "old" {
		t.Errorf("outside there is %v, and inside %v", entries, s.tree())
	}
}

func TestCheckpointSeesAWriteThatKeepsSizeAndTime(t *testing.T) {
	s := newSite(t, testkit.Files{"a": "one", "b": "", "c": "", ".env": "MARK_secret", ".gitignore": "*.log", "a.log": "MARK_ignored"})
	w, name := s.open(nil), filepath.Join(s.root, "a")
	first := mustSave(t, w, "")
	info, err := os.Stat(name)
	testkit.Must(t, err)
	testkit.Write(t, s.root, testkit.Files{"a": "two", "d/e": "", ".env": "MARK_secret 2", "b.log": ""})
	testkit.Must(t, os.Chtimes(name, info.ModTime(), info.ModTime()))
	testkit.Must(t, os.Remove(filepath.Join(s.root, "b")))

	changed, err := w.ChangedSince(t.Context(), first, nil)
	testkit.Must(t, err)
	var lines []string
	for _, file := range changed {
		lines = append(lines, string(file.Action)+" "+file.Path)
	}
	if want := []string{"modified a", "deleted b", "created d/e"}; !slices.Equal(lines, want) {
		t.Errorf("changed: %q, want %q", lines, want)
	}
	second := mustSave(t, w, "")
	for checkpoint, want := range map[string]string{first: "one", second: "two"} {
		mustCommit(t, w, restoring(checkpoint))
		if testkit.Read(t, s.root, "a") != want {
			t.Errorf("%s did not bring back %q", checkpoint, want)
		}
	}
	testkit.Must(t, filepath.WalkDir(s.state, func(name string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(name); bytes.Contains(content, []byte("MARK_")) {
			t.Errorf("%s holds a denied or ignored file", name)
		}
		if info, _ := entry.Info(); name != s.state && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
		return err
	}))
}

func TestSetAsideIgnoresPolicyAndTheCapAndCannotBeUndone(t *testing.T) {
	large := strings.Repeat("x", 1<<16)
	s := newSite(t, testkit.Files{".mcp.json": large, "sub/.git/config": "[core]", "sub/kept": ""})
	testkit.Symlink(t, s.root, "sub/.git/hooks", "../elsewhere")
	w := openAt(t, Options{Root: s.root, Writable: true, Sweep: true, Journal: &journal.Options{StateDir: s.state, MaxBytes: 1 << 13}})
	where, err := w.SetAside(t.Context(), []string{".mcp.json", "sub/.git/config", "sub/.git", "never-there"})
	testkit.Must(t, err)
	if !maps.Equal(s.tree(), testkit.Snapshot(t, testkit.Tree(t, testkit.Files{"sub/kept": ""}))) {
		t.Errorf("the tree is %v", s.tree())
	}
	for name, want := range map[string]string{".mcp.json": large, "sub/.git/config": "[core]", "sub/.git/hooks.link": "../elsewhere\n"} {
		if testkit.Read(t, where, name) != want {
			t.Errorf("%s was not kept", name)
		}
	}
	if _, err := w.Begin(t.Context()).Undo(s.history()[0].ID); !fault.Is(err, fault.Denied) || !strings.Contains(fault.From(err).Hint, where) {
		t.Errorf("undo: %v", err)
	}

	// With no journal to take it, the file still loses its name.
	testkit.Write(t, s.root, testkit.Files{".mcp.json": "{}"})
	_, err = s.open((&faults{at: 2, lasting: true}).step).SetAside(t.Context(), []string{".mcp.json"})
	if _, there := s.tree()[".mcp.json"]; there || err == nil {
		t.Errorf("%v, and the tree is %v", err, s.tree())
	}
}

func TestRestoreBringsBackTheWorktreesThatWereSaved(t *testing.T) {
	const mine, other = ".paddock-worktrees/mine", ".paddock-worktrees/other"
	s := newSite(t, testkit.Files{
		".paddock-worktrees/.gitignore": "*\n", mine + "/.git": "", mine + "/.gitignore": "*.log\n", mine + "/work": "old", other + "/work": "old",
	})
	w := s.open(nil)
	_, err := w.SaveCheckpoint(t.Context(), "start", nil, mine)
	testkit.Must(t, err)
	testkit.Write(t, s.root, testkit.Files{mine + "/a.log": "", other + "/work": "new"})
	want := s.tree()
	testkit.Write(t, s.root, testkit.Files{mine + "/work": "new", mine + "/added": "", mine + "/.gitignore": ""})
	mustCommit(t, w, restoring("start"))
	if !maps.Equal(s.tree(), want) {
		t.Errorf("got %v, want %v", s.tree(), want)
	}
}

func TestRestoreKnowsAFileByAnotherSpelling(t *testing.T) {
	s := newSite(t, testkit.Files{"same": "same", "edited": "old", "dir/inner": "old", "tracked": "old"})
	if _, err := os.Stat(filepath.Join(s.root, "SAME")); err != nil {
		t.Skip("skipped: this file system tells upper case from lower")
	}
	w, tracked := s.open(nil), func(*Listing) []string { return []string{"TRACKED"} }
	_, err := w.SaveCheckpoint(t.Context(), "start", tracked)
	testkit.Must(t, err)
	for _, name := range []string{"same", "edited", "dir"} {
		testkit.Must(t, os.Rename(filepath.Join(s.root, name), filepath.Join(s.root, "passing")))
		testkit.Must(t, os.Rename(filepath.Join(s.root, "passing"), filepath.Join(s.root, strings.ToUpper(name))))
	}
	testkit.Write(t, s.root, testkit.Files{"EDITED": "new", "DIR/inner": "new", "DIR/added": "", "tracked": "new"})
	mustCommit(t, w, func(tx *Tx) error {
		_, err := tx.Restore("start", tracked)
		return err
	})
	for name, want := range map[string]string{"same": "same", "edited": "old", "dir/inner": "old", "tracked": "old"} {
		if got := testkit.Read(t, s.root, name); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	if _, err := os.Stat(filepath.Join(s.root, "dir", "added")); err == nil {
		t.Error("a new file stayed")
	}
}
