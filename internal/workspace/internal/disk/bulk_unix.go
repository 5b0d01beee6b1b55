//go:build unix

// Only macOS makes these records. Their decoding builds anywhere, so that it is tested anywhere.

package disk

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

const (
	// ATTR_CMN_RETURNED_ATTRS, _NAME, _OBJTYPE, _MODTIME, _CHGTIME, _OWNERID, _GRPID, _ACCESSMASK and _FILEID of <sys/attr.h>
	bulkCommon = 0x80000000 | 0x1 | 0x8 | 0x400 | 0x800 | 0x8000 | 0x10000 | 0x20000 | 0x2000000
	// ATTR_FILE_LINKCOUNT and _DATALENGTH
	bulkFile = 0x1 | 0x200
)

// Where each attribute lies in a record that has them all. They come in the order of their bits, at multiples of 4.
const (
	atCommon     = 4 // after the record's length, an attribute_set_t of five masks
	atFile       = 16
	atName       = 24 // an attrreference_t: an offset from here, and a length with the NUL
	atType       = 32
	atModTime    = 36
	atChangeTime = 52
	atOwner      = 68
	atGroup      = 72
	atMode       = 76
	atInode      = 80
	atLinks      = 88
	atSize       = 92
	bulkFixed    = 100
)

// decodeBulk adds the regular files among the records that one getattrlistbulk(2) gave. It passes over a
// record that lacks an attribute, and returns false at one that is malformed.
func decodeBulk(records []byte, count int, into map[string]Info) bool {
	const regularType = 1 // VREG
	u32 := func(at int) uint32 { return binary.LittleEndian.Uint32(records[at:]) }
	i64 := func(at int) int64 { return int64(binary.LittleEndian.Uint64(records[at:])) }
	for range count {
		if len(records) < atName || u32(0) < atName || int64(u32(0)) > int64(len(records)) {
			return false
		}
		length := int64(u32(0))
		if length >= bulkFixed && u32(atCommon) == bulkCommon && u32(atFile) == bulkFile && u32(atType) == regularType {
			start := atName + int64(u32(atName))
			end := start + int64(u32(atName+4)) - 1
			if start < bulkFixed || end <= start || end >= length || records[end] != 0 {
				return false
			}
			into[string(records[start:end])] = Info{
				Mode: modeOf(u32(atMode)&^unix.S_IFMT | unix.S_IFREG), Links: u32(atLinks), Size: i64(atSize),
				ModTime: i64(atModTime)*1e9 + i64(atModTime+8), ChangeTime: i64(atChangeTime)*1e9 + i64(atChangeTime+8),
				Inode: uint64(i64(atInode)), UID: u32(atOwner), GID: u32(atGroup),
			}
		}
		records = records[length:]
	}
	return true
}
