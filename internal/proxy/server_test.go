package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"paddock/internal/testkit"
)

// fixture is a server of a proxy that has no upstream and no DNS, unless a test gives it some.
type fixture struct {
	*Server
	url  *url.URL
	mu   sync.Mutex
	seen []string
}

func start(t *testing.T, upstream *url.URL, rules ...string) *fixture {
	t.Helper()
	p := New(rulesOf(t, rules...))
	p.upstream, p.lookUp = http.ProxyURL(upstream), func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if host == "inner.wild.test" {
			return []netip.Addr{netip.MustParseAddr("1.2.3.4"), netip.MustParseAddr("10.0.0.1")}, nil
		}
		return nil, errors.New("no such host")
	}
	f := &fixture{}
	var err error
	f.Server, err = p.ServeOnHost(func(c Connection) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.seen = append(f.seen, fmt.Sprintf("%s refused=%v connected=%v", c.Target, c.Refused(), c.Address != ""))
	})
	testkit.Must(t, err)
	t.Cleanup(f.Close)
	f.url, err = url.Parse(strings.TrimPrefix(f.Variables()[0], "HTTP_PROXY="))
	testkit.Must(t, err)
	return f
}

func (f *fixture) wantSeen(t *testing.T, want ...string) {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if fmt.Sprint(f.seen) != fmt.Sprint(want) {
		t.Errorf("saw %q, want %q", f.seen, want)
	}
}

// send writes a request by hand, and gives the status, and what follows the reply's header.
func (f *fixture) send(t *testing.T, line, rest string) (int, io.Reader, *net.TCPConn) {
	t.Helper()
	conn, err := net.Dial("tcp", f.url.Host)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: other.test\r\nProxy-Authorization: %s\r\n\r\n%s", line, basicCredentials(f.url.User), rest)
	testkit.Must(t, err)
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, nil) // the connection is closed above
	testkit.Must(t, err)
	if strings.HasPrefix(line, "CONNECT") && response.StatusCode == http.StatusOK {
		return response.StatusCode, reader, conn.(*net.TCPConn)
	}
	return response.StatusCode, response.Body, conn.(*net.TCPConn)
}

func (f *fixture) want(t *testing.T, line string, status int, body string) {
	t.Helper()
	got, reader, _ := f.send(t, line, "")
	if content, _ := io.ReadAll(reader); got != status || !strings.Contains(string(content), body) {
		t.Errorf("%s: %d %q, want %d %q", line, got, content, status, body)
	}
}

// origin answers with what it was asked, and counts its connections.
func origin(t *testing.T) (address string, connections *atomic.Int32) {
	t.Helper()
	connections = new(atomic.Int32)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s %s auth=%q", r.Host, r.RequestURI, r.Header.Get("Proxy-Authorization"))
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), connections
}

