// Package editcheck tells which errors a change brought, from the language servers that are running.
//
// After the commit the changed files and their dependents are checked. If there are errors, those from
// before are needed too. They come from the last check, if nothing else has changed since. Failing
// that, the server is shown the old texts for a moment. A server cannot be shown that a file existed
// or did not, so a change that creates, deletes or moves one has a check before its commit too.
//
// A check runs in the background and the receipt waits only so long, so a slow server is neither
// interrupted nor taken for a hung one.
package editcheck

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"paddock/internal/fault"
	"paddock/internal/lsp"
	"paddock/internal/text"
	"paddock/internal/tools/lsptools/dependents"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

const (
	// wait is how long a receipt waits. Files are begun only in its first two thirds.
	wait = 3 * time.Second
	// linger is how long a check may keep its server.
	linger   = 10 * time.Second
	maxFiles = 200
)

// Checker checks the changes of one workspace.
type Checker struct {
	Pool *lsp.Pool
	// Dependents finds up to limit files that depend on changes, or a few more.
	Dependents func(ctx context.Context, ws *workspace.Workspace, changes []dependents.Change, limit int) ([]workspace.Path, error)

	mu   sync.Mutex
	last *record
}

// Begin is called before a commit, and made after it. room bounds the bytes of made's closing lines.
func (c *Checker) Begin(ctx context.Context, env lsp.Env, planned *txn.Receipt, room int) (made func(*txn.Receipt) []string) {
	env.Unasked = true
	var removed map[string][]byte
	// The wait must not cost the commit its time.
	if deadline, bounded := ctx.Deadline(); planned != nil && (!bounded || time.Until(deadline) > 2*wait) && c.concerns(planned) {
		removed = c.readRemoved(env.Workspace, planned)
		if c.editOf(planned, removed).structural {
			c.run(ctx, func(ctx context.Context, until time.Time, _ func(report)) {
				if c.serves(ctx, planned) {
					c.checkBefore(ctx, env, c.editOf(planned, removed), until)
				}
			})
		}
	}
	return func(done *txn.Receipt) []string {
		if done.ID == "" || !c.concerns(done) {
			return nil
		}
		return c.run(ctx, func(ctx context.Context, until time.Time, publish func(report)) {
			if !c.serves(ctx, done) {
				publish(report{})
				return
			}
			switch err := c.checkAfter(ctx, env, c.editOf(done, removed), until, publish); {
			case err == nil, fault.Is(err, fault.NotReady), ctx.Err() != nil:
			case fault.Is(err, fault.Unsupported): // the server has no diagnostics to wait for
				publish(report{})
			default:
				publish(report{notes: []string{"not checked for errors: " + fault.From(err).Message}})
			}
		}).lines(room)
	}
}

// run gives the last report that work has published by its end, or by the end of the wait.
func (c *Checker) run(ctx context.Context, work func(ctx context.Context, until time.Time, publish func(report))) report {
	var latest atomic.Pointer[report]
	latest.Store(&report{pending: true})
	until, ended := time.Now().Add(wait*2/3), make(chan struct{})
	c.Pool.Go(linger, func(ctx context.Context) {
		defer close(ended)
		work(ctx, until, func(r report) { latest.Store(&r) })
	})
	select {
	case <-ended:
	case <-ctx.Done():
	case <-time.After(wait):
	}
	return *latest.Load()
}

// selection is the files to check for an edit.
type selection struct {
	lsp.Check
	layout lsp.Layout
	// unserved are in projects with no server running, and surplus is set if there were too many.
	unserved []workspace.Path
	surplus  bool
}

func (c *Checker) choose(ctx context.Context, env lsp.Env, e *edit, until time.Time) (s selection, err error) {
	s.Until = until
	s.layout, err = c.Pool.Layout(ctx, env)
	if err != nil {
		return s, err
	}
	found, err := c.Dependents(ctx, env.Workspace, e.changes, maxFiles)
	if err != nil {
		return s, err
	}
	add := func(to *[]workspace.Path, file workspace.Path) {
		switch language := c.Pool.Language(file.String()); {
		case !slices.Contains(e.languages, language):
		case !s.layout.Running(file.String()):
			s.unserved = append(s.unserved, file)
		case len(s.Files)+len(s.Dependents) == maxFiles:
			s.surplus = true
		default:
			*to = append(*to, file)
		}
	}
	for _, change := range e.changes {
		if entry, listed := s.layout.Listing.Find(change.Path); listed && entry.Kind == workspace.Regular && !entry.Denied {
			add(&s.Files, entry.Path)
		}
	}
	for _, file := range found {
		add(&s.Dependents, file)
	}
	return s, nil
}

func (c *Checker) checkBefore(ctx context.Context, env lsp.Env, e *edit, until time.Time) {
	s, err := c.choose(ctx, env, e, until)
	if err != nil {
		return
	}
	known := c.recall(s.layout, &edit{})
	isKnown := func(file workspace.Path) bool { return known[file.String()] != nil }
	s.Files, s.Dependents = slices.DeleteFunc(s.Files, isKnown), slices.DeleteFunc(s.Dependents, isKnown)
	if answer, err := c.Pool.Diagnose(ctx, env, s.Check); err == nil {
		known.add(answer)
		c.remember(s.layout, known)
	}
}

func (c *Checker) checkAfter(ctx context.Context, env lsp.Env, e *edit, until time.Time, publish func(report)) error {
	s, err := c.choose(ctx, env, e, until)
	if err != nil {
		return err
	}
	before := c.recall(s.layout, e)
	answer, err := c.Pool.Diagnose(ctx, env, s.Check)
	if err != nil {
		return err
	}
	after := findings{}
	after.add(answer)
	r := reportOn(s, answer)
	defer c.remember(s.layout, after.over(before, e, s))

	missing := e.unexplained(before, after)
	r.sort(e, before, after)
	publish(r)
	if len(missing) == 0 || !e.reversible {
		return nil
	}
	earlier := lsp.Check{Files: missing, Until: until.Add(wait / 3), AsIf: map[workspace.Path][]byte{}}
	for _, change := range e.changes {
		if entry, listed := s.layout.Listing.Find(change.Path); listed {
			earlier.AsIf[entry.Path] = change.Before
		}
	}
	// Without the old errors the report stands as it is.
	if answer, err := c.Pool.Diagnose(ctx, env, earlier); err == nil {
		before.add(answer)
		r.sort(e, before, after)
		publish(r)
	}
	return nil
}

func reportOn(s selection, answer lsp.Diagnosis) (r report) {
	r.late, r.surplus = answer.Late, s.surplus
	for _, note := range answer.Notes {
		if strings.HasPrefix(note, "not checked") || strings.HasPrefix(note, "passed over") {
			r.notes = append(r.notes, note)
		} else {
			r.advice = append(r.advice, note)
		}
	}
	if answer.Unreadable > 0 {
		r.notes = append(r.notes, "not checked: "+text.Count(answer.Unreadable, "unreadable file"))
	}
	if len(s.unserved) > 0 {
		r.notes = append(r.notes, "not checked, with no server running for the project: "+lsp.SomeNames(s.unserved)+"; lsp_diagnostics starts one")
	}
	return r
}
