// Package lsptools holds the lsp_ tools. Each turns a name or a line into a position, asks the pool's
// language server, and lists what policy lets through. Where no server is available, the error names
// the nearest call that needs none.
package lsptools

import (
	"context"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/lsp"
	"paddock/internal/registry"
	"paddock/internal/search"
	"paddock/internal/tools/capability"
	"paddock/internal/tools/lsptools/editcheck"
	"paddock/internal/vcs"
	"paddock/internal/workspace/deps"
)

// Tools gives the family, and the observer for the calls of every tool. index finds the files that mention
// a name, and git those that changed.
func Tools(pool *lsp.Pool, index *search.Engine, git *vcs.Engine, dependencies *deps.Reader) ([]*registry.Tool, registry.Observer) {
	servers := languageServers{pool: pool, index: index, dependencies: dependencies}
	servers.checker = &editcheck.Checker{Pool: pool, Dependents: servers.dependents}
	return []*registry.Tool{
		lspStatusTool(pool), lspSymbolsTool(servers), lspNavigateTool(servers), lspDiagnosticsTool(servers, git), lspRenameTool(servers),
		lspActionTool(servers),
	}, observer{servers}
}

// Env gives what a call lends to the pool, for a tool of another family that asks a server.
func Env(index *search.Engine) func(*registry.Call) lsp.Env { return languageServers{index: index}.env }

// Probe reports on the servers of the languages that the workspace holds.
func Probe(pool *lsp.Pool) capability.Probe {
	return func(ctx context.Context, call *registry.Call) []capability.Report {
		return serverReports(ctx, call, pool)
	}
}

func serverReports(ctx context.Context, call *registry.Call, pool *lsp.Pool) []capability.Report {
	const name = "language servers"
	if err := pool.Granted(); err != nil {
		return []capability.Report{{Name: name, Detail: "the profile is read-only"}}
	}
	languages, err := pool.Availability(ctx, call.Workspace)
	if err != nil {
		return []capability.Report{{Name: name, Detail: fault.From(err).Message}}
	}
	var working, missing []string
	var reports []capability.Report
	for _, server := range languages {
		switch {
		case server.Available:
			working = append(working, server.Language)
		case server.Missing:
			missing = append(missing, server.Language)
		default:
			reports = append(reports, capability.Report{Name: server.Language + " language server", Detail: server.Reason})
		}
	}
	if len(missing) > 0 {
		reports = append(reports, capability.Report{Name: name + " for " + strings.Join(missing, ", "), Detail: "not installed; lsp_status says how"})
	}
	if len(working) > 0 {
		return slices.Insert(reports, 0, capability.Report{Name: name, Available: true, Detail: strings.Join(working, ", ")})
	}
	if len(reports) == 0 {
		return []capability.Report{{Name: name, Detail: "none is set up for the files here"}}
	}
	return reports
}
