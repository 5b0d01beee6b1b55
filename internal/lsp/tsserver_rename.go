package lsp

import (
	"context"
	"strings"

	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/wire"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// tsRenamed is one place in tsserver's rename, with what must stand round the new name there.
type tsRenamed struct {
	Start, End             tsPosition
	PrefixText, SuffixText string
}

// renameThroughModules joins several of tsserver's renames into one. tsserver either stops at each
// import and export and leaves an alias there, or, with that turned off, also turns the object
// { old } into { new }, which changes its key. So it is left on, and each alias is crossed by a
// further rename from its other side.
func renameThroughModules(ctx context.Context, s *session, r *renaming) error {
	texts := map[wire.Location]string{}
	tried := map[wire.Location]bool{}
	at := r.target.params()
	for pending := []wire.Location{{URI: string(at.TextDocument.URI), Range: protocol.Range{Start: at.Position}}}; len(pending) > 0; pending = pending[1:] {
		start := pending[0]
		if tried[start] {
			continue
		}
		tried[start] = true
		source, _ := s.source(start.URI)
		if source == nil {
			texts[start] = r.newName // an edit that may not be made has the whole rename refused
			continue
		}
		places, err := renameFrom(ctx, s, source, start.Range.Start)
		if err != nil {
			return err
		}
		for place, renamed := range places {
			text := renamed.PrefixText + r.newName + renamed.SuffixText
			switch {
			case strings.HasPrefix(renamed.SuffixText, " as "): // an export, whose importers come next
				text, pending = r.newName, append(pending, place)
			case strings.HasSuffix(renamed.PrefixText, " as "): // an import, whose origin comes next
				origins, err := originsNamed(ctx, s, place, r.oldName)
				if err != nil {
					return err
				}
				pending = append(pending, origins...)
			}
			// Once either side has found that no alias is needed, none is.
			if texts[place] != r.newName {
				texts[place] = text
			}
		}
	}
	for place, text := range texts {
		r.add(place.URI, protocol.TextEdit{Range: place.Range, NewText: text})
	}
	return nil
}

func renameFrom(ctx context.Context, s *session, source *Source, at protocol.Position) (map[wire.Location]tsRenamed, error) {
	if err := s.open(ctx, source); err != nil {
		return nil, err
	}
	type file struct {
		File string
		Locs []tsRenamed
	}
	reply, err := askTSServer[struct{ Locs []file }](ctx, s, "rename", servers.Options{"file": source.uri, "line": at.Line + 1, "offset": at.Character + 1})
	places := map[wire.Location]tsRenamed{}
	for _, group := range reply.Locs {
		for _, renamed := range group.Locs {
			places[wire.Location{URI: string(uri.File(group.File)), Range: protocol.Range{Start: renamed.Start.position(), End: renamed.End.position()}}] = renamed
		}
	}
	return places, err
}

// originsNamed leaves out a definition that is exported under another name than its own.
func originsNamed(ctx context.Context, s *session, place wire.Location, name string) (origins []wire.Location, err error) {
	source, _ := s.source(place.URI)
	if source == nil {
		return nil, nil
	}
	if err := s.open(ctx, source); err != nil {
		return nil, err
	}
	params := protocol.TextDocumentPositionParams{TextDocument: source.identifier(), Position: place.Range.Start}
	definitions, err := s.locations(ctx, protocol.MethodTextDocumentDefinition, params)
	for _, definition := range definitions {
		if source, _ := s.source(definition.URI); source == nil || source.textOf(definition.Range) == name {
			origins = append(origins, definition)
		}
	}
	return origins, err
}
