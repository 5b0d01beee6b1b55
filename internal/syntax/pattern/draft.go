package pattern

import (
	"bytes"
	"slices"
	"strings"

	"paddock/internal/syntax/sitter"
)

// placeholder is the name that takes a variable's place. Variables are found again by position.
const placeholder = "v"

// element is a node of a compiled pattern: a variable, a token, or a node with parts.
type element struct {
	kind  sitter.Kind
	token string
	parts []*element

	isVariable bool
	// label is the variable as written, and name is empty if it binds nothing.
	label, name string
	many        bool
	// run marks a $X that takes one part or more: the inside of a string, or a macro's argument.
	run bool
}

// draft is a pattern written out as a file.
type draft struct {
	parsed
	// start and end bound the pattern in it.
	start, end int
	placed     []placedPiece
	// used counts the variables that the reading has accounted for.
	used int
}

type placedPiece struct {
	piece
	start, end int
	// isGap marks a $$$ that was written as nothing.
	isGap bool
}

func (r *reader) write(setting string, choice []int) *draft {
	before, after, _ := strings.Cut(setting, hole)
	d := &draft{parsed: parsed{dialect: r.dialect, content: []byte(before)}, start: len(before)}
	for i, piece := range r.pieces {
		written, form := piece.text, r.forms[i][choice[i]]
		if piece.isVariable {
			written = strings.Replace(form, hole, placeholder, 1)
		}
		start := len(d.content)
		d.content = append(d.content, written...)
		if strings.HasPrefix(form, "\n") {
			start = len(d.content) - len(strings.TrimSpace(written))
		}
		d.placed = append(d.placed, placedPiece{piece, start, len(d.content), form == " "})
	}
	d.end = len(d.content)
	d.content = append(d.content, after...)
	return d
}

// sourceOffset maps an offset in the draft to one in what the client wrote.
func (d *draft) sourceOffset(offset, sourceSize int) int {
	for _, at := range d.placed {
		if offset < at.end {
			if at.isVariable {
				return at.offset
			}
			return at.offset + max(0, offset-at.start)
		}
	}
	return sourceSize
}

// reading gives the node that the pattern is, or its statements, or nil if the tree cuts across it.
func (d *draft) reading() []*element {
	start, end, found := d.codeBounds()
	if !found {
		return nil
	}
	// The root is the innermost named node that holds all of the pattern.
	root := uint32(0)
	for i, node := range d.nodes {
		if int(node.Start) <= start && int(node.End) >= end && d.is(node.Kind, named) {
			root = uint32(i)
		}
	}
	reading := d.head(root, start, end)
	if reading == nil {
		parts := d.wholeParts(root, start, end)
		if parts == nil {
			return nil
		}
		reading = d.elements(parts, 0, len(d.content), 0)
	}
	for _, at := range d.placed {
		if at.isVariable {
			d.used--
		}
	}
	if d.used != 0 {
		return nil
	}
	return reading
}

// head reads the start of a definition or statement, such as "def $F($$$)", whose end the setting supplies.
func (d *draft) head(root uint32, start, end int) []*element {
	parts := d.parts(root)
	typed := slices.IndexFunc(parts, func(p part) bool { return p.start >= end })
	if root == 0 || typed < 2 || parts[0].start != start || parts[typed-1].end != end || !d.is(parts[0].kind, optional) ||
		!d.is(parts[typed-1].kind, named) && d.content[end-1] != ')' {
		return nil
	}
	kind := d.nodes[root].Kind
	return []*element{{kind: kind, parts: d.elements(parts[:typed], start, end, kind)}}
}

// wholeParts gives the root, or its children that the pattern is, or nil if it cuts one in two.
func (d *draft) wholeParts(root uint32, start, end int) []part {
	overruns := func(p part) bool { return len(bytes.Trim(d.content[end:max(end, p.end)], "; \t\n")) > 0 }
	if whole := d.whole(root); root != 0 && whole.start >= start && !overruns(whole) && !d.is(whole.kind, statements) {
		return []part{whole}
	}
	within := slices.DeleteFunc(d.parts(root), func(p part) bool { return p.end <= start || p.start >= end })
	if len(within) == 0 || within[0].start != start || overruns(within[len(within)-1]) ||
		slices.ContainsFunc(within, func(p part) bool { return !d.is(p.kind, named) }) {
		return nil
	}
	return within
}

// codeBounds gives the pattern's extent without comments at its edges.
func (d *draft) codeBounds() (start, end int, found bool) {
	start, end = d.end, d.start
	var visit func(node uint32)
	visit = func(node uint32) {
		for _, p := range d.parts(node) {
			switch {
			case p.end <= d.start || p.start >= d.end:
			case d.isLeaf(p):
				start, end = min(start, p.start), max(end, p.end)
			default:
				visit(p.node)
			}
		}
	}
	visit(0)
	if rest := string(d.content[min(end, d.end):d.end]); strings.TrimSpace(rest) == ";" && end > start {
		end += strings.IndexByte(rest, ';') + 1
	}
	return start, end, start >= d.start && start < end && end <= d.end
}

// elements turns the parts of a node that runs from start to end into elements, with the gaps that
// lie between them.
func (d *draft) elements(parts []part, start, end int, parent sitter.Kind) []*element {
	var list []*element
	addGaps := func(from, to int) {
		for _, at := range d.placed {
			if at.isGap && at.start >= from && at.end <= to {
				list = append(list, d.variable(at, parent))
			}
		}
	}
	for _, p := range parts {
		addGaps(start, p.start)
		list = append(list, d.element(p, parent))
		start = p.end
	}
	addGaps(start, end)
	return list
}

func (d *draft) element(p part, parent sitter.Kind) *element {
	for _, at := range d.placed {
		if !at.isVariable || at.isGap || at.start != p.start || at.end > p.end {
			continue
		}
		// A semicolon goes with it if the setting supplies it, or if it was typed after a $$$.
		if rest := bytes.TrimSpace(d.content[at.end:p.end]); len(rest) == 0 || string(rest) == ";" && (at.isMany() || at.end == d.end) {
			return d.variable(at, parent)
		}
	}
	if !d.isLeaf(p) {
		return &element{kind: p.kind, parts: d.elements(d.parts(p.node), p.start, p.end, p.kind)}
	}
	return &element{kind: p.kind, token: d.asWritten(p)}
}

func (d *draft) variable(at placedPiece, parent sitter.Kind) *element {
	d.used++
	return &element{
		isVariable: true, label: at.text, name: at.name(), many: at.isMany(),
		run: !at.isMany() && parent != 0 && d.is(parent, textual|looseTrees),
	}
}

// asWritten gives a token's text. What looks like a variable in the middle of one is part of it.
func (d *draft) asWritten(p part) string {
	var token strings.Builder
	from := p.start
	for _, at := range d.placed {
		if at.isVariable && at.start >= p.start && at.end <= p.end {
			token.Write(d.content[from:at.start])
			token.WriteString(at.text)
			from = at.end
			d.used++
		}
	}
	token.Write(d.content[from:p.end])
	return token.String()
}
