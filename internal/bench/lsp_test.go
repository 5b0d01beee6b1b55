//go:build bench

package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"

	"paddock/internal/testkit"
)

// directGopls speaks to a gopls of its own, as an editor would, with one file open.
func directGopls(t *testing.T, project, file string) jsonrpc2.Conn {
	cmd := exec.Command(testkit.Need(t, "gopls"))
	cmd.Env = append(os.Environ(), "GO_TELEMETRY_CHILD=2", "CGO_ENABLED=0")
	input, err := cmd.StdinPipe()
	testkit.Must(t, err)
	output, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	server := jsonrpc2.NewConn(jsonrpc2.NewHeaderStream(struct {
		io.Reader
		io.WriteCloser
	}{output, input}))
	ctx := t.Context()
	server.Go(ctx, func(context.Context, *jsonrpc2.Request) (any, error) { return nil, nil })
	_, err = server.Call(ctx, "initialize", testkit.Args{"rootUri": uri.File(project), "capabilities": testkit.Args{}, "initializationOptions": testkit.Args{"pullDiagnostics": true}}, new(jsonrpc2.RawMessage))
	testkit.Must(t, err)
	testkit.Must(t, server.Notify(ctx, "initialized", testkit.Args{}))
	testkit.Must(t, server.Notify(ctx, "textDocument/didOpen", testkit.Args{"textDocument": testkit.Args{
		"uri": uri.File(filepath.Join(project, file)), "languageId": "go", "version": 1, "text": testkit.Read(t, project, file),
	}}))
	return server
}

// TestLanguageServer asks about a 2,000-line file of a module inside the corpus, so that all which
// grows with the workspace is counted.
func TestLanguageServer(t *testing.T) {
	root := corpusCopy(t).Dir
	project := filepath.Join(root, "app")
	testkit.Must(t, os.CopyFS(project, os.DirFS(filepath.Join(root, "regexp", "syntax"))))
	testkit.Write(t, root, testkit.Files{"app/go.mod": "module app\n\ngo 1.24\n", "sweep.toml": "[index]\nwatch = \"sweep\"\n"})
	const file = "parse.go"
	direct, content := directGopls(t, project, file), testkit.Read(t, project, file)

	// Each name stands right after its lead.
	defined := [][2]string{{"func ", "cleanClass"}, {"func ", "appendRange"}, {"*parser) ", "newRegexp"}, {"func ", "Parse"}, {"func ", "unhex"}}
	used := [][2]string{{"Op = ", "OpLiteral"}, {"Op = ", "OpCharClass"}, {"Op = ", "OpAnyChar"}, {"Op = ", "OpEmptyMatch"}}
	row := func(client *testkit.Client, label, action string, names [][2]string, limit time.Duration) {
		var ours []string
		var theirs []jsonrpc2.RawMessage
		var places []testkit.Args
		for _, name := range names {
			at := strings.Index(content, name[0]+name[1]) + len(name[0])
			places = append(places, testkit.Args{
				"textDocument": testkit.Args{"uri": uri.File(filepath.Join(project, file))}, "context": testkit.Args{"includeDeclaration": true},
				"position": testkit.Args{"line": strings.Count(content[:at], "\n"), "character": at - strings.LastIndexByte(content[:at], '\n') - 1},
			})
		}
		both := medians(200, timed(func() {
			ours = append(ours, client.OK("lsp_navigate", testkit.Args{"action": action, "path": "app/" + file, "symbol": names[len(ours)%len(names)][1]}))
		}), timed(func() {
			var reply jsonrpc2.RawMessage
			_, err := direct.Call(t.Context(), "textDocument/"+action, places[len(theirs)%len(names)], &reply)
			testkit.Must(t, err)
			theirs = append(theirs, reply)
		}))
		for i, name := range names {
			var locations []struct {
				Range struct{ Start struct{ Line int } }
			}
			if err := json.Unmarshal(theirs[i], &locations); action != "hover" && (err != nil || len(locations) == 0) || !strings.Contains(ours[i], name[1]) {
				t.Fatalf("%s of %s: gopls gave %s, and Paddock %s", action, name[1], theirs[i], ours[i])
			}
			for _, location := range locations {
				if !strings.Contains(ours[i], fmt.Sprintf("\n%d:", location.Range.Start.Line+1)) {
					t.Errorf("%s of %s lacks line %d:\n%s", action, name[1], location.Range.Start.Line+1, ours[i])
				}
			}
		}
		added, target := both[0]-both[1], ""
		if limit > 0 {
			target = "≤ +" + limit.String()
		}
		report(t, "warm `lsp_navigate`, "+label, millis(both[0]), "gopls "+millis(both[1]), "+"+millis(added), target, added <= limit)
	}
	const limit = 5 * time.Millisecond
	client := warmServer(t, root, "--security-profile", "trusted")()
	row(client, "definition", "definition", used, limit)
	row(client, "hover", "hover", defined, limit)
	row(client, "references", "references", defined, limit)
	client.Close()
	row(testkit.ServeTrusted(t, root, "--config", filepath.Join(root, "sweep.toml")), "definition, with no watcher", "definition", used, 0)
}

