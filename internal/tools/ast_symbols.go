package tools

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/search"
	"paddock/internal/syntax"
	"paddock/internal/text"
)

const maxSymbolName = 1000

type astSymbolsArgs struct {
	Path string `json:"path" arg:"path" desc:"file or folder"`
	Name string `json:"name" desc:"exact name, or Type.method"`
	Kind string `json:"kind" desc:"e.g. function, method, class, struct, interface"`
	Uses bool   `json:"uses" desc:"also list where name is used"`
	registry.Paged
	registry.Sized
}

type symbolList struct {
	// Name and Kind are what was looked for. Without either, Files are outlines.
	Name  string        `json:"name,omitempty"`
	Kind  string        `json:"kind,omitempty"`
	Files []fileSymbols `json:"files,omitempty"`
	Uses  []fileHits    `json:"uses,omitempty"`
	registry.Footer
}

type fileSymbols struct {
	Path    string         `json:"path"`
	Symbols []listedSymbol `json:"symbols,omitempty"`
}

type listedSymbol struct {
	Name      string `json:"name"`
	Qualified string `json:"qualified"`
	Kind      string `json:"kind"`
	Signature string `json:"signature"`
	Line      int    `json:"line"`
	EndLine   int    `json:"end_line"`
	Depth     int    `json:"depth,omitempty"`
}

func (l symbolList) Text() string {
	var out []byte
	for _, file := range l.Files {
		out = append(slices.Grow(out, len(file.Symbols)*usualSymbolLine), text.QuotePath(file.Path)+"\n"...)
		previous := 0
		for i := range file.Symbols {
			start := len(out)
			// The names of one declaration, as in "var a, b int", share its line.
			out = file.Symbols[i].appendTo(out, l.Name != "" || l.Kind != "")
			if i > 0 && bytes.Equal(out[previous:start], out[start:]) {
				out = out[:start]
			} else {
				previous = start
			}
		}
	}
	if len(l.Uses) > 0 {
		out = append(out, usesHeading+hitList{Files: l.Uses}.Text()...)
	}
	return string(out)
}

const (
	usesHeading     = "uses:\n"
	usualSymbolLine = 64
)

// appendTo prints the symbol, alone or in an outline. There the indent says whose it is, and a
// signature that has a keyword says what it is.
func (s *listedSymbol) appendTo(out []byte, alone bool) []byte {
	for i := 0; i < s.Depth && !alone; i++ {
		out = append(out, "  "...)
	}
	out = strconv.AppendInt(out, int64(s.Line), 10)
	if s.EndLine > s.Line {
		out = strconv.AppendInt(append(out, '-'), int64(s.EndLine), 10)
	}
	switch first, _, _ := strings.Cut(s.Signature, " "); {
	case alone:
		out = fmt.Appendf(out, " %s %s:", s.Kind, s.Qualified)
	case syntax.IndexWord([]byte(text.Clip(s.Signature, len(s.Name)+1)), s.Name, 0) == 0 || strings.HasSuffix(first, ",") && syntax.Kind(s.Kind).IsValue():
		out = append(append(out, ' '), s.Kind...)
	}
	return append(append(append(out, ' '), s.Signature...), '\n')
}

func astSymbolsTool(index *search.Engine) *registry.Tool {
	return registry.New(registry.Spec{
		Name:  "ast_symbols",
		Title: "Outline code, or find a definition",
		Description: "With path: an outline of a file or folder, with signatures and line ranges. " +
			"With name: where it is defined, and used. Syntactic; needs no set-up.",
	}, func(ctx context.Context, call *registry.Call, args astSymbolsArgs) (symbolList, error) {
		s := symbolSearch{name: syntax.ParseSymbolName(args.Name), kind: syntax.Kind(strings.ToLower(args.Kind))}
		if err := s.check(args); err != nil {
			return symbolList{}, err
		}
		var err error
		s.files, err = listSources(ctx, call.Workspace, index, []string{args.Path}, "")
		if err != nil {
			return symbolList{}, err
		}
		s.page = newHitPage(args.Paged, call.Budget-len(usesHeading))
		err = s.listDefinitions(ctx)
		if err == nil && args.Uses && !s.page.full {
			err = s.listUses(ctx)
		}
		return s.finish(args.Uses), err
	})
}

// symbolSearch is one call of ast_symbols. Definitions and uses are items of one page.
type symbolSearch struct {
	name  syntax.SymbolName
	kind  syntax.Kind
	files *sources
	page  *hitPage

	listed      []fileSymbols
	definitions int
	// near are other names that the client may have meant.
	near []string
	// hidden is set when a folder's outline left something out.
	hidden bool
	// flawed names the first file with a syntax error, with its line.
	flawed string
}

func (s *symbolSearch) check(args astSymbolsArgs) error {
	switch {
	case args.Path == "" && args.Name == "":
		return fault.New(fault.InvalidArgument, "give path, name or both").WithHint(`path="." outlines the whole workspace`)
	case args.Uses && args.Name == "":
		return fault.New(fault.InvalidArgument, "uses needs name")
	case len(args.Name) > maxSymbolName || args.Name != "" && s.name.Last() == "" || strings.ContainsAny(args.Name, "\r\n"):
		return fault.New(fault.InvalidArgument, "%q is not a name", text.Clip(args.Name, 60)).WithHint("write it as name or Type.method")
	case s.kind != "" && !slices.Contains(syntax.Kinds(), s.kind):
		return fault.New(fault.InvalidArgument, "unknown kind %q", text.Clip(args.Kind, 40)).
			WithHint("use one of: %s", strings.Trim(fmt.Sprint(syntax.Kinds()), "[]"))
	}
	return nil
}

