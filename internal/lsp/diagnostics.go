package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"

	"paddock/internal/fault"
	"paddock/internal/lsp/buildconfig"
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

// Check is what Diagnose is to check.
type Check struct {
	// Files must each have a server.
	Files []workspace.Path
	// Dependents are checked next, in order, but for those of another build configuration: a server
	// would load the whole project again for each.
	Dependents []workspace.Path
	// Until, if set, is when to begin no further file.
	Until time.Time
	// AsIf has texts that the servers are to take for these files' own. Nil is a file that declares nothing.
	AsIf map[workspace.Path][]byte
	// Each, if set, is given each file's part of the answer as it comes.
	Each func(Diagnosis)
}

// Diagnosis is what the servers said of some files.
type Diagnosis struct {
	// Checked are the files that a server checked.
	Checked     []*textdoc.Source
	Diagnostics []Diagnostic
	// Late are the files for which no time was left.
	Late []workspace.Path
	Caveats
}

// Diagnose checks files, and declares each that it could not. Errors come first.
func (p *Pool) Diagnose(ctx context.Context, env Env, check Check) (answer Diagnosis, err error) {
	var otherBuild []workspace.Path
	answer.Caveats, err = p.eachProject(ctx, env, slices.Concat(check.Files, check.Dependents), false, func(s *session, files []workspace.Path) (err error) {
		var sources []*textdoc.Source
		var leftOut []workspace.Path
		restore, err := diagnoser{s}.pretend(ctx, check.AsIf)
		defer func() { err = cmp.Or(err, restore()) }()
		if err != nil {
			return err
		}
		for _, file := range files {
			switch source, err := s.sourceAt(file); {
			case err != nil:
				s.caveats.count(err)
			case slices.Contains(check.Dependents, file) && buildconfig.LeavesOut(s.root, file.String(), source.Text):
				leftOut = append(leftOut, file)
			default:
				sources = append(sources, source)
			}
		}
		if s.plan.Caveat != "" {
			s.caveats.note("%s", s.plan.Caveat)
		}
		found, err := diagnoser{s}.diagnose(ctx, sources, check)
		if err == nil || errors.Is(err, context.DeadlineExceeded) && !s.caveats.Partial {
			otherBuild = append(otherBuild, leftOut...)
			answer.Checked, answer.Late = append(answer.Checked, found.Checked...), append(answer.Late, found.Late...)
			answer.Diagnostics = append(answer.Diagnostics, found.Diagnostics...)
		}
		return err
	})
	if fault.Is(err, fault.Stale) { // as from the shield, which has withheld the answer
		return Diagnosis{}, err
	}
	// One slow file or project must not cost the answers that have come.
	if (fault.Is(err, fault.Timeout) || fault.Is(err, fault.NotReady)) && len(answer.Checked) > 0 {
		err, answer.Late = nil, slices.DeleteFunc(slices.Concat(check.Files, check.Dependents), func(file workspace.Path) bool {
			return slices.Contains(otherBuild, file) || slices.ContainsFunc(answer.Checked, func(source *textdoc.Source) bool { return source.Path == file })
		})
	}
	if len(otherBuild) > 0 {
		answer.note("not checked, in another build configuration: %s", SomeNames(otherBuild))
	}
	answer.Diagnostics = inOrder(answer.Diagnostics)
	return answer, err
}

