package run

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/sandbox"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/confine"
	"paddock/internal/workspace/undo"
)

// Request is a program to run.
type Request struct {
	Argv []string
	// Cwd is a folder of the workspace, as the client spelt it.
	Cwd     string
	Env     map[string]string
	Timeout time.Duration
	Network bool
	Audit   Auditor
	// FromOperator means that the operator named the program, which may then lie anywhere.
	FromOperator bool
	// ProjectFirst lets a bare name mean a program of the project's own, as in .venv/bin.
	ProjectFirst bool
	// AnyVariable lets Env set the variables that decide what is loaded.
	AnyVariable bool
}

// Runner starts jobs. It is safe for concurrent use.
type Runner struct {
	finder   *proc.Finder
	launcher *proc.Launcher
	sandbox  *sandbox.Sandbox
	runs     *confine.Runs

	// closing ends every job, and groups counts those whose clean-up has not finished.
	closing context.Context
	close   context.CancelFunc
	mu      sync.Mutex
	groups  sync.WaitGroup
	// shared has what each session's runs share.
	shared map[*Session]*sandbox.Shared
}

// NewRunner starts nothing.
func NewRunner(finder *proc.Finder, launcher *proc.Launcher, box *sandbox.Sandbox, runs *confine.Runs) *Runner {
	r := &Runner{finder: finder, launcher: launcher, sandbox: box, runs: runs, shared: map[*Session]*sandbox.Shared{}}
	r.closing, r.close = context.WithCancel(context.Background())
	return r
}

// Close stops every job, and waits until the protected files that they created are quarantined.
func (r *Runner) Close() {
	r.mu.Lock()
	r.close()
	r.mu.Unlock()
	r.groups.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, shared := range r.shared {
		shared.Close()
	}
}

func errShuttingDown() error { return fault.New(fault.Unavailable, "the server is shutting down") }

// Shared gives a session's temporary folder and loopback, which last until it or the runner closes.
func (r *Runner) Shared(session *Session) (*sandbox.Shared, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closing.Err() != nil {
		return nil, errShuttingDown()
	}
	if r.shared[session] == nil {
		shared := &sandbox.Shared{}
		if err := session.atEnd(func() { r.forget(session, shared) }); err != nil {
			return nil, err
		}
		r.shared[session] = shared
	}
	return r.shared[session], nil
}

func (r *Runner) forget(session *Session, shared *sandbox.Shared) {
	r.mu.Lock()
	defer r.mu.Unlock()
	shared.Close()
	delete(r.shared, session)
}

// Sandbox is the one that programs run in.
func (r *Runner) Sandbox() *sandbox.Sandbox { return r.sandbox }

// Finder finds the installed programs.
func (r *Runner) Finder() *proc.Finder { return r.finder }

// Check says why nothing can run here, if so.
func (r *Runner) Check() error {
	if r.sandbox.Off() {
		return nil
	}
	return r.sandbox.Check()
}

// Plan is a request that has been checked, and is ready to start.
type Plan struct {
	Request
	command proc.Command
	ws      *workspace.Workspace
}

// Dir is the absolute folder that it starts in.
func (p *Plan) Dir() string { return p.command.Dir }

// Describe is the plan for a person to approve: all that the client chose, and nothing cut.
func (p *Plan) Describe() string {
	lines := []string{"run " + CommandLine(p.Argv), "in " + text.QuotePath(p.command.Dir)}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		lines = append(lines, "with "+name+"="+text.QuotePath(p.Env[name]))
	}
	return strings.Join(lines, "\n")
}

