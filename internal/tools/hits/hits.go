// Package hits is the reply of the tools that list places in files, in the layout of ripgrep's
// --heading. A Page takes items in the order of the reply, measures each as it will be printed, and
// tells its caller to stop at the limit or the budget, so that no work is done for what is not shown.
package hits

import (
	"fmt"
	"strconv"
	"strings"

	"paddock/internal/registry"
	"paddock/internal/syntax"
	"paddock/internal/text"
)

// Output is the output argument of the tools that list places in files. Unset, it means matches.
type Output string

// The values of Output.
const (
	OutputMatches Output = "matches"
	OutputFiles   Output = "files"
	OutputCount   Output = "count"
)

// LineBytes is the most that is shown of one line.
const LineBytes = 300

// List is the result of the tools that list places in files.
type List struct {
	Files []File `json:"files,omitempty"`
	registry.Footer
}

// File has Lines for the output matches, Count for count, and neither for files.
type File struct {
	Path  string `json:"path"`
	Count int    `json:"count,omitempty"`
	Lines []Line `json:"lines,omitempty"`
	// Definitions take the place of Lines in a ranked search.
	Definitions []Definition `json:"definitions,omitempty"`
}

// Definition is a function or the like, by the name that fs_read takes.
type Definition struct {
	Name    string `json:"name"`
	Line    int    `json:"line"`
	EndLine int    `json:"end_line"`
}

// Line is a matching line, or with Context one beside it.
type Line struct {
	Line    int    `json:"line"`
	Text    string `json:"text"`
	Context bool   `json:"context,omitempty"`
	// Enclosing names the definition that holds the line. It is printed above, where it changes.
	Enclosing string `json:"enclosing,omitempty"`
	// Details, such as captures, are printed below, indented. Each is one line.
	Details []string `json:"details,omitempty"`
}

func (l List) Text() string {
	var out []byte
	for _, file := range l.Files {
		out = file.appendTo(out)
	}
	return string(out)
}

func (f File) appendTo(out []byte) []byte {
	out = append(out, text.QuotePath(f.Path)...)
	if f.Count > 0 {
		out = strconv.AppendInt(append(out, ':'), int64(f.Count), 10)
	}
	out = append(out, '\n')
	enclosing := ""
	for _, line := range f.Lines {
		out, enclosing = line.appendTo(out, enclosing), line.Enclosing
	}
	for _, d := range f.Definitions {
		out = fmt.Appendf(out, "%d-%d %s\n", d.Line, d.EndLine, d.Name)
	}
	return out
}

// appendTo prints the line after one that lay in the definition above.
func (l Line) appendTo(out []byte, above string) []byte {
	switch l.Enclosing {
	case above:
	case "":
		out = append(out, "@ top level\n"...)
	default:
		out = append(append(append(out, "@ "...), l.Enclosing...), '\n')
	}
	separator := byte(':')
	if l.Context {
		separator = '-'
	}
	out = append(strconv.AppendInt(out, int64(l.Line), 10), separator)
	out = append(append(out, l.Text...), '\n')
	for _, detail := range l.Details {
		out = append(append(append(out, "  "...), detail...), '\n')
	}
	return out
}

// Clip gives a whole line, with or without its ending, as the Text of a Line: if it is long,
// only the part round the byte offset at.
func Clip(line []byte, at int) string {
	line = text.TrimEOL(line)
	start := len(text.Clip(line, max(min(at-LineBytes/2, len(line)-LineBytes), 0)))
	shown := text.Clip(line[start:], LineBytes)
	return MarkCuts(shown, start > 0, start+len(shown) < len(line))
}

// MarkCuts makes part of a line valid UTF-8, with an ellipsis at each end that was cut.
func MarkCuts(part []byte, cutStart, cutEnd bool) string {
	shown := strings.ToValidUTF8(string(part), "\uFFFD")
	if cutStart {
		shown = "…" + shown
	}
	if cutEnd {
		shown += "…"
	}
	return shown
}

// Page builds one page of a List from items that arrive in the order of the reply. An item is
// a match with AddMatch, and a file with AddFile. Both return false when the page is full and one
// more item was seen: stop the work then.
type Page struct {
	// List holds what is on the page so far.
	List List
	// Seen counts the items so far, skipped ones too.
	Seen int
	// Full is set once an item has had to be left for the next page.
	Full bool

	paged   registry.Paged
	budget  int
	shown   int
	scratch []byte
}

