package lsp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"paddock/internal/fault"
	"paddock/internal/lsp/client"
	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/shield"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/workspace"
)

// instance is a running server and our record of what it has been told. Only the holder of its
// slot's turn touches it.
type instance struct {
	*client.Conn
	plan *servers.Plan
	// confinement is nil outside the sandbox.
	confinement *confinement
	lease       *shield.Lease
	// synced is the state of the disk that the server knows of.
	synced    *workspace.Listing
	documents map[uri.URI]*document
	// blanked are the denied files that the server now sees as blank.
	blanked map[uri.URI]bool
	// unloaded are files whose folders the server may not have loaded.
	unloaded map[string]uri.URI
	// edited are the changed files that a server which misses edits has yet to be shown.
	edited map[string]workspace.Path
	// epoch grows with every change that could alter a diagnostic; clock with every use of a document.
	epoch, clock int
	// version numbers all documents from one series, so that none repeats after a reopening.
	version  int32
	timeouts int

	// What guard.go and mentions.go have worked out, and from which listing.
	candidatesOf, hiddenOf, dependentsOf *workspace.Listing
	dependents                           []string
	candidates                           []workspace.Entry
	hiddenFiles                          map[string]bool
	secretsOf                            *workspace.Listing
	// withSecrets are the source files in which something is masked, by name.
	withSecrets map[string]workspace.Path
}

// document is a file whose text the server takes from us instead of the disk.
type document struct {
	text    []byte
	version int32
	// sent is the epoch at which the server last got the text.
	sent, used int
	// republished is set while sent is a time at which the server was at rest.
	republished bool
}

func newInstance(c *client.Conn, listing *workspace.Listing) *instance {
	return &instance{
		Conn: c, synced: listing, documents: map[uri.URI]*document{}, blanked: map[uri.URI]bool{},
		unloaded: map[string]uri.URI{}, edited: map[string]workspace.Path{},
	}
}

// open makes the server use the source's text (LSP 3.17, "Text Document Synchronization").
func (i *instance) open(ctx context.Context, source *textdoc.Source) error {
	i.clock++
	if known := i.documents[source.URI]; known != nil {
		known.used = i.clock
		if !bytes.Equal(known.text, source.Text) {
			i.epoch++
		} else if !i.CachesByText || known.sent == i.epoch {
			return nil
		}
		return i.resend(ctx, source)
	}
	i.documents[source.URI] = &document{text: source.Text, version: i.nextVersion(source.URI), sent: i.epoch, used: i.clock}
	return i.sendOpen(ctx, source.URI, i.LanguageID(source.Name()), source.WireText())
}

// openAll opens those of the files that can be read, and has the server's index take them in.
func (s *session) openAll(ctx context.Context, files []workspace.Path) error {
	var sources []*textdoc.Source
	for _, file := range files {
		if source, _ := s.sourceAt(file); source != nil {
			if err := s.open(ctx, source); err != nil {
				return err
			}
			sources = append(sources, source)
		}
	}
	for i := 0; s.IndexesOnBuild && i < len(sources) && !s.caveats.Partial; i++ {
		if _, err := s.awaitDiagnostics(ctx, sources[i]); fault.Is(err, fault.NotReady) {
			s.caveats.Partial = true
		} else if err != nil {
			return err
		}
	}
	return nil
}

// resend gives an open document a new version, which makes the server look at it afresh.
func (i *instance) resend(ctx context.Context, source *textdoc.Source) error {
	known := i.documents[source.URI]
	// typescript-language-server miscounts such lines when it replaces a text.
	if strings.Contains(i.LineBreaks, "\u2028") && bytes.ContainsAny(known.text, "\u2028\u2029") {
		if err := i.close(ctx, source.URI); err != nil {
			return err
		}
		return i.open(ctx, source)
	}
	known.text, known.version, known.sent, known.republished = source.Text, i.nextVersion(source.URI), i.epoch, false
	if err := i.sendChange(ctx, source.URI, source.WireText()); err != nil || !i.ParsesLazily {
		return err
	}
	return i.Call(ctx, protocol.MethodTextDocumentDocumentSymbol, protocol.DocumentSymbolParams{TextDocument: source.Identifier()}, new(json.RawMessage))
}

// nextVersion also starts listening for that version's diagnostics.
func (i *instance) nextVersion(file uri.URI) int32 {
	i.version++
	i.State.ExpectDiagnostics(file, i.version)
	return i.version
}

// marked makes each version's text unlike any other, for a server that would not look at it again.
func (i *instance) marked(content string) string {
	if i.CachesByText {
		return content + "\n// " + strconv.Itoa(int(i.version))
	}
	return content
}

func (i *instance) sendOpen(ctx context.Context, file uri.URI, languageID, content string) error {
	return i.Notify(ctx, protocol.MethodTextDocumentDidOpen, protocol.DidOpenTextDocumentParams{
		TextDocument: protocol.TextDocumentItem{URI: file, LanguageID: protocol.LanguageKind(languageID), Version: i.version, Text: i.marked(content)},
	})
}

func (i *instance) sendChange(ctx context.Context, file uri.URI, content string) error {
	return i.Notify(ctx, protocol.MethodTextDocumentDidChange, servers.Options{
		"textDocument": servers.Options{"uri": file, "version": i.version}, "contentChanges": []servers.Options{{"text": i.marked(content)}},
		// Without these, clangd publishes nothing for text that it has seen. Other servers ignore them.
		"wantDiagnostics": true, "forceRebuild": true,
	})
}

func (i *instance) close(ctx context.Context, file uri.URI) error {
	delete(i.documents, file)
	delete(i.blanked, file)
	i.State.ForgetDiagnostics(file)
	return i.Notify(ctx, protocol.MethodTextDocumentDidClose, protocol.DidCloseTextDocumentParams{
		TextDocument: protocol.TextDocumentIdentifier{URI: file},
	})
}

// closeSpareDocuments closes those unused for longest, as servers keep much memory for each.
func (i *instance) closeSpareDocuments(ctx context.Context) {
	keep := 32 + i.OpensMentions + len(i.withSecrets)
	if len(i.documents) <= keep {
		return
	}
	files := slices.SortedFunc(maps.Keys(i.documents), func(a, b uri.URI) int { return cmp.Compare(i.documents[a].used, i.documents[b].used) })
	for _, file := range files[:len(files)-keep] {
		if i.close(ctx, file) != nil {
			return
		}
	}
}
