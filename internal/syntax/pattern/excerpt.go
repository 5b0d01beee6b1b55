package pattern

import (
	"slices"
	"sort"

	"paddock/internal/syntax"
	"paddock/internal/syntax/sitter"
)

// excerpt is the declarations of a file that the filter lets through, joined.
type excerpt struct {
	content []byte
	// starts has the offset of each in content, and shifts how much further on it stands in the file.
	starts, shifts []int
}

// findInExcerpt is Find at the cost of parsing only the declarations that may hold a match. ok is
// false if the whole file must be parsed.
func (p *Pattern) findInExcerpt(content []byte) (matches []syntax.Match, ok bool) {
	// A run of statements may be one of declarations, and a pattern with no token rules nothing out.
	if slices.ContainsFunc(p.readings, func(reading []*element) bool { return len(reading) > 1 || reading[0].isVariable }) ||
		sitter.Admit(content) != nil {
		return nil, false
	}
	starts := p.Declarations(content)
	if len(starts) == 0 {
		return nil, false
	}
	var e excerpt
	for i, end := range append(starts[1:], len(content)) {
		if declaration := content[starts[i]:end]; p.MayMatch(declaration) {
			e.starts, e.shifts = append(e.starts, len(e.content)), append(e.shifts, starts[i]-len(e.content))
			e.content = append(e.content, declaration...)
		}
	}
	// How tree-sitter recovers from what its grammar lacks depends on the code round it.
	tree, err := p.Parse(e.content, sitter.Request{Nodes: true})
	if err != nil || tree.HasError {
		return nil, false
	}
	hits, err := p.hitsIn(tree, e.content)
	if err != nil {
		return nil, false
	}
	matches = matchesOf(hits)
	for i := range matches {
		e.place(&matches[i])
	}
	return matches, true
}

// place turns a match's offsets into those of the file.
func (e *excerpt) place(match *syntax.Match) {
	shift := e.shifts[sort.SearchInts(e.starts, match.Start+1)-1]
	match.Start, match.End = match.Start+shift, match.End+shift
	for i := range match.Captures {
		match.Captures[i].Start += shift
		match.Captures[i].End += shift
	}
}
