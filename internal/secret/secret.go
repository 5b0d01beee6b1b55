package secret

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"slices"
)

// Kind says what a secret is. It is short and matches [a-z0-9-]+.
type Kind string

// The kinds that name no provider.
const (
	kindPassword   Kind = "password"
	kindSecret     Kind = "secret"
	kindToken      Kind = "token"
	kindKey        Kind = "key"
	kindAuth       Kind = "authorization"
	kindCookie     Kind = "cookie"
	kindSignature  Kind = "signature"
	kindPrivateKey Kind = "private-key"
)

func (k Kind) generic() bool {
	return k == kindPassword || k == kindSecret || k == kindToken || k == kindKey || k == kindAuth || k == kindCookie || k == kindSignature
}

// Span is the place of one secret's value, in bytes. It may cover several lines, and then neither
// starts nor ends with a line break.
type Span struct {
	Start, End int64
	Kind       Kind
}

const (
	behind = 16 << 10  // how far back from its trigger a rule may look
	ahead  = 256 << 10 // and how far forward
	stride = 1 << 20   // how far FindIn's window moves at a time
)

// Find gives the secrets in content, sorted and not overlapping. name is a slash path, or "" for
// text that is no file; it only tells lock files and notebooks from others.
func Find(name string, content []byte) []Span {
	s := newScanner(name)
	s.scan(content, 0, len(content))
	spans := s.spans
	if forms := formsIn(content); forms != 0 {
		wide, _ := findWide(name, bytes.NewReader(content), int64(len(content)), forms, stride) // memory does not fail
		spans = append(spans, wide...)
	}
	if isNotebook(name) {
		escaped, _ := findInNotebook(name, bytes.NewReader(content), int64(len(content)), stride)
		spans = append(spans, escaped...)
	}
	return Merge(spans)
}

// FindIn is Find for the first size bytes of r. It holds under 4 MiB of them at a time.
func FindIn(name string, r io.ReaderAt, size int64) ([]Span, error) {
	return findIn(name, r, size, stride)
}

// findIn needs a step that is a multiple of 8, for formsIn.
func findIn(name string, r io.ReaderAt, size int64, step int) ([]Span, error) {
	var forms formSet
	spans, err := slide(name, size, step, func(into []byte, at int64) error {
		err := readFull(r, into, at)
		forms |= formsIn(into)
		return err
	})
	if err != nil {
		return nil, err
	}
	wide, err := findWide(name, r, size, forms, step)
	if err != nil {
		return nil, err
	}
	var escaped []Span
	if isNotebook(name) {
		escaped, err = findInNotebook(name, r, size, step)
	}
	return Merge(slices.Concat(spans, wide, escaped)), err
}

func readFull(r io.ReaderAt, into []byte, at int64) error {
	_, err := io.ReadFull(io.NewSectionReader(r, at, int64(len(into))), into)
	return err
}

// slide scans size bytes through a window, which fill supplies in order.
func slide(name string, size int64, step int, fill func(into []byte, at int64) error) ([]Span, error) {
	s := newScanner(name)
	window := make([]byte, 0, max(0, min(size, int64(behind+step+ahead))))
	for from := 0; ; {
		held := len(window)
		window = window[:max(0, min(int64(cap(window)), size-s.base))]
		if err := fill(window[held:], s.base+int64(held)); err != nil {
			return nil, err
		}
		if s.base+int64(len(window)) >= size {
			s.scan(window, from, len(window))
			return s.spans, nil
		}
		s.scan(window, from, behind+step)
		window, from = window[:copy(window, window[step:])], behind
		s.shift(step)
	}
}

// wideForm is a way to store ASCII in code units of several bytes, of which the one at low holds it.
type wideForm struct{ width, low int }

// wideForms are UTF-16 and UTF-32, each in both byte orders.
var wideForms = [...]wideForm{{2, 0}, {2, 1}, {4, 0}, {4, 3}}

// formSet has a bit for each of wideForms.
type formSet uint8

// formsIn gives the forms in which b holds eight bytes of printable ASCII. A mark is not asked for:
// a client can name the encoding or drop the NULs, and PowerShell appends UTF-16 to any file.
func formsIn(b []byte) (forms formSet) {
	if bytes.IndexByte(b, 0) < 0 {
		return 0
	}
	// ones has the lowest bit of each code unit.
	printable := func(units, ones uint64) bool {
		return units&^(0x7F*ones) == 0 && (units+0x60*ones)&(0x80*ones) == 0x80*ones
	}
	const ones16, ones32 = 0x0001000100010001, 0x0000000100000001
	for ; len(b) >= 8; b = b[8:] {
		switch little, big := binary.LittleEndian.Uint64(b), binary.BigEndian.Uint64(b); {
		case printable(little, ones16):
			forms |= 1 << 0
		case printable(big, ones16):
			forms |= 1 << 1
		case printable(little, ones32):
			forms |= 1 << 2
		case printable(big, ones32):
			forms |= 1 << 3
		}
	}
	return forms
}

// findWide scans r in each of the forms, with each code unit narrowed to one byte.
func findWide(name string, r io.ReaderAt, size int64, forms formSet, step int) ([]Span, error) {
	var all []Span
	for i, form := range wideForms {
		if forms&(1<<i) == 0 {
			continue
		}
		raw, width := make([]byte, min(size, 64<<10)), int64(form.width)
		spans, err := slide(name, size/width, step, func(into []byte, at int64) error {
			for len(into) > 0 {
				n := min(len(into), len(raw)/form.width)
				if err := readFull(r, raw[:form.width*n], width*at); err != nil {
					return err
				}
				Narrow(into[:n], raw, form.width, form.low)
				into, at = into[n:], at+int64(n)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		for _, span := range spans {
			all = append(all, Span{width * span.Start, width * span.End, span.Kind})
		}
	}
	return all, nil
}

// Narrow fills into with one byte for each code unit of raw: the one at low, or 0xFF if the unit's
// value needs more than that byte.
func Narrow(into, raw []byte, width, low int) {
	for i := range into {
		unit := raw[width*i : width*(i+1)]
		into[i] = unit[low]
		if unit[width-1-low] != 0 || width == 4 && unit[1]|unit[2] != 0 {
			into[i] = 0xFF
		}
	}
}

// Merge sorts spans and joins those that overlap. A provider's kind wins over a generic one.
func Merge(spans []Span) []Span {
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	merged := spans[:0]
	for _, span := range spans {
		if len(merged) == 0 || span.Start >= merged[len(merged)-1].End {
			merged = append(merged, span)
			continue
		}
		last := &merged[len(merged)-1]
		last.End = max(last.End, span.End)
		if last.Kind.generic() && !span.Kind.generic() {
			last.Kind = span.Kind
		}
	}
	return merged
}
