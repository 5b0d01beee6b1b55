// Package shelltest runs tables of scripts through the sh tool inside the test's own process, on real
// folders, so that each command package can test and measure its own code. Unlike testkit it imports
// the product, so only external test packages can use it.
package shelltest

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/registry"
	"paddock/internal/testkit"
	"paddock/internal/tools"
	"paddock/internal/workspace"
)

// Case is a script and all that must come of it.
type Case struct {
	Name string
	// Before is run first, as an earlier call of the same session.
	Before string
	Script string

	Stdout string
	// Stderr is a part of standard error. If it is empty, so must that be.
	Stderr string
	Status int
	// Fails is the code with which the whole call must fail. Nothing may then have changed on disk.
	Fails fault.Code
	// Files must be on disk afterwards with this content, and Gone must not be.
	Files testkit.Files
	Gone  []string
}

// Run runs each case in a new folder that holds files.
func Run(t *testing.T, files testkit.Files, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) { c.check(t, testkit.Tree(t, files)) })
	}
}

// RunIn runs cases that change nothing in one folder.
func RunIn(t *testing.T, root string, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) { c.check(t, root) })
	}
}

// Open gives a function that calls a tool in the trusted profile. Its calls share a session.
func Open(t *testing.T, root string) func(tool string, arguments map[string]string) registry.Reply {
	ws, err := workspace.Open(workspace.Options{Root: root, Writable: true, Journal: &journal.Options{StateDir: t.TempDir()}})
	testkit.Must(t, err)
	catalogue := tools.New(tools.Options{Root: ws.Root(), Workspace: ws, Trusted: true})
	t.Cleanup(func() {
		catalogue.Close()
		testkit.Must(t, ws.Close())
	})
	calls, err := registry.Open(catalogue.Tools, registry.Options{Workspace: ws, Trusted: true})
	testkit.Must(t, err)
	session := registry.NewSession()
	return func(tool string, given map[string]string) registry.Reply {
		arguments, err := json.Marshal(given)
		testkit.Must(t, err)
		return calls.Call(t.Context(), registry.Request{Tool: tool, Arguments: arguments, Session: session})
	}
}

func (c Case) check(t *testing.T, root string) {
	call := Open(t, root)
	sh := func(script string) registry.Reply { return call("sh", map[string]string{"command": script}) }
	if c.Before != "" {
		if reply := sh(c.Before); reply.Err != nil {
			t.Fatalf("%s: %s", c.Before, reply.Text())
		}
	}
	if c.Fails != "" {
		before := testkit.Snapshot(t, root)
		if reply := sh(c.Script); reply.Err == nil || reply.Err.Code != c.Fails {
			t.Errorf("%s: want the error %s, got:\n%s", c.Script, c.Fails, reply.Text())
		}
		if !maps.Equal(before, testkit.Snapshot(t, root)) {
			t.Errorf("%s: it changed a file", c.Script)
		}
		return
	}
	c.checkReply(t, sh(c.Script))
	for name, want := range c.Files {
		if got := testkit.Read(t, root, name); got != want {
			t.Errorf("%s: %s holds %q, want %q", c.Script, name, got, want)
		}
	}
	for _, name := range c.Gone {
		if _, err := os.Lstat(filepath.Join(root, name)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %s is still there", c.Script, name)
		}
	}
}

func (c Case) checkReply(t *testing.T, reply registry.Reply) {
	if reply.Err != nil {
		t.Fatalf("%s: %s", c.Script, reply.Text())
	}
	var got struct {
		Stdout, Stderr string
		Exit           int
	}
	structured, err := json.Marshal(reply.Result)
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(structured, &got))
	if got.Stdout != c.Stdout || got.Exit != c.Status || !strings.Contains(got.Stderr, c.Stderr) || c.Stderr == "" && got.Stderr != "" {
		t.Errorf("%s:\n got %q, stderr %q, status %d\nwant %q, stderr %q, status %d",
			c.Script, got.Stdout, got.Stderr, got.Exit, c.Stdout, c.Stderr, c.Status)
	}
}
