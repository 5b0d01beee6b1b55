// Package terms turns text into the terms that ranking counts: words, the parts of identifiers, and
// their stems. parse_headers, ParseHeader and "parsing headers" all share theirs.
package terms

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"paddock/internal/text"
)

// Term is the hash of a stem. It is the same in every process.
type Term uint32

// The constants of FNV-1a, for 64 bits.
const (
	offsetBasis = 14695981039346656037
	prime       = 1099511628211
)

// maxWord is the length past which a word is data, such as a hash or base64.
const maxWord = 64

var wordBytes = func() (table [256]bool) {
	for c := range table {
		table[c] = c == '_' || c >= utf8.RuneSelf || isDigit(byte(c)) || isUpper(byte(c)) || isLower(byte(c))
	}
	return table
}()

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

// NextWord finds the first word at or after an offset, and hashes it as it is spelt. If there is
// none, start equals end.
func NextWord(content []byte, at int) (start, end int, hash uint64) {
	for at < len(content) && !wordBytes[content[at]] {
		at++
	}
	start, hash = at, offsetBasis
	for ; at < len(content) && wordBytes[content[at]]; at++ {
		hash = (hash ^ uint64(content[at])) * prime
	}
	return start, at, hash
}

// Exact is the term of a name as it is spelt.
func Exact(name []byte) Term {
	hash := uint64(offsetBasis)
	for _, c := range name {
		hash = (hash ^ uint64(c)) * prime
	}
	return Term((hash ^ hash>>29) * prime >> 24)
}

// Whole is the term of a word without regard to its case, its underscores and its ending.
func Whole(word []byte) Term {
	var buffer [maxWord]byte
	folded := buffer[:0]
	for _, c := range word {
		if isUpper(c) {
			c += 'a' - 'A'
		}
		if c != '_' {
			folded = append(folded, c)
		}
	}
	return Exact(stem(folded))
}

// Append appends a word's terms: the whole, and then its parts if it has several.
func Append(found []Term, word []byte) []Term {
	switch {
	case !text.IsASCII(word):
		return appendUnicode(found, word)
	case len(word) < 2 || len(word) > maxWord || isDigit(word[0]) && len(word) != 3: // 404 is a name
		return found
	}
	found = append(found, Whole(word))
	name := bytes.Trim(word, "_")
	for start := 0; start < len(name); {
		end := partEnd(name, start)
		if part := bytes.TrimLeft(name[start:end], "_"); len(part) > 1 && len(part) < len(name) {
			found = append(found, Whole(part))
		}
		start = end
	}
	return found
}

// partEnd splits before an underscore, and as in parse|HTTP|Header.
func partEnd(name []byte, start int) int {
	for i := start + 1; i < len(name); i++ {
		switch c, before := name[i], name[i-1]; {
		case c == '_':
			return i
		case !isUpper(c) || before == '_':
		case !isUpper(before), i+2 < len(name) && isLower(name[i+1]) && isLower(name[i+2]): // URLs is one part
			return i
		}
	}
	return len(name)
}

// appendUnicode splits at what is no letter, such as a curly quote. Scripts that are written without
// spaces give each pair of characters.
func appendUnicode(found []Term, word []byte) []Term {
	for field := range bytes.FieldsFuncSeq(word, func(r rune) bool { return r != '_' && !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
		if text.IsASCII(field) {
			found = Append(found, field)
			continue
		}
		folded := bytes.ToLower([]byte(text.FoldLookalikes(string(field))))
		if !bytes.ContainsFunc(folded, isUnspaced) {
			found = append(found, Whole(folded))
			for part := range bytes.SplitSeq(folded, []byte("_")) {
				if len(part) > 1 && len(part) < len(folded) {
					found = append(found, Whole(part))
				}
			}
			continue
		}
		for runes, i := bytes.Runes(folded), 1; i < len(runes); i++ {
			found = append(found, Exact([]byte(string(runes[i-1:i+1]))))
		}
	}
	return found
}

func isUnspaced(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// Phrase hashes three words in a row, from the hashes that NextWord gave.
func Phrase(first, second, third uint64) uint64 { return (first*prime+second)*prime + third }
