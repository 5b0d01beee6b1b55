package mask

import (
	"bytes"
	"cmp"
	"slices"
	"unicode"

	"paddock/internal/secret"
)

// Known masks what a program prints. A program reads the real files, and may print a value with
// nothing round it to say that it is secret.
type Known struct {
	masker *Masker
	values map[string]knownValue
	files  int
}

// Any reports whether a file has a secret, even one too plain to be sought in output.
func (k Known) Any() bool { return k.files > 0 }

// knownValue is what a file shows in a value's place.
type knownValue struct {
	kind        secret.Kind
	placeholder string
}

// Knowing gathers the values of many files' secrets.
func (m *Masker) Knowing(sets []Set) Known {
	k := Known{m, map[string]knownValue{}, len(sets)}
	for _, set := range sets {
		for _, s := range set {
			for _, line := range s.lines {
				if _, taken := k.values[string(line.value)]; !taken && isTelling(line.value) {
					k.values[string(line.value)] = knownValue{s.Kind, s.Placeholder}
				}
			}
		}
	}
	return k
}

// isTelling leaves out a password such as "postgres": masking that word wherever it is printed
// would give it away.
func isTelling(value []byte) bool {
	isWord := !bytes.ContainsFunc(value, func(r rune) bool { return !unicode.IsLower(r) })
	return len(value) >= 16 || len(value) >= 6 && !isWord
}

// Masker is for files that programs write: it finds the values too, and is nil if masking is off.
func (k Known) Masker() *Masker {
	if k.masker == nil {
		return nil
	}
	return &Masker{key: k.masker.key, exempt: k.masker.exempt, known: k.values}
}

// findKnown gives the places of the known values, the longer first of two that start together.
func (m *Masker) findKnown(raw []byte) (spans []secret.Span) {
	for value, known := range m.known {
		for at := 0; ; {
			next := bytes.Index(raw[at:], []byte(value))
			if next < 0 {
				break
			}
			at += next + len(value)
			spans = append(spans, secret.Span{Start: int64(at - len(value)), End: int64(at), Kind: known.kind})
		}
	}
	slices.SortFunc(spans, func(a, b secret.Span) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End)) })
	return spans
}

// Margin is how much of the text round a part Mask needs, to know a secret that the part cuts.
const Margin = 16 << 10

// Mask gives output[from:to] with a placeholder for each secret that lies in it, whole or in part.
func (k Known) Mask(output []byte, from, to int) []byte {
	if k.masker == nil {
		return output[from:to]
	}
	type hit struct {
		start, end  int
		placeholder string
	}
	var hits []hit
	for _, span := range k.Masker().findKnown(output) {
		hits = append(hits, hit{int(span.Start), int(span.End), k.values[string(output[span.Start:span.End])].placeholder})
	}
	for _, s := range k.masker.Find("", output) {
		for _, line := range s.lines {
			hits = append(hits, hit{int(line.start), int(line.end), s.Placeholder})
		}
	}
	// Of two at one place the longer wins, and then the one that the file's own reader sees.
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var masked []byte
	for _, h := range hits {
		if h.end > from && h.start < to {
			masked = append(append(masked, output[from:max(from, h.start)]...), h.placeholder...)
			from = h.end
		}
	}
	return append(masked, output[min(from, to):to]...)
}
