package remote_test

import (
	"context"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"paddock/internal/testkit"
)

// configured gives the flags for a trusted server with more settings.
func configured(t *testing.T, settings string) []string {
	t.Helper()
	return []string{"--config", filepath.Join(testkit.Tree(t, testkit.Files{"paddock.toml": "profile = 'trusted'\n" + settings}), "paddock.toml")}
}

func initialize(t *testing.T, agent *testkit.Agent) (session string) {
	t.Helper()
	opened := agent.Request("initialize", testkit.Args{
		"protocolVersion": "2025-11-25", "capabilities": testkit.Args{}, "clientInfo": testkit.Args{"name": "test", "version": "1"},
	})
	answers(t, "initialize", opened, http.StatusOK, "serverInfo")
	return opened.Header.Get("Mcp-Session-Id")
}

type bearing string

func (token bearing) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
}

func TestConsentInTheStatelessRevision(t *testing.T) {
	t.Parallel()
	server, _ := serve(t, configured(t, `confirm_tools = ["fs_write"]`)...)
	agent, write := server.SignIn("Client", "trusted"), testkit.Args{"path": "b.txt", "content": "beta\n"}
	contains(t, agent.Call("fs_write", write), "cannot ask")

	for _, action := range []string{"decline", "accept"} {
		contains(t, agent.Call("fs_read", `{"path":"b.txt"}`), "not_found")
		client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
			ElicitationHandler: func(_ context.Context, question *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				contains(t, question.Params.Message, "create b.txt")
				return &mcp.ElicitResult{Action: action, Content: map[string]any{"allow": true}}, nil
			},
		})
		connection, err := client.Connect(t.Context(),
			&mcp.StreamableClientTransport{Endpoint: server.URL + "/mcp", HTTPClient: &http.Client{Transport: bearing(agent.Access)}}, nil)
		testkit.Must(t, err)
		contains(t, connection.InitializeResult().ProtocolVersion, "2026-07-28")
		_, err = connection.CallTool(t.Context(), &mcp.CallToolParams{Name: "fs_write", Arguments: write})
		testkit.Must(t, err)
		testkit.Must(t, connection.Close())
	}
	contains(t, agent.Call("fs_read", `{"path":"b.txt"}`), "beta")
}

func TestSessionsBelongToAGrantAndAreCapped(t *testing.T) {
	t.Parallel()
	server, _ := serve(t, configured(t, `confirm_tools = ["fs_write"]`)...)
	agent, other := server.SignIn("Client", "trusted"), server.SignIn("Other", "trusted")
	oldest := initialize(t, agent)
	answers(t, "its own session", agent.Request("ping", nil, "Mcp-Session-Id", oldest), 200, `"result":{}`)
	answers(t, "another's session", other.Request("ping", nil, "Mcp-Session-Id", oldest), 404, "")
	for opened := 1; agent.Request("ping", nil, "Mcp-Session-Id", oldest).Status == 200; opened++ {
		initialize(t, agent)
		if opened == 1000 {
			t.Fatal("the oldest session outlived a thousand")
		}
	}
	answers(t, "the newest session", agent.Request("ping", nil, "Mcp-Session-Id", initialize(t, agent)), 200, `"result":{}`)
}

func TestConnectionOutlivesARestart(t *testing.T) {
	t.Parallel()
	server, root := serve(t, "--public-url", "https://tunnel.example")
	agent := server.SignIn("Client", "")
	session := initialize(t, agent)
	server.Stop()
	server.Start("--workspace", root, "--public-url", "https://tunnel.example")
	answers(t, "after a restart", agent.Request("tools/list", nil, "Mcp-Session-Id", session), 200, "fs_read")
}

func TestWhatWasReadBelongsToAGrant(t *testing.T) {
	t.Parallel()
	server, root := serve(t, "--security-profile", "trusted")
	reader, other := server.SignIn("Reader", "trusted"), server.SignIn("Other", "trusted")
	const overwrite = `{"command":"echo beta > a.txt"}`
	works(t, reader)
	contains(t, other.Call("sh", overwrite), "no earlier reply has shown")
	works(t, reader)
	server.Redeem(reader.RefreshForm()).Call("sh", overwrite)
	contains(t, testkit.Read(t, root, "a.txt"), "beta")
}
