package proxy

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"golang.org/x/net/netutil"
)

// maxConnections keeps a run from using up Paddock's descriptors. Further ones wait their turn.
const maxConnections = 256

// Connection is one attempt to reach a target. It is reported before any of the program's bytes pass.
type Connection struct {
	Target  Target
	Started time.Time
	// Address is the one that was connected to, which may be the upstream proxy's.
	Address string
	// Err is why there is no connection.
	Err error
	// Forwarded means that it came to the port of a Forward.
	Forwarded bool
}

// Refused reports whether the rules stopped it.
func (c Connection) Refused() bool {
	return errors.Is(c.Err, ErrNotAllowed) || errors.Is(c.Err, ErrNotPublic)
}

// Observer hears of every Connection, from any goroutine.
type Observer func(Connection)

// Server is one listener of a Proxy.
type Server struct {
	proxy    *Proxy
	listener net.Listener
	observe  Observer
	user     *url.Userinfo

	// life ends every connection.
	life     context.Context
	end      context.CancelFunc
	mu       sync.Mutex
	handlers sync.WaitGroup
}

func (p *Proxy) newServer(listener net.Listener, observe Observer) *Server {
	s := &Server{proxy: p, listener: netutil.LimitListener(listener, maxConnections), observe: observe}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// ServeOnHost serves on a free port of the host's loopback, for a sandbox that has none of its own.
func (p *Proxy) ServeOnHost(observe Observer) (*Server, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(loopback4, 0)))
	if err != nil {
		return nil, err
	}
	return p.serve(listener, observe), nil
}

func (p *Proxy) serve(listener net.Listener, observe Observer) *Server {
	s := p.newServer(listener, observe)
	s.user = url.UserPassword("paddock", rand.Text())
	server := &http.Server{
		Handler: http.HandlerFunc(s.handle), BaseContext: func(net.Listener) context.Context { return s.life },
		ReadHeaderTimeout: dialTimeout, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
	}
	context.AfterFunc(s.life, func() { _ = server.Close() })
	s.handlers.Go(func() { _ = server.Serve(s.listener) }) // it ends when the listener is closed
	return s
}

// forward joins each connection to one target, whatever protocol it speaks.
func (p *Proxy) forward(listener net.Listener, target Target, observe Observer) *Server {
	s := p.newServer(listener, func(connection Connection) {
		connection.Forwarded = true
		observe(connection)
	})
	s.handlers.Go(func() {
		for s.life.Err() == nil {
			client, err := s.listener.Accept()
			if err != nil {
				time.Sleep(10 * time.Millisecond) // closed, or out of descriptors for now
				continue
			}
			s.handlers.Go(func() {
				defer client.Close()
				if remote, err := s.connect(target, func() (net.Conn, error) { return p.tunnel(s.life, target) }); err == nil {
					s.relay(client, remote)
				}
			})
		}
	})
	return s
}

// Port is the one that the server listens on.
func (s *Server) Port() int { return s.listener.Addr().(*net.TCPAddr).Port }

// Variables send a program's requests to the server, except those for the sandbox's own servers.
func (s *Server) Variables() []string {
	// Some programs read only the upper case, and curl reads http_proxy only in the lower.
	const direct = "localhost,127.0.0.1,::1,0.0.0.0"
	address := (&url.URL{Scheme: "http", User: s.user, Host: s.listener.Addr().String()}).String()
	return []string{
		"HTTP_PROXY=" + address, "http_proxy=" + address, "HTTPS_PROXY=" + address, "https_proxy=" + address,
		"NO_PROXY=" + direct, "no_proxy=" + direct, "NODE_USE_ENV_PROXY=1",
	}
}

// Close ends every connection. The observer hears nothing once it has returned.
func (s *Server) Close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	_ = s.listener.Close()
	s.handlers.Wait()
}

