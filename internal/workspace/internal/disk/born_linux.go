package disk

import "golang.org/x/sys/unix"

// Born is when an entry was made, in nanoseconds since 1970, or 0 if the file system does not say. It
// tells a file from a later one that has been given the same inode.
func Born(path string) int64 {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}
