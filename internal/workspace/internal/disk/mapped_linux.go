//go:build linux && !portable

package disk

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// procmapQuery is struct procmap_query of <linux/fs.h>, which came with Linux 6.11.
type procmapQuery struct {
	size, flags, address       uint64
	start, end, _, _, _, inode uint64
	_, _, _, _                 uint32
	_, _                       uint64
}

const (
	procmapQueryRequest = 0xC0686611 // _IOWR('f', 17, struct procmap_query)
	// PROCMAP_QUERY_VMA_WRITABLE, _VMA_SHARED, _COVERING_OR_NEXT_VMA and _FILE_BACKED_VMA
	nextWritableFile = 0x02 | 0x08 | 0x10 | 0x20
)

// MappedInodes gives the inode numbers, on any device, of the files that the user's processes have
// mapped so that a store to memory writes them. known is false if the system cannot tell.
func MappedInodes() (inodes map[uint64]bool, known bool) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil, false
	}
	defer proc.Close()
	names, err := proc.Readdirnames(0)
	inodes = map[uint64]bool{}
	if err != nil || addMapped(inodes, "self") != unix.ENOENT {
		return nil, false
	}
	for _, name := range names {
		if name[0] >= '0' && name[0] <= '9' {
			_ = addMapped(inodes, name) // it has ended, or is another user's
		}
	}
	return inodes, true
}

// addMapped gives ENOENT once it has passed a process's last mapping.
func addMapped(inodes map[uint64]bool, process string) unix.Errno {
	fd, err := unix.Open("/proc/"+process+"/maps", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return unix.ESRCH
	}
	defer unix.Close(fd)
	for address := uint64(0); ; {
		query := procmapQuery{size: uint64(unsafe.Sizeof(procmapQuery{})), flags: nextWritableFile, address: address}
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), procmapQueryRequest, uintptr(unsafe.Pointer(&query))); errno != 0 {
			return errno
		}
		inodes[query.inode], address = true, query.end
	}
}