// inOrder also drops repeats.
func inOrder(all []Diagnostic) []Diagnostic {
	slices.SortFunc(all, func(a, b Diagnostic) int {
		rank := func(d Diagnostic) int { return slices.Index(severities, d.Severity) }
		return cmp.Or(rank(a)-rank(b), textdoc.ComparePlaces(a.Place, b.Place), strings.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(all, func(a, b Diagnostic) bool {
		return a.Message == b.Message && textdoc.ComparePlaces(a.Place, b.Place) == 0
	})
}

// diagnoser is a session that checks files.
type diagnoser struct{ *session }

func (s diagnoser) diagnose(ctx context.Context, sources []*textdoc.Source, check Check) (answer Diagnosis, err error) {
	// Each opening can make a server look at its project again, so files are opened a batch at a time.
	const batch = 16
	for i, source := range sources {
		if !check.Until.IsZero() && time.Now().After(check.Until) {
			answer.Late = append(answer.Late, source.Path)
			continue
		}
		for next := i; i%batch == 0 && next < min(i+batch, len(sources)); next++ {
			if err := s.open(ctx, sources[next]); err != nil {
				return answer, err
			}
		}
		// Only a server that lists what it read has different blanks for different files.
		if i == 0 || s.TSServer {
			if err := s.guard().cover(ctx, source); err != nil {
				return answer, err
			}
		}
		diagnostics, err := s.diagnosticsOf(ctx, source)
		if fault.Is(err, fault.InvalidArgument) {
			s.caveats.note("not checked: %s: %s", text.QuotePath(source.Path.String()), fault.From(err).Message)
			continue
		} else if err != nil {
			return answer, err
		}
		found := inOrder(s.convert(ctx, source, diagnostics))
		answer.Checked, answer.Diagnostics = append(answer.Checked, source), append(answer.Diagnostics, found...)
		if check.Each == nil || s.caveats.Partial {
			continue
		}
		// These words are shown before the shield's check at the end of the call.
		if len(found) > 0 {
			if err := s.pool.vouchFor(s.instance, s.env.Workspace); err != nil {
				return answer, err
			}
		}
		check.Each(Diagnosis{Checked: []*textdoc.Source{source}, Diagnostics: found})
	}
	if s.caveats.Partial {
		return answer, s.notReady()
	}
	return answer, nil
}

// pretend shows the server other texts for some files, until restore is called.
func (s diagnoser) pretend(ctx context.Context, texts map[workspace.Path][]byte) (restore func() error, err error) {
	var actual []*textdoc.Source
	restore = func() (err error) {
		for _, source := range actual {
			s.loaded[source.URI] = loadResult{source: source}
			err = cmp.Or(err, s.open(ctx, source))
		}
		return err
	}
	if s.ImportsFromDisk && len(texts) > 0 {
		return restore, s.unsupported("questions about earlier texts")
	}
	for file, content := range texts {
		source, _ := s.sourceAt(file)
		if source == nil || !s.Serves(file.String()) {
			continue
		}
		if content == nil {
			content = []byte(s.Blank)
		}
		actual = append(actual, source)
		other := &textdoc.Source{Path: file, Text: content, URI: source.URI, Server: source.Server}
		s.loaded[source.URI] = loadResult{source: other}
		// The server may look again at a file's importers after a change, but not after an opening.
		if err := cmp.Or(s.open(ctx, source), s.open(ctx, other)); err != nil {
			return restore, err
		}
	}
	return restore, nil
}

// SomeNames lists the first few files, and counts the rest.
func SomeNames(files []workspace.Path) string {
	const named = 5
	var names []string
	for _, file := range files[:min(len(files), named)] {
		names = append(names, text.QuotePath(file.String()))
	}
	if len(files) > named {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(files)-named)
	}
	return strings.Join(names, ", ")
}

// severities leaves out the protocol's fourth, the hint, which an editor shows only as a shade.
var severities = []string{"error", "warning", "info"}

func (s diagnoser) convert(ctx context.Context, source *textdoc.Source, diagnostics []wire.Diagnostic) []Diagnostic {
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
		return flushDiagnostics(ctx, s, source)
	}
	if s.Diagnostics == servers.PushesUnversioned {
		if err := republish(ctx, s, source); err != nil {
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
	// jdtls can drop a check, and then stays silent until it is sent the file again.
	s.documents[source.URI].republished = false
	return nil, fault.New(fault.NotReady, "%s has not yet published diagnostics for %s", s.Program(), text.QuotePath(source.Path.String()))
}
