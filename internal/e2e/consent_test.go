package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"paddock/internal/testkit"
)

// host is the SDK's client with a person behind it.
type host struct {
	t       *testing.T
	root    string
	session *mcp.ClientSession
	// answer is what the person does with a question.
	answer    func() string
	questions []string
}

func confirming(t *testing.T, root string, tools ...string) []string {
	names, _ := json.Marshal(tools)
	config := testkit.Tree(t, testkit.Files{"paddock.toml": fmt.Sprintf("profile = 'trusted'\nconfirm_tools = %s\n", names)})
	return []string{"--workspace", root, "--config", filepath.Join(config, "paddock.toml")}
}

// inBothEras runs a test with a host that is sent requests, and with one that retries its call.
func inBothEras(t *testing.T, tools []string, test func(*host)) {
	for _, revision := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			h := &host{t: t, root: testkit.Tree(t, testkit.Files{"a.txt": "a\n", "dir/b.txt": "b\n"})}
			client := mcp.NewClient(&mcp.Implementation{Name: "host"}, &mcp.ClientOptions{
				ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					h.questions = append(h.questions, strings.ReplaceAll(request.Params.Message, h.root, "ROOT"))
					switch answer := h.answer(); answer {
					case "accept", "accept unticked":
						return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"allow": answer == "accept"}}, nil
					case "accept unfilled":
						return &mcp.ElicitResult{Action: "accept"}, nil
					default:
						return &mcp.ElicitResult{Action: answer}, nil
					}
				},
			})
			var err error
			h.session, err = client.Connect(t.Context(), &mcp.CommandTransport{Command: testkit.Command(t, confirming(t, h.root, tools...)...)},
				&mcp.ClientSessionOptions{ProtocolVersion: revision})
			testkit.Must(t, err)
			defer h.session.Close()
			test(h)
		})
	}
}

