package lsp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"

	"paddock/internal/fault"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/wire"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/deps"
)

// Env is what one call lends to the pool.
type Env struct {
	Workspace *workspace.Workspace
	// Dependencies may be nil.
	Dependencies *deps.Reader
	// Progress hears what a slow call is waiting for.
	Progress func(message string)
	// Unasked marks work that the client did not ask for. It stops no server to make room, and its
	// short deadline is no sign that a server hangs.
	Unasked bool
	// Containing lists a folder's readable files, not ignored, that keep chooses and that hold the
	// text: as a whole word if word is set.
	Containing func(ctx context.Context, folder, text string, word bool, keep func(name string) bool) ([]workspace.Path, error)

	// listing, if set, stands for the disk: see Layout.Pin.
	listing *workspace.Listing
}

// Caveats is what an answer leaves out.
type Caveats struct {
	// Denied and Outside count results that were withheld. Unreadable counts those in files that are
	// binary, too large or gone.
	Denied, Outside, Unreadable int
	// Partial is set when the server was still indexing.
	Partial bool
	Notes   []string
}

func (c *Caveats) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.Notes, note) {
		c.Notes = append(c.Notes, note)
	}
}

func (c *Caveats) count(err error) {
	switch fault.From(err).Code {
	case fault.Denied:
		c.Denied++
	case fault.OutsideWorkspace:
		c.Outside++
	default:
		c.Unreadable++
	}
}

func (c *Caveats) add(other Caveats) {
	c.Denied, c.Outside, c.Unreadable = c.Denied+other.Denied, c.Outside+other.Outside, c.Unreadable+other.Unreadable
	c.Partial = c.Partial || other.Partial
	for _, note := range other.Notes {
		c.note("%s", note)
	}
}

// session is one call's turn with a server.
type session struct {
	*instance
	env     Env
	pool    *Pool
	root    string
	listing *workspace.Listing
	// loaded holds each file as this call first read it, by canonical URI.
	loaded map[uri.URI]loadResult
	// external is loaded for the files of dependencies.
	external map[uri.URI]*textdoc.Source
	caveats  Caveats
}

type loadResult struct {
	source *textdoc.Source
	err    error
}

// list sees ignored files too, as servers do.
func (e Env) list(ctx context.Context) (*workspace.Listing, error) {
	if e.listing != nil {
		return e.listing, nil
	}
	listing, err := e.Workspace.Walk(ctx, workspace.Path{}, workspace.WalkOptions{IncludeIgnored: true, Versions: true})
	if err == nil && listing.Version == 0 {
		return nil, fault.New(fault.Unsupported, "language servers read the disk, where this call's writes are not yet").
			WithHint("ask in a call of its own")
	}
	return listing, err
}

// about runs work on the server of the source's project, with the source open in it.
func (p *Pool) about(ctx context.Context, env Env, source *textdoc.Source, work func(*session) error) (caveats Caveats, err error) {
	listing, err := env.list(ctx)
	if err != nil {
		return caveats, err
	}
	return p.with(ctx, env, listing, p.projectFor(listing, source), func(s *session) error {
		source.SetServer(s.Definition)
		if source.External {
			if err := s.open(ctx, source); err != nil {
				return err
			}
			return work(s)
		}
		// Reading it again, after the listing, leaves no moment at which a change could go unseen.
		if now, err := s.source(string(source.URI)); err != nil || !bytes.Equal(now.Raw, source.Raw) {
			return fault.New(fault.Stale, "%s changed during the call", text.QuotePath(source.Path.String())).WithHint("call again")
		}
		if err := s.openAll(ctx, []workspace.Path{source.Path}); err != nil {
			return err
		}
		return work(s)
	})
}

// containing is Env.Containing for the project's checkout.
func (s *session) containing(ctx context.Context, text string, word bool, keep func(string) bool) ([]workspace.Path, error) {
	return s.env.Containing(ctx, CheckoutOf(s.root), text, word, keep)
}

func (s *session) inCheckout(name string) bool { return CheckoutOf(name) == CheckoutOf(s.root) }

// source reads the file that a server named, through the workspace's policy.
func (s *session) source(rawURI string) (*textdoc.Source, error) {
	file := wire.Canonical(rawURI)
	result, known := s.loaded[file]
	if !known {
		result.err = fault.New(fault.OutsideWorkspace, "not a file")
		if file != "" {
			var path workspace.Path
			path, result.err = s.resolve(file.FsPath())
			if result.err == nil {
				result.source, result.err = textdoc.Load(s.env.Workspace, path, s.Definition)
			}
			if result.err == nil {
				result.source.OnDisk = func() bool { return s.documents[file] == nil && !s.lease.SeesMasked(path.String()) }
			}
		}
		s.loaded[file] = result
	}
	return result.source, result.err
}

