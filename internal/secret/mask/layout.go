package mask

import (
	"bytes"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"paddock/internal/secret"
)

// layout is how ASCII is stored where a secret stands. A placeholder is stored the same way, so the
// file decodes as it did.
type layout uint8

const (
	oneByte layout = iota
	littleEndian
	bigEndian
	littleEndian32
	bigEndian32
)

// units has each layout's code unit: its width, and which of its bytes holds ASCII.
var units = [...]struct{ width, low int }{
	oneByte: {1, 0}, littleEndian: {2, 0}, bigEndian: {2, 1}, littleEndian32: {4, 0}, bigEndian32: {4, 3},
}

// layoutOf tells by where the NULs are. around is the value with a code unit on each side, which
// decide for a value that has no ASCII in it.
func layoutOf(span secret.Span, value, around []byte) layout {
	if span.Start%4 == 0 && span.End%4 == 0 {
		for _, l := range []layout{littleEndian32, bigEndian32} {
			// A few NULs in UTF-16 make one such character too, among many that are none.
			ascii := slices.DeleteFunc(l.narrow(value), func(c byte) bool { return c <= ' ' || c > '~' })
			if len(ascii) > bytes.Count(l.decode(value), []byte("\uFFFD")) {
				return l
			}
		}
	}
	nul := bytes.IndexByte(value, 0)
	if nul < 0 && bytes.ContainsFunc(value, func(r rune) bool { return r < '\t' || r > '~' }) {
		nul = bytes.IndexByte(around[:min(len(around), 2)], 0)
	}
	if nul < 0 || span.Start%2 != 0 || span.End%2 != 0 {
		return oneByte
	}
	// A character such as U+4E00 has its NUL on the other side, so the majority decides.
	balance := 0
	for i, c := range around {
		if c == 0 {
			balance += 2*(i%2) - 1
		}
	}
	if balance > 0 {
		return littleEndian
	}
	return bigEndian
}

func (l layout) width() int { return units[l].width }

func (l layout) codec() encoding.Encoding {
	return [...]encoding.Encoding{
		oneByte:        encoding.Nop,
		littleEndian:   unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		bigEndian:      unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		littleEndian32: utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
		bigEndian32:    utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
	}[l]
}

// These codecs replace what they cannot convert, and so do not fail.

func (l layout) decode(raw []byte) []byte {
	decoded, _ := l.codec().NewDecoder().Bytes(raw)
	return decoded
}

func (l layout) encode(text []byte) []byte {
	encoded, _ := l.codec().NewEncoder().Bytes(text)
	return encoded
}

// narrow gives one byte for each code unit, which for ASCII is the character.
func (l layout) narrow(raw []byte) []byte {
	if l == oneByte {
		return raw
	}
	narrow := make([]byte, len(raw)/l.width())
	secret.Narrow(narrow, raw, l.width(), units[l].low)
	return narrow
}

// layoutsIn gives those that a text could hold ASCII in. A log may mix them.
func layoutsIn(raw []byte) []layout {
	if bytes.IndexByte(raw, 0) < 0 {
		return []layout{oneByte}
	}
	return []layout{oneByte, littleEndian, bigEndian, littleEndian32, bigEndian32}
}
