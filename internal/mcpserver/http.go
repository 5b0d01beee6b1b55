package mcpserver

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"paddock/internal/registry"
)

const sessionHeader = "Mcp-Session-Id"

// What one grant can hold in memory. A body over smallBodyBytes waits for one of maxLargeBodies turns.
const (
	smallBodyBytes = 256 << 10
	maxLargeBodies = 2
	maxSessions    = 64
)

// Endpoint is MCP over Streamable HTTP for one grant, whose connections share one registry.Session.
// The caller decides who may reach it, and checks Host and Origin.
type Endpoint struct {
	server *mcp.Server
	front  *front
	life   context.Context
	end    context.CancelFunc

	plain, streaming, stateful http.Handler // stateful is nil unless a tool asks first
	largeBodies                chan struct{}
	running                    sync.Map // callKey to context.CancelFunc
}

// callKey names a call among those of all the grant's connections.
type callKey struct {
	connection string
	id         jsonrpc.ID
}

// cancelKey is the context key of the context that ends when a call is cancelled. The SDK hands a
// request's values to its handler, but not its end.
type cancelKey struct{}

// NewEndpoint builds an endpoint, which the caller must Close.
func NewEndpoint(catalogue *registry.Registry, options Options, caller registry.Caller) *Endpoint {
	f := &front{registry: catalogue, options: options, shared: registry.NewSession()}
	f.shared.Caller = caller
	e := &Endpoint{front: f, server: f.server(), largeBodies: make(chan struct{}, maxLargeBodies)}
	e.life, e.end = context.WithCancel(context.Background())
	e.server.AddReceivingMiddleware(cancelWith(e.life), cancelOnNotice)
	handler := func(transport mcp.StreamableHTTPOptions) http.Handler {
		transport.DisableLocalhostProtection = true // it would refuse a tunnel's Host
		transport.MaxRequestBodyBytes, transport.PropagateRequestCancellation = MaxRequestBytes, true
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return e.server }, &transport)
	}
	e.plain = handler(mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	e.streaming = handler(mcp.StreamableHTTPOptions{Stateless: true})
	// Before the stateless revisions, only a session can carry a question to the client. Without
	// sessions, clients do not notice a restart.
	if catalogue.Confirms() {
		e.stateful = handler(mcp.StreamableHTTPOptions{})
	}
	return e
}

// Close cancels the grant's calls and stops its jobs. It does not wait for them.
func (e *Endpoint) Close() {
	e.end()
	for _, open := range e.front.questions.Range {
		open.(*openQuestion).cancel()
	}
	go func() {
		e.front.shared.Close()
		for connection := range e.server.Sessions() {
			_ = connection.Close() // nobody is left to tell
		}
	}()
}

func (e *Endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	inSession := e.stateful != nil && r.Header.Get(sessionHeader) != ""
	if r.Method == http.MethodDelete && inSession {
		e.stateful.ServeHTTP(w, r)
		return
	}
	if r.Method != http.MethodPost { // Paddock speaks only in answer to a request, so a GET would idle for ever
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "Method Not Allowed", http.StatusMethodNotAllowed)
		return
	}
	body, release, err := e.readBody(w, r)
	defer release()
	if errors.As(err, new(*http.MaxBytesError)) {
		refuseHTTP(w, http.StatusRequestEntityTooLarge, refuseOversized(nil))
		return
	} else if err != nil {
		refuseHTTP(w, http.StatusBadRequest, refuse(nil, jsonrpc.CodeParseError, "the body did not arrive whole"))
		return
	}
	request, refusal := inspect(body)
	if refusal != nil {
		refuseHTTP(w, http.StatusBadRequest, refusal)
		return
	}
	// Before the stateless revisions the SDK gives these a bare 400, which clients take for a broken connection.
	if absent := notServed(request.Method); absent != nil && request.Method != "" && r.Header.Get("Mcp-Protocol-Version") < statelessRevision {
		if request.IsCall() {
			refuseHTTP(w, http.StatusOK, encodeResponse(&jsonrpc.Response{ID: request.ID, Error: absent}))
		} else {
			w.WriteHeader(http.StatusAccepted)
		}
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	switch opening := request.Method == "initialize"; {
	case opening && e.stateful != nil:
		e.makeRoom()
		r.Header.Del(sessionHeader)
		e.stateful.ServeHTTP(w, r)
	case inSession:
		e.stateful.ServeHTTP(w, r)
	case opening:
		// Nothing is kept under this id. It tells whose call a cancellation means.
		w.Header().Set(sessionHeader, rand.Text())
		e.plain.ServeHTTP(w, r)
	default:
		e.serveStateless(w, r, request)
	}
}

