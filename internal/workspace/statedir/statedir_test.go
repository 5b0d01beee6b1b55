package statedir_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"paddock/internal/journal"
	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/workspace"
	"paddock/internal/workspace/statedir"
	"paddock/internal/workspace/undo"
)

// used is a workspace that has a journal and a home folder.
type used struct{ root, state, journal, homes string }

func use(t *testing.T, root, checkpoint string) used {
	u := used{root: root, state: testkit.TempDir(t)}
	options := journal.Options{StateDir: u.state}
	u.journal, u.homes = journal.New(root, options).Folder(), statedir.Homes(u.state, root)
	testkit.Write(t, root, testkit.Files{"a.txt": "work\n"})
	ws := site.Open(t, workspace.Options{Root: root, Writable: true, Sweep: true, Journal: &options})
	_, err := undo.Save(t.Context(), ws, checkpoint)
	testkit.Must(t, err)
	testkit.Write(t, u.homes, testkit.Files{"run/go/mod/a.go": "package a\n"})
	testkit.Must(t, os.Chmod(filepath.Join(u.homes, "run/go/mod"), 0o555))
	t.Cleanup(func() { _ = os.Chmod(filepath.Join(u.homes, "run/go/mod"), 0o755) })
	statedir.NoteUse(u.state, root)
	testkit.Must(t, ws.Close()) // Windows deletes no folder that is open
	testkit.Must(t, os.RemoveAll(root))
	return u
}

func newRoot(t *testing.T) string { return filepath.Join(testkit.TempDir(t), "projects", "app") }

// want sweeps on each of the days, and checks what is left.
func (u used) want(t *testing.T, days []int, journal, homes bool) {
	t.Helper()
	for _, day := range days {
		statedir.Sweep(u.state, time.Unix(2e9, 0).UTC().AddDate(0, 0, day))
	}
	for folder, want := range map[string]bool{u.journal: journal, u.homes: homes} {
		if _, err := os.Stat(folder); (err == nil) != want {
			t.Fatalf("after days %v, %s: %v", days, folder, err)
		}
	}
}

var years = []int{0, 100, 200, 300, 400, 500, 600}

func TestFoldersOfADeletedWorkspaceGoInTime(t *testing.T) {
	u := use(t, newRoot(t), "")
	testkit.Write(t, u.state, testkit.Files{"remote/auth.json": "{}", "removed-by-hand/a": "", "sandbox/v1/notes/a": ""})
	u.want(t, []int{0, 2, 4, 6, 8, 28}, true, true)
	u.want(t, []int{31, 88}, true, false)
	u.want(t, []int{91}, false, false)
	if entries, _ := os.ReadDir(u.state); len(entries) != 4 {
		t.Errorf("the state folder holds %v", entries)
	}
	testkit.Read(t, u.state, "sandbox/v1/notes/a")
}

func TestAJumpOfTheClockRemovesNothing(t *testing.T) {
	use(t, newRoot(t), "").want(t, []int{0, 0, 0, 0, 0, 4000, 4000, 4000, 1, 2, 3, 4, 5}, true, true)
}

func TestAWorkspaceThatComesBackStartsTheCountAgain(t *testing.T) {
	u := use(t, newRoot(t), "")
	u.want(t, []int{0, 2, 4, 6, 8}, true, true)
	testkit.Must(t, os.Mkdir(u.root, 0o700))
	u.want(t, []int{10}, true, true)
	testkit.Must(t, os.Remove(u.root))
	u.want(t, []int{100, 102, 104, 106, 108}, true, true)
}

func TestAJournalThatMayBeWantedStays(t *testing.T) {
	t.Run("named checkpoint", func(t *testing.T) { use(t, newRoot(t), "before refactor").want(t, years, true, false) })
	for name, files := range map[string]testkit.Files{"newer": {"format": "paddock journal 2\n"}, "change under way": {"pending": ""}} {
		t.Run(name, func(t *testing.T) {
			u := use(t, newRoot(t), "")
			testkit.Write(t, u.journal, files)
			u.want(t, years, true, false)
		})
	}
	t.Run("never seen by this release", func(t *testing.T) {
		u := use(t, newRoot(t), "")
		testkit.Must(t, os.Remove(filepath.Join(u.journal, "local")))
		u.want(t, years, true, false)
	})
	t.Run("another drive", func(t *testing.T) {
		if runtime.GOOS != "linux" || filepath.Dir(os.TempDir()+"/") == "/dev/shm" {
			t.Skip("skipped: it needs /dev/shm as a second volume")
		}
		drive, err := os.MkdirTemp("/dev/shm", "paddock-test-")
		testkit.Must(t, err)
		t.Cleanup(func() { _ = os.RemoveAll(drive) })
		use(t, filepath.Join(drive, "app"), "").want(t, years, true, false)
	})
}
