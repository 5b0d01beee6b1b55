package fstools

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/patch"
	"paddock/internal/syntax"
	"paddock/internal/syntax/document"
	"paddock/internal/syntax/notebook"
)

func (h patchHunk) plain() patch.Hunk { return patch.Hunk{Old: h.Old, New: h.New, All: h.All} }

// edit makes a hunk that needs the file parsed: one with a symbol, or any in a notebook.
func (h patchHunk) edit(ctx context.Context, path string, content []byte) (edited []byte, warnings []string, err error) {
	if h.Insert != "" && (h.Symbol == "" || h.Old != "") {
		return nil, nil, fault.New(fault.InvalidArgument, "insert needs symbol, and takes no old").
			WithHint("to insert beside some text, put that text in both old and new")
	}
	if !notebook.Is(path) {
		return h.editSymbol(ctx, path, content)
	}
	book, err := notebook.Parse(content)
	switch {
	case err != nil && h.Symbol != "":
		return nil, nil, err
	case err != nil:
		edited, err = patch.Apply(ctx, content, []patch.Hunk{h.plain()})
		return edited, nil, err
	case h.Symbol == "":
		edited, err = book.Patch(ctx, h.plain())
		return edited, nil, err
	}
	cells, isCell, err := book.Find(h.Symbol)
	switch {
	case err != nil:
		return nil, nil, err
	case !isCell:
		return h.editSymbol(ctx, path, content)
	case h.Old != "":
		edited, err = book.Replace(ctx, cells, h.plain())
		return edited, nil, err
	case cells.First != cells.Last || cells.Line > 1:
		return nil, nil, fault.New(fault.InvalidArgument, "a hunk without old takes one whole cell").WithHint(`name it as "cell %d"`, cells.First+1)
	}
	return book.Edit(cells.First, syntax.Placement(h.Insert), h.New)
}

func (h patchHunk) editSymbol(ctx context.Context, path string, content []byte) (edited []byte, warnings []string, err error) {
	if h.Old != "" {
		edited, err = h.editWithin(ctx, path, content)
		return edited, nil, err
	} else if h.All {
		return nil, nil, fault.New(fault.InvalidArgument, "all needs old").
			WithHint("use {symbol,new} for a whole definition, or {symbol,old,new} for part of one")
	}
	where := syntax.Placement(h.Insert)
	if format := document.FormatOf(path); format != "" {
		parsed, err := format.Parse(content)
		if err != nil {
			return nil, nil, err
		}
		return parsed.Edit(h.Symbol, where, h.New)
	}
	language, err := syntax.Require(path)
	if err != nil {
		return nil, nil, err
	} else if where != syntax.InPlace {
		return language.InsertBeside(content, h.Symbol, where, h.New)
	}
	return language.ReplaceSymbol(content, h.Symbol, h.New)
}

// editWithin looks for old only in the symbol.
func (h patchHunk) editWithin(ctx context.Context, path string, content []byte) ([]byte, error) {
	symbol, err := findOne(path, content, h.Symbol)
	if err != nil {
		return nil, err
	}
	start, end := symbol.Extent(content)
	// Empty lines stand for those above, so that an error gives the file's line numbers.
	above := bytes.Repeat([]byte(syntax.LineEnding(content, start)), bytes.Count(content[:start], []byte{'\n'}))
	edited, err := patch.Apply(ctx, slices.Concat(above, content[start:end]), []patch.Hunk{h.plain()})
	if err != nil {
		return nil, fault.From(err).About("in " + symbol.Qualified)
	}
	edited, ok := bytes.CutPrefix(edited, above)
	if !ok || len(above) > 0 && !h.isWithin(content[start:end]) {
		return nil, fault.New(fault.NoMatch, "old starts above %s", symbol.Qualified).WithHint("leave symbol out")
	}
	return slices.Concat(content[:start], edited, content[end:]), nil
}

// isWithin is false if the line break that old starts with can only be one above the symbol.
func (h patchHunk) isWithin(symbol []byte) bool {
	old := strings.ReplaceAll(h.Old, "\r\n", "\n")
	return old[0] != '\n' || strings.Contains(strings.ReplaceAll(string(symbol), "\r\n", "\n"), old)
}

func findOne(path string, content []byte, name string) (*syntax.Symbol, error) {
	format := document.FormatOf(path)
	if format == "" {
		outline, err := syntax.OutlineOf(path, content)
		if err != nil {
			return nil, err
		}
		return outline.Find(name)
	}
	parsed, err := format.Parse(content)
	if err != nil {
		return nil, err
	}
	symbols, err := parsed.Find(name)
	if err != nil {
		return nil, err
	} else if len(symbols) > 1 {
		return nil, fault.New(fault.Ambiguous, "symbol names %d places", len(symbols)).WithHint("use one of: %s", syntax.Candidates(symbols))
	}
	return symbols[0], nil
}
