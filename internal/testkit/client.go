package testkit

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait, so that a hung server fails one test and not the whole run.
const patience = 2 * time.Minute

// Message is any JSON-RPC message from the server.
type Message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

// Client speaks raw JSON-RPC to a server over stdio, sharing no code with it. Its methods may be
// called from many goroutines: they report a failure with t.Error and return what they have.
type Client struct {
	t      testing.TB
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stderr string        // the file that takes the server's standard error
	ended  chan struct{} // closed once the server has exited

	writing sync.Mutex
	mu      sync.Mutex
	lastID  int
	waiting map[string]chan Message
	others  []Message
}

// Serve starts paddock on a workspace and completes the handshake.
func Serve(t testing.TB, root string, flags ...string) *Client {
	t.Helper()
	return Connect(t, Command(t, append([]string{"--workspace", root}, flags...)...))
}

// ServeTrusted is Serve with the trusted profile.
func ServeTrusted(t testing.TB, root string, flags ...string) *Client {
	t.Helper()
	return Serve(t, root, append([]string{"--security-profile", "trusted"}, flags...)...)
}

// Connect starts any MCP server and completes the handshake.
func Connect(t testing.TB, cmd *exec.Cmd) *Client {
	t.Helper()
	c := Start(t, cmd)
	reply := c.Request("initialize", json.RawMessage(
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"testkit","version":"1"}}`))
	if reply.Result == nil {
		t.Fatalf("initialize failed: %+v", reply.Error)
	}
	c.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c
}

// Start starts a server and sends nothing. The server is closed when the test ends.
func Start(t testing.TB, cmd *exec.Cmd) *Client {
	t.Helper()
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	Must(t, err)
	defer stderr.Close()
	cmd.Stderr = stderr
	stdin, err := cmd.StdinPipe()
	Must(t, err)
	stdout, err := cmd.StdoutPipe()
	Must(t, err)
	Must(t, cmd.Start())
	c := &Client{t: t, cmd: cmd, stdin: stdin, stderr: stderr.Name(), ended: make(chan struct{}), waiting: map[string]chan Message{}}
	go c.receive(stdout)
	t.Cleanup(func() {
		// Go exits with 2 after a panic, and with 66 after a data race.
		if status := c.Close(); status == 2 || status == 66 {
			t.Errorf("the server exited with status %d:\n%s", status, c.Stderr())
		}
	})
	return c
}

func (c *Client) receive(stdout io.Reader) {
	defer close(c.ended)
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, 64<<10), 1<<30)
	for lines.Scan() {
		var message Message
		if err := json.Unmarshal(lines.Bytes(), &message); err != nil {
			c.t.Errorf("the server's stdout holds a line that is not protocol: %.200q", lines.Bytes())
			continue
		}
		c.mu.Lock()
		if reply, ok := c.waiting[string(message.ID)]; ok && message.Method == "" {
			delete(c.waiting, string(message.ID))
			reply <- message
		} else {
			c.others = append(c.others, message)
		}
		c.mu.Unlock()
	}
	_ = c.cmd.Wait() // Wait reads the status from ProcessState
}

// Send writes one line as it is.
func (c *Client) Send(line string) {
	c.t.Helper()
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := io.WriteString(c.stdin, line+"\n"); err != nil {
		c.t.Errorf("writing to the server: %v", err)
	}
}

// Begin sends a request and returns at once.
func (c *Client) Begin(method string, params any) (id int, reply <-chan Message) {
	c.t.Helper()
	if params == nil {
		params = struct{}{}
	}
	encoded, err := json.Marshal(params)
	if err != nil {
		c.t.Errorf("encoding %s: %v", method, err)
	}
	arrived := make(chan Message, 1)
	c.mu.Lock()
	c.lastID++
	id = c.lastID
	c.waiting[fmt.Sprint(id)] = arrived
	c.mu.Unlock()
	c.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, encoded))
	return id, arrived
}

// Request sends a request and waits for its reply.
func (c *Client) Request(method string, params any) Message {
	c.t.Helper()
	_, arrived := c.Begin(method, params)
	select {
	case reply := <-arrived:
		return reply
	case <-c.ended:
		if len(arrived) > 0 {
			return <-arrived
		}
		c.t.Errorf("the server ended (%v) before it answered %s:\n%s", c.cmd.ProcessState, method, c.Stderr())
	case <-time.After(patience):
		c.t.Errorf("no answer to %s in %v:\n%s", method, patience, c.Stderr())
	}
	return Message{}
}

// Cancel tells the server to give up a request that Begin sent. No reply comes after it.
func (c *Client) Cancel(id int) {
	c.t.Helper()
	c.Send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id))
}

// Others returns the messages so far that answered no request of Begin's, such as notifications.
func (c *Client) Others() []Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return append([]Message(nil), c.others...)
}

// Stderr returns what the server has written to standard error.
func (c *Client) Stderr() string {
	written, _ := os.ReadFile(c.stderr) // Start made the file
	return string(written)
}

// PID is the server's process id.
func (c *Client) PID() int { return c.cmd.Process.Pid }

// Signal sends the server a signal.
func (c *Client) Signal(signal os.Signal) {
	c.t.Helper()
	if err := c.cmd.Process.Signal(signal); err != nil {
		c.t.Errorf("signalling the server: %v", err)
	}
}

// Wait returns the server's exit status once it has ended, or -1 if a signal ended it.
func (c *Client) Wait() int {
	c.t.Helper()
	select {
	case <-c.ended:
	case <-time.After(patience):
		if c.cmd.Process.Signal(syscall.SIGQUIT) != nil { // Go answers that with its stacks, but not on Windows
			c.Signal(os.Kill)
		}
		<-c.ended
		c.t.Errorf("the server still ran after %v:\n%s", patience, c.Stderr())
	}
	return c.cmd.ProcessState.ExitCode()
}

// Close ends the server's input and Waits.
func (c *Client) Close() int {
	c.t.Helper()
	_ = c.stdin.Close() // it may be closed already
	return c.Wait()
}
