//go:build !portable

package disk

import "golang.org/x/sys/unix"

const exchangeFlag, noReplaceFlag = unix.RENAME_SWAP, unix.RENAME_EXCL

func renameWithFlag(fromDir int, from string, toDir int, to string, flag uint) error {
	// Only APFS and HFS+ are trusted with a flag: a driver that ignored it would overwrite.
	var stat unix.Statfs_t
	if err := unix.Fstatfs(toDir, &stat); err != nil {
		return err
	}
	if kind := unix.ByteSliceToString(stat.Fstypename[:]); kind != "apfs" && kind != "hfs" {
		return unix.ENOTSUP
	}
	return unix.RenameatxNp(fromDir, from, toDir, to, uint32(flag))
}

// HasWriter is false: macOS cannot tell whether a file is open for writing.
func (r *Root) HasWriter(string) bool { return false }
