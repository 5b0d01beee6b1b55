package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"paddock/internal/config"
	"paddock/internal/registry"
	"paddock/internal/sandbox"
)

// commandLine is what the operator typed. A zero field is a flag that was not given.
type commandLine struct {
	command  string
	operands []string
	format   string

	workspace   string
	allowCwd    bool
	profile     string
	toolset     string
	allowRun    *bool
	hosts       []string
	configFile  string
	stateDir    string
	auditLog    string
	gitDirs     []string
	maxOutput   int
	outputLimit int
	structured  *bool

	// workspaces is every --workspace, for serve. Other commands take the last.
	workspaces []string
	remote     remoteFlags
}

// flags declares every flag once, for parsing and for help.
func (line *commandLine) flags() *flag.FlagSet {
	set := flag.NewFlagSet("paddock", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	path := func(into *string, name, usage string) {
		set.Func(name, usage, func(value string) (err error) {
			if value == "" { // often an unset variable, which must not come to mean the working folder
				return errors.New("it is empty")
			}
			*into, err = config.Absolute("", value)
			if into == &line.workspace {
				line.workspaces = append(line.workspaces, *into)
			}
			return err
		})
	}
	path(&line.workspace, "workspace", "the `DIR` that tools may reach; serve takes several")
	path(&line.configFile, "config", "a TOML `FILE` of settings; flags win over it")
	path(&line.stateDir, "state-dir", "the `DIR` for Paddock's own state")
	path(&line.auditLog, "audit-log", "append a JSON line to `FILE` for each call")
	set.Func("git-dir", "a `DIR` that the workspace's .git may lead to or borrow from; may be repeated", func(value string) error {
		if value == "" {
			return errors.New("it is empty")
		}
		dir, err := config.Absolute("", value)
		line.gitDirs = append(line.gitDirs, dir)
		return err
	})
	set.BoolVar(&line.allowCwd, "allow-cwd", false, "take the working folder if no workspace is named")
	set.Func("security-profile", "`NAME` is read-only (the default) or trusted, which can write", func(value string) error {
		if value == "default" { // a bundle cannot leave an argument out
			line.profile = ""
			return nil
		}
		line.profile = value
		return config.CheckProfile(value)
	})
	set.Func("toolset", "`NAME` is full (the default) or lean, which lists a few tools and leaves the rest to sh", func(value string) error {
		line.toolset = value
		return config.CheckToolset(value)
	})
	set.BoolFunc("allow-run", "let the agent run any program in the sandbox; implies the trusted profile", func(value string) error {
		on, err := strconv.ParseBool(value)
		line.allowRun = &on
		return err
	})
	set.Func("allow-network", "let programs reach `HOST`: example.com, *.example.com, host:port, or packages for your registries; may be repeated", func(value string) error {
		// A bundle has one field for the whole list, and cannot leave an empty one out.
		hosts := strings.Fields(strings.ReplaceAll(value, ",", " "))
		line.hosts = append(line.hosts, hosts...)
		return sandbox.CheckHosts(hosts)
	})
	size := func(into *int, name, usage string) {
		set.Func(name, usage, func(value string) (err error) {
			*into, err = strconv.Atoi(value)
			if err != nil {
				return errors.New("must be a number of bytes")
			}
			return config.CheckMaxOutput(*into)
		})
	}
	size(&line.maxOutput, "max-output", fmt.Sprintf("the default size of a reply in `BYTES` (%d)", registry.DefaultBudget))
	size(&line.outputLimit, "output-limit", "the size in `BYTES` that no reply may pass, for a host that cuts long ones")
	set.BoolFunc("structured", "add output schemas and structuredContent", func(value string) error {
		on, err := strconv.ParseBool(value)
		line.structured = &on
		return err
	})
	line.remote.declare(set)
	return set
}

// parseCommandLine takes flags before, between and after the operands.
func parseCommandLine(args []string) (*commandLine, error) {
	line := &commandLine{}
	set := line.flags()
	asJSON, asMarkdown, showVersion := set.Bool("json", false, ""), set.Bool("markdown", false, ""), set.Bool("version", false, "")
	var words []string
	for {
		if err := set.Parse(args); errors.Is(err, flag.ErrHelp) {
			return &commandLine{command: "help"}, nil
		} else if err != nil {
			spell := strings.NewReplacer(": -", ": --", "for flag -", "for --", "for -", "for --")
			return nil, fmt.Errorf("%s; `paddock help` lists the flags", spell.Replace(err.Error()))
		}
		if set.NArg() == 0 {
			break
		}
		words, args = append(words, set.Arg(0)), set.Args()[1:]
	}
	if len(words) > 0 {
		line.command, line.operands = words[0], words[1:]
	}
	switch {
	case *showVersion:
		return &commandLine{command: "version"}, nil
	case *asJSON && *asMarkdown:
		return nil, errors.New("--json and --markdown exclude each other")
	case *asJSON:
		line.format = "json"
	case *asMarkdown:
		line.format = "markdown"
	}
	return line, line.remote.check(words)
}

// serverArgs writes the flags again for a host, which starts the server in some other folder.
func (line *commandLine) serverArgs(root string) []string {
	args := []string{"--workspace", root}
	for _, pair := range [][2]string{
		{"--security-profile", line.profile}, {"--toolset", line.toolset}, {"--config", line.configFile},
		{"--state-dir", line.stateDir}, {"--audit-log", line.auditLog},
	} {
		if pair[1] != "" {
			args = append(args, pair[:]...)
		}
	}
	if line.allowRun != nil {
		args = append(args, strings.TrimSuffix(fmt.Sprint("--allow-run=", *line.allowRun), "=true"))
	}
	for _, host := range line.hosts {
		args = append(args, "--allow-network", host)
	}
	for _, dir := range line.gitDirs {
		args = append(args, "--git-dir", dir)
	}
	if line.maxOutput != 0 {
		args = append(args, "--max-output", strconv.Itoa(line.maxOutput))
	}
	if line.outputLimit != 0 {
		args = append(args, "--output-limit", strconv.Itoa(line.outputLimit))
	}
	if line.structured != nil {
		args = append(args, strings.TrimSuffix(fmt.Sprint("--structured=", *line.structured), "=true"))
	}
	return args
}

// table lays out rows whose cells are parted by tabs.
func table(rows []string) string {
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(columns, strings.Join(rows, "\n")+"\n") // a Builder takes every write
	_ = columns.Flush()
	return out.String()
}

func printHelp(context.Context, *commandLine) error {
	rows := []string{"Paddock gives a coding agent a repository, over MCP, without a shell.", "", "Usage:"}
	for _, command := range commands() {
		usage := command.usage()
		if len(command.formats) > 0 {
			usage += " [--" + strings.Join(command.formats, "|--") + "]"
		}
		rows = append(rows, "  "+usage+"\t"+command.summary)
	}
	rows = append(rows, "", "Flags, before or after the operands:")
	new(commandLine).flags().VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		rows = append(rows, "  --"+f.Name+" "+value+"\t"+usage)
	})
	return emit(table(append(rows, "",
		"The workspace comes from --workspace, else "+strings.Join(rootVariables(), ", else ")+", else --allow-cwd.",
		"Exit status: 0, 1 for a tool's error, 2 for wrong usage or config.")))
}
