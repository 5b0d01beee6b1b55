package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	socks "golang.org/x/net/proxy"
)

const (
	dialTimeout   = 30 * time.Second
	lookupTimeout = 5 * time.Second
)

// The refusals. Naming the target exactly lifts both.
var (
	ErrNotAllowed = errors.New("it is not an allowed host")
	ErrNotPublic  = errors.New("it has no public address")
)

// Proxy decides on connections and makes them. It is safe for concurrent use.
type Proxy struct {
	Rules Rules
	// upstream gives the operator's own proxy for a request, or nil.
	upstream func(*http.Request) (*url.URL, error)
	lookUp   func(ctx context.Context, network, host string) ([]netip.Addr, error)
	// open makes every connection.
	open func(dialer *net.Dialer, ctx context.Context, network, address string) (net.Conn, error)
}

// New makes a proxy that goes through the one in Paddock's own HTTPS_PROXY and HTTP_PROXY, if any.
func New(rules Rules) *Proxy {
	return &Proxy{Rules: rules, upstream: http.ProxyFromEnvironment, lookUp: net.DefaultResolver.LookupNetIP, open: (*net.Dialer).DialContext}
}

// dial checks a target, and connects to it or else to the upstream proxy that it returns.
func (p *Proxy) dial(ctx context.Context, scheme string, target Target) (_ net.Conn, upstream *url.URL, err error) {
	allowed, exact := p.Rules.match(target)
	if !allowed {
		return nil, nil, ErrNotAllowed
	}
	upstream, err = p.upstream(&http.Request{URL: &url.URL{Scheme: scheme, Host: target.String()}})
	if err != nil {
		return nil, nil, err
	}
	if upstream == nil {
		conn, err := p.dialDirect(ctx, target, exact)
		return conn, nil, err
	}
	port, known := map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}[upstream.Scheme]
	if !known {
		return nil, nil, fmt.Errorf("the upstream proxy's scheme must be http, https or socks5, not %q", upstream.Scheme)
	}
	if !exact && p.knownPrivate(ctx, target.Host) {
		return nil, nil, ErrNotPublic
	}
	conn, err := p.open(&net.Dialer{Timeout: dialTimeout}, ctx, "tcp", net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), port)))
	if err != nil {
		return nil, nil, fmt.Errorf("the upstream proxy: %w", err)
	}
	return conn, upstream, nil
}

// dialDirect checks each address just before connect(2) is called with it, so a name cannot resolve
// one way for the check and another for the connection.
func (p *Proxy) dialDirect(ctx context.Context, target Target, anyAddress bool) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		if resolved, _ := netip.ParseAddrPort(address); !anyAddress && !isPublic(resolved.Addr()) {
			return ErrNotPublic
		}
		return nil
	}}
	return p.open(&dialer, ctx, "tcp", target.String())
}

// knownPrivate is the check behind an upstream proxy, which resolves names for itself. Networks that
// have one often have no DNS for outside names, so a failed look-up leaves the decision to it.
func (p *Proxy) knownPrivate(ctx context.Context, host string) bool {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, _ := p.lookUp(ctx, "ip", host)
	return slices.ContainsFunc(addresses, func(address netip.Addr) bool { return !isPublic(address) })
}

// tunnel gives a stream to the target, through the upstream proxy if there is one.
func (p *Proxy) tunnel(ctx context.Context, target Target) (net.Conn, error) {
	conn, upstream, err := p.dial(ctx, "https", target)
	if upstream == nil {
		return conn, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	stream, err := handshake(conn, upstream, target)
	if err != nil {
		return nil, fmt.Errorf("the upstream proxy: %w", cmp.Or(ctx.Err(), err))
	}
	keep()
	return stream, nil
}

// handshake asks the upstream proxy at the other end of conn for a tunnel (RFC 9110, section 9.3.6).
func handshake(conn net.Conn, upstream *url.URL, target Target) (net.Conn, error) {
	if strings.HasPrefix(upstream.Scheme, "socks") {
		dialer, err := socks.FromURL(upstream, dialed{conn})
		if err != nil {
			return nil, err
		}
		return dialer.Dial("tcp", target.String())
	}
	if upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: upstream.Hostname(), MinVersion: tls.VersionTLS12})
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target.String()}, Host: target.String(), Header: http.Header{}}
	if upstream.User != nil {
		request.Header.Set("Proxy-Authorization", basicCredentials(upstream.User))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request) // what follows the header is the tunnel
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return buffered{conn, reader}, nil
}

func basicCredentials(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}

// dialed hands a connection that has been checked to a library that wants to dial.
type dialed struct{ conn net.Conn }

func (d dialed) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }

func (d dialed) DialContext(context.Context, string, string) (net.Conn, error) { return d.conn, nil }

// buffered is a connection of which a header's reader may have taken too much.
type buffered struct {
	net.Conn
	reader *bufio.Reader
}

func (b buffered) Read(p []byte) (int, error) { return b.reader.Read(p) }

func (b buffered) CloseWrite() error { return closeWrite(b.Conn) }

// closeWrite tells the other end that no more is coming, and leaves its answer to be read.
func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}
