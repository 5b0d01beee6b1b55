package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"reflect"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"paddock/internal/registry"
)

// consentInput is the key of the one input that a call can ask for.
const consentInput = "consent"

// consentForm has one required field with no default (MCP specification, "Elicitation", Request Schema),
// because some hosts accept a form that needs no input without showing it to anyone.
const consentForm = `{"type":"object","properties":{"allow":{"type":"boolean","title":"Allow"}},"required":["allow"]}`

func elicitation(question string) *mcp.ElicitParams {
	return &mcp.ElicitParams{Mode: "form", Message: question, RequestedSchema: json.RawMessage(consentForm)}
}

func allows(answer *mcp.ElicitResult) bool {
	return answer.Action == "accept" && answer.Content["allow"] == true
}

func isStateless(request *mcp.CallToolRequest) bool {
	revision, _ := request.Params.Meta[mcp.MetaKeyProtocolVersion].(string)
	return revision >= statelessRevision
}

func canAsk(request *mcp.CallToolRequest) bool {
	client := request.ClientCapabilities()
	return client != nil && client.Elicitation != nil && (client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

// inputRequired is the stateless revisions' way to ask: the call returns, and the client sends it
// again with the answer.
type inputRequired struct {
	mcp.ResultBase
	ResultType    string              `json:"resultType"`
	InputRequests mcp.InputRequestMap `json:"inputRequests"`
	RequestState  string              `json:"requestState"`
}

// converse runs a call with the way to ask a person that the client has, if any. It gives the reply,
// or else a question.
func (f *front) converse(ctx context.Context, request *mcp.CallToolRequest, call registry.Request) (registry.Reply, *inputRequired) {
	switch {
	case !f.registry.Confirms() || !canAsk(request):
	case isStateless(request):
		return f.resume(ctx, request, call)
	default:
		call.Ask = func(ctx context.Context, question string) (bool, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			if input, ok := ctx.Value(inputKey{}).(context.Context); ok {
				defer context.AfterFunc(input, cancel)()
			}
			answer, err := request.Session.Elicit(ctx, elicitation(question))
			return err == nil && allows(answer), err
		}
	}
	return f.registry.Call(ctx, call), nil
}

type inputKey struct{}

// untilInputEnds tells calls when no answer can come any more, so that none waits for one.
func untilInputEnds(input context.Context) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			return next(context.WithValue(ctx, inputKey{}, input), method, request)
		}
	}
}

// conversation is a call that outlives the request which began it. Its goroutine blocks where it
// asked for consent and is not run again, so it does exactly what the user approved, and a script's
// earlier commands do not run twice.
type conversation struct {
	call      registry.Request
	cancel    context.CancelFunc
	progress  atomic.Pointer[func(string)]
	questions chan *openQuestion
	reply     chan registry.Reply
}

// openQuestion is kept under a state that cannot be guessed, until it is answered or given up.
type openQuestion struct {
	*conversation
	state, text string
	answer      chan bool
}

func (q *openQuestion) result() *inputRequired {
	return &inputRequired{ResultType: "input_required", InputRequests: mcp.InputRequestMap{consentInput: elicitation(q.text)}, RequestState: q.state}
}

// resume takes a request's answer to the call that waits for it. With a state that is unknown, used
// or for another call, the request starts anew, and so asks anew.
func (f *front) resume(ctx context.Context, request *mcp.CallToolRequest, call registry.Request) (registry.Reply, *inputRequired) {
	var c *conversation
	if open, ok := f.questions.Load(request.Params.RequestState); ok && sameCall(open.(*openQuestion).call, call) {
		q := open.(*openQuestion)
		answer, answered := request.Params.InputResponses[consentInput].(*mcp.ElicitResult)
		if !answered {
			return registry.Reply{}, q.result()
		}
		if f.questions.CompareAndDelete(q.state, q) {
			c = q.conversation
			q.answer <- allows(answer)
		}
	}
	if c == nil {
		c = f.begin(ctx, call)
	}
	c.progress.Store(&call.Progress)
	defer c.progress.Store(nil)
	defer context.AfterFunc(ctx, c.cancel)()
	select {
	case reply := <-c.reply:
		return reply, nil
	case q := <-c.questions:
		return registry.Reply{}, q.result()
	}
}

func (f *front) begin(request context.Context, call registry.Request) *conversation {
	ctx, cancel := context.WithCancel(context.WithoutCancel(request))
	if request.Err() != nil {
		cancel()
	}
	c := &conversation{call: call, cancel: cancel, questions: make(chan *openQuestion), reply: make(chan registry.Reply, 1)}
	call.Progress = func(message string) {
		if report := c.progress.Load(); report != nil && *report != nil {
			(*report)(message)
		}
	}
	call.Ask = func(ctx context.Context, question string) (bool, error) {
		q := &openQuestion{conversation: c, state: rand.Text(), text: question, answer: make(chan bool, 1)}
		f.questions.Store(q.state, q)
		defer f.questions.Delete(q.state)
		for post := c.questions; ; post = nil {
			select {
			case post <- q:
			case yes := <-q.answer:
				return yes, nil
			case <-ctx.Done():
				return false, ctx.Err()
			}
		}
	}
	go func() {
		defer cancel()
		c.reply <- f.registry.Call(ctx, call)
	}()
	return c
}

// sameCall compares arguments by value, as a client may spell them anew.
func sameCall(a, b registry.Request) bool {
	var first, second any
	_, _ = json.Unmarshal(a.Arguments, &first), json.Unmarshal(b.Arguments, &second) // none leaves nil
	return a.Tool == b.Tool && reflect.DeepEqual(first, second)
}
