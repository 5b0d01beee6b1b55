package run

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/sandbox"
	"paddock/internal/secret/mask"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/confine"
)

// Request is a program to run.
type Request struct {
	Argv []string
	// Cwd is a folder of the workspace, as the client spelt it.
	Cwd     string
	Env     map[string]string
	Timeout time.Duration
	Network bool
	// FromOperator means that the operator named the program, which may then lie anywhere.
	FromOperator bool
}

// Runner starts jobs. It is safe for concurrent use.
type Runner struct {
	finder   *proc.Finder
	launcher *proc.Launcher
	sandbox  *sandbox.Sandbox
	runs     *confine.Runs

	// closing ends every job, and supervisors counts those whose clean-up has not finished.
	closing     context.Context
	close       context.CancelFunc
	mu          sync.Mutex
	supervisors sync.WaitGroup
}

// NewRunner starts nothing.
func NewRunner(finder *proc.Finder, launcher *proc.Launcher, box *sandbox.Sandbox, runs *confine.Runs) *Runner {
	r := &Runner{finder: finder, launcher: launcher, sandbox: box, runs: runs}
	r.closing, r.close = context.WithCancel(context.Background())
	return r
}

// Close stops every job, and waits until the protected files that they created are quarantined.
func (r *Runner) Close() {
	r.mu.Lock()
	r.close()
	r.mu.Unlock()
	r.supervisors.Wait()
}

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

var variableName = text.LazyPattern(`^[A-Za-z_]\w{0,127}$`)

// CheckVariable says why a client may not set a variable, if so.
func CheckVariable(name, value string) error {
	const maxValueBytes = 32 << 10
	switch {
	case !variableName().MatchString(name):
		return fault.New(fault.InvalidArgument, "%q is not a variable's name", text.Clip(name, 40)).WithHint("use letters, digits and _")
	case policy.ReservedVariable(name):
		return fault.New(fault.Denied, "%s decides what is loaded or where, and cannot be set", name).
			WithHint("the operator can pass a variable through with [sandbox] env")
	case len(value) > maxValueBytes:
		return fault.New(fault.TooLarge, "the value of %s has over %d KiB", name, maxValueBytes>>10).WithHint("put the text in a file")
	case strings.ContainsRune(value, 0):
		return fault.New(fault.InvalidArgument, "the value of %s cannot hold a NUL byte", name)
	}
	return nil
}

// Plan finds a request's folder and program. It changes nothing.
func (r *Runner) Plan(ws *workspace.Workspace, request Request) (*Plan, error) {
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
	command := proc.Command{Args: request.Argv[1:], Dir: ws.Abs(folder), Env: r.sandbox.Environment()}
	command.Path, err = r.locate(request.Argv[0], command.Dir)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(request.Env)) {
		if err := CheckVariable(name, request.Env[name]); err != nil {
			return nil, err
		}
		command.Env = slices.DeleteFunc(command.Env, func(variable string) bool { return strings.HasPrefix(variable, name+"=") })
		command.Env = append(command.Env, name+"="+request.Env[name])
	}
	return &Plan{request, command, ws}, nil
}

func (r *Runner) locate(program, dir string) (string, error) {
	shown := text.QuotePath(text.Clip(program, 200))
	if !strings.ContainsAny(program, `/\`) {
		if path, found := r.finder.Find(program); found {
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
func (r *Runner) Start(ctx context.Context, session *Session, plan *Plan, checkpoint Checkpoint) (*Job, error) {
	survey, err := r.runs.Begin(ctx, plan.ws)
	if err != nil {
		return nil, err
	}
	job, err := r.startIn(survey, session, plan, checkpoint)
	if err != nil {
		survey.Release()
	}
	return job, err
}

func (r *Runner) startIn(survey *confine.Survey, session *Session, plan *Plan, checkpoint Checkpoint) (_ *Job, err error) {
	job := &Job{Argv: plan.Argv, Timeout: plan.Timeout, Checkpoint: checkpoint.Name, Network: true, done: make(chan struct{})}
	job.Output.secrets = func() mask.Known { return plan.ws.KnownSecrets(r.closing) }
	command := plan.command
	command.Stdout, command.Stderr = &job.Output, &job.Output
	if !r.sandbox.Off() {
		access := sandbox.Access{Write: true, Network: plan.Network}
		// In the workspace, the client could put a link to any other installation in its place.
		if plan.FromOperator && filepath.IsAbs(plan.Argv[0]) && !r.finder.InWorkspace(command.Path) {
			access.Read = r.sandbox.Installation(command.Path)
		}
		command, err = r.sandbox.Confine(command, survey, access)
		if err != nil {
			return nil, err
		}
		job.Confined, job.Network, job.Hidden = true, plan.Network, survey.Denied
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closing.Err() != nil {
		return nil, fault.New(fault.Unavailable, "the server is shutting down")
	}
	life, stop := context.WithCancel(r.closing)
	job.stop, job.started = stop, time.Now()
	release := survey.HoldRepository()
	var process *proc.Process
	if err := session.admit(job, func() (err error) { process, err = r.launcher.Start(command); return err }); err != nil {
		stop()
		release()
		return nil, err
	}
	r.supervisors.Go(func() { job.supervise(life, process, survey, release, checkpoint) })
	return job, nil
}
