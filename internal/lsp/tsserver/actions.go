package tsserver

import (
	"context"
	"strconv"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"paddock/internal/lsp/edits"
	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/wire"
)

// fileEdits is tsserver's FileCodeEdits.
type fileEdits struct {
	FileName    string
	IsNewFile   bool
	TextChanges []struct {
		Start, End tsPosition
		NewText    string
	}
}

// editsOf is empty if a file would have to be created.
func editsOf(files []fileEdits) edits.Set {
	set := edits.Set{}
	for _, file := range files {
		if file.IsNewFile {
			return nil
		}
		for _, change := range file.TextChanges {
			span := protocol.Range{Start: change.Start.position(), End: change.End.position()}
			set.Add(string(uri.File(file.FileName)), protocol.TextEdit{Range: span, NewText: change.NewText})
		}
	}
	return set
}

// indentAs has tsserver indent new code as the file is indented.
func indentAs(ctx context.Context, s Session, source *textdoc.Source) error {
	width, spaces := source.Indentation()
	options := servers.Options{"indentSize": width, "tabSize": width, "convertTabsToSpaces": spaces}
	_, err := ask[struct{}](ctx, s, "configure", servers.Options{"file": source.URI, "formatOptions": options})
	return err
}

// OrganizeImports also removes unused imports, where the language server's action only sorts.
func OrganizeImports(ctx context.Context, s Session, source *textdoc.Source) (edits.Set, error) {
	if err := indentAs(ctx, s, source); err != nil {
		return nil, err
	}
	// In a file that does not parse, a used import can look unused.
	broken, err := ask[[]struct{}](ctx, s, "syntacticDiagnosticsSync", servers.Options{"file": source.URI})
	if err != nil {
		return nil, err
	}
	mode := "All"
	if len(broken) > 0 {
		mode = "SortAndCombine"
	}
	scope := servers.Options{"type": "file", "args": servers.Options{"file": source.URI.FsPath()}}
	files, err := ask[[]fileEdits](ctx, s, "organizeImports", servers.Options{"scope": scope, "mode": mode})
	return editsOf(files), err
}

// Fixes asks directly: while its own check is pending, the language server ignores the diagnostic that
// it is given and answers that there is no fix. diagnostic must come from Diagnostics.
func Fixes(ctx context.Context, s Session, source *textdoc.Source, diagnostic wire.Diagnostic) ([]edits.Titled, error) {
	if err := indentAs(ctx, s, source); err != nil {
		return nil, err
	}
	code, _ := strconv.Atoi(strings.TrimPrefix(string(diagnostic.Code), "TS")) // Diagnostics wrote it
	start, end := diagnostic.Range.Start, diagnostic.Range.End
	type action struct {
		Description string
		Changes     []fileEdits
	}
	actions, err := ask[[]action](ctx, s, "getCodeFixes", servers.Options{
		"file": source.URI, "errorCodes": []int{code},
		"startLine": start.Line + 1, "startOffset": start.Character + 1, "endLine": end.Line + 1, "endOffset": end.Character + 1,
	})
	var fixes []edits.Titled
	for _, action := range actions {
		fixes = append(fixes, edits.Titled{Title: action.Description, Set: editsOf(action.Changes)})
	}
	return fixes, err
}
