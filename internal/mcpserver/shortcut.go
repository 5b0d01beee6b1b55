package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxShortcutBytes is too short to nest past the SDK's limit of 1,000. A longer call has little to gain.
const maxShortcutBytes = 2000

// shortcut takes a plain tools/call of an open session straight to the server's handler. The SDK would
// start two goroutines, grow a new stack and allocate 64 KiB for it, which costs as much as a small
// read does. Whatever the SDK might refuse or treat apart is left to it.
type shortcut struct {
	ctx     context.Context
	session *mcp.ServerSession
	handler mcp.MethodHandler
	// open is set once initialize has been answered, which no call may overtake.
	open atomic.Bool
	// idle is read by a goroutine whose stack has grown already.
	idle chan func()
}

// newShortcut serves until ctx ends, behind the middleware that the server has by now.
func newShortcut(ctx context.Context, server *mcp.Server, session *mcp.ServerSession) *shortcut {
	s := &shortcut{ctx: ctx, session: session, idle: make(chan func())}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		s.handler = next
		return next
	})
	go func() {
		for {
			select {
			case work := <-s.idle:
				work()
			case <-ctx.Done():
				return
			}
		}
	}()
	return s
}

// afterAnswer is called when the SDK has answered a request.
func (s *shortcut) afterAnswer() {
	if s != nil && s.session.InitializeParams() != nil {
		s.open.Store(true)
	}
}

// start begins a call and gives the way to cancel it, or gives nil if the SDK must take it.
func (s *shortcut) start(request *jsonrpc.Request, respond func(*jsonrpc.Response)) context.CancelFunc {
	if s == nil || !s.open.Load() || request.Method != "tools/call" || len(request.Params) > maxShortcutBytes {
		return nil
	}
	params := plainParams(request.Params)
	if params == nil {
		return nil
	}
	ctx, cancel := context.WithCancel(s.ctx)
	work := func() {
		defer cancel()
		result, err := s.handler(ctx, request.Method, &mcp.CallToolRequest{Session: s.session, Params: params})
		var encoded bytes.Buffer
		if err == nil {
			encoder := json.NewEncoder(&encoded)
			encoder.SetEscapeHTML(false)
			err = encoder.Encode(result)
		}
		respond(&jsonrpc.Response{ID: request.ID, Result: bytes.TrimSpace(encoded.Bytes()), Error: err})
	}
	select {
	case s.idle <- work:
	default:
		go work()
	}
	return cancel
}

// plainParams gives nil for params that are malformed, hold more than a call needs, or name a revision.
func plainParams(raw json.RawMessage) *mcp.CallToolParamsRaw {
	var members map[string]json.RawMessage // a struct would take its keys in any case
	if json.Unmarshal(raw, &members) != nil || members["name"] == nil {
		return nil
	}
	params := new(mcp.CallToolParamsRaw)
	for key, value := range members {
		var err error
		switch key {
		case "name":
			err = json.Unmarshal(value, &params.Name)
		case "_meta":
			err = json.Unmarshal(value, &params.Meta)
		case "arguments":
			params.Arguments = value
		default:
			return nil
		}
		if err != nil || params.Meta[mcp.MetaKeyProtocolVersion] != nil {
			return nil
		}
	}
	return params
}
