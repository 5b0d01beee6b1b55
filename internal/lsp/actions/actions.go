// Package actions asks a language server for edits: formatting, organised imports, quick fixes, and
// the imports that a move breaks (LSP 3.17, "Document Formatting Request", "Code Action Request" and
// "WillRenameFiles Request").
//
// Only edits are taken. A server's commands can run any program, so none is ever executed, and an
// action that has no edit of its own is one that the server lacks.
package actions

import (
	"context"
	"encoding/json"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"paddock/internal/fault"
	"paddock/internal/lsp/client"
	"paddock/internal/lsp/edits"
	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/tsserver"
	"paddock/internal/lsp/wire"
)

// Server is a turn with a server in which the file that is asked about is open.
type Server struct {
	Session tsserver.Session
	Conn    *client.Conn
}

func (s Server) lacks(what, instead string) error {
	return fault.New(fault.Unsupported, "%s does not %s", s.Conn.Program(), what).WithHint("%s", instead)
}

// Format formats a file, indented as it is now unless the language has one way.
func (s Server) Format(ctx context.Context, source *textdoc.Source) (edits.Set, error) {
	if !s.Conn.Offers("documentFormattingProvider") {
		return nil, s.lacks("format", "run the project's own formatter")
	}
	width, spaces := source.Indentation()
	params := servers.Options{"textDocument": source.Identifier(), "options": servers.Options{"tabSize": width, "insertSpaces": spaces}}
	var changes []protocol.TextEdit
	err := s.Session.Ask(ctx, protocol.MethodTextDocumentFormatting, params, &changes)
	set := edits.Set{}
	set.Add(string(source.URI), changes...)
	return set, err
}

// OrganizeImports is empty if the server has nothing to change.
func (s Server) OrganizeImports(ctx context.Context, source *textdoc.Source) (edits.Set, error) {
	if s.Conn.TSServer {
		return tsserver.OrganizeImports(ctx, s.Session, source)
	}
	const kind = "source.organizeImports"
	lacks := s.lacks("organise imports", "edit them with fs_patch, or run the project's own tool")
	if !s.Conn.Offers("codeActionProvider") {
		return nil, lacks
	}
	whole := protocol.Range{End: source.Position(len(source.Text))}
	offered, err := s.codeActions(ctx, source, whole, kind)
	for _, action := range offered {
		if len(action.Set) > 0 {
			return action.Set, err
		}
	}
	// Silence means "in order" only from a server that has the action. pyright declares it and has none.
	if err == nil && (len(offered) > 0 || !s.Conn.OffersAction(kind) || strings.Contains(s.Conn.Program(), "pyright")) {
		return nil, lacks
	}
	return nil, err
}

// Fixes gives a diagnostic's quick fixes. Those that take more than edits have none.
func (s Server) Fixes(ctx context.Context, source *textdoc.Source, diagnostic wire.Diagnostic) ([]edits.Titled, error) {
	if s.Conn.TSServer {
		return tsserver.Fixes(ctx, s.Session, source, diagnostic)
	}
	if !s.Conn.Offers("codeActionProvider") {
		return nil, s.lacks("offer quick fixes", "mend the code with fs_patch")
	}
	return s.codeActions(ctx, source, diagnostic.Range, "quickfix", diagnostic.Raw)
}

func (s Server) codeActions(ctx context.Context, source *textdoc.Source, span protocol.Range, kind string, diagnostics ...json.RawMessage) ([]edits.Titled, error) {
	const invoked = 1 // CodeActionTriggerKind
	var offered []json.RawMessage
	err := s.Session.Ask(ctx, protocol.MethodTextDocumentCodeAction, servers.Options{
		"textDocument": source.Identifier(), "range": span,
		"context": servers.Options{"diagnostics": append([]json.RawMessage{}, diagnostics...), "only": []string{kind}, "triggerKind": invoked},
	}, &offered)
	if err != nil {
		return nil, err
	}
	var found []edits.Titled
	for _, raw := range offered {
		var action wire.CodeAction
		// A server may ignore "only", and may leave the kind out of a fix.
		if json.Unmarshal(raw, &action) != nil || action.Disabled != nil ||
			!strings.HasPrefix(action.Kind+".", kind+".") && (action.Kind != "" || len(diagnostics) == 0) {
			continue
		}
		titled := edits.Titled{Title: action.Title}
		if action.Edit == nil && action.Data != nil {
			err := s.Session.Ask(ctx, protocol.MethodCodeActionResolve, raw, &action)
			if fault.Is(err, fault.InvalidArgument) {
				continue // the server has found that it cannot make this fix after all
			} else if err != nil && !fault.Is(err, fault.Unsupported) {
				return nil, err
			}
		}
		if action.Edit != nil {
			titled.Set, _ = edits.Of(*action.Edit)
		}
		found = append(found, titled)
	}
	return found, nil
}

// CheckMoves fails for a server that does not mend imports.
func (s Server) CheckMoves() error {
	if !s.Conn.Offers("workspace", "fileOperations", "willRename") {
		return s.lacks("follow a move", "mend the imports with fs_patch")
	}
	return nil
}

// Move gives the edits that the move of a file or folder needs, in the files as they are named before it.
func (s Server) Move(ctx context.Context, from, to uri.URI) (edits.Set, error) {
	var reply wire.WorkspaceEdit
	params := servers.Options{"files": []servers.Options{{"oldUri": from, "newUri": to}}}
	if err := s.Session.Ask(ctx, protocol.MethodWorkspaceWillRenameFiles, params, &reply); err != nil {
		return nil, err
	}
	set, operation := edits.Of(reply)
	if operation != "" {
		return nil, fault.New(fault.Unsupported, "%s would also %s a file or folder", s.Conn.Program(), operation)
	}
	return set, nil
}
