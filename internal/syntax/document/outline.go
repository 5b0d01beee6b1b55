package document

import (
	"bytes"
	"slices"
	"strings"

	"paddock/internal/syntax"
	"paddock/internal/text"
)

const maxPreview = 60

// Outline lists the top level, and as many whole levels below it as keep the list within most. Of a
// list it has a line for each element but the plain values. deeper says that a level was left out too.
func (d *Document) Outline(most int) (outline *syntax.Outline, deeper bool) {
	return d.outlineOf(d.Nodes, 0, most)
}

// Sections outlines Markdown with each heading under its own name alone, which is short.
func Sections(content []byte) (*syntax.Outline, error) {
	d, err := Markdown.Parse(content)
	if err != nil {
		return nil, err
	}
	outline, _ := d.Outline(maxNodes)
	for i := range outline.Symbols {
		outline.Symbols[i].Qualified = outline.Symbols[i].Name
	}
	return outline, nil
}

// OutlineOf is Outline for what a name means, which is the top level.
func (d *Document) OutlineOf(name string, most int) (outline *syntax.Outline, deeper bool, err error) {
	parts, err := d.find(name)
	if err != nil {
		return nil, false, err
	} else if len(parts) > 1 {
		outline = &syntax.Outline{}
		for _, symbol := range d.symbols(parts) {
			outline.Symbols = append(outline.Symbols, *symbol)
		}
		return outline, false, nil
	}
	end := parts[0].last + 1
	for end < len(d.Nodes) && d.Nodes[end].depth > d.Nodes[parts[0].first].depth {
		end++
	}
	outline, deeper = d.outlineOf(d.Nodes[parts[0].first:end], parts[0].first, most)
	return outline, deeper, nil
}

// outlineOf lists nodes, which are Nodes from the index first on.
func (d *Document) outlineOf(nodes []Node, first, most int) (outline *syntax.Outline, deeper bool) {
	outline = &syntax.Outline{}
	if d.Problem != nil {
		outline.ErrorLine = lineOf(d.content, d.Problem.Offset)
	}
	if len(nodes) == 0 {
		return outline, false
	}
	top := nodes[0].depth
	var counts [maxDepth + 3]int
	listed, hiddenUntil := make([]bool, len(nodes)), 0
	for i, node := range nodes {
		isElement := node.Kind == Item && node.depth > top
		if node.Start < hiddenUntil || isElement && node.Shape == Scalar {
			continue
		} else if isElement {
			hiddenUntil = node.End
		}
		listed[i] = true
		counts[node.depth]++
	}
	deepest, total := top, counts[top]
	if total == 1 {
		most = max(most, 1+counts[top+1]) // one line says nothing
	}
	for ; counts[deepest+1] > 0 && total+counts[deepest+1] <= most; deepest++ {
		total += counts[deepest+1]
	}
	lines := syntax.NewLocator(d.content)
	for i, node := range nodes {
		if node.depth <= deepest && listed[i] {
			symbol := d.symbol(first+i, lines)
			symbol.Depth -= int(top)
			outline.Symbols = append(outline.Symbols, symbol)
		}
	}
	return outline, counts[deepest+1] > 0
}

func (d *Document) symbol(i int, lines *syntax.Locator) syntax.Symbol {
	node := d.Nodes[i]
	line := lines.Line(node.Start)
	return syntax.Symbol{
		Name: text.Clip(node.Name, maxName), Qualified: oneLine(d.qualified(i)), Kind: node.Kind, Signature: d.signature(i), Depth: int(node.depth),
		Line: line, DocLine: line, EndLine: line + bytes.Count(d.content[node.Start:node.End], []byte{'\n'}),
		Start: node.Start, DecoratorStart: node.Start, DocStart: node.Start, End: node.End,
		NameAt: syntax.Position{Offset: node.Start, Line: line},
	}
}

// signature is a node's name, with the start of its value if the name alone says little.
func (d *Document) signature(i int) string {
	node := d.Nodes[i]
	name := oneLine(text.Clip(node.Name, maxName))
	switch {
	case node.Kind == Section:
		return strings.Repeat("#", int(node.level)) + " " + name
	case node.Kind == Item && node.Shape == Scalar:
		return "[" + name + "] " + d.preview(node.ValueStart, node.End)
	case node.Kind == Item:
		return strings.TrimSpace("[" + name + "] " + d.label(i))
	case node.Kind == Stream:
		return strings.TrimSpace(name + " " + d.label(i))
	case node.Kind == Table && d.content[node.Start+1] == '[':
		return strings.TrimSpace("[[" + name + "]] " + d.label(i))
	case node.Kind == Table:
		return "[" + name + "]"
	case node.Shape == Scalar:
		return strings.TrimSpace(name + ": " + d.preview(node.ValueStart, node.End))
	}
	return name + ":"
}

// label shows the member that best tells an element of a list from the others.
func (d *Document) label(i int) string {
	const lookAhead = 12
	best := -1
	for at := i + 1; at < min(len(d.Nodes), i+lookAhead) && d.Nodes[at].Parent >= i; at++ {
		if d.Nodes[at].Parent != i {
			continue
		} else if slices.Contains([]string{"name", "kind", "id", "title"}, d.Nodes[at].Name) {
			return d.preview(d.Nodes[at].Start, d.Nodes[at].End)
		} else if best < 0 {
			best = at
		}
	}
	if best < 0 {
		return ""
	}
	return d.preview(d.Nodes[best].Start, d.Nodes[best].End)
}

func (d *Document) preview(start, end int) string {
	start = min(skip(d.content, start, space), end)
	shown := text.Clip(d.content[start:end], maxPreview)
	if len(shown) < end-start {
		return oneLine(string(shown)) + "…"
	}
	return oneLine(string(shown))
}

func oneLine(s string) string { return text.Showable(strings.Join(strings.Fields(s), " ")) }

// IsKind reports whether a kind is one of a document's.
func IsKind(kind syntax.Kind) bool {
	return kind == Section || kind == Key || kind == Item || kind == Table || kind == Stream
}
