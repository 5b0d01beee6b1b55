package lsp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"paddock/internal/fault"
	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/tsserver"
	"paddock/internal/lsp/wire"
	"paddock/internal/policy"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// Symbol is a declaration that a server knows of.
type Symbol struct {
	Name, Kind string
	// Container names what the symbol is declared in, and Detail is its type. Either may be empty.
	Container, Detail string
	// Depth counts the symbols that enclose it in an outline.
	Depth int
	// Place is where its name stands.
	textdoc.Place
	EndLine int
}

// Outline lists a file's symbols in order.
func (p *Pool) Outline(ctx context.Context, env Env, source *textdoc.Source) (symbols []Symbol, caveats Caveats, err error) {
	caveats, err = p.about(ctx, env, source, func(s *session) error {
		// Some servers put inferred types in a symbol's detail.
		if err := s.guard().cover(ctx, source); err != nil {
			return err
		}
		s.caveats.Notes = nil // masks take nothing from an outline
		var tree []wire.Symbol
		err := s.ask(ctx, protocol.MethodTextDocumentDocumentSymbol, protocol.DocumentSymbolParams{TextDocument: source.Identifier()}, &tree)
		symbols = s.flatten(ctx, nil, source, tree, "", 0)
		return err
	})
	return symbols, caveats, err
}

func (s *session) flatten(ctx context.Context, symbols []Symbol, source *textdoc.Source, tree []wire.Symbol, container string, depth int) []Symbol {
	slices.SortStableFunc(tree, func(a, b wire.Symbol) int { return cmp.Compare(a.Span().Start.Line, b.Span().Start.Line) })
	for _, node := range tree {
		symbol := s.symbol(ctx, source, node)
		symbol.Container, symbol.Depth = cmp.Or(symbol.Container, container), depth
		symbols = append(symbols, symbol)
		// What a function or a value declares inside itself is no part of an outline.
		if !slices.Contains([]string{"function", "method", "constructor", "constant", "variable"}, symbol.Kind) {
			symbols = s.flatten(ctx, symbols, source, node.Children, symbol.Name, depth+1)
		}
	}
	return symbols
}

func (s *session) symbol(ctx context.Context, source *textdoc.Source, node wire.Symbol) Symbol {
	offset := source.Offset(cmp.Or(node.SelectionRange, node.Span()).Start)
	if node.SelectionRange == (protocol.Range{}) {
		offset += max(strings.Index(source.TextOf(node.Span()), node.Name), 0)
	}
	// gopls gives an import path for a container, and for a type's detail only its kind again.
	if strings.Contains(node.ContainerName, "/") {
		node.ContainerName = ""
	}
	if strings.HasSuffix(node.Detail, "{...}") {
		node.Detail = ""
	}
	return Symbol{
		Name: wire.OneLine(node.Name), Kind: cmp.Or(node.KindName, wire.SymbolKind(node.Kind)), Container: wire.OneLine(node.ContainerName), Detail: s.guard().sanitize(ctx, node.Detail),
		Place: source.PlaceOf(offset), EndLine: source.PlaceAt(node.Span().End).Line,
	}
}

// Search asks the server of each project under scope for symbols whose names match the query, and
// puts the closest matches first.
func (p *Pool) Search(ctx context.Context, env Env, scope workspace.Path, query string) (symbols []Symbol, caveats Caveats, err error) {
	files, err := p.SourceFiles(ctx, env.Workspace, scope)
	if err != nil {
		return nil, caveats, err
	}
	// A project that can declare the name holds it somewhere, which spares the others a server. For
	// an abbreviation, all are asked.
	mentions, err := env.Containing(ctx, CheckoutOf(scope.String()), query[strings.LastIndexByte(query, '.')+1:], false, func(name string) bool {
		return policy.Within(scope.String(), name) && p.Language(name) != ""
	})
	if err != nil {
		return nil, caveats, err
	}
	if len(mentions) > 0 {
		files = mentions
	}
	caveats, err = p.eachProject(ctx, env, files, true, func(s *session, files []workspace.Path) error {
		found, err := s.search(ctx, files, query)
		symbols = append(symbols, slices.DeleteFunc(found, func(symbol Symbol) bool { return !policy.Within(scope.String(), symbol.Path) })...)
		return err
	})
	slices.SortFunc(symbols, func(a, b Symbol) int {
		return cmp.Or(cmp.Compare(distance(a.Name, query), distance(b.Name, query)), textdoc.ComparePlaces(a.Place, b.Place))
	})
	symbols = slices.CompactFunc(symbols, func(a, b Symbol) bool { return a.Name == b.Name && textdoc.ComparePlaces(a.Place, b.Place) == 0 })
	// Servers match letters scattered through a name, which is noise beside a real match.
	if scattered := slices.IndexFunc(symbols, func(symbol Symbol) bool { return distance(symbol.Name, query) == 2 }); scattered > 0 {
		symbols = symbols[:scattered]
	}
	return symbols, caveats, err
}

