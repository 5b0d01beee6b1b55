package command

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Escapes is a dialect of backslash escapes. They differ in how octal is written, and in \c.
type Escapes uint8

const (
	// FormatEscapes are those of printf's format and of $'…': \NNN, and quotes.
	FormatEscapes Escapes = iota
	// EchoEscapes are those of echo -e: \0NNN, and \c to end the output.
	EchoEscapes
	// ArgumentEscapes are those of printf's %b: echo's, and \NNN too.
	ArgumentEscapes
)

// Unescape reads the backslash escapes in s. stop is set if \c ended it.
func Unescape(s string, dialect Escapes) (result string, stop bool) {
	var out []byte
	for {
		before, rest, found := strings.Cut(s, `\`)
		if !found || rest == "" {
			return string(out) + s, false
		}
		out = append(out, before...)
		letter := rest[0]
		s = rest[1:]
		var code uint64
		switch named := strings.IndexByte(`abeEfnrtv\`, letter); {
		case named >= 0:
			out = append(out, "\a\b\x1b\x1b\f\n\r\t\v\\"[named])
		case letter == 'c' && dialect != FormatEscapes:
			return string(out), true
		case strings.IndexByte(`'"?`, letter) >= 0 && dialect == FormatEscapes:
			out = append(out, letter)
		case letter == '0' && dialect != FormatEscapes:
			code, s = leadingDigits(s, 8, 3)
			out = append(out, byte(code))
		case letter >= '0' && letter <= '7' && dialect != EchoEscapes:
			code, s = leadingDigits(rest, 8, 3)
			out = append(out, byte(code))
		case strings.IndexByte("xuU", letter) >= 0 && s != "" && isDigit(s[0], 16):
			code, s = leadingDigits(s, 16, 2<<strings.IndexByte("xuU", letter))
			if letter == 'x' {
				out = append(out, byte(code))
			} else {
				out = utf8.AppendRune(out, rune(code))
			}
		default:
			out = append(out, '\\', letter)
		}
	}
}

func isDigit(b byte, base int) bool {
	_, err := strconv.ParseUint(string(rune(b)), base, 8)
	return err == nil
}

func leadingDigits(s string, base, most int) (value uint64, rest string) {
	n := 0
	for n < min(most, len(s)) && isDigit(s[n], base) {
		n++
	}
	value, _ = strconv.ParseUint(s[:n], base, 32) // no digits are zero
	return value, s[n:]
}
