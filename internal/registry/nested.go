package registry

import (
	"context"
	"encoding/json"
	"time"

	"paddock/internal/text"
	"paddock/internal/workspace"
)

// Tools lists the granted tools, for a script to offer as commands.
func (c *Call) Tools() []*Tool { return c.registry.Tools() }

// Known returns the named tool whether or not it is granted, or nil.
func (c *Call) Known(name string) *Tool { return c.registry.find(name) }

// Grants reports whether a tool is granted.
func (c *Call) Grants(tool string) bool {
	_, err := c.registry.Granted(tool)
	return err == nil
}

// Permit is asked before a command of a script does a tool's work by itself, as cat does that of
// fs_read and rm that of fs_delete. It answers as a direct call of the tool would.
func (c *Call) Permit(ctx context.Context, step Step) error {
	tool, err := c.registry.Granted(step.Tool)
	if err == nil {
		err = c.beforeTool(ctx, step.event())
	}
	if err != nil {
		return err
	}
	return c.consentToWorkOf(ctx, tool, step.Unstaged)
}

// Step is a command of a script that did a tool's work.
type Step struct {
	Command, Tool string
	Paths         []string
	Started       time.Time
	// Err is why it was refused, or nil.
	Err error
	// Argv and Dir are for hooks.
	Argv []string
	Dir  string
	// Unstaged is set if a program does the work, so that no commit will ask for consent.
	Unstaged bool
	// Line is a program's command line, for log_commands.
	Line string
}

func (s Step) event() hookEvent { return hookEvent{Tool: s.Tool, Argv: s.Argv, Cwd: s.Dir} }

// Record gives a step its own line in the audit log, and adds its paths to the script's.
func (c *Call) Record(ctx context.Context, step Step) {
	c.afterTool(ctx, step.event(), step.Err)
	if c.registry.audit.out == nil {
		return
	}
	var reply Reply
	if step.Err != nil {
		reply = failure(step.Err)
	}
	c.Touch(step.Paths...)
	logged := &Call{Session: c.Session, registry: c.registry, paths: step.Paths, via: step.Command}
	logged.LogCommand(step.Line)
	c.registry.audit.record(step.Tool, logged, step.Started, reply)
}

// NestedBudget lets a tool give a pipe all that it has.
const NestedBudget = 16 << 20

// Lean reports whether the client has been told to call most tools from sh.
func (c *Call) Lean() bool { return c.registry.options.Lean }

// Command is a call of a tool from inside a script.
type Command struct {
	Tool      *Tool
	Arguments json.RawMessage
	// View is the tree as the script sees it.
	View *workspace.Workspace
	// Budget is the reply's, unless the arguments give one.
	Budget int
}

// Nested calls a tool from inside a script. What the reply shows or writes comes back in versions, and
// not in the Session: the client may never see it. A tool that works on the connection's state is the
// exception, as it needs the Session itself.
func (c *Call) Nested(ctx context.Context, command Command) (reply Reply, versions map[string]text.Hash) {
	inner := &Call{Workspace: command.View, Session: c.Session, Alone: c.Alone, registry: c.registry, progress: c.progress, via: command.Tool.Name}
	if use := command.Tool.InScript; use != OwnChange && use != OnSession {
		inner.Session = NewSession()
		inner.Session.Caller, versions = c.Session.Caller, inner.Session.seen
	}
	reply = c.registry.dispatch(ctx, inner, command.Tool.Name, command.Arguments, command.Budget)
	c.Touch(inner.paths...)
	return reply, versions
}
