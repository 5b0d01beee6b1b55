package disk

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"paddock/internal/testkit"
)

func rootOver(t *testing.T, dir string, files testkit.Files) (*Root, string) {
	testkit.Write(t, dir, files)
	root, err := OpenRoot(dir)
	testkit.Must(t, err)
	t.Cleanup(func() { root.Close() })
	return root, dir
}

func TestAJunctionIsALink(t *testing.T) {
	root, dir := rootOver(t, testkit.TempDir(t), testkit.Files{"real/a.txt": "a"})
	junction, target := filepath.Join(dir, "junction"), filepath.Join(dir, "real")
	testkit.Must(t, exec.Command("cmd", "/c", "mklink", "/j", junction, target).Run())
	if info, err := root.Lstat("junction"); err != nil || info.Mode.Type() != fs.ModeSymlink {
		t.Errorf("its mode is %v, %v", info.Mode, err)
	}
	if got, err := root.Readlink("junction"); got != target {
		t.Errorf("it leads to %q, %v", got, err)
	}
	if _, _, err := root.Open("junction/a.txt"); !errors.Is(err, ErrLink) {
		t.Errorf("opening through it: %v", err)
	}
	cursor := root.Cursor()
	defer cursor.Close()
	for _, rel := range []string{"junction", "junction/a.txt"} {
		if _, _, err := cursor.Open(rel); !errors.Is(err, ErrLink) {
			t.Errorf("a cursor opening %s: %v", rel, err)
		}
	}
	if got, err := filepath.EvalSymlinks(filepath.Join(junction, "a.txt")); got != filepath.Join(target, "a.txt") {
		t.Errorf("a path through it resolves to %q, %v", got, err)
	}
}

func TestPlaceholdersAreDisguised(t *testing.T) {
	query := ntdll.NewProc("RtlQueryProcessPlaceholderCompatibilityMode")
	testkit.Must(t, query.Find())
	if mode, _, _ := query.Call(); int8(mode) != disguisePlaceholders {
		t.Errorf("the mode is %d", int8(mode))
	}
}

func TestAMoveWaitsForAHeldFile(t *testing.T) {
	for name, move := range map[string]func(*Root) error{
		"new": func(r *Root) error { return r.RenameNoReplace("held", "new") },
		"old": func(r *Root) error { return r.Exchange("held", "old", "spare") },
	} {
		root, dir := rootOver(t, testkit.WineTempDir(t), testkit.Files{"held": "held", "old": "old"})
		synctest.Test(t, func(t *testing.T) {
			held, err := os.Open(filepath.Join(dir, "held")) // without FILE_SHARE_DELETE, as a scanner would
			testkit.Must(t, err)
			start := time.Now()
			time.AfterFunc(100*time.Millisecond, func() { held.Close() })
			if err := move(root); err != nil || time.Since(start) == 0 || testkit.Read(t, dir, name) != "held" {
				t.Errorf("to %s, after %v: %v", name, time.Since(start), err)
			}
		})
	}
}
