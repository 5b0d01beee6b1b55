package shell

import (
	"path"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/shell/command"
	"paddock/internal/shell/grammar"
	"paddock/internal/text"
)

// toolCommand makes a command of a tool.
func (sh *shell) toolCommand(tool *registry.Tool) (*command.Command, error) {
	sh.namedTool = true
	if tool.InScript == registry.Interpreter {
		return nil, grammar.UnknownCommand(tool.Name)
	}
	if !sh.Host.Grants(tool.Name) {
		return nil, sh.Host.Permit(sh.Ctx, registry.Step{Tool: tool.Name})
	}
	return &command.Command{Name: tool.Name, Run: func(c *command.Call) error { return runTool(c, tool) }}, nil
}

func runTool(c *command.Call, tool *registry.Tool) error {
	if slices.Equal(c.Args, []string{"--help"}) {
		c.Out.Line(tool.Help())
		return nil
	}
	// Where the command stands in for a direct call, it pages and fits its reply as that would. A pipe gets all.
	_, toReply := c.Stdout.(*Output)
	direct := toReply && c.Host.Lean()
	arguments, err := tool.Arguments(c.Args, func(name string) string {
		if c.Dir == "." {
			return name
		}
		return path.Clean(c.Locate(name))
	}, !direct && tool.InScript != registry.OwnChange)
	if err != nil {
		return err
	}
	call := registry.Command{Tool: tool, Arguments: arguments, Budget: registry.NestedBudget}
	if direct || tool.Runs {
		call.Budget = c.Host.Budget
	}
	reply, versions, err := callTool(c, call)
	if err != nil {
		return err
	}
	if reply.Err != nil {
		return toolError(c, tool, reply.Err)
	}
	for _, note := range reply.Notes {
		switch {
		case strings.HasPrefix(note, "cut: ") && len(reply.Body) > registry.NestedBudget/2:
			return fault.New(fault.TooLarge, "the reply of %s is too large for a pipe", tool.Name).WithHint("ask for less; cat, rg and git stream")
		case call.Budget < registry.NestedBudget:
			c.WholeNote(tool.Name + ": " + note)
		default:
			c.Note("%s: %s", tool.Name, note)
		}
	}
	var shown *command.Version
	for rel, hash := range versions {
		switch {
		case tool.Writes:
			c.Own(rel, hash)
		case len(versions) == 1: // of several, there is no telling which reach the reply
			shown = &command.Version{Path: rel, Hash: hash}
		}
	}
	if exiting, ok := reply.Result.(registry.Exiting); ok {
		c.Status = exiting.Status()
	}
	c.Wrote = c.Wrote || tool.Writes && len(c.Tx.Preview().Files) > 0
	c.Hold(len(reply.Body))
	c.Show(reply.Body, shown)
	return nil
}

// callTool calls a tool on the tree that it needs.
func callTool(c *command.Call, call registry.Command) (reply registry.Reply, versions map[string]text.Hash, err error) {
	if call.Tool.InScript == registry.OnDisk && c.Wrote {
		if _, err := c.Land(); err != nil {
			return reply, nil, err
		}
	}
	switch use := call.Tool.InScript; {
	case use == registry.OwnChange:
		call.View = c.Host.Workspace
		err = c.RunApart(call.Tool.Name, func() bool {
			reply, _ = c.Host.Nested(c.Ctx, call)
			return reply.Err == nil || call.Tool.Runs && (reply.Err.Code == fault.Timeout || reply.Err.Code == fault.Internal) // its program may have run
		})
		return reply, nil, err
	case use == registry.OnSession, use == registry.OnDisk && !call.Tool.Writes:
		call.View = c.Tx.View().OnDisk()
	default:
		call.View = c.Tx.View()
	}
	reply, versions = c.Host.Nested(c.Ctx, call)
	return reply, versions, nil
}

// toolError turns a reading tool's ordinary failure into a message and status 1. A failed write aborts
// the script, so that the other writes are not committed without it.
func toolError(c *command.Call, tool *registry.Tool, err *fault.Error) error {
	survivable := []fault.Code{fault.NotFound, fault.NotText, fault.NoMatch, fault.Ambiguous, fault.Denied, fault.OutsideWorkspace, fault.Unsupported, fault.Unavailable}
	if tool.Writes || !slices.Contains(survivable, err.Code) {
		return err.About(tool.Name)
	}
	c.Reason(err)
	return command.Failf("%s", strings.TrimSuffix(err.Text(), "\n"))
}
