// Package external runs a script's programs in the sandbox, and gives the script its /tmp.
//
// All the programs of a script are one job: the first lands the staged writes and begins a run.Group,
// whose sandbox the rest share. A program is a command like any other, under the grant of run_command.
// While it runs, its command moves bytes between it and the script's streams (pump.go).
package external

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/sandbox"
	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/workspace/confine"
)

// Grant is what the operator lets scripts run.
type Grant struct {
	Runner *run.Runner
	Rules  *policy.Commands
	Config policy.CommandConfig
}

// Programs are those of one script.
type Programs struct {
	Files
	// Activity tells of any program's progress.
	Activity Activity
	// Idle lets the rest of the script run, or else waits for a wake-up. The shell sets it.
	Idle func(wakeUp <-chan struct{})
	// Begun hears that the script has become a job.
	Begun func(*run.Group)
	// Quarantined is what was taken out of the tree before the script's end.
	Quarantined []confine.Quarantined

	grant *Grant
	// group is nil until the first program starts.
	group      *run.Group
	background []*proc.Process
}

// New starts nothing, and makes no folder.
func New(grant *Grant, script *command.Script) *Programs {
	files := Files{runner: grant.Runner, script: script, session: registry.State[run.Session](script.Host.Session)}
	files.installed = sync.OnceValue(grant.Runner.Finder().Folders)
	return &Programs{Files: files, grant: grant}
}

// Group is nil if no program has started.
func (p *Programs) Group() *run.Group { return p.group }

// Variables are what a script has changed in its programs' environment. A nil value is unset.
type Variables map[string]*string

// Environment is what a program in a folder starts with: the project's, and what run_env keeps.
func (p *Programs) Environment(dir string) (run.Environment, error) {
	env, err := p.runner.Environment(p.session, p.script.View.Root(), p.abs(dir, "."))
	if err != nil {
		return nil, err
	}
	maps.Copy(env, p.session.Variables())
	return env, nil
}

// locate gives a command line's folder, environment and program. The path is empty if there is no such program.
func (p *Programs) locate(argv []string, dir string, changed Variables) (program proc.Command, err error) {
	env, err := p.Environment(dir)
	if err != nil {
		return program, err
	}
	for name, value := range changed {
		if value == nil {
			delete(env, name)
			continue
		}
		if env[name] != *value && !p.grant.Config.Sandboxed() {
			if err := run.CheckVariable(name, *value, false); err != nil {
				return program, err
			}
		}
		env[name] = p.forProgram(*value)
	}
	program.Dir = p.forProgram(p.abs(dir, "."))
	env["PWD"] = program.Dir
	program.Env = env.Pairs()
	if run.IsPath(argv[0]) {
		program.Path = p.forProgram(p.abs(dir, argv[0]))
	} else if path, found := p.runner.Find(argv[0], program, p.grant.Rules.ProjectFirst(argv), p.onHost); found {
		program.Path = path
	}
	return program, nil
}

// Find gives the path of the program that a command line names, if there is one and it could run.
func (p *Programs) Find(argv []string, dir string, changed Variables) (path string, found bool) {
	program, err := p.locate(argv, dir, changed)
	if err != nil || p.runner.Check() != nil {
		return "", false
	}
	found = program.Path != ""
	if run.IsPath(argv[0]) {
		_, found = proc.Executable(p.onHost(program.Path))
	}
	return program.Path, found
}

// Command gives the command that runs a program to its end. One that stands in for a built-in command
// needs the grant of that command's tool too.
func (p *Programs) Command(name string, changed Variables, tool string) *command.Command {
	return &command.Command{Name: name, Needs: command.RunTool, Run: func(c *command.Call) error {
		if controlsProcesses(name) {
			return p.controlProcesses(c, changed)
		}
		if tool != "" {
			step := registry.Step{Tool: tool, Argv: append([]string{name}, c.Args...), Dir: c.Dir, Unstaged: true}
			if err := c.Host.Permit(c.Ctx, step); err != nil {
				return fault.From(err).About(name)
			}
		}
		files, err := p.filesOf(c)
		if err != nil {
			return err
		}
		program, err := p.prepare(c, changed)
		if err != nil {
			return err
		}
		return p.pump(c, p.group, p.redirected(program, files))
	}}
}

// filesOf gives the redirections into the workspace that a program is to hold itself. The file then grows
// while it runs, to any size. The script has made or emptied it already, under the rules for a write.
func (p *Programs) filesOf(c *command.Call) (files []Redirection, err error) {
	if runtime.GOOS == "windows" || !needsSecrets(c.Name) {
		return nil, nil
	}
	for i, sink := range []command.Sink{c.Stdout, c.Stderr} {
		if file, is := sink.(*command.FileSink); is {
			err = cmp.Or(err, file.Stage())
			files = append(files, Redirection{Operator: [...]string{">>", "2>>"}[i], Target: p.abs(file.Dir, file.Name)})
		}
	}
	return files, err
}

