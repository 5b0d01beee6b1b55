package lsptools

import (
	"context"

	"paddock/internal/registry"
	"paddock/internal/workspace/txn"
)

// observer has a server start when a file of its language is read, and the receipt of a change list
// the errors that it brought.
type observer struct{ languageServers }

func (o observer) Read(call *registry.Call, path string) {
	if call.GrantsFreely("lsp_diagnostics") || call.GrantsFreely("lsp_navigate") {
		o.pool.Warm(o.env(call), path)
	}
}

func (o observer) Changing(ctx context.Context, call *registry.Call, planned *txn.Receipt) func(*txn.Receipt) []string {
	if !call.GrantsFreely("lsp_diagnostics") {
		return func(*txn.Receipt) []string { return nil }
	}
	return o.checker.Begin(ctx, o.env(call), planned, min(call.Budget/4, 2<<10))
}