// resolve checks a path against policy, from the listing where it can, as a reply may name hundreds.
func (s *session) resolve(absolute string) (workspace.Path, error) {
	if name, err := s.env.Workspace.Clean(absolute); err == nil {
		if entry, listed := s.synced.Find(name); listed && entry.Kind == workspace.Regular && !entry.Denied {
			return entry.Path, nil
		}
	}
	return s.env.Workspace.Resolve(absolute)
}

func (s *session) sourceAt(path workspace.Path) (*textdoc.Source, error) {
	return s.source(string(uri.File(s.env.Workspace.Abs(path))))
}

// shown is source for a result that is to be counted if it cannot be shown.
func (s *session) shown(rawURI string) *textdoc.Source {
	source, err := s.source(rawURI)
	if err != nil {
		s.caveats.count(err)
	}
	return source
}

// await waits for a change in the server's state, leaving the call time to go on without it.
func (s *session) await(ctx context.Context, what string, condition func() bool) bool {
	if condition() {
		return true
	}
	s.env.Progress("waiting for " + s.Program() + " " + what)
	maxWait := s.pool.limits.maxWait
	if deadline, ok := ctx.Deadline(); ok {
		maxWait = min(maxWait, time.Until(deadline)*2/3)
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	return s.Await(ctx, condition)
}

func (s *session) awaitReady(ctx context.Context) {
	if !s.caveats.Partial && !s.await(ctx, "to index the project", s.State.Ready) {
		s.caveats.Partial = true
	}
}

// ask sends a request once the server is ready, and again if it began indexing meanwhile.
func (s *session) ask(ctx context.Context, method string, params, result any) error {
	const cancelled, contentModified, serverCancelled = -32800, -32801, -32802 // LSP 3.17, "Response Message"
	if s.Declines(method) {
		return s.unsupported(method)
	}
	for attempt := 1; ; attempt++ {
		s.awaitReady(ctx)
		begun := s.State.Begun()
		err := s.Call(ctx, method, params, result)
		refusal, refused := errors.AsType[*jsonrpc2.Error](err)
		if err != nil && !refused {
			return err
		}
		s.timeouts = 0
		withdrawn := refused && (refusal.Code == cancelled || refusal.Code == contentModified || refusal.Code == serverCancelled)
		disturbed := !s.BlocksUntilLoaded && s.State.Begun() != begun
		switch {
		case withdrawn && attempt < 4, disturbed && attempt == 1 && !s.caveats.Partial:
			continue
		case withdrawn, refused && s.caveats.Partial:
			return s.notReady()
		case refused:
			return s.refusal(ctx, method, refusal)
		}
		s.caveats.Partial = s.caveats.Partial || !s.State.Ready()
		return nil
	}
}

func (s *session) notReady() error {
	return fault.New(fault.NotReady, "%s is still indexing the project", s.Program())
}

func (s *session) refusal(ctx context.Context, method string, refusal *jsonrpc2.Error) error {
	if refusal.Code == jsonrpc2.MethodNotFound {
		return s.unsupported(method)
	}
	message, _, _ := strings.Cut(refusal.Message, "\n    at ") // node's stack trace
	if hidden, err := s.guard().hiddenSources(ctx); err != nil || len(hidden) > 0 && len(s.blanked) == 0 {
		message = "the reason is withheld, as it could quote a denied file"
	}
	return fault.New(fault.InvalidArgument, "%s refused: %s", s.Program(), s.guard().sanitize(ctx, message)).
		WithHint("check that the name is what you mean; lsp_diagnostics shows whether the code loads")
}

func (s *session) unsupported(method string) error {
	if reason := s.Lacks[method]; reason != "" {
		method += ": " + reason
	}
	return fault.New(fault.Unsupported, "%s does not answer %s", s.Program(), method).WithHint("ast_symbols and search need no server")
}

// timedOut tells a slow server from a hung one, which it ends.
func (s *session) timedOut() error {
	if s.State.Busy() || s.env.Unasked {
		return s.notReady()
	}
	const mostTimeouts = 3 // a first type check of a large project reports no progress
	s.timeouts++
	if s.timeouts >= mostTimeouts || !s.Alive() {
		return s.Abandon("stopped answering")
	}
	return fault.New(fault.Timeout, "%s did not answer in time", s.Program()).
		WithHint("call again: a large project takes time to check, and a server that stays silent is restarted")
}

// tsSession lends a session to package tsserver.
type tsSession struct{ *session }

func (t tsSession) Ask(ctx context.Context, method string, params, result any) error {
	return t.ask(ctx, method, params, result)
}

func (t tsSession) Open(ctx context.Context, source *textdoc.Source) error {
	return t.open(ctx, source)
}

func (t tsSession) Source(file string) *textdoc.Source {
	source, _ := t.source(file)
	return source
}
