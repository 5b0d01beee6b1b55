package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/secret/mask"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// The limits of a call.
const (
	DefaultBudget   = 24 << 10
	MaxBudget       = 1 << 20
	DefaultDeadline = 45 * time.Second
)

// Options is what the operator grants.
type Options struct {
	Workspace *workspace.Workspace
	Trusted   bool
	// Disabled names tools to leave out.
	Disabled []string
	// Lean lists only the tools that are marked so. All that are granted can still be called.
	Lean bool
	// Confirm names tools that need a person's consent.
	Confirm []string
	// Budget is the default size of a reply in bytes; zero means DefaultBudget.
	Budget int
	// Limit, if set, is the most of a reply that the host shows. No tool, max_bytes or closing line passes it.
	Limit int
	// Deadline bounds a call; zero means DefaultDeadline.
	Deadline time.Duration
	// Audit, if set, gets one JSON line for each call.
	Audit io.Writer
	// LogCommands adds scripts and command lines to those lines.
	LogCommands bool
	Hooks       Hooks
	// Current, if set, gives the registry that serves a call: this one, or its successor once the
	// workspace's folder has been replaced. The call ends with release.
	Current func(ctx context.Context) (current *Registry, release func(), err error)
}

// Registry holds the catalogue and dispatches calls. It is safe for concurrent use.
type Registry struct {
	options   Options
	all       []*Tool
	audit     auditLog
	questions questions
}

// Open builds the registry from every tool there is, granted or not.
func Open(tools []*Tool, options Options) (*Registry, error) {
	options.Budget = cmp.Or(options.Budget, DefaultBudget)
	options.Deadline = cmp.Or(options.Deadline, DefaultDeadline)
	r := &Registry{options: options, all: tools, audit: auditLog{out: options.Audit}}
	if err := cmp.Or(r.checkNames("disable_tools", options.Disabled), r.checkNames("confirm_tools", options.Confirm)); err != nil {
		return nil, err
	}
	if options.Lean && slices.ContainsFunc(tools, func(t *Tool) bool { return t.InScript == Interpreter && r.refusal(t) != nil }) {
		return nil, fault.New(fault.InvalidArgument, "the lean toolset reaches most tools through sh, which disable_tools turns off").
			WithHint("drop one of the two")
	}
	return r, options.Hooks.check(r)
}

func (r *Registry) checkNames(setting string, names []string) error {
	for _, name := range names {
		if r.find(name) == nil {
			return fault.New(fault.InvalidArgument, "%s names %q, which is not a tool", setting, name).
				WithHint("the tools are: %s", toolNames(r.all))
		}
	}
	return nil
}

// Tools lists the granted tools, in the catalogue's order.
func (r *Registry) Tools() []*Tool {
	return slices.DeleteFunc(slices.Clone(r.all), func(t *Tool) bool { return r.refusal(t) != nil })
}

// Listed gives the tools that a client is told of.
func (r *Registry) Listed() []*Tool {
	return slices.DeleteFunc(r.Tools(), func(t *Tool) bool { return r.options.Lean && !t.Lean })
}

// Lean reports whether most tools are left out of the list, to be called from sh.
func (r *Registry) Lean() bool { return r.options.Lean }

// Granted returns the named tool, or the reason why it cannot be called.
func (r *Registry) Granted(name string) (*Tool, error) {
	tool := r.find(name)
	if tool == nil {
		return nil, fault.New(fault.NotFound, "there is no tool %q", text.Clip(name, 60)).
			WithHint("the tools are: %s", toolNames(r.Tools()))
	}
	return tool, r.refusal(tool)
}

func (r *Registry) find(name string) *Tool {
	if at := slices.IndexFunc(r.all, func(t *Tool) bool { return t.Name == name }); at >= 0 {
		return r.all[at]
	}
	return nil
}

func (r *Registry) refusal(tool *Tool) error {
	switch {
	case slices.Contains(r.options.Disabled, tool.Name):
		return fault.New(fault.Unavailable, "%s is turned off by disable_tools", tool.Name).
			WithHint("only the operator can turn it on, in the config file")
	case tool.Writes && !r.options.Trusted:
		return fault.New(fault.Unavailable, "%s is not granted in the read-only profile", tool.Name).
			WithHint("the operator can start Paddock with --security-profile trusted")
	case tool.Needs != "":
		return fault.New(fault.Unavailable, "%s needs %s in the config", tool.Name, tool.Needs).
			WithHint("only the operator can add that, or start Paddock with --allow-run so that sh runs programs")
	}
	return nil
}

