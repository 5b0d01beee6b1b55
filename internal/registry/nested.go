package registry

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"paddock/internal/fault"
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

// Nested calls a tool from inside a script, on the script's view of the workspace. What the reply
// shows or writes comes back in versions, and not in the Session: the client may never see it.
func (c *Call) Nested(ctx context.Context, view *workspace.Workspace, tool string, arguments json.RawMessage) (reply Reply, versions map[string]text.Hash) {
	inner := &Call{Workspace: view, Session: NewSession(), registry: c.registry, progress: c.progress, via: tool}
	inner.Session.Caller = c.Session.Caller
	reply = c.registry.dispatch(ctx, inner, tool, arguments, NestedBudget)
	c.Touch(inner.paths...)
	return reply, inner.Session.seen
}

// Arguments turns the words of a command line into the tool's JSON arguments. A word is --name VALUE,
// --name=VALUE or a boolean's --name; a list's name may be repeated. Other words fill the required
// arguments in order, and then the paths. One JSON object may stand for all of them. Each path passes
// through locate, which knows the script's current folder.
func (t *Tool) Arguments(words []string, locate func(string) string) (json.RawMessage, error) {
	fields, members := fieldsOf(t.args), map[string]json.RawMessage{}
	if slices.ContainsFunc(fields, func(f field) bool { return f.name == "limit" }) {
		members["limit"] = json.RawMessage("1000000000") // a pipe gets all, whatever a page would hold
	}
	if len(words) == 1 && strings.HasPrefix(words[0], `{"`) && json.Unmarshal([]byte(words[0]), &members) == nil {
		return json.Marshal(members)
	}
	given := map[string][]string{}
	var operands []string
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if word == "--" {
			operands = append(operands, words...)
			break
		}
		if len(word) < 2 || word[0] != '-' {
			operands = append(operands, word)
			continue
		}
		name, value, attached := strings.Cut(strings.TrimPrefix(word, "--"), "=")
		at := slices.IndexFunc(fields, func(f field) bool { return f.name == strings.ReplaceAll(name, "-", "_") })
		switch {
		case at < 0:
			return nil, fault.New(fault.Unsupported, "%s has no flag %q", t.Name, text.Clip(word, 40)).WithHint("%s", t.Usage())
		case attached:
		case fields[at].isBoolean() && (len(words) == 0 || words[0] != "true" && words[0] != "false"):
			value = "true"
		case len(words) == 0:
			return nil, fault.New(fault.InvalidArgument, "%s %s needs a value", t.Name, word).WithHint("%s", t.Usage())
		default:
			value, words = words[0], words[1:]
		}
		given[fields[at].name] = append(given[fields[at].name], value)
	}
	if !placeOperands(fields, given, operands) {
		return nil, fault.New(fault.InvalidArgument, "%s was given more operands than it takes", t.Name).WithHint("%s", t.Usage())
	}
	// Every value goes as a string, which the decoder converts by the declared type.
	for _, f := range fields {
		values := given[f.name]
		for i := range values {
			if f.path {
				values[i] = locate(values[i])
			}
		}
		if len(values) == 1 {
			members[f.name], _ = json.Marshal(values[0])
		} else if len(values) > 1 {
			members[f.name], _ = json.Marshal(values)
		}
	}
	return json.Marshal(members)
}

func (f field) isBoolean() bool {
	return f.typ.Kind() == reflect.Bool || f.typ.Kind() == reflect.Pointer && f.typ.Elem().Kind() == reflect.Bool
}

func placeOperands(fields []field, given map[string][]string, operands []string) (allPlaced bool) {
	for _, wanted := range []func(field) bool{
		func(f field) bool { return f.required },
		func(f field) bool { return f.path && (len(operands) == 1 || f.typ.Kind() == reflect.Slice) },
	} {
		for _, f := range fields {
			if len(operands) == 0 || given[f.name] != nil || !wanted(f) {
				continue
			}
			count := 1
			if f.typ.Kind() == reflect.Slice {
				count = len(operands)
			}
			given[f.name], operands = operands[:count], operands[count:]
		}
	}
	return len(operands) == 0
}

// Usage is the tool's command line.
func (t *Tool) Usage() string {
	usage := t.Name
	for _, f := range fieldsOf(t.args) {
		switch {
		case f.hidden:
		case f.isBoolean():
			usage += " --" + f.name
		default:
			usage += " --" + f.name + "=" + strings.Join(f.enum, "|")
		}
	}
	return usage
}
