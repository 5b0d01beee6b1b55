package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"paddock/internal/testkit"
)

// succeeds runs paddock, which must exit with 0, and returns its stdout.
func succeeds(t *testing.T, args ...string) string {
	t.Helper()
	outcome := testkit.Run(t, testkit.Command(t, args...))
	if outcome.Status != 0 {
		t.Fatalf("paddock %q: %+v", args, outcome)
	}
	return outcome.Stdout
}

func TestCommandLine(t *testing.T) {
	t.Parallel()
	work := testkit.Tree(t, testkit.Files{
		"repo/a.txt": "alpha\n", "repo/données/b.txt": "beta\n", "repo/test.pem": "fixture\n", "other/a.txt": "other\n",
		"repo/paddock.toml": "profile = 'trusted'\n", "repo/.paddock.toml": "profile = 'trusted'\n",
		"trusted.toml":  "\uFEFFprofile = 'trusted'\r\n",
		"disabled.toml": "disable_tools = ['fs_read']",
		"misnamed.toml": "disable_tools = ['fs_raed']",
		"typo.toml":     "\nprofil = 'trusted'",
		"paths.toml":    "[paths]\ndeny = ['données/**']\nallow = ['test.pem']",
		"glob.toml":     "[paths]\ndeny = ['[oops']",
	})
	const read = `call fs_read {"path":"a.txt"}`
	for _, c := range []struct {
		args, env, stdin string
		status           int
		stdout, stderr   string // what each must hold; "" means that it must be empty
	}{
		{args: "version", stdout: "paddock "},
		{args: "--version", stdout: "paddock "},
		{args: "help", stdout: "--security-profile NAME"},
		{args: "call -h", stdout: "paddock call TOOL [JSON]"},
		{args: "tools", stdout: "fs_read"},
		{args: "tools fs_patch", stdout: "hunks[].old"},

		{args: "", status: 2, stderr: "no workspace"},
		{args: read, status: 2, stderr: "no workspace"},
		{args: read + " --allow-cwd", stdout: "1\talpha\n"},
		{args: `--workspace ../other call --allow-cwd fs_read {"path":"a.txt"}`, env: "PADDOCK_WORKSPACE=.", stdout: "1\tother\n"},
		{args: read + " --allow-cwd", env: "PADDOCK_WORKSPACE=../other MY_PI_WORKSPACE_ROOT=.", stdout: "1\tother\n"},
		{args: read + " --allow-cwd", env: "PADDOCK_WORKSPACE= MY_PI_WORKSPACE_ROOT=../other", stdout: "1\tother\n"},
		{args: read + " --workspace ~/other", env: "HOME=" + work + " USERPROFILE=" + work, stdout: "1\tother\n"},
		{args: read + " --allow-cwd", env: "HOME=" + work + "/repo USERPROFILE=" + work + "/repo", stdout: "alpha", stderr: "warning: the workspace is your home folder"},
		{args: "--workspace=", status: 2, stderr: "it is empty"},
		{args: "--workspace gone", status: 2, stderr: "does not exist"},
		{args: "--workspace a.txt", status: 2, stderr: "is not a folder"},
		{args: "--workspace ${workspaceFolder}", status: 2, stderr: "the host did not expand"},

		{args: "bogus", status: 2, stderr: `unknown command "bogus"`},
		{args: "../other", status: 2, stderr: "write --workspace before it"},
		{args: "--bogus", status: 2, stderr: "not defined: --bogus"},
		{args: "version extra", status: 2, stderr: `unexpected "extra"`},
		{args: "--allow-cwd --json", status: 2, stderr: "--json does not apply"},
		{args: "--allow-cwd --security-profile root", status: 2, stderr: `must be "read-only" or "trusted"`},
		{args: "--allow-cwd --max-output 5", status: 2, stderr: "must be from 1024"},
		{args: "--allow-cwd --audit-log a.txt/log", status: 2, stderr: "cannot open the audit log"},
		{args: "--allow-cwd call", status: 2, stderr: "needs a tool's name"},
		{args: "--allow-cwd call fs_raed", status: 2, stderr: "the tools are: "},
		{args: "--allow-cwd call fs_read a.txt", status: 2, stderr: "one JSON object"},
		{args: "--allow-cwd host-config emacs", status: 2, stderr: "claude-desktop, claude-code"},
		{args: "host-config zed", status: 2, stderr: "no workspace"},

		{args: "--allow-cwd call fs_read -", stdin: "\uFEFF{\"path\":\"données/b.txt\"}\r\n", stdout: "1\tbeta\n"},
		{args: read + " --allow-cwd --json", stdout: `"path": "a.txt"`},
		{args: `--allow-cwd call fs_read {"path":"gone"}`, status: 1, stdout: "not_found: "},
		{args: `--allow-cwd call fs_read {"path":"gone"} --json`, status: 1, stdout: `"code": "not_found"`},

		{args: "--allow-cwd call fs_write", status: 1, stdout: "not granted"},
		{args: "--allow-cwd call fs_write --config ../trusted.toml", status: 1, stdout: "path is required"},
		{args: "--allow-cwd call fs_write --config ../trusted.toml --security-profile read-only", status: 1, stdout: "not granted"},
		{args: read + " --allow-cwd --config ../disabled.toml", status: 1, stdout: "turned off by disable_tools"},
		{args: "--allow-cwd --config ../misnamed.toml", status: 2, stderr: `"fs_raed", which is not a tool`},
		{args: "--allow-cwd --config ../typo.toml", status: 2, stderr: `typo.toml:2: unknown key "profil"`},
		{args: "--allow-cwd --config ../gone.toml", status: 2, stderr: "cannot read the config file"},
		{args: "--allow-cwd --config ../glob.toml", status: 2, stderr: "[oops"},
		{args: `--allow-cwd --config ../paths.toml call fs_read {"path":"données/b.txt"}`, status: 1, stdout: "denied: "},
		{args: `--allow-cwd --config ../paths.toml call fs_read {"path":"test.pem"}`, stdout: "fixture"},

		{args: "doctor --allow-cwd --security-profile trusted", stdout: "workspace_info:"},
		{args: "doctor", status: 2, stdout: "no workspace"},
		{args: "doctor --allow-cwd --config ../typo.toml", status: 2, stdout: "typo.toml:2"},
		{args: "doctor --allow-cwd --security-profile trusted --state-dir ../typo.toml/state", status: 1, stdout: "--state-dir"},
	} {
		cmd := testkit.Command(t, strings.Fields(c.args)...)
		cmd.Dir, cmd.Stdin = filepath.Join(work, "repo"), strings.NewReader(c.stdin)
		cmd.Env = append(cmd.Env, strings.Fields(c.env)...)
		got := testkit.Run(t, cmd)
		holds := func(output, want string) bool { return strings.Contains(output, want) && (want != "" || output == "") }
		if got.Status != c.status || !holds(got.Stdout, c.stdout) || !holds(got.Stderr, c.stderr) {
			t.Errorf("%s paddock %s\n got %+v\nwant status %d, stdout %q, stderr %q", c.env, c.args, got, c.status, c.stdout, c.stderr)
		}
	}
}

