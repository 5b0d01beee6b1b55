package syntax

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"paddock/internal/text"
)

// signature gives the text from start to the first line break or block that follows the name
// outside all brackets, on one line and without comments.
func (b *outlineBuilder) signature(start, nameEnd, end int) string {
	var out []byte
	depth, next := 0, b.prefaceFrom(start)
	for at := start; at < end && len(out) <= maxSignature; at++ {
		if next < len(b.prefaces) && b.prefaces[next].start == at {
			next++
			if !b.prefaces[next-1].isDecorator {
				at = b.prefaces[next-1].end - 1
				continue
			}
		}
		c := b.content[at]
		opensBlock := c == '{' && !bytes.HasPrefix(b.content[at:end], []byte("{}")) && !bytes.HasSuffix(out, []byte("$"))
		if depth <= 0 && (c == '\n' && at >= nameEnd || opensBlock) {
			if at >= nameEnd {
				break
			}
			// The name follows the body, as in a typedef.
			out = append(out, "{…} "...)
			at += max(0, bytes.LastIndexByte(b.content[at:nameEnd], '}'))
			continue
		}
		switch c {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
			if bytes.HasSuffix(out, []byte(" ")) {
				out = bytes.TrimRight(out, ", ")
			}
		}
		if !isSpace(c) {
			out = append(out, c)
		} else if len(out) > 0 && !strings.ContainsRune(" ([", rune(out[len(out)-1])) {
			out = append(out, ' ')
		}
	}
	if len(out) > maxSignature {
		return string(text.Clip(out, maxSignature)) + "…"
	}
	return string(bytes.TrimRight(out, " :;=\\"))
}

// SignatureAt gives the signature of a definition that starts at an offset, for a caller that found it
// without a parser. Comments in it stay.
func SignatureAt(content []byte, start, end int) string {
	return (&outlineBuilder{marks: &marks{}, content: content}).signature(start, start, end)
}

func oneLine(code []byte) string {
	line := bytes.Join(bytes.Fields(text.Clip(code, 4*maxSignature)), []byte(" "))
	if len(line) > maxSignature {
		return string(text.Clip(line, maxSignature)) + "…"
	}
	return string(line)
}

// IsWordByte reports whether b can be part of a name in any of the languages.
func IsWordByte(b byte) bool {
	return b|0x20 >= 'a' && b|0x20 <= 'z' || b >= '0' && b <= '9' || b == '_' || b >= utf8.RuneSelf
}

// scopeName turns a receiver or a qualifier such as "*List[T]", "a::B<int>::" or "Shape.prototype"
// into the start of a qualified name: "List.", "a.B.", "Shape.".
func scopeName(scope []byte) string {
	var name strings.Builder
	depth := 0
	for at := 0; at < min(len(scope), maxName); at++ {
		switch c := scope[at]; {
		case c == '[' || c == '<':
			depth++
		case c == ']' || c == '>':
			depth--
		case depth <= 0 && (IsWordByte(c) || c == '$'):
			end := wordEnd(scope, at+1)
			if word := scope[at:end]; string(word) != "prototype" {
				name.Write(text.Clip(word, maxName))
				name.WriteByte('.')
			}
			at = end - 1
		}
	}
	return name.String()
}

func wordEnd(content []byte, at int) int {
	for at < len(content) && IsWordByte(content[at]) {
		at++
	}
	return at
}

// declaredName finds the name in a C or C++ declarator such as "*const (*on_exit)(int)" or
// "Ring<T>::operator[](int i)", and the qualifier before it.
func declaredName(content []byte, declarator span) (scope, name span) {
	content = content[:declarator.end]
	for at := declarator.start; at < len(content); {
		if !IsWordByte(content[at]) && content[at] != '~' {
			at++
			continue
		}
		name = span{at, wordEnd(content, at+1)}
		switch string(content[name.start:name.end]) {
		case "const", "volatile", "restrict", "__restrict":
			at = name.end
			continue
		case "operator":
			if open := bytes.IndexByte(content[min(name.end+1, len(content)):], '('); open >= 0 {
				name.end = trimEnd(content, name.start, name.end+1+open, "")
			}
			return scope, name
		}
		at = skipTemplateArguments(content, name.end)
		if !bytes.HasPrefix(content[at:], []byte("::")) {
			break
		}
		if scope.end == 0 {
			scope.start = name.start
		}
		scope.end = at
	}
	return scope, name
}

func skipTemplateArguments(content []byte, at int) int {
	for depth := 0; at < len(content) && (depth > 0 || content[at] == '<'); at++ {
		switch content[at] {
		case '<':
			depth++
		case '>':
			depth--
		}
	}
	return at
}
