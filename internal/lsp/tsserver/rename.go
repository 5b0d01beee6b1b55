package tsserver

import (
	"context"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/lsp/edits"
	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/wire"
	"paddock/internal/text"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// tsRenamed is one place in tsserver's rename, with what must stand round the new name there.
type tsRenamed struct {
	Start, End             tsPosition
	PrefixText, SuffixText string
}

// Rename joins several of tsserver's renames into one. tsserver either stops at each
// import and export and leaves an alias there, or, with that turned off, also turns the object
// { old } into { new }, which changes its key. So it is left on, and each alias is crossed by a
// further rename from its other side.
func Rename(ctx context.Context, s Session, target textdoc.Target, newName string) (map[wire.Location]string, error) {
	texts := map[wire.Location]string{}
	tried := map[wire.Location]bool{}
	at := target.Params()
	for pending := []wire.Location{{URI: string(at.TextDocument.URI), Range: protocol.Range{Start: at.Position}}}; len(pending) > 0; pending = pending[1:] {
		start := pending[0]
		if tried[start] {
			continue
		}
		tried[start] = true
		source := s.Source(start.URI)
		if source == nil {
			texts[start] = newName // an edit that may not be made has the whole rename refused
			continue
		}
		places, err := renameFrom(ctx, s, source, start.Range.Start, newName)
		if err != nil {
			return nil, err
		}
		for place, renamed := range places {
			replacement := renamed.PrefixText + newName + renamed.SuffixText
			switch {
			case strings.HasPrefix(renamed.SuffixText, " as "): // an export, whose importers come next
				replacement, pending = newName, append(pending, place)
			case strings.HasSuffix(renamed.PrefixText, " as "): // an import, whose origin comes next
				origins, err := originsNamed(ctx, s, place, target.Name())
				if err != nil {
					return nil, err
				}
				pending = append(pending, origins...)
			}
			// Once either side has found that no alias is needed, none is.
			if texts[place] != newName {
				texts[place] = replacement
			}
		}
	}
	return texts, nil
}

func renameFrom(ctx context.Context, s Session, source *textdoc.Source, at protocol.Position, newName string) (map[wire.Location]tsRenamed, error) {
	if name := source.Path.String(); !source.Server.TSServer && !source.Server.Serves(name) {
		return nil, fault.New(fault.Unsupported, "%s cannot rename what %s defines", source.Server.Program(), text.QuotePath(name)).
			WithHint("rename it there: give that file as path")
	}
	if err := s.Open(ctx, source); err != nil {
		return nil, err
	}
	if !source.Server.TSServer {
		return renameByProtocol(ctx, s, source, at, newName)
	}
	type file struct {
		File string
		Locs []tsRenamed
	}
	reply, err := ask[struct{ Locs []file }](ctx, s, "rename", servers.Options{"file": source.URI, "line": at.Line + 1, "offset": at.Character + 1})
	places := map[wire.Location]tsRenamed{}
	for _, group := range reply.Locs {
		if helpers := source.Server.Helpers; helpers != "" && strings.Contains(group.File, helpers) {
			continue
		}
		for _, renamed := range group.Locs {
			places[wire.Location{URI: string(uri.File(group.File)), Range: protocol.Range{Start: renamed.Start.position(), End: renamed.End.position()}}] = renamed
		}
	}
	return places, err
}

// renameByProtocol serves TypeScript 7 and Svelte's server, whose edits hold the same prefixes and suffixes.
func renameByProtocol(ctx context.Context, s Session, source *textdoc.Source, at protocol.Position, newName string) (map[wire.Location]tsRenamed, error) {
	var reply wire.WorkspaceEdit
	params := protocol.RenameParams{NewName: newName, TextDocumentPositionParams: protocol.TextDocumentPositionParams{TextDocument: source.Identifier(), Position: at}}
	if err := s.Ask(ctx, protocol.MethodTextDocumentRename, params, &reply); err != nil {
		return nil, err
	}
	set, operation := edits.Of(reply)
	if operation != "" {
		return nil, fault.New(fault.Unsupported, "this rename would also %s a file or folder", operation).WithHint("use fs_move")
	}
	places := map[wire.Location]tsRenamed{}
	for file, changes := range set {
		for _, change := range changes {
			name := strings.LastIndex(change.NewText, newName)
			if strings.HasPrefix(change.NewText, newName+" as ") {
				name = 0
			} else if name < 0 {
				return nil, fault.New(fault.Unsupported, "%s gave an edit without the new name", source.Server.Program())
			}
			places[wire.Location{URI: string(file), Range: change.Range}] = tsRenamed{PrefixText: change.NewText[:name], SuffixText: change.NewText[name+len(newName):]}
		}
	}
	return places, nil
}

// originsNamed leaves out a definition that is exported under another name than its own.
func originsNamed(ctx context.Context, s Session, place wire.Location, name string) (origins []wire.Location, err error) {
	source := s.Source(place.URI)
	if source == nil {
		return nil, nil
	}
	if err := s.Open(ctx, source); err != nil {
		return nil, err
	}
	params := protocol.TextDocumentPositionParams{TextDocument: source.Identifier(), Position: place.Range.Start}
	var definitions wire.OneOrMany[wire.Location]
	err = s.Ask(ctx, protocol.MethodTextDocumentDefinition, params, &definitions)
	for _, definition := range definitions {
		if source := s.Source(definition.URI); source == nil || source.TextOf(definition.Range) == name {
			origins = append(origins, definition)
		}
	}
	return origins, err
}
