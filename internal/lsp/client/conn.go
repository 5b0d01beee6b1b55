// Package client is the client's end of one Language Server Protocol connection (LSP 3.17, "Base
// Protocol" and "Lifecycle Messages").
//
// A Conn starts a server, initializes it, and carries requests and notifications under a context. A
// server that hangs, exits or writes garbage is killed, and the error says which it did. The
// server's own requests are answered here, and what it reports (progress, pushed diagnostics) is
// kept in a State that callers wait on. Nothing here reads the workspace or decides what may be
// shown.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/wire"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"paddock/internal/fault"
	"paddock/internal/proc"
)

// Conn is the connection to one running server.
type Conn struct {
	*servers.Definition
	Process *proc.Process
	// State is what the server has reported unasked.
	State *State

	pipe    io.Closer
	rpc     jsonrpc2.Conn
	stderr  headBuffer
	offered map[string]json.RawMessage
	// starting is closed, with startErr set, when a slow handshake ends.
	starting chan struct{}
	startErr error
	// failure is why the server was abandoned, once it has been.
	failure atomic.Pointer[string]
}

// Start runs command as the server of the project in the folder top. Initialize must follow.
func Start(launcher *proc.Launcher, command proc.Command, server *servers.Definition, top string) (*Conn, error) {
	c := &Conn{Definition: server, State: &State{
		dialect: server.Dialect, changed: make(chan struct{}),
		folders:    []protocol.WorkspaceFolder{{URI: uri.File(top), Name: filepath.Base(top)}},
		inProgress: map[string]string{}, published: map[uri.URI]*publication{},
		loading: server.Scanned != nil || server.ReportsStatus || server.LoadedWhen != nil,
	}}
	command.Stderr = &c.stderr
	process, pipe, err := launcher.Converse(command)
	if err != nil {
		return nil, err
	}
	c.Process, c.pipe, c.rpc = process, pipe, jsonrpc2.NewConn(jsonrpc2.NewHeaderStream(pipe))
	return c, nil
}

// Initialize makes the handshake of LSP 3.17, "Initialize Request". If that fails, the server is killed.
// For a server that starts slowly it only begins, and Started must follow.
func (c *Conn) Initialize(ctx context.Context, options, settings servers.Options) error {
	if !c.StartsSlowly {
		return c.initialize(ctx, options, settings)
	}
	const longestStart = 5 * time.Minute
	c.starting, c.State.starting = make(chan struct{}), true
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), longestStart)
		defer cancel()
		defer close(c.starting)
		c.startErr = c.initialize(ctx, options, settings)
		c.State.update(func() { c.State.starting = false })
	}()
	return nil
}

// Started waits for the handshake's end.
func (c *Conn) Started(ctx context.Context) error {
	if c.starting == nil {
		return nil
	}
	select {
	case <-c.starting:
		return c.startErr
	case <-ctx.Done():
		return fault.New(fault.NotReady, "%s is still starting", c.Program())
	}
}

func (c *Conn) initialize(ctx context.Context, options, settings servers.Options) error {
	c.State.settings = settings
	c.rpc.Go(context.WithoutCancel(ctx), c.State.handle)
	err := c.handshake(ctx, options, settings)
	if err == nil {
		return nil
	}
	c.kill()
	if ctx.Err() != nil {
		return fault.New(fault.Timeout, "%s did not finish starting in time", c.Program())
	}
	// This early the server has been shown no file, so its own words are safe to pass on.
	return fault.New(fault.Unavailable, "%s did not start: %s", c.Program(), wire.OneLine(fault.From(err).Message+" "+string(c.stderr))).
		WithHint("%s", c.Install)
}

func (c *Conn) handshake(ctx context.Context, options, settings servers.Options) error {
	var reply struct{ Capabilities map[string]json.RawMessage }
	// Given a process id, a server exits unless it can see that process, which a confined one cannot.
	err := c.Call(ctx, protocol.MethodInitialize, servers.Options{
		"processId": nil, "clientInfo": servers.Options{"name": "paddock"}, "capabilities": clientCapabilities(c.Dialect),
		"rootUri": c.State.folders[0].URI, "workspaceFolders": c.State.folders, "initializationOptions": options,
	}, &reply)
	if err != nil {
		return err
	}
	c.offered = reply.Capabilities
	if c.Offers("diagnosticProvider") || c.Diagnostics == servers.PullsUnannounced {
		c.State.update(func() { c.State.pulls = true })
	}
	if err := c.Notify(ctx, protocol.MethodInitialized, struct{}{}); err != nil || c.Configured() && !c.AwaitsSettings {
		return err
	}
	return c.Notify(ctx, protocol.MethodWorkspaceDidChangeConfiguration, servers.Options{"settings": settings})
}

// OffersAction reports whether the server has declared a kind of code action, or one below it.
func (c *Conn) OffersAction(kind string) bool {
	var provider struct{ CodeActionKinds []string }
	_ = json.Unmarshal(c.offered["codeActionProvider"], &provider) // a bare true declares no kind
	return slices.ContainsFunc(provider.CodeActionKinds, func(declared string) bool { return strings.HasPrefix(declared+".", kind+".") })
}

// providers names the capability with which a server offers each request.
var providers = map[string]string{
	protocol.MethodTextDocumentDefinition: "definitionProvider", protocol.MethodTextDocumentTypeDefinition: "typeDefinitionProvider",
	protocol.MethodTextDocumentImplementation: "implementationProvider", protocol.MethodTextDocumentReferences: "referencesProvider",
	protocol.MethodTextDocumentRename: "renameProvider", protocol.MethodTextDocumentPrepareCallHierarchy: "callHierarchyProvider",
	protocol.MethodTextDocumentHover: "hoverProvider", protocol.MethodWorkspaceSymbol: "workspaceSymbolProvider",
}

// Declines reports whether a built-in server has not offered a request. Some answer such a request
// with null, which would pass for an empty result.
func (c *Conn) Declines(method string) bool {
	capability, known := providers[method]
	return known && (c.Configured() || c.NotRun) && len(c.offered) > 0 && !c.Offers(capability)
}

// Offers reports whether the server has declared a capability, given by the keys that lead to it.
func (c *Conn) Offers(capability string, below ...string) bool {
	raw := c.offered[capability]
	for _, key := range below {
		var table map[string]json.RawMessage
		_ = json.Unmarshal(raw, &table) // what is no table has no keys
		raw = table[key]
	}
	value := string(raw)
	return value != "" && value != "false" && value != "null"
}

// Call sends a request, and $/cancelRequest if ctx ends first. An error response comes back as a
// *jsonrpc2.Error, whose text may quote a denied file.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	defer c.unblockAfter(ctx)()
	var raw jsonrpc2.RawMessage
	id, err := c.rpc.Call(ctx, method, params, &raw)
	if _, refused := errors.AsType[*jsonrpc2.Error](err); refused && c.Alive() {
		return err
	}
	if err != nil && ctx.Err() != nil {
		_ = c.rpc.Notify(context.WithoutCancel(ctx), protocol.MethodCancelRequest, servers.Options{"id": json.Number(fmt.Sprint(id))})
	}
	if err != nil {
		return c.broken(ctx, err)
	}
	if len(raw) > 0 && json.Unmarshal(raw, result) != nil {
		return fault.New(fault.Unavailable, "%s answered %s with something that the protocol does not allow", c.Program(), method)
	}
	return nil
}

// Notify sends a notification.
func (c *Conn) Notify(ctx context.Context, method string, params any) error {
	defer c.unblockAfter(ctx)()
	// A cancelled call still sends its notifications, so that our record of what the server knows is true.
	if err := c.rpc.Notify(context.WithoutCancel(ctx), method, params); err != nil {
		return c.broken(ctx, err)
	}
	return nil
}

// unblockAfter kills a server whose full pipe holds a write up past the end of ctx.
func (c *Conn) unblockAfter(ctx context.Context) (finished func()) {
	done := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-done:
		case <-time.After(time.Second):
			_ = c.Abandon("stopped reading its input")
		}
	})
	return func() {
		stop()
		close(done)
	}
}

// Failure gives the error for a server that is no longer Alive, and makes sure that it is killed.
func (c *Conn) Failure(ctx context.Context) error { return c.broken(ctx, c.rpc.Err()) }

