package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"paddock/internal/proc"
	"paddock/internal/text"
)

// stdioClient is as much of an MCP client as the self-test needs: one request at a time.
type stdioClient struct {
	server  *proc.Process
	pipes   io.ReadWriteCloser
	replies *json.Decoder
	stderr  bytes.Buffer
	lastID  int
}

// connect gives the client even if the handshake fails, to be closed.
func connect(launcher *proc.Launcher, command proc.Command) (_ *stdioClient, err error) {
	c := &stdioClient{}
	command.Stderr = &c.stderr
	c.server, c.pipes, err = launcher.Converse(command)
	if err != nil {
		return nil, err
	}
	c.replies = json.NewDecoder(c.pipes)
	if _, err := c.request("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"self-test","version":"1"}}`); err != nil {
		return c, err
	}
	_, err = fmt.Fprintln(c.pipes, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c, err
}

// call gives the text of a tool's reply, or of its error.
func (c *stdioClient) call(tool, arguments string) (string, error) {
	return c.request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

func (c *stdioClient) request(method, params string) (string, error) {
	c.lastID++
	var reply struct {
		ID     int
		Error  *struct{ Message string }
		Result struct{ Content []struct{ Text string } }
	}
	_, err := fmt.Fprintf(c.pipes, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.lastID, method, params)
	for err == nil && reply.ID != c.lastID {
		err = c.replies.Decode(&reply)
	}
	if err != nil {
		c.server.Stop()
		return "", fmt.Errorf("the server did not answer (%w): %s", err, text.Clip(c.stderr.String(), 400))
	}
	if reply.Error != nil {
		return "", fmt.Errorf("the server refused %s: %s", method, reply.Error.Message)
	}
	var all strings.Builder
	for _, block := range reply.Result.Content {
		all.WriteString(block.Text)
	}
	return all.String(), nil
}

// close ends the server's input, at which it must exit by itself.
func (c *stdioClient) close() error {
	_ = c.pipes.Close() // the exit status tells
	status, err := c.server.Wait()
	if err == nil && status != 0 {
		return fmt.Errorf("the server exited with %d: %s", status, text.Clip(c.stderr.String(), 400))
	}
	return err
}