// NewPage starts a page whose text takes at most budget bytes.
func NewPage(paged registry.Paged, budget int) *Page {
	return &Page{paged: paged, budget: budget}
}

// Skips reports whether the next item comes before the page, so that its details are not needed.
func (p *Page) Skips() bool { return p.Seen < p.paged.Skip }

// AddFile lists a file, as PATH:N if count is above 0.
func (p *Page) AddFile(path string, count int) bool {
	return p.AddWhole(File{Path: path, Count: count})
}

// AddWhole lists a file with all that is shown of it, as one item.
func (p *Page) AddWhole(file File) bool {
	if p.PassOver() {
		return !p.Full
	}
	p.scratch = file.appendTo(p.scratch[:0])
	if !p.Reserve(len(p.scratch)) {
		return false
	}
	p.List.Files = append(p.List.Files, file)
	return true
}

// AddMatch lists the lines of one match, with the context before it. They are shown all or not at
// all, except that a page's first match is shortened to fit, so that paging always moves on.
func (p *Page) AddMatch(path string, lines ...Line) bool {
	if p.PassOver() {
		return !p.Full
	}
	for p.shown == 0 && len(lines) > 1 && p.size(path, lines) > p.budget {
		if lines[0].Context {
			lines = lines[1:]
		} else {
			lines = lines[:len(lines)/2]
		}
	}
	if over := p.size(path, lines) - p.budget; over > 0 {
		p.Full = p.shown > 0
		if p.Full {
			return false
		}
		first := lines[0]
		first.Text, first.Details = text.Clip(first.Text, len(first.Text)-over-len("…"))+"…", nil
		lines = []Line{first}
	}
	p.shown++
	p.append(path, lines)
	return true
}

// AddContext lists a line after the last match shown, and reports whether there was room.
func (p *Page) AddContext(path string, line Line) bool {
	lines := []Line{line}
	if p.size(path, lines) > p.budget {
		return false
	}
	p.append(path, lines)
	return true
}

// PassOver counts an item, and reports whether it lies before or after the page.
func (p *Page) PassOver() bool {
	p.Seen++
	p.Full = p.Full || p.paged.Limit > 0 && p.shown == p.paged.Limit
	return p.Full || p.Seen <= p.paged.Skip
}

// Reserve charges an item of size bytes to the page, and reports whether it fits. The first always does.
func (p *Page) Reserve(size int) bool {
	p.Full = size > p.budget && p.shown > 0
	if p.Full {
		return false
	}
	p.budget -= size
	p.shown++
	return true
}

// current gives the file that is being listed, if it is path.
func (p *Page) current(path string) *File {
	if n := len(p.List.Files); n > 0 && p.List.Files[n-1].Path == path {
		return &p.List.Files[n-1]
	}
	return nil
}

func (p *Page) size(path string, lines []Line) int {
	p.scratch = p.scratch[:0]
	enclosing := ""
	if file := p.current(path); file != nil {
		enclosing = file.Lines[len(file.Lines)-1].Enclosing
	} else {
		p.scratch = append(append(p.scratch, text.QuotePath(path)...), '\n')
	}
	for _, line := range lines {
		p.scratch, enclosing = line.appendTo(p.scratch, enclosing), line.Enclosing
	}
	return len(p.scratch)
}

func (p *Page) append(path string, lines []Line) {
	p.budget -= p.size(path, lines)
	if p.current(path) == nil {
		p.List.Files = append(p.List.Files, File{Path: path})
	}
	file := p.current(path)
	file.Lines = append(file.Lines, lines...)
}

// Finish gives the page, with its cut declared. If there was no item at all, none is its closing
// line, such as "no matches".
func (p *Page) Finish(none string) List {
	switch {
	case p.Full:
		p.List.CutList(p.shown, p.paged.Skip)
	case p.Seen == 0:
		p.List.Note("%s", none)
	case p.shown == 0:
		p.List.Note("skip=%d is past the end: there are %d in all", p.paged.Skip, p.Seen)
	}
	return p.List
}

// EnclosingName is the Enclosing of a Line. The outline may be nil.
func EnclosingName(outline *syntax.Outline, line int) string {
	if outline == nil {
		return ""
	}
	symbol := outline.Enclosing(line)
	if symbol == nil {
		return ""
	}
	name := strings.ToValidUTF8(strings.Join(strings.Fields(text.Clip(symbol.Qualified, LineBytes)), " "), "\uFFFD")
	return fmt.Sprintf("%s %s, lines %d-%d", symbol.Kind, name, symbol.Line, symbol.EndLine)
}
