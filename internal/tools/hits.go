package tools

import (
	"strconv"
	"strings"

	"paddock/internal/registry"
	"paddock/internal/text"
)

// hitOutput is the output argument of the tools that list places in files. Unset, it means matches.
type hitOutput string

const (
	outputMatches hitOutput = "matches"
	outputFiles   hitOutput = "files"
	outputCount   hitOutput = "count"
)

// hitLineBytes is the most that is shown of one line.
const hitLineBytes = 300

// hitList is the result of the tools that list places in files.
type hitList struct {
	Files []fileHits `json:"files,omitempty"`
	registry.Footer
}

// fileHits has Lines for the output matches, Count for count, and neither for files.
type fileHits struct {
	Path  string    `json:"path"`
	Count int       `json:"count,omitempty"`
	Lines []hitLine `json:"lines,omitempty"`
}

type hitLine struct {
	Line    int    `json:"line"`
	Text    string `json:"text"`
	Context bool   `json:"context,omitempty"`
	// Enclosing names the definition that holds the line. It is printed above, where it changes.
	Enclosing string `json:"enclosing,omitempty"`
	// Details, such as captures, are printed below, indented. Each is one line.
	Details []string `json:"details,omitempty"`
}

func (l hitList) Text() string {
	var out []byte
	for _, file := range l.Files {
		out = append(out, text.QuotePath(file.Path)...)
		if file.Count > 0 {
			out = strconv.AppendInt(append(out, ':'), int64(file.Count), 10)
		}
		out = append(out, '\n')
		enclosing := ""
		for _, line := range file.Lines {
			out, enclosing = line.appendTo(out, enclosing), line.Enclosing
		}
	}
	return string(out)
}

// appendTo prints the line after one that lay in the definition above.
func (l hitLine) appendTo(out []byte, above string) []byte {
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

// clipHit gives a whole line, with or without its ending, as the Text of a hitLine: if it is long,
// only the part round the byte offset at.
func clipHit(line []byte, at int) string {
	line = text.TrimEOL(line)
	start := len(text.Clip(line, max(min(at-hitLineBytes/2, len(line)-hitLineBytes), 0)))
	shown := text.Clip(line[start:], hitLineBytes)
	return markCuts(shown, start > 0, start+len(shown) < len(line))
}

func markCuts(part []byte, cutStart, cutEnd bool) string {
	shown := strings.ToValidUTF8(string(part), "\uFFFD")
	if cutStart {
		shown = "…" + shown
	}
	if cutEnd {
		shown += "…"
	}
	return shown
}

// hitPage builds one page of a hitList from items that arrive in the order of the reply. An item is
// a match with addMatch, and a file with addFile. Both return false when the page is full and one
// more item was seen: stop the work then.
type hitPage struct {
	list   hitList
	paged  registry.Paged
	budget int
	// seen counts the items so far, skipped ones too.
	seen, shown int
	full        bool
	scratch     []byte
}

func newHitPage(paged registry.Paged, budget int) *hitPage {
	return &hitPage{paged: paged, budget: budget}
}

// skips reports whether the next item comes before the page, so that its details are not needed.
func (p *hitPage) skips() bool { return p.seen < p.paged.Skip }

// addFile lists a file, as PATH:N if count is above 0.
func (p *hitPage) addFile(path string, count int) bool {
	if p.passOver() {
		return !p.full
	}
	size := len(text.QuotePath(path)) + 1
	if count > 0 {
		size += len(strconv.Itoa(count)) + 1
	}
	p.full = size > p.budget && p.shown > 0
	if p.full {
		return false
	}
	p.budget -= size
	p.shown++
	p.list.Files = append(p.list.Files, fileHits{Path: path, Count: count})
	return true
}

// addMatch lists the lines of one match, with the context before it. They are shown all or not at
// all, except that a page's first match is shortened to fit, so that paging always moves on.
func (p *hitPage) addMatch(path string, lines ...hitLine) bool {
	if p.passOver() {
		return !p.full
	}
	for p.shown == 0 && len(lines) > 1 && p.size(path, lines) > p.budget {
		if lines[0].Context {
			lines = lines[1:]
		} else {
			lines = lines[:len(lines)/2]
		}
	}
	if over := p.size(path, lines) - p.budget; over > 0 {
		p.full = p.shown > 0
		if p.full {
			return false
		}
		first := lines[0]
		first.Text, first.Details = text.Clip(first.Text, len(first.Text)-over-len("…"))+"…", nil
		lines = []hitLine{first}
	}
	p.shown++
	p.append(path, lines)
	return true
}

// addContext lists a line after the last match shown, and reports whether there was room.
func (p *hitPage) addContext(path string, line hitLine) bool {
	lines := []hitLine{line}
	if p.size(path, lines) > p.budget {
		return false
	}
	p.append(path, lines)
	return true
}

// passOver counts an item, and reports whether it lies before or after the page.
func (p *hitPage) passOver() bool {
	p.seen++
	p.full = p.full || p.paged.Limit > 0 && p.shown == p.paged.Limit
	return p.full || p.seen <= p.paged.Skip
}

// current gives the file that is being listed, if it is path.
func (p *hitPage) current(path string) *fileHits {
	if n := len(p.list.Files); n > 0 && p.list.Files[n-1].Path == path {
		return &p.list.Files[n-1]
	}
	return nil
}

func (p *hitPage) size(path string, lines []hitLine) int {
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

func (p *hitPage) append(path string, lines []hitLine) {
	p.budget -= p.size(path, lines)
	if p.current(path) == nil {
		p.list.Files = append(p.list.Files, fileHits{Path: path})
	}
	file := p.current(path)
	file.Lines = append(file.Lines, lines...)
}

// finish gives the page, with its cut declared. If there was no item at all, none is its closing
// line, such as "no matches".
func (p *hitPage) finish(none string) hitList {
	switch {
	case p.full:
		p.list.CutList(p.shown, p.paged.Skip)
	case p.seen == 0:
		p.list.Note("%s", none)
	case p.shown == 0:
		p.list.Note("skip=%d is past the end: there are %d in all", p.paged.Skip, p.seen)
	}
	return p.list
}