// readBody reads a request. A large one takes a slot of the semaphore until release.
func (e *Endpoint) readBody(w http.ResponseWriter, r *http.Request) (body []byte, release func(), err error) {
	release = func() {}
	if r.ContentLength > MaxRequestBytes {
		return nil, release, &http.MaxBytesError{Limit: MaxRequestBytes}
	}
	var read bytes.Buffer
	in := http.MaxBytesReader(w, r.Body, MaxRequestBytes)
	_, err = read.ReadFrom(io.LimitReader(in, smallBodyBytes))
	if err == nil && read.Len() == smallBodyBytes {
		e.largeBodies <- struct{}{}
		release = func() { <-e.largeBodies }
		_, err = read.ReadFrom(in)
	}
	return bytes.TrimSpace(bytes.TrimPrefix(read.Bytes(), []byte("\uFEFF"))), release, err
}

// inspect validates a body as the stdio transport does. It gives an empty request for a batch or a
// response.
func inspect(body []byte) (request *jsonrpc.Request, refusal []byte) {
	if bytes.HasPrefix(body, []byte("[")) && utf8.Valid(body) {
		if countsOver(body, maxPendingCalls) {
			refusal = refuseLongBatch()
		}
		return &jsonrpc.Request{}, refusal
	}
	message, refusal := decode(body)
	if request, ok := message.(*jsonrpc.Request); ok {
		return request, nil
	}
	return &jsonrpc.Request{}, refusal
}

func refuseHTTP(w http.ResponseWriter, status int, refusal []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(refusal) // fails only if the client has gone
}

// makeRoom ends the oldest session once there are too many, since clients seldom end their own.
func (e *Endpoint) makeRoom() {
	open := slices.DeleteFunc(slices.Collect(e.server.Sessions()), func(s *mcp.ServerSession) bool { return s.ID() == "" })
	for _, oldest := range open[:max(len(open)+1-maxSessions, 0)] {
		go oldest.Close() // waits for its calls
	}
}

// serveStateless serves a message by itself. The SDK then cannot match a cancellation to its call,
// which came in another request.
func (e *Endpoint) serveStateless(w http.ResponseWriter, r *http.Request, request *jsonrpc.Request) {
	if connection := r.Header.Get(sessionHeader); connection != "" && request.IsCall() {
		key := callKey{connection, request.ID}
		cancelled, cancel := context.WithCancel(context.Background())
		defer cancel()
		e.running.Store(key, cancel)
		defer e.running.Delete(key)
		r = r.WithContext(context.WithValue(r.Context(), cancelKey{}, cancelled))
	} else if request.Method == "notifications/cancelled" {
		if cancel, found := e.running.Load(callKey{connection, cancelledID(request.Params)}); found {
			cancel.(context.CancelFunc)()
		}
	}
	// Some tunnels hold back an event stream, so one is used only where progress was asked for.
	if bytes.Contains(request.Params, []byte(`"progressToken"`)) {
		e.streaming.ServeHTTP(w, r)
	} else {
		e.plain.ServeHTTP(w, r)
	}
}

func cancelOnNotice(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if cancelled, ok := ctx.Value(cancelKey{}).(context.Context); ok {
			return cancelWith(cancelled)(next)(ctx, method, request)
		}
		return next(ctx, method, request)
	}
}
