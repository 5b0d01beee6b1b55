//go:build amd64 || arm64

package match

const vectorBytes = 32

// skip gives a position from at up to end such that the probes fire nowhere before it.
func (p *prefilter) skip(buf []byte, at, end int) int {
	if n := (end - at) &^ (vectorBytes - 1); n > 0 && hasVectors {
		var skipped int
		if pair := p.pair; pair != nil {
			skipped = scanPair(&buf[at+pair.offset[0]], &buf[at+pair.offset[1]], n, &pair.mask, &pair.value)
		} else {
			skipped = scanNibbles(&buf[at], &buf[at+p.offsets[1]], &buf[at+p.offsets[2]], n, &p.nibbles)
		}
		at += skipped
		if skipped < n {
			return at
		}
	}
	return p.skipScalar(buf, at, end)
}

// scanPair gives the first i below n, a multiple of vectorBytes, at which first[i] and second[i]
// equal their values under their masks, or n.
//
//go:noescape
func scanPair(first, second *byte, n int, mask, value *[2]byte) int

// scanNibbles gives the first i below n, a multiple of vectorBytes, at which the three bytes have a
// bucket in common, or n.
//
//go:noescape
func scanNibbles(first, second, third *byte, n int, nibbles *[probeCount][2][16]uint8) int
