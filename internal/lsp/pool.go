package lsp

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"paddock/internal/lsp/client"
	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/shield"

	"go.lsp.dev/uri"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/sandbox"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/confine"
)

// limits bound what servers may cost.
type limits struct {
	servers int
	idle    time.Duration
	// maxWait is the longest wait for a server's signal.
	maxWait time.Duration
	// A server that has failed this often within failureMemory stays down. Before that, the first
	// restart is at once and later ones wait for backOff, doubled each time.
	failures               int
	failureMemory, backOff time.Duration
	// A project with more source files than largeProject is not warmed at a glance.
	largeProject int
}

// Pool runs one server for each language and project, from its first use until it falls idle.
type Pool struct {
	finder   *proc.Finder
	launcher *proc.Launcher
	sandbox  *sandbox.Sandbox
	servers  func() []*servers.Definition
	limits   limits

	// Shield keeps secrets from the servers that run the project's code.
	Shield *shield.Shield

	// life ends at Close, and with it the work in the background.
	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup

	mu    sync.Mutex
	slots map[project]*slot
	// warmUps has the last try at warming each language's server.
	warmUps map[*servers.Definition]warmUp
}

// slot is one project's place in the pool. Whoever holds its turn talks to the server; the other
// fields are guarded by the pool's lock.
type slot struct {
	project
	turn     chan struct{}
	running  *instance
	starting bool
	lastUsed time.Time
	idle     *time.Timer
	failures []time.Time
	cause    string
	// glances are the first files that were read.
	glances []string
}

// NewPool starts nothing and touches no disk. With a nil launcher every server is unavailable.
// Servers run in the sandbox wherever that is in force; it may be nil.
func NewPool(finder *proc.Finder, launcher *proc.Launcher, box *sandbox.Sandbox, configs map[string]servers.Config) *Pool {
	life, end := context.WithCancel(context.Background())
	return &Pool{
		life: life, end: end, Shield: shield.New(), warmUps: map[*servers.Definition]warmUp{},
		finder: finder.WithoutShims(), launcher: launcher, sandbox: box, slots: map[project]*slot{},
		servers: sync.OnceValue(func() []*servers.Definition { return servers.All(configs) }),
		limits: limits{
			servers: 6, idle: 10 * time.Minute, maxWait: 20 * time.Second,
			failures: 5, failureMemory: 5 * time.Minute, backOff: time.Second, largeProject: 2000,
		},
	}
}

// Close shuts every server down.
func (p *Pool) Close() {
	p.mu.Lock()
	p.end()
	p.mu.Unlock()
	p.background.Wait()
	p.mu.Lock()
	var stopping sync.WaitGroup
	for _, s := range p.slots {
		if running := s.release(); running != nil {
			stopping.Go(running.ShutDown)
		}
	}
	p.mu.Unlock()
	stopping.Wait()
}

// with runs work on the project's server, once that is in step with the disk. If the server dies on
// the way, work is tried once more on a new one.
func (p *Pool) with(ctx context.Context, env Env, listing *workspace.Listing, at project, work func(*session) error) (Caveats, error) {
	// Ending a little before the call does leaves time to say what the server was doing.
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*19/20)
		defer cancel()
	}
	if err := p.Granted(); err != nil {
		return Caveats{}, err
	}
	s := p.slotFor(at)
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return Caveats{}, fault.New(fault.NotReady, "the %s server is busy with another call", at.server.Name)
	}
	for retried := false; ; retried = true {
		current := &session{env: env, pool: p, root: at.root, listing: listing, loaded: map[uri.URI]loadResult{}}
		died, err := p.attempt(ctx, s, current, work)
		if !died || retried || ctx.Err() != nil || s.mayRestart(p) != nil {
			return current.caveats, err
		}
	}
}

