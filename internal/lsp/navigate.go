package lsp

import (
	"context"
	"encoding/json"
	"slices"

	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/wire"

	"go.lsp.dev/protocol"

	"paddock/internal/fault"
	"paddock/internal/workspace"
)

// Action is a way to go from one place in the code to others.
type Action string

// The actions of Navigate.
const (
	Definition     Action = "definition"
	TypeDefinition Action = "type_definition"
	Implementation Action = "implementation"
	References     Action = "references"
	Callers        Action = "callers"
	Callees        Action = "callees"
)

// Places is where an action led, sorted by path and position.
type Places struct {
	Places []textdoc.Place
	// Unknown is set when there is no place because the server sees no symbol at the target.
	Unknown bool
	// OnlyDeclared is set when the one reference is the declaration.
	OnlyDeclared bool
	Caveats
}

// Navigate finds places. References include the declaration; callers are the calls themselves, and
// callees the definitions of what is called.
func (p *Pool) Navigate(ctx context.Context, env Env, action Action, target textdoc.Target) (answer Places, err error) {
	answer.Caveats, err = p.about(ctx, env, target.Source, func(s *session) error {
		if err := s.prepareProjectQuery(ctx); err != nil {
			return err
		}
		locations, err := s.follow(ctx, action, target)
		if err != nil {
			return err
		}
		answer.Places = s.places(locations, action == Definition || action == TypeDefinition || target.Source.External)
		if action == References && len(locations) == 1 && len(answer.Places) == 1 && !s.caveats.Partial {
			declared, _ := s.locations(ctx, protocol.MethodTextDocumentDefinition, target.Params())
			answer.OnlyDeclared = len(declared) == 1 && declared[0].Range.Start == locations[0].Range.Start && wire.Canonical(declared[0].URI) == wire.Canonical(locations[0].URI)
		}
		if len(locations) > 0 {
			return nil
		}
		if s.caveats.Partial {
			return s.notReady()
		}
		if action != Definition {
			locations, _ = s.locations(ctx, protocol.MethodTextDocumentDefinition, target.Params())
		}
		answer.Unknown = len(locations) == 0
		return nil
	})
	return answer, err
}

// Unresolved gives those offsets in a file at which the server of home finds no definition.
func (p *Pool) Unresolved(ctx context.Context, env Env, home *textdoc.Source, file workspace.Path, offsets []int) (unresolved []int, err error) {
	_, err = p.about(ctx, env, home, func(s *session) error {
		source, err := s.sourceAt(file)
		if err == nil {
			err = s.open(ctx, source)
		}
		if err != nil {
			return err
		}
		unresolved = nil
		for _, offset := range offsets {
			at := textdoc.Target{Source: source, Offset: min(offset, len(source.Text))}
			definitions, err := s.locations(ctx, protocol.MethodTextDocumentDefinition, at.Params())
			if err != nil {
				return err
			}
			if len(definitions) == 0 {
				unresolved = append(unresolved, offset)
			}
		}
		return nil
	})
	return unresolved, err
}

func (s *session) follow(ctx context.Context, action Action, target textdoc.Target) ([]wire.Location, error) {
	if action == References || action == Implementation || action == Callers {
		if err := s.considerMentions(ctx, target.Name()); err != nil {
			return nil, err
		}
	}
	switch action {
	case Definition:
		return s.locations(ctx, protocol.MethodTextDocumentDefinition, target.Params())
	case TypeDefinition:
		return s.locations(ctx, protocol.MethodTextDocumentTypeDefinition, target.Params())
	case Implementation:
		return s.locations(ctx, protocol.MethodTextDocumentImplementation, target.Params())
	case References:
		return s.references(ctx, target)
	case Callers, Callees:
		return s.calls(ctx, action, target)
	}
	return nil, fault.New(fault.InvalidArgument, "unknown action %q", action)
}

func (s *session) locations(ctx context.Context, method string, params any) ([]wire.Location, error) {
	var locations wire.OneOrMany[wire.Location]
	err := s.ask(ctx, method, params, &locations)
	return locations, err
}

func (s *session) references(ctx context.Context, target textdoc.Target) ([]wire.Location, error) {
	if s.AsksAtDefinition {
		return referencesFromDefinition(ctx, s, target)
	}
	return s.locations(ctx, protocol.MethodTextDocumentReferences, protocol.ReferenceParams{
		TextDocumentPositionParams: target.Params(), Context: protocol.ReferenceContext{IncludeDeclaration: true},
	})
}

// calls takes the two steps of LSP 3.17, "Prepare Call Hierarchy Request": the items at the target,
// then each item's calls.
func (s *session) calls(ctx context.Context, action Action, target textdoc.Target) ([]wire.Location, error) {
	var items []json.RawMessage
	if err := s.ask(ctx, protocol.MethodTextDocumentPrepareCallHierarchy, target.Params(), &items); err != nil {
		return nil, err
	}
	method := protocol.MethodCallHierarchyIncomingCalls
	if action == Callees {
		method = protocol.MethodCallHierarchyOutgoingCalls
	}
	var locations []wire.Location
	for _, item := range items {
		var calls []struct {
			From, To   wire.Symbol
			FromRanges []protocol.Range
		}
		if err := s.ask(ctx, method, servers.Options{"item": item}, &calls); err != nil {
			return nil, err
		}
		for _, call := range calls {
			if action == Callees {
				locations = append(locations, wire.Location{URI: call.To.URI, Range: call.To.SelectionRange})
				continue
			}
			for _, site := range call.FromRanges {
				locations = append(locations, wire.Location{URI: call.From.URI, Range: site})
			}
		}
	}
	return locations, nil
}

// places counts those in dependencies as outside the workspace, unless inDependencies.
func (s *session) places(locations []wire.Location, inDependencies bool) []textdoc.Place {
	var places []textdoc.Place
	seen := map[wire.Location]bool{}
	for _, location := range locations {
		if seen[location] {
			continue
		}
		seen[location] = true
		source, err := s.source(location.URI)
		if err != nil && inDependencies {
			source, err = sourceOrDependency(s, location.URI)
		}
		if err != nil {
			s.caveats.count(err)
			continue
		}
		places = append(places, source.PlaceAt(location.Range.Start))
	}
	slices.SortFunc(places, textdoc.ComparePlaces)
	return places
}
