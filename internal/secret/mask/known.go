package mask

import (
	"bytes"
	"cmp"
	"slices"
	"unicode"
)

// Known masks what a program prints. A program reads the real files, and may print a value with
// nothing round it to say that it is secret.
type Known struct {
	masker *Masker
	// values maps each to its placeholder.
	values map[string]string
}

// Knowing gathers the values of many files' secrets.
func (m *Masker) Knowing(sets []Set) Known {
	k := Known{m, map[string]string{}}
	for _, set := range sets {
		for _, s := range set {
			for _, line := range s.lines {
				if _, taken := k.values[string(line.value)]; !taken && isTelling(line.value) {
					k.values[string(line.value)] = s.Placeholder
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
	for value, placeholder := range k.values {
		for at := 0; ; {
			next := bytes.Index(output[at:], []byte(value))
			if next < 0 {
				break
			}
			at += next + len(value)
			hits = append(hits, hit{at - len(value), at, placeholder})
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(a.placeholder, b.placeholder) })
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
