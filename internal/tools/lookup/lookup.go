// Package lookup finds the file that defines a name. The search index rules out the files that lack
// the name, and the rest are outlined in parallel. Tests are read only when no other code has the name,
// and documents when they do not either. Among equals it never guesses: it lists them.
package lookup

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"paddock/internal/fault"
	"paddock/internal/lexical"
	"paddock/internal/parallel"
	"paddock/internal/search"
	"paddock/internal/search/match"
	"paddock/internal/secret/mask"
	"paddock/internal/syntax"
	"paddock/internal/syntax/document"
	"paddock/internal/syntax/notebook"
	"paddock/internal/text"
	"paddock/internal/tools/symbollist"
	"paddock/internal/workspace"
)

const (
	maxListed, maxOthers = 10, 3
	// maxDocument keeps lock files and data out of a look-up.
	maxDocument = 256 << 10
)

// Found is the one place that a name means.
type Found struct {
	// Name finds it in the file at Path.
	Path, Name string
	// Others lists the less likely places, if there are any.
	Others string
}

type place struct {
	path string
	*syntax.Symbol
}

// Find gives the place that a name most likely means. Its error lists the places if there are several.
func Find(ctx context.Context, ws *workspace.Workspace, index *search.Engine, name string) (Found, error) {
	return find(ctx, ws, index, name, true)
}

// FindInCode is Find without the headings and keys of documents.
func FindInCode(ctx context.Context, ws *workspace.Workspace, index *search.Engine, name string) (Found, error) {
	return find(ctx, ws, index, name, false)
}

func find(ctx context.Context, ws *workspace.Workspace, index *search.Engine, name string, documents bool) (Found, error) {
	if err := symbollist.CheckName(strings.TrimSuffix(name, ".")); err != nil {
		return Found{}, err
	}
	listing, err := ws.Walk(ctx, workspace.Path{}, workspace.WalkOptions{Versions: true})
	if err != nil {
		return Found{}, err
	}
	s := &scan{ws: ws, index: index, listing: listing, documents: documents}
	wanted := syntax.ParseSymbolName(name)
	places, err := s.inCode(ctx, wanted, false)
	if err == nil && len(places) == 0 {
		places, err = s.inCode(ctx, wanted, true)
	}
	if err == nil && len(places) == 0 && documents {
		places, err = s.inDocuments(ctx, name)
	}
	if err != nil {
		return Found{}, err
	} else if len(places) == 0 {
		return Found{}, s.notFound(ctx, name)
	}
	best := likeliest(places, wanted)
	if len(best) > 1 {
		differ := slices.ContainsFunc(best[:min(len(best), maxListed)], func(p place) bool { return p.signature() != best[0].signature() })
		return Found{}, fault.New(fault.Ambiguous, "%q is defined in %d places: %s", text.Clip(name, 100), len(best), list(best, maxListed, differ)).
			WithHint("give path too, or a longer name")
	}
	others := slices.DeleteFunc(distinct(places), best[0].same)
	found := Found{Path: best[0].path, Name: best[0].Qualified, Others: list(others, maxOthers, false)}
	if document.IsKind(best[0].Kind) {
		found.Name = name
	}
	return found, nil
}

// notFound lists what has the last part of a qualified name: a method may be inherited, or a name re-exported.
func (s *scan) notFound(ctx context.Context, name string) error {
	sought, hint := "definition", "a local name, a dependency's,"
	if s.documents {
		sought, hint = "definition, heading or key", "a cell,"
	}
	missing := fault.New(fault.NotFound, "no %s %q was found%s", sought, text.Clip(name, 100), s.skipped())
	if wanted := syntax.ParseSymbolName(name); wanted.Last() != string(wanted) {
		places, err := s.inCode(ctx, syntax.SymbolName(wanted.Last()), false)
		if err != nil {
			return err
		} else if len(places) > 0 {
			return missing.WithHint("its last part is defined at %s", list(distinct(places), maxListed, false))
		}
	}
	return missing.WithHint("names are exact, and search finds part of one; %s or anything in an ignored or very large file, needs path", hint)
}

func (p place) signature() string { return text.Clip(p.Signature, 60) }

func (p place) same(other place) bool { return p.path == other.path && p.Qualified == other.Qualified }

// distinct counts overloads once.
func distinct(places []place) []place { return slices.CompactFunc(slices.Clone(places), place.same) }

func likeliest(places []place, wanted syntax.SymbolName) []place {
	prefer := func(better func(place) bool) {
		if slices.ContainsFunc(places, better) {
			places = slices.DeleteFunc(slices.Clone(places), func(p place) bool { return !better(p) })
		}
	}
	prefer(func(p place) bool { return !isSideline(p.path) })
	prefer(func(p place) bool { return p.Kind != syntax.Field && p.Kind != syntax.Module })
	symbols := make([]*syntax.Symbol, len(places))
	for i, p := range places {
		symbols[i] = p.Symbol
	}
	if !document.IsKind(places[0].Kind) {
		kept := map[*syntax.Symbol]bool{}
		for _, symbol := range wanted.Likeliest(symbols) {
			kept[symbol] = true
		}
		prefer(func(p place) bool { return kept[p.Symbol] })
	}
	prefer(func(p place) bool { return document.IsKind(p.Kind) && !strings.Contains(p.path, "/") })
	return distinct(places)
}

// isSideline reports whether a file is a test, a sample, or a copy of someone else's code.
func isSideline(name string) bool {
	role := lexical.RoleOf(name, nil)
	return role == lexical.Test || role == lexical.Example || lexical.IsVendored(name)
}

