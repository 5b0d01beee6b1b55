package undo_test

import (
	"bytes"
	"context"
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
	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/txn"
	"paddock/internal/workspace/undo"
)

var mixedSeed = flag.Uint64("seed", 7, "the seed of the long mixed run")

func mustSave(t *testing.T, w *workspace.Workspace, name string) string {
	t.Helper()
	saved, err := undo.Save(t.Context(), w, name)
	testkit.Must(t, err)
	return saved.Name
}

// shallowPath has so few values that operations keep meeting.
func shallowPath(random *rand.Rand) string {
	return site.Pick(random, "", "", "a/", "b/", "a/b/") + site.Pick(random, "a", "b", "c", "é f")
}

func anyContent(random *rand.Rand) string {
	return site.Pick(random, "", "same", "same", "a\r\nb", "\xEF\xBB\xBFmarked\n", "\x00\xE9", fmt.Sprintln(random.Int()))
}

// stageAnything stages a few random operations. Many are refused, which stages nothing.
func stageAnything(random *rand.Rand, tx *txn.Tx) {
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
			_ = tx.Write(name, version, site.Constant(anyContent(random)))
		}
	}
}

func mixedSite(t *testing.T) *site.Site {
	s := site.New(t, testkit.Files{"a/a": "same", "a/b/c": "a\r\nb", "b": "#!/bin/sh\n", "c/": ""})
	testkit.Symlink(t, s.Root, "a/c", "../b")
	for name, mode := range map[string]fs.FileMode{"b": 0o755, "a/a": 0o600, "a/b": 0o750} {
		testkit.Must(t, os.Chmod(filepath.Join(s.Root, name), mode))
	}
	return s
}

// One change in four is interrupted at a random step, and restores are among the changes.
func TestLongMixedRunIsUndoneByteForByte(t *testing.T) {
	random := rand.New(rand.NewPCG(*mixedSeed, 7))
	s := mixedSite(t)
	w := s.Open(nil)
	trees, saved := []map[string]string{s.Tree()}, map[string]map[string]string{}
	for len(trees) <= 200 {
		last := trees[len(trees)-1]
		if len(trees)%50 == 1 && len(saved) == len(trees)/50 {
			saved[mustSave(t, w, fmt.Sprint(len(saved)))] = last
		}
		writer := w
		if random.IntN(4) == 0 {
			writer = s.Open((&site.Faults{At: 1 + random.Int64N(25), Lasting: true}).Step)
		}
		tx, restored := txn.Begin(t.Context(), writer), ""
		if random.IntN(20) == 0 {
			restored = fmt.Sprint(random.IntN(len(saved)))
			testkit.Must(t, site.Restoring(restored)(tx))
		} else {
			stageAnything(random, tx)
		}
		receipt, err := tx.Commit()
		testkit.Must(t, txn.Recover(t.Context(), w))
		switch now := s.Tree(); {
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
	w = s.Open(nil)
	for i, want := range slices.Backward(trees[:len(trees)-1]) {
		site.MustCommit(t, w, site.Undoing(""))
		if !maps.Equal(s.Tree(), want) {
			t.Fatalf("undoing change %d gave\n%v\nwant\n%v\nfrom\n%v", i+1, s.Tree(), want, trees[i+1])
		}
	}
	if _, err := undo.Change(t.Context(), txn.Begin(t.Context(), w), ""); !fault.Is(err, fault.NotFound) {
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
	s := site.New(t, testkit.Files{"a": "old", "b": "old"})
	w := s.Open(nil)
	edit := func(name string) string {
		return site.MustCommit(t, w, func(tx *txn.Tx) error { return tx.Edit(name, site.VersionOf("old"), site.Constant("new")) }).ID
	}
	expect := func(want string) {
		t.Helper()
		if got := testkit.Read(t, s.Root, "a") + " " + testkit.Read(t, s.Root, "b"); got != want {
			t.Fatalf("the files hold %q, want %q", got, want)
		}
	}
	first, _ := edit("a"), edit("b")
	undone := site.MustCommit(t, w, site.Undoing(first)).ID
	expect("old new")
	if _, err := undo.Change(t.Context(), txn.Begin(t.Context(), w), first); !fault.Is(err, fault.Stale) {
		t.Errorf("undoing twice: %v", err)
	}
	site.MustCommit(t, w, site.Undoing(undone))
	expect("new new")
	site.MustCommit(t, w, site.Undoing(""))
	expect("new old")
	site.MustCommit(t, w, site.Undoing(""))
	expect("old old")
}

func TestFileTooLargeToEditIsRestored(t *testing.T) {
	content := strings.Repeat("0123456789abcdef", workspace.MaxFileBytes/16+1)
	s := site.New(t, testkit.Files{"big": content})
	w := s.Open(nil)
	site.MustCommit(t, w, func(tx *txn.Tx) error { return tx.Delete("big", site.VersionOf(content), false) })
	tx := txn.Begin(t.Context(), w)
	testkit.Must(t, site.Undoing("")(tx))
	if file, err := tx.View().Open(rawfs.PathOf("big")); err != nil || file.Size() != int64(len(content)) || file.Close() != nil {
		t.Fatalf("a script cannot read what it has brought back: %v", err)
	}
	if _, err := tx.Commit(); err != nil || testkit.Read(t, s.Root, "big") != content {
		t.Fatalf("it did not come back: %v", err)
	}
}

func TestUndoAndRestoreNeverFollowALink(t *testing.T) {
	s, outside := site.New(t, testkit.Files{"dir/a": "old"}), testkit.TempDir(t)
	w := s.Open(nil)
	mustSave(t, w, "start")
	site.MustCommit(t, w, func(tx *txn.Tx) error { return tx.Delete("dir/a", site.VersionOf("old"), false) })
	testkit.Must(t, os.Remove(filepath.Join(s.Root, "dir")))
	testkit.Symlink(t, s.Root, "dir", outside)
	if _, err := undo.Change(t.Context(), txn.Begin(t.Context(), w), ""); !fault.Is(err, fault.Conflict) {
		t.Errorf("undo: %v", err)
	}
	site.MustCommit(t, w, site.Restoring("start"))
	if entries, _ := os.ReadDir(outside); len(entries) > 0 || testkit.Read(t, s.Root, "dir/a") != "old" {
		t.Errorf("outside there is %v, and inside %v", entries, s.Tree())
	}
}

func TestCheckpointSeesAWriteThatKeepsSizeAndTime(t *testing.T) {
	s := site.New(t, testkit.Files{"a": "one", "b": "", "c": "", ".env": "MARK_secret", ".gitignore": "*.log", "a.log": "MARK_ignored"})
	w, name := s.Open(nil), filepath.Join(s.Root, "a")
	first := mustSave(t, w, "")
	info, err := os.Stat(name)
	testkit.Must(t, err)
	testkit.Write(t, s.Root, testkit.Files{"a": "two", "d/e": "", ".env": "MARK_secret 2", "b.log": ""})
	testkit.Must(t, os.Chtimes(name, info.ModTime(), info.ModTime()))
	testkit.Must(t, os.Remove(filepath.Join(s.Root, "b")))

	changed, err := undo.ChangedSince(t.Context(), w, first)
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
		site.MustCommit(t, w, site.Restoring(checkpoint))
		if testkit.Read(t, s.Root, "a") != want {
			t.Errorf("%s did not bring back %q", checkpoint, want)
		}
	}
	testkit.Must(t, filepath.WalkDir(s.State, func(name string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(name); bytes.Contains(content, []byte("MARK_")) {
			t.Errorf("%s holds a denied or ignored file", name)
		}
		if info, _ := entry.Info(); name != s.State && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
		return err
	}))
}

func TestRestoreBringsBackTheWorktreesThatWereSaved(t *testing.T) {
	const mine, other = ".paddock-worktrees/mine", ".paddock-worktrees/other"
	s := site.New(t, testkit.Files{
		".paddock-worktrees/.gitignore": "*\n", mine + "/.git": "", mine + "/.gitignore": "*.log\n", mine + "/work": "old", other + "/work": "old",
	})
	w := s.Open(nil)
	_, err := undo.Save(t.Context(), w, "start", mine)
	testkit.Must(t, err)
	testkit.Write(t, s.Root, testkit.Files{mine + "/a.log": "", other + "/work": "new"})
	want := s.Tree()
	testkit.Write(t, s.Root, testkit.Files{mine + "/work": "new", mine + "/added": "", mine + "/.gitignore": ""})
	site.MustCommit(t, w, site.Restoring("start"))
	if !maps.Equal(s.Tree(), want) {
		t.Errorf("got %v, want %v", s.Tree(), want)
	}
}

func TestRestoreKnowsAFileByAnotherSpelling(t *testing.T) {
	s := site.New(t, testkit.Files{"same": "same", "edited": "old", "dir/inner": "old", "tracked": "old"})
	if _, err := os.Stat(filepath.Join(s.Root, "SAME")); err != nil {
		t.Skip("skipped: this file system tells upper case from lower")
	}
	w := s.Open(nil)
	_, err := undo.Save(t.Context(), w, "start")
	testkit.Must(t, err)
	for _, name := range []string{"same", "edited", "dir"} {
		testkit.Must(t, os.Rename(filepath.Join(s.Root, name), filepath.Join(s.Root, "passing")))
		testkit.Must(t, os.Rename(filepath.Join(s.Root, "passing"), filepath.Join(s.Root, strings.ToUpper(name))))
	}
	testkit.Write(t, s.Root, testkit.Files{"EDITED": "new", "DIR/inner": "new", "DIR/added": "", "tracked": "new"})
	site.MustCommit(t, w, func(tx *txn.Tx) error {
		_, err := undo.Restore(context.Background(), tx, "start")
		return err
	})
	for name, want := range map[string]string{"same": "same", "edited": "old", "dir/inner": "old", "tracked": "old"} {
		if got := testkit.Read(t, s.Root, name); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	if _, err := os.Stat(filepath.Join(s.Root, "dir", "added")); err == nil {
		t.Error("a new file stayed")
	}
}
