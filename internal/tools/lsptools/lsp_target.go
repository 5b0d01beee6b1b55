package lsptools

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"paddock/internal/fault"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/registry"
	"paddock/internal/syntax"
	"paddock/internal/text"
	"paddock/internal/tools/hits"
	"paddock/internal/tools/lookup"
	"paddock/internal/tools/symbollist"
	"paddock/internal/workspace"
)

// SymbolPlace holds the arguments that point at a symbol.
type SymbolPlace struct {
	Path   string `json:"path" arg:"path" desc:"a file that defines or uses it"`
	Symbol string `json:"symbol" desc:"name or Type.method; add line to pick one place"`
	Line   int    `json:"line"`
	Column int    `json:"column" desc:"with line, in place of symbol"`
}

// symbolTarget is where the arguments point.
type symbolTarget struct {
	textdoc.Target
	// others are the further places where the name stands, if the file does not define it and no
	// line was given. They may be other symbols.
	others []int
}

// locate fills in the file that defines the symbol, if none was named. others lists the less likely definitions.
func (l languageServers) locate(ctx context.Context, call *registry.Call, at *SymbolPlace) (others string, err error) {
	if at.Path != "" {
		return "", nil
	}
	if at.Symbol == "" || at.Line != 0 || at.Column != 0 {
		return "", fault.New(fault.InvalidArgument, "give path, or symbol with no line")
	}
	found, err := lookup.FindInCode(ctx, call.Workspace, l.index, at.Symbol)
	if err != nil {
		return "", err
	}
	at.Path, at.Symbol = text.QuotePath(found.Path), found.Name
	return found.Others, nil
}

// resolveTarget turns a name or a position into a place in the file as it is now.
func (l languageServers) resolveTarget(ctx context.Context, call *registry.Call, at SymbolPlace) (symbolTarget, error) {
	if at.Symbol == "" && (at.Line == 0 || at.Column == 0) || at.Line == 0 && at.Column != 0 {
		return symbolTarget{}, fault.New(fault.InvalidArgument, "give symbol, or line with column")
	}
	if err := symbollist.CheckName(at.Symbol); err != nil {
		return symbolTarget{}, err
	}
	source, err := l.load(call.Workspace, at.Path)
	if err != nil {
		return symbolTarget{}, err
	}
	offsets, err := l.offsetsOf(ctx, call, source, at)
	if err != nil {
		return symbolTarget{}, err
	}
	return symbolTarget{textdoc.Target{Source: source, Offset: offsets[0]}, offsets[1:]}, nil
}

// load reads a file of the workspace or of a dependency.
func (l languageServers) load(ws *workspace.Workspace, name string) (*textdoc.Source, error) {
	file, err := ws.Resolve(name)
	if err == nil {
		return l.pool.Load(ws, file)
	}
	dependency, err := l.dependencies.Resolve(name, err)
	if err != nil {
		return nil, err
	}
	return l.pool.LoadDependency(dependency)
}

func (l languageServers) offsetsOf(ctx context.Context, call *registry.Call, source *textdoc.Source, at SymbolPlace) ([]int, error) {
	if at.Line > 0 {
		offset, err := at.onLine(source.Text)
		if !fault.Is(err, fault.NotFound) {
			return []int{offset}, err
		}
		// The line may be any of the definition's, as outlines give ranges.
		if outline, _ := l.outlineOf(ctx, call, source); outline != nil {
			if symbol, _ := outline.Find(at.Symbol + ":" + strconv.Itoa(at.Line)); symbol != nil {
				return []int{symbol.NameAt.Offset}, nil
			}
		}
		return nil, err
	}
	outline, err := l.outlineOf(ctx, call, source)
	if err != nil {
		return nil, err
	}
	symbol, err := outline.Find(at.Symbol)
	if err == nil {
		return []int{symbol.NameAt.Offset}, nil
	}
	if fault.Is(err, fault.NotFound) {
		if uses := usesOf(source, syntax.ParseSymbolName(at.Symbol)); len(uses) > 0 {
			return uses, nil
		}
	}
	return nil, err
}

// outlineOf asks the server only about a file that no grammar can read.
func (l languageServers) outlineOf(ctx context.Context, call *registry.Call, source *textdoc.Source) (*syntax.Outline, error) {
	if outline, err := syntax.OutlineOf(source.Name(), source.Text); err == nil {
		return outline, nil
	}
	symbols, _, err := l.pool.Outline(ctx, l.env(call), source)
	if err != nil && !fault.Is(err, fault.Unsupported) {
		return nil, err
	}
	outline := &syntax.Outline{}
	for _, symbol := range symbols {
		outline.Symbols = append(outline.Symbols, *asSyntaxSymbol(symbol))
	}
	return outline, nil
}

