//go:build !osroot

package disk

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ListsInfos says whether ListInfos gives anything on this system.
const ListsInfos = true

var bulkBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// ListInfos describes the folder's regular files by getattrlistbulk(2). It may leave any out, and does
// so at every surprise. Only APFS is asked: a network client may answer from a cache of listings.
func (d Dir) ListInfos() map[string]Info {
	var system unix.Statfs_t
	if unix.Fstatfs(d.fd, &system) != nil || unix.ByteSliceToString(system.Fstypename[:]) != "apfs" {
		return nil
	}
	// The call must not share a descriptor's offset with List.
	again, err := d.OpenDir(".")
	if err != nil {
		return nil
	}
	defer again.Close()
	buffer := bulkBuffers.Get().(*[32 << 10]byte)
	defer bulkBuffers.Put(buffer)
	request := unix.Attrlist{Bitmapcount: unix.ATTR_BIT_MAP_COUNT, Commonattr: bulkCommon, Fileattr: bulkFile}
	infos := map[string]Info{}
	for {
		count, _, errno := unix.Syscall6(unix.SYS_GETATTRLISTBULK, uintptr(again.fd),
			uintptr(unsafe.Pointer(&request)), uintptr(unsafe.Pointer(buffer)), uintptr(len(buffer)), 0, 0)
		if errno != 0 || count == 0 || !decodeBulk(buffer[:], int(count), infos) {
			return infos
		}
	}
}
