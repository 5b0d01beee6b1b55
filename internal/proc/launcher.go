// Package proc finds programs and starts them. It opens no workspace file and knows no program's
// purpose.
//
// A Finder turns a name into an absolute path outside the workspace. A Launcher starts a Command
// with exactly the environment that it names, in a process tree that is killed when the child exits
// or Paddock does: a process group on Unix, a job object on Windows, or what the command's Sandbox
// builds. A Job runs Paddock's own code in a worker process, where it can be killed and its memory
// capped.
package proc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// Command is a program to start. A child inherits nothing that is not named here.
type Command struct {
	// Path is absolute. A Finder turns a name into one.
	Path string
	// Name, if set, is what the program is told that it was called by, in place of Path.
	Name string
	Args []string
	Dir  string
	// Env is the child's whole environment, as NAME=value.
	Env []string
	// Input is all that the child reads. It is bytes, not a stream, so it cannot be the protocol's.
	Input []byte
	// Feed, if set, is read in place of Input. The caller closes it.
	Feed *Feed
	// Stdout and Stderr take the output; nil discards it. One writer for both keeps their order.
	Stdout, Stderr io.Writer

	// Sandbox, if set, confines the child.
	Sandbox Sandbox
}

// Sandbox starts a command under confinement, in place of StartTree. Package sandbox implements it.
type Sandbox interface {
	// Start may rewrite cmd's path, arguments and environment. It leaves Wait to the caller.
	Start(cmd *exec.Cmd) (Tree, error)
}

// Launcher is the authority to start other programs. Only the trusted profile constructs one.
//
// Each child gets a process tree of its own, which ends when the child exits, when it is stopped,
// and when Paddock ends in any way, SIGKILL included. On Unix a descendant that leaves its process
// group on purpose is out of reach, except in Linux's sandbox.
type Launcher struct {
	mu      sync.Mutex
	running map[*Process]struct{}
	closed  bool
}

// NewLauncher grants the authority.
func NewLauncher() *Launcher { return &Launcher{running: map[*Process]struct{}{}} }

// Start starts the command and does not wait for it.
func (l *Launcher) Start(command Command) (*Process, error) {
	return l.start(command, func(cmd *exec.Cmd, ends *pipeEnds) error {
		if command.Feed != nil {
			if err := command.Feed.connect(cmd); err != nil {
				return err
			}
		} else if len(command.Input) > 0 {
			if err := ends.feed(cmd, bytes.NewReader(command.Input)); err != nil {
				return err
			}
		}
		return ends.collect(cmd, command.Stdout, command.Stderr)
	})
}

// Converse starts the command with a connection to its stdin and stdout in place of Input and
// Stdout. The caller closes the connection.
func (l *Launcher) Converse(command Command) (*Process, io.ReadWriteCloser, error) {
	var connection *duplex
	process, err := l.start(command, func(cmd *exec.Cmd, ends *pipeEnds) (err error) {
		connection, err = ends.connect(cmd)
		if err != nil {
			return err
		}
		return ends.collect(cmd, nil, command.Stderr)
	})
	if err != nil {
		return nil, nil, err
	}
	return process, connection, nil
}

// Run starts the command and waits for its exit status. When ctx ends first, so does the tree.
func (l *Launcher) Run(ctx context.Context, command Command) (status int, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	process, err := l.Start(command)
	if err != nil {
		return 0, err
	}
	select {
	case <-process.Done():
		return process.Wait()
	case <-ctx.Done():
		process.Stop()
		return 0, ctx.Err()
	}
}

// Close ends every running tree and refuses further commands.
func (l *Launcher) Close() {
	l.mu.Lock()
	l.closed = true
	running := slices.Collect(maps.Keys(l.running))
	l.mu.Unlock()
	for _, process := range running {
		process.Stop()
	}
}

func (l *Launcher) start(command Command, wire func(*exec.Cmd, *pipeEnds) error) (*Process, error) {
	if !filepath.IsAbs(command.Path) {
		return nil, cannotStart(command, errors.New("its path is not absolute"))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, cannotStart(command, errors.New("the server is shutting down"))
	}
	// exec reads a nil environment as "inherit everything".
	cmd := &exec.Cmd{
		Path: command.Path, Args: append([]string{cmp.Or(command.Name, command.Path)}, command.Args...),
		Dir: command.Dir, Env: append([]string{}, command.Env...),
	}
	process := &Process{cmd: cmd, done: make(chan struct{})}
	err := wire(cmd, &process.ends)
	switch {
	case err != nil:
	case command.Sandbox != nil:
		process.tree, err = command.Sandbox.Start(cmd)
	default:
		process.tree, err = StartTree(cmd)
	}
	closeAll(process.ends.child)
	if err != nil {
		closeAll(process.ends.copied)
		closeAll(process.ends.callers)
		return nil, cannotStart(command, err)
	}
	l.running[process] = struct{}{}
	go process.watch(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.running, process)
	})
	return process, nil
}

// StartError is a failure to start a program. It matches both the client's error and the system's.
type StartError struct {
	Fault *fault.Error
	Cause error
}

func (e *StartError) Error() string   { return e.Fault.Error() }
func (e *StartError) Unwrap() []error { return []error{e.Fault, e.Cause} }

func cannotStart(command Command, cause error) error {
	return &StartError{fault.New(fault.Unavailable, "cannot start %s: %v", text.QuotePath(filepath.Base(command.Path)), cause), cause}
}

// ParseTimeout reads a time limit from the config. The empty one is fallback.
func ParseTimeout(written string, fallback time.Duration) (time.Duration, error) {
	if written == "" {
		return fallback, nil
	}
	timeout, err := time.ParseDuration(written)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf(`must be a time such as "90s" or "10m", not %q`, written)
	}
	return timeout, nil
}