func (s *symbolSearch) listDefinitions(ctx context.Context) error {
	task := sourceTask[*syntax.Outline]{
		work: func(file sourceFile) (*syntax.Outline, error) { return file.language.Outline(file.content) },
		take: s.addOutline,
	}
	var words []string
	if last := s.name.Last(); last != "" {
		words = []string{last}
		task.worthParsing = func(language *syntax.Language, content []byte) bool { return language.MayDefine(content, last) }
	}
	return scanSources(ctx, s.files, s.files.holding(words, nil), task)
}

func (s *symbolSearch) addOutline(file sourceFile, outline *syntax.Outline) bool {
	if outline.ErrorLine != 0 && s.files.onlyFile() {
		s.flawed = fmt.Sprintf("a syntax error at line %d may hide symbols", outline.ErrorLine)
	}
	if s.name != "" && s.definitions == 0 && len(s.near) == 0 {
		s.near = outline.Nearest(s.name)
	}
	// A folder's outline stops at the inside of functions and at members that hold a value.
	brief, hiddenUntil := s.name == "" && s.kind == "" && !s.files.onlyFile(), 0
	for i := range outline.Symbols {
		symbol := &outline.Symbols[i]
		if brief && symbol.Depth > 0 && (symbol.Start < hiddenUntil || symbol.Kind == syntax.Field) {
			s.hidden = true
			continue
		}
		if symbol.Kind.IsCallable() || symbol.Kind == syntax.Enum {
			hiddenUntil = max(hiddenUntil, symbol.End)
		}
		if (s.name == "" || s.name.Names(symbol)) && (s.kind == "" || s.kind == symbol.Kind) && !s.add(file.path, symbol) {
			return false
		}
	}
	return true
}

func (s *symbolSearch) add(path string, symbol *syntax.Symbol) bool {
	s.definitions++
	if s.page.passOver() {
		return !s.page.full
	}
	listed := listedSymbol{
		Name: symbol.Name, Qualified: symbol.Qualified, Kind: string(symbol.Kind), Signature: symbol.Signature,
		Line: symbol.Line, EndLine: symbol.EndLine, Depth: symbol.Depth,
	}
	s.page.scratch = listed.appendTo(s.page.scratch[:0], s.byName() || s.kind != "")
	size, newFile := len(s.page.scratch), len(s.listed) == 0 || s.listed[len(s.listed)-1].Path != path
	if newFile {
		size += len(text.QuotePath(path)) + 1
	}
	s.page.full = size > s.page.budget && s.page.shown > 0
	if s.page.full {
		return false
	}
	s.page.budget, s.page.shown = s.page.budget-size, s.page.shown+1
	if newFile {
		s.listed = append(s.listed, fileSymbols{Path: path})
	}
	file := &s.listed[len(s.listed)-1]
	file.Symbols = append(file.Symbols, listed)
	return true
}

func (s *symbolSearch) byName() bool { return s.name != "" }

func (s *symbolSearch) listUses(ctx context.Context) error {
	last := s.name.Last()
	s.files.forgetScans()
	return scanSources(ctx, s.files, s.files.holding([]string{last}, nil), sourceTask[[]hitLine]{
		worthParsing: func(_ *syntax.Language, content []byte) bool { return syntax.IndexWord(content, last, 0) >= 0 },
		work:         func(file sourceFile) ([]hitLine, error) { return usesIn(file, last) },
		take: func(file sourceFile, lines []hitLine) bool {
			return !slices.ContainsFunc(lines, func(line hitLine) bool { return !s.page.addMatch(file.path, line) })
		},
	})
}

// usesIn lists the lines on which the name stands other than as a definition's name.
func usesIn(file sourceFile, name string) ([]hitLine, error) {
	uses, outline, err := file.language.Uses(file.content, name)
	var lines []hitLine
	for _, use := range uses {
		if len(lines) > 0 && lines[len(lines)-1].Line == use.Line {
			continue
		}
		line := hitLine{Line: use.Line, Text: lineAround(file.content, use.Offset)}
		if symbol := outline.Enclosing(use.Line); symbol != nil {
			line.Enclosing = symbol.Qualified
		}
		lines = append(lines, line)
	}
	return lines, err
}

func (s *symbolSearch) finish(withUses bool) symbolList {
	none := "no symbols"
	if s.byName() {
		none = fmt.Sprintf("no definition of %s", s.name)
	}
	if s.kind != "" {
		none += " of kind " + string(s.kind)
	}
	if len(s.near) > 0 {
		none += "; nearest: " + strings.Join(s.near, ", ")
	} else if s.byName() && s.page.seen == 0 {
		none += "; names are exact, and search finds part of one"
	}
	none = s.files.none(none)
	hits := s.page.finish(none)
	list := symbolList{Name: string(s.name), Kind: string(s.kind), Files: s.listed, Uses: hits.Files, Footer: hits.Footer}
	switch uses := s.page.seen - s.definitions; {
	case s.definitions == 0 && uses > 0:
		list.Note("%s", none)
	case withUses && uses == 0 && !s.page.full:
		list.Note("no uses")
	}
	if s.flawed != "" {
		list.Note("%s", s.flawed)
	}
	switch {
	case withUses:
		list.Note("syntactic: uses are all the identifiers spelled %s, whatever they refer to", s.name.Last())
	case s.hidden:
		list.Note("syntactic; a file's own outline also has fields, enum members and inner functions")
	default:
		list.Note("syntactic")
	}
	s.files.declare(&list.Footer)
	return list
}
