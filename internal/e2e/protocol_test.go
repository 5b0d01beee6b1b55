package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"syscall"
	"testing"

	"paddock/internal/testkit"
)

const handshakeLines = `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`

func TestPipedRequestsAreAllAnsweredBeforeExit(t *testing.T) {
	t.Parallel()
	input := handshakeLines
	for id := range 50 {
		input += fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"fs_read","arguments":{"path":"a.txt"}}}`+"\n", id)
	}
	cmd := testkit.Command(t, "--workspace", testkit.Tree(t, testkit.Files{"a.txt": "alpha\n"}))
	cmd.Stdin = strings.NewReader(strings.TrimSpace(input))
	got := testkit.Run(t, cmd)
	if got.Status != 0 || got.Stderr != "" || strings.Count(got.Stdout, "\n") != 51 || strings.Count(got.Stdout, "alpha") != 50 {
		t.Errorf("got %+v", got)
	}
}

func TestServerOutlivesBadLines(t *testing.T) {
	t.Parallel()
	client := testkit.Serve(t, t.TempDir())
	client.Send(`{"jsonrpc":`)
	refused := client.Request("tools/call", testkit.CallParams("fs_read", testkit.Args{"path": strings.Repeat("a", 32<<20)}))
	if refused.Error == nil || !strings.Contains(refused.Error.Message, "over 32 MiB") {
		t.Errorf("an oversized request got %+v", refused)
	}
	if reply := client.Request("ping", nil); string(reply.Result) != "{}" {
		t.Errorf("the ping got %+v", reply)
	}
	if others := client.Others(); len(others) != 1 || others[0].Error.Code != -32700 {
		t.Errorf("the malformed line got %+v", others)
	}
}

func TestImageArrivesAsImageContent(t *testing.T) {
	t.Parallel()
	var picture bytes.Buffer
	testkit.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	client := testkit.Serve(t, testkit.Tree(t, testkit.Files{"dot.png": picture.String()}))
	result := client.CallResult("fs_read", testkit.Args{"path": "dot.png"})
	if len(result.Content) != 2 || result.Content[1].MIMEType != "image/png" || !bytes.Equal(result.Content[1].Data, picture.Bytes()) {
		t.Errorf("got %+v", result)
	}
	if result.Structured != nil {
		t.Errorf("structuredContent shows without --structured: %s", result.Structured)
	}
}

func TestSignalEndsTheServerInOrder(t *testing.T) {
	t.Parallel()
	testkit.SkipOnWindows(t, "has no such signals")
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Interrupt, syscall.SIGHUP} {
		client := testkit.Serve(t, t.TempDir())
		client.Signal(signal)
		if status := client.Wait(); status != 0 || client.Stderr() != "" {
			t.Errorf("%v: status %d, stderr %q", signal, status, client.Stderr())
		}
	}
}

func TestServerEndsWhenNobodyReadsItsReplies(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	testkit.Must(t, err)
	testkit.Must(t, reader.Close())
	defer writer.Close()
	cmd := testkit.Command(t, "--workspace", t.TempDir())
	cmd.Stdout = writer
	stdin, err := cmd.StdinPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	testkit.Must(t, json.NewEncoder(stdin).Encode(testkit.Args{"jsonrpc": "2.0", "id": 1, "method": "ping"}))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("with stdin still open, the server ended with %v", err)
	}
}
