//go:build unix

package scratch

import "golang.org/x/sys/unix"

// Free is the room left on the volume that holds a folder.
func Free(folder string) (bytes int64, known bool) {
	var volume unix.Statfs_t
	err := unix.Statfs(folder, &volume)
	return int64(volume.Bavail) * int64(volume.Bsize), err == nil // it has 32 bits on macOS
}
