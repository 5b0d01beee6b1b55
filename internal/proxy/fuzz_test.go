package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience is how long a connection may stay open before it counts as hung.
const patience = time.Minute

// wire is one end of a connection in memory that can be half closed.
type wire struct {
	net.Conn // for reading
	out      net.Conn
}

func newWire() (near, far *wire) {
	nearIn, farOut := net.Pipe()
	farIn, nearOut := net.Pipe()
	return &wire{nearIn, nearOut}, &wire{farIn, farOut}
}

func (w *wire) Write(p []byte) (int, error) { return w.out.Write(p) }
func (w *wire) CloseWrite() error           { return w.out.Close() }
func (w *wire) Close() error                { return errors.Join(w.Conn.Close(), w.out.Close()) }

// talk sends all that it has to say, and gives what it hears until the other end closes.
func (w *wire) talk(t *testing.T, who, says string, thenHangsUp time.Duration) []byte {
	var sending sync.WaitGroup
	sending.Go(func() {
		_, _ = io.WriteString(w, says) // the proxy need not listen
		time.Sleep(thenHangsUp)
		_ = w.CloseWrite()
	})
	defer sending.Wait()
	defer w.Close()
	_ = w.SetReadDeadline(time.Now().Add(patience)) // it fails only if the other end has closed
	heard, err := io.ReadAll(w)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the proxy never closes its connection to the %s", who)
	}
	return heard
}

// queue is a listener in memory.
type queue struct {
	clients chan net.Conn
	closing sync.Once
}

func (q *queue) Accept() (net.Conn, error) {
	if client, open := <-q.clients; open {
		return client, nil
	}
	return nil, net.ErrClosed
}

func (q *queue) Close() error {
	q.closing.Do(func() { close(q.clients) })
	return nil
}

func (q *queue) Addr() net.Addr { return &net.TCPAddr{} }

// admitted spells out what the rules of FuzzAClientReachesOnlyWhatIsAdmitted open.
var admitted = regexp.MustCompile(`^(open\.test:(80|443)|db\.test:5432|([a-z0-9_-]+\.)+wild\.test:(80|443))$`)

// pretendNetwork has a server at every address, and makes no socket.
type pretendNetwork struct {
	t       *testing.T
	answer  string
	servers sync.WaitGroup
	mu      sync.Mutex
	dialled int
}

func (n *pretendNetwork) open(dialer *net.Dialer, _ context.Context, network, address string) (net.Conn, error) {
	resolved, inner := "1.2.3.4:80", strings.HasPrefix(address, "inner.")
	if inner {
		resolved = "10.0.0.1:80"
	}
	if !admitted.MatchString(address) {
		n.t.Errorf("%q was looked up", address)
	}
	if err := dialer.Control(network, resolved, nil); err != nil {
		return nil, err
	} else if inner {
		n.t.Errorf("%q was dialled at a private address", address)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.dialled++
	near, far := newWire()
	n.servers.Go(func() {
		_ = far.SetReadDeadline(time.Now().Add(patience))
		_, _ = far.Read(make([]byte, 1)) // it answers once it is spoken to
		far.talk(n.t, "server", n.answer, 0)
	})
	return near, nil
}

// FuzzAClientReachesOnlyWhatIsAdmitted gives the proxy any bytes from a client, in which LOGIN stands for
// its credentials, and any from the servers. A patient client waits a moment before it hangs up.
func FuzzAClientReachesOnlyWhatIsAdmitted(f *testing.F) {
	const header, ok = " HTTP/1.1\r\nHost: shut.test\r\nProxy-Authorization: LOGIN\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"
	for _, line := range []string{
		"GET http://open.test/a?b", "GET https://a.wild.test", "CONNECT db.test:5432", "CONNECT OPEN.test.:0443", "CONNECT inner.wild.test:443",
		"GET http://open.test@shut.test/", "GET http://open.test:81/", "CONNECT [::ffff:1.2.3.4]:80", "CONNECT open.test:80/a", "OPTIONS *", "GET http:a",
	} {
		f.Add(line+header+"\r\n", ok, false)
	}
	f.Add("GET http://open.test/"+header+"\r\nCONNECT shut.test:443"+header+"\r\nearly", ok, true)
	f.Add("GET http://open.test/ HTTP/1.0\r\nProxy-Authorization: Basic\r\n\r\n", ok, true)
	f.Add("PUT http://open.test/"+header+"Transfer-Encoding: chunked\r\nExpect: 100-continue\r\n\r\n2\r\nab\r\n0\r\n\r\n", "HTTP/1.1 100 Continue\r\n\r\n"+ok, true)
	f.Add("PUT http://open.test/"+header+"Content-Length: 9\r\n\r\nshort", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n9\r\nshort", true)
	f.Add("GET http://open.test/"+header+"Connection: upgrade\r\nUpgrade: a\r\n\r\nearly", "HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: a\r\n\r\nlate", true)
	rules := rulesOf(f, "open.test", "db.test:5432", "*.wild.test")
	f.Fuzz(func(t *testing.T, request, answer string, patient bool) {
		var logged bytes.Buffer // net/http logs a handler's panic
		defer log.SetOutput(log.Writer())
		log.SetOutput(&logged)
		network, listener, reported := &pretendNetwork{t: t, answer: answer}, &queue{clients: make(chan net.Conn)}, 0
		p := &Proxy{Rules: rules, upstream: http.ProxyURL(nil), open: network.open}
		server := p.serve(listener, func(c Connection) {
			if c.Err == nil {
				reported++
			}
		})
		client, far := newWire()
		listener.clients <- far
		var wait time.Duration
		if patient {
			wait = time.Millisecond
		}
		client.talk(t, "client", strings.ReplaceAll(request, "LOGIN", basicCredentials(server.user)), wait)
		server.Close()
		network.servers.Wait()
		if network.dialled != reported || network.dialled > strings.Count(request, "LOGIN") {
			t.Errorf("%d connections were made, and %d reported", network.dialled, reported)
		}
		if logged.Len() > 0 {
			t.Errorf("Paddock's log has: %s", &logged)
		}
	})
}
