package pattern

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"paddock/internal/syntax"
	"paddock/internal/syntax/sitter"
)

// filter tells from a file's bytes that one reading cannot match in it. Parsing costs a thousand
// times as much as this does. Wherever it is in doubt, it lets the file through.
type filter struct {
	keywords map[string]bool
	// runs are the stretches of tokens that no variable breaks, the longest first.
	runs []*run
	// rare is a token that few files are likely to hold, and that is quick to look for.
	rare []byte
}

type run struct {
	tokens []string
	// resumes is set if the run ends by opening a call's arguments: the next run starts in them.
	resumes *run
}

func newFilter(d *dialect, reading []*element) filter {
	f := filter{keywords: d.keywords}
	// current is the run that takes tokens, and open the last one if it ended by opening arguments.
	var current, open *run
	var visit func(elements []*element, parent sitter.Kind)
	visit = func(elements []*element, parent sitter.Kind) {
		for _, e := range elements {
			switch {
			case e.isVariable:
				current = nil
			case strings.Contains(e.token, "\n") || e.token != "" && d.is(e.kind, anyCase):
				current, open = nil, nil
			case e.token == "":
				visit(e.parts, e.kind)
			default:
				if current == nil {
					current = new(run)
					if open != nil {
						open.resumes = current
					}
					f.runs = append(f.runs, current)
				}
				current.tokens, open = append(current.tokens, e.token), nil
				if e.token == "(" && d.is(parent, arguments) {
					open = current
				}
				if c := e.token[0]; (c >= 'A' && c <= 'Z' || c == '_') && len(e.token) > len(f.rare) {
					f.rare = []byte(e.token)
				}
			}
		}
	}
	visit(reading, 0)
	slices.SortStableFunc(f.runs, func(a, b *run) int { return len(strings.Join(b.tokens, "")) - len(strings.Join(a.tokens, "")) })
	return f
}

func (f filter) words() (words []string) {
	for _, r := range f.runs {
		words = append(words, r.tokens...)
	}
	return words
}

// MayMatch is false only for content in which Find would find nothing.
func (p *Pattern) MayMatch(content []byte) bool {
	return slices.ContainsFunc(p.filters, func(f filter) bool {
		return bytes.Contains(content, f.rare) && !slices.ContainsFunc(f.runs, func(r *run) bool { return !f.holds(content, r) })
	})
}

// Words gives strings that every file with a match holds, for an index to look up.
func (p *Pattern) Words() []string {
	words := p.filters[0].words()
	for _, other := range p.filters[1:] {
		also := other.words()
		words = slices.DeleteFunc(words, func(word string) bool { return !slices.Contains(also, word) })
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func (f filter) holds(content []byte, r *run) bool {
	patience := len(content) + 1000
	for first := []byte(r.tokens[0]); ; content = content[1:] {
		at := bytes.Index(content, first)
		if at < 0 {
			return false
		}
		content = content[at:]
		if f.follows(content[len(first):], r.tokens[1:], r.resumes, &patience) {
			return true
		}
	}
}

// inArguments reports whether the tokens may start before the parenthesis that is open closes. It
// is sure only over plain code, in which nothing can quote a parenthesis.
func (f filter) inArguments(rest []byte, tokens []string, patience *int) bool {
	for depth := 1; depth > 0 && len(rest) > 0; rest = rest[1:] {
		c := rest[0]
		*patience--
		if *patience < 0 || c == tokens[0][0] && f.follows(rest, tokens, nil, patience) {
			return true
		}
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c >= utf8.RuneSelf || !syntax.IsWordByte(c) && strings.IndexByte(" \t\r\n.,[]*&!+", c) < 0:
			return true
		}
	}
	return false
}

// follows reports whether rest starts with the tokens, given all that may stand before each: white
// space, separators, comments and keywords.
func (f filter) follows(rest []byte, tokens []string, resumes *run, patience *int) bool {
	if len(tokens) == 0 {
		return resumes == nil || f.inArguments(rest, resumes.tokens, patience)
	}
	for next := tokens[0]; len(rest) > 0; {
		*patience--
		if *patience < 0 {
			return true
		}
		if len(rest) >= len(next) && string(rest[:len(next)]) == next && f.follows(rest[len(next):], tokens[1:], resumes, patience) {
			return true
		}
		size, unsure := f.filler(rest)
		if size == 0 {
			return unsure
		}
		*patience -= size / 16
		rest = rest[size:]
	}
	return false
}

// filler measures what rest starts with, if a match could step over it. It is unsure of what the
// languages read differently, such as block comments, which nest in some.
func (f filter) filler(rest []byte) (size int, unsure bool) {
	switch c := rest[0]; {
	case c == ' ' || c >= '\t' && c <= '\r' || c == ',' || c == ';':
		return 1, false
	case c == '#' || bytes.HasPrefix(rest, []byte("//")):
		line, _, _ := bytes.Cut(rest, []byte{'\n'})
		// Each of these ends a comment early, or carries it on, in some language.
		line = bytes.TrimSuffix(line, []byte{'\r'})
		if bytes.ContainsAny(line, "\r\u2028\u2029") || bytes.HasSuffix(line, []byte{'\\'}) || bytes.Contains(line, []byte("?>")) {
			return 0, true
		}
		return len(line), false
	case c == '\\' || c >= utf8.RuneSelf:
		return 0, true
	case syntax.IsWordByte(c):
		size = 1
		for size < min(len(rest), 32) && rest[size] >= 'a' && rest[size] <= 'z' {
			size++
		}
		if f.keywords[string(rest[:size])] {
			return size, false
		}
		return 0, false
	}
	return 0, hasAnyPrefix(string(rest[:min(len(rest), 6)]), "/*", "=begin", "<!--", "--")
}
