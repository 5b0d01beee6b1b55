package mcpserver

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"paddock/internal/registry"
	"paddock/internal/testkit"
)

type echo struct {
	Say string `json:"say"`
}

func (e echo) Text() string { return e.Say }

// rig is a server on pipes, with tools that act on cue.
type rig struct {
	t       testing.TB
	in      *io.PipeWriter
	out     *io.PipeReader
	replies *bufio.Reader
	stop    context.CancelFunc
	ended   chan error
	events  chan string // what the wait tool is doing
}

func newRig(t testing.TB, options Options) *rig {
	r := &rig{t: t, ended: make(chan error, 1), events: make(chan string, 2*maxPendingCalls)}
	tool := func(name string, run func(context.Context, *registry.Call, echo) (echo, error)) *registry.Tool {
		return registry.New(registry.Spec{Name: name}, run)
	}
	catalogue, err := registry.Open([]*registry.Tool{
		tool("echo", func(_ context.Context, _ *registry.Call, args echo) (echo, error) { return args, nil }),
		tool("crash", func(context.Context, *registry.Call, echo) (echo, error) { panic("on purpose") }),
		tool("session", func(_ context.Context, call *registry.Call, _ echo) (echo, error) {
			return echo{fmt.Sprintf("%p", call.Session)}, nil
		}),
		tool("wait", func(ctx context.Context, call *registry.Call, _ echo) (echo, error) {
			call.Progress("waiting")
			r.events <- "started"
			<-ctx.Done()
			r.events <- ctx.Err().Error()
			return echo{}, ctx.Err()
		}),
	}, registry.Options{})
	testkit.Must(t, err)

	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	ctx, stop := context.WithCancel(t.Context())
	r.in, r.out, r.replies, r.stop = in, out, bufio.NewReader(out), stop
	go func() {
		r.ended <- ServeStdio(ctx, New(catalogue, options), serverIn, serverOut)
		serverOut.Close()
	}()
	t.Cleanup(func() { in.Close(); out.Close() })
	return r
}

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{}}}`

func initialized(t testing.TB) *rig {
	r := newRig(t, Options{})
	r.exchange(initialize, `"protocolVersion":"2025-03-26"`)
	r.exchange(ping, `"id":"p"`) // by its answer, the shortcut is open
	return r
}

func callLine(id int, tool, more string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q%s}}`, id, tool, more)
}

func (r *rig) send(line string) {
	_, err := io.WriteString(r.in, line+"\n")
	testkit.Must(r.t, err)
}

// expect reads the next line, which must be JSON and hold every part.
func (r *rig) expect(parts ...string) string {
	r.t.Helper()
	line, err := r.replies.ReadString('\n')
	if err != nil || !json.Valid([]byte(line)) || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
		r.t.Errorf("got %.300s (%v), want it to hold %q", line, err, parts)
	}
	return line
}

func (r *rig) exchange(line string, parts ...string) string {
	r.t.Helper()
	r.send(line)
	return r.expect(parts...)
}

func (r *rig) expectEnd() {
	r.t.Helper()
	rest, _ := io.ReadAll(r.replies)
	if err := <-r.ended; err != nil || len(rest) > 0 {
		r.t.Errorf("the server ended with %v, after %q", err, rest)
	}
}

func TestEveryRevisionWorksWithTheSDKClient(t *testing.T) {
	for _, revision := range mcp.SupportedProtocolVersions() {
		r := newRig(t, Options{Structured: true})
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
			Connect(t.Context(), &mcp.IOTransport{Reader: r.out, Writer: r.in}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
		testkit.Must(t, err)
		if agreed := session.InitializeResult(); agreed.ProtocolVersion != revision || !strings.Contains(agreed.Instructions, "workspace_info is a good first call") {
			t.Errorf("%s: agreed on %+v", revision, agreed)
		}
		list, err := session.ListTools(t.Context(), nil)
		if err != nil || list.Tools[0].Name != "echo" || list.Tools[0].OutputSchema == nil {
			t.Fatalf("%s: listed %+v, %v", revision, list, err)
		}
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "echo", Arguments: echo{"<é>"}})
		if err != nil || result.Content[0].(*mcp.TextContent).Text != "<é>\n" || fmt.Sprint(result.StructuredContent) != "map[say:<é>]" {
			t.Errorf("%s: got %+v, %v", revision, result, err)
		}
	}
}

func TestDiscoverComesFirstAndLeavesBothErasOpen(t *testing.T) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	for _, params := range []string{"", `,"params":{}`, `,"params":{` + meta + `}`} {
		discover := `{"jsonrpc":"2.0","id":1,"method":"server/discover"` + params + `}`
		r := newRig(t, Options{})
		r.exchange(discover, `"supportedVersions":["2026-07-28"`, `"tools":{}`, `"name":"paddock"`)
		r.exchange(callLine(2, "echo", ","+meta), `"resultType":"complete"`)

		r = newRig(t, Options{})
		r.exchange(discover, "supportedVersions")
		r.exchange(initialize, "serverInfo")
	}
}

func TestUndeclaredCapabilitiesAreNotFound(t *testing.T) {
	r := initialized(t)
	for _, method := range []string{
		"prompts/list", "prompts/get", "resources/list", "resources/templates/list", "resources/read", "logging/setLevel", "completion/complete",
	} {
		r.exchange(`{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":{"level":"info"}}`, `"code":-32601`, method)
	}
}

func TestPanicFailsOneCall(t *testing.T) {
	r := initialized(t)
	r.exchange(callLine(1, "crash", ""), `"text":"internal: panic in`, `"isError":true`)
	r.exchange(callLine(2, "echo", `,"arguments":{"say":"a<b"}`), `"result":{"content":[{"type":"text","text":"a<b\n"}]}`)
}

func TestCallsOfAConnectionShareASession(t *testing.T) {
	r, ask := initialized(t), callLine(1, "session", "")
	if first, second := r.exchange(ask, "0x"), r.exchange(ask, "0x"); first != second {
		t.Errorf("got %s and %s", first, second)
	}
}

// throughSDK is a member that keeps a call from the shortcut.
const throughSDK = `,"other":0`

func TestProgressThenCancellation(t *testing.T) {
	progressThenCancellation(t, "")
	progressThenCancellation(t, throughSDK)
}

func progressThenCancellation(t *testing.T, more string) {
	r := initialized(t)
	r.exchange(callLine(1, "wait", `,"_meta":{"progressToken":"p"}`+more), "notifications/progress", `"progressToken":"p"`, `"message":"waiting"`)
	<-r.events
	r.exchange(callLine(1, "echo", ""), `"id":null`, "still running")
	r.exchange(callLine(2, "echo", ""), `"id":2`)
	r.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	if event := <-r.events; event != context.Canceled.Error() {
		t.Errorf("the tool saw: %s", event)
	}
	r.in.Close()
	r.expectEnd()
}

func TestStopCancelsCallsAndAnswersThem(t *testing.T) {
	for _, more := range []string{"", throughSDK} {
		r := initialized(t)
		r.send(callLine(1, "wait", more))
		<-r.events
		r.stop()
		r.expect(`"id":1`, "cancelled")
		r.expectEnd()
	}
}

func BenchmarkCall(b *testing.B) {
	r := initialized(b)
	line := callLine(1, "echo", `,"arguments":{"say":"hello"}`)
	b.ReportAllocs()
	for b.Loop() {
		r.exchange(line)
	}
}
