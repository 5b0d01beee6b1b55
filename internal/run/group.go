package run

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/sandbox"
	"paddock/internal/secret/mask"
	"paddock/internal/workspace"
	"paddock/internal/workspace/confine"
)

// Group is the programs of one job. They share one survey of the tree and one sandbox, so a script
// pays for those once, however many programs it starts.
type Group struct {
	Job *Job

	runner  *Runner
	shared  *sandbox.Shared
	survey  *confine.Survey
	access  sandbox.Access
	life    context.Context
	release func()
	limit   *time.Timer

	mu      sync.Mutex
	box     *sandbox.Box // nil until a program needs it
	running []*proc.Process
	ended   bool
}

// Terms are what a job runs under.
type Terms struct {
	// Label is its command line or script.
	Label      string
	Timeout    time.Duration
	Network    bool
	Checkpoint string
	Audit      Auditor
	// read lists more paths that it may read.
	read []string
}

// Begin starts a job of the session, with no program in it yet. ctx bounds the start alone. The
// caller must End the group.
func (r *Runner) Begin(ctx context.Context, session *Session, ws *workspace.Workspace, terms Terms) (*Group, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	shared, err := r.Shared(session)
	if err != nil {
		return nil, err
	}
	survey, err := r.runs.Begin(ctx, ws)
	if err != nil {
		return nil, err
	}
	job := &Job{Terms: terms, Confined: !r.sandbox.Off(), Caps: r.sandbox.Caps(), done: make(chan struct{}), started: time.Now()}
	job.Network = terms.Network || !job.Confined
	if job.Confined {
		job.Hidden = survey.Denied
	} else {
		job.Caps.File = 0
	}
	job.Output.secrets = func() mask.Known { return ws.KnownSecrets(r.closing) }
	g := &Group{Job: job, runner: r, shared: shared, survey: survey, access: sandbox.Access{Network: terms.Network, Read: terms.read}}
	job.group, job.Proxied, g.access.Observe = g, r.sandbox.Proxies(g.access), job.observe
	g.life, job.stop = context.WithCancelCause(r.closing)
	if err := r.admit(session, job); err != nil {
		job.stop(nil)
		survey.Release()
		return nil, err
	}
	g.release = survey.HoldRepository()
	g.limit = time.NewTimer(terms.Timeout)
	survey.Watch(r.sandbox.Enforcement(), job.stop)
	go g.enforceTimeout()
	g.enforceCaps(ws.Root())
	return g, nil
}

func (r *Runner) admit(session *Session, job *Job) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closing.Err() != nil {
		return errShuttingDown()
	}
	if err := session.admit(job); err != nil {
		return err
	}
	r.groups.Add(1)
	return nil
}

// Life ends when the job is stopped or passes a limit. Its programs are then killed.
func (g *Group) Life() context.Context { return g.life }

// Stopped says why Life has ended, or is nil.
func (g *Group) Stopped() error {
	switch cause := g.cause(); {
	case cause == nil, isExplained(cause):
		return cause
	case errors.Is(cause, errTimedOut):
		return fault.New(fault.Timeout, "job %s ran past its limit of %v", g.Job.ID, g.Job.Timeout).WithHint("run less at once, or start it with &")
	}
	return fault.New(fault.Timeout, "job %s was stopped", g.Job.ID).WithHint("run what is left of it again")
}

// isExplained tells a cap or the watch on the tree, which say why they end a job, from a plain stop.
func isExplained(cause error) bool {
	_, coded := errors.AsType[*fault.Error](cause)
	return coded
}

// WiderThan reports whether its sandbox may allow what another group's does not.
func (g *Group) WiderThan(other *Group) bool {
	return g.access.Network && !other.access.Network || len(g.access.Read) > 0
}

// Extend gives the job this long from now, in place of its time-out.
func (g *Group) Extend(limit time.Duration) { g.limit.Reset(limit) }

