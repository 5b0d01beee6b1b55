package fstools

import (
	"context"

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
		return h.editSymbol(path, content)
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
		return h.editSymbol(path, content)
	case h.Old != "":
		edited, err = book.Replace(ctx, cells, h.plain())
		return edited, nil, err
	case cells.First != cells.Last || cells.Line > 1:
		return nil, nil, fault.New(fault.InvalidArgument, "a hunk without old takes one whole cell").WithHint(`name it as "cell %d"`, cells.First+1)
	}
	return book.Edit(cells.First, syntax.Placement(h.Insert), h.New)
}

func (h patchHunk) editSymbol(path string, content []byte) (edited []byte, warnings []string, err error) {
	if h.Old != "" || h.All {
		return nil, nil, fault.New(fault.InvalidArgument, "a hunk with symbol takes only new").
			WithHint("use {symbol,new} for a whole definition, or {old,new} for part of one")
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
