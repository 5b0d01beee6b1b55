package registry

import (
	"slices"
	"sync"
	"time"

	"paddock/internal/text"
	"paddock/internal/workspace"
)

// Call is what a tool knows of the call that it serves.
type Call struct {
	// Workspace is the tree as this call must see it, which inside a script includes staged writes.
	Workspace *workspace.Workspace
	// Budget is how many bytes the result's Text may take. Room for closing lines is already
	// kept back.
	Budget  int
	Session *Session
	// Alone means that no connection outlasts the call, as on the command line.
	Alone bool

	registry *Registry
	tool     string
	progress *progress
	observer Observer
	// unconfirmed is the tool's name for as long as it needs a person's consent and has none.
	unconfirmed string

	// mu guards paths, hookFailure and command, since a script that has become a job outlasts its call.
	mu    sync.Mutex
	paths []string
	// hookFailure is the last one of an after_tool hook.
	hookFailure string
	// via is the command of a script that made this call, and command what log_commands records.
	via, command string
}

// Touch adds paths that no argument names to the call's audit record.
func (c *Call) Touch(paths ...string) {
	const recent = 2 * maxAuditPaths // enough to drop repeats from what is logged, in linear time
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, path := range paths {
		if !slices.Contains(c.paths[:min(len(c.paths), recent)], path) {
			c.paths = append(c.paths, path)
		}
	}
}

// LogCommand puts a script or command line in the call's audit record, if log_commands is set.
func (c *Call) LogCommand(command string) {
	if c.registry.options.LogCommands {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.command = command
	}
}

// Progress tells a client that asked for it what a long call is waiting on.
func (c *Call) Progress(message string) {
	if c.progress != nil {
		c.progress.send(message)
	}
}

// Session is what one connection has done so far. It is safe for concurrent use.
type Session struct {
	// Caller is set before the first call, or never.
	Caller Caller

	mu   sync.Mutex
	seen map[string]text.Hash

	state sessionState
}

// NewSession starts the state of a connection.
func NewSession() *Session { return &Session{seen: map[string]text.Hash{}} }

// Saw records that a reply showed or wrote this version of a file.
func (s *Session) Saw(path string, version text.Hash) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen[path] = version
}

// Seen gives the version of a file that a reply last showed or wrote.
func (s *Session) Seen(path string) (version text.Hash, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	version, ok = s.seen[path]
	return version, ok
}

const heartbeat = 2 * time.Second

// progress sends a heartbeat, since a host may reset its time-out on each progress notification (MCP
// specification, "Lifecycle", Timeouts).
type progress struct {
	mu     sync.Mutex
	report func(message string) // nil once stopped
	timer  *time.Timer
}

func startProgress(report func(string), describe func(elapsed time.Duration) string) *progress {
	started := time.Now()
	p := &progress{report: report}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(heartbeat, func() { p.send(describe(time.Since(started))) })
	return p
}

func (p *progress) send(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.report != nil {
		p.report(message)
		p.timer.Reset(heartbeat)
	}
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.report = nil
	p.timer.Stop()
}