func (p *Pool) attempt(ctx context.Context, s *slot, current *session, work func(*session) error) (died bool, err error) {
	current.instance, err = p.ensureRunning(ctx, s, current)
	if err != nil {
		return false, err
	}
	err = current.Started(ctx)
	if err == nil {
		err = current.syncChanges(ctx)
	}
	if err == nil {
		err = current.guard().checkManifests()
		if err != nil {
			p.stop(s)
			return false, err
		}
		err = cmp.Or(openUnseen(ctx, current), current.openEdited(ctx))
		if err == nil {
			err = work(current)
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = current.timedOut()
	}
	current.closeSpareDocuments(ctx)
	alive := current.Alive()
	if withheld := p.vouchFor(current.instance, current.env.Workspace); withheld != nil {
		// A killed server keeps its slot until the next call replaces it, so that edits are still checked.
		current.caveats = Caveats{}
		return false, withheld
	}
	if !alive {
		p.recordCrash(ctx, s, current.instance)
		return err != nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s.lastUsed = time.Now()
	if s.running != nil {
		s.idle.Reset(p.limits.idle)
	}
	return false, err
}

// vouchFor has a deadline of its own, as a call that has run out of time still shows what it has.
func (p *Pool) vouchFor(server *instance, ws *workspace.Workspace) error {
	ctx, cancel := context.WithTimeout(p.life, p.limits.maxWait)
	defer cancel()
	return server.lease.Vouch(ctx, ws)
}

func (p *Pool) slotFor(at project) *slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots[at] == nil {
		p.slots[at] = &slot{project: at, turn: make(chan struct{}, 1)}
	}
	return p.slots[at]
}

func (p *Pool) ensureRunning(ctx context.Context, s *slot, current *session) (*instance, error) {
	p.mu.Lock()
	running := s.running
	p.mu.Unlock()
	launch := p.launch(current.env.Workspace, s.root, current.listing.Entries)
	alive := running != nil && running.Alive()
	var stale bool
	var err error
	if running != nil {
		stale, err = running.lease.Stale(ctx, launch.Workspace, current.listing.Version > running.synced.Version)
	}
	switch {
	case err != nil:
		return nil, err
	case running == nil:
	case stale:
		p.stop(s)
	case !alive:
		p.recordCrash(ctx, s, running)
	case running.sandboxIsStale(current.listing), running.isOutdated(s.server, current.listing, launch):
		p.stop(s)
	default:
		return running, nil
	}
	plan, err := s.server.Plan(launch)
	if err == nil {
		err = s.mayRestart(p)
	}
	var exposure *confine.Exposure
	if err == nil && launch.Sandboxed && !plan.Inert {
		exposure, err = p.Shield.Look(ctx, launch.Workspace, plan.CanSpare)
	}
	if err == nil {
		err = s.makeRoom(p, !current.env.Unasked)
	}
	if err != nil {
		return nil, err
	}
	current.env.Progress("starting " + plan.Program())
	started, err := p.start(ctx, plan, launch, current.listing, exposure)
	p.mu.Lock()
	defer p.mu.Unlock()
	s.starting = false
	if err != nil {
		if !errors.Is(ctx.Err(), context.Canceled) && !fault.Is(err, fault.Stale) {
			s.failures, s.cause = append(s.failures, time.Now()), fault.From(err).Message
		}
		return nil, err
	}
	s.running = started
	s.idle = time.AfterFunc(p.limits.idle, func() { p.stopIdle(s) })
	return s.running, nil
}

// start runs and initializes a server for the project in l, in the sandbox if that is in force. exposure
// is nil for one that needs no shield.
func (p *Pool) start(ctx context.Context, plan *servers.Plan, l servers.Launch, listing *workspace.Listing, exposure *confine.Exposure) (*instance, error) {
	command, err := confined(ctx, p.sandbox, plan, l, exposure)
	if err != nil {
		return nil, err
	}
	top := filepath.Join(l.Workspace.Root(), filepath.FromSlash(l.Root))
	conn, err := client.Start(p.launcher, command, plan.Definition, top)
	if err != nil {
		return nil, err
	}
	started := newInstance(conn, listing)
	started.plan, started.lease = plan, p.Shield.Guard(conn, exposure)
	if p.sandboxed() {
		started.confinement = &confinement{denied: deniedNames(l.Entries), mounts: sandbox.CountMounts(conn.Process)}
	}
	// One that the shield has killed meanwhile fails its call as it would later.
	if err := conn.Initialize(ctx, plan.Options, plan.Settings); err != nil && !started.lease.Revoked() {
		defer started.lease.Release()
		return nil, cmp.Or(p.vouchFor(started, l.Workspace), err) // err quotes the server
	}
	return started, nil
}

// recordCrash frees the slot, and counts toward back-off crash of its server.
func (p *Pool) recordCrash(ctx context.Context, s *slot, dead *instance) {
	cause := fault.From(dead.Failure(context.WithoutCancel(ctx))).Message
	p.mu.Lock()
	defer p.mu.Unlock()
	s.release()
	s.failures, s.cause = append(s.failures, time.Now()), cause
}

func (s *slot) mayRestart(p *Pool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.failures = slices.DeleteFunc(s.failures, func(at time.Time) bool { return time.Since(at) > p.limits.failureMemory })
	count := len(s.failures)
	if count < 2 {
		return nil
	}
	code, until := fault.NotReady, s.failures[count-1].Add(p.limits.backOff<<(count-2))
	if count >= p.limits.failures {
		code, until = fault.Unavailable, s.failures[0].Add(p.limits.failureMemory)
	}
	if wait := time.Until(until); wait > 0 {
		return fault.New(code, "%s; that makes %s", s.cause, text.Count(count, "failure")).
			WithHint("it can be restarted in %s", wait.Truncate(time.Second)+time.Second)
	}
	return nil
}

// makeRoom claims a place for a new server, and if the pool is full may stop the one unused for longest.
func (s *slot) makeRoom(p *Pool, evict bool) error {
	for {
		p.mu.Lock()
		occupied := slices.DeleteFunc(slices.Collect(maps.Values(p.slots)), func(s *slot) bool { return s.running == nil && !s.starting })
		slices.SortFunc(occupied, func(a, b *slot) int { return a.lastUsed.Compare(b.lastUsed) })
		fits := len(occupied) < p.limits.servers
		s.starting = fits
		p.mu.Unlock()
		if fits {
			return nil
		}
		if !evict || !slices.ContainsFunc(occupied, p.stopIfFree) {
			return fault.New(fault.NotReady, "all %d language servers are busy with other calls", len(occupied))
		}
	}
}

// stopIdle tries again later if a call has the server, as that call may have set the timer already.
func (p *Pool) stopIdle(s *slot) {
	if p.stopIfFree(s) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.running != nil {
		s.idle.Reset(p.limits.idle)
	}
}

func (p *Pool) stopIfFree(s *slot) bool {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	default:
		return false
	}
	p.stop(s)
	return true
}

