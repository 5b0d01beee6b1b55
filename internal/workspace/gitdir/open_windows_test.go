package gitdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"paddock/internal/testkit"
)

func TestAnOpenPackCanBeDeleted(t *testing.T) {
	dir := Dir{path: testkit.WineTempDir(t)}
	testkit.Write(t, dir.path, testkit.Files{"pack/a.pack": "PACK"})
	if entries, err := dir.ReadDir("pack"); len(entries) != 1 {
		t.Fatalf("the folder lists %v, %v", entries, err)
	}
	if _, err := dir.Open("pack/none"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	file, err := dir.Open("pack/a.pack")
	testkit.Must(t, err)
	defer file.Close()
	testkit.Must(t, os.Remove(filepath.Join(dir.path, "pack", "a.pack")))
	content := make([]byte, 4)
	if _, err := file.ReadAt(content, 0); string(content) != "PACK" {
		t.Errorf("it then reads as %q, %v", content, err)
	}
}
