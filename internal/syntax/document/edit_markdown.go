package document

import (
	"bytes"
	"slices"
	"strings"

	"paddock/internal/syntax"
)

func (e *editor) planSection(typed string) splice {
	var change splice
	// A last line that stays keeps the spaces after it, which typed has lost.
	end := trimEnd(e.content, e.ValueStart, e.End)
	if !syntax.EndsAlike("\n"+typed, e.content[e.Start:end]) {
		end = e.End
	}
	switch {
	case e.where == syntax.After:
		change = splice{e.End, e.End, "\n\n" + typed}
	case e.where == syntax.Before && e.Start > 0 && syntax.BlankLines(e.content[trimEnd(e.content, 0, e.Start):e.Start]) == 0:
		return splice{e.Start, e.Start, "\n" + typed + "\n\n"}
	case e.where == syntax.Before:
		return splice{e.Start, e.Start, typed + "\n\n"}
	case e.hasHeading(typed):
		return splice{e.Start, end, typed}
	default:
		gap := "\n\n"
		if body := skip(e.content, e.ValueStart, space); body < e.End {
			gap = strings.Repeat("\n", bytes.Count(e.content[e.ValueStart:body], []byte{'\n'}))
		}
		return splice{e.ValueStart, end, gap + typed}
	}
	if next := nextLine(e.content, e.End); skip(e.content, next, " \t") < lineEnd(e.content, next) {
		change.text += "\n"
	}
	return change
}

// hasHeading tells a whole section from a body, which may start with a subsection.
func (e *editor) hasHeading(typed string) bool {
	sections := e.fragment(typed)
	return sections != nil && slices.ContainsFunc(sections.Nodes, func(node Node) bool {
		same := slug(node.Name) == slug(e.Name)
		return node.Start == 0 && (node.level <= e.level || same) || same && node.level == e.level
	})
}
