package searchtools

import (
	"bytes"
	"slices"

	"paddock/internal/search/match"
	"paddock/internal/syntax"
	"paddock/internal/syntax/document"
	"paddock/internal/syntax/notebook"
	"paddock/internal/text"
	"paddock/internal/tools/hits"
	"paddock/internal/workspace"
)

// matchLister puts matching lines on the page. Context is shown only beside a match that is.
type matchLister struct {
	search *textSearch
	path   workspace.Path
	// lastShown is the line of the file's last match on the page, or 0.
	lastShown int
	// before is the context that waits for its match.
	before []hits.Line
	// contextCut says that the last match's context did not fit.
	contextCut bool
	// withCR is the first file found whose lines end in CR alone.
	withCR string

	outline   *syntax.Outline
	outlined  bool
	enclosing string
	unparsed  int
}

func (l *matchLister) add(file workspace.Entry, line match.Line) bool {
	page, context := l.search.page, l.search.args.Context
	if file.Path != l.path {
		l.path, l.lastShown, l.before, l.outlined = file.Path, 0, l.before[:0], false
	}
	path := file.Path.String()
	if l.withCR == "" && line.Number == 1 && bytes.IndexByte(bytes.TrimRight(line.Text, "\r\n"), '\r') >= 0 {
		l.withCR = path
	}
	hit := hits.Line{Line: line.Number, Text: hits.MarkCuts(line.Text, line.CutStart, line.CutEnd), Context: !line.Match}
	if notebook.Is(path) {
		hit.Text = notebook.WithoutBase64(hit.Text)
	}
	switch {
	case line.Match && l.contextCut:
		page.Full = true
		return false
	case line.Match:
		return l.addMatch(path, hit)
	case l.contextCut:
	case l.lastShown > 0 && line.Number <= l.lastShown+context:
		hit.Enclosing = l.enclosing
		l.contextCut = !page.AddContext(path, hit)
	default:
		l.before = append(l.before, hit)
	}
	return true
}

func (l *matchLister) addMatch(path string, hit hits.Line) bool {
	page := l.search.page
	lines := append(slices.DeleteFunc(l.before, func(c hits.Line) bool { return c.Line < hit.Line-l.search.args.Context }), hit)
	l.before = lines[:0]
	if !page.Skips() {
		l.lastShown = hit.Line
		if l.search.args.Enclosing {
			l.enclosing = l.definitionAt(hit.Line)
			for i := range lines {
				lines[i].Enclosing = l.enclosing
			}
		}
	}
	return page.AddMatch(path, lines...)
}

// definitionAt names the definition round a line of the current file, with the lines that it spans.
func (l *matchLister) definitionAt(line int) string {
	if !l.outlined {
		l.outline, l.outlined = l.readOutline(), true
	}
	return hits.EnclosingName(l.outline, line)
}

// outliner gives nil for a file in which hits go unnamed. A key is on its hit's line already, or near it.
func outliner(path string) func(content []byte) (*syntax.Outline, error) {
	switch language := syntax.ForPath(path); {
	case language != nil:
		return language.Outline
	case document.FormatOf(path) == document.Markdown:
		return document.Sections
	case notebook.Is(path):
		return func(content []byte) (*syntax.Outline, error) {
			cells, err := notebook.Parse(content)
			if err != nil {
				return nil, err
			}
			return cells.Outline(), nil
		}
	}
	return nil
}

func (l *matchLister) readOutline() *syntax.Outline {
	outlineOf := outliner(l.path.String())
	if outlineOf == nil {
		return nil
	}
	if info, err := l.search.ws.Stat(l.path); err == nil && info.Size <= syntax.MaxSource {
		if raw, err := l.search.ws.ReadFile(l.path); err == nil {
			if outline, err := outlineOf(text.FormatOf(raw).Decode(raw)); err == nil {
				return outline
			}
		}
	}
	l.unparsed++
	return nil
}

func (l *matchLister) finish() {
	list := &l.search.page.List
	if l.withCR != "" {
		list.Note("%s is %s", text.QuotePath(l.withCR), text.CRNote)
	}
	if l.unparsed > 0 {
		list.Note("no definitions are named in %s that could not be parsed", text.Count(l.unparsed, "file"))
	}
	if l.contextCut && !l.search.page.Full {
		list.Cut = "the last match's context is over the budget; raise max_bytes"
	}
}