func (p *Pool) stop(s *slot) {
	p.mu.Lock()
	running := s.release()
	p.mu.Unlock()
	if running != nil {
		running.ShutDown()
	}
}

func (s *slot) release() (running *instance) {
	running, s.running = s.running, nil
	if running != nil {
		s.idle.Stop()
		running.lease.Release()
	}
	return running
}

// ProjectState is the state of one project's server.
type ProjectState struct {
	Language string `json:"language"`
	Root     string `json:"root"`
	// State is starting, indexing, ready or failed.
	State string `json:"state"`
	Cause string `json:"cause,omitempty"`
}

// Projects describes the servers that are running or have lately failed.
func (p *Pool) Projects() []ProjectState {
	p.mu.Lock()
	defer p.mu.Unlock()
	var states []ProjectState
	for _, s := range p.slots {
		state := ProjectState{Language: s.server.Name, Root: s.root}
		switch running := s.running; {
		case s.starting:
			state.State = "starting"
		case running == nil && len(s.failures) == 0, running != nil && running.lease.Revoked():
			continue
		case running == nil:
			state.State, state.Cause = "failed", s.cause
		case !running.Alive():
			state.State, state.Cause = "failed", running.Program()+" has exited"
		case running.State.Ready():
			state.State = "ready"
		default:
			state.State = "indexing"
		}
		states = append(states, state)
	}
	slices.SortFunc(states, func(a, b ProjectState) int {
		return cmp.Or(cmp.Compare(a.Language, b.Language), cmp.Compare(a.Root, b.Root))
	})
	return states
}