// usesOf finds a name that the file does not define. A qualified one must be written so, as in
// strings.Cut or self.name.
func usesOf(source *textdoc.Source, name syntax.SymbolName) []int {
	last := name.Last()
	offsets := wordOffsets(source.Text, last)
	if qualifier := strings.TrimSuffix(strings.TrimSuffix(string(name), last), "."); qualifier != "" {
		offsets = slices.DeleteFunc(offsets, func(offset int) bool {
			before := textdoc.Target{Source: source, Offset: len(bytes.TrimRight(source.Text[:offset], ".:->?"))}
			return before.Offset == offset || before.Name() != syntax.SymbolName(qualifier).Last()
		})
	}
	if len(offsets) == 1 {
		return offsets // no parse is needed to choose
	}
	return inCode(source, offsets)
}

// inCode drops the places of a name that are in comments and strings, if the file can be parsed.
func inCode(source *textdoc.Source, offsets []int) []int {
	language := syntax.ForPath(source.Name())
	if language == nil || len(offsets) == 0 {
		return offsets
	}
	identifiers, err := language.IdentifierStarts(source.Text)
	return slices.DeleteFunc(offsets, func(offset int) bool {
		_, found := slices.BinarySearch(identifiers, offset)
		return !found && err == nil
	})
}

func wordOffsets(content []byte, word string) (offsets []int) {
	for at := syntax.IndexWord(content, word, 0); at >= 0; at = syntax.IndexWord(content, word, at+len(word)) {
		offsets = append(offsets, at)
	}
	return offsets
}

// onLine gives the offset of the column, or of the symbol on the line.
func (at SymbolPlace) onLine(content []byte) (int, error) {
	start := 0
	if lines := text.CountLines(content); at.Line > lines {
		return 0, fault.New(fault.InvalidArgument, "line %d is past the end: the file has %s", at.Line, text.Count(lines, "line"))
	}
	for range at.Line - 1 {
		start += bytes.IndexByte(content[start:], '\n') + 1
	}
	line, _, _ := bytes.Cut(content[start:], []byte("\n"))
	line = bytes.TrimSuffix(line, []byte("\r"))
	reads := fmt.Sprintf("line %d reads: %s", at.Line, hits.Clip(line, 0))
	if at.Column > utf8.RuneCount(line)+1 {
		return 0, fault.New(fault.InvalidArgument, "column %d is past the end of the line", at.Column).WithHint("%s", reads)
	}
	column := 0
	for range at.Column - 1 {
		_, size := utf8.DecodeRune(line[column:])
		column += size
	}
	if at.Symbol == "" {
		return start + column, nil
	}
	name := syntax.ParseSymbolName(at.Symbol).Last()
	offsets := wordOffsets(line, name)
	if len(offsets) == 0 {
		return 0, fault.New(fault.NotFound, "%q is not on line %d", name, at.Line).WithHint("%s", reads)
	}
	// With a column as well, the name that is nearest to it.
	distance := func(offset int) int { return max(offset-column, column-offset-len(name)) }
	return start + slices.MinFunc(offsets, func(a, b int) int { return distance(a) - distance(b) }), nil
}

// nearest is the ast_symbols call about the same name.
func (at SymbolPlace) nearest(ws *workspace.Workspace, uses bool) nearestCall {
	if at.Symbol != "" {
		return nearestCall{Name: at.Symbol, Uses: uses}
	}
	if file, err := ws.Resolve(at.Path); err == nil {
		raw, _ := ws.ReadFile(file) // with no text there is no name
		content, _ := text.Decode(raw)
		if offset, err := at.onLine(content); err == nil {
			if name := (textdoc.Target{Source: &textdoc.Source{Text: content}, Offset: offset}).Name(); name != "" {
				return nearestCall{Name: text.Clip(name, symbollist.MaxName), Uses: uses}
			}
		}
	}
	return nearestCall{Path: at.Path}
}

// noSymbol is the error for a place where the server knows of nothing.
func (a symbolTarget) noSymbol() error {
	place := a.Source.PlaceOf(a.Offset)
	return fault.New(fault.NotFound, "the server knows no symbol at %s:%d:%d", text.QuotePath(place.Path), place.Line, place.Column).
		WithHint("it may be a keyword, a comment or an unresolved name, which lsp_diagnostics would show; the line reads: %s", hits.Clip(place.Text, place.Start))
}
