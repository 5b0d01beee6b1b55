// Package command is the runtime of the shell's commands. A Command runs as a Call, which parses its
// flags, buffers its streams, and checks the matching tool's grant before each kind of file access.
// The Calls of one script share a Script, which counts steps and memory and stages writes in one
// transaction. The package knows no shell syntax, and reaches files only through the workspace and Outside.
//
// A file may be overwritten only if the client has seen it. To know that, a stream carries the Version
// of the file whose text is passing through it, and the reply records the versions that reach it.
//
// The commands of a script never run at the same moment, so nothing here takes a lock. Only Fold
// reads in parallel, within one command.
package command

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Command is one name that a script can run.
type Command struct {
	Name string
	// Flags lists the flags that it takes; see Call.Parse. Without any, its arguments come as typed.
	Flags string
	// Usage is what help says of a command whose Flags do not tell.
	Usage string
	// ErrorStatus is its exit status after an error, if that is not 1. grep and diff, for example, keep 1
	// for "no match" and "files differ".
	ErrorStatus int
	// Shows marks a command whose output is the text of its input, so that a reader has seen the file.
	Shows bool
	// Needs names a tool without which the command is not granted at all.
	Needs string
	// Run does the work. A Failure is printed and sets the status; any other error ends the script.
	Run func(*Call) error
}

// Streams are a command's standard input, output and error. Stdin is nil where nothing feeds it.
type Streams struct {
	Stdin          *Reader
	Stdout, Stderr Sink
}

// Shell is what a command may ask of the shell that runs it.
type Shell interface {
	// Spawn runs another command in a folder, as xargs does, and gives its status.
	Spawn(argv []string, dir string, streams Streams) (int, error)
	// BrokenPipe reports whether the pipe that it writes to has long had no reader.
	BrokenPipe() bool
	// IsProgram reports whether a name is that of no built-in command, but may be a program's.
	IsProgram(name string) bool
	// Environ gives the exported variables as NAME=VALUE.
	Environ() []string
}

// Call is one run of one command.
type Call struct {
	*Script
	Streams
	Shell Shell
	Name  string
	// Args are the operands, once the flags are parsed.
	Args []string
	Flags
	// Dir is the current folder, from the root, or absolute if it lies outside the workspace.
	Dir string
	// Out buffers Stdout.
	Out    Writer
	Status int
	// KeepBytes is set, before its first read, by a command that works on bytes. Any other gets the text
	// of a UTF-16 file.
	KeepBytes bool

	command *Command
	argv    []string
	// flagWords are the flags as they were typed.
	flagWords []string
	started   time.Time
	held      int
	carried   *Version
	use       use
	// acted is set once it has read its standard input, written, or run another command.
	acted bool
}

// Failure is an error that a real command would print before it exits with Status.
type Failure struct {
	// Status is the command's ErrorStatus if zero.
	Status  int
	Message string
}

func (f *Failure) Error() string { return f.Message }

// Failf makes a Failure with the command's ErrorStatus.
func Failf(format string, args ...any) error { return &Failure{Message: fmt.Sprintf(format, args...)} }

// callBytes is charged for a running command's buffers and stack, which bounds how deeply commands nest.
const callBytes = 256 << 10

// argumentBytes is what the copies of one argument cost beyond its text.
const argumentBytes = 32

// Run runs a command to its end. The error, if any, ends the whole script.
func (c *Call) Run(command *Command) error {
	c.command, c.Name, c.Out.sink, c.started = command, command.Name, c.Stdout, time.Now()
	c.argv = append([]string{c.Name}, c.Args...)
	err := c.start()
	if failure, ok := errors.AsType[*Failure](err); ok {
		c.Warn("%s", failure.Message)
		c.Status, err = cmp.Or(failure.Status, c.Status), nil
	}
	c.carry(nil)
	c.Out.release()
	c.Release(c.held)
	if errors.Is(err, errHelped) {
		err = nil
	}
	err = cmp.Or(c.Err(), err)
	c.audit(err)
	return err
}

func (c *Call) start() error {
	size := callBytes
	for _, arg := range c.Args {
		size += argumentBytes + len(arg)
	}
	if !c.Step() || !c.Hold(size) {
		return c.Err()
	}
	if c.command.Needs != "" {
		if err := c.Use(c.command.Needs); err != nil {
			return err
		}
	}
	if c.command.Flags != "" {
		if err := c.Parse(c.command.Flags); err != nil {
			return err
		}
	}
	return c.command.Run(c)
}

// Warn prints an error message, sets the status to ErrorStatus, and lets the command go on.
func (c *Call) Warn(format string, args ...any) {
	c.Say(format, args...)
	c.Status = cmp.Or(c.command.ErrorStatus, 1)
}

// Say prints a remark on standard error, after the command's name.
func (c *Call) Say(format string, args ...any) {
	c.acted = true
	c.Out.Flush()
	if c.carried != nil {
		c.Stdout.Carry(nil) // the two streams may be one
		defer c.Stdout.Carry(c.carried)
	}
	_, _ = c.Stderr.Write([]byte(c.Name + ": " + fmt.Sprintf(format, args...) + "\n")) // nobody may be reading
}

// Stopped reports whether further work is of no use: the script has failed, or the reader has gone.
func (c *Call) Stopped() bool { return c.Out.closed || c.Err() != nil }

// Hold counts memory against the script until the command ends.
func (c *Call) Hold(bytes int) bool {
	c.held += bytes
	return c.Script.Hold(bytes)
}

// carry declares which file the output from here on shows.
func (c *Call) carry(version *Version) {
	if version != c.carried {
		c.Out.Flush()
		c.carried = version
		c.Stdout.Carry(version)
	}
}

// Show writes the text of one version of a file, or of none if version is nil.
func (c *Call) Show(content string, version *Version) {
	c.carry(version)
	c.Out.String(content)
	c.carry(nil)
}

// Scope gives the function that releases what the command holds from now on.
func (c *Call) Scope() (release func()) {
	before := c.held
	return func() {
		c.Release(c.held - before)
		c.held = before
	}
}

// Spawn runs another command with the same output and no input, and gives its status.
func (c *Call) Spawn(argv []string) (int, error) {
	c.acted = true
	c.Out.Flush()
	if c.Stopped() {
		return 0, c.Err()
	}
	status, err := c.Shell.Spawn(argv, c.Dir, Streams{Stdout: c.Stdout, Stderr: c.Stderr})
	c.Out.closed = c.Shell.BrokenPipe()
	return status, err
}

// Substitute gives argv with an item in each place of a placeholder.
func (c *Call) Substitute(argv []string, placeholder, item string) []string {
	filled, size := make([]string, len(argv)), 0
	for i, word := range argv {
		size += len(word) + strings.Count(word, placeholder)*len(item)
		if c.Fits("a command line", size) {
			filled[i] = strings.ReplaceAll(word, placeholder, item)
		}
	}
	return filled
}

// FullTime is how GNU's tools print a file's time.
const FullTime = "2006-01-02 15:04:05.000000000 -0700"
