package mcpserver

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// stopGrace is how long cancelled calls get to finish or roll back their writes.
const stopGrace = 5 * time.Second

// ServeStdio serves one client until its input ends and every call is answered, or until ctx ends
// or the output breaks, either of which cancels the calls under way.
func ServeStdio(ctx context.Context, server *mcp.Server, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	input, endInput := context.WithCancel(ctx)
	defer endInput()
	server.AddReceivingMiddleware(cancelWith(ctx), untilInputEnds(input))
	transport := newStream(in, out)
	transport.ended = endInput
	session, err := server.Connect(context.WithoutCancel(ctx), transport, nil)
	if err != nil {
		return err
	}
	transport.shortcut.Store(newShortcut(ctx, server, session))
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case err = <-ended:
		if len(transport.broken) > 0 {
			return <-transport.broken
		}
		return err
	case err = <-transport.broken:
		cancel()
	case <-ctx.Done():
	}
	// A read of stdin cannot be interrupted, so the session is left behind once it is idle.
	giveUp := time.AfterFunc(stopGrace, func() { _ = transport.Close() })
	defer giveUp.Stop()
	transport.drain()
	return errors.Join(err, transport.Close())
}

func cancelWith(stop context.Context) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(stop, cancel)()
			if stop.Err() != nil {
				cancel() // at once, where AfterFunc would race with the tool's start
			}
			return next(ctx, method, request)
		}
	}
}
