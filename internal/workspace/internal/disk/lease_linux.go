//go:build !portable

package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// HasWriter reports whether some process has a file open for writing, which is when fcntl(2) refuses
// a read lease. It is false where that cannot be told, as for another user's file.
func (r *Root) HasWriter(rel string) bool {
	file, err := r.openEntry(rel)
	if err != nil {
		return false
	}
	defer file.Close()
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK); err != unix.EAGAIN {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // a forked child may keep the descriptor open
		return false
	}
	return !leasesNeedServer(file)
}

// leasesNeedServer finds the network file systems, which also refuse a lease that their server has not delegated.
func leasesNeedServer(file *os.File) bool {
	var stat unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &stat) != nil {
		return true
	}
	kind := uint32(stat.Type)
	return kind == unix.NFS_SUPER_MAGIC || kind == unix.CIFS_SUPER_MAGIC || kind == unix.SMB2_SUPER_MAGIC
}
