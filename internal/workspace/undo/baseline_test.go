package undo_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"paddock/internal/journal"
	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
	"paddock/internal/workspace/undo"
)

// listedFiles are enough for automatic checkpoints to share a list.
func listedFiles() testkit.Files {
	files := testkit.Files{}
	for i := range 260 {
		files[fmt.Sprintf("still/%03d", i)] = ""
	}
	return files
}

func openLarge(t *testing.T, s *site.Site, sweep bool, swept int) *workspace.Workspace {
	w := site.Open(t, workspace.Options{Root: s.Root, Writable: true, Sweep: sweep, Journal: &journal.Options{StateDir: s.State}})
	undo.ActLarge(w, swept)
	return w
}

// stored reads a checkpoint back as another process would.
func stored(t *testing.T, s *site.Site, name string) map[string]string {
	t.Helper()
	store := journal.New(s.Root, journal.Options{StateDir: s.State})
	saved, err := store.Checkpoint(name)
	testkit.Must(t, err)
	items := map[string]string{}
	for item := range saved.From("") {
		var content strings.Builder
		if item.Size > 0 {
			testkit.Must(t, store.Content(item).CopyTo(&content))
		}
		items[item.Path] = fmt.Sprint(item.Kind, " ", item.Mode, " ", item.Target, content.String())
	}
	return items
}

// disturb is a program that also changes the rules. No two of its files have one size, so
// that their stamps differ however coarse the clock is.
func disturb(random *rand.Rand, root string, size int) {
	name, other := filepath.Join(root, shallowPath(random)), filepath.Join(root, shallowPath(random))
	info, err := os.Lstat(name)
	switch random.IntN(12) {
	case 0:
		_ = os.RemoveAll(name)
	case 1:
		if err == nil && info.IsDir() {
			_ = os.Rename(name, other)
		}
	case 2, 3:
		_ = os.MkdirAll(name, 0o755)
	case 4:
		_ = os.Symlink(site.Pick(random, "c", "a"), site.Pick(random, name, filepath.Join(filepath.Dir(name), ".env")))
	case 5:
		if err == nil && info.Mode()&os.ModeSymlink == 0 {
			_ = os.Chmod(name, info.Mode()^0o010)
		}
	case 6:
		rules := site.Pick(random, "", "", "a", "/b", "c", "b/\n!a") + "\n" + strings.Repeat("#", size)
		_ = os.WriteFile(filepath.Join(filepath.Dir(name), site.Pick(random, ".gitignore", ".gitignore", ".paddockignore")), []byte(rules), 0o644)
	case 7:
		_ = os.Remove(filepath.Join(filepath.Dir(name), site.Pick(random, ".gitignore", ".paddockignore", ".env")))
	default:
		if err != nil || info.Mode().IsRegular() {
			_ = os.WriteFile(name, []byte(strings.Repeat("x", size)), 0o644)
		}
	}
}

// A named checkpoint, and a process that has saved none, look at every file.
func TestLookingAtWhatChangedAgreesWithLookingAtAll(t *testing.T) {
	for seed := range uint64(4) {
		random, s := rand.New(rand.NewPCG(*mixedSeed, seed)), site.New(t, listedFiles())
		w := openLarge(t, s, seed == 0, 0)
		naive := &site.Site{Root: s.Root, State: testkit.TempDir(t)}
		names := []string{mustSave(t, w, "")}
		for step := range 40 {
			for i := range random.IntN(8) {
				disturb(random, s.Root, 10*(step*8+i+1))
			}
			since := names[max(len(names)-1-random.IntN(3), 0)]
			got, err := undo.ChangedSince(t.Context(), w, since)
			testkit.Must(t, err)
			want, err := undo.ChangedSince(t.Context(), s.Open(nil), since)
			testkit.Must(t, err)
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d, step %d: changed are\n%v\nwant\n%v", seed, step, got, want)
			}
			names = append(names, mustSave(t, w, ""))
			twin := site.Open(t, workspace.Options{Root: s.Root, Writable: true, Sweep: true, Journal: &journal.Options{StateDir: naive.State}})
			if got, want := stored(t, s, names[step+1]), stored(t, naive, mustSave(t, twin, fmt.Sprint(step))); !maps.Equal(got, want) {
				for rel := range listedFiles() {
					delete(got, rel)
					delete(want, rel)
				}
				t.Fatalf("seed %d, step %d: the checkpoint has\n%.40q\nwant\n%.40q", seed, step, got, want)
			}
		}
	}
}

