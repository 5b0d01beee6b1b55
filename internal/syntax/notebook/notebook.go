// Package notebook reads a Jupyter notebook (nbformat 4) as numbered cells, and edits their sources
// in place. Package document gives the offsets of the JSON, and an edit splices new strings in, written
// in the file's own style, so that no other byte changes.
package notebook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/syntax"
	"paddock/internal/syntax/document"
	"paddock/internal/text"
)

const (
	// MaxSize is the size of the largest notebook that is read as cells.
	MaxSize = 64 << 20
	// CellKind is the kind of a notebook's symbols.
	CellKind syntax.Kind = "cell"
)

// Is reports whether a file is a notebook, by its name.
func Is(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// Notebook is a parsed file.
type Notebook struct {
	Cells []Cell

	content []byte
	// cells is the list of them.
	cells document.Node
	// hasIDs is set from nbformat 4.5 on, which wants an id for each cell.
	hasIDs bool
}

// Cell is one cell. Its nodes are zero if it lacks them.
type Cell struct {
	// Type is code, markdown or raw.
	Type string

	id                    string
	node, source, outputs document.Node
}

// Parse reads a notebook. Its errors say why the file has no cells to show.
func Parse(content []byte) (*Notebook, error) {
	n, problem, err := parse(content)
	if problem != nil {
		err = fault.New(fault.Unsupported, "it cannot be read as cells, at line %d: %s", syntax.NewLocator(content).Line(problem.Offset), problem.Message).
			WithHint("start_line reads its JSON, and {old,new} edits that")
	}
	return n, err
}

func parse(content []byte) (*Notebook, *syntax.Problem, error) {
	const levels = 3 // cells, a cell, and its members
	d, err := document.JSON.ParseTo(content, levels)
	if err != nil {
		return nil, nil, err
	} else if d.Problem != nil {
		return nil, d.Problem, nil
	}
	n := &Notebook{content: content}
	var major, minor int
	for _, i := range d.Children(-1) {
		switch node := d.Nodes[i]; node.Name {
		case "nbformat":
			major, _ = strconv.Atoi(string(n.raw(node))) // what is no number is no version
		case "nbformat_minor":
			minor, _ = strconv.Atoi(string(n.raw(node)))
		case "cells":
			n.cells, n.Cells = node, nil
			for _, cell := range d.Children(i) {
				n.Cells = append(n.Cells, n.cellAt(d, cell))
			}
		}
	}
	n.hasIDs = minor >= 5
	if major > 0 && major < 4 {
		return nil, &syntax.Problem{Message: fmt.Sprintf("nbformat %d is too old; jupyter nbconvert --to notebook makes it version 4", major)}, nil
	} else if n.cells.Shape != document.Sequence {
		return nil, &syntax.Problem{Offset: n.cells.Start, Message: "it has no list of cells"}, nil
	}
	for i, cell := range n.Cells {
		if _, ok := joined(n.raw(cell.source)); !ok || cell.Type == "" {
			return nil, &syntax.Problem{Offset: cell.node.Start, Message: fmt.Sprintf("cell %d needs a cell_type, and a source that is text", i+1)}, nil
		}
	}
	return n, nil, nil
}

func (n *Notebook) cellAt(d *document.Document, i int) Cell {
	cell := Cell{node: d.Nodes[i]}
	for _, member := range d.Children(i) {
		switch node := d.Nodes[member]; node.Name {
		case "cell_type":
			kind, _ := joined(n.raw(node))
			cell.Type = strings.Join(strings.Fields(text.Clip(kind, 20)), " ")
		case "id":
			cell.id, _ = joined(n.raw(node))
		case "source":
			cell.source = node
		case "outputs":
			cell.outputs = node
		}
	}
	return cell
}

func (n *Notebook) raw(node document.Node) []byte { return n.content[node.ValueStart:node.End] }

// joined decodes what nbformat calls a multiline string: a string, or a list of them.
func joined(raw []byte) (string, bool) {
	if bytes.HasPrefix(raw, []byte(`"`)) {
		var whole string
		err := json.Unmarshal(raw, &whole)
		return whole, err == nil
	}
	var lines []string
	err := json.Unmarshal(raw, &lines)
	return strings.Join(lines, ""), err == nil && lines != nil
}

// Source gives the text of the cell at an index.
func (n *Notebook) Source(i int) string {
	source, _ := joined(n.raw(n.Cells[i].source))
	return source
}

// Range is the cells at the indices from First to Last, of which the first starts at Line.
type Range struct{ First, Last, Line int }

var cellName = text.LazyPattern(`(?i)\A(?:cells?[ _#-]*)?(\d+)(?::(\d+))?( *- *(\d*))?\z`)

// Find takes "cell 2", "cells 2-5", "cells 2-", "cell 2:40" for its lines from 40 on, and a cell's id.
// Cells count from 1. ok is false for any other name.
func (n *Notebook) Find(name string) (cells Range, ok bool, err error) {
	name = strings.TrimSpace(name)
	// Tools that strip outputs number the ids from 0, and the number that a read shows comes first.
	if shown, _ := strconv.Atoi(name); name != "" && (shown < 1 || shown > len(n.Cells)) {
		if i := slices.IndexFunc(n.Cells, func(cell Cell) bool { return cell.id == name }); i >= 0 {
			return Range{i, i, 1}, true, nil
		}
	}
	match := cellName().FindStringSubmatch(name)
	if match == nil {
		return Range{}, false, nil
	}
	number := func(digits string) int {
		value, _ := strconv.Atoi(digits) // none is 0, and too many the largest
		return value
	}
	first, last := number(match[1]), number(match[1])
	if match[4] != "" {
		last = min(number(match[4]), len(n.Cells))
	} else if match[3] != "" {
		last = len(n.Cells)
	}
	if first < 1 || first > len(n.Cells) || last < first {
		return Range{}, true, fault.New(fault.NotFound, "no %q: the notebook has %s, counted from 1", text.Clip(name, 40), text.Count(len(n.Cells), "cell")).
			WithHint("fs_read shows them; fs_patch with insert adds one")
	}
	return Range{first - 1, last - 1, max(number(match[2]), 1)}, true, nil
}

// Defining gives the cells with a heading or a definition of this name. Code is taken for Python.
func (n *Notebook) Defining(name string) (cells []Range) {
	last := syntax.ParseSymbolName(name).Last()
	for i, cell := range n.Cells {
		source, defines := []byte(n.Source(i)), false
		if cell.Type == "markdown" {
			parsed, err := document.Markdown.Parse(source)
			defines = err == nil && len(parsed.Defining(name)) > 0
		} else if cell.Type == "code" && bytes.Contains(source, []byte(last)) {
			if outline, err := syntax.OutlineOf("cell.py", source); err == nil {
				_, err = outline.FindAll(name)
				defines = err == nil
			}
		}
		if defines {
			cells = append(cells, Range{i, i, 1})
		}
	}
	return cells
}

// Outline lists the cells, with their lines in the JSON.
func (n *Notebook) Outline() *syntax.Outline {
	outline, lines := &syntax.Outline{}, syntax.NewLocator(n.content)
	for i, cell := range n.Cells {
		name := fmt.Sprint("cell ", i+1)
		first, _, _ := strings.Cut(strings.TrimSpace(n.Source(i)), "\n")
		start, line := cell.node.Start, lines.Line(cell.node.Start)
		outline.Symbols = append(outline.Symbols, syntax.Symbol{
			Name: name, Qualified: strconv.Itoa(i + 1), Kind: CellKind, Line: line, DocLine: line, EndLine: lines.Line(cell.node.End),
			Signature: text.Showable(strings.Join(strings.Fields(name+" "+cell.Type+": "+text.Clip(first, 80)), " ")),
			Start:     start, DecoratorStart: start, DocStart: start, End: cell.node.End,
		})
	}
	return outline
}

// NewError is syntax.NewError for a notebook.
func NewError(before, after []byte) (line int, message string) {
	if line, message := document.JSON.NewError(before, after); line > 0 {
		return line, message
	}
	_, problem, _ := parse(after)
	if problem == nil || len(after) == 0 {
		return 0, ""
	}
	if _, old, _ := parse(before); old != nil && len(before) > 0 {
		return 0, ""
	}
	return syntax.NewLocator(after).Line(problem.Offset), problem.Message
}