func toolNames(tools []*Tool) string {
	list := make([]string, len(tools))
	for i, tool := range tools {
		list[i] = tool.Name
	}
	return strings.Join(list, ", ")
}

// Request is one call as a front received it.
type Request struct {
	Tool      string
	Arguments json.RawMessage
	// Session is the connection's state. Without one, the call stands alone.
	Session *Session
	// Progress, if set, hears from a long call, from one goroutine at a time and never after Call
	// has returned.
	Progress func(message string)
	// Ask is nil if the client cannot ask a person.
	Ask Ask
}

// Call runs one tool. Every failure, a panic included, comes back inside the Reply.
func (r *Registry) Call(ctx context.Context, request Request) Reply {
	if r.options.Current == nil {
		return r.serve(ctx, request)
	}
	started := time.Now()
	current, release, err := r.options.Current(ctx)
	if err != nil {
		reply := failure(err)
		r.audit.record(request.Tool, &Call{Session: cmp.Or(request.Session, NewSession())}, started, reply)
		return reply
	}
	defer release()
	return current.serve(ctx, request)
}

func (r *Registry) serve(ctx context.Context, request Request) Reply {
	ctx, cancel := r.bound(ctx, request)
	defer cancel()
	call := &Call{Workspace: r.options.Workspace, Session: request.Session, registry: r}
	if call.Session == nil {
		call.Session, call.Alone = NewSession(), true
	}
	if request.Progress != nil {
		call.progress = startProgress(request.Progress, func(elapsed time.Duration) string {
			return fmt.Sprintf("%s has run for %.0f s", request.Tool, elapsed.Seconds())
		})
		defer call.progress.stop()
	}
	return r.options.fit(r.dispatch(ctx, call, request.Tool, request.Arguments, r.options.Budget))
}

func (r *Registry) dispatch(ctx context.Context, call *Call, name string, arguments json.RawMessage, budget int) Reply {
	started := time.Now()
	call.tool = name
	reply, err := r.run(ctx, call, name, arguments, budget)
	if err != nil {
		reply = failure(err)
	}
	r.audit.record(name, call, started, reply)
	return reply
}

func (r *Registry) run(ctx context.Context, call *Call, name string, arguments json.RawMessage, budget int) (reply Reply, err error) {
	defer fault.Recover(&err)
	tool, err := r.Granted(name)
	if err != nil {
		return Reply{}, err
	}
	var decoded decoder
	args := reflect.New(tool.args)
	err = decoded.arguments(arguments, args.Elem())
	call.Touch(decoded.paths...)
	if err != nil {
		return Reply{}, err
	}

	if call.via == "" { // a script has only its own reply to give
		budget = max(budget, min(budget*tool.BudgetFactor, MaxBudget))
	}
	if sized, ok := args.Interface().(interface{ requestedBudget() int }); ok && sized.requestedBudget() > 0 {
		budget = sized.requestedBudget()
		if budget > MaxBudget {
			return Reply{}, fault.New(fault.InvalidArgument, "max_bytes is at most %d", MaxBudget)
		}
	}
	if call.via == "" {
		budget = r.options.limited(budget)
	}
	call.Budget = bodyBudget(budget)
	// What a script's commands show and stage is observed as the script's. A call that stands alone
	// leaves nothing running for a later one.
	if !call.Alone && (call.via == "" || tool.InScript == OwnChange) {
		call.observer = tool.Observer
	}

	if err := ctx.Err(); err != nil {
		return Reply{}, err
	}
	event := hookEvent{Tool: name, Arguments: args.Interface()}
	if err := call.beforeTool(ctx, event); err != nil {
		return Reply{}, err
	}
	ctx, err = call.admit(ctx, tool, args.Interface())
	if err != nil {
		return Reply{}, err
	}
	result, err := tool.run(ctx, call, args.Interface())
	call.afterTool(ctx, event, err)
	if err != nil {
		return Reply{}, err
	}
	reply = render(result, budget)
	if masked := mask.Count(reply.Body); masked > 0 && call.via == "" && call.Workspace.Masker() != nil {
		reply.Notes = append(reply.Notes, fmt.Sprintf("masked: %d", masked))
	}
	call.mu.Lock()
	defer call.mu.Unlock()
	if call.hookFailure != "" {
		reply.Notes = slices.Insert(reply.Notes, 0, call.hookFailure)
	}
	return reply, nil
}