func (g *Group) enforceTimeout() {
	defer g.limit.Stop()
	select {
	case <-g.life.Done():
	case <-g.limit.C:
		g.Job.stop(errTimedOut)
	}
	g.EndPrograms()
}

// pruneEnded forgets the programs that have ended, noting any cap at which the kernel ended them.
// The caller holds mu.
func (g *Group) pruneEnded() {
	if g.box != nil && g.box.KilledForMemory() {
		g.Job.stop(errMemory(g.Job.Caps))
	}
	g.running = slices.DeleteFunc(g.running, func(process *proc.Process) bool {
		if !process.Ended() {
			return false
		}
		if status, _ := process.Wait(); status == statusFileTooLarge {
			g.Job.passedFileCap.Store(true)
		}
		return true
	})
}

// statusFileTooLarge is that of death by SIGXFSZ.
const statusFileTooLarge = 128 + 25

// cause says why Life has ended, or is nil.
func (g *Group) cause() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pruneEnded()
	return context.Cause(g.life)
}

// Start starts a program in the group's sandbox.
func (g *Group) Start(command proc.Command) (*proc.Process, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pruneEnded()
	if g.ended || g.life.Err() != nil {
		return nil, fault.New(fault.Conflict, "job %s has been stopped", g.Job.ID)
	}
	if g.box == nil {
		box, err := g.runner.sandbox.Open(g.shared, g.survey, g.access)
		if err != nil {
			return nil, unlessCoded(err, filepath.Base(command.Path))
		}
		g.box = box
	}
	process, err := g.runner.launcher.Start(g.box.Confine(command))
	if err == nil {
		g.running = append(g.running, process)
	}
	return process, err
}

func unlessCoded(err error, program string) error {
	if fault.Is(err, fault.Internal) {
		return fault.New(fault.Unavailable, "cannot start %s: %v", program, err)
	}
	return err
}

// Running gives the programs that have not ended, oldest first.
func (g *Group) Running() []*proc.Process {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pruneEnded()
	return slices.Clone(g.running)
}

// EndPrograms kills the programs and all that they left, and waits for that. The next program gets
// a new sandbox, which sees Git's folder as it is by then.
func (g *Group) EndPrograms() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pruneEnded()
	if g.box != nil {
		g.box.Close()
	}
	for _, process := range g.running {
		process.Kill()
	}
	g.box, g.running = nil, nil
}

// Quarantine takes out of the tree what the programs have made under protected names so far.
func (g *Group) Quarantine() (findings Findings) {
	defer fault.Recover(&findings.QuarantineErr)
	// No deadline may leave a planted file in the tree.
	findings.Quarantined, findings.QuarantineErr = g.survey.Quarantine(context.WithoutCancel(g.life))
	findings.Altered, findings.Exposed, findings.Doubtful = g.survey.Altered(), g.survey.Exposed(), g.survey.Doubtful
	return findings
}

// End ends the programs and cleans up after them. Then describe completes the outcome, which makes
// the job done.
func (g *Group) End(describe func(*Outcome)) {
	defer g.runner.groups.Done()
	defer close(g.Job.done)
	outcome := &g.Job.outcome
	defer fault.Recover(&outcome.ChangesErr)
	outcome.State, outcome.Duration = Exited, time.Since(g.Job.started)
	switch cause := g.cause(); {
	case cause == nil:
	case errors.Is(cause, errTimedOut):
		outcome.State = TimedOut
	default:
		outcome.State = Stopped
		if isExplained(cause) {
			outcome.Notes = append(outcome.Notes, "stopped, as "+fault.From(cause).Message+"; "+fault.From(cause).Hint)
		}
	}
	g.mu.Lock()
	g.ended = true
	g.mu.Unlock()
	g.EndPrograms()
	g.Job.stop(nil)
	outcome.Findings = g.Quarantine()
	g.survey.Release()
	if outcome.QuarantineErr == nil {
		g.release() // no planted .git is left to find
	}
	describe(outcome)
}
