// Package trigram summarises a text so that most searches can rule it out, or all but a few blocks
// of it, unread. It works on bytes and opens nothing.
//
// Each block has a Bloom filter, with one hash function, of its trigrams and 4-grams. A Query holds
// the n-grams of the literals that a match must contain. So there are false positives, and never a
// false negative.
package trigram

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"paddock/internal/search/match"
)

const (
	// blockBytes is the size past which a block ends with its line. One filter for a whole large
	// file would hold nearly every common trigram.
	blockBytes = 16 << 10
	// A block's filter has a power of two of words, within these bounds.
	minWords = 8
	maxWords = 1 << 10
	// A filter is halved while at most 1/sparseness of its bits are set.
	sparseness = 4
)

// Filter holds, for each block of a text, one hashed bit for each of its trigrams, with case folded,
// and one for each run of four bytes as it stands. Opening a file costs more than searching it, and
// the second kind spares a search that keeps case about half of the files that the first lets by.
type Filter struct {
	blocks []block
	words  []uint64
}

type block struct {
	// end and linesThrough count from the start of the text.
	end, linesThrough uint32
	// The block's bits are words[first:first+mask+1].
	first, mask uint32
}

// Bytes is the memory that the filter points to.
func (f *Filter) Bytes() int {
	return cap(f.blocks)*int(unsafe.Sizeof(block{})) + cap(f.words)*8
}

// Blocks is the number of parts into which the text was cut.
func (f *Filter) Blocks() int { return len(f.blocks) }

// Builder makes filters, reusing its buffers. It serves one goroutine.
type Builder struct {
	scratch [maxWords]uint64
	folded  []byte
	filter  Filter
}

// Build summarises a text of less than 4 GiB.
func (b *Builder) Build(content []byte) Filter {
	f := &b.filter
	f.blocks, f.words = f.blocks[:0], f.words[:0]
	for start, lines := 0, 0; start < len(content); {
		end := min(start+blockBytes, len(content))
		if rest := bytes.IndexByte(content[end:], '\n'); rest >= 0 && len(content)-end > blockBytes/4 {
			end += rest + 1
		} else {
			end = len(content)
		}
		words := b.summarise(content[start:end])
		lines += bytes.Count(content[start:end], []byte{'\n'})
		f.blocks = append(f.blocks, block{uint32(end), uint32(lines), uint32(len(f.words)), uint32(len(words) - 1)})
		f.words = append(f.words, words...)
		start = end
	}
	return Filter{blocks: slices.Clone(f.blocks), words: slices.Clone(f.words)}
}

func (b *Builder) summarise(content []byte) []uint64 {
	words := b.scratch[:min(max(minWords, 1<<bits.Len(uint(len(content)/4))), maxWords)]
	clear(words)
	mask := uint32(len(words) - 1)
	b.markExact(content, mask)
	if !isASCII(content) {
		b.folded = match.Fold(b.folded[:0], content)
		content = b.folded
	}
	b.markFolded(content, mask)
	set := 0
	for _, word := range words {
		set += bits.OnesCount64(word)
	}
	for len(words) > minWords && set*sparseness <= 64*len(words) {
		half := len(words) / 2
		for i, word := range words[half:] {
			words[i] |= word
		}
		words = words[:half]
	}
	return words
}

func (b *Builder) markFolded(content []byte, mask uint32) {
	mask &= maxWords - 1
	for ; len(content) >= 8; content = content[4:] {
		eight := binary.LittleEndian.Uint64(content)
		b.mark(foldedHash(uint32(eight)), mask)
		b.mark(foldedHash(uint32(eight>>8)), mask)
		b.mark(foldedHash(uint32(eight>>16)), mask)
		b.mark(foldedHash(uint32(eight>>24)), mask)
	}
	for ; len(content) >= 3; content = content[1:] {
		b.mark(foldedHash(firstThree(content)), mask)
	}
}

func (b *Builder) markExact(content []byte, mask uint32) {
	mask &= maxWords - 1
	for ; len(content) >= 8; content = content[4:] {
		eight := binary.LittleEndian.Uint64(content)
		b.mark(exactHash(uint32(eight)), mask)
		b.mark(exactHash(uint32(eight>>8)), mask)
		b.mark(exactHash(uint32(eight>>16)), mask)
		b.mark(exactHash(uint32(eight>>24)), mask)
	}
	for ; len(content) >= 4; content = content[1:] {
		b.mark(exactHash(binary.LittleEndian.Uint32(content)), mask)
	}
}

func (b *Builder) mark(hash, mask uint32) { b.scratch[hash>>6&mask] |= 1 << (hash & 63) }

// foldedHash gives 16 bits for the three low bytes. Bit 5 of each is left out, which folds ASCII's case.
func foldedHash(three uint32) uint32 { return three & 0xDFDFDF * 0x9E3779B1 >> 16 }

// exactHash gives 16 bits for four bytes.
func exactHash(four uint32) uint32 { return uint32(uint64(four) * 0x9E3779B97F4A7C15 >> 48) }

func firstThree(text []byte) uint32 {
	return uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16
}

func isASCII(content []byte) bool {
	var seen uint64
	for ; len(content) >= 16; content = content[16:] {
		seen |= binary.LittleEndian.Uint64(content) | binary.LittleEndian.Uint64(content[8:])
	}
	for _, b := range content {
		seen |= uint64(b)
	}
	return seen&0x8080808080808080 == 0
}
