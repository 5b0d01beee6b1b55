package registry

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"paddock/internal/fault"
	"paddock/internal/workspace/txn"
)

// Ask puts a question to the person behind a client, and waits for their yes or no. Over MCP that is
// an elicitation (MCP specification, "Elicitation").
type Ask func(ctx context.Context, question string) (bool, error)

const (
	answerTimeout = 10 * time.Minute
	// maxQuestions bounds the calls that wait for a person, each of which holds its change in memory.
	maxQuestions = 16
)

// consent is what one request, with all the tools that a script calls inside it, has asked so far.
type consent struct {
	registry *Registry
	ask      Ask
	clock    *deadline
	// tool and arguments are the request's own.
	tool      string
	arguments any

	mu sync.Mutex // held while the person is asked, so that questions come one at a time
	// pending are the tools of confirm_tools whose work a script has staged. One question covers them all.
	pending []string
	allowed []string
	refusal error
}

type consentKey struct{}

// Confirms reports whether any tool needs a person's consent.
func (r *Registry) Confirms() bool { return len(r.options.Confirm) > 0 }

func (r *Registry) confirms(tool string) bool { return slices.Contains(r.options.Confirm, tool) }

// bound gives a request its deadline, which is paused while a person is asked.
func (r *Registry) bound(ctx context.Context, request Request) (context.Context, context.CancelFunc) {
	limit := r.options.Deadline
	if tool := r.find(request.Tool); tool != nil && tool.Runs && request.Session == nil {
		limit = 24 * time.Hour // nobody could come back for the job, which has its own time-out
	}
	if !r.Confirms() {
		return context.WithTimeout(ctx, limit)
	}
	clock, cancel := newDeadline(ctx, limit)
	c := &consent{registry: r, ask: request.Ask, clock: clock, tool: request.Tool}
	return context.WithValue(clock, consentKey{}, c), cancel
}

func consentOf(ctx context.Context) *consent {
	c, _ := ctx.Value(consentKey{}).(*consent)
	return c
}

// admit makes a tool the author of the changes that it begins, and asks the person now if the tool
// needs consent and will not show its own effect.
func (c *Call) admit(ctx context.Context, tool *Tool, arguments any) (context.Context, error) {
	author, request := txn.Author{Tool: tool.Name}, consentOf(ctx)
	if request == nil {
		return txn.WithAuthor(ctx, author), nil
	}
	if request.arguments == nil {
		request.arguments = arguments // the outermost tool is admitted first
	}
	// Consent to a script's changes covers those that it makes through other tools.
	if c.registry.confirms(tool.Name) || tool.Writes && c.registry.confirms(request.tool) {
		c.unconfirmed = tool.Name
	}
	author.Staged = func() { request.addPending(c.unconfirmed) }
	author.Approve = func(change *txn.Receipt) error {
		request.addPending(c.unconfirmed)
		if len(request.pendingTools()) == 0 {
			return nil
		}
		return request.obtain(ctx, strings.Join(request.pendingTools(), ", "), describeChange(change))
	}
	var err error
	if c.unconfirmed != "" && !tool.Previews {
		err = c.Confirm(ctx, describeArguments(arguments))
	}
	return txn.WithAuthor(ctx, author), err
}

// NeedsConsent reports whether Confirm would ask, for a tool whose summary is costly to make.
func (c *Call) NeedsConsent() bool { return c.unconfirmed != "" }

// Confirm asks the person, if the tool is in confirm_tools, whether it may do what the summary says.
// Call it with no lock held. After one yes, nothing more is asked for this call.
func (c *Call) Confirm(ctx context.Context, summary string) error {
	if c.unconfirmed == "" {
		return nil
	}
	err := consentOf(ctx).obtain(ctx, c.unconfirmed, summary)
	if err == nil {
		c.unconfirmed = ""
	}
	return err
}

// consentToWorkOf applies confirm_tools to a shell command that does a tool's work, as rm does fs_delete's.
// Consent to a staged write is deferred to the script's commit. Anything else is asked at once, once per tool.
func (c *Call) consentToWorkOf(ctx context.Context, tool *Tool, unstaged bool) error {
	request := consentOf(ctx)
	if request == nil || !c.registry.confirms(tool.Name) {
		return nil
	}
	if tool.Writes && (tool.InScript == OnStagedView || tool.InScript == OnDisk) && !unstaged {
		request.addPending(tool.Name)
		return nil
	}
	request.mu.Lock()
	defer request.mu.Unlock()
	if slices.Contains(request.allowed, tool.Name) {
		return nil
	}
	err := request.obtainLocked(ctx, tool.Name, describeArguments(request.arguments))
	if err == nil {
		request.allowed = append(request.allowed, tool.Name)
	}
	return err
}

func (c *consent) addPending(tool string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if tool != "" && !slices.Contains(c.pending, tool) {
		c.pending = append(c.pending, tool)
	}
}

func (c *consent) pendingTools() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(slices.Values(c.pending))
}

func (c *consent) obtain(ctx context.Context, tools, summary string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.obtainLocked(ctx, tools, summary)
}

// obtainLocked asks no more after a refusal, so that a loop cannot wear the person down.
func (c *consent) obtainLocked(ctx context.Context, tools, summary string) error {
	if c.refusal != nil {
		return c.refusal
	}
	if c.ask == nil {
		return fault.New(fault.Denied, "%s needs a person's consent (confirm_tools), and this client cannot ask for it", tools).
			WithHint("the user can do it themselves, use a host that supports MCP elicitation, or change confirm_tools")
	}
	defer c.clock.pause()()
	waiting, done := c.registry.questions.add(ctx)
	defer done()
	switch yes, err := c.ask(waiting, question(c.tool, tools, c.registry.options.Workspace.Root(), summary)); {
	case ctx.Err() != nil:
		c.refusal = ctx.Err()
	case errors.Is(waiting.Err(), context.DeadlineExceeded):
		c.refusal = fault.New(fault.Denied, "%s needs a person's consent, and nobody answered in %.0f minutes", tools, answerTimeout.Minutes()).
			WithHint("call again when the user is there")
	case err != nil:
		c.refusal = fault.New(fault.Denied, "%s needs a person's consent, and asking for it failed: %v", tools, err).
			WithHint("tell the user; calling again asks anew")
	case !yes:
		c.refusal = fault.New(fault.Denied, "the user did not allow %s", tools).
			WithHint("do not try it again or in another way; ask the user what they want")
	}
	return c.refusal
}

// questions are those that await an answer, oldest first.
type questions struct {
	mu      sync.Mutex
	waiting []*context.CancelFunc
}

// add bounds the wait for one more answer. If there are too many it gives up on the oldest, which a
// client has most likely dropped.
func (q *questions) add(ctx context.Context) (waiting context.Context, done func()) {
	waiting, cancel := context.WithTimeout(ctx, answerTimeout)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, &cancel)
	if len(q.waiting) > maxQuestions {
		(*q.waiting[0])()
		q.waiting = q.waiting[1:]
	}
	return waiting, func() {
		cancel()
		q.mu.Lock()
		defer q.mu.Unlock()
		q.waiting = slices.DeleteFunc(q.waiting, func(other *context.CancelFunc) bool { return other == &cancel })
	}
}