// admit counts a handler in, unless the server is closed.
func (s *Server) admit() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return false
	}
	s.handlers.Add(1)
	return true
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	if !s.admit() {
		panic(http.ErrAbortHandler)
	}
	defer s.handlers.Done()
	switch {
	case subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(basicCredentials(s.user))) != 1:
		w.Header().Set("Proxy-Authenticate", `Basic realm="paddock"`)
		http.Error(w, "paddock: the proxy needs the user and password in HTTP_PROXY", http.StatusProxyAuthRequired)
	case r.Method == http.MethodConnect:
		s.handleConnect(w, r)
	case r.Method == http.MethodTrace:
		// An upstream proxy may answer with the request itself, and so with its own password (RFC 9110, section 9.3.8).
		http.Error(w, "paddock: TRACE is not passed on", http.StatusMethodNotAllowed)
	default:
		s.handleRequest(w, r)
	}
}

// connect reports what comes of dial.
func (s *Server) connect(target Target, dial func() (net.Conn, error)) (net.Conn, error) {
	connection := Connection{Target: target, Started: time.Now()}
	conn, err := dial()
	connection.Err = err
	if err == nil {
		connection.Address = conn.RemoteAddr().String()
	}
	s.observe(connection)
	return conn, err
}

func (s *Server) handleConnect(w http.ResponseWriter, r *http.Request) {
	target, err := parseTarget(r.URL.Hostname(), r.URL.Port())
	if err != nil {
		http.Error(w, "paddock: "+err.Error(), http.StatusBadRequest)
		return
	}
	remote, err := s.connect(target, func() (net.Conn, error) { return s.proxy.tunnel(s.life, target) })
	if err != nil {
		explain(w, target, err)
		return
	}
	client, stream, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = remote.Close()
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n") // relay meets the same error
	s.relay(buffered{client, stream.Reader}, remote)
}

// relay copies both ways until the remote end has finished, and closes both.
func (s *Server) relay(client, remote net.Conn) {
	closeBoth := func() { _, _ = client.Close(), remote.Close() }
	defer context.AfterFunc(s.life, closeBoth)()
	defer closeBoth()
	go func() {
		if _, err := io.Copy(remote, client); err != nil || closeWrite(remote) != nil {
			_ = remote.SetReadDeadline(time.Now().Add(time.Second)) // for an answer that is on its way
		}
	}()
	_, _ = io.Copy(client, remote)
}

// handleRequest passes on a request whose target is a whole URL (RFC 9112, section 3.2.2). The Host
// header is made from that URL, and a redirect goes back to the program, to be checked in its turn.
func (s *Server) handleRequest(w http.ResponseWriter, r *http.Request) {
	target, err := TargetOf(r.URL)
	if err != nil {
		http.Error(w, "paddock: "+err.Error(), http.StatusBadRequest)
		return
	}
	var upstream *url.URL
	remote, err := s.connect(target, func() (conn net.Conn, err error) {
		conn, upstream, err = s.proxy.dial(r.Context(), r.URL.Scheme, target)
		return conn, err
	})
	if err != nil {
		explain(w, target, err)
		return
	}
	defer remote.Close()
	(&httputil.ReverseProxy{
		// ReverseProxy drops what it cannot parse of a query.
		Rewrite:       func(request *httputil.ProxyRequest) { request.Out.URL.RawQuery = request.In.URL.RawQuery },
		Transport:     &http.Transport{Proxy: http.ProxyURL(upstream), DialContext: dialed{remote}.DialContext, DisableKeepAlives: true, DisableCompression: true},
		FlushInterval: -1,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { explain(w, target, err) },
		ErrorLog:      log.New(io.Discard, "", 0), // a run must not write to Paddock's log
	}).ServeHTTP(w, r)
}

func explain(w http.ResponseWriter, target Target, err error) {
	if (Connection{Err: err}).Refused() {
		http.Error(w, fmt.Sprintf("paddock: %s is refused; the operator can pass --allow-network %s", target, target.Rule()), http.StatusForbidden)
		return
	}
	http.Error(w, fmt.Sprintf("paddock: cannot reach %s: %v", target, err), http.StatusBadGateway)
}
