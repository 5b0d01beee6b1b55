package lexical

import (
	"bytes"
	"iter"
)

var wordBytes = func() (table [256]bool) {
	for c := range table {
		table[c] = c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	return table
}()

// notable are the bytes that may end a line, or start a comment or a string.
var notable = [256]bool{'\n': true, '"': true, '\'': true, '`': true, '/': true, '#': true, '-': true}

// Identifiers yields each word that stands outside comments and strings, keywords too, as a part of content.
func (l *Language) Identifiers(content []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for at := 0; at < len(content); {
			switch c := content[at]; {
			case wordBytes[c]:
				word := wordAt(content[at:])
				if c > '9' && !yield(word) {
					return
				}
				at += len(word)
			case notable[c]:
				at = l.skip(content, at)
			default:
				at++
			}
		}
	}
}

// wordAt gives the word that text starts with, which may be empty.
func wordAt(text []byte) []byte {
	for i, c := range text {
		if !wordBytes[c] {
			return text[:i]
		}
	}
	return text
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// lineEnd gives the offset of the first line break after at that is outside comments and strings.
func (l *Language) lineEnd(content []byte, at int) int {
	for at < len(content) {
		switch c := content[at]; {
		case !notable[c]:
			at++
		case c == '\n':
			return at
		default:
			at = l.skip(content, at)
		}
	}
	return len(content)
}

// skip gives the offset after the comment or string that starts at an offset, or else after that byte.
func (l *Language) skip(content []byte, at int) int {
	rest := content[at:]
	switch c := rest[0]; {
	case c == l.lineComment[0] && hasPrefix(rest, l.lineComment):
		if end := bytes.IndexByte(rest, '\n'); end >= 0 {
			return at + end
		}
		return len(content)
	case l.opensBlockComment(rest):
		return after(content, at, "/*", "*/", false)
	case l.tripleQuotes && hasPrefix(rest, `"""`):
		return after(content, at, `"""`, `"""`, true)
	case l.tripleQuotes && hasPrefix(rest, "'''"):
		return after(content, at, "'''", "'''", true)
	case c == '`' && l.backquotes:
		return after(content, at, "`", "`", l.script)
	case c == '"', c == '\'' && (!l.ticks || hasPrefix(rest, `'\`) || len(rest) > 2 && rest[2] == '\''):
		return at + quoted(rest)
	case c == '/' && l.script && expectsValue(content[:at]):
		return at + quoted(rest) // a regular expression
	}
	return at + 1
}

func (l *Language) opensBlockComment(text []byte) bool {
	return l.lineComment == "//" && hasPrefix(text, "/*")
}

func expectsValue(before []byte) bool {
	before = bytes.TrimRight(before, " ")
	return len(before) > 0 && bytes.IndexByte([]byte("(,=:[!&|?"), before[len(before)-1]) >= 0
}

// after gives the offset after a comment or string that may span lines. One that is left open ends the text.
func after(content []byte, at int, opener, closer string, escapes bool) int {
	for at += len(opener); ; {
		found := bytes.Index(content[at:], []byte(closer))
		if found < 0 {
			return len(content)
		}
		if !escapes || (found-len(bytes.TrimRight(content[at:at+found], `\`)))%2 == 0 {
			return at + found + len(closer)
		}
		at += found + 1
	}
}

// quoted measures a string that ends with its line at the latest.
func quoted(text []byte) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case text[0]:
			return i + 1
		case '\n':
			return i
		case '\\':
			i++
		}
	}
	return len(text)
}
