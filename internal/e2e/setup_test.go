package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func TestAWrittenEntryStartsAServerWhoseRepliesFitTheHost(t *testing.T) {
	t.Parallel()
	var long strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&long, "line %d\n", i)
	}
	repo := testkit.NewRepo(t, testkit.Files{".vscode/mcp.json": `{"servers": {"paddock": {"command": "old", "env": {"A": "b"}}}}`})
	repo.Write(testkit.Files{"long.txt": long.String()})
	repo.Git("switch", "-qc", "topic")
	repo.Commit("Add a long file")
	write := []string{"host-config", "vscode", "--write", "--workspace", repo.Dir, "--toolset", "lean", "--state-dir", t.TempDir()}
	wantMatch(t, succeeds(t, write...), `^replaced the entry in .*mcp.json\n  it ran: old\n  it runs: .* --toolset lean .*\n  kept: env.A\n  backup: .*host-backups`)
	wantMatch(t, succeeds(t, write...), `has this entry already\n$`)

	var file struct {
		Servers map[string]struct{ Args []string }
	}
	testkit.Must(t, json.Unmarshal([]byte(testkit.Read(t, repo.Dir, ".vscode/mcp.json")), &file))
	client := testkit.Connect(t, testkit.Command(t, file.Servers["paddock"].Args...))
	for _, call := range []struct{ tool, args, want string }{
		{"fs_read", `{"path":"long.txt"}`, `continue with start_line=\d+\]\n$`},
		{"fs_read", `{"path":"long.txt","max_bytes":100000}`, `continue with start_line=\d+\]\n$`},
		{"sh", `{"command":"fs_read long.txt --max_bytes 100000; cat long.txt","max_bytes":100000}`, `continue with \| tail .*\]\n$`},
		{"vcs_diff", `{"base":"main","path":"long.txt"}`, `max_bytes stops at 8192.*\]\n$`},
		{"vcs_review", `{}`, `long\.txt`},
	} {
		reply := client.OK(call.tool, call.args)
		wantMatch(t, reply, call.want)
		if len(reply) > 8192 || strings.Contains(reply, "over the host's limit") {
			t.Errorf("%s %s gave %d bytes, ending in %s", call.tool, call.args, len(reply), reply[max(len(reply)-200, 0):])
		}
	}
}

func TestDoctorsSelfTestPassesAndLeavesNothing(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	run := "skip  run      there is no sandbox"
	if runtime.GOOS != "windows" {
		needSandbox(t)
		run = "ok    run"
	}
	cmd := testkit.Command(t, "doctor", "--self-test")
	cmd.Env = append(cmd.Env, "TMPDIR="+cmd.Dir, "TMP="+cmd.Dir)
	outcome := testkit.Run(t, cmd)
	wantMatch(t, outcome.Stdout, `\nok    start .*\nok    read .*\nok    denial .*\nok    edit .*\nok    undo .*\nok    git .*\n`+run+`.*\nok    cleanup `)
	if left := testkit.Snapshot(t, cmd.Dir); outcome.Status != 0 || len(left) > 0 {
		t.Errorf("status %d, and in the home and temporary folder: %v", outcome.Status, left)
	}
}

func TestDoctorsSelfTestFailsWhenAStepDoes(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "sh")
	broken := testkit.TempDir(t)
	testkit.Must(t, os.WriteFile(filepath.Join(broken, "git"), []byte("#!/bin/sh\nexit 1\n"), 0o755))
	cmd := testkit.Command(t, "doctor", "--self-test")
	cmd.Env = append(cmd.Env, "PATH="+broken)
	outcome := testkit.Run(t, cmd)
	wantMatch(t, fmt.Sprint(outcome.Stdout, outcome.Status), `(?s)\nFAIL  git .* 1 failed, .*\n1$`)
}

func TestTheBundleStartsWithoutItsRunBit(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "sh")
	var manifest struct {
		Server struct {
			Config struct {
				Command   string
				Args      []string
				Overrides map[string]struct{ Args []string } `json:"platform_overrides"`
			} `json:"mcp_config"`
		}
	}
	folder := filepath.Join(testkit.Tree(t, testkit.Files{"Claude $Extensions/": ""}), "Claude $Extensions")
	root := testkit.Tree(t, testkit.Files{"a.txt": "alpha\n"})
	filled := strings.NewReplacer("${__dirname}", folder, "@PROGRAM@", "paddock", "${user_config.workspace}", root, "${user_config.profile}", "default",
		"${user_config.allow_run}", "false", "${user_config.allow_network}", "").Replace(testkit.Read(t, testkit.RepoRoot(t), ".ci/mcpb-manifest.json"))
	testkit.Must(t, json.Unmarshal([]byte(filled), &manifest))
	// A script stands in for a copy of the binary, which is large.
	testkit.Write(t, folder, testkit.Files{"paddock": "#!/bin/sh\nexec '" + testkit.Binary(t) + "' \"$@\"\n"})
	config := manifest.Server.Config
	cmd := exec.Command(config.Command, config.Args...)
	cmd.Env = testkit.Environ(t.TempDir())
	wantMatch(t, testkit.Connect(t, cmd).OK("fs_read", `{"path":"a.txt"}`), "alpha")
	if !slices.Equal(config.Overrides["win32"].Args, config.Args[3:]) {
		t.Errorf("Windows gets other flags: %q", config.Overrides)
	}
}