// listen serves each connection with a function.
func listen(t *testing.T, serve func(net.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// shout answers only once its client has finished.
func shout(conn net.Conn) {
	said, _ := io.ReadAll(conn)
	_, _ = io.WriteString(conn, strings.ToUpper(string(said)))
}

func (f *fixture) wantShouted(t *testing.T, target string) {
	t.Helper()
	status, stream, conn := f.send(t, "CONNECT "+target, "sent early")
	testkit.Must(t, conn.CloseWrite())
	if answer, _ := io.ReadAll(stream); status != http.StatusOK || string(answer) != "SENT EARLY" {
		t.Errorf("%s: %d %q", target, status, answer)
	}
}

func TestOnlyAnAllowedHostIsConnectedTo(t *testing.T) {
	allowed, _ := origin(t)
	other, connections := origin(t)
	f := start(t, nil, allowed)
	f.want(t, "GET http://"+allowed+"/a%2Fb?x=1;y", 200, allowed+` /a%2Fb?x=1;y auth=""`)
	f.want(t, "GET http://"+other+"/", 403, "--allow-network "+other)
	f.want(t, "CONNECT "+other, 403, "--allow-network "+other)
	f.want(t, "GET /", 400, "scheme")
	f.want(t, "CONNECT nowhere", 400, "port")
	f.wantSeen(t, allowed+" refused=false connected=true", other+" refused=true connected=false", other+" refused=true connected=false")
	if connections.Load() != 0 {
		t.Error("the refused host was connected to")
	}
}

func TestTheProxyAnswersOnlyToItsSecret(t *testing.T) {
	allowed, connections := origin(t)
	f := start(t, nil, allowed)
	f.url.User = start(t, nil).url.User
	f.want(t, "GET http://"+allowed+"/", 407, "")
	f.want(t, "CONNECT "+allowed, 407, "")
	if connections.Load() != 0 {
		t.Error("another server's secret opened a connection")
	}
}

func TestANameThatLeadsToThisMachineMustBeNamedExactly(t *testing.T) {
	address, connections := origin(t)
	target := Target{"localhost", netip.MustParseAddrPort(address).Port()}
	if _, err := New(nil).dialDirect(t.Context(), target, false); !errors.Is(err, ErrNotPublic) || connections.Load() != 0 {
		t.Errorf("%v, after %d connections", err, connections.Load())
	}
	start(t, nil, target.String()).want(t, "GET http://"+target.String()+"/", 200, "localhost")
}

func TestATunnelCarriesEarlyBytesAndAHalfClose(t *testing.T) {
	address := listen(t, shout)
	start(t, nil, address).wantShouted(t, address)
}

func TestClosingTheServerEndsItsTunnels(t *testing.T) {
	ended := make(chan struct{})
	address := listen(t, func(conn net.Conn) {
		_, _ = io.Copy(io.Discard, conn)
		close(ended)
	})
	f := start(t, nil, address)
	_, stream, _ := f.send(t, "CONNECT "+address, "")
	f.Close()
	<-ended
	if _, err := stream.Read(make([]byte, 1)); err == nil {
		t.Error("the tunnel is open")
	}
}

func TestTheUpstreamProxyGetsOnlyAllowedHostsAndItsOwnPassword(t *testing.T) {
	user := url.UserPassword("operator", "made"+"-up")
	upstream := listen(t, func(conn net.Conn) {
		reader := bufio.NewReader(conn)
		request, err := http.ReadRequest(reader)
		switch {
		case err != nil:
		case request.Header.Get("Proxy-Authorization") != basicCredentials(user) || request.Host == "barred.test:443":
			fmt.Fprint(conn, "HTTP/1.1 403 No\r\n\r\n")
		case request.Method == http.MethodConnect:
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
			shout(buffered{conn, reader})
		default:
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n"+request.RequestURI)
		}
	})
	f := start(t, &url.URL{Scheme: "http", User: user, Host: upstream}, "example.test", "barred.test", "*.wild.test")
	f.wantShouted(t, "example.test:443")
	f.wantShouted(t, "outer.wild.test:443")
	f.want(t, "GET http://example.test/a", 200, "http://example.test/a")
	f.want(t, "TRACE http://example.test/a", 405, "TRACE")
	f.want(t, "CONNECT barred.test:443", 502, "the upstream proxy: it answered 403")
	f.want(t, "CONNECT other.test:443", 403, "--allow-network other.test\n")
	f.want(t, "CONNECT inner.wild.test:443", 403, "--allow-network inner.wild.test\n")
}

// The exchange is that of RFC 1928, with no authentication.
func TestTheUpstreamProxyMaySpeakSOCKS(t *testing.T) {
	upstream := listen(t, func(conn net.Conn) {
		const want = "\x05\x01\x00\x03\x0cexample.test\x01\xbb"
		request := make([]byte, len(want))
		_, _ = io.ReadFull(conn, request[:3])
		fmt.Fprint(conn, "\x05\x00")
		_, _ = io.ReadFull(conn, request)
		if string(request) == want {
			fmt.Fprint(conn, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
			shout(conn)
		}
	})
	start(t, &url.URL{Scheme: "socks5", Host: upstream}, "example.test").wantShouted(t, "example.test:443")
}
