package store

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"paddock/internal/workspace/gitdir"
)

const (
	kindOffsetDelta Kind = 6
	kindNamedDelta  Kind = 7

	maxDeltaChain = 10_000
	// firstRead covers an entry's header and, for most commits, trees and deltas, all its data.
	firstRead = 1024
	// entryOverhead is roughly what the cache spends on an object beyond its bytes.
	entryOverhead = 96
)

type object struct {
	kind Kind
	data []byte
}

// One cache serves every repository, so that many submodules cost no more memory than one.
var (
	packedObjects = Cache[uint64, object]{Budget: 48 << 20}
	packSerial    atomic.Uint64
)

type pack struct {
	serial uint64
	index  packIndex
	data   handle
}

// entry is an object as a pack holds it: whole, or as a delta against the entry at base.
type entry struct {
	kind        Kind
	size        int64
	start, base int64
}

func openPack(dir gitdir.Dir, stem string) (*pack, error) {
	p := &pack{serial: packSerial.Add(1)}
	p.index.file.handleName, p.data.handleName = handleName{dir, stem + ".idx"}, handleName{dir, stem + ".pack"}
	return p, p.index.load()
}

// key leaves 40 bits for the offset, which is a pack of one terabyte.
func (p *pack) key(offset int64) uint64 { return p.serial<<40 ^ uint64(offset) }

// entryAt reads an entry's header. It also returns the first of its compressed bytes, in z's buffer.
func (p *pack) entryAt(z *inflater, offset int64) (e entry, compressed []byte, err error) {
	head, err := p.data.readAt(z.buffer(firstRead), offset)
	if err != nil {
		return e, nil, err
	}
	if len(head) < idSize { // even the last entry is followed by the pack's checksum
		return e, nil, errCorrupt
	}
	e.kind, e.size = Kind(head[0]>>4&7), int64(head[0]&15)
	rest := head[1:]
	if head[0]&0x80 != 0 {
		high, n := binary.Uvarint(rest)
		if n <= 0 || high > 1<<50 {
			return e, nil, errCorrupt
		}
		e.size, rest = e.size|int64(high)<<4, rest[n:]
	}
	switch {
	case e.kind == kindOffsetDelta:
		distance, n := OffsetVarint(rest)
		e.base, rest = offset-distance, rest[n:]
	case e.kind == kindNamedDelta && len(rest) >= idSize:
		e.base, err = p.index.find(ID(rest))
		if err != nil {
			return e, nil, err
		}
		rest = rest[idSize:]
	}
	if whole := e.kind >= KindCommit && e.kind <= KindTag; !whole && (e.base <= 0 || e.base == offset) {
		return e, nil, errCorrupt
	}
	e.start = offset + int64(len(head)-len(rest))
	return e, rest, nil
}

// OffsetVarint reads the number format that packs use for a delta's distance and version 4 indexes
// for a path's shared prefix. n is 0 if data does not start with one.
func OffsetVarint(data []byte) (value int64, n int) {
	for i, b := range data[:min(len(data), 8)] {
		value |= int64(b & 0x7f)
		if b < 0x80 {
			return value, i + 1
		}
		value = (value + 1) << 7
	}
	return 0, 0
}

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
			compressed, err = p.data.readAt(z.buffer(want), e.start)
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

func (p *pack) read(offset int64) (object, error) {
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
			return object{}, err
		}
		data, err := p.inflate(z, e, compressed)
		if err != nil {
			return object{}, err
		}
		if e.base == 0 {
			result = object{e.kind, data}
			packedObjects.Put(p.key(offset), result, len(data)+entryOverhead)
			break
		}
		held += len(data)
		if held > MaxObjectSize {
			return object{}, errTooLarge
		}
		chain = append(chain, step{offset, data})
		if len(chain) > maxDeltaChain {
			return object{}, errCorrupt
		}
		offset = e.base
		result, found = packedObjects.Get(p.key(offset))
	}
	for _, step := range slices.Backward(chain) {
		var err error
		result.data, err = applyDelta(result.data, step.delta)
		if err != nil {
			return object{}, err
		}
		packedObjects.Put(p.key(step.offset), result, len(result.data)+entryOverhead)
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
	_, size, _, err := deltaSizes(z.head(make([]byte, 2*binary.MaxVarintLen64), compressed))
	return size, err
}

func deltaSizes(delta []byte) (base, result int64, instructions []byte, err error) {
	var sizes [2]int64
	for i := range sizes {
		size, n := binary.Uvarint(delta)
		if n <= 0 || size > 1<<60 {
			return 0, 0, nil, errCorrupt
		}
		sizes[i], delta = int64(size), delta[n:]
	}
	return sizes[0], sizes[1], delta, nil
}

func applyDelta(base, delta []byte) ([]byte, error) {
	baseSize, size, delta, err := deltaSizes(delta)
	if err != nil || baseSize != int64(len(base)) {
		return nil, errCorrupt
	}
	if size > MaxObjectSize {
		return nil, errTooLarge
	}
	out := make([]byte, 0, size)
	for len(delta) > 0 {
		op := delta[0]
		delta = delta[1:]
		var piece []byte
		if op < 0x80 {
			if op == 0 || int(op) > len(delta) {
				return nil, errCorrupt
			}
			piece, delta = delta[:op], delta[op:]
		} else {
			// Seven flags say which bytes follow: four of the offset, then three of the length.
			var fields uint64
			for bit := range 7 {
				if op>>bit&1 != 0 {
					if len(delta) == 0 {
						return nil, errCorrupt
					}
					fields, delta = fields|uint64(delta[0])<<(8*bit), delta[1:]
				}
			}
			from, length := fields&0xffffffff, fields>>32
			if length == 0 {
				length = 1 << 16
			}
			if from+length > uint64(len(base)) {
				return nil, errCorrupt
			}
			piece = base[from : from+length]
		}
		if len(piece) > cap(out)-len(out) {
			return nil, errCorrupt
		}
		out = append(out, piece...)
	}
	if len(out) < cap(out) {
		return nil, errCorrupt
	}
	return out, nil
}
