//go:build unix

package undo_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
)

func TestCheckpointSeesAWriteThroughAMemoryMap(t *testing.T) {
	for _, swept := range []int{0, 100} {
		s := site.New(t, testkit.Files{"db": "old"})
		name := filepath.Join(s.Root, "db")
		testkit.Must(t, os.Chtimes(name, time.Unix(1, 0), time.Unix(1, 0)))
		w := openLarge(t, s, false, swept)
		mustSave(t, w, "")
		file, err := os.OpenFile(name, os.O_RDWR, 0)
		testkit.Must(t, err)
		mapped, err := unix.Mmap(int(file.Fd()), 0, 3, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		testkit.Must(t, err)
		testkit.Must(t, file.Close())
		copy(mapped, "new")
		testkit.Must(t, unix.Msync(mapped, unix.MS_SYNC))
		expectSaved(t, s, w, "db", "new")
		testkit.Must(t, unix.Munmap(mapped))
	}
}
