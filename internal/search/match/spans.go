package match

import (
	"context"
	"io"
	"iter"
	"regexp"
	"regexp/syntax"
	"unicode/utf8"
)

// uncheckedBytes is the most text that regexp gets with no way to interrupt it.
const uncheckedBytes = 4 << 10

// spanFinder finds where matches start and end, which the DFA cannot say. In both of its
// expressions, group 1 is the match.
type spanFinder struct {
	// first is for the start of the text.
	first *regexp.Regexp
	// later is for any other position, and is given one character before it, since regexp cannot
	// be told to start in the middle. It is nil if the pattern never looks back.
	later *regexp.Regexp
}

func newSpanFinder(core *syntax.Regexp, options Options) *spanFinder {
	compile := func(expr string) *regexp.Regexp {
		re := regexp.MustCompile(expr)
		if options.Longest {
			re.Longest()
		}
		return re
	}
	group := "(" + core.String() + ")"
	switch {
	case options.Word:
		group += `(?:\z|` + nonWordClass + ")"
		return &spanFinder{first: compile(`(?:\A|` + nonWordClass + ")" + group), later: compile(nonWordClass + group)}
	case anyNode(core, isAssertion):
		return &spanFinder{first: compile(group), later: compile("(?s:.)" + group)}
	}
	return &spanFinder{first: compile(group)}
}

// next gives the first match that starts at or after from.
func (f *spanFinder) next(ctx context.Context, content []byte, from int) (start, end int, ok bool) {
	re := f.first
	if from > 0 && f.later != nil {
		_, size := utf8.DecodeLastRune(content[:from])
		re, from = f.later, from-size
	}
	span := find(ctx, re, content[from:])
	if span == nil {
		return 0, 0, false
	}
	return from + span[2], from + span[3], true
}

// Spans yields the start and end of each match in a line that has no ending. Matches do not
// overlap, and empty ones are left out.
func (m *Matcher) Spans(line []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for from := 0; from < len(line) && m.ctx.Err() == nil; {
			start, end, ok := m.pattern.spans().next(m.ctx, line, from)
			if !ok || start < end && !yield(start, end) {
				return
			}
			from = afterMatch(line, start, end)
		}
	}
}

// afterMatch gives where the search for the next match starts.
func afterMatch(content []byte, start, end int) int {
	if start < end {
		return end
	}
	_, size := utf8.DecodeRune(content[end:])
	return end + max(size, 1)
}

// find is FindSubmatchIndex, but gives up when ctx ends.
func find(ctx context.Context, re *regexp.Regexp, content []byte) []int {
	if len(content) <= uncheckedBytes {
		return re.FindSubmatchIndex(content)
	}
	span := re.FindReaderSubmatchIndex(&interruptibleRunes{ctx: ctx, rest: content})
	if ctx.Err() != nil {
		return nil
	}
	return span
}

type interruptibleRunes struct {
	ctx  context.Context
	rest []byte
	read uint8
}

func (in *interruptibleRunes) ReadRune() (r rune, size int, err error) {
	in.read++
	if len(in.rest) == 0 || in.read == 0 && in.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	r, size = utf8.DecodeRune(in.rest)
	in.rest = in.rest[size:]
	return r, size, nil
}
