package fstools

import (
	"bytes"
	"fmt"
	"sync"

	"paddock/internal/fault"
	"paddock/internal/syntax"
	"paddock/internal/syntax/document"
	"paddock/internal/syntax/notebook"
	"paddock/internal/text"
)

const (
	maxOverloads = 30
	// maxBeside is how much else a key's lines may hold and still be shown whole.
	maxBeside = 160
)

// definitions gives a source for each named symbol and each of its overloads. They share one copy of
// the file, since the lines that are shown must be those that were parsed.
func (s readSource) definitions(names []string, encoding string) []readSource {
	find, fileErr := s.parse(encoding)
	var parts []readSource
	for _, name := range names {
		found, err := []readSource(nil), fileErr
		if err == nil {
			found, err = find(name)
			err = s.about(err)
		}
		if err != nil {
			found = []readSource{s.failing(err)}
		}
		parts = append(parts, found...)
	}
	return parts
}

func (s readSource) about(err error) error {
	if err == nil {
		return nil
	}
	return fault.From(err).About(text.QuotePath(s.path))
}

type finder func(name string) ([]readSource, error)

func (s readSource) parse(encoding string) (finder, error) {
	limit, format := int64(syntax.MaxSource), document.FormatOf(s.path)
	if notebook.Is(s.path) {
		limit = notebook.MaxSize
	} else if format != "" {
		limit = document.MaxSize
	}
	// Opening scans the whole file for secrets.
	if err := checkSize(s.size, limit); err != nil {
		return nil, s.about(err)
	}
	file, release, err := s.open()
	if err != nil {
		return nil, err
	}
	defer release()
	raw, content, err := wholeText(file, limit, encoding)
	if err != nil {
		return nil, s.about(err)
	}
	s.open = func() (rawFile, func(), error) { return bytes.NewReader(raw), func() {}, nil }
	if format == "" {
		outline, err := syntax.OutlineOf(s.path, content)
		return func(name string) ([]readSource, error) {
			symbols, err := outline.FindAll(name)
			return s.windows(content, symbols), err
		}, s.about(err)
	}
	parse := sync.OnceValues(func() (*document.Document, error) { return format.Parse(content) })
	findKey := func(name string) ([]readSource, error) {
		parsed, err := parse()
		if err != nil {
			return nil, err
		}
		symbols, err := parsed.Find(name)
		return s.windows(content, symbols), err
	}
	if !notebook.Is(s.path) {
		return findKey, nil
	}
	book, err := notebook.Parse(content)
	show := func(ranges ...notebook.Range) (parts []readSource) {
		for _, cells := range ranges[:min(len(ranges), maxOverloads)] {
			part := s
			part.cells, part.size = &cellWindow{book, cells, text.Sum(raw), text.CountLines(content)}, int64(cells.Last-cells.First)
			parts = append(parts, part)
		}
		if len(ranges) > maxOverloads {
			last := &parts[len(parts)-1]
			last.notes = append(last.notes, fmt.Sprintf("cut: %d more of this name, from cell %d", len(ranges)-maxOverloads, ranges[maxOverloads].First+1))
		}
		return parts
	}
	return func(name string) ([]readSource, error) {
		if cells, isCell, err := book.Find(name); isCell {
			return show(cells), err
		} else if defining := book.Defining(name); len(defining) > 0 {
			return show(defining...), nil
		}
		found, err := findKey(name)
		if err != nil && fault.From(err).Code == fault.NotFound {
			err = fault.New(fault.NotFound, "no cell, definition or JSON key %q", text.Clip(name, 100)).
				WithHint(`a cell goes by its number, as "cell 2"; ast_symbols with path lists them`)
		}
		return found, err
	}, s.about(err)
}

func wholeText(file rawFile, limit int64, encoding string) (raw, content []byte, err error) {
	raw, err = wholeFile(file, limit)
	if err != nil {
		return nil, nil, err
	}
	format, err := text.NamedFormat(raw, encoding)
	if err != nil {
		return nil, nil, err
	}
	return raw, format.Decode(raw), nil
}

// windows gives the lines of some symbols. Those that touch, as a list of overloads does, make one window.
func (s readSource) windows(content []byte, symbols []*syntax.Symbol) (parts []readSource) {
	for i, symbol := range symbols {
		window := lineWindow{first: symbol.DocLine, last: symbol.EndLine}
		after, _, _ := bytes.Cut(content[symbol.End:], []byte{'\n'})
		if before := symbol.DocStart - syntax.LineStart(content, symbol.DocStart); document.IsKind(symbol.Kind) && before+len(after) > maxBeside {
			window.offset, window.end = int64(symbol.DocStart), int64(symbol.End)
		}
		last := len(parts) - 1
		switch {
		case last >= 0 && window.end == 0 && parts[last].window.end == 0 && window.first <= parts[last].window.last+1:
			parts[last].window.last = max(parts[last].window.last, window.last)
			parts[last].size += int64(window.last - window.first)
			continue
		case len(parts) == maxOverloads:
			parts[last].notes = append(parts[last].notes, fmt.Sprintf("cut: %d more of this name, from line %d", len(symbols)-i, symbol.Line))
			return parts
		}
		part := s
		part.window, part.size = &window, int64(window.last-window.first)
		if window.end > 0 {
			part.notes = append([]string{"only this key's part of a long line"}, s.notes...)
		}
		parts = append(parts, part)
	}
	return parts
}
