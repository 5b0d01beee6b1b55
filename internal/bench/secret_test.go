//go:build bench

package bench

import (
	"fmt"
	"io/fs"
	"os"
	"testing"

	"paddock/internal/secret"
	"paddock/internal/testkit"
)

// The detector alone, on one core, over files that are already in memory.
func TestSecretScan(t *testing.T) {
	tree, contents, size := os.DirFS(corpus(t)), map[string][]byte{}, 0
	testkit.Must(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.Type().IsRegular():
			contents[name], err = fs.ReadFile(tree, name)
			size += len(contents[name])
		}
		return err
	}))
	flagged := 0
	took := medians(5, timed(func() {
		flagged = 0
		for name, content := range contents {
			flagged += min(1, len(secret.Find(name, content)))
		}
	}))[0]
	speed := float64(size) / 1e6 / took.Seconds()
	report(t, "Scan for secrets, one core", fmt.Sprintf("%.0f MB/s", speed), "", "", "≥ 500 MB/s", speed >= 500)
	report(t, "Files with a secret", fmt.Sprintf("%d of %d", flagged, len(contents)), "", "", "", true)
}
