package text

import (
	"bytes"
	"iter"
	"slices"
	"unicode/utf8"

	"paddock/internal/fault"
)

// Edit returns raw with its text passed through change. Bytes that the change does not touch stay,
// and what it adds is stored in the file's encoding. If either is in doubt, Edit refuses.
func (f Format) Edit(raw []byte, change func(content []byte) ([]byte, error)) ([]byte, error) {
	if f.IsBinary(raw) {
		return nil, NotText(raw)
	}
	content, encode := f.Decode(raw), f.Encode
	if f.Codec != nil {
		if again, err := f.Encode(content); err != nil || !bytes.Equal(again, raw) {
			stored := storedText{f, raw, content}
			if !stored.splitsIntoCharacters() {
				return nil, fault.New(fault.NotText, "the file is not valid %s, so an edit would change other bytes", f.Name).
					WithHint("name the file's real encoding")
			}
			encode = stored.encode
		}
	}
	changed, err := change(content)
	if err != nil {
		return nil, err
	}
	if f.Codec == nil && !f.named && !utf8.Valid(content) && !keepsCharacters(content, changed) {
		return nil, errUnknownEncoding("the edit adds text beyond ASCII or may split a character")
	}
	return encode(changed)
}

// Append returns the file raw with more at its end, in raw's encoding. It refuses to mix two.
func Append(raw, more []byte) ([]byte, error) {
	format, added := FormatOf(raw), FormatOf(more)
	switch {
	case len(raw) == 0 || len(more) == 0:
		return slices.Concat(raw, more), nil
	case IsUTF32(raw) || IsUTF32(more):
		return nil, errUTF32()
	case format.IsBinary(raw):
		return slices.Concat(raw, more), nil
	}
	more = added.Decode(more)
	switch fileIsUTF8, moreIsUTF8 := format.Codec == nil && utf8.Valid(raw), utf8.Valid(more); {
	case !moreIsUTF8 && (format.Codec != nil || fileIsUTF8 && !IsASCII(raw)):
		return nil, fault.New(fault.NotText, "the file is Unicode text and the new bytes are not, so two encodings would be mixed").
			WithHint("read their source with fs_read and its encoding, and append that text")
	case format.Codec == nil && !fileIsUTF8 && moreIsUTF8 && !IsASCII(more):
		return nil, errUnknownEncoding("the new text goes beyond ASCII")
	}
	format.Mark = ""
	more, err := format.Encode(more)
	return slices.Concat(raw, more), err
}

func errUnknownEncoding(problem string) error {
	return fault.New(fault.NotText, "the file is not UTF-8, and %s", problem).
		WithHint("use fs_read and fs_patch with its encoding, such as windows-1252, cp932 or gbk; encoding=utf-8 takes the bytes as they are")
}

// keepsCharacters reports whether an edit of text in an unknown encoding is right whichever that is:
// it may drop or copy whole runs beyond ASCII, but not make new ones.
func keepsCharacters(before, after []byte) bool {
	type tally struct{ before, after int }
	runs := map[string]*tally{}
	for run := range runsBeyondASCII(before) {
		if runs[string(run)] == nil {
			runs[string(run)] = &tally{}
		}
		runs[string(run)].before++
	}
	for run := range runsBeyondASCII(after) {
		if runs[string(run)] == nil {
			return false
		}
		runs[string(run)].after++
	}
	// If one run grew rarer and another commoner, the first may have been turned into the second.
	var rarer, commoner bool
	for _, count := range runs {
		rarer, commoner = rarer || count.after < count.before, commoner || count.after > count.before
	}
	return !rarer || !commoner
}

