package trigram

import (
	"bytes"
	"encoding/binary"
	"slices"

	"paddock/internal/search/match"
)

// maxGrams bounds the tests of each kind for one run. Past a few dozen, more rule out nothing more.
const maxGrams = 48

// A run holds the hashes of text within one line, and so within one block.
type run []uint32

// A phrase needs all of its runs.
type phrase []run

// Query is a requirement in the terms of a filter: of each element, one phrase must be there.
type Query [][]phrase

// QueryOf is the query that every match of a pattern meets.
func QueryOf(pattern *match.Pattern) Query { return newQuery(pattern.Required(), pattern.KeepsCase()) }

// NewQuery keeps what a filter can test of a requirement. If that is nothing, the query is empty.
func NewQuery(required match.Requirement) Query { return newQuery(required, false) }

func newQuery(required match.Requirement, keepsCase bool) Query {
	var query Query
	for _, anyOf := range required {
		var phrases []phrase
		for _, literals := range anyOf {
			phrases = append(phrases, newPhrase(literals, keepsCase))
		}
		if !slices.ContainsFunc(phrases, func(p phrase) bool { return len(p) == 0 }) {
			query = append(query, phrases)
		}
	}
	return query
}

func newPhrase(literals match.Phrase, keepsCase bool) phrase {
	var p phrase
	for _, literal := range literals {
		for line := range bytes.SplitSeq([]byte(literal), []byte{'\n'}) {
			var hashes run
			for i := 0; keepsCase && i+4 <= len(line) && i < maxGrams; i++ {
				hashes = append(hashes, exactHash(binary.LittleEndian.Uint32(line[i:])))
			}
			folded := match.Fold(nil, line)
			for i := 0; i+3 <= len(folded) && i < maxGrams; i++ {
				hashes = append(hashes, foldedHash(firstThree(folded[i:])))
			}
			if len(hashes) > 0 {
				p = append(p, hashes)
			}
		}
	}
	return p
}

// MayMatch reports whether the text as a whole may meet the query.
func (f *Filter) MayMatch(query Query) bool { return f.meets(f.blocks, query) }

// MayMatchLine reports whether a single line of the text may meet the query.
func (f *Filter) MayMatchLine(query Query) bool {
	for i := range f.blocks {
		if f.meets(f.blocks[i:i+1], query) {
			return true
		}
	}
	return false
}

// Range is a stretch of whole lines of a text.
type Range struct {
	Start, End int
	// LinesAbove is the number of lines before Start.
	LinesAbove int
}

// AppendRanges appends the stretches in which a single line may meet the query.
func (f *Filter) AppendRanges(ranges []Range, query Query) []Range {
	var previous block
	open := false
	for i, b := range f.blocks {
		meets := f.meets(f.blocks[i:i+1], query)
		if meets && !open {
			ranges = append(ranges, Range{Start: int(previous.end), LinesAbove: int(previous.linesThrough)})
		}
		if meets {
			ranges[len(ranges)-1].End = int(b.end)
		}
		previous, open = b, meets
	}
	return ranges
}

func (f *Filter) meets(blocks []block, query Query) bool {
clauses:
	for _, phrases := range query {
	phrases:
		for _, p := range phrases {
			for _, hashes := range p {
				if !f.holds(blocks, hashes) {
					continue phrases
				}
			}
			continue clauses
		}
		return false
	}
	return true
}

func (f *Filter) holds(blocks []block, hashes run) bool {
	for _, b := range blocks {
		words, all := f.words[b.first:], uint64(1)
		// Testing four bits between branches lets their cache misses overlap.
		for i, h := range hashes {
			all &= words[h>>6&b.mask] >> (h & 63)
			if i&3 == 3 && all == 0 {
				break
			}
		}
		if all != 0 {
			return true
		}
	}
	return false
}
