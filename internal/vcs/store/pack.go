package store

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/hash"

	"paddock/internal/cache"
	"paddock/internal/workspace/gitdir"
)

const (
	maxDeltaChain = 10_000
	// firstRead covers an entry's header and, for most commits, trees and deltas, all its data.
	firstRead = 1024
	// maxEntryHeader is a type and size, and then a base's offset or ID.
	maxEntryHeader = binary.MaxVarintLen64 + hash.Size
)

var (
	// packedObjects is also the delta base cache. One serves every repository, so that many submodules
	// cost no more memory than one.
	packedObjects = cache.LRU[uint64, rawObject]{Limit: 32 << 20}
	// serials tells packs, and commit-graphs, apart in cache keys.
	serials atomic.Uint64
)

// pack reads the entries of one packfile (gitformat-pack).
type pack struct {
	serial uint64
	index  packIndex
	data   handle
}

// entry is an object as a pack holds it: whole, or as an OFS_DELTA or REF_DELTA against the entry at base.
type entry struct {
	kind        plumbing.ObjectType
	size        int64
	start, base int64
}

func openPack(dir gitdir.Dir, stem string) (*pack, error) {
	p := &pack{serial: serials.Add(1)}
	p.index.file.handleName, p.data.handleName = handleName{dir, stem + ".idx"}, handleName{dir, stem + ".pack"}
	return p, p.index.load()
}

// key leaves 40 bits for the offset, which is a pack of one terabyte.
func (p *pack) key(offset int64) uint64 { return p.serial<<40 ^ uint64(offset) }

// entryAt reads an entry's header. It also returns the first of its compressed bytes, in z's buffer.
func (p *pack) entryAt(z *inflater, offset int64) (e entry, compressed []byte, err error) {
	head, err := p.readAt(z.buffer(firstRead), offset)
	if err != nil {
		return e, nil, err
	}
	header, start, err := z.headers.scan(head[:min(len(head), maxEntryHeader)], offset)
	if err != nil || header.Length < 0 {
		return e, nil, errCorrupt
	}
	e = entry{kind: header.Type, size: header.Length, start: start, base: header.OffsetReference}
	if e.kind == plumbing.REFDeltaObject {
		e.base, err = p.index.find(header.Reference)
		if err != nil {
			return e, nil, err
		}
	}
	if !isWhole(e.kind) && (e.base <= 0 || e.base == offset) {
		return e, nil, errCorrupt
	}
	return e, head[start-offset:], nil
}

// headerScanner shows a packfile.Scanner the bytes of one entry's header, at their offset in the pack.
// The data is not read through the Scanner, which would checksum every byte and inflate more slowly.
type headerScanner struct {
	scanner *packfile.Scanner
	rest    []byte
}

// scan also returns the offset at which the entry's data starts.
func (h *headerScanner) scan(head []byte, offset int64) (header *packfile.ObjectHeader, start int64, err error) {
	if h.scanner == nil {
		h.scanner = packfile.NewScanner(h)
	}
	h.rest = head
	header, err = h.scanner.SeekObjectHeader(offset)
	h.rest = nil
	if err != nil {
		return nil, 0, err
	}
	start, err = h.scanner.SeekFromStart(offset)
	return header, start, err
}

func (h *headerScanner) Read(p []byte) (int, error) {
	if len(h.rest) == 0 {
		return 0, io.EOF
	}
	n := copy(p, h.rest)
	h.rest = h.rest[n:]
	return n, nil
}

// Seek has nothing to move: scan has put the bytes at offset in place.
func (*headerScanner) Seek(offset int64, _ int) (int64, error) { return offset, nil }

// inflate returns an entry's data. compressed is what has been read of it so far.
func (p *pack) inflate(z *inflater, e entry, compressed []byte) ([]byte, error) {
	if e.size > MaxObjectSize {
		return nil, errTooLarge
	}
	data := make([]byte, e.size)
	// A pack does not record where an entry ends. Deflate seldom grows data by more than this.
	enough := int(e.size + e.size/128 + 64)
	for _, want := range [...]int{enough, 2*enough + 4096} {
		var err error
		if len(compressed) < want {
			compressed, err = p.readAt(z.buffer(want), e.start)
			if err != nil {
				return nil, err
			}
		}
		err = z.whole(data, compressed)
		if err == nil {
			return data, nil
		} else if !errors.Is(err, io.ErrUnexpectedEOF) {
			break
		}
	}
	return nil, errCorrupt
}

// read follows a delta chain down to a cached or whole object, then applies the deltas on the way
// back, as unpack_entry (packfile.c) does.
func (p *pack) read(offset int64) (rawObject, error) {
	result, found := packedObjects.Get(p.key(offset))
	if found {
		return result, nil
	}
	z := getInflater()
	defer z.release()
	type step struct {
		offset int64
		delta  []byte
	}
	chain, held := make([]step, 0, 16), 0
	for !found {
		e, compressed, err := p.entryAt(z, offset)
		if err != nil {
			return rawObject{}, err
		}
		data, err := p.inflate(z, e, compressed)
		if err != nil {
			return rawObject{}, err
		}
		if e.base == 0 {
			result = rawObject{e.kind, data}
			packedObjects.Put(p.key(offset), result, len(data))
			break
		}
		held += len(data)
		if held > MaxObjectSize {
			return rawObject{}, errTooLarge
		}
		chain = append(chain, step{offset, data})
		if len(chain) > maxDeltaChain {
			return rawObject{}, errCorrupt
		}
		offset = e.base
		result, found = packedObjects.Get(p.key(offset))
	}
	for _, step := range slices.Backward(chain) {
		var err error
		result.data, err = applyDelta(result.data, step.delta)
		if err != nil {
			return rawObject{}, err
		}
		packedObjects.Put(p.key(step.offset), result, cap(result.data))
	}
	return result, nil
}

func (p *pack) size(offset int64) (int64, error) {
	z := getInflater()
	defer z.release()
	e, compressed, err := p.entryAt(z, offset)
	if err != nil || e.base == 0 {
		return e.size, err
	}
	return deltaResultSize(z.head(make([]byte, 2*binary.MaxVarintLen64), compressed))
}

// deltaResultSize reads the second of the two sizes that a delta starts with.
func deltaResultSize(delta []byte) (int64, error) {
	_, n := binary.Uvarint(delta)
	size, m := binary.Uvarint(delta[max(n, 0):])
	if n <= 0 || m <= 0 || size > 1<<60 {
		return 0, errCorrupt
	}
	return int64(size), nil
}

// applyDelta checks the result's size first: a delta of a few kilobytes can copy gigabytes.
func applyDelta(base, delta []byte) ([]byte, error) {
	size, err := deltaResultSize(delta)
	if err != nil {
		return nil, err
	}
	if size > MaxObjectSize {
		return nil, errTooLarge
	}
	if len(base) == 0 && delta[0] == 0 {
		// git takes an empty base and PatchDelta does not, so give it one byte that nothing copies.
		base, delta = []byte{0}, append([]byte{1}, delta[1:]...)
	}
	result, err := packfile.PatchDelta(base, delta)
	if err != nil {
		return nil, errCorrupt
	}
	return result, nil
}