// distance is 0 for the name itself, 1 for a name that holds the query, and 2 for any other.
func distance(name, query string) int {
	if !strings.Contains(query, ".") {
		name = name[strings.LastIndexByte(name, '.')+1:]
	}
	switch {
	case name == query || strings.HasSuffix(name, "."+query):
		return 0
	case strings.Contains(strings.ToLower(name), strings.ToLower(query)):
		return 1
	}
	return 2
}

func (s *session) search(ctx context.Context, files []workspace.Path, query string) ([]Symbol, error) {
	if err := s.prepareProjectQuery(ctx); err != nil {
		return nil, err
	}
	// Some servers load a project only once a file of it is open.
	enough := 1
	if s.TSServer {
		enough = servers.MaxMentions
	}
	if err := s.openAll(ctx, files[:min(len(files), enough)]); err != nil {
		return nil, err
	}
	var found []wire.Symbol
	var err error
	if s.TSServer {
		found, err = tsserver.Search(ctx, tsSession{s}, query)
	} else {
		err = s.ask(ctx, protocol.MethodWorkspaceSymbol, protocol.WorkspaceSymbolParams{Query: query}, &found)
	}
	if err == nil && len(found) == 0 && s.caveats.Partial {
		err = s.notReady()
	}
	var symbols []Symbol
	for _, node := range found {
		if source := s.shown(node.Location.URI); source != nil {
			symbols = append(symbols, s.symbol(ctx, source, node))
		}
	}
	return symbols, err
}

// SourceFiles lists the files under scope that some server reads, without ignored and denied ones.
func (p *Pool) SourceFiles(ctx context.Context, ws *workspace.Workspace, scope workspace.Path) ([]workspace.Path, error) {
	if err := p.Granted(); err != nil {
		return nil, err
	}
	listing, err := ws.Walk(ctx, scope, workspace.WalkOptions{})
	if err != nil {
		return nil, err
	}
	var files []workspace.Path
	for _, entry := range listing.Entries {
		if entry.Kind == workspace.Regular && !entry.Denied && p.Language(entry.Path.String()) != "" {
			files = append(files, entry.Path)
		}
	}
	if len(files) == 0 {
		return nil, noServerFor(scope.String())
	}
	return files, nil
}

// eachProject runs work once for each project of the files. A project whose server cannot run is
// declared, unless that is so of them all. Projects come in the order of the files, or the largest first.
func (p *Pool) eachProject(ctx context.Context, env Env, files []workspace.Path, largestFirst bool, work func(*session, []workspace.Path) error) (caveats Caveats, err error) {
	listing, err := env.list(ctx)
	if err != nil {
		return caveats, err
	}
	var order []project
	members := map[project][]workspace.Path{}
	for _, file := range files {
		at := projectOf(listing, p.definitionFor(file.String()), file.String())
		if members[at] == nil {
			order = append(order, at)
		}
		members[at] = append(members[at], file)
	}
	if largestFirst {
		slices.SortStableFunc(order, func(a, b project) int { return len(members[b]) - len(members[a]) })
	}
	var firstRefusal error
	served := 0
	for _, at := range order {
		passedOver := text.Count(len(members[at]), at.server.Name+" file") + " (" + SomeNames(members[at]) + ")"
		if served == p.limits.servers {
			caveats.note("passed over %s in %s: too many projects for one call; narrow path", passedOver, text.QuotePath(at.root))
			continue
		}
		more, err := p.with(ctx, env, listing, at, func(s *session) error { return work(s, members[at]) })
		switch {
		case fault.Is(err, fault.Unavailable) || fault.Is(err, fault.Unsupported):
			caveats.note("passed over %s: %s", passedOver, fault.From(err).Message)
			firstRefusal = cmp.Or(firstRefusal, err)
		case err != nil:
			return caveats, err
		default:
			served++
			caveats.add(more)
		}
	}
	if served == 0 {
		return caveats, firstRefusal
	}
	return caveats, nil
}