func list(places []place, most int, signatures bool) string {
	var entries []string
	for _, p := range places[:min(len(places), most)] {
		entry := fmt.Sprintf("%s:%d %s", text.QuotePath(p.path), p.Line, text.Clip(p.Qualified, 100))
		if signatures {
			entry += " (" + p.signature() + ")"
		}
		entries = append(entries, entry)
	}
	if len(places) > most {
		entries = append(entries, fmt.Sprintf("and %d more", len(places)-most))
	}
	return strings.Join(entries, ", ")
}

type scan struct {
	ws      *workspace.Workspace
	index   *search.Engine
	listing *workspace.Listing
	// documents is set if headings and keys count too.
	documents bool
	// unread counts the files that may hold the name, and are too large or cannot be parsed.
	unread atomic.Int64
}

// skipped ends the message that nothing was found, with where nothing was looked for.
func (s *scan) skipped() string {
	denied := 0
	for _, entry := range s.listing.Entries {
		if name := entry.Path.String(); entry.Denied && (syntax.ForPath(name) != nil || s.documents && document.FormatOf(name) != "") {
			denied++
		}
	}
	var parts []string
	if len(syntax.Languages()) == 0 {
		parts = append(parts, "all code, as this build has no parsers")
	}
	if denied > 0 {
		parts = append(parts, fmt.Sprint(denied, " denied"))
	}
	if unread := s.unread.Load(); unread > 0 {
		parts = append(parts, fmt.Sprint(unread, " too large or not parsed"))
	}
	if parts == nil {
		return ""
	}
	return "; skipped: " + strings.Join(parts, ", ")
}

func (s *scan) inCode(ctx context.Context, wanted syntax.SymbolName, sidelines bool) ([]place, error) {
	limit := func(name string) int64 {
		if syntax.ForPath(name) == nil || isSideline(name) != sidelines {
			return 0
		}
		return syntax.MaxSource
	}
	return s.each(ctx, wanted.Last(), limit, func(name string, content []byte) (symbols []*syntax.Symbol) {
		language := syntax.ForPath(name)
		if !language.MayDefine(content, wanted.Last()) {
			return nil
		}
		outline, err := language.Outline(content)
		if err != nil {
			s.unread.Add(1)
			return nil
		}
		for i := range outline.Symbols {
			if symbol := &outline.Symbols[i]; wanted.Names(symbol) || namesWithModule(wanted, name, symbol) {
				symbols = append(symbols, symbol)
			}
		}
		return symbols
	})
}

// namesWithModule takes a name with its package or module in front, as in http.Get and flask.app.Flask.
func namesWithModule(wanted syntax.SymbolName, file string, symbol *syntax.Symbol) bool {
	module, ok := strings.CutSuffix(string(wanted), "."+symbol.Qualified)
	module = "/" + strings.ReplaceAll(module, ".", "/")
	if _, inCrate, isRust := strings.Cut("/"+file, "/src/"); ok && isRust && path.Ext(file) == ".rs" {
		// A Rust path starts with the crate's name or "crate", which no folder need have.
		crate, below, _ := strings.Cut(module[1:], "/")
		if crate == strings.ToLower(crate) && (inCrate == below+".rs" || inCrate == below+"/mod.rs" || below == "" && inCrate == "lib.rs") {
			return true
		}
	}
	return ok && (strings.HasSuffix("/"+path.Dir(file), module) || strings.HasSuffix("/"+strings.TrimSuffix(file, path.Ext(file)), module))
}

// inDocuments finds headings, and keys by their whole paths.
func (s *scan) inDocuments(ctx context.Context, name string) ([]place, error) {
	word := ""
	for _, field := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if len(field) > len(word) {
			word = field
		}
	}
	limit := func(file string) int64 {
		if document.FormatOf(file) == "" || notebook.Is(file) {
			return 0
		}
		return maxDocument
	}
	return s.each(ctx, word, limit, func(file string, content []byte) []*syntax.Symbol {
		parsed, err := document.FormatOf(file).Parse(content)
		if err != nil {
			s.unread.Add(1)
			return nil
		}
		return parsed.Defining(name)
	})
}

// each gives what find gives for the files that hold word and are within their limit, in path order.
func (s *scan) each(ctx context.Context, word string, limit func(name string) int64, find func(name string, content []byte) []*syntax.Symbol) ([]place, error) {
	files := slices.DeleteFunc(s.index.Narrow(search.Scope{Listing: s.listing}, match.AllOf(word)), func(file workspace.Entry) bool {
		return limit(file.Path.String()) == 0
	})
	found := make([][]place, len(files))
	mayBePlaceholder := mask.MayOverlap(word)
	err := parallel.Each(ctx, len(files), func(i int) error {
		name := files[i].Path.String()
		file, err := s.ws.OpenIf(files[i].Path, func(raw *workspace.File) bool {
			if raw.Size() > limit(name) {
				s.unread.Add(1)
				return false
			}
			return mayBePlaceholder || bytes.Contains(load(raw), []byte(word))
		})
		if err != nil || file == nil {
			return nil
		}
		defer file.Close()
		if content := load(file); bytes.Contains(content, []byte(word)) {
			for _, symbol := range find(name, content) {
				found[i] = append(found[i], place{name, symbol})
			}
		}
		return nil
	})
	return slices.Concat(found...), err
}

func load(file *workspace.File) []byte {
	raw := make([]byte, file.Size())
	size, _ := file.ReadAt(raw, 0) // what was read is searched
	content, _ := text.Decode(raw[:size])
	return content
}
