package lsp

import (
	"context"
	"encoding/json"
	"path"
	"strings"

	"go.lsp.dev/protocol"

	"paddock/internal/lsp/edits"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/wire"
	"paddock/internal/text"
)

// flushDiagnostics serves lua-language-server, which says nothing of a clean file. It answers a pull
// with no report, but only after it has checked the file and published any change.
func flushDiagnostics(ctx context.Context, s *session, source *textdoc.Source) ([]wire.Diagnostic, error) {
	var report struct {
		Kind  string
		Items []wire.Diagnostic
	}
	err := s.ask(ctx, protocol.MethodTextDocumentDiagnostic, protocol.DocumentDiagnosticParams{TextDocument: source.Identifier()}, &report)
	if err == nil && report.Kind == "unchanged" {
		report.Items, _ = s.State.Published(source.URI)
	}
	return report.Items, err
}

// republish has a server that gives no versions publish afresh, for this call's open files at once.
// A request goes first, so that what it published while indexing, or for older texts, has arrived.
func republish(ctx context.Context, s *session, source *textdoc.Source) error {
	isFresh := func(known *document) bool { return known.republished && known.sent == s.epoch }
	if isFresh(s.documents[source.URI]) {
		return nil
	}
	var ignored json.RawMessage
	if err := s.ask(ctx, protocol.MethodTextDocumentDocumentSymbol, protocol.DocumentSymbolParams{TextDocument: source.Identifier()}, &ignored); err != nil {
		return err
	}
	if s.caveats.Partial {
		return s.notReady()
	}
	for file, read := range s.loaded {
		if known := s.documents[file]; known != nil && read.source != nil && !isFresh(known) {
			if err := s.resend(ctx, read.source); err != nil {
				return err
			}
			known.republished = true
		}
	}
	return nil
}

// referencesFromDefinition serves kotlin-language-server, which finds none from a use.
func referencesFromDefinition(ctx context.Context, s *session, target textdoc.Target) ([]wire.Location, error) {
	at := target.Params()
	definitions, err := s.locations(ctx, protocol.MethodTextDocumentDefinition, at)
	if err != nil {
		return nil, err
	}
	if len(definitions) == 0 {
		// It gives no definition for a definition.
		definitions = []wire.Location{{URI: string(at.TextDocument.URI), Range: protocol.Range{Start: at.Position, End: at.Position}}}
	}
	source, _ := s.source(definitions[0].URI)
	if source == nil || !s.Serves(source.Path.String()) {
		return nil, s.unsupported(protocol.MethodTextDocumentReferences + " for what is defined outside its own files")
	}
	if err := s.open(ctx, source); err != nil {
		return nil, err
	}
	// It matches a use to the parse of the definition that was current when it analysed that use.
	for file, read := range s.loaded {
		if read.source != nil && file != source.URI && s.documents[file] != nil {
			if err := s.resend(ctx, read.source); err != nil {
				return nil, err
			}
		}
	}
	at = protocol.TextDocumentPositionParams{TextDocument: source.Identifier(), Position: definitions[0].Range.Start}
	uses, err := s.locations(ctx, protocol.MethodTextDocumentReferences, protocol.ReferenceParams{TextDocumentPositionParams: at})
	return append(uses, definitions[0]), err
}

// noteFileToRename says so if a renamed type's file still bears the old name.
func noteFileToRename(s *session, files []edits.File, oldName, newName string) {
	for _, file := range files {
		name := file.Source.Path.String()
		if extension := path.Ext(name); s.FilesFollowTypes && strings.TrimSuffix(path.Base(name), extension) == oldName {
			s.caveats.note("%s must now be called %s: use fs_move", text.QuotePath(name), newName+extension)
		}
	}
}
