package change

import (
	"bytes"
	"math/bits"
	"slices"

	"paddock/internal/text"
)

// Score is how alike two files are, from 0 to Identical.
type Score int32

// Scores on git's scale, so that rounding falls the same way.
const (
	Identical Score = 60000
	// RenameScore is the least at which one file counts as a rename of another.
	RenameScore = Identical / 2
)

// Percent is the figure of a "similarity index" line.
func (s Score) Percent() int { return int(s * 100 / Identical) }

// fingerprint is what is needed of a file to score it against others.
type fingerprint struct {
	size int64
	// spans holds, in order, a bucket in the high half and its bytes in the low half.
	spans []uint64
}

// newFingerprint cuts content into lines of at most 64 bytes and tallies them by bucket. The
// hash is that of hash_chars (diffcore-delta.c), as its collisions show in git's percentages.
func newFingerprint(content []byte) *fingerprint {
	const longestSpan, buckets = 64, 107927
	isText := bytes.IndexByte(content[:min(len(content), text.SniffBytes)], 0) < 0
	spans := make([]uint64, 0, len(content)/24+1)
	var state, length uint64
	for i, b := range content {
		last := i == len(content)-1
		if b == '\r' && isText && !last && content[i+1] == '\n' {
			continue
		}
		state = bits.RotateLeft64(state, 7)
		low, high := uint32(state)+uint32(b), uint32(state>>32)
		state = uint64(high)<<32 | uint64(low)
		length++
		if b == '\n' || length == longestSpan || last {
			spans = append(spans, uint64((low+high*0x61)%buckets)<<32|length)
			state, length = 0, 0
		}
	}
	slices.Sort(spans)
	merged := spans[:0]
	for _, span := range spans {
		if n := len(merged); n > 0 && merged[n-1]>>32 == span>>32 {
			merged[n-1] += uint64(uint32(span))
		} else {
			merged = append(merged, span)
		}
	}
	return &fingerprint{int64(len(content)), slices.Clone(merged)}
}

// comparableSizes is false where two sizes alone rule out RenameScore.
func comparableSizes(a, b int64) bool { return 2*min(a, b) >= max(a, b) }

// score is the share of the larger file that the two have in common, counted as by
// diffcore_count_changes (diffcore-delta.c).
func (f *fingerprint) score(other *fingerprint) Score {
	larger := max(f.size, other.size)
	if larger == 0 || !comparableSizes(f.size, other.size) {
		return 0
	}
	var shared int64
	for a, b := f.spans, other.spans; len(a) > 0 && len(b) > 0; {
		switch x, y := a[0]>>32, b[0]>>32; {
		case x < y:
			a = a[1:]
		case x > y:
			b = b[1:]
		default:
			shared += int64(min(uint32(a[0]), uint32(b[0])))
			a, b = a[1:], b[1:]
		}
	}
	return Score(shared * int64(Identical) / larger)
}