// prepare checks a command against policy, finds its program, and puts the script's writes on the disk.
func (p *Programs) prepare(c *command.Call, changed Variables) (program proc.Command, err error) {
	argv := append([]string{c.Name}, c.Args...)
	if err := cmp.Or(p.permit(argv, c.Dir), p.runner.Check()); err != nil {
		return program, err
	}
	program, err = p.locate(argv, c.Dir, changed)
	if err != nil {
		return program, err
	}
	if program.Path == "" || c.Name == "" {
		return program, &command.Failure{Status: 127, Message: "command not found"}
	}
	// Some programs look for themselves on PATH by this name, and Windows finds a batch file by it.
	if p.grant.Rules.ProjectFirst(argv) && runtime.GOOS != "windows" {
		program.Name = p.forProgram(c.Name)
	}
	for _, arg := range c.Args {
		program.Args = append(program.Args, p.forProgram(arg))
	}
	if needsSecrets(c.Name) {
		revealAll(c.Script, program.Args)
		revealAll(c.Script, program.Env)
	}
	if err := c.Err(); err != nil {
		return program, err
	}
	return program, p.begin()
}

func (p *Programs) permit(argv []string, dir string) error {
	isWork := func(arg string) bool { return !strings.HasPrefix(arg, "-") && !p.staysInTmp(dir, arg) }
	if p.grant.Config.Sandboxed() && argv[0] == "rm" && !slices.ContainsFunc(argv[1:], isWork) &&
		p.grant.Rules.Check(argv).Verdict == policy.Dangerous {
		return nil // nobody's work is in /tmp
	}
	return p.grant.Rules.Permit(argv)
}

func (p *Programs) begin() error {
	s := p.script
	if err := s.Host.Confirm(s.Ctx, "Run this script, which starts programs:\n"+s.Source()); err != nil {
		return err
	}
	checkpoint, err := s.Land()
	if err != nil {
		return err
	}
	if p.group == nil {
		terms := run.Terms{Label: strings.TrimSpace(s.Source()), Timeout: run.MaxCommandTimeout, Network: p.grant.Config.Network, Checkpoint: checkpoint}
		terms.Audit = s.Host.RecordConnection
		p.group, err = p.runner.Begin(s.Ctx, p.session, s.Host.Workspace, terms)
		if err != nil {
			return err
		}
		p.Begun(p.group)
	}
	s.BeginPrograms()
	return nil
}

// start gives a Failure where a shell would go on with the status 126 or 127.
func (p *Programs) start(group *run.Group, program proc.Command) (*proc.Process, error) {
	process, err := group.Start(program)
	failed, is := errors.AsType[*proc.StartError](err)
	if !is {
		return process, err
	}
	if errors.Is(failed.Cause, fs.ErrNotExist) {
		if _, exists := proc.Executable(p.onHost(program.Path)); exists && group.Job.Confined {
			p.script.Note("%s did not start: %s", text.QuotePath(filepath.Base(program.Path)), sandbox.OutOfSight)
		}
		return nil, &command.Failure{Status: 127, Message: command.ErrMissing.Error()}
	}
	errno, is := errors.AsType[syscall.Errno](failed.Cause)
	switch {
	case !is:
		return nil, fault.From(failed.Fault)
	case errno == syscall.ENOEXEC:
		return nil, errNoInterpreter
	}
	return nil, &command.Failure{Status: 126, Message: strerror(errno)}
}

var errNoInterpreter = &command.Failure{Status: 126, Message: "Exec format error"}

// underShell is how a shell runs an executable file that names no interpreter (POSIX XCU 2.9.1).
func underShell(program proc.Command) proc.Command {
	program.Name, program.Path, program.Args = "", "/bin/sh", append([]string{program.Path}, program.Args...)
	return program
}

func strerror(errno syscall.Errno) string {
	message := errno.Error()
	return strings.ToUpper(message[:1]) + message[1:]
}

// BeforeGitWrite ends the sandbox unless a program is running in it, and takes out what the programs
// have planted, so that Git does not add it. The next program's sandbox shows what Git has left.
func (p *Programs) BeforeGitWrite() {
	if p.group == nil {
		return
	}
	if len(p.group.Running()) == 0 {
		p.group.EndPrograms()
	}
	p.Quarantined = append(p.Quarantined, p.group.Quarantine().Quarantined)
}
