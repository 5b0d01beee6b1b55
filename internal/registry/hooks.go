package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/text"
)

// The moments at which a hook can run.
const (
	BeforeTool = "before_tool"
	AfterTool  = "after_tool"
	ShellParse = "shell_parse"
)

const (
	defaultHookTimeout = 10 * time.Second
	// maxHookOutput is over the size of a script, so that one cut here is refused as too long.
	maxHookOutput = 128 << 10
)

// Hook is one [[hooks]] table.
type Hook struct {
	On   string   `toml:"on"`
	Argv []string `toml:"argv"`
	// Tools, if set, are the only tools for which the hook runs.
	Tools   []string `toml:"tools"`
	Timeout string   `toml:"timeout"`
}

// Validate says what is wrong with a hook, and under which of its keys.
func (h Hook) Validate() (key string, err error) {
	_, timeoutErr := proc.ParseTimeout(h.Timeout, 0)
	switch {
	case h.On != BeforeTool && h.On != AfterTool && h.On != ShellParse:
		return "on", fmt.Errorf("must be %q, %q or %q, not %q", BeforeTool, AfterTool, ShellParse, h.On)
	case len(h.Argv) == 0 || h.Argv[0] == "":
		return "argv", errors.New("must name a program")
	case h.On == ShellParse && len(h.Tools) > 0 && !slices.Contains(h.Tools, "sh"):
		return "tools", errors.New(`must include "sh" or be left out, or a shell_parse hook would never run`)
	case timeoutErr != nil:
		return "timeout", timeoutErr
	}
	return "", nil
}

// Hooks runs the operator's programs around calls. They are the operator's own, so they run outside
// the sandbox.
type Hooks struct {
	List     []Hook
	Launcher *proc.Launcher
	Finder   *proc.Finder
	// Dir is where hooks start, and Env names the variables that they see besides the usual.
	Dir string
	Env []string
}

// hookEvent is what a hook reads on stdin.
type hookEvent struct {
	Version   int    `json:"version"`
	Event     string `json:"event"`
	Workspace string `json:"workspace"`
	Tool      string `json:"tool"`
	// Arguments are as the tool will see them, not as they were sent, so that no other spelling gets
	// past a hook.
	Arguments any `json:"arguments,omitempty"`
	// Argv is a command of a script, and Cwd its folder.
	Argv    []string `json:"argv,omitempty"`
	Cwd     string   `json:"cwd,omitempty"`
	Verdict string   `json:"verdict,omitempty"`
	Script  string   `json:"script,omitempty"`
	// Commands are those that Script spells out.
	Commands [][]string `json:"commands,omitempty"`
}

// check refuses a hook that could never run or never be heard, rather than leave a tool unguarded.
func (h Hooks) check(r *Registry) error {
	for _, hook := range h.List {
		if _, err := h.locate(hook); err != nil {
			return err
		}
		if err := r.checkNames("a hook's tools", hook.Tools); err != nil {
			return err
		}
	}
	return nil
}

func (h Hooks) locate(hook Hook) (string, error) {
	program, find := hook.Argv[0], proc.Executable
	if !filepath.IsAbs(program) {
		find = h.Finder.Find
	}
	if path, found := find(program); found {
		return path, nil
	}
	return "", fault.New(fault.Unavailable, "the %s hook %s is missing or not executable", hook.On, program).WithHint("the operator must mend [[hooks]] in the config")
}

func (h Hooks) matching(on, tool string) []Hook {
	return slices.DeleteFunc(slices.Clone(h.List), func(hook Hook) bool {
		return hook.On != on || len(hook.Tools) > 0 && !slices.Contains(hook.Tools, tool)
	})
}

// runHook runs one hook and gives its stdout. Anything but a timely exit with 0 is an error.
func (c *Call) runHook(ctx context.Context, hook Hook, event hookEvent) (string, error) {
	hooks := c.registry.options.Hooks
	program, err := hooks.locate(hook)
	if err != nil {
		return "", err
	}
	event.Version, event.Event, event.Workspace = 1, hook.On, c.Workspace.Root()
	var input strings.Builder
	encoder := json.NewEncoder(&input)
	encoder.SetEscapeHTML(false) // a hook may well be a grep for "&&"
	if err := encoder.Encode(event); err != nil {
		return "", err
	}
	timeout, _ := proc.ParseTimeout(hook.Timeout, defaultHookTimeout) // checked when the config was read
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stdout, stderr hookOutput
	status, err := hooks.Launcher.Run(limited, proc.Command{
		Path: program, Args: hook.Argv[1:], Dir: hooks.Dir, Env: hooks.Finder.Environment(hooks.Env...),
		Input: []byte(input.String()), Stdout: &stdout, Stderr: &stderr,
	})
	var failure string
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		failure = "did not answer within " + timeout.String()
	case err != nil:
		failure = "failed: " + fault.From(err).Message
	case status != 0:
		failure = fmt.Sprintf("exited with %d", status)
		if reason := cmp.Or(stderr.line(), stdout.line()); reason != "" {
			failure += ": " + reason
		}
	default:
		return string(stdout), nil
	}
	return "", fault.New(fault.Denied, "the operator's %s hook %s", hook.On, failure).WithHint("this is the operator's policy; do not try to get round it")
}

// hookOutput keeps the start of a stream.
type hookOutput []byte

func (o *hookOutput) Write(p []byte) (int, error) {
	*o = append(*o, p[:min(len(p), maxHookOutput-len(*o))]...)
	return len(p), nil
}

func (o hookOutput) line() string {
	return text.Clip(strings.Join(strings.Fields(string(o)), " "), 1000)
}

// beforeTool asks each hook in turn, and the first refusal stands.
func (c *Call) beforeTool(ctx context.Context, event hookEvent) error {
	for _, hook := range c.registry.options.Hooks.matching(BeforeTool, event.Tool) {
		if _, err := c.runHook(ctx, hook, event); err != nil {
			return err
		}
	}
	return nil
}

// afterTool tells each hook how a tool ended, even if the call was cancelled. What is done is done,
// so a hook's failure is only reported.
func (c *Call) afterTool(ctx context.Context, event hookEvent, outcome error) {
	event.Verdict = "ok"
	if outcome != nil {
		event.Verdict = string(fault.From(outcome).Code)
	}
	for _, hook := range c.registry.options.Hooks.matching(AfterTool, event.Tool) {
		if _, err := c.runHook(context.WithoutCancel(ctx), hook, event); err != nil {
			c.mu.Lock()
			c.hookFailure = fault.From(err).Message
			c.mu.Unlock()
		}
	}
}
