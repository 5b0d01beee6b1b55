package shell

import (
	"maps"
	"slices"
	"strings"

	"paddock/internal/shell/command"
	"paddock/internal/shell/files"
	"paddock/internal/shell/filters"
	"paddock/internal/shell/git"
	"paddock/internal/shell/grep"
	"paddock/internal/shell/jq"
	"paddock/internal/shell/sed"
	"paddock/internal/text"
)

// commands is every command but the tools, by name.
var commands = byName(builtins(), filters.Commands(), files.Commands(), grep.Commands(),
	[]*command.Command{sed.Command, jq.Command, git.Command})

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
	if tool := sh.Host.Known(name); tool != nil {
		return sh.toolCommand(tool)
	}
	return nil, unknownCommand(name)
}

// alternatives says what to use for the programs that agents reach for most. Each key lists names.
var alternatives = map[string]string{
	"awk gawk mawk":           "use cut -d -f, sed -n, grep -o, sort | uniq -c, or while read -r a b; do …; done",
	"exec eval source .":      "write the commands in the script itself",
	"bash sh zsh dash":        "write the commands in the script itself; for one run per file, use | while read -r f; do …; done",
	"tree":                    "use fs_list --depth N, or find",
	"less more bat vi vim":    "use cat, head or sed -n 'A,Bp'",
	"fd locate":               "use find, or rg --files -g GLOB",
	"ag ack":                  "use rg or grep -r",
	"file":                    "use fs_stat PATH",
	"expr bc":                 "use $((…))",
	"column fold fmt":         "use printf or paste",
	"patch":                   "use fs_patch or sed -i",
	"cmp":                     "use diff -q",
	"md5sum shasum sha1sum":   "use sha256sum",
	"chmod chown ln":          "ask the user to do this",
	"sleep timeout wait date": "leave it out: there is no clock and no other process",
	"curl wget ssh nc":        "there is no network; ask the user for what you need",
}

func unknownCommand(name string) error {
	instead := "no program can be started from sh: help lists its commands, and run_script or run_command, if granted, start programs"
	for names, alternative := range alternatives {
		if slices.Contains(strings.Fields(names), name) {
			instead = alternative + "; help lists the commands"
		}
	}
	return command.Unsupported("the command "+text.QuotePath(text.Clip(name, 60)), instead)
}

// available reports whether a name is a command that this script could run.
func (sh *shell) available(name string) bool {
	found, err := sh.find(name)
	return err == nil && (found.Needs == "" || sh.Host.Grants(found.Needs))
}

func whichBuiltin(sh *shell, c *command.Call) error {
	if c.Name == "command" && !c.Has("v") && len(c.Args) > 0 {
		status, err := sh.run(c.Args, c.Streams)
		c.Status = status
		return err
	}
	for _, name := range c.Args {
		if sh.available(name) {
			c.Out.Line(name)
		} else {
			c.Status = 1
			c.Note("%s is not a command of sh, which starts no program; workspace_info lists those on the host", text.QuotePath(name))
		}
	}
	return nil
}

func helpBuiltin(sh *shell, c *command.Call) error {
	for _, name := range c.Args {
		found, err := sh.find(name)
		switch tool := sh.Host.Known(name); {
		case err != nil:
			return err
		case tool != nil:
			c.Out.Line(tool.Usage() + "\n" + tool.Description)
		case found.Usage != "":
			c.Out.Line(found.Usage)
		default:
			c.Out.Line(name + " takes " + command.DescribeFlags(found.Flags))
		}
	}
	if len(c.Args) > 0 {
		return nil
	}
	var tools []string
	for _, tool := range sh.Host.Tools() {
		tools = append(tools, tool.Name)
	}
	offered := func(names []string) string {
		return strings.Join(slices.DeleteFunc(names, func(name string) bool { return !sh.available(name) }), " ")
	}
	c.Out.Line("commands: " + offered(slices.Sorted(maps.Keys(sh.commands))))
	c.Out.Line("tools, as NAME --argument VALUE: " + offered(tools))
	c.Out.Line("language: bash, without &, exec, eval, source, functions and <(…)")
	c.Out.Line("help NAME lists the flags of one")
	return nil
}
