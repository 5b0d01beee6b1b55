package mask

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"paddock/internal/secret"
)

// layout is how ASCII is stored where a secret stands. A placeholder is stored the same way, so the
// file decodes as it did.
type layout uint8

const (
	oneByte layout = iota
	littleEndian
	bigEndian
)

// layoutOf tells by where the NULs are. around is the value with a code unit on each side, which
// decide for a value that has no ASCII in it.
func layoutOf(span secret.Span, value, around []byte) layout {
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

func (l layout) width() int { return min(int(l), 1) + 1 }

func (l layout) codec() encoding.Encoding {
	return [...]encoding.Encoding{
		oneByte:      encoding.Nop,
		littleEndian: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		bigEndian:    unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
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
	low := int(l - littleEndian)
	narrow := make([]byte, len(raw)/2)
	for i := range narrow {
		narrow[i] = raw[2*i+low]
		if raw[2*i+1-low] != 0 {
			narrow[i] = 0xFF
		}
	}
	return narrow
}

// layoutsIn gives those that a text could hold ASCII in. A log may mix them.
func layoutsIn(raw []byte) []layout {
	if bytes.IndexByte(raw, 0) < 0 {
		return []layout{oneByte}
	}
	return []layout{oneByte, littleEndian, bigEndian}
}
