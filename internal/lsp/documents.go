package lsp

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"paddock/internal/fault"
	"paddock/internal/workspace"
)

// instance is a running server and our record of what it has been told. Only the holder of its
// slot's turn touches it.
type instance struct {
	*connection
	// told is the state of the disk that the server knows of.
	told      *workspace.Listing
	documents map[uri.URI]*document
	// masked are the denied files that the server now sees as blank.
	masked map[uri.URI]bool
	// strangers are files whose folders the server may not have loaded.
	strangers map[string]uri.URI
	// edited are the changed files that a server which misses edits has yet to be shown.
	edited map[string]workspace.Path
	// epoch grows with every change that could alter a diagnostic; clock with every use of a document.
	epoch, clock int
	// version numbers all documents from one series, so that none repeats after a reopening.
	version  int32
	timeouts int

	// What conceal.go and mentions.go have worked out, and from which listing.
	suspectsOf, verdictsOf, dependentsOf *workspace.Listing
	dependents                           []string
	suspect                              []workspace.Entry
	verdicts                             map[string]bool
}

// document is a file whose text the server takes from us instead of the disk.
type document struct {
	text    []byte
	version int32
	// sent is the epoch at which the server last got the text.
	sent, used int
}

func newInstance(c *connection, listing *workspace.Listing) *instance {
	return &instance{
		connection: c, told: listing, documents: map[uri.URI]*document{}, masked: map[uri.URI]bool{},
		strangers: map[string]uri.URI{}, edited: map[string]workspace.Path{},
	}
}

// open makes the server see the source's text.
func (s *session) open(ctx context.Context, source *Source) error {
	s.clock++
	if known := s.documents[source.uri]; known != nil {
		known.used = s.clock
		if bytes.Equal(known.text, source.Text) {
			return nil
		}
		s.epoch++
		return s.resend(ctx, source)
	}
	s.documents[source.uri] = &document{text: source.Text, version: s.nextVersion(source.uri), sent: s.epoch, used: s.clock}
	return s.sendOpen(ctx, source.uri, s.languageID(source.Path.String()), source.wireText())
}

// openAll opens those of the files that can be read, and has the server's index take them in.
func (s *session) openAll(ctx context.Context, files []workspace.Path) error {
	var sources []*Source
	for _, file := range files {
		if source, _ := s.sourceAt(file); source != nil {
			if err := s.open(ctx, source); err != nil {
				return err
			}
			sources = append(sources, source)
		}
	}
	for i := 0; s.indexesOnBuild && i < len(sources) && !s.caveats.Partial; i++ {
		if _, err := s.awaitDiagnostics(ctx, sources[i]); fault.Is(err, fault.NotReady) {
			s.caveats.Partial = true
		} else if err != nil {
			return err
		}
	}
	return nil
}

// resend gives an open document a new version, which makes the server look at it afresh.
func (s *session) resend(ctx context.Context, source *Source) error {
	known := s.documents[source.uri]
	// typescript-language-server miscounts such lines when it replaces a text.
	if strings.Contains(s.lineBreaks, "\u2028") && bytes.ContainsAny(known.text, "\u2028\u2029") {
		if err := s.close(ctx, source.uri); err != nil {
			return err
		}
		return s.open(ctx, source)
	}
	known.text, known.version, known.sent = source.Text, s.nextVersion(source.uri), s.epoch
	return s.sendChange(ctx, source.uri, source.wireText())
}

// nextVersion also starts listening for that version's diagnostics.
func (s *session) nextVersion(file uri.URI) int32 {
	s.version++
	s.signals.update(func() { s.signals.published[file] = &publication{version: s.version} })
	return s.version
}

func (s *session) sendOpen(ctx context.Context, file uri.URI, languageID, content string) error {
	return s.notify(ctx, protocol.MethodTextDocumentDidOpen, protocol.DidOpenTextDocumentParams{
		TextDocument: protocol.TextDocumentItem{URI: file, LanguageID: protocol.LanguageKind(languageID), Version: s.version, Text: content},
	})
}

func (s *session) sendChange(ctx context.Context, file uri.URI, content string) error {
	return s.notify(ctx, protocol.MethodTextDocumentDidChange, Options{
		"textDocument": Options{"uri": file, "version": s.version}, "contentChanges": []Options{{"text": content}},
		// Without these, clangd publishes nothing for text that it has seen. Other servers ignore them.
		"wantDiagnostics": true, "forceRebuild": true,
	})
}

func (s *session) close(ctx context.Context, file uri.URI) error {
	delete(s.documents, file)
	delete(s.masked, file)
	s.signals.update(func() { delete(s.signals.published, file) })
	return s.notify(ctx, protocol.MethodTextDocumentDidClose, protocol.DidCloseTextDocumentParams{
		TextDocument: protocol.TextDocumentIdentifier{URI: file},
	})
}

// closeSpareDocuments closes those unused for longest, as servers keep much memory for each.
func (s *session) closeSpareDocuments(ctx context.Context) {
	keep := 32 + s.opensMentions
	if len(s.documents) <= keep {
		return
	}
	files := slices.SortedFunc(maps.Keys(s.documents), func(a, b uri.URI) int { return cmp.Compare(s.documents[a].used, s.documents[b].used) })
	for _, file := range files[:len(files)-keep] {
		if s.close(ctx, file) != nil {
			return
		}
	}
}
