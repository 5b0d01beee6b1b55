package lsptools

import (
	"bytes"
	"fmt"

	"paddock/internal/lsp"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/registry"
	"paddock/internal/syntax"
	"paddock/internal/text"
	"paddock/internal/tools/hits"
)

// definitionSources shows the source of definitions in dependencies, which no search reaches.
type definitionSources struct {
	placeOutlines
	shown int
	// last is the last line that has been listed, of the file at path.
	path string
	last int
	// cut says how to read the first definition that was not shown whole.
	cut string
}

const (
	// maxDefinitions bounds the definitions that are shown as source, since a function may have dozens of overloads.
	maxDefinitions = 4
	// maxDocLines and maxDefinitionLines bound what is shown above the name, and from it on.
	maxDocLines, maxDefinitionLines = 30, 40
)

// covers reports whether a place has been listed already, as part of the definition before it.
func (d *definitionSources) covers(place textdoc.Place) bool {
	return place.Path == d.path && place.Line <= d.last
}

// around gives the line of a place with, if it lies in a dependency, the rest of the definition there.
func (d *definitionSources) around(place textdoc.Place, match hits.Line) []hits.Line {
	if !place.Source.External && !lsp.InPackage(place.Path) || d.shown == maxDefinitions {
		return []hits.Line{match}
	}
	d.shown++
	start, end := d.span(place)
	first, last := max(start, place.Line-maxDocLines), min(end, place.Line+maxDefinitionLines-1)
	if d.cut == "" && (first > start || last < end) {
		d.cut = fmt.Sprintf("%s with start_line=%d, end_line=%d", text.QuotePath(place.Path), start, end)
	}
	if place.Path == d.path {
		first = max(first, d.last+1)
	}
	d.path, d.last = place.Path, last
	var lines []hits.Line
	number := 0
	for line := range bytes.Lines(place.Source.Text) {
		number++
		switch {
		case number > last:
			return lines
		case number == place.Line:
			lines = append(lines, match)
		case number >= first:
			lines = append(lines, hits.Line{Line: number, Text: hits.Clip(line, 0), Context: true})
		}
	}
	if lines == nil {
		return []hits.Line{match} // a module whose file is empty
	}
	return lines
}

// span gives the lines of the definition whose name is at a place, with its documentation. Where the
// outline has none, as for a module or a parameter, that is the one line.
func (d *definitionSources) span(place textdoc.Place) (start, end int) {
	if outline := d.outlineAt(place); outline != nil {
		for _, symbol := range outline.Symbols {
			if symbol.NameAt.Offset == place.Offset {
				return min(symbol.DocLine, place.Line), max(symbol.EndLine, place.Line)
			}
		}
	}
	return place.Line, place.Line
}

func (d *definitionSources) declareCut(footer *registry.Footer) {
	if d.cut != "" {
		footer.Note("for the whole definition, fs_read %s", d.cut)
	}
}

// placeOutlines keeps the outline of the file whose places are being listed.
type placeOutlines struct {
	source  *textdoc.Source
	outline *syntax.Outline
}

// outlineAt is nil for a file that no grammar reads.
func (o *placeOutlines) outlineAt(place textdoc.Place) *syntax.Outline {
	if o.source != place.Source {
		o.source = place.Source
		o.outline, _ = syntax.OutlineOf(place.Path, place.Source.Text)
	}
	return o.outline
}

func (o *placeOutlines) enclosing(place textdoc.Place) string {
	return hits.EnclosingName(o.outlineAt(place), place.Line)
}
