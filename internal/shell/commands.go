package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/registry"
	"paddock/internal/shell/command"
	"paddock/internal/shell/files"
	"paddock/internal/shell/filters"
	"paddock/internal/shell/git"
	"paddock/internal/shell/grammar"
	"paddock/internal/shell/grep"
	"paddock/internal/shell/jq"
	"paddock/internal/shell/sed"
	"paddock/internal/text"
)

// The commands but the tools, by name.
var (
	// standIns do the work of a program of the same name.
	standIns = byName(filters.Commands(), files.Commands(), grep.Commands(), []*command.Command{sed.Command, jq.Command, git.Command})
	commands = byName(builtins(), slices.Collect(maps.Values(standIns)))
	// commandsWithPrograms is for a script that may start programs.
	commandsWithPrograms = byName(programBuiltins(), slices.Collect(maps.Values(commands)))
)

func byName(lists ...[]*command.Command) map[string]*command.Command {
	table := map[string]*command.Command{}
	for _, each := range slices.Concat(lists...) {
		table[each.Name] = each
	}
	return table
}

// Commands names every command but the tools, sorted.
func Commands() []string { return slices.Sorted(maps.Keys(commands)) }

func (sh *shell) find(name string) (*command.Command, error) {
	if found := sh.commands[name]; found != nil {
		return found, nil
	}
	if tool := sh.Host.Known(name); tool != nil && (tool.InScript != registry.Interpreter || sh.programs == nil) {
		return sh.toolCommand(tool)
	}
	if sh.programs != nil && !grammar.OnlyInBash(name) {
		return launcher{sh}.program(name), nil
	}
	return nil, grammar.UnknownCommand(name)
}

// available reports whether a name is a command that this script could run.
func (sh *shell) available(name string) bool {
	found, err := sh.find(name)
	return err == nil && (found.Needs == "" || sh.Host.Grants(found.Needs))
}

func whichBuiltin(sh *shell, c *command.Call) error {
	if c.Name == "command" && !c.Has("v") && len(c.Args) > 0 {
		defer func(functions map[string]*syntax.FuncDecl) { sh.functions = functions }(sh.functions)
		sh.functions = nil
		status, err := sh.run(c.Args, c.Streams)
		c.Status = status
		return err
	}
	for _, name := range c.Args {
		if sh.programs != nil {
			locateCommand(sh, c, name)
		} else if sh.available(name) {
			c.Out.Line(name)
		} else {
			c.Status = 1
			c.Note("%s is not a command of sh, which starts no program; workspace_info lists those on the host", text.QuotePath(name))
		}
	}
	return nil
}

// locateCommand is which where programs can start.
func locateCommand(sh *shell, c *command.Call, name string) {
	where, found := sh.programs.Find([]string{name}, sh.dir, launcher{sh}.changed())
	if !found && (sh.functions[name] != nil || !sh.IsProgram(name) && sh.available(name)) {
		where, found = name, true
	}
	switch {
	case !found && c.Name == "type":
		c.Warn("%s: not found", name)
	case !found:
		c.Status = 1
	case c.Name == "type" && where != name:
		c.Out.Line(name + " is " + where)
	default:
		c.Out.Line(where)
	}
}

func helpBuiltin(sh *shell, c *command.Call) error {
	for _, name := range c.Args {
		found, err := sh.find(name)
		switch tool := sh.Host.Known(name); {
		case err != nil:
			return err
		case sh.IsProgram(name):
			c.Out.Line(name + " is not built in, so it runs as a program; try " + name + " --help")
		case tool != nil:
			c.Out.Line(tool.Help())
		case found.Usage != "":
			c.Out.Line(found.Usage)
		default:
			c.Out.Line(name + " takes " + command.DescribeFlags(found.Flags))
		}
	}
	if len(c.Args) > 0 {
		return nil
	}
	offered := slices.DeleteFunc(slices.Sorted(maps.Keys(sh.commands)), func(name string) bool { return !sh.available(name) })
	c.Out.Line("commands: " + strings.Join(offered, " "))
	c.Out.String("tools, as NAME --argument VALUE:")
	for _, tool := range sh.Host.Tools() {
		switch {
		case tool.InScript == registry.Interpreter:
		case sh.Host.Lean(): // the client has not been told what they are for
			c.Out.String("\n  " + tool.Name + ": " + tool.Title)
		default:
			c.Out.String(" " + tool.Name)
		}
	}
	c.Out.Byte('\n')
	if sh.programs != nil {
		c.Out.Line("language: bash; any other command runs as a program in the sandbox")
	} else {
		c.Out.Line("language: bash, without &, exec, eval, source, functions and <(…)")
	}
	c.Out.Line("help NAME lists the flags of one")
	return nil
}
