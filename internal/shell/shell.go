// Package shell runs a script in the idiom of bash inside the process. It owns the language: every
// command is a Go function of a sub-package, every file is reached through the workspace, and no
// other program is ever started. It stages a script's writes and leaves their commit to its caller.
//
// It evaluates the syntax tree itself, since mvdan.cc/sh's interpreter reaches the host whatever
// handlers it is given. The rules are those of POSIX's Shell Command Language (XCU chapter 2) with
// bash's extensions.
//
// Run parses the whole script first, and refuses it if any part is unsupported. A shell then walks the
// tree (eval.go): an expansion turns words into fields, a redirector sets the streams, and each command
// runs as a command.Call. Pipeline stages are coroutines (pipe.go), so only one runs at a time.
package shell

import (
	"context"
	"errors"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/shell/command"
	"paddock/internal/workspace/txn"
)

// MaxScriptBytes is the size of the longest script.
const MaxScriptBytes = 64 << 10

// Options is what a script runs with.
type Options struct {
	command.Engines
}

// Outcome is what a script that ran to its end leaves.
type Outcome struct {
	Stdout, Stderr *Output
	Status         int
	Footer         registry.Footer
	// Tx holds the staged writes. It is nil if there are none.
	Tx *txn.Tx
}

// Run runs a script, keeping at most call.Budget bytes of each stream. After an error nothing has
// been written.
func Run(ctx context.Context, call *registry.Call, options Options, source string) (*Outcome, error) {
	file, err := parse(source)
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{Stdout: &Output{limit: call.Budget}, Stderr: &Output{limit: call.Budget}}
	script := command.NewScript(ctx, call, options.Engines)
	sh := &shell{
		session: &session{Script: script, commands: commands, patterns: patternCache{}},
		scope:   scope{script: script},
		streams: command.Streams{Stdout: outcome.Stdout, Stderr: outcome.Stderr},
		dir:     ".",
	}
	sh.setString("PWD", sh.pwd())
	if err := sh.finish(sh.list(file.Stmts)); err != nil {
		return nil, err
	}
	if script.Wrote {
		if script.Refusal != nil {
			return nil, fault.From(script.Refusal).About("nothing was written")
		}
		outcome.Tx = script.Tx
	}
	outcome.Status, outcome.Footer = sh.status, script.Footer
	return outcome, nil
}

// session is what a script's shell and all its subshells share.
type session struct {
	*command.Script
	commands map[string]*command.Command
	patterns patternCache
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
	// dir is the current folder, from the root.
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
	if err != nil && !errors.Is(err, errExit) {
		sh.Abort(err)
	}
	return sh.Err()
}

func (sh *shell) printError(message string) {
	_, _ = sh.streams.Stderr.Write([]byte("sh: " + message + "\n")) // nobody may be reading
}
