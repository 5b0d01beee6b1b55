// Package editcheck tells which errors a change brought, from the language servers that are running.
//
// After the commit the changed files are checked, and then the likely dependents. If there are errors, those from
// before are needed too. They come from the last check, if nothing else has changed since. Failing
// that, the server is shown the old texts for a moment. A server cannot be shown that a file existed
// or did not, so a change that creates, deletes or moves one has a check before its commit too.
//
// A check runs in the background and the receipt waits only so long, so a slow server is neither
// interrupted nor taken for a hung one. What it finds after that is dropped, as the next edit may be on
// the disk by then.
package editcheck

import (
	"context"
	"maps"
	"slices"
	"strings"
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
	// After mostMisses checks in a row that gave nothing in time, receipts wait only shortWait, until one does.
	mostMisses = 2
	shortWait  = 300 * time.Millisecond
	// linger is how long a check may keep its server.
	linger   = 10 * time.Second
	maxFiles = 200
)

// Checker checks the changes of one workspace.
type Checker struct {
	Pool *lsp.Pool
	// Dependents finds up to limit files that depend on changes, or a few more.
	Dependents func(ctx context.Context, ws *workspace.Workspace, changes []dependents.Change, limit int, shallow bool) ([]workspace.Path, error)

	last   atomic.Pointer[record]
	misses atomic.Int32
}

