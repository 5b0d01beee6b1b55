package lexical

import "bytes"

// Kind is what a definition defines.
type Kind uint8

// The kinds. An Extension, such as Rust's impl, adds to a type that is defined elsewhere.
const (
	Function Kind = iota + 1
	Type
	Value
	Extension

	// group is Go's "const (" and the like, whose lines are definitions.
	group
	// statement is any other line.
	statement
)

// Definition is one named thing. Its names are parts of the content.
type Definition struct {
	Name []byte
	// Owner is the name of its receiver, or of the definition round it, or empty.
	Owner []byte
	Kind  Kind
	// Suffix is the "?" or "!" that ends a name in Ruby or Elixir, or 0.
	Suffix byte
	// Depth counts the definitions that it lies in.
	Depth int
	// Line and EndLine count from 1, and are both included.
	Line, EndLine int
	// Start and End are offsets. Start takes in the comment and the decorators above it.
	Start, End int
	// At is where its own first line starts, past the indent.
	At int
}

// scope is a line whose more indented lines are being read.
type scope struct {
	indent int
	kind   Kind
	// definition is the index of the innermost definition that holds the scope, or -1.
	definition int
	// defines means that this line is that definition's first.
	defines bool
}

// maxHead is how much of a line may hold a definition's name.
const maxHead = 300

// AppendDefinitions appends the definitions of a UTF-8 text in source order, each before those inside it.
func (l *Language) AppendDefinitions(found []Definition, content []byte) []Definition {
	scopes := append(make([]scope, 0, 32), scope{indent: -1, definition: -1})
	lastLine, lastEnd, preamble := 0, 0, -1
	closeTo := func(indent int) {
		for top := scopes[len(scopes)-1]; top.indent >= indent; top = scopes[len(scopes)-1] {
			if top.defines {
				found[top.definition].EndLine, found[top.definition].End = lastLine, lastEnd
			}
			scopes = scopes[:len(scopes)-1]
		}
	}
	for start, line := 0, 1; start < len(content); {
		first := start
		for first < len(content) && (content[first] == ' ' || content[first] == '\t') {
			first++
		}
		end, indent := l.lineEnd(content, first), first-start
		head := bytes.TrimRight(content[first:min(end, first+maxHead)], " \r")
		endLine := line + bytes.Count(content[first:end], []byte{'\n'})
		switch {
		case len(head) == 0:
			preamble = -1
		case head[0] == '#' && !l.script || hasPrefix(head, l.lineComment) || l.opensBlockComment(head) || l != python && isLabel(head):
			if preamble < 0 {
				preamble = start
			}
		case continues(head):
			closeTo(indent + 1)
			lastLine, lastEnd = endLine, end
		default:
			closeTo(indent)
			outer := scopes[len(scopes)-1]
			d := l.define(head, outer.kind)
			opened := scope{indent: indent, kind: d.Kind, definition: outer.definition}
			if len(d.Name) > 0 {
				d.Line, d.Start, d.At = line, start, first
				if preamble >= 0 {
					d.Start = preamble
				}
				if outer.definition >= 0 {
					d.nestIn(&found[outer.definition])
				}
				opened.definition, opened.defines = len(found), true
				found = append(found, d)
			}
			scopes, lastLine, lastEnd = append(scopes, opened), endLine, end
			if head[0] != '@' || opened.defines {
				preamble = -1
			} else if preamble < 0 {
				preamble = start
			}
		}
		start, line = end+1, endLine+1
	}
	closeTo(0)
	return found
}

func (d *Definition) nestIn(outer *Definition) {
	d.Depth = outer.Depth + 1
	if d.Owner == nil {
		d.Owner = outer.Name
	}
}

// continues reports whether a line belongs to the one above it at the same indent.
func continues(head []byte) bool {
	switch head[0] {
	case ')', ']', '}', '{', '>':
		return true
	}
	return string(head) == "end" || string(head) == "where" || hasPrefix(head, "where ")
}

// isLabel knows a label, or C++'s "public:", whose indent says nothing.
func isLabel(head []byte) bool {
	return head[len(head)-1] == ':' && len(wordAt(head)) == len(head)-1
}
