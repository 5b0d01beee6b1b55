package mask

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"sort"
	"unicode/utf16"
)

// Set is the secrets of one text, in order.
type Set []Secret

// Apply gives the text that the set was found in, masked. With no secrets that is raw itself.
func (set Set) Apply(raw []byte) []byte {
	if len(set) == 0 {
		return raw
	}
	reader := set.Reader(bytes.NewReader(raw), int64(len(raw)))
	masked := make([]byte, reader.Size())
	_, _ = reader.ReadAt(masked, 0) // memory does not fail
	return masked
}

// Reader is Apply for a text that is too large to hold. No read of it, at any offset, reads a
// secret's bytes.
func (set Set) Reader(raw io.ReaderAt, size int64) *io.SectionReader {
	r := &reader{raw: raw}
	var rawAt, at int64
	add := func(p piece) {
		at += p.size
		p.end = at
		r.pieces = append(r.pieces, p)
	}
	for _, s := range set {
		stored := s.layout.encode([]byte(s.Placeholder))
		for _, line := range s.lines {
			add(piece{from: rawAt, size: line.start - rawAt})
			add(piece{placeholder: stored, size: int64(len(stored))})
			rawAt = line.end
		}
	}
	add(piece{from: rawAt, size: size - rawAt})
	return io.NewSectionReader(r, 0, at)
}

type reader struct {
	raw    io.ReaderAt
	pieces []piece
}

// piece is a placeholder, or else a stretch of the raw text. It ends at end in the masked one.
type piece struct {
	placeholder     []byte
	from, size, end int64
}

func (r *reader) ReadAt(p []byte, offset int64) (done int, err error) {
	first := sort.Search(len(r.pieces), func(i int) bool { return r.pieces[i].end > offset })
	for _, piece := range r.pieces[first:] {
		if done == len(p) {
			break
		}
		skip := offset + int64(done) - (piece.end - piece.size)
		into := p[done : done+int(min(int64(len(p)-done), piece.size-skip))]
		var n int
		if piece.placeholder != nil {
			n = copy(into, piece.placeholder[skip:])
		} else {
			n, err = r.raw.ReadAt(into, piece.from+skip)
		}
		done += n
		if n < len(into) || err != nil && !errors.Is(err, io.EOF) {
			return done, err
		}
	}
	if done < len(p) {
		return done, io.EOF
	}
	return done, nil
}

// Bytes is about the memory that the set takes.
func (set Set) Bytes() (total int) {
	const perSecret = 200
	for _, s := range set {
		total += perSecret + 2*int(s.End-s.Start)
	}
	return total
}

// Widths gives, for each placeholder, how many UTF-16 code units it stands for on its last line. A
// language server that has read the real file counts columns so.
func (set Set) Widths() map[string]int {
	if len(set) == 0 {
		return nil
	}
	widths := map[string]int{}
	for _, s := range set {
		for _, line := range s.lines {
			widths[s.Placeholder] = len(utf16.Encode(bytes.Runes(line.value)))
		}
	}
	return widths
}

// Lines yields each secret with the number, from 1, of the line of the raw text on which it starts.
func (set Set) Lines(raw []byte) iter.Seq2[int, Secret] {
	return func(yield func(int, Secret) bool) {
		number, counted := 1, int64(0)
		for _, s := range set {
			number += bytes.Count(s.layout.narrow(raw[counted:s.Start]), []byte{'\n'})
			counted = s.Start
			if !yield(number, s) {
				return
			}
		}
	}
}

// Without gives the secrets whose values another set lacks.
func (set Set) Without(other Set) (rest Set) {
	known := map[string]bool{}
	for _, s := range other {
		known[s.value()] = true
	}
	for _, s := range set {
		if !known[s.value()] {
			rest = append(rest, s)
		}
	}
	return rest
}

func (s Secret) value() string {
	var value []byte
	for _, line := range s.lines {
		value = append(value, line.value...)
	}
	return string(value)
}

// Exposed gives a secret of the set that another, of the same text, does not mask, if there is one.
func (set Set) Exposed(other Set) (Secret, bool) {
	for _, s := range set {
		if !other.hasSpan(s.Start, s.End) {
			return s, true
		}
	}
	return Secret{}, false
}

func (set Set) hasSpan(start, end int64) bool {
	at := sort.Search(len(set), func(i int) bool { return set[i].Start >= start })
	return at < len(set) && set[at].Start == start && set[at].End == end
}
