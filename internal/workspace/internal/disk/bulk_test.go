//go:build unix

package disk

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"maps"
	"slices"
	"testing"
)

// bulkRecord has the fields of getattrlistbulk(2), in the types of its manual page.
type bulkRecord struct {
	Length                          uint32
	Common, Volume, Dir, File, Fork uint32
	NameOffset                      int32
	NameLength, Type                uint32
	Modified, Changed               [2]int64
	Owner, Group, Access            uint32
	FileID                          uint64
	Links                           uint32
	DataLength                      int64
}

var bulkInfo = Info{
	Mode: 0o755 | fs.ModeSetuid, Links: 2, Size: 5 << 32, ModTime: 1_700_000_000_000_000_007, ChangeTime: 1_800_000_000_000_000_009,
	Inode: 3 << 40, UID: 501, GID: 20,
}

func packed(name string, change func(*bulkRecord)) []byte {
	r := bulkRecord{
		Common: 0x82038C09, File: 0x201, NameLength: uint32(len(name) + 1), Type: 1,
		Modified: [2]int64{1_700_000_000, 7}, Changed: [2]int64{1_800_000_000, 9},
		Owner: 501, Group: 20, Access: 0o4755, FileID: 3 << 40, Links: 2, DataLength: 5 << 32,
	}
	r.Length, r.NameOffset = uint32(binary.Size(r)+len(name)+8)&^7, int32(binary.Size(r)-24)
	record := make([]byte, r.Length)
	copy(record[binary.Size(r):], name)
	if change != nil {
		change(&r)
	}
	_, _ = binary.Encode(record, binary.LittleEndian, r) // it has room
	return record
}

func TestBulkRecordsGiveRegularFilesWithEveryAttribute(t *testing.T) {
	records := [][]byte{
		packed("a.go", nil),
		packed("folder", func(r *bulkRecord) { r.Type, r.File = 2, 0 }),
		packed("link", func(r *bulkRecord) { r.Type = 5 }),
		packed("no change time", func(r *bulkRecord) { r.Common &^= 0x800 }),
		packed("no size", func(r *bulkRecord) { r.File = 0x1 }),
		packed("größe", func(r *bulkRecord) { r.Access |= 0o100000 }),
		packed("left from the call before", nil),
	}
	got := map[string]Info{}
	ok := decodeBulk(bytes.Join(records, nil), len(records)-1, got)
	if want := map[string]Info{"a.go": bulkInfo, "größe": bulkInfo}; !ok || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, ok)
	}
}

func TestAMalformedBulkRecordEndsTheListing(t *testing.T) {
	for what, record := range map[string][]byte{
		"no record":              nil,
		"cut short":              packed("b", nil)[:60],
		"no length":              packed("b", func(r *bulkRecord) { r.Length = 0 }),
		"a name before its own":  packed("b", func(r *bulkRecord) { r.NameOffset = -40 }),
		"a name past the end":    packed("b", func(r *bulkRecord) { r.NameLength = 1 << 31 }),
		"an empty name":          packed("b", func(r *bulkRecord) { r.NameLength = 0 }),
		"a name without its NUL": packed("bcd", func(r *bulkRecord) { r.NameLength = 2 }),
	} {
		got := map[string]Info{}
		if ok := decodeBulk(slices.Concat(packed("a", nil), record), 2, got); ok || len(got) != 1 {
			t.Errorf("%s: got %v, %v", what, got, ok)
		}
	}
}