// editor replaces one line of a file through fs_patch, again and again.
type editor struct {
	client           *testkit.Client
	path, hash, line string
}

// newEditor does not read through the client, which would start a language server.
func newEditor(t *testing.T, project, path, line string, flags ...string) *editor {
	return &editor{testkit.ServeTrusted(t, project, flags...), path, testkit.Hash(testkit.Read(t, project, path)), line}
}

func hashIn(reply string) string { return regexp.MustCompile(`sha256:\w+`).FindString(reply) }

func (e *editor) replace(line string) string {
	reply := e.client.OK("fs_patch", testkit.Args{"path": e.path, "expected_hash": e.hash, "hunks": []testkit.Args{{"old": e.line, "new": line}}})
	e.hash, e.line = hashIn(reply), line
	return reply
}

// TestEditWithErrors edits a function of a 2,000-line file. No text repeats, so no cache has the answer.
func TestEditWithErrors(t *testing.T) {
	const file, line = "parse.go", "func unhex(c rune) rune {"
	newProject := func() string {
		project := testkit.Tree(t, testkit.Files{"go.mod": "module app\n\ngo 1.24\n"})
		testkit.Must(t, os.CopyFS(project, os.DirFS(filepath.Join(corpus(t), "regexp", "syntax"))))
		return project
	}
	round := 0
	fresh := func(format string) string {
		round++
		return line + fmt.Sprintf(format, round)
	}

	// With lsp_diagnostics off, an edit does not so much as ask whether one is running.
	off := testkit.Tree(t, testkit.Files{"off.toml": `disable_tools = ["lsp_diagnostics", "lsp_navigate"]`})
	idle := newEditor(t, newProject(), file, line)
	plain := newEditor(t, newProject(), file, line, "--config", filepath.Join(off, "off.toml"))
	compare(t, "A clean edit, no server running", "checks off", 1.1, 100,
		timed(func() { idle.replace(fresh(" _ = %d;")) }), timed(func() { plain.replace(fresh(" _ = %d;")) }))
	if status := idle.client.OK("lsp_status", nil); strings.Contains(status, "\n  . ") {
		t.Errorf("a server was running:\n%s", status)
	}

	project := newProject()
	direct, content := directGopls(t, project, file), testkit.Read(t, project, file)
	document := uri.File(filepath.Join(project, file))
	pull := func(reply *jsonrpc2.RawMessage) error {
		_, err := direct.Call(t.Context(), "textDocument/diagnostic", testkit.Args{"textDocument": testkit.Args{"uri": document}}, reply)
		return err
	}
	ours := newEditor(t, newProject(), file, line)
	ours.client.OK("lsp_diagnostics", testkit.Args{"path": file})
	testkit.Must(t, pull(new(jsonrpc2.RawMessage))) // so both have analysed the imports
	// Both servers go on analysing after an answer, which must not be charged to the other.
	rested := func(work func()) sample {
		return func() time.Duration {
			time.Sleep(1500 * time.Millisecond)
			return timed(work)()
		}
	}
	both := medians(9, rested(func() {
		if reply := ours.replace(fresh(" missing%d();")); !strings.Contains(reply, fmt.Sprintf("undefined: missing%d]", round)) || !strings.Contains(reply, "[new error") {
			t.Errorf("the receipt lacks the error:\n%s", reply)
		}
	}), rested(func() {
		edited := strings.Replace(content, line, fresh(" missing%d();"), 1)
		testkit.Must(t, direct.Notify(t.Context(), "textDocument/didChange", testkit.Args{
			"textDocument": testkit.Args{"uri": document, "version": round}, "contentChanges": []testkit.Args{{"text": edited}},
		}))
		var reply jsonrpc2.RawMessage
		if err := pull(&reply); err != nil || !strings.Contains(string(reply), fmt.Sprint("undefined: missing", round)) {
			t.Errorf("gopls gave %s, %v", reply, err)
		}
	}))
	const limit = 20 * time.Millisecond
	report(t, "An edit with its new errors", millis(both[0]), "gopls "+millis(both[1]), fmt.Sprintf("%+d ms", (both[0]-both[1]).Milliseconds()), "≤ +"+limit.String(), both[0]-both[1] <= limit)
}
