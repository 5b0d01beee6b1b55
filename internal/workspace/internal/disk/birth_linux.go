package disk

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Birth gives a file's inode and the instant at which it was made, as far as the system keeps them.
// They never change, and no tool shows them.
func Birth(path string) string {
	var stat unix.Statx_t
	_ = unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &stat) // what is not known stays zero
	return fmt.Sprint(stat.Ino, stat.Btime)
}
