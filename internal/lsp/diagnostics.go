package lsp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"paddock/internal/fault"
	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/tsserver"
	"paddock/internal/lsp/wire"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// Diagnostic is one problem that a server sees.
type Diagnostic struct {
	textdoc.Place
	// Severity is error, warning or info.
	Severity, Message, Code string
}

// Diagnosis is what the servers said of some files.
type Diagnosis struct {
	// Checked counts the files that a server checked.
	Checked     int
	Diagnostics []Diagnostic
	Caveats
}

// Diagnose checks files, each of which some server must serve. Errors come first.
func (p *Pool) Diagnose(ctx context.Context, env Env, files []workspace.Path) (answer Diagnosis, err error) {
	answer.Caveats, err = p.eachProject(ctx, env, files, func(s *session, files []workspace.Path) error {
		var sources []*textdoc.Source
		for _, file := range files {
			source, err := s.sourceAt(file)
			if err != nil {
				s.caveats.count(err)
				continue
			}
			if err := s.open(ctx, source); err != nil {
				return err
			}
			sources = append(sources, source)
		}
		if s.plan.Caveat != "" {
			s.caveats.note("%s", s.plan.Caveat)
		}
		var found []Diagnostic
		checked := 0
		for i, source := range sources {
			// Only a server that lists what it read has different blanks for different files.
			if i == 0 || s.TSServer {
				if err := s.guard().cover(ctx, source); err != nil {
					return err
				}
			}
			diagnostics, err := s.diagnosticsOf(ctx, source)
			if fault.Is(err, fault.InvalidArgument) {
				s.caveats.note("not checked: %s: %s", text.QuotePath(source.Path.String()), fault.From(err).Message)
				continue
			} else if err != nil {
				return err
			}
			checked++
			found = append(found, s.convert(ctx, source, diagnostics)...)
		}
		if s.caveats.Partial {
			return s.notReady()
		}
		answer.Checked, answer.Diagnostics = answer.Checked+checked, append(answer.Diagnostics, found...)
		return nil
	})
	slices.SortFunc(answer.Diagnostics, func(a, b Diagnostic) int {
		rank := func(d Diagnostic) int { return slices.Index(severities, d.Severity) }
		return cmp.Or(rank(a)-rank(b), textdoc.ComparePlaces(a.Place, b.Place), strings.Compare(a.Message, b.Message))
	})
	answer.Diagnostics = slices.CompactFunc(answer.Diagnostics, func(a, b Diagnostic) bool {
		return a.Message == b.Message && textdoc.ComparePlaces(a.Place, b.Place) == 0
	})
	return answer, err
}

// severities leaves out the protocol's fourth, the hint, which an editor shows only as a shade.
var severities = []string{"error", "warning", "info"}

func (s *session) convert(ctx context.Context, source *textdoc.Source, diagnostics []wire.Diagnostic) []Diagnostic {
	var converted []Diagnostic
	for _, diagnostic := range diagnostics {
		if s.Misleads(diagnostic.Message) {
			s.caveats.note("%s", s.Advice)
		}
		if severity := max(diagnostic.Severity, 1); severity <= len(severities) {
			converted = append(converted, Diagnostic{
				Place: source.PlaceAt(diagnostic.Range.Start), Severity: severities[severity-1],
				Message: s.guard().sanitize(ctx, diagnostic.Message), Code: wire.OneLine(strings.Trim(strings.TrimPrefix(string(diagnostic.Code), "null"), `"`)),
			})
		}
	}
	return converted
}

func (s *session) diagnosticsOf(ctx context.Context, source *textdoc.Source) ([]wire.Diagnostic, error) {
	if s.TSServer {
		return tsserver.Diagnostics(ctx, tsSession{s}, source)
	}
	if s.Lacks[protocol.MethodTextDocumentDiagnostic] != "" {
		return nil, s.unsupported(protocol.MethodTextDocumentDiagnostic)
	}
	s.awaitReady(ctx)
	if s.Diagnostics == servers.PullFlushes {
		return s.flushDiagnostics(ctx, source)
	}
	if s.Diagnostics == servers.PushesUnversioned {
		if err := s.republish(ctx, source); err != nil {
			return nil, err
		}
	}
	if !s.State.Pulls() {
		return s.awaitDiagnostics(ctx, source)
	}
	return s.pullDiagnostics(ctx, source)
}

func (s *session) pullDiagnostics(ctx context.Context, source *textdoc.Source) ([]wire.Diagnostic, error) {
	var report struct{ Items []wire.Diagnostic }
	err := s.ask(ctx, protocol.MethodTextDocumentDiagnostic, protocol.DocumentDiagnosticParams{TextDocument: source.Identifier()}, &report)
	return report.Items, err
}

// awaitDiagnostics serves a server that only pushes (LSP 3.17, "PublishDiagnostics Notification").
// Its silence is never taken for a clean file.
func (s *session) awaitDiagnostics(ctx context.Context, source *textdoc.Source) ([]wire.Diagnostic, error) {
	if s.documents[source.URI].sent != s.epoch {
		if err := s.resend(ctx, source); err != nil {
			return nil, err
		}
	}
	var diagnostics []wire.Diagnostic
	switch {
	case s.await(ctx, "to publish diagnostics", func() bool {
		var final bool
		diagnostics, final = s.State.Published(source.URI)
		return final || s.State.Pulls()
	}):
		// A server may offer pulling at any time, and then push no more.
		if s.State.Pulls() {
			return s.pullDiagnostics(ctx, source)
		}
		return diagnostics, nil
	case !s.Alive():
		return nil, s.Failure(ctx)
	}
	return nil, fault.New(fault.NotReady, "%s has not yet published diagnostics for %s", s.Program(), text.QuotePath(source.Path.String()))
}
