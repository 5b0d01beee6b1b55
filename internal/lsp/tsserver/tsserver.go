// Package tsserver speaks to the tsserver behind typescript-language-server, for the answers that the
// language server gives only in part: diagnostics, symbols, a program's files and renames.
package tsserver

import (
	"context"
	"strconv"

	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/wire"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// Session is a turn with the language server.
type Session interface {
	Ask(ctx context.Context, method string, params, result any) error
	// Source reads the file at a URI. It is nil for one that the client may not read.
	Source(file string) *textdoc.Source
	Open(ctx context.Context, source *textdoc.Source) error
	Abandon(reason string) error
}

// ask sends a request through the language server to tsserver itself.
func ask[Body any](ctx context.Context, s Session, command string, arguments servers.Options) (Body, error) {
	var reply struct {
		Type string
		Body Body
	}
	params := servers.Options{"command": "typescript.tsserverRequest", "arguments": []any{command, arguments}}
	err := s.Ask(ctx, protocol.MethodWorkspaceExecuteCommand, params, &reply)
	if err == nil && reply.Type != "response" {
		err = s.Abandon("lost its tsserver")
	}
	return reply.Body, err
}

// tsPosition counts from 1.
type tsPosition struct{ Line, Offset uint32 }

func (p tsPosition) position() protocol.Position {
	return protocol.Position{Line: max(p.Line, 1) - 1, Character: max(p.Offset, 1) - 1}
}

// Search goes round the language server, which searches only the last opened file's project.
func Search(ctx context.Context, s Session, query string) ([]wire.Symbol, error) {
	type item struct {
		Name, Kind, ContainerName, File string
		Start, End                      tsPosition
	}
	items, err := ask[[]item](ctx, s, "navto", servers.Options{"searchValue": query, "maxResultCount": 1000})
	var symbols []wire.Symbol
	for _, found := range items {
		if found.Kind != "alias" { // an import
			span := protocol.Range{Start: found.Start.position(), End: found.End.position()}
			symbols = append(symbols, wire.Symbol{
				Name: found.Name, KindName: found.Kind, ContainerName: found.ContainerName,
				Location: wire.Location{URI: string(uri.File(found.File)), Range: span},
			})
		}
	}
	return symbols, err
}

// ProgramFiles lists every file that the program of source reads.
func ProgramFiles(ctx context.Context, s Session, source *textdoc.Source) ([]string, error) {
	project, err := ask[struct{ FileNames []string }](ctx, s, "projectInfo", servers.Options{"file": source.URI, "needFileNameList": true})
	return project.FileNames, err
}

// Diagnostics asks directly, as the language server pushes each kind apart, with no
// version and no sign that it is done.
func Diagnostics(ctx context.Context, s Session, source *textdoc.Source) ([]wire.Diagnostic, error) {
	type problem struct {
		Start, End     tsPosition
		Text, Category string
		Code           int
	}
	severities := map[string]int{"error": 1, "warning": 2, "message": 3, "suggestion": 4}
	var all []wire.Diagnostic
	for _, command := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		problems, err := ask[[]problem](ctx, s, command, servers.Options{"file": source.URI})
		if err != nil {
			return nil, err
		}
		for _, found := range problems {
			all = append(all, wire.Diagnostic{
				Range: protocol.Range{Start: found.Start.position(), End: found.End.position()}, Severity: severities[found.Category],
				Message: found.Text, Code: []byte("TS" + strconv.Itoa(found.Code)),
			})
		}
	}
	return all, nil
}
