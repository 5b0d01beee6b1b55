package asttools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/search"
	"paddock/internal/syntax"
	"paddock/internal/syntax/document"
	"paddock/internal/syntax/notebook"
	"paddock/internal/text"
	"paddock/internal/tools/hits"
	"paddock/internal/tools/symbollist"
)

type astSymbolsArgs struct {
	Path   string `json:"path" arg:"path" desc:"file or folder"`
	Name   string `json:"name" desc:"exact name, or Type.method"`
	Kind   string `json:"kind" desc:"e.g. function, method, class, struct, interface"`
	Uses   bool   `json:"uses" desc:"also list where name is used"`
	Output string `json:"output" enum:"outline,map" desc:"map: a folder's layout and most used definitions"`
	registry.Paged
	registry.Sized
}

func astSymbolsTool(index *search.Engine) *registry.Tool {
	maps := newMapper()
	return registry.New(registry.Spec{
		Name:     "ast_symbols",
		Title:    "Outline code, or find a definition",
		InScript: registry.OnStagedView,
		Description: "With path: an outline of a file or folder, with signatures and line ranges. " +
			"With name: where it is defined, and used. Syntactic; needs no set-up.",
	}, func(ctx context.Context, call *registry.Call, args astSymbolsArgs) (symbollist.List, error) {
		if args.Output == "map" {
			return maps.draw(ctx, call, args)
		}
		s := symbolSearch{name: syntax.ParseSymbolName(args.Name), kind: syntax.Kind(strings.ToLower(args.Kind))}
		if err := s.check(args); err != nil {
			return symbollist.List{}, err
		}
		if document.FormatOf(args.Path) != "" && isDocument(call.Workspace, args.Path) {
			return outlineDocument(call, args)
		}
		var err error
		s.files, err = listSources(ctx, call.Workspace, index, []string{args.Path}, "")
		if err != nil {
			return symbollist.List{}, err
		}
		if len(s.files.counts) == 0 && args.Name == "" && args.Kind == "" && len(s.files.documents()) > 0 {
			return outlineDocuments(ctx, call, s.files, args)
		}
		s.page = hits.NewPage(args.Paged, call.Budget-len(symbollist.UsesHeading))
		s.listed = symbollist.NewPage(s.page, s.byName() || s.kind != "")
		err = s.listDefinitions(ctx)
		if err == nil && args.Uses && !s.page.Full {
			err = s.listUses(ctx)
		}
		list := s.finish(args.Uses)
		if args.Uses {
			hits.NoteHashes(call, &list.Footer, len(list.Text()), append(s.named, list.Uses...))
		}
		return list, err
	})
}

// symbolSearch is one call of ast_symbols. Definitions and uses are items of one page.
type symbolSearch struct {
	name  syntax.SymbolName
	kind  syntax.Kind
	files *sources
	page  *hits.Page

	listed      *symbollist.Page
	definitions int
	// named has the line that names each definition on the page, in a search by name.
	named []hits.File
	// near are other names that the client may have meant.
	near []string
	// hidden is set when a folder's outline left something out.
	hidden bool
	// syntaxError names the first file with a syntax error, with its line.
	syntaxError string
}

func (s *symbolSearch) check(args astSymbolsArgs) error {
	switch {
	case args.Path == "" && args.Name == "":
		return fault.New(fault.InvalidArgument, "give path, name or both").WithHint(`path="." outlines the whole workspace`)
	case args.Uses && args.Name == "":
		return fault.New(fault.InvalidArgument, "uses needs name")
	}
	if document.FormatOf(args.Path) != "" && (s.kind == "" || document.IsKind(s.kind) || s.kind == notebook.CellKind) {
		return nil // any text can be a heading or a key
	}
	if err := symbollist.CheckName(args.Name); err != nil {
		return err
	}
	if s.kind != "" && !slices.Contains(syntax.Kinds(), s.kind) {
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
		s.syntaxError = fmt.Sprintf("a syntax error at line %d may hide symbols", outline.ErrorLine)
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
		if (s.name == "" || s.name.Names(symbol)) && (s.kind == "" || s.kind == symbol.Kind) {
			s.definitions++
			shown := !s.page.Skips()
			if !s.listed.Add(file.path, symbol) {
				return false
			}
			if shown && s.byName() {
				line := hits.Line{Line: symbol.NameAt.Line, Text: lineAround(file.content, symbol.NameAt.Offset)}
				s.named = append(s.named, hits.File{Path: file.path, Lines: []hits.Line{line}})
			}
		}
	}
	return true
}

func (s *symbolSearch) byName() bool { return s.name != "" }

func (s *symbolSearch) listUses(ctx context.Context) error {
	last := s.name.Last()
	s.files.forgetScans()
	return scanSources(ctx, s.files, s.files.holding([]string{last}, nil), sourceTask[[]hits.Line]{
		worthParsing: func(_ *syntax.Language, content []byte) bool { return syntax.IndexWord(content, last, 0) >= 0 },
		work:         func(file sourceFile) ([]hits.Line, error) { return usesIn(file, last) },
		take: func(file sourceFile, lines []hits.Line) bool {
			return !slices.ContainsFunc(lines, func(line hits.Line) bool { return !s.page.AddMatch(file.path, line) })
		},
	})
}

// usesIn lists the lines on which the name stands other than as a definition's name.
func usesIn(file sourceFile, name string) ([]hits.Line, error) {
	uses, outline, err := file.language.Uses(file.content, name)
	var lines []hits.Line
	for _, use := range uses {
		if len(lines) > 0 && lines[len(lines)-1].Line == use.Line {
			continue
		}
		line := hits.Line{Line: use.Line, Text: lineAround(file.content, use.Offset)}
		if symbol := outline.Enclosing(use.Line); symbol != nil {
			line.Enclosing = symbol.Qualified
		}
		lines = append(lines, line)
	}
	return lines, err
}

func (s *symbolSearch) finish(withUses bool) symbollist.List {
	none := "no symbols"
	if s.byName() {
		none = fmt.Sprintf("no definition of %s", s.name)
	}
	if s.kind != "" {
		none += " of kind " + string(s.kind)
	}
	if len(s.near) > 0 {
		none += "; nearest: " + strings.Join(s.near, ", ")
	} else if s.byName() && s.page.Seen == 0 {
		none += "; names are exact, and search finds part of one"
	}
	none = s.files.none(none)
	found := s.page.Finish(none)
	list := symbollist.List{Name: string(s.name), Kind: string(s.kind), Files: s.listed.Files, Uses: found.Files, Footer: found.Footer}
	switch uses := s.page.Seen - s.definitions; {
	case s.definitions == 0 && uses > 0:
		list.Note("%s", none)
	case withUses && uses == 0 && !s.page.Full:
		list.Note("no uses")
	}
	if s.syntaxError != "" {
		list.Note("%s", s.syntaxError)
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
