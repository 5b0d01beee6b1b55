package index

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/vcs/store"
)

const (
	idSize     = len(plumbing.ZeroHash)
	headerSize = 12
	// fixedSize is an entry's stat data, ID and flags.
	fixedSize     = 40 + idSize + 2
	maxPathLength = 4096
)

var errCorrupt = errors.New("it is corrupt")

// decode does not verify the closing checksum. Nor does git, and index.skipHash leaves it zero.
func (x *Index) decode(data []byte, readShared func(plumbing.Hash) ([]byte, error)) error {
	entries, extensions, err := decodeEntries(data)
	if err != nil {
		return err
	}
	for len(extensions) > 0 {
		if len(extensions) < 8 || uint64(be32(extensions[4:])) > uint64(len(extensions)-8) {
			return errCorrupt
		}
		name, end := string(extensions[:4]), 8+int(be32(extensions[4:]))
		body := extensions[8:end]
		extensions = extensions[end:]
		switch optional := name[0] >= 'A' && name[0] <= 'Z'; {
		case name == "TREE":
			x.trees = decodeTrees(body)
		case name == "link":
			entries, err = joinShared(entries, body, readShared)
			if err != nil {
				return err
			}
		case name != "sdir" && !optional:
			return fault.New(fault.Unsupported, "Git's index needs the extension %q, which Paddock cannot read", name).
				WithHint("vcs_log and diffs between commits still work")
		}
	}
	x.Entries = entries
	return validate(entries)
}

func be32(data []byte) uint32 { return binary.BigEndian.Uint32(data) }

func decodeEntries(data []byte) (entries []Entry, extensions []byte, err error) {
	if len(data) < headerSize+idSize || string(data[:4]) != "DIRC" {
		return nil, nil, errCorrupt
	}
	version, count, rest := be32(data[4:]), be32(data[8:]), data[headerSize:len(data)-idSize]
	if version < 2 || version > 4 {
		return nil, nil, fault.New(fault.Unsupported, "Git's index is of version %d, which Paddock cannot read", version).
			WithHint("convert it with `git update-index --index-version 4`")
	}
	if uint64(count) > uint64(len(rest)/fixedSize) {
		return nil, nil, errCorrupt
	}
	entries = make([]Entry, count)
	// Paths are cut from one buffer, which spares an allocation for each.
	var paths strings.Builder
	paths.Grow(len(rest) - len(entries)*fixedSize)
	previous := ""
	for i := range entries {
		length := decodeFixed(&entries[i], rest)
		if length == 0 {
			return nil, nil, errCorrupt
		}
		kept := ""
		if version == 4 {
			dropped, n := decodeVarint(rest[length:])
			if n == 0 || dropped > int64(len(previous)) {
				return nil, nil, errCorrupt
			}
			kept, length = previous[:len(previous)-int(dropped)], length+n
		}
		name, _, _ := bytes.Cut(rest[length:], []byte{0})
		length += len(name) + 1
		if version < 4 {
			length = (length + 7) &^ 7
		}
		if length > len(rest) || len(kept)+len(name) > maxPathLength || paths.Len() > 16*len(data) {
			return nil, nil, errCorrupt
		}
		start := paths.Len()
		paths.WriteString(kept)
		paths.Write(name)
		previous = paths.String()[start:]
		entries[i].Path, rest = previous, rest[length:]
	}
	return entries, rest, nil
}

// decodeFixed fills in all but the path, and returns how many bytes that took, or 0.
func decodeFixed(e *Entry, data []byte) int {
	if len(data) < fixedSize+2 {
		return 0
	}
	e.Changed, e.Modified = Time{be32(data), be32(data[4:])}, Time{be32(data[8:]), be32(data[12:])}
	e.Inode, e.Mode, e.Size, e.ID = be32(data[20:]), store.CanonicalMode(be32(data[24:])), be32(data[36:]), plumbing.Hash(data[40:])
	flags := data[fixedSize-2]
	e.AssumeUnchanged, e.Stage = flags&0x80 != 0, flags>>4&3
	if extended := flags&0x40 != 0; !extended {
		return fixedSize
	}
	e.SkipWorktree, e.IntentToAdd = data[fixedSize]&0x40 != 0, data[fixedSize]&0x20 != 0
	return fixedSize + 2
}

// decodeTrees reads the cache tree (TREE). It only saves work, so a malformed one is dropped.
func decodeTrees(data []byte) map[string]plumbing.Hash {
	type parent struct {
		prefix   string
		children int
	}
	trees := make(map[string]plumbing.Hash, min(len(data)/32, 1<<16))
	for open := []parent{{"", 1}}; len(data) > 0; {
		for len(open) > 0 && open[len(open)-1].children <= 0 {
			open = open[:len(open)-1]
		}
		name, rest, _ := bytes.Cut(data, []byte{0})
		counts, rest, _ := bytes.Cut(rest, []byte{'\n'})
		files, folders, _ := bytes.Cut(counts, []byte{' '})
		children, err := strconv.Atoi(string(folders))
		valid := !bytes.HasPrefix(files, []byte{'-'})
		if err != nil || len(open) == 0 || valid && len(rest) < idSize {
			return nil
		}
		above := &open[len(open)-1]
		above.children--
		prefix := ""
		if len(open) > 1 {
			prefix = above.prefix + string(name) + "/"
		}
		if len(prefix) > maxPathLength {
			return nil
		}
		data = rest
		if valid {
			trees[strings.TrimSuffix(prefix, "/")], data = plumbing.Hash(rest), rest[idSize:]
		}
		open = append(open, parent{prefix, children})
	}
	return trees
}

// decodeVarint reads how much of the previous path a version 4 entry drops, as decode_varint (varint.c)
// does. n is 0 if data does not start with a number.
func decodeVarint(data []byte) (value int64, n int) {
	for i, b := range data[:min(len(data), 8)] {
		value |= int64(b & 0x7f)
		if b < 0x80 {
			return value, i + 1
		}
		value = (value + 1) << 7
	}
	return 0, 0
}
