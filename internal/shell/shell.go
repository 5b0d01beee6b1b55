// Package shell runs a script in the idiom of bash inside the process. It owns the language: every
// built-in command is a Go function of a sub-package, and reaches files through the workspace. With the
// operator's grant, any other command is a program in the sandbox (package external). It stages a
// script's writes and leaves their commit to its caller.
//
// It evaluates the syntax tree itself, since mvdan.cc/sh's interpreter reaches the host whatever
// handlers it is given. The rules are those of POSIX's Shell Command Language (XCU chapter 2) with
// bash's extensions.
//
// Run parses the whole script first, and if any part is unsupported refuses it, or with the grant
// hands it to bash. A shell then walks the tree
// (eval.go): an expansion turns words into fields, a redirector sets the streams, and each command
// runs as a command.Call. Pipeline stages are coroutines (pipe.go), so only one runs at a time.
package shell

import (
	"context"
	"errors"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/shell/command"
	"paddock/internal/shell/external"
	"paddock/internal/shell/grammar"
)

// Options is what a script runs with.
type Options struct {
	command.Engines
	// Programs is nil unless the operator lets scripts start programs.
	Programs *external.Grant
	// Begun hears of the script's job, when its first program is about to start.
	Begun func(*run.Group)
}

// Outcome is what a script leaves. Its caller must end the job, if there is one, and then Settle.
type Outcome struct {
	*command.Script
	// Programs is nil if the script could start none.
	Programs       *external.Programs
	Stdout, Stderr *Output
	Status         int
	// Failure is why the script did not reach its end, or nil.
	Failure error
}

// Run runs a script, keeping at most call.Budget bytes of each stream.
func Run(ctx context.Context, call *registry.Call, options Options, source string) *Outcome {
	if !call.Grants(command.RunTool) {
		options.Programs = nil
	}
	sh, outcome := newShell(ctx, call, options, source)
	language := grammar.WithoutPrograms
	if options.Programs != nil {
		language = grammar.WithPrograms
	}
	file, err := grammar.Parse(source, language)
	if err == nil {
		err = runToEnd(sh, func() error { return sh.list(file.Stmts) })
	}
	if sh.programs != nil && (launcher{sh}).mayStartAgainInBash(err) {
		sh, outcome = newShell(ctx, call, options, source)
		err = runToEnd(sh, func() (err error) {
			sh.status, err = sh.run([]string{"bash", "-c", source}, sh.streams)
			return err
		})
	}
	outcome.Status, outcome.Failure = sh.status, err
	return outcome
}

func newShell(ctx context.Context, call *registry.Call, options Options, source string) (*shell, *Outcome) {
	script := command.NewScript(ctx, call, options.Engines, source)
	outcome := &Outcome{Script: script, Stdout: &Output{limit: call.Budget}, Stderr: &Output{limit: call.Budget}}
	sh := &shell{
		session: &session{Script: script, commands: commands, patterns: patternCache{}},
		scope:   scope{script: script},
		streams: command.Streams{Stdout: outcome.Stdout, Stderr: outcome.Stderr},
		dir:     ".",
	}
	sh.set("PWD", variable{values: []string{sh.pwd()}})
	if options.Programs != nil {
		sh.programs = external.New(options.Programs, script)
		sh.programs.Idle = sh.idle
		sh.programs.Begun = func(group *run.Group) {
			outcome.Stdout.copyTo(&group.Job.Output)
			outcome.Stderr.copyTo(&group.Job.Output)
			options.Begun(group)
		}
		sh.commands, sh.inherited = commandsWithPrograms, sync.OnceValue(sh.environment)
		script.Outside, outcome.Programs = sh.programs, sh.programs
	}
	return sh, outcome
}

// runToEnd turns a panic into an error, since the job and what has landed must still be settled.
func runToEnd(sh *shell, work func() error) (err error) {
	defer fault.Recover(&err)
	return sh.finish(work())
}

// session is what a script's shell and all its subshells share.
type session struct {
	*command.Script
	commands map[string]*command.Command
	patterns patternCache
	// programs is nil unless the script may start some.
	programs *external.Programs
	// stage is the pipe of the coroutine that is running, or nil in the script's own.
	stage *pipe
	// namedTool is set once the script has named a tool, which bash would not know.
	namedTool bool
}

// shell is the execution environment, of which a subshell takes a copy (bash manual, "Command
// Execution Environment").
type shell struct {
	*session
	scope
	// stmtBytes is the memory counted until the statement that took it ends.
	stmtBytes int
	params    []string
	streams   command.Streams
	// dir is the current folder: from the root, or absolute outside the workspace.
	dir    string
	status int
	// stageStatuses is PIPESTATUS, if the last command was a pipeline.
	stageStatuses []string
	settings
	// loops counts the loops that break can leave, and conditions the conditions that suspend set -e.
	loops, conditions int
	// indirections counts the texts that arithmetic is reading as expressions, one inside another.
	indirections int
	// substituted is set once the current command's words have run a $(…).
	substituted bool
	// outPipe is the pipe that this stage of a pipeline writes to, or nil.
	outPipe *pipe
	// functions is replaced by each definition, as subshells share it.
	functions map[string]*syntax.FuncDecl
	// frame is that of the function or sourced file that is running, or nil.
	frame *frame
}

// settings are the options of set and shopt.
type settings struct {
	errexit, nounset, pipefail, noglob, xtrace bool
	globstar, nullglob, dotglob                bool
}

func (sh *shell) subshell() *shell {
	child := *sh
	child.scope, child.loops = scope{script: sh.Script, parent: &sh.scope}, 0
	return &child
}

// errExit ends the current shell or subshell, with the status that it has.
var errExit = errors.New("exit")

// finish ends a shell or subshell that has run, and gives the error that must end the script.
func (sh *shell) finish(err error) error {
	sh.Release(sh.held)
	if failure, ok := errors.AsType[*command.Failure](err); ok {
		sh.printError(failure.Message)
		sh.status, err = max(failure.Status, 1), nil
	}
	if err != nil && !errors.Is(err, errExit) && !errors.Is(err, errReturn) {
		sh.Abort(err)
	}
	return sh.Err()
}

func (sh *shell) printError(message string) {
	_, _ = sh.streams.Stderr.Write([]byte("sh: " + message + "\n")) // nobody may be reading
}
