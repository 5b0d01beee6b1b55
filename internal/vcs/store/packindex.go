package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"sort"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/hash"
)

// A version 2 pack index (gitformat-pack) is a header, the fanout table, and then tables of object
// names, CRC32s, 4-byte offsets and 8-byte offsets.
const (
	indexHeader = "\xfftOc\x00\x00\x00\x02"
	namesStart  = len(indexHeader) + 256*4
	// largeOffset marks a 4-byte offset that is a position in the table of 8-byte ones.
	largeOffset = 1 << 31
	// maxPage is the most entries read at once. It bounds what is kept of an index at a million entries.
	maxPage = 4096
)

var errIndexFormat = errors.New("a pack index is corrupt, or not of version 2")

// packIndex finds objects in a pack, and reads only the fanout buckets that are asked for.
//
// go-git's idxfile is its oracle in tests. That decoder reads and hashes the whole file first, 28 MB for
// a million objects, and its FindOffset fills a reverse map, which took an eighth of a path's log.
type packIndex struct {
	file   handle
	fanout [257]int // bucket b holds entries fanout[b] to fanout[b+1]
	pages  [256]atomic.Pointer[indexPage]
}

// indexPage is consecutive rows of the tables of names and of 4-byte offsets.
type indexPage struct{ names, offsets []byte }

// search returns the place of the first name that is not below id.
func (p *indexPage) search(id plumbing.Hash) int {
	prefix := binary.BigEndian.Uint64(id[:])
	return sort.Search(len(p.names)/hash.Size, func(i int) bool {
		name := p.names[i*hash.Size:]
		first := binary.BigEndian.Uint64(name)
		return first > prefix || first == prefix && bytes.Compare(name[:hash.Size], id[:]) >= 0
	})
}

func (x *packIndex) load() error {
	head, err := x.file.readFull(namesStart, 0)
	if err != nil {
		return err
	}
	if string(head[:len(indexHeader)]) != indexHeader {
		return errIndexFormat
	}
	for b := range 256 {
		end := binary.BigEndian.Uint32(head[len(indexHeader)+4*b:])
		if end > math.MaxInt32 || int(end) < x.fanout[b] {
			return errIndexFormat
		}
		x.fanout[b+1] = int(end)
	}
	return nil
}

func (x *packIndex) count() int { return x.fanout[256] }

// pageFor returns entries among which id is, or before which it would be. A bucket of more than
// maxPage entries is first bisected on disk, and its page is not kept.
func (x *packIndex) pageFor(id plumbing.Hash) (*indexPage, error) {
	bucket := int(id[0])
	if kept := x.pages[bucket].Load(); kept != nil {
		return kept, nil
	}
	low, high := x.fanout[bucket], x.fanout[bucket+1]
	if high-low <= maxPage {
		page, err := x.readPage(low, high)
		x.pages[bucket].Store(page)
		return page, err
	}
	const window = 128
	for high-low > window {
		middle := low + (high-low)/2
		name, err := x.file.readFull(hash.Size, x.position(0, middle, hash.Size))
		if err != nil {
			return nil, err
		}
		if bytes.Compare(name, id[:]) <= 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return x.readPage(low, min(high+window, x.fanout[bucket+1])) // a search by prefix needs what follows
}

func (x *packIndex) readPage(low, high int) (*indexPage, error) {
	names, err := x.file.readFull((high-low)*hash.Size, x.position(0, low, hash.Size))
	if err != nil {
		return nil, err
	}
	offsets, err := x.file.readFull((high-low)*4, x.position(hash.Size+4, low, 4))
	if err != nil {
		return nil, err
	}
	return &indexPage{names, offsets}, nil
}

// position is where entry i lies in the table that follows tables of `before` bytes an entry.
func (x *packIndex) position(before, i, width int) int64 {
	return int64(namesStart) + int64(x.count())*int64(before) + int64(i)*int64(width)
}

// find returns the object's offset in the pack, or 0 if it is not there.
func (x *packIndex) find(id plumbing.Hash) (int64, error) {
	page, err := x.pageFor(id)
	if err != nil {
		return 0, err
	}
	i := page.search(id)
	if !bytes.HasPrefix(page.names[i*hash.Size:], id[:]) {
		return 0, nil
	}
	offset := binary.BigEndian.Uint32(page.offsets[i*4:])
	if offset < largeOffset {
		return int64(offset), nil
	}
	large, err := x.file.readFull(8, x.position(hash.Size+8, int(offset-largeOffset), 8))
	if err != nil {
		return 0, err
	}
	return int64(binary.BigEndian.Uint64(large) & math.MaxInt64), nil
}

// from yields lowest and the IDs that follow it in its bucket, until yield declines one.
func (x *packIndex) from(lowest plumbing.Hash, yield func(plumbing.Hash) bool) {
	page, err := x.pageFor(lowest)
	if err != nil {
		return
	}
	names := page.names[page.search(lowest)*hash.Size:]
	for len(names) > 0 && yield(plumbing.Hash(names)) {
		names = names[hash.Size:]
	}
}