func expectSaved(t *testing.T, s *site.Site, w *workspace.Workspace, rel, content string) {
	t.Helper()
	if got := stored(t, s, mustSave(t, w, ""))[rel]; !strings.HasSuffix(got, " "+content) {
		t.Errorf("%s was saved as %q, want %q", rel, got, content)
	}
}

func TestCheckpointSeesWritesThroughOtherHardLinks(t *testing.T) {
	s, outside := site.New(t, testkit.Files{"early": "0", "inside": "0", "late": "0"}), testkit.TempDir(t)
	testkit.Must(t, os.Link(filepath.Join(s.Root, "early"), filepath.Join(outside, "early")))
	w := openLarge(t, s, false, 0)
	mustSave(t, w, "")
	testkit.Write(t, outside, testkit.Files{"early": "from outside"})
	expectSaved(t, s, w, "early", "from outside")

	testkit.Must(t, os.Link(filepath.Join(s.Root, "inside"), filepath.Join(s.Root, "second")))
	testkit.Write(t, s.Root, testkit.Files{"second": "by a new name"})
	expectSaved(t, s, w, "inside", "by a new name")

	// Only the sweep finds a link that is made later from outside. Here it takes two turns.
	undo.ActLarge(w, 2)
	testkit.Must(t, os.Link(filepath.Join(s.Root, "late"), filepath.Join(outside, "late")))
	testkit.Write(t, outside, testkit.Files{"late": "by a late link"})
	mustSave(t, w, "")
	expectSaved(t, s, w, "late", "by a late link")
}

func TestKillAtEveryStepOfADifferentialCheckpoint(t *testing.T) {
	for at := int64(1); ; at++ {
		s, faults := site.New(t, listedFiles()), &site.Faults{At: at, Lasting: true}
		w, saved := s.Open(faults.Step), map[string]string{}
		for _, content := range []string{"first", "second"} {
			testkit.Write(t, s.Root, testkit.Files{"a": content})
			if c, err := undo.Save(t.Context(), w, ""); err == nil {
				saved[c.Name] = content
			}
		}
		testkit.Write(t, s.Root, testkit.Files{"a": "third"})
		saved[mustSave(t, s.Open(nil), "")] = "third"
		for name, content := range saved {
			if items := stored(t, s, name); len(items) != len(listedFiles())+2 || !strings.HasSuffix(items["a"], content) {
				t.Fatalf("step %d: the %s has %d items, and %q", at, content, len(items), items["a"])
			}
		}
		if !faults.Struck() {
			return
		}
	}
}

// The fixture has two automatic checkpoints on one list. Never write it anew.
func TestSecondFormatStillOpens(t *testing.T) {
	s := site.New(t, nil)
	layOutJournal(t, s, "v2")
	store, err := txn.Journal(t.Context(), s.Open(nil))
	testkit.Must(t, err)
	all, err := store.Checkpoints()
	testkit.Must(t, err)
	for i, differing := range []testkit.Files{{"a": "new", "é/made": "text\n"}, {"a": "old", "gone": "text\r\n"}} {
		want := listedFiles()
		maps.Copy(want, differing)
		site.MustCommit(t, s.Open(nil), site.Restoring(all[i].Name))
		for name, content := range want {
			if got := testkit.Read(t, s.Root, name); got != content {
				t.Errorf("%s holds %q, want %q", name, got, content)
			}
		}
		if folders := 2 - i; all[i].Files != len(want) || len(stored(t, s, all[i].Name)) != len(want)+folders {
			t.Errorf("%s has %d files", all[i].Name, all[i].Files)
		}
	}
}
