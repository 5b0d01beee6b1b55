//go:build unix

package disk_test

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"paddock/internal/testkit"
	"paddock/internal/workspace/internal/disk"
)

func openTree(t *testing.T) *disk.Root {
	work := testkit.Tree(t, testkit.Files{"outside.txt": "outside", "root/a/b/file.txt": "inside", "root/a/other.txt": "other"})
	top := filepath.Join(work, "root")
	for name, target := range map[string]string{"a/to-folder": "b", "a/to-file": "other.txt", "a/to-outside": "../.."} {
		testkit.Symlink(t, top, name, target)
	}
	testkit.Must(t, unix.Mkfifo(filepath.Join(top, "a", "pipe"), 0o600))
	root, err := disk.OpenRoot(top)
	testkit.Must(t, err)
	t.Cleanup(func() { root.Close() })
	return root
}

// Each system has a way of its own to read, and callers count on the same answers from all.
func TestOpeningNamesWhatIsInTheWay(t *testing.T) {
	root := openTree(t)
	cursor := root.Cursor()
	defer cursor.Close()
	type opener interface {
		Open(rel string) (disk.File, disk.Info, error)
	}
	for _, row := range []struct {
		rel              string
		asFile, asFolder error
	}{
		{"a/b/file.txt", nil, disk.ErrNotFolder},
		{"a/b", disk.ErrNotRegular, nil},
		{".", disk.ErrNotRegular, nil},
		{"a/pipe", disk.ErrNotRegular, disk.ErrNotFolder},
		{"a/pipe/x", disk.ErrNotFolder, disk.ErrNotFolder},
		{"a/missing", fs.ErrNotExist, fs.ErrNotExist},
		{"a/to-file", disk.ErrLink, disk.ErrLink},
		{"a/to-folder", disk.ErrLink, disk.ErrLink},
		{"a/to-folder/file.txt", disk.ErrLink, disk.ErrLink},
		{"a/to-outside/outside.txt", disk.ErrLink, disk.ErrLink},
	} {
		for _, through := range []opener{root, cursor} {
			file, _, err := through.Open(row.rel)
			if !errors.Is(err, row.asFile) {
				t.Errorf("%T.Open(%s) = %v, want %v", through, row.rel, err, row.asFile)
			} else if err == nil {
				file.Close()
			}
		}
		dir, err := root.OpenDir(row.rel)
		if err == nil {
			dir.Close()
		}
		_, entering := cursor.Enter(row.rel)
		_, peeking := cursor.Peek(row.rel)
		if !errors.Is(err, row.asFolder) || !errors.Is(entering, row.asFolder) || !errors.Is(peeking, row.asFolder) {
			t.Errorf("%s as a folder: OpenDir %v, Enter %v, Peek %v, want %v", row.rel, err, entering, peeking, row.asFolder)
		}
	}
	for _, through := range []opener{root, cursor} {
		if _, _, err := through.Open("../outside.txt"); err == nil {
			t.Errorf("%T opened a file above the root", through)
		}
	}
}

func TestReadingAndListing(t *testing.T) {
	root := openTree(t)
	file, info, err := root.Open("a/b/file.txt")
	testkit.Must(t, err)
	defer file.Close()
	content, err := io.ReadAll(io.NewSectionReader(file, 0, 100))
	if seen, _ := root.Lstat("a/b/file.txt"); err != nil || string(content) != "inside" || info != seen || info.Size != 6 {
		t.Errorf("read %q, %v; opened as %+v, seen as %+v", content, err, info, seen)
	}

	dir, err := root.OpenDir("a")
	testkit.Must(t, err)
	defer dir.Close()
	entries, err := dir.List()
	testkit.Must(t, err)
	entries = slices.DeleteFunc(entries, func(e disk.Entry) bool { return e.Name == "pipe" && !e.Type.IsRegular() })
	slices.SortFunc(entries, func(a, b disk.Entry) int { return strings.Compare(a.Name, b.Name) })
	want := []disk.Entry{
		{Name: "b", Type: fs.ModeDir}, {Name: "other.txt"},
		{Name: "to-file", Type: fs.ModeSymlink}, {Name: "to-folder", Type: fs.ModeSymlink}, {Name: "to-outside", Type: fs.ModeSymlink},
	}
	if !slices.Equal(entries, want) {
		t.Errorf("listed %v, want %v", entries, want)
	}
}