// Await reports whether condition, a test of State, came to hold before ctx or the connection ended.
func (c *Conn) Await(ctx context.Context, condition func() bool) bool {
	for {
		// Take the channel first, so that a change during the test is not missed.
		changed := c.State.nextChange()
		if condition() {
			return true
		}
		select {
		case <-changed:
		case <-c.rpc.Done():
			return false
		case <-ctx.Done():
			return false
		}
	}
}

func (c *Conn) broken(ctx context.Context, cause error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// A server that is on its way out gets a moment to leave an exit status. One whose output could
	// not be read leaves with none to speak of: the connection has closed its pipes, so it exits
	// cleanly or dies at its next write.
	select {
	case <-c.Process.Done():
		status, _ := c.Process.Wait()
		if !errors.Is(cause, jsonrpc2.ErrInvalidHeader) && (status != 0 || c.rpc.Err() == nil) {
			return c.Abandon(fmt.Sprintf("exited with status %d", status))
		}
	case <-time.After(time.Second):
	}
	return c.Abandon("sent something that is not the protocol")
}

// Abandon kills the server and returns the error to report. The first reason given stands.
func (c *Conn) Abandon(reason string) error {
	c.failure.CompareAndSwap(nil, &reason)
	c.kill()
	return fault.New(fault.Unavailable, "%s %s", c.Program(), *c.failure.Load()).WithHint("call again to restart it")
}

// Alive reports whether the server can still be asked.
func (c *Conn) Alive() bool {
	select {
	case <-c.Process.Done():
		return false
	case <-c.rpc.Done():
		return false
	default:
		return c.failure.Load() == nil
	}
}

func (c *Conn) kill() {
	c.Process.Stop()
	_ = c.pipe.Close()
}

// ShutDown sends shutdown and exit, so that the server can remove its temporary files, and kills it
// after half a second.
func (c *Conn) ShutDown() {
	deadline := time.AfterFunc(500*time.Millisecond, c.kill)
	defer deadline.Stop()
	if _, err := c.rpc.Call(context.Background(), protocol.MethodShutdown, nil, nil); err == nil {
		_ = c.rpc.Notify(context.Background(), protocol.MethodExit, nil)
		<-c.Process.Done()
	}
	c.kill()
}

// headBuffer keeps the start of a stream.
type headBuffer []byte

func (b *headBuffer) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), max(400-len(*b), 0))]...)
	return len(p), nil
}

// clientCapabilities promises only what State.handle answers.
func clientCapabilities(d servers.Dialect) servers.Options {
	allKinds := servers.Options{"valueSet": []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26}}
	links := servers.Options{"linkSupport": true}
	document := servers.Options{
		"synchronization": servers.Options{}, "references": servers.Options{}, "callHierarchy": servers.Options{}, "rename": servers.Options{},
		"definition": links, "typeDefinition": links, "implementation": links,
		"formatting": servers.Options{},
		"codeAction": servers.Options{
			"codeActionLiteralSupport": servers.Options{"codeActionKind": servers.Options{"valueSet": []string{"quickfix", "source.organizeImports"}}},
			"dataSupport":              true, "resolveSupport": servers.Options{"properties": []string{"edit"}},
		},
		"hover":          servers.Options{"contentFormat": []string{"plaintext", "markdown"}},
		"documentSymbol": servers.Options{"hierarchicalDocumentSymbolSupport": true, "symbolKind": allKinds},
	}
	if !d.TSServer {
		document["diagnostic"] = servers.Options{"dynamicRegistration": true}
		document["publishDiagnostics"] = servers.Options{"versionSupport": true}
	}
	return servers.Options{
		"general":      servers.Options{"positionEncodings": []string{"utf-16"}},
		"window":       servers.Options{"workDoneProgress": true},
		"experimental": servers.Options{"serverStatusNotification": true},
		"textDocument": document,
		"workspace": servers.Options{
			"configuration": true, "workspaceFolders": true,
			"symbol":                servers.Options{"symbolKind": allKinds},
			"workspaceEdit":         servers.Options{"documentChanges": true},
			"fileOperations":        servers.Options{"willRename": true},
			"didChangeWatchedFiles": servers.Options{"dynamicRegistration": true, "relativePatternSupport": true},
		},
	}
}
