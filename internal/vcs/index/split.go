package index

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// joinShared applies a split index's own entries to the shared index that the link extension names,
// as merge_base_index (split-index.c) does. The first of them
// replace the shared entries that one bitmap marks, and the rest are additions.
func joinShared(own []Entry, link []byte, readShared func(plumbing.Hash) ([]byte, error)) ([]Entry, error) {
	if len(link) < idSize {
		return nil, errCorrupt
	}
	id, bitmaps := plumbing.Hash(link), link[idSize:]
	if id.IsZero() {
		return own, nil
	}
	data, err := readShared(id)
	if err != nil {
		return nil, fmt.Errorf("its shared half: %w", err)
	}
	shared, _, err := decodeEntries(data)
	if err != nil {
		return nil, err
	}
	deleted, replaced := make([]bool, len(shared)), make([]bool, len(shared))
	if len(bitmaps) > 0 {
		for _, marks := range [][]bool{deleted, replaced} {
			bitmaps, err = decodeBitmap(bitmaps, marks)
			if err != nil {
				return nil, err
			}
		}
	}
	joined := shared[:0]
	for i, entry := range shared {
		if replaced[i] {
			if len(own) == 0 {
				return nil, errCorrupt
			}
			own[0].Path = entry.Path
			entry, own = own[0], own[1:]
		}
		if !deleted[i] {
			joined = append(joined, entry)
		}
	}
	joined = slices.Concat(own, joined)
	slices.SortStableFunc(joined, compareEntries)
	return slices.CompactFunc(joined, func(a, b Entry) bool { return compareEntries(a, b) == 0 }), nil
}

// decodeBitmap sets the marks of an EWAH bitmap and returns what follows it. Each marker word gives
// a bit, how many words are filled with it, and how many literal words come next.
func decodeBitmap(data []byte, marks []bool) (rest []byte, err error) {
	if len(data) < 12 || uint64(be32(data[4:])) > uint64(len(data)-12)/8 {
		return nil, errCorrupt
	}
	end := 8 + 8*int(be32(data[4:]))
	var position, literals uint64
	for words := data[8:end]; len(words) > 0; words = words[8:] {
		word, repeats := binary.BigEndian.Uint64(words), uint64(1)
		if literals > 0 {
			literals--
		} else {
			word, repeats, literals = -(word & 1), word>>1&0xffffffff, word>>33
		}
		for bit := uint64(0); word != 0 && bit < 64*repeats; bit++ {
			if word>>(bit%64)&1 != 0 {
				if position+bit >= uint64(len(marks)) {
					return nil, errCorrupt
				}
				marks[position+bit] = true
			}
		}
		position += 64 * repeats
	}
	return data[end+4:], nil
}