func TestMaxOutputBoundsAReply(t *testing.T) {
	t.Parallel()
	root := testkit.Tree(t, testkit.Files{"long.txt": strings.Repeat("a line of text\n", 1000)})
	reply := succeeds(t, "call", "fs_read", `{"path":"long.txt"}`, "--workspace", root, "--max-output", "2000")
	if len(reply) > 2000 || len(reply) < 1000 || !strings.Contains(reply, "[cut: ") {
		t.Errorf("got %d bytes:\n%s", len(reply), reply)
	}
}

func TestAuditLogRecordsCallsButNoContent(t *testing.T) {
	t.Parallel()
	root := testkit.Tree(t, testkit.Files{".env": "KEY=1\n"})
	log := filepath.Join(root, "logs", "audit.jsonl")
	client := testkit.ServeTrusted(t, root, "--audit-log", log)
	client.OK("fs_write", testkit.Args{"path": "a.txt", "content": "private words"})
	client.Fails("denied", "fs_read", testkit.Args{"path": ".env"})
	client.Fails("denied", "fs_read", testkit.Args{"path": "logs/audit.jsonl"})
	client.Close()
	succeeds(t, "call", "fs_read", `{"path":"a.txt"}`, "--workspace", root, "--audit-log", log)

	written := testkit.Read(t, root, "logs/audit.jsonl")
	var got []string
	for line := range strings.Lines(written) {
		var record struct {
			Tool, Verdict string
			Paths         []string
		}
		testkit.Must(t, json.Unmarshal([]byte(line), &record))
		got = append(got, fmt.Sprint(record))
	}
	want := []string{"{fs_write ok [a.txt]}", "{fs_read denied [.env]}", "{fs_read denied [logs/audit.jsonl]}", "{fs_read ok [a.txt]}"}
	if !slices.Equal(got, want) || strings.Contains(written, "private") {
		t.Errorf("the log holds:\n%s", written)
	}
}

func TestHostConfigStartsAServerFromAnyFolder(t *testing.T) {
	t.Parallel()
	const awkward = `my "répo's" \ & $dir`
	work := testkit.Tree(t, testkit.Files{awkward + "/a.txt": "alpha\n", "paddock.toml": "profile = 'trusted'"})
	for host, section := range map[string]string{
		"claude-desktop": "mcpServers", "claude-code": "mcpServers", "cursor": "mcpServers",
		"vscode": "servers", "codex": "mcp_servers", "zed": "context_servers",
	} {
		cmd := testkit.Command(t, "host-config", host, "--workspace", awkward, "--config", "paddock.toml", "--audit-log", host+".log", "--structured")
		cmd.Dir = work
		printed := testkit.Run(t, cmd)
		var file map[string]map[string]struct {
			Command string
			Args    []string
		}
		unmarshal := json.Unmarshal
		if host == "codex" {
			unmarshal = toml.Unmarshal
		}
		if err := unmarshal([]byte(printed.Stdout), &file); err != nil {
			t.Fatalf("%s: %v in %+v", host, err, printed)
		}
		if _, err := os.Stat(filepath.Join(work, host+".log")); err == nil {
			t.Errorf("%s: printing the entry made the audit log", host)
		}

		entry := file[section]["paddock"]
		server := testkit.Command(t, entry.Args...)
		server.Path = entry.Command
		client := testkit.Connect(t, server)
		result := client.CallResult("fs_read", testkit.Args{"path": "a.txt"})
		if !strings.Contains(result.Text(), "alpha") || result.Structured == nil ||
			!slices.Contains(client.Tools(), "fs_patch") || testkit.Read(t, work, host+".log") == "" {
			t.Errorf("%s: %+v does not carry every flag", host, entry)
		}
		client.Close()
	}
}
