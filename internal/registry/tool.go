// Package registry is the one catalogue of tools and the one way to call them. It owns grants,
// argument decoding, deadlines, reply budgets and the audit log, and knows nothing of MCP or of
// what any tool does.
//
// New makes a Tool from a typed function, and derives its schemas from the types. Registry.Call checks
// the grant, decodes the arguments, runs the before_tool hooks, asks for consent if confirm_tools says
// so, runs the tool under a deadline, cuts the reply to its budget and writes the audit record. A
// script's commands go through the same checks by Call.Nested and Call.Permit.
package registry

import (
	"context"
	"reflect"
)

// Spec is what a tool declares of itself. Writes, Destructive and Idempotent become readOnlyHint,
// destructiveHint and idempotentHint (MCP specification, ToolAnnotations).
type Spec struct {
	Name        string
	Title       string
	Description string
	// Writes marks a tool that can change something. Only the trusted profile grants it.
	Writes bool
	// AnyProfile marks a tool that the read-only profile grants too, in a form that does not write.
	AnyProfile bool
	// Destructive marks a writing tool that can replace or remove what exists.
	Destructive bool
	// Idempotent marks a writing tool whose repeat has no further effect.
	Idempotent bool
	// Previews marks a tool that shows its own effect to a person who must consent: each Tx.Commit
	// does, and so does Call.Confirm. For any other tool they are asked first, with its arguments.
	Previews bool
	// BudgetFactor multiplies the default reply budget, for a tool that stands in for many calls.
	BudgetFactor int
	// Needs names what the operator's config lacks. Until it has it, the tool is not granted.
	Needs string
	// Runs marks a tool that deals with other programs. A call of it that stands alone waits for
	// the program's end.
	Runs bool
	// InScript says how the tool serves as a command of a script.
	InScript ScriptUse
	// Lean marks a tool that the lean toolset lists. A model reaches the others through sh.
	Lean bool
	// SelfCheck marks a tool that takes no arguments and reports on the set-up. doctor prints its reply.
	SelfCheck bool
}

// ScriptUse is how a tool can serve as a command of a script, whose writes are staged until its end.
type ScriptUse int

const (
	// OwnChange is for a tool whose effects cannot be staged. It runs as a direct call would, and only
	// before the script has written anything. It is the zero value, as the safe one.
	OwnChange ScriptUse = iota
	// OnSession is for a tool that works on the connection's state, and on no file.
	OnSession
	// OnStagedView is for a tool that reaches files only through Call.Workspace, and so sees the
	// script's earlier writes.
	OnStagedView
	// OnDisk is for a tool that relies on a language server, which knows only the disk. The script's
	// writes go there first, and are undone if it fails. The tool's own writes are staged like any other.
	OnDisk
	// Interpreter is for the tool that runs scripts. They do not nest.
	Interpreter
)

// Result is a tool's typed answer. Its JSON form is the structured reply, so its slices and
// pointers need omitempty. It may embed Footer and implement Illustrated.
type Result interface {
	// Text is the reply without its closing lines.
	Text() string
}

// Exiting is a Result that has an exit status as a command of a script. Any other's is 0.
type Exiting interface {
	Status() int
}

// Tool is one entry of the catalogue.
type Tool struct {
	Spec
	// Observer, if set, hears what its calls read and change.
	Observer Observer

	args   reflect.Type
	result reflect.Type
	run    func(ctx context.Context, call *Call, args any) (Result, error)
}

// New makes a tool from a typed function. The fields of A are its arguments, tagged as follows:
//
//	json:"name"    the argument's name
//	desc:"…"       its description; every byte is paid for on every turn
//	enum:"a,b"     the values that a string may take
//	arg:"…"        any of required, path (goes to the audit log), signed (may be negative) and
//	               hidden (accepted but not advertised)
//
// A may embed Sized and Paged. A pointer tells an unset argument from its zero value.
func New[A any, R Result](spec Spec, run func(context.Context, *Call, A) (R, error)) *Tool {
	return &Tool{
		Spec:   spec,
		args:   reflect.TypeFor[A](),
		result: reflect.TypeFor[R](),
		run: func(ctx context.Context, call *Call, args any) (Result, error) {
			return run(ctx, call, *args.(*A))
		},
	}
}

// InputSchema describes the tool's arguments.
func (t *Tool) InputSchema() *Schema { return inputSchema(t.args) }

// OutputSchema describes the tool's typed result.
func (t *Tool) OutputSchema() *Schema { return outputSchema(t.result) }

// Sized gives a tool the max_bytes argument, which the registry turns into Call.Budget.
type Sized struct {
	MaxBytes int `json:"max_bytes"`
}

func (s Sized) requestedBudget() int { return s.MaxBytes }

// Paged gives a list its limit and skip arguments.
type Paged struct {
	Limit int `json:"limit"`
	Skip  int `json:"skip"`
}
