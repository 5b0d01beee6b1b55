package syntax

import (
	"bytes"
	"fmt"
	"strings"
)

// The grammars for SQL, CSS and protobuf each know one dialect, and fail on much valid code. So those
// languages get their outlines and syntax errors from tokens, in which the dialects hardly differ.

type tokenKind uint8

const (
	tokenNone tokenKind = iota // past the end
	tokenWord
	tokenQuoted
	tokenComment
	tokenMark
	// tokenUnclosed is a string or a comment that never ends.
	tokenUnclosed
	// tokenBatchEnd ends a statement of SQL whatever is open in it.
	tokenBatchEnd
)

type token struct {
	span
	kind tokenKind
}

// A lexicon reads the token that starts at an offset, where there is no white space.
type lexicon func(content []byte, at int) token

// lexer yields the tokens of a text but for its comments, which it gathers.
type lexer struct {
	content  []byte
	lexicon  lexicon
	at       int
	comments []preface
}

func (l *lexer) next() token {
	for l.at < len(l.content) {
		if isSpace(l.content[l.at]) {
			l.at++
			continue
		}
		next := l.lexicon(l.content, l.at)
		l.at = next.end
		if next.kind != tokenComment {
			return next
		}
		l.comments = append(l.comments, preface{span: span{next.start, trimEnd(l.content, next.start, next.end, "")}})
	}
	return token{span: span{l.at, l.at}}
}

// mark gives the character of a tokenMark, and 0 for any other token.
func (l *lexer) mark(t token) byte {
	if t.kind != tokenMark {
		return 0
	}
	return l.content[t.start]
}

// is reports whether the token is one of the words, which are separated by spaces, in any case.
func (l *lexer) is(t token, words string) bool {
	for word := range strings.FieldsSeq(words) {
		if t.kind == tokenWord && t.end-t.start == len(word) && strings.EqualFold(string(l.content[t.start:t.end]), word) {
			return true
		}
	}
	return false
}

func startsWith(content []byte, at int, prefix string) bool {
	return len(content)-at >= len(prefix) && string(content[at:at+len(prefix)]) == prefix
}

func restOfLine(content []byte, at int, kind tokenKind) token {
	line, _, _ := bytes.Cut(content[at:], []byte{'\n'})
	return token{span{at, at + len(line)}, kind}
}

// enclosed reads from an opener of that size to the next closer.
func enclosed(content []byte, at, opener int, closer string, kind tokenKind) token {
	size := bytes.Index(content[at+opener:], []byte(closer))
	if size < 0 {
		return token{span{at, len(content)}, tokenUnclosed}
	}
	return token{span{at, at + opener + size + len(closer)}, kind}
}

// escapedString reads a string in which a backslash escapes.
func escapedString(content []byte, at int) token {
	for end := at + 1; end < len(content); end++ {
		switch content[end] {
		case '\\':
			end++
		case content[at]:
			return token{span{at, end + 1}, tokenQuoted}
		}
	}
	return token{span{at, len(content)}, tokenUnclosed}
}

// lexC reads the comments, strings and words that C's kin share.
func lexC(content []byte, at int) token {
	switch c := content[at]; {
	case startsWith(content, at, "//"):
		return restOfLine(content, at, tokenComment)
	case startsWith(content, at, "/*"):
		return enclosed(content, at, 2, "*/", tokenComment)
	case c == '"' || c == '\'':
		return escapedString(content, at)
	case IsWordByte(c):
		return token{span{at, wordEnd(content, at)}, tokenWord}
	}
	return token{span{at, at + 1}, tokenMark}
}

// unbalanced finds the first bracket, string or comment that is not closed, or that closes nothing.
// A template's branches may each open the same bracket, so nothing is said of one.
func unbalanced(content []byte, lexicon lexicon) []Problem {
	if bytes.Contains(content, []byte("{% ")) || bytes.Contains(content, []byte("{%-")) {
		return nil
	}
	const openers, closers = "([{", ")]}"
	var open []int
	missing := func() []Problem {
		at := open[len(open)-1]
		return []Problem{{at, fmt.Sprintf("%q is never closed", content[at:at+1])}}
	}
	l := lexer{content: content, lexicon: lexicon}
	for t := l.next(); t.kind != tokenNone; t = l.next() {
		switch closer := strings.IndexByte(closers, l.mark(t)); {
		case t.kind == tokenUnclosed:
			return []Problem{{t.start, "a string or comment is never closed"}}
		case strings.IndexByte(openers, l.mark(t)) >= 0:
			open = append(open, t.start)
		case closer < 0:
		case len(open) == 0:
			return []Problem{{t.start, fmt.Sprintf("%q closes nothing", content[t.start:t.end])}}
		case content[open[len(open)-1]] != openers[closer]:
			return missing()
		default:
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		return missing()
	}
	return nil
}

// nesting gives what a mark adds to the depth of round and square brackets.
func nesting(mark byte) int {
	switch mark {
	case '(', '[':
		return 1
	case ')', ']':
		return -1
	}
	return 0
}

func defined(kind Kind, whole, name span) definition {
	return definition{span: whole, name: name, role: role{name: string(kind), isKind: true}}
}