// runsBeyondASCII yields each run of bytes from 0x80 up, with the ASCII bytes that may be part of its
// characters: 0x40 to 0x7E end one in Shift-JIS, GBK, Big5 and cp949, and GB18030 has digits as the
// second and fourth of four bytes.
func runsBeyondASCII(content []byte) iter.Seq[[]byte] {
	high := func(at int) bool { return at >= 0 && at < len(content) && content[at] >= utf8.RuneSelf }
	digit := func(at int) bool { return at >= 0 && at < len(content) && content[at]-'0' < 10 }
	trails := func(at int) bool {
		return high(at-1) && (content[at] >= 0x40 && content[at] < 0x7F ||
			digit(at) && (high(at+1) && digit(at+2) || digit(at-2) && high(at-3)))
	}
	return func(yield func([]byte) bool) {
		for at := 0; at < len(content); at++ {
			start := at
			for at < len(content) && (high(at) || trails(at)) {
				at++
			}
			if at > start && !yield(content[start:at]) {
				return
			}
		}
	}
}

// storedText is a file that encoding its text does not give back. cp932 and Big5 have two codes for
// some characters, and an encoder writes only one of them.
type storedText struct {
	format       Format
	raw, content []byte
}

// characters yields each character with its code. It stops at bytes that are not one character.
func (s storedText) characters() iter.Seq2[rune, []byte] {
	return func(yield func(rune, []byte) bool) {
		decoder := s.format.Codec.NewDecoder()
		var out [4 * utf8.UTFMax]byte
		for rest, size := s.raw[len(s.format.Mark):], 1; size <= min(len(rest), utf8.UTFMax); size++ {
			written, read, _ := decoder.Transform(out[:], rest[:size], false) // a short source reads nothing
			if read == 0 {
				continue
			}
			r, width := utf8.DecodeRune(out[:written])
			if r == utf8.RuneError || width != written || !yield(r, rest[:read]) {
				return
			}
			rest, size = rest[read:], 0
		}
	}
}

func (s storedText) splitsIntoCharacters() bool {
	size := len(s.format.Mark)
	for _, code := range s.characters() {
		size += len(code)
	}
	return size == len(s.raw)
}

// encode copies the bytes before the first difference and after the last. Between them, a character
// keeps the codes that it had there, in order.
func (s storedText) encode(changed []byte) ([]byte, error) {
	head, tail := commonEnds(s.content, changed)
	out, at, tailBytes := []byte(s.format.Mark), 0, 0
	codes := map[rune][][]byte{}
	for r, code := range s.characters() {
		switch {
		case at < head:
			out = append(out, code...)
		case at >= len(s.content)-tail:
			tailBytes += len(code)
		case r >= utf8.RuneSelf:
			codes[r] = append(codes[r], code)
		}
		at += utf8.RuneLen(r)
	}
	middle, counts := string(changed[head:len(changed)-tail]), map[rune]int{}
	for _, r := range middle {
		counts[r]++
	}
	for r, had := range codes {
		if counts[r] > 0 && counts[r] != len(had) && slices.ContainsFunc(had, func(code []byte) bool { return !bytes.Equal(code, had[0]) }) {
			return nil, fault.New(fault.NotText, "the file has two codes for %#U, and it is not certain which are to stay", r).
				WithHint("make the changes in separate calls")
		}
	}
	unmarked := Format{Name: s.format.Name, Codec: s.format.Codec}
	for _, r := range middle {
		if len(codes[r]) == 0 {
			code, err := unmarked.Encode(utf8.AppendRune(nil, r))
			if err != nil {
				return nil, err
			}
			codes[r] = [][]byte{code}
		}
		out = append(out, codes[r][0]...)
		if len(codes[r]) > 1 {
			codes[r] = codes[r][1:]
		}
	}
	return append(out, s.raw[len(s.raw)-tailBytes:]...), nil
}

// commonEnds measures the whole characters that two texts start and end with, in bytes.
func commonEnds(a, b []byte) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head > 0 && head < len(a) && !utf8.RuneStart(a[head]) {
		head--
	}
	for tail < shorter-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(a[len(a)-tail]) {
		tail--
	}
	return head, tail
}