func (h *host) call(tool, args string) string {
	result, err := h.session.CallTool(h.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
	if err != nil {
		h.t.Error(err)
		return ""
	}
	return result.Content[0].(*mcp.TextContent).Text
}

// expect makes a call, which must ask exactly these questions and give a reply that starts so. A
// refused one must change nothing.
func (h *host) expect(tool, args, answer, reply string, questions ...string) {
	h.t.Helper()
	h.questions, h.answer = nil, func() string { return answer }
	before := testkit.Snapshot(h.t, h.root)
	if got := h.call(tool, args); !strings.HasPrefix(got, reply) {
		h.t.Errorf("%s %s gave %q, want %q", tool, args, got, reply)
	}
	if got, want := strings.Join(h.questions, "\n---\n"), strings.Join(questions, "\n---\n"); got != want {
		h.t.Errorf("%s %s asked\n%s\nwant\n%s", tool, args, got, want)
	}
	if answer != "accept" && len(questions) > 0 && !maps.Equal(testkit.Snapshot(h.t, h.root), before) {
		h.t.Errorf("%s %s changed the tree", tool, args)
	}
}

func TestConsentShowsWhatWillChange(t *testing.T) {
	t.Parallel()
	inBothEras(t, []string{"fs_delete", "fs_patch", "fs_history", "fs_stat"}, func(h *host) {
		const deleteDir, asked = `{"path":"dir","recursive":true}`, "Allow fs_delete in ROOT?\n\nTo be 1 deleted:\ndelete dir/b.txt (1 line)"
		h.expect("fs_delete", deleteDir, "decline", "denied: the user did not allow fs_delete", asked)
		h.expect("fs_delete", deleteDir, "cancel", "denied:", asked)
		h.expect("fs_delete", deleteDir, "accept", "change ", asked)
		h.expect("fs_delete", deleteDir, "", "not_found:")
		h.expect("fs_write", `{"path":"c.txt","content":""}`, "", "change ")

		patch := `{"path":"a.txt","expected_hash":"` + testkit.Hash("a\n") + `","hunks":[{"old":"a","new":"\u001b[2J\u202eb"}]`
		h.expect("fs_patch", patch+`,"dry_run":true}`, "", "dry run")
		h.expect("fs_patch", patch+"}", "accept", "change ",
			"Allow fs_patch in ROOT?\n\nTo be 1 modified:\nmodify a.txt\n\na.txt:\n@@ -1 +1 @@\n-a\n+\\u001B[2J\\u202Eb")

		h.expect("fs_history", `{"action":"list"}`, "", "")
		h.expect("fs_history", `{"action":"undo"}`, "decline", "denied:",
			"Allow fs_history in ROOT?\n\nTo be 1 modified:\nmodify a.txt\n\na.txt:\n@@ -1 +1 @@\n-\\u001B[2J\\u202Eb\n+a")
		h.expect("fs_stat", `{"path":"\u0061.txt"}`, "decline", "denied:", "Allow fs_stat in ROOT?\n\npath: \"a.txt\"")
	})
}

func TestNoLockIsHeldWhileThePersonIsAsked(t *testing.T) {
	t.Parallel()
	inBothEras(t, []string{"fs_delete"}, func(h *host) {
		other := testkit.ServeTrusted(h.t, h.root)
		h.answer = func() string {
			if reply, failed := other.Call("fs_write", testkit.Args{"path": "dir/b.txt", "content": "newer", "expected_hash": testkit.Hash("b\n")}); failed {
				h.t.Errorf("another process: %s", reply)
			}
			if reply := h.call("fs_write", `{"path":"c.txt","content":""}`); !strings.HasPrefix(reply, "change ") {
				h.t.Errorf("the same process: %s", reply)
			}
			return "accept"
		}
		// The yes was to the version that the question showed.
		if reply := h.call("fs_delete", `{"path":"dir","recursive":true}`); !strings.HasPrefix(reply, "stale:") || testkit.Read(h.t, h.root, "dir/b.txt") != "newer" {
			h.t.Errorf("the reply is %q", reply)
		}
	})
}

func statelessCall(tool, args, capabilities string, more testkit.Args) testkit.Args {
	params := testkit.Args{"name": tool, "arguments": json.RawMessage(args), "_meta": testkit.Args{
		"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
		"io.modelcontextprotocol/clientCapabilities": json.RawMessage(capabilities),
	}}
	maps.Copy(params, more)
	return params
}

func TestHostThatCannotAskIsRefused(t *testing.T) {
	t.Parallel()
	root := testkit.Tree(t, testkit.Files{"dir/": ""})
	flags := confirming(t, root, "fs_delete")
	stateless := testkit.Start(t, testkit.Command(t, flags...))
	for _, reply := range []string{
		testkit.Connect(t, testkit.Command(t, flags...)).Fails("denied", "fs_delete", `{"path":"dir"}`),
		string(stateless.Request("tools/call", statelessCall("fs_delete", `{"path":"dir"}`, `{}`, nil)).Result),
		string(stateless.Request("tools/call", statelessCall("fs_delete", `{"path":"dir"}`, `{"elicitation":{"url":{}}}`, nil)).Result),
		testkit.Run(t, testkit.Command(t, append(flags, "call", "fs_delete", `{"path":"dir"}`)...)).Stdout,
	} {
		if !strings.Contains(reply, "this client cannot ask") || len(testkit.Snapshot(t, root)) != 1 {
			t.Errorf("the reply is %q", reply)
		}
	}
	if outcome := testkit.Run(t, testkit.Command(t, confirming(t, root, "fs_remove")...)); outcome.Status != 2 || !strings.Contains(outcome.Stderr, "confirm_tools") {
		t.Errorf("with a misspelt name: %+v", outcome)
	}
}

func TestAnswerCountsOnceAndOnlyForItsQuestion(t *testing.T) {
	t.Parallel()
	root := testkit.Tree(t, testkit.Files{"one/": "", "two/": ""})
	server := testkit.Start(t, testkit.Command(t, confirming(t, root, "fs_delete")...))
	yes := json.RawMessage(`{"consent":{"action":"accept","content":{"allow":true}}}`)
	// remove gives the state of the question that the call ends in, or "".
	remove := func(name string, more testkit.Args) string {
		var result struct{ RequestState string }
		testkit.Must(t, json.Unmarshal(server.Request("tools/call", statelessCall("fs_delete", `{"path":"`+name+`"}`, `{"elicitation":{}}`, more)).Result, &result))
		return result.RequestState
	}
	state := remove("one", nil)
	for what, asksAgain := range map[string]string{
		"a yes with no state":    remove("one", testkit.Args{"inputResponses": yes}),
		"a made-up state":        remove("one", testkit.Args{"inputResponses": yes, "requestState": "x"}),
		"another call's state":   remove("two", testkit.Args{"inputResponses": yes, "requestState": state}),
		"a state with no answer": remove("one", testkit.Args{"requestState": state}),
	} {
		if asksAgain == "" || len(testkit.Snapshot(t, root)) != 2 {
			t.Fatalf("%s was taken for consent", what)
		}
	}
	answer := testkit.Args{"inputResponses": yes, "requestState": state}
	if remove("one", answer) != "" || len(testkit.Snapshot(t, root)) != 1 {
		t.Fatal("the true answer was not taken")
	}
	testkit.Write(t, root, testkit.Files{"one/": ""})
	if remove("one", answer) == "" {
		t.Error("it was taken twice")
	}
}

func TestAcceptingTheFormWithoutItsFieldIsARefusal(t *testing.T) {
	t.Parallel()
	inBothEras(t, []string{"fs_delete"}, func(h *host) {
		const asked = "Allow fs_delete in ROOT?\n\nTo be 1 deleted:\ndelete dir/b.txt (1 line)"
		h.expect("fs_delete", `{"path":"dir","recursive":true}`, "accept unfilled", "denied:", asked)
		h.expect("fs_delete", `{"path":"dir","recursive":true}`, "accept unticked", "denied:", asked)
		h.expect("fs_delete", `{"path":"dir","recursive":true}`, "accept", "change ", asked)
	})
}

func TestEndOfInputEndsAQuestion(t *testing.T) {
	t.Parallel()
	root := testkit.Tree(t, testkit.Files{"dir/": ""})
	server := testkit.Start(t, testkit.Command(t, confirming(t, root, "fs_delete")...))
	server.Request("initialize", json.RawMessage(`{"protocolVersion":"2025-06-18","capabilities":{"elicitation":{}}}`))
	server.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	_, reply := server.Begin("tools/call", testkit.CallParams("fs_delete", `{"path":"dir"}`))
	if status := server.Close(); status != 0 || len(reply) == 0 || !strings.Contains(string((<-reply).Result), "denied") || len(testkit.Snapshot(t, root)) != 1 {
		t.Errorf("the status is %d, and the tree %v", status, testkit.Snapshot(t, root))
	}
}

func TestScriptAsksOnceForItsWholeChange(t *testing.T) {
	t.Parallel()
	script := func(command string) string {
		args, _ := json.Marshal(testkit.Args{"command": command})
		return string(args)
	}
	inBothEras(t, []string{"fs_delete", "fs_stat"}, func(h *host) {
		const heading = "Allow fs_delete (through sh) in ROOT?\n\n"
		const asked = heading + "To be 1 deleted, 1 created:\ncreate c.txt (1 line)\ndelete dir/b.txt (1 line)\n\nc.txt:\n@@ -0,0 +1 @@\n+c"
		for _, remove := range []string{"rm -r dir", "fs_delete dir --recursive", "echo dir | xargs rm -r"} {
			h.expect("sh", script("echo c > c.txt; "+remove), "decline", "denied:", asked)
		}
		h.expect("sh", script("echo c > c.txt; rm -r dir"), "accept", "[change ", asked)
		h.expect("sh", script("echo d > d.txt"), "", "[change ")

		// After a no, a loop does not ask again.
		h.expect("sh", script("for i in 1 2 3; do fs_stat a.txt 2>/dev/null || echo no; done"), "decline", "no\nno\nno\n",
			"Allow fs_stat (through sh) in ROOT?\n\npath: \"a.txt\"")
		// Each question of one call gets its own answer.
		h.expect("sh", script("fs_stat a.txt >/dev/null; rm c.txt"), "accept", "[change ",
			"Allow fs_stat (through sh) in ROOT?\n\npath: \"a.txt\"", heading+"To be 1 deleted:\ndelete c.txt (1 line)")
	})
}

func TestEveryScriptAsksIfTheShellIsListed(t *testing.T) {
	t.Parallel()
	inBothEras(t, []string{"sh"}, func(h *host) {
		h.expect("sh", `{"command":"cat a.txt"}`, "decline", "denied:", "Allow sh in ROOT?\n\nShow the output of this script, which changes no file:\ncat a.txt")
		h.expect("sh", `{"command":"mv dir new"}`, "accept", "[change ", "Allow sh in ROOT?\n\nTo be 1 moved:\nmove dir/b.txt to new/b.txt")
	})
}
