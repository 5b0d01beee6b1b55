package lsptools

import (
	"context"
	"encoding/json"
	"path"

	"paddock/internal/fault"
	"paddock/internal/lsp"
	"paddock/internal/registry"
	"paddock/internal/search"
	"paddock/internal/search/match"
	"paddock/internal/syntax"
	"paddock/internal/tools/lsptools/editcheck"
	"paddock/internal/workspace"
	"paddock/internal/workspace/deps"
)

// languageServers is what the lsp tools share.
type languageServers struct {
	pool         *lsp.Pool
	index        *search.Engine
	dependencies *deps.Reader
	checker      *editcheck.Checker
}

func (l languageServers) env(call *registry.Call) lsp.Env {
	ws := call.Workspace.OnDisk() // a server knows nothing of what a script stages
	return lsp.Env{
		Workspace: ws, Dependencies: l.dependencies, Progress: call.Progress,
		Containing: func(ctx context.Context, folder, literal string, word bool, keep func(string) bool) ([]workspace.Path, error) {
			return l.containing(ctx, ws, folder, literal, word, keep)
		},
	}
}

func (l languageServers) containing(ctx context.Context, ws *workspace.Workspace, folder, literal string, word bool, keep func(string) bool) ([]workspace.Path, error) {
	listing, err := listCheckout(ctx, ws, folder)
	if err != nil {
		return nil, err
	}
	return l.matching(ctx, ws, search.Scope{Listing: listing, Keep: keep}, literal, match.Options{Literal: true, Word: word})
}

func declareCaveats(footer *registry.Footer, caveats lsp.Caveats) {
	footer.Skip("denied", caveats.Denied)
	footer.Skip("outside the workspace", caveats.Outside)
	footer.Skip("unreadable", caveats.Unreadable)
	if caveats.Partial {
		footer.Note("partial: the server is still indexing; call again for the rest")
	}
	for _, note := range caveats.Notes {
		footer.Note("%s", note)
	}
}

// nearestCall is the question to ask without a language server.
type nearestCall struct {
	Path string `json:"path,omitempty"`
	Name string `json:"name,omitempty"`
	Uses bool   `json:"uses,omitempty"`
}

// offer adds the call to the hint of an unavailable error. file is what the client asked about.
func (n nearestCall) offer(err error, file string) error {
	if !fault.Is(err, fault.Unavailable) {
		return err
	}
	arguments, _ := json.Marshal(n) // strings always marshal
	nearest := "ast_symbols " + string(arguments)
	if len(syntax.Languages()) == 0 || path.Ext(file) != "" && syntax.ForPath(file) == nil {
		if n.Name == "" {
			return err
		}
		name, _ := json.Marshal(syntax.ParseSymbolName(n.Name).Last())
		nearest = `search {"pattern":` + string(name) + `,"literal":true,"word":true}`
	}
	refusal := fault.From(err)
	return refusal.WithHint("%s; without a server, the nearest is %s", refusal.Hint, nearest)
}
