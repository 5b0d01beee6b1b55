package disk

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Birth gives a file's inode and the instant at which it was made.
func Birth(path string) string {
	var stat unix.Stat_t
	_ = unix.Stat(path, &stat) // what is not known stays zero
	return fmt.Sprint(stat.Ino, stat.Btim)
}
