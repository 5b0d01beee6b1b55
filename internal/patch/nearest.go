package patch

import (
	"bytes"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// plain maps a character to the one that it is mistaken for, or to -1 if it cannot be seen.
func plain(r rune) rune {
	if r < utf8.RuneSelf {
		return r
	}
	switch {
	case unicode.IsSpace(r):
		return ' '
	case unicode.In(r, unicode.Cf, unicode.Mn):
		return -1
	case r == '−' || unicode.Is(unicode.Pd, r):
		return '-'
	case strings.ContainsRune("‘’‚‛′ʼ", r):
		return '\''
	case strings.ContainsRune("“”„‟″", r):
		return '"'
	}
	// A letter with an accent can be one character or two, and a full-width one hides an ASCII one.
	var buffer [utf8.UTFMax]byte
	if parts := norm.NFKD.Properties(utf8.AppendRune(buffer[:0], r)).Decomposition(); parts != nil {
		r, _ = utf8.DecodeRune(parts)
	}
	return r
}

// skeleton keeps what is left of a character when spacing, case and look-alikes are ignored.
func skeleton(r rune) rune {
	r = plain(r)
	if r <= ' ' {
		return -1
	}
	return unicode.ToLower(r)
}

// skeletonLines is content with every line reduced to its skeleton, and no line endings.
func skeletonLines(content []byte) lines {
	out := lines{starts: []int{0}, content: make([]byte, 0, len(content))}
	for line := range bytes.Lines(content) {
		for _, r := range string(line) {
			r = skeleton(r)
			if r >= 0 {
				out.content = utf8.AppendRune(out.content, r)
			}
		}
		out.starts = append(out.starts, len(out.content))
	}
	return out
}

// nearest finds the line of content, counted from 0, where old's first line most likely belongs.
// Each of its three attempts reads the text once.
func nearest(content []byte, old string) (line int, ok bool) {
	have, want := skeletonLines(content), skeletonLines([]byte(old))
	if len(want.content) == 0 {
		return 0, false
	}
	if at := bytes.Index(have.content, want.content); at >= 0 {
		return have.holding(at) - want.holding(0), true
	}
	longest := 0
	for i := range want.len() {
		if len(want.at(i)) > len(want.at(longest)) {
			longest = i
		}
	}
	start, shared := mostSharedLines(have, want)
	if shared*3 >= len(want.content) {
		return start, true
	}
	if line, ok := mostSimilarLine(have, want.at(longest)); ok {
		return line - longest, true
	}
	return start, shared*10 >= len(want.content)
}

// holding gives the line that the byte at offset is in.
func (l lines) holding(offset int) int { return sort.SearchInts(l.starts, offset+1) - 1 }

// mostSharedLines lets each line that both texts have vote, by its length, for an alignment.
func mostSharedLines(have, want lines) (start, sharedBytes int) {
	position := make(map[string]int)
	for i := want.len() - 1; i >= 0; i-- {
		if len(want.at(i)) > 0 {
			position[string(want.at(i))] = i
		}
	}
	votes := make([]int32, have.len()+want.len())
	for i := range have.len() {
		if j, ok := position[string(have.at(i))]; ok {
			slot := &votes[i-j+want.len()]
			*slot += int32(len(have.at(i)))
			if int(*slot) > sharedBytes {
				start, sharedBytes = i-j, int(*slot)
			}
		}
	}
	return start, sharedBytes
}

// mostSimilarLine finds the line with most of want's three-byte runs, if one has at least half.
func mostSimilarLine(have lines, want []byte) (line int, ok bool) {
	bucket := func(run []byte) uint16 {
		return uint16((uint32(run[0])<<16 | uint32(run[1])<<8 | uint32(run[2])) * 2654435761 >> 16)
	}
	// Zero marks a run that want lacks; any other value is 2 + the last line that had it.
	seen := make([]int, 1<<16)
	distinct := 0
	for i := 0; i+3 <= len(want); i++ {
		if slot := &seen[bucket(want[i:])]; *slot == 0 {
			*slot = 1
			distinct++
		}
	}
	best := 0
	for n := range have.len() {
		candidate, hits := have.at(n), 0
		for i := 0; i+3 <= len(candidate); i++ {
			if slot := &seen[bucket(candidate[i:])]; *slot != 0 && *slot != n+2 {
				*slot = n + 2
				hits++
			}
		}
		if hits > best || hits == best && len(candidate) < len(have.at(line)) {
			line, best = n, hits
		}
	}
	return line, best > 0 && best*2 >= distinct
}
