package editcheck

import (
	"context"
	"slices"
	"sync"
	"time"

	"paddock/internal/fault"
	"paddock/internal/lsp"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// check is the work that follows one commit.
type check struct {
	pool    *lsp.Pool
	env     lsp.Env
	edit    *edit
	publish func(report)
	selection
	before, after findings
	// settled has the files that a server was asked about in time, whether or not it could check them.
	settled map[workspace.Path]bool
	// seeking is set until the dependents are known.
	seeking bool
	// undatable is set if the server cannot be asked for the old errors.
	undatable bool
	// declared has the notes and advice so far.
	declared report
}

func (c *Checker) checkAfter(ctx context.Context, env lsp.Env, e *edit, until time.Time, publish func(report)) {
	k := &check{pool: c.Pool, edit: e, publish: publish, after: findings{}, settled: map[workspace.Path]bool{}, seeking: true, undatable: !e.reversible}
	dependents := c.seek(ctx, env, e)
	var err error
	k.selection, err = c.choose(ctx, env, e, until)
	if err == nil {
		k.env, k.before = k.layout.Pin(env), c.recall(env.Workspace, k.layout, e)
		err = k.run(ctx, dependents)
	}
	switch {
	case fault.Is(err, fault.NotReady), ctx.Err() != nil:
	case err == nil:
		publish(k.report())
	default:
		r := k.report()
		if !fault.Is(err, fault.Unsupported) { // as from a server that has no diagnostics to wait for
			r.notes = append(r.notes, "not checked for errors: "+fault.From(err).Message)
		}
		r.late, r.pending, r.record = nil, false, nil
		publish(r)
	}
}

func (k *check) run(ctx context.Context, dependents func() ([]workspace.Path, error)) error {
	if err := k.diagnose(ctx, lsp.Check{Files: k.Files}); err != nil {
		return err
	}
	found, err := dependents()
	if err != nil {
		return err
	}
	k.addDependents(found)
	k.seeking = false
	k.publish(k.report())
	for _, step := range k.steps() {
		// A look back costs a slow server its caches, twice over, so it gets just one, at the end.
		if time.Until(k.Until) > wait/2 && !k.lookBack(ctx) {
			return nil
		}
		if err := k.diagnose(ctx, lsp.Check{Dependents: step}); err != nil {
			return err
		}
	}
	k.lookBack(ctx)
	return nil
}

func (k *check) diagnose(ctx context.Context, step lsp.Check) error {
	if len(step.Files)+len(step.Dependents) == 0 {
		return nil
	}
	step.Until, step.Each = k.Until, k.reportTo(k.after)
	answer, err := k.pool.Diagnose(ctx, k.env, step)
	if err != nil {
		return err
	}
	k.after.add(answer)
	k.declared.declare(answer.Caveats)
	for _, file := range slices.Concat(step.Files, step.Dependents) {
		k.settled[file] = !slices.Contains(answer.Late, file)
	}
	k.publish(k.report())
	return nil
}

// reportTo publishes each file's answer as it comes, since the next may outlast the wait.
func (k *check) reportTo(into findings) func(lsp.Diagnosis) {
	return func(one lsp.Diagnosis) {
		into.add(one)
		k.publish(k.report())
	}
}

// lookBack checks, as they were before the edit, the files whose old errors are needed. It reports
// whether there was time for that.
func (k *check) lookBack(ctx context.Context) (inTime bool) {
	missing := k.unexplained()
	if len(missing) == 0 {
		return true
	}
	earlier := lsp.Check{Files: missing, Until: k.Until.Add(wait / 3), AsIf: map[workspace.Path][]byte{}, Each: k.reportTo(k.before)}
	for _, change := range k.edit.changes {
		if entry, listed := k.layout.Listing.Find(change.Path); listed {
			earlier.AsIf[entry.Path] = change.Before
		}
	}
	answer, err := k.pool.Diagnose(ctx, k.env, earlier)
	k.before.add(answer)
	k.undatable = fault.Is(err, fault.Unsupported)
	k.publish(k.report())
	return len(answer.Late) == 0 && (err == nil || k.undatable)
}

// unexplained lists the files whose old errors are needed and not known: those with errors that may be
// old, and with them the edited ones, from which an error may have moved.
func (k *check) unexplained() (files []workspace.Path) {
	if k.undatable {
		return nil
	}
	doubtful := func(file workspace.Path) bool {
		now := k.after[file.String()]
		return now != nil && len(k.edit.mayBeOld(now)) > 0
	}
	inEdited := sync.OnceValue(func() bool { return slices.ContainsFunc(k.Files, doubtful) })
	for _, file := range slices.Concat(k.Files, k.Dependents) {
		name := file.String()
		if k.after[name] != nil && k.before[name] == nil && !k.edit.isNew(name) && (doubtful(file) || slices.Contains(k.Files, file) && inEdited()) {
			files = append(files, file)
		}
	}
	return files
}

// report gives what is known so far.
func (k *check) report() report {
	r := report{pending: k.seeking, surplus: k.surplus, advice: slices.Clone(k.declared.advice)}
	if len(k.edit.manifests) > 0 {
		r.notes = append(r.notes, "not checked for errors: the project that "+text.QuotePath(k.edit.manifests[0])+" sets up; lsp_diagnostics checks it")
	}
	if len(k.unserved) > 0 {
		r.notes = append(r.notes, "not checked, with no server running for the project: "+lsp.SomeNames(k.unserved)+"; lsp_diagnostics starts one")
	}
	r.notes = append(r.notes, k.declared.notes...)
	for _, file := range slices.Concat(k.Files, k.Dependents) {
		if !k.settled[file] && k.after[file.String()] == nil {
			r.late = append(r.late, file)
		}
	}
	if !k.seeking {
		r.record = &record{k.layout, k.after.over(k.before, k.edit, k.selection)}
	}
	r.sort(k.edit, k.before, k.after)
	if missing := k.unexplained(); len(missing) > 0 {
		return r.awaiting(k.edit, missing)
	}
	return r
}
