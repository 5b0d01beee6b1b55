package document

import (
	"slices"
	"strings"

	"paddock/internal/syntax"
)

func (e *editor) planTOML(typed string) (splice, error) {
	typed = strings.TrimLeft(typed, space)
	pairs := e.fragment(typed)
	parses := pairs != nil && len(pairs.Nodes) > 0
	hasHeader := parses && pairs.Nodes[0].Kind == Table
	// An implied table, or an array of them, has no one header or key that a bare value could follow.
	implied := e.target.qualified != e.qualified(e.target.first)
	switch {
	case e.where == syntax.After && hasHeader:
		end := e.afterOwnComments()
		return splice{end, end, "\n\n" + typed}, nil
	case e.where == syntax.Before && hasHeader:
		return e.placeLines(typed, 1), nil
	case e.where == syntax.Before && e.Kind == Table && parses:
		return splice{}, errNeeds("a [header], or its keys would join the table above")
	case e.where != syntax.InPlace && e.Kind == Table:
		return e.placeLines(typed, 0), nil
	case e.where != syntax.InPlace:
		return e.placeLines(typed, e.spacing()), nil
	case e.Kind == Table && !hasHeader && parses && implied:
		return splice{}, errNeeds("a header, such as " + string(e.content[e.Start:e.ValueStart]))
	case e.Kind == Table && !hasHeader && parses:
		return e.tableBody(typed, pairs), nil
	case e.Kind == Key && hasHeader && strings.Contains(typed, "\n"), parses && e.Parent >= 0 && pairs.Nodes[0].Name == e.target.qualified:
		return splice{}, errNeeds(e.Name + " =, or be only the value")
	case e.Kind == Key && parses && !hasHeader && e.Shape == Mapping && !e.startsWithKey(typed):
		return splice{}, e.unclear("what is inside " + e.Name + ", without its braces, or another key in its place")
	case e.Kind == Table, implied, parses && !hasHeader, e.startsWithKey(typed):
		return e.overComment(e.placeLines(typed, 0)), nil
	}
	return e.overComment(splice{e.ValueStart, e.End, e.asValue(typed)}), nil
}

// afterOwnComments gives the end of the target with the comment lines that close it, such as a key that
// is turned off. Those directly above the next thing are that one's.
func (e *editor) afterOwnComments() int {
	own := lineEnd(e.content, e.End)
	for end := own; ; {
		next := skip(e.content, nextLine(e.content, end), " \t")
		if next == lineEnd(e.content, next) {
			return end
		} else if e.content[next] != '#' {
			return own
		}
		end = lineEnd(e.content, next)
	}
}

// tableBody keeps the header, and the sub-tables too unless typed has some.
func (e *editor) tableBody(typed string, pairs *Document) splice {
	start, end := lineEnd(e.content, e.ValueStart), e.Nodes[e.target.first].End
	if slices.ContainsFunc(pairs.Nodes, func(node Node) bool { return node.Kind == Table }) {
		end = e.End
	}
	return splice{start, lineEnd(e.content, end), "\n" + typed}
}

// overComment lets a replacement whose last line has a comment replace the old one too.
func (e *editor) overComment(change splice) splice {
	last := change.text[strings.LastIndexByte(change.text, '\n')+1:]
	if at := strings.LastIndex(last, " #"); at >= 0 && strings.Count(last[:at], `"`)%2 == 0 && strings.Count(last[:at], `'`)%2 == 0 {
		change.end = lineEnd(e.content, change.end)
	}
	return change
}
