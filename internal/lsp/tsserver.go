package lsp

import (
	"context"
	"strconv"

	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/wire"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// askTSServer sends a request through the language server to tsserver itself.
func askTSServer[Body any](ctx context.Context, s *session, command string, arguments servers.Options) (Body, error) {
	var reply struct {
		Type string
		Body Body
	}
	params := servers.Options{"command": "typescript.tsserverRequest", "arguments": []any{command, arguments}}
	err := s.ask(ctx, protocol.MethodWorkspaceExecuteCommand, params, &reply)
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

// searchAllProjects goes round the language server, which searches only the last opened file's project.
func searchAllProjects(ctx context.Context, s *session, query string) ([]wire.Symbol, error) {
	type item struct {
		Name, Kind, ContainerName, File string
		Start, End                      tsPosition
	}
	items, err := askTSServer[[]item](ctx, s, "navto", servers.Options{"searchValue": query, "maxResultCount": 1000})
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

func programFiles(ctx context.Context, s *session, source *Source) ([]string, error) {
	project, err := askTSServer[struct{ FileNames []string }](ctx, s, "projectInfo", servers.Options{"file": source.uri, "needFileNameList": true})
	return project.FileNames, err
}

// askTSServerForDiagnostics asks directly, as the language server pushes each kind apart, with no
// version and no sign that it is done.
func askTSServerForDiagnostics(ctx context.Context, s *session, source *Source) ([]wire.Diagnostic, error) {
	type problem struct {
		Start          tsPosition
		Text, Category string
		Code           int
	}
	severities := map[string]int{"error": 1, "warning": 2, "message": 3, "suggestion": 4}
	var all []wire.Diagnostic
	for _, command := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		problems, err := askTSServer[[]problem](ctx, s, command, servers.Options{"file": source.uri})
		if err != nil {
			return nil, err
		}
		for _, found := range problems {
			all = append(all, wire.Diagnostic{
				Range: protocol.Range{Start: found.Start.position()}, Severity: severities[found.Category],
				Message: found.Text, Code: []byte("TS" + strconv.Itoa(found.Code)),
			})
		}
	}
	return all, nil
}
