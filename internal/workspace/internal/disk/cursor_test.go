package disk_test

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"testing"

	"paddock/internal/testkit"
	"paddock/internal/workspace/internal/disk"
)

// A cursor has quicker ways than the root's. Those must also see the writes that NTFS's listing misses.
func TestACursorSeesWhatTheRootDoes(t *testing.T) {
	top := testkit.WineTempDir(t)
	testkit.Write(t, top, testkit.Files{"top.txt": "1", "a/open.log": "22", "a/b/größe.txt": "333", "a/b/locked": "", "c/linked": "4444"})
	testkit.Must(t, os.Chmod(filepath.Join(top, "a/b/locked"), 0o444))
	testkit.Must(t, os.Link(filepath.Join(top, "c/linked"), filepath.Join(top, "other name")))
	testkit.Must(t, os.WriteFile(filepath.Join(top, "other name"), []byte("through another link"), 0o644))
	log, err := os.OpenFile(filepath.Join(top, "a/open.log"), os.O_WRONLY|os.O_APPEND, 0)
	testkit.Must(t, err)
	defer log.Close()
	_, err = log.WriteString(" and still open")
	testkit.Must(t, err)

	root, err := disk.OpenRoot(top)
	testkit.Must(t, err)
	defer root.Close()
	cursor := root.Cursor()
	defer cursor.Close()
	for _, rel := range []string{"a/b/größe.txt", "a/b/locked", "top.txt", "a/open.log", "c/linked", "top.txt"} {
		want, err := root.Lstat(rel)
		testkit.Must(t, err)
		dir, err := cursor.Peek(path.Dir(rel))
		testkit.Must(t, err)
		if got, err := dir.Lstat(path.Base(rel)); got != want {
			t.Errorf("%s is seen as %+v, %v, want %+v", rel, got, err, want)
		}
		if got := dir.ListInfos()[path.Base(rel)]; disk.ListsInfos && got != want {
			t.Errorf("%s is listed as %+v, want %+v", rel, got, want)
		}
		file, got, err := cursor.Open(rel)
		testkit.Must(t, err)
		content, err := io.ReadAll(io.NewSectionReader(file, 0, 100))
		file.Close()
		if got != want || string(content) != testkit.Read(t, top, rel) {
			t.Errorf("%s opens as %+v with %q, %v, want %+v", rel, got, content, err, want)
		}
	}
	for _, folder := range []string{"a", "a", "a/b", "a", ".", "."} {
		want, err := os.ReadDir(filepath.Join(top, folder))
		testkit.Must(t, err)
		seen, err := cursor.LstatDir(folder)
		testkit.Must(t, err)
		dir, err := cursor.Enter(folder)
		testkit.Must(t, err)
		entered, _ := dir.Stat()
		if got, err := dir.List(); len(got) != len(want) || entered != seen {
			t.Errorf("%s lists %v, %v; entered as %+v, seen as %+v", folder, got, err, entered, seen)
		}
	}
	for _, rel := range []string{"..", "../" + filepath.Base(top) + "/top.txt", `a\..\top.txt`, "top.txt::$DATA", "a", "missing", "top.txt/x"} {
		if file, _, err := cursor.Open(rel); err == nil {
			file.Close()
			t.Errorf("%s opened", rel)
		}
	}
}