// CommandLine writes an argv on one line, so that its words can be told apart.
func CommandLine(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = text.QuotePath(word)
		if word == "" || words[i] == word && strings.Contains(word, " ") {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}

const maxArgvBytes = 128 << 10

// CheckArgv refuses what no system could start.
func CheckArgv(argv []string) error {
	switch line := strings.Join(argv, " "); {
	case len(argv) == 0 || argv[0] == "":
		return fault.New(fault.InvalidArgument, "argv must name a program").WithHint(`as in ["go", "test", "./..."]`)
	case len(line) > maxArgvBytes:
		return fault.New(fault.TooLarge, "argv has over %d KiB", maxArgvBytes>>10).WithHint("put the text in a file")
	case strings.ContainsRune(line, 0):
		return fault.New(fault.InvalidArgument, "an argument cannot hold a NUL byte")
	}
	return nil
}

// Plan finds a request's folder and program. It changes nothing.
func (r *Runner) Plan(session *Session, ws *workspace.Workspace, request Request) (*Plan, error) {
	if err := CheckArgv(request.Argv); err != nil {
		return nil, err
	}
	if err := r.Check(); err != nil {
		return nil, err
	}
	folder, err := ws.Resolve(request.Cwd)
	if err != nil {
		return nil, err
	}
	if info, err := ws.Stat(folder); err != nil || info.Kind != workspace.Folder {
		return nil, fault.New(fault.InvalidArgument, "cwd %s is not a folder", text.QuotePath(folder.String()))
	}
	env, err := r.Environment(session, ws.Root(), ws.Abs(folder))
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(request.Env)) {
		if err := CheckVariable(name, request.Env[name], request.AnyVariable); err != nil {
			return nil, err
		}
	}
	maps.Copy(env, request.Env)
	command := proc.Command{Args: request.Argv[1:], Dir: ws.Abs(folder), Env: env.Pairs()}
	command.Path, err = r.locate(request, command)
	if err != nil {
		return nil, err
	}
	return &Plan{request, command, ws}, nil
}

func (r *Runner) locate(request Request, command proc.Command) (string, error) {
	program, dir := request.Argv[0], command.Dir
	shown := text.QuotePath(text.Clip(program, 200))
	if !IsPath(program) {
		if path, found := r.Find(program, command, request.ProjectFirst, nil); found {
			return path, nil
		}
		return "", fault.New(fault.NotFound, "%s is not installed, or not on Paddock's PATH", shown).
			WithHint("name a program of the project by its path, as in node_modules/.bin/jest or .venv/bin/pytest")
	}
	if !filepath.IsAbs(program) {
		program = filepath.Join(dir, program)
	}
	if path, found := proc.Executable(program); found {
		return path, nil
	}
	return "", fault.New(fault.NotFound, "%s is not an executable file", shown).WithHint("a relative path starts at cwd")
}

// Start runs a plan as a job of the session. ctx bounds the start alone.
func (r *Runner) Start(ctx context.Context, session *Session, plan *Plan, checkpoint string) (*Job, error) {
	terms := Terms{Label: CommandLine(plan.Argv), Timeout: plan.Timeout, Network: plan.Network, Checkpoint: checkpoint, Audit: plan.Audit}
	command := plan.command
	// In the workspace, the client could put a link to any other installation in its place.
	if plan.FromOperator && filepath.IsAbs(plan.Argv[0]) && !r.finder.InWorkspace(command.Path) {
		terms.read = r.sandbox.Installation(command.Path)
	}
	g, err := r.Begin(ctx, session, plan.ws, terms)
	if err != nil {
		return nil, err
	}
	command.Stdout, command.Stderr = &g.Job.Output, &g.Job.Output
	process, err := g.Start(command)
	if err != nil {
		g.End(func(*Outcome) {})
		session.forget(g.Job)
		if errors.Is(err, fs.ErrNotExist) && g.Job.Confined {
			err = fault.New(fault.Unavailable, "cannot start %s: %s", text.QuotePath(filepath.Base(command.Path)), sandbox.OutOfSight)
		}
		return nil, err
	}
	go func() {
		status, _ := process.Wait() // its only errors are those of a writer, and Output has none
		g.End(func(outcome *Outcome) {
			outcome.Status = status
			outcome.Changes, outcome.ChangesErr = undo.ChangedSince(context.WithoutCancel(g.life), plan.ws, checkpoint)
		})
	}()
	return g.Job, nil
}
