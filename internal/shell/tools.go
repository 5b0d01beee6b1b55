package shell

import (
	"path"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/shell/command"
	"paddock/internal/shell/grammar"
)

// toolCommand makes a command of a tool, unless what the tool does cannot be staged.
func (sh *shell) toolCommand(tool *registry.Tool) (*command.Command, error) {
	sh.namedTool = true
	switch tool.InScript {
	case registry.Interpreter:
		return nil, grammar.UnknownCommand(tool.Name)
	case registry.NotInScripts:
		return nil, command.Unsupported(tool.Name+" inside a script", "call it as a tool of its own: what it does cannot be staged")
	}
	if !sh.Host.Grants(tool.Name) {
		return nil, sh.Host.Permit(sh.Ctx, registry.Step{Tool: tool.Name})
	}
	return &command.Command{Name: tool.Name, Run: func(c *command.Call) error { return runTool(c, tool) }}, nil
}

func runTool(c *command.Call, tool *registry.Tool) error {
	if slices.Equal(c.Args, []string{"--help"}) {
		c.Out.Line(tool.Usage() + "\n" + tool.Description)
		return nil
	}
	arguments, err := tool.Arguments(c.Args, func(name string) string {
		if c.Dir == "." {
			return name
		}
		return path.Clean(c.Locate(name))
	})
	if err != nil {
		return err
	}
	if tool.InScript == registry.OnDisk && c.Wrote {
		if _, err := c.Land(); err != nil {
			return err
		}
	}
	view := c.Tx.View()
	if tool.InScript == registry.OnDisk {
		view = view.OnDisk()
	}
	reply, versions := c.Host.Nested(c.Ctx, view, tool.Name, arguments)
	if reply.Err != nil {
		return toolError(c, tool, reply.Err)
	}
	for _, note := range reply.Notes {
		if strings.HasPrefix(note, "cut: ") && len(reply.Body) > registry.NestedBudget/2 {
			return fault.New(fault.TooLarge, "the reply of %s is too large for a pipe", tool.Name).WithHint("ask for less; cat, rg and git stream")
		}
		c.Note("%s: %s", tool.Name, note)
	}
	var shown *command.Version
	for rel, hash := range versions {
		if tool.Writes {
			c.Own(rel, hash)
		} else if len(versions) == 1 { // of several, there is no telling which reach the reply
			shown = &command.Version{Path: rel, Hash: hash}
		}
	}
	c.Wrote = c.Wrote || tool.Writes && len(c.Tx.Preview().Files) > 0
	c.Hold(len(reply.Body))
	c.Show(reply.Body, shown)
	return nil
}

// toolError turns a reading tool's ordinary failure into a message and status 1. A failed write aborts
// the script, so that the other writes are not committed without it.
func toolError(c *command.Call, tool *registry.Tool, err *fault.Error) error {
	survivable := []fault.Code{fault.NotFound, fault.NotText, fault.NoMatch, fault.Ambiguous, fault.Denied, fault.OutsideWorkspace}
	if tool.Writes || !slices.Contains(survivable, err.Code) {
		return err.About(tool.Name)
	}
	c.Reason(err)
	return command.Failf("%s", strings.TrimSuffix(err.Text(), "\n"))
}
