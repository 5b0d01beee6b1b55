package lsptools

import (
	"bytes"
	"context"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/lsp"
	"paddock/internal/registry"
	"paddock/internal/syntax"
	"paddock/internal/tools/hits"
	"paddock/internal/tools/symbollist"
	"paddock/internal/workspace"
)

type lspSymbolsArgs struct {
	Path  string `json:"path" arg:"path" desc:"file to outline, or where query looks"`
	Query string `json:"query" desc:"a name or part of one"`
	registry.Paged
	registry.Sized
}

func lspSymbolsTool(servers languageServers) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "lsp_symbols", Title: "List symbols",
		InScript:    registry.OnDisk,
		Description: "A file's symbols, or the workspace's that match query, from a language server.",
	}, func(ctx context.Context, call *registry.Call, args lspSymbolsArgs) (symbollist.List, error) {
		symbols, caveats, err := servers.symbols(ctx, call, args)
		if err != nil {
			return symbollist.List{}, nearestCall{Path: args.Path, Name: args.Query}.offer(err, args.Path)
		}
		page := hits.NewPage(args.Paged, call.Budget)
		listing := symbollist.NewPage(page, args.Query != "")
		for _, symbol := range symbols {
			shown := asSyntaxSymbol(symbol)
			if args.Query == "" {
				shown.Name, shown.Signature = symbol.Name, strings.TrimSpace(symbol.Name+" "+symbol.Detail)
			}
			if !listing.Add(symbol.Path, shown) {
				break
			}
		}
		result := symbollist.List{Name: args.Query, Files: listing.Files, Footer: page.Finish("no symbols").Footer}
		declareCaveats(&result.Footer, caveats)
		return result, nil
	})
}

func (l languageServers) symbols(ctx context.Context, call *registry.Call, args lspSymbolsArgs) (_ []lsp.Symbol, none lsp.Caveats, _ error) {
	if args.Path == "" && args.Query == "" {
		return nil, none, fault.New(fault.InvalidArgument, "give path or query")
	}
	if err := symbollist.CheckName(args.Query); err != nil {
		return nil, none, err
	}
	scope, err := call.Workspace.Resolve(args.Path)
	if err != nil {
		return nil, none, err
	}
	if args.Query != "" {
		return l.pool.Search(ctx, l.env(call), scope, args.Query)
	}
	if info, err := call.Workspace.Stat(scope); err == nil && info.Kind == workspace.Folder && l.pool.Granted() == nil {
		return nil, none, fault.New(fault.InvalidArgument, "a folder needs query").WithHint("ast_symbols outlines a folder")
	}
	source, err := l.pool.Load(call.Workspace, scope)
	if err != nil {
		return nil, none, err
	}
	return l.pool.Outline(ctx, l.env(call), source)
}

// asSyntaxSymbol lets a server's symbol be found and listed as a parser's is. Its line stands in for
// its signature.
func asSyntaxSymbol(symbol lsp.Symbol) *syntax.Symbol {
	qualified := syntax.ParseSymbolName(symbol.Name)
	if symbol.Container != "" && qualified.Last() == string(qualified) {
		qualified = syntax.ParseSymbolName(symbol.Container + "." + symbol.Name)
	}
	line := bytes.TrimLeft(symbol.Text, " \t")
	return &syntax.Symbol{
		Name: qualified.Last(), Qualified: string(qualified), Kind: syntax.Kind(symbol.Kind), Depth: symbol.Depth,
		Signature: strings.TrimSuffix(hits.Clip(line, symbol.Start-len(symbol.Text)+len(line)), " {"),
		Line:      symbol.Line, DocLine: symbol.Line, EndLine: max(symbol.Line, symbol.EndLine),
		NameAt: syntax.Position{Offset: symbol.Offset, Line: symbol.Line, Column: symbol.Column},
	}
}
