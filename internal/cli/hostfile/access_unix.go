//go:build unix

package hostfile

import (
	"cmp"
	"io/fs"
	"os"
	"syscall"
)

// copyAccess gives a file another's owner, group and mode.
func copyAccess(file *os.File, like fs.FileInfo) error {
	owner := like.Sys().(*syscall.Stat_t)
	return cmp.Or(file.Chown(int(owner.Uid), int(owner.Gid)), file.Chmod(like.Mode().Perm()))
}

func hasOtherNames(_ string, info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }
