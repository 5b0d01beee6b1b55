// Package remote serves MCP over HTTP to the clients that the owner has approved. It owns the one
// listening socket and decides who gets which registry. It never dials, and never touches a
// workspace.
//
// Each request is checked for its Host and Origin, against DNS rebinding (MCP, "Transports"), and
// logged. Package oauth answers the sign-in routes and checks bearer tokens on the rest. Each grant
// gets an mcpserver.Endpoint of its own, which is closed when the grant is revoked or expires.
// A read-only grant gets a read-only server's registry, with no writer, language server or run tool;
// only the operator's hooks still hear its calls.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"

	"paddock/internal/mcpserver"
	"paddock/internal/remote/grants"
	"paddock/internal/remote/oauth"
)

// Limits on what an unauthenticated caller can hold, and for how long.
const (
	maxConnections = 512
	maxHeaderBytes = 32 << 10
	headerTimeout  = 10 * time.Second
	bodyTimeout    = time.Minute
	idleTimeout    = 2 * time.Minute // over the 90 s that proxies keep a connection, so they close first
	// replyTimeout leaves a person time to answer a tool that asks first.
	replyTimeout = 15 * time.Minute
)

// stopGrace is how long cancelled calls get to finish or roll back their writes.
const stopGrace = 5 * time.Second

// Options is what the owner serves, and to whom.
type Options struct {
	Addresses
	// Roots has at least one member, and either all are trusted or none is.
	Roots []Root
	Store *grants.Store
	// Password, if set, is asked for in place of the stored one.
	Password *grants.Password
	MCP      mcpserver.Options
	// Log gets a JSON line for each request, in one write, from any goroutine.
	Log io.Writer
}

// Serve listens until ctx ends, and then cancels the calls under way.
func Serve(ctx context.Context, options Options) error {
	paths, err := routes(options.Roots)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", options.Listen)
	if err != nil {
		return fmt.Errorf("%w; name another address with --listen", err)
	}
	announce(options, listener.Addr().(*net.TCPAddr))
	return serveOn(ctx, listener, options, paths)
}

func serveOn(ctx context.Context, listener net.Listener, options Options, paths map[string]string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tenants := &tenants{options: options, byGrant: map[string]*mcpserver.Endpoint{}}
	authority := oauth.New(oauth.Options{Store: options.Store, Password: options.Password, Roots: paths, Trusted: options.Roots[0].Trusted != nil})
	mux := http.NewServeMux()
	authority.Route(mux)
	mux.Handle("/mcp", authority.Protect(tenants.serve))
	mux.Handle("/mcp/", authority.Protect(tenants.serve))
	server := &http.Server{
		Handler: gate(options, mux), MaxHeaderBytes: maxHeaderBytes, DisableGeneralOptionsHandler: true,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: bodyTimeout, WriteTimeout: replyTimeout, IdleTimeout: idleTimeout,
	}
	ended := make(chan error, 1)
	go func() {
		defer cancel()
		ended <- server.Serve(netutil.LimitListener(listener, maxConnections))
	}()
	tenants.watch(ctx)

	grace, giveUp := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer giveUp()
	if server.Shutdown(grace) != nil {
		_ = server.Close() // whoever is left is cut off
	}
	if err := <-ended; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func announce(options Options, bound *net.TCPAddr) {
	log.Print("listening on ", bound)
	if !bound.IP.IsLoopback() {
		log.Print("warning: other machines can reach this address, and Paddock speaks plain HTTP; put HTTPS in front of it")
	}
	if options.Public == "" && len(options.AllowedHosts) > 0 {
		log.Print("warning: without --public-url, clients are sent to http:// addresses, which an HTTPS tunnel does not serve")
	}
	origin := "http://" + bound.String()
	if bound.IP.IsUnspecified() {
		origin = fmt.Sprint("http://localhost:", bound.Port)
	}
	for _, root := range options.Roots {
		route, profile := "/mcp", "read-only"
		if len(options.Roots) > 1 {
			route = root.route()
		}
		if root.Trusted != nil {
			profile = "trusted"
		}
		log.Printf("%s serves %s (%s)", oauth.URL(cmp.Or(options.Public, origin), route), root.Path, profile)
	}
}

// gate checks where every request comes from, and logs it.
func gate(options Options, routes http.Handler) http.HandlerFunc {
	requests := &requestLog{out: options.Log}
	return func(inner http.ResponseWriter, r *http.Request) {
		started, w, visit := time.Now(), &statusWriter{ResponseWriter: inner}, &oauth.Visit{}
		r = r.WithContext(oauth.WithVisit(r.Context(), visit))
		defer func() { requests.record(r, w.status, visit, started) }()
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		var err error
		visit.Origin, err = options.admit(r)
		if err != nil {
			visit.Outcome = err.Error()
			http.Error(w, "Refused: "+visit.Outcome, http.StatusForbidden)
			return
		}
		routes.ServeHTTP(w, r)
	}
}