// Begin is called before a commit, and made after it. room bounds the bytes of made's closing lines.
func (c *Checker) Begin(ctx context.Context, env lsp.Env, planned *txn.Receipt, room int) (made func(*txn.Receipt) []string) {
	env.Unasked = true
	var removed map[string][]byte
	// The wait must not cost the commit its time.
	if deadline, bounded := ctx.Deadline(); planned != nil && (!bounded || time.Until(deadline) > 2*wait) && c.concerns(planned) {
		removed = c.readRemoved(env.Workspace, planned)
		if c.editOf(planned, removed).structural {
			c.run(ctx, func(ctx context.Context, until time.Time, publish func(report)) {
				if c.serves(ctx, planned) {
					c.checkBefore(ctx, env, c.editOf(planned, removed), until, publish)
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
			c.checkAfter(ctx, env, c.editOf(done, removed), until, publish)
		}).lines(room)
	}
}

// run gives the last report that work has published by its end, or by the end of the wait.
func (c *Checker) run(ctx context.Context, work func(ctx context.Context, until time.Time, publish func(report))) report {
	var latest atomic.Pointer[report]
	begun, ended, patience := time.Now(), make(chan struct{}), wait
	if c.misses.Add(1) > mostMisses {
		patience = shortWait
	}
	c.Pool.Go(linger, func(ctx context.Context) {
		defer close(ended)
		work(ctx, begun.Add(wait*2/3), func(r report) {
			latest.Store(&r)
			if time.Since(begun) < wait {
				c.misses.Store(0)
			}
		})
	})
	select {
	case <-ended:
	case <-ctx.Done():
	case <-time.After(patience):
	}
	r := latest.Load()
	if r == nil {
		return report{pending: true}
	}
	if r.record != nil {
		c.last.Store(r.record)
	}
	return *r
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
	found, err := c.Dependents(ctx, env.Workspace, e.changes, maxFiles, true)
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

func (c *Checker) checkBefore(ctx context.Context, env lsp.Env, e *edit, until time.Time, publish func(report)) {
	s, err := c.choose(ctx, env, e, until)
	if err != nil {
		return
	}
	known := c.recall(env.Workspace, s.layout, &edit{})
	for _, step := range s.steps() {
		isKnown := func(file workspace.Path) bool { return known[file.String()] != nil }
		step.Files, step.Dependents = slices.DeleteFunc(step.Files, isKnown), slices.DeleteFunc(step.Dependents, isKnown)
		answer, err := c.Pool.Diagnose(ctx, s.layout.Pin(env), step)
		if err != nil {
			return
		}
		known.add(answer)
		if len(answer.Checked) > 0 {
			publish(report{record: &record{s.layout, maps.Clone(known)}})
		}
	}
	publish(report{record: &record{s.layout, known}})
}

// steps cuts the check up, so that a slow dependent does not hold back the errors found before it.
func (s selection) steps() (steps []lsp.Check) {
	first, few := min(1, len(s.Dependents)), min(6, len(s.Dependents))
	for _, step := range []lsp.Check{{Files: s.Files}, {Dependents: s.Dependents[:first]}, {Dependents: s.Dependents[first:few]}, {Dependents: s.Dependents[few:]}} {
		if len(step.Files)+len(step.Dependents) > 0 {
			steps = append(steps, lsp.Check{Files: slices.Clone(step.Files), Dependents: slices.Clone(step.Dependents), Until: s.Until})
		}
	}
	return steps
}

func (c *Checker) checkAfter(ctx context.Context, env lsp.Env, e *edit, until time.Time, publish func(report)) {
	s, err := c.choose(ctx, env, e, until)
	r := reportOn(e, s)
	steps := s.steps()
	if err == nil && len(steps) == 0 {
		publish(r)
		return
	}
	var before findings
	if err == nil {
		env, before = s.layout.Pin(env), c.recall(env.Workspace, s.layout, e)
	}
	after, waiting := findings{}, slices.Concat(s.Files, s.Dependents)
	var late []workspace.Path
	for i := 0; err == nil && i < len(steps); i++ {
		var answer lsp.Diagnosis
		answer, err = c.Pool.Diagnose(ctx, env, steps[i])
		if err != nil {
			break
		}
		after.add(answer)
		r.declare(answer.Caveats)
		late, waiting = append(late, answer.Late...), waiting[len(steps[i].Files)+len(steps[i].Dependents):]
		r.late, r.record = slices.Concat(late, waiting), &record{s.layout, after.over(before, e, s)}
		r.sort(e, before, after)
		if missing := e.unexplained(before, after); len(missing) > 0 && e.reversible {
			publish(r.awaiting(e, missing))
			answer, failure := c.lookBack(ctx, env, e, s, missing)
			before.add(answer)
			r.sort(e, before, after)
			if len(answer.Late) > 0 || failure != nil && !fault.Is(failure, fault.Unsupported) {
				publish(r.awaiting(e, e.unexplained(before, after)))
				return
			}
		}
		publish(r)
	}
	switch {
	case err == nil, fault.Is(err, fault.NotReady), ctx.Err() != nil:
		return
	case !fault.Is(err, fault.Unsupported): // as from a server that has no diagnostics to wait for
		r.notes = append(r.notes, "not checked for errors: "+fault.From(err).Message)
	}
	r.late = nil
	publish(r)
}

// lookBack checks files as they were before the edit.
func (c *Checker) lookBack(ctx context.Context, env lsp.Env, e *edit, s selection, missing []workspace.Path) (lsp.Diagnosis, error) {
	earlier := lsp.Check{Files: missing, Until: s.Until.Add(wait / 3), AsIf: map[workspace.Path][]byte{}}
	for _, change := range e.changes {
		if entry, listed := s.layout.Listing.Find(change.Path); listed {
			earlier.AsIf[entry.Path] = change.Before
		}
	}
	return c.Pool.Diagnose(ctx, env, earlier)
}

// reportOn starts a report with what will not be checked.
func reportOn(e *edit, s selection) (r report) {
	r.surplus = s.surplus
	if len(e.manifests) > 0 {
		r.notes = append(r.notes, "not checked for errors: the project that "+text.QuotePath(e.manifests[0])+" sets up; lsp_diagnostics checks it")
	}
	if len(s.unserved) > 0 {
		r.notes = append(r.notes, "not checked, with no server running for the project: "+lsp.SomeNames(s.unserved)+"; lsp_diagnostics starts one")
	}
	return r
}

func (r *report) declare(caveats lsp.Caveats) {
	for _, note := range caveats.Notes {
		to := &r.advice
		if strings.HasPrefix(note, "not checked") || strings.HasPrefix(note, "passed over") {
			to = &r.notes
		}
		if !slices.Contains(*to, note) {
			*to = append(*to, note)
		}
	}
	if caveats.Unreadable > 0 {
		r.notes = append(r.notes, "not checked: "+text.Count(caveats.Unreadable, "unreadable file"))
	}
}
