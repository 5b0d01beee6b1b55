//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"paddock/internal/testkit"
)

const filesystemPeer = "server-filesystem"

func filesystemServer(t *testing.T, root string) *exec.Cmd {
	t.Helper()
	return exec.Command(testkit.Need(t, "mcp-server-filesystem"), root)
}

func TestStart(t *testing.T) {
	root := corpus(t)
	paddock := func() *exec.Cmd { return testkit.Command(t, "--workspace", root, "--security-profile", "trusted") }
	peer := func() *exec.Cmd { return filesystemServer(t, root) }
	untilListed := func(prepare func() *exec.Cmd) sample {
		return func() time.Duration {
			cmd := prepare()
			started := time.Now()
			client := testkit.Connect(t, cmd)
			listed := client.Request("tools/list", nil)
			elapsed := time.Since(started)
			client.Close()
			if !strings.Contains(string(listed.Result), "inputSchema") {
				t.Fatalf("no tools: %+v", listed)
			}
			return elapsed
		}
	}
	compare(t, "Start to the first tools/list reply", filesystemPeer, 0.05, 11, untilListed(paddock), untilListed(peer))

	ours, theirs := testkit.Connect(t, paddock()), testkit.Connect(t, peer())
	ours.Tools()
	theirs.Tools()
	time.Sleep(time.Second) // anything started in the background counts
	reportMemory(t, "Resident when idle", residentMB(t, ours.PID()), filesystemPeer, residentMB(t, theirs.PID()), 30)
}

func TestRead(t *testing.T) {
	root := corpus(t)
	ours, theirs := testkit.Serve(t, root), testkit.Connect(t, filesystemServer(t, root))
	for _, file := range []struct {
		name, holds string
		target      float64
	}{
		{"errors/errors.go", "func New(", 0.333},
		{"sort/sort.go", "func Sort(", 0},
	} {
		args := testkit.Args{"path": filepath.Join(root, file.name)}
		read := func(client *testkit.Client, tool string) sample {
			return func() time.Duration {
				started := time.Now()
				reply := client.Request("tools/call", testkit.CallParams(tool, args))
				elapsed := time.Since(started)
				if !strings.Contains(string(reply.Result), file.holds) {
					t.Fatalf("%s gave %.200s", tool, reply.Result)
				}
				return elapsed
			}
		}
		size := len(testkit.Read(t, root, file.name))
		compare(t, fmt.Sprintf("Read a %d KB file", size/1000), filesystemPeer, file.target, 1001,
			read(ours, "fs_read"), read(theirs, "read_text_file"))
		if file.target != 0 {
			compare(t, "A ping, beside the peer's read", filesystemPeer, 0, 1001,
				timed(func() { ours.Request("ping", nil) }), read(theirs, "read_text_file"))
		}
	}
}

func TestReadHugeFile(t *testing.T) {
	root := testkit.TempDir(t)
	file, err := os.Create(filepath.Join(root, "huge.log"))
	testkit.Must(t, err)
	out := bufio.NewWriter(file)
	for line, size := 1, 0; size < 200e6; line++ {
		n, _ := fmt.Fprintf(out, "2024-01-01T12:00:00Z INFO request %d served in %d ms\n", line, line%97) // Flush reports errors
		size += n
	}
	fmt.Fprintln(out, "2024-01-01T12:00:01Z FATAL the last line")
	testkit.Must(t, out.Flush())
	testkit.Must(t, file.Close())

	client := testkit.Serve(t, root)
	for _, call := range []struct{ tool, args, holds string }{
		{"fs_read", `{"path":"huge.log","end_line":20}`, "request 20 served"},
		{"fs_read", `{"path":"huge.log","start_line":-20}`, "the last line"},
		{"fs_read", `{"path":"huge.log","start_line":2000000}`, "request 2000000 served"},
		{"search", `{"pattern":"FATAL"}`, "the last line"},
		{"search", `{"pattern":"served in \\d+","output":"count"}`, "huge.log:"},
	} {
		if reply := client.OK(call.tool, call.args); !strings.Contains(reply, call.holds) {
			t.Fatalf("%s %s gave %.200s", call.tool, call.args, reply)
		}
	}
	reportMemory(t, "Peak while reading and searching a 200 MB file", peakMB(t, client.PID()), "", 0, 64)
}

func TestFirstSearch(t *testing.T) {
	const literal = "ErrUnexpectedEOF"
	root := corpus(t)
	rg := func() string { return runPeer(t, root, "rg", "--hidden", "--glob=!.git", "-nF", literal, ".") }
	want := strings.Count(rg(), "\n")
	first := func() time.Duration {
		client := testkit.Serve(t, root)
		defer client.Close()
		started := time.Now()
		reply := client.OK("search", testkit.Args{"pattern": literal, "limit": 10 * want, "max_bytes": 1 << 20})
		elapsed := time.Since(started)
		got := 0
		for line := range strings.Lines(reply) {
			if strings.Contains(line, literal) {
				got++
			}
		}
		if got != want {
			t.Fatalf("%d matching lines, where ripgrep finds %d", got, want)
		}
		return elapsed
	}
	compare(t, "A new server's first search, for a literal", "ripgrep", 1, 11, first, timed(func() { rg() }))
}
