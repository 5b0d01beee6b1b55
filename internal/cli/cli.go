// Package cli owns the command line: flags, sub-commands, signals and exit statuses. It builds
// everything below it from what the operator granted, and holds no tool's logic.
//
// Main parses the flags and picks a sub-command. settings lays the flags over the config file, and open
// builds the workspace, the catalogue and the registry from them. The sub-command then hands the
// registry to a front, or calls it directly.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"paddock/internal/fault"
)

// The exit statuses.
const (
	statusOK     = 0
	statusFailed = 1
	statusUsage  = 2
)

// exit is an outcome that has been reported already, so that only its status is left to give.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

type command struct {
	name     string
	operands string
	// most is how many operands it takes.
	most    int
	summary string
	// formats are the output flags that it takes.
	formats []string
	run     func(ctx context.Context, line *commandLine) error
}

func commands() []command {
	return []command{
		{"", "", 0, "serve MCP on stdio", nil, serveStdio},
		{"call", "TOOL [JSON]", 2, "run one tool and print its text; - reads the JSON from stdin", []string{"json"}, call},
		{"tools", "[TOOL]", 1, "list the granted tools, or one tool's arguments", []string{"json", "markdown"}, listTools},
		{"doctor", "", 0, "say what works here, and how to mend the rest", nil, doctor},
		{"host-config", "HOST", 1, "print or write the entry for " + hostNames(), nil, hostConfig},
		{"serve", "", 0, "serve MCP over HTTP, to the clients that you approve", nil, serveHTTP},
		{"auth", "init|list|revoke [ID]", 2, "set the password that approves them; list or end their grants", nil, manageAuth},
		{"version", "", 0, "print the version", nil, printVersion},
		{"help", "", 1, "print this text", nil, printHelp},
	}
}

// Main runs a command line, without the program's name, and returns the exit status.
func Main(args []string) int {
	paceCollector()
	log.SetFlags(0)
	log.SetPrefix("paddock: ")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	err := run(ctx, args)
	if err == nil {
		return statusOK
	}
	if status, ok := errors.AsType[exit](err); ok {
		return int(status)
	}
	log.Print(describe(err))
	return statusUsage
}

func run(ctx context.Context, args []string) error {
	line, err := parseCommandLine(args)
	if err != nil {
		return err
	}
	all := commands()
	at := slices.IndexFunc(all, func(c command) bool { return c.name == line.command })
	if at < 0 {
		if info, err := os.Stat(line.command); err == nil && info.IsDir() {
			return fmt.Errorf("%q is a folder, not a command; to serve it, write --workspace before it", line.command)
		}
		return fmt.Errorf("unknown command %q; `paddock help` lists them", line.command)
	}
	command := all[at]
	if len(line.operands) > command.most {
		return fmt.Errorf("unexpected %q; usage: %s (quote what holds a space)", line.operands[command.most], command.usage())
	}
	if line.format != "" && !slices.Contains(command.formats, line.format) {
		return fmt.Errorf("--%s does not apply to `%s`", line.format, command.usage())
	}
	return command.run(ctx, line)
}

func (c command) usage() string {
	return strings.Join(strings.Fields("paddock "+c.name+" "+c.operands), " ")
}

// describe words an error for the operator, who has no use for its code.
func describe(err error) string {
	coded, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return err.Error()
	}
	if coded.Hint == fault.New(coded.Code, "").Hint { // a code's general hint is written for the model
		return coded.Message
	}
	return coded.Message + "; " + coded.Hint
}

// emit prints a command's whole output. Output that was lost is a failure.
func emit(output string) error {
	if _, err := os.Stdout.WriteString(output); err != nil {
		log.Print(err)
		return exit(statusFailed)
	}
	return nil
}

func printVersion(context.Context, *commandLine) error {
	return emit(versionLine() + "\n")
}

func versionLine() string {
	return fmt.Sprintf("paddock %s (%s, %s/%s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// release is set by the linker in a build for distribution.
var release string

// version is the release's, or else what go build stamped from the tag or the commit.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "0.0.0-dev"
}
