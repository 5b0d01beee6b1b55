package run

import (
	"maps"
	"slices"

	"paddock/internal/run/failures"
	"paddock/internal/secret/mask"
)

// How much of a job's output is kept. The rest is counted and dropped.
const (
	keptStart    = 512 << 10
	keptEnd      = 1 << 20
	keptFailures = 4 << 20

	blockSize   = 16 << 10
	startBlocks = (keptStart + mask.Margin) / blockSize
	endBlocks   = (keptEnd+mask.Margin)/blockSize + 1 // the last may be nearly empty
)

type span = failures.Span

// outputStore keeps the start and the end of a stream, and the failures between them. Next to each
// gap it keeps mask.Margin bytes that are never shown, so that a secret which the gap cuts is
// still known.
type outputStore struct {
	// blocks has the bytes from offset n*blockSize under n.
	blocks map[int][]byte
	total  int
	// scanner has read the blocks before scanned. It starts only once a block is to be dropped.
	scanner failures.Scanner
	scanned int
	// saved counts the blocks kept for their failures.
	saved int
}

func (s *outputStore) append(p []byte) {
	if s.blocks == nil {
		s.blocks = map[int][]byte{}
	}
	for len(p) > 0 {
		n := s.total / blockSize
		block := s.blocks[n]
		if block == nil && n >= startBlocks+endBlocks {
			block = s.evict(n - endBlocks)
		}
		size := min(len(p), blockSize-len(block))
		s.blocks[n] = append(block, p[:size]...)
		s.total, p = s.total+size, p[size:]
	}
}

// evict drops block n unless a failure needs it, and gives an empty block.
func (s *outputStore) evict(n int) []byte {
	for ; s.scanned < s.total/blockSize; s.scanned++ {
		s.scanner.Scan(s.scanned*blockSize, s.blocks[s.scanned])
	}
	class, needed := s.scanner.Within(span{From: n*blockSize - mask.Margin, To: (n+1)*blockSize + mask.Margin})
	// Lesser classes stop sooner, so that logged errors cannot use up the room of a later failed test.
	limit := keptFailures / blockSize >> min(class, 2)
	if needed && s.saved < limit {
		s.saved++
		return make([]byte, 0, blockSize)
	}
	block := s.blocks[n]
	delete(s.blocks, n)
	return block[:0]
}

// parts gives what may be shown from an offset on, in order. The last ends at total, and only it
// can be empty.
func (s *outputStore) parts(offset int) []span {
	var parts []span
	var from int
	for _, n := range slices.Sorted(maps.Keys(s.blocks)) {
		if n > 0 && s.blocks[n-1] == nil {
			from = n*blockSize + mask.Margin
		}
		if end := (n + 1) * blockSize; end < s.total && s.blocks[n+1] == nil && max(from, offset) < end-mask.Margin {
			parts = append(parts, span{From: max(from, offset), To: end - mask.Margin})
		}
	}
	return append(parts, span{From: max(from, offset), To: s.total})
}

// slice copies the bytes between two offsets, all of which must be kept.
func (s *outputStore) slice(from, to int) []byte {
	out := make([]byte, 0, to-from)
	for from < to {
		piece := s.blocks[from/blockSize][from%blockSize:]
		piece = piece[:min(len(piece), to-from)]
		if len(piece) == 0 {
			panic("run: read of output that is not kept")
		}
		out, from = append(out, piece...), from+len(piece)
	}
	return out
}

// failures reads parts afresh: the store's own scanner may have taken a failure in them for a copy
// of one that a reader has already seen.
func (s *outputStore) failures(parts []span) failures.Found {
	var scanner failures.Scanner
	for _, part := range parts {
		for from := part.From; from < part.To; from += blockSize {
			scanner.Scan(from, s.slice(from, min(from+blockSize, part.To)))
		}
	}
	return scanner.Finish()
}
