// Package editcheck tells which errors a change brought, from the language servers that are running.
//
// After the commit the changed files are checked, and then their dependents, the likeliest to break first.
// Unless an error is plainly the edit's own, those from before are needed too. They come from the last
// check or lsp_diagnostics, if nothing else has changed since. Failing that, the server is shown the old
// texts for a moment, which doubles its work: pyright takes as long for an unchanged text.
// A server cannot be shown that a file existed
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
	Dependents func(ctx context.Context, ws *workspace.Workspace, changes []dependents.Change, limit int, narrow bool) ([]workspace.Path, error)

	last   atomic.Pointer[record]
	misses atomic.Int32
}

// Begin is called before a commit, and made after it. room bounds the bytes of made's closing lines.
func (c *Checker) Begin(ctx context.Context, env lsp.Env, planned *txn.Receipt, room int) (made func(*txn.Receipt) []string) {
	env.Unasked = true
	begun := time.Now()
	var removed map[string][]byte
	var written map[string]time.Time
	// The wait must not cost the commit its time.
	if deadline, bounded := ctx.Deadline(); planned != nil && (!bounded || time.Until(deadline) > 2*wait) && c.concerns(planned) {
		removed, written = c.readRemoved(env.Workspace, planned), lastWritten(env.Workspace, planned)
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
			e := c.editOf(done, removed)
			e.written, e.begun = written, begun
			c.checkAfter(ctx, env, e, until, publish)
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

// seek looks for the dependents while the server is at work on the edited files.
func (c *Checker) seek(ctx context.Context, env lsp.Env, e *edit) (await func() ([]workspace.Path, error)) {
	await = sync.OnceValues(func() (_ []workspace.Path, err error) {
		defer fault.Recover(&err)
		return c.Dependents(ctx, env.Workspace, e.changes, maxFiles, true)
	})
	c.Pool.Go(linger, func(context.Context) { _, _ = await() })
	return await
}

// choose starts a selection with the edited files.
func (c *Checker) choose(ctx context.Context, env lsp.Env, e *edit, until time.Time) (s selection, err error) {
	s.Until = until
	s.layout, err = c.Pool.Layout(ctx, env)
	if err != nil {
		return s, err
	}
	for _, change := range e.changes {
		if entry, listed := s.layout.Listing.Find(change.Path); listed && entry.Kind == workspace.Regular && !entry.Denied && Importer(change.Path) == "" {
			s.add(&s.Files, entry.Path)
		}
	}
	return s, nil
}

func (s *selection) addDependents(files []workspace.Path) {
	for _, file := range files {
		s.add(&s.Dependents, file)
	}
}

func (s *selection) add(to *[]workspace.Path, file workspace.Path) {
	switch {
	case !s.layout.Running(file.String()):
		s.unserved = append(s.unserved, file)
	case len(s.Files)+len(s.Dependents) == maxFiles:
		s.surplus = true
	default:
		*to = append(*to, file)
	}
}

// steps cuts the dependents up, as opening a late one may make the server load another project.
func (s *selection) steps() [][]workspace.Path {
	first, few := min(1, len(s.Dependents)), min(6, len(s.Dependents))
	return slices.DeleteFunc([][]workspace.Path{s.Dependents[:first], s.Dependents[first:few], s.Dependents[few:]}, func(step []workspace.Path) bool { return len(step) == 0 })
}

func (c *Checker) checkBefore(ctx context.Context, env lsp.Env, e *edit, until time.Time, publish func(report)) {
	s, err := c.choose(ctx, env, e, until)
	if err != nil {
		return
	}
	found, err := c.Dependents(ctx, env.Workspace, e.changes, maxFiles, true)
	if err != nil {
		return
	}
	s.addDependents(found)
	known := c.recall(env.Workspace, s.layout, &edit{})
	remember := func(answer lsp.Diagnosis) {
		known.add(answer)
		publish(report{record: &record{s.layout, maps.Clone(known)}})
	}
	for i, files := range append([][]workspace.Path{s.Files}, s.steps()...) {
		step := lsp.Check{Until: until, Each: remember}
		step.Dependents = slices.DeleteFunc(slices.Clone(files), func(file workspace.Path) bool { return known[file.String()] != nil })
		if i == 0 {
			step.Files, step.Dependents = step.Dependents, nil
		}
		if _, err := c.Pool.Diagnose(ctx, s.layout.Pin(env), step); err != nil {
			return
		}
	}
	remember(lsp.Diagnosis{})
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
