package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/sandbox"
	"paddock/internal/text"
)

// connection is one running server.
type connection struct {
	*definition
	executable string
	process    *proc.Process
	pipe       io.Closer
	rpc        jsonrpc2.Conn
	signals    *signals
	offered    map[string]json.RawMessage
	// confinement is nil outside the sandbox.
	confinement *confinement
	// fate is why the server was given up, once it has been.
	fate atomic.Pointer[string]
}

// connect starts a server for the project in l and shakes hands with it.
func (p *Pool) connect(ctx context.Context, server *definition, l launch) (*connection, error) {
	options, settings, err := server.setUp(l)
	if err != nil {
		return nil, err
	}
	var complaint firstBytes
	// The server starts outside the workspace, since launchers such as rustup and Volta choose what to
	// run from files in the working folder. One that the operator chose may expect to start inside.
	top := filepath.Join(l.ws.Root(), filepath.FromSlash(l.root))
	dir := filepath.Dir(l.program)
	if server.configure == nil && server.optedIn {
		dir = top
	}
	command := proc.Command{Path: l.program, Args: server.command[1:], Dir: dir, Env: server.environment(p.finder), Stderr: &complaint}
	if p.sandboxed() {
		command, err = p.confine(ctx, server, l, command)
		if err != nil {
			return nil, err
		}
	}
	process, pipe, err := p.launcher.Converse(command)
	if err != nil {
		return nil, err
	}
	c := &connection{
		definition: server, executable: l.program, process: process, pipe: pipe, rpc: jsonrpc2.NewConn(jsonrpc2.NewHeaderStream(pipe)),
		signals: &signals{
			dialect: server.dialect, settings: settings, changed: make(chan struct{}),
			folders: []protocol.WorkspaceFolder{{URI: uri.File(top), Name: filepath.Base(top)}},
			working: map[string]bool{}, published: map[uri.URI]*publication{},
			loading: server.scanned != nil || server.reportsStatus,
		},
	}
	if p.sandboxed() {
		c.confinement = &confinement{closed: closedNames(l.entries), mounts: sandbox.CountMounts(process)}
	}
	c.rpc.Go(context.WithoutCancel(ctx), c.signals.handle)
	if err := c.handshake(ctx, options, settings); err != nil {
		c.kill()
		if ctx.Err() != nil {
			return nil, fault.New(fault.Timeout, "%s did not finish starting in time", c.program())
		}
		// This early the server has been shown no file, so its own words are safe to pass on.
		return nil, fault.New(fault.Unavailable, "%s did not start: %s", c.program(), oneLine(fault.From(err).Message+" "+string(complaint))).
			WithHint("%s", server.install)
	}
	return c, nil
}

func (c *connection) handshake(ctx context.Context, options, settings Options) error {
	var reply struct{ Capabilities map[string]json.RawMessage }
	// Given a process id, a server exits unless it can see that process, which a confined one cannot.
	err := c.call(ctx, protocol.MethodInitialize, Options{
		"processId": nil, "clientInfo": Options{"name": "paddock"}, "capabilities": clientCapabilities(c.dialect),
		"rootUri": c.signals.folders[0].URI, "workspaceFolders": c.signals.folders, "initializationOptions": options,
	}, &reply)
	if err != nil {
		return err
	}
	c.offered = reply.Capabilities
	if c.offers("diagnosticProvider") {
		c.signals.update(func() { c.signals.pulls = true })
	}
	if err := c.notify(ctx, protocol.MethodInitialized, struct{}{}); err != nil || c.configure != nil {
		return err
	}
	return c.notify(ctx, protocol.MethodWorkspaceDidChangeConfiguration, Options{"settings": settings})
}

func (c *connection) offers(capability string) bool {
	value := string(c.offered[capability])
	return value != "" && value != "false" && value != "null"
}

// call returns the server's own refusal as a *jsonrpc2.Error, whose text has yet to be judged.
func (c *connection) call(ctx context.Context, method string, params, result any) error {
	defer c.unblockAfter(ctx)()
	var raw jsonrpc2.RawMessage
	id, err := c.rpc.Call(ctx, method, params, &raw)
	if _, refused := errors.AsType[*jsonrpc2.Error](err); refused && c.alive() {
		return err
	}
	if err != nil && ctx.Err() != nil {
		_ = c.rpc.Notify(context.WithoutCancel(ctx), protocol.MethodCancelRequest, Options{"id": json.Number(fmt.Sprint(id))})
	}
	if err != nil {
		return c.broken(ctx, err)
	}
	if len(raw) > 0 && json.Unmarshal(raw, result) != nil {
		return fault.New(fault.Unavailable, "%s answered %s with something that the protocol does not allow", c.program(), method)
	}
	return nil
}

func (c *connection) notify(ctx context.Context, method string, params any) error {
	defer c.unblockAfter(ctx)()
	// A cancelled call still sends its notifications, so that our record of what the server knows is true.
	if err := c.rpc.Notify(context.WithoutCancel(ctx), method, params); err != nil {
		return c.broken(ctx, err)
	}
	return nil
}

// unblockAfter kills a server whose full pipe holds a write up past the end of ctx.
func (c *connection) unblockAfter(ctx context.Context) (finished func()) {
	done := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-done:
		case <-time.After(time.Second):
			_ = c.abandon("stopped reading its input")
		}
	})
	return func() {
		stop()
		close(done)
	}
}

func (c *connection) broken(ctx context.Context, cause error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// A server that is on its way out gets a moment to leave an exit status. One whose output could
	// not be read leaves with none to speak of: the connection has closed its pipes, so it exits
	// cleanly or dies at its next write.
	select {
	case <-c.process.Done():
		status, _ := c.process.Wait()
		if !errors.Is(cause, jsonrpc2.ErrInvalidHeader) && (status != 0 || c.rpc.Err() == nil) {
			return c.abandon(fmt.Sprintf("exited with status %d", status))
		}
	case <-time.After(time.Second):
	}
	return c.abandon("sent something that is not the protocol")
}

// abandon kills the server and returns the error to report. The first reason given stands.
func (c *connection) abandon(reason string) error {
	c.fate.CompareAndSwap(nil, &reason)
	c.kill()
	return fault.New(fault.Unavailable, "%s %s", c.program(), *c.fate.Load()).WithHint("call again to restart it")
}

func (c *connection) alive() bool {
	select {
	case <-c.process.Done():
		return false
	case <-c.rpc.Done():
		return false
	default:
		return c.fate.Load() == nil
	}
}

func (c *connection) kill() {
	c.process.Stop()
	_ = c.pipe.Close()
}

// shutDown lets the server tidy up its temporary files, briefly.
func (c *connection) shutDown() {
	deadline := time.AfterFunc(500*time.Millisecond, c.kill)
	defer deadline.Stop()
	if _, err := c.rpc.Call(context.Background(), protocol.MethodShutdown, nil, nil); err == nil {
		_ = c.rpc.Notify(context.Background(), protocol.MethodExit, nil)
		<-c.process.Done()
	}
	c.kill()
}

// firstBytes keeps the start of a stream.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), max(400-len(*b), 0))]...)
	return len(p), nil
}

// oneLine keeps a server's words from passing for lines of a reply.
func oneLine(message string) string {
	const limit = 600
	message = strings.Join(strings.Fields(message), " ")
	if len(message) > limit {
		return text.Clip(message, limit) + "…"
	}
	return message
}
