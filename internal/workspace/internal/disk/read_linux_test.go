//go:build !portable

package disk_test

import (
	"errors"
	"io"
	"testing"

	"paddock/internal/testkit"
	"paddock/internal/workspace/internal/disk"
)

func TestOpenIfShowsOnlyARegularFilesOwnBytes(t *testing.T) {
	cursor := openTree(t).Cursor()
	defer cursor.Close()
	dir, err := cursor.Peek("a")
	testkit.Must(t, err)
	if !dir.IsLocal() {
		t.Skip("skipped: the temporary folder is not on a local file system")
	}
	for _, row := range []struct {
		rel, shown string
		wanted     bool
		err        error
	}{
		{"a/b/file.txt", "inside", true, nil},
		{"a/other.txt", "other", true, nil},
		{"a/other.txt", "other", true, nil},
		{"a/other.txt", "other", false, disk.ErrDeclined},
		{"a/to-file", "", true, errors.ErrUnsupported},
		{"a/..", "", true, errors.ErrUnsupported},
		{"a/pipe", "", true, disk.ErrNotRegular},
		{"a/b", "", true, disk.ErrNotRegular},
		{"a/to-folder/file.txt", "", true, errors.ErrUnsupported},
		{"a/to-folder/file.txt", "", true, errors.ErrUnsupported},
	} {
		var shown []byte
		file, _, err := cursor.OpenIf(row.rel, func(raw io.ReaderAt) bool {
			shown, _ = io.ReadAll(io.NewSectionReader(raw, 0, 100))
			return row.wanted
		})
		if err == nil {
			file.Close()
		}
		if !errors.Is(err, row.err) || string(shown) != row.shown {
			t.Errorf("%s showed %q and gave %v, want %q and %v", row.rel, shown, err, row.shown, row.err)
		}
	}
}
