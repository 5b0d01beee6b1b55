package hostfile

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func machineIn(top, system string) Machine {
	variables := map[string]string{"HOME": "home", "USERPROFILE": "profile", "APPDATA": "roaming", "LOCALAPPDATA": "local"}
	return Machine{OS: system, Workspace: filepath.Join(top, "repo"), Getenv: func(name string) string {
		if variables[name] == "" {
			return ""
		}
		return filepath.Join(top, variables[name])
	}}
}

func TestWhereEachFileIs(t *testing.T) {
	const packaged = "local/Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json"
	for _, c := range []struct{ host, system, present, want string }{
		{"claude-desktop", "darwin", "", "home/Library/Application Support/Claude/claude_desktop_config.json"},
		{"claude-desktop", "windows", "local/Packages/Claude_abc/", "roaming/Claude/claude_desktop_config.json"},
		{"claude-desktop", "windows", packaged, packaged},
		{"zed", "darwin", "", "home/.config/zed/settings.json"},
		{"zed", "linux", "", "home/.config/zed/settings.json"},
		{"zed", "windows", "", "roaming/Zed/settings.json"},
		{"codex", "windows", "", "profile/.codex/config.toml"},
		{"windsurf", "darwin", "", "home/.codeium/windsurf/mcp_config.json"},
		{"windsurf", "darwin", "home/.config/devin/", "home/.config/devin/mcp_config.json"},
		{"windsurf", "windows", "roaming/devin/", "roaming/devin/mcp_config.json"},
		{"gemini", "linux", "", "repo/.gemini/settings.json"},
		{"opencode", "linux", "", "repo/opencode.json"},
		{"opencode", "linux", "repo/opencode.jsonc", "repo/opencode.jsonc"},
	} {
		top := testkit.TempDir(t)
		if c.present != "" {
			testkit.Write(t, top, testkit.Files{c.present: ""})
		}
		if got, err := hostNamed(c.host).File(machineIn(top, c.system)); got != filepath.Join(top, c.want) {
			t.Errorf("%+v: %s, %v", c, got, err)
		}
	}
	if got, err := hostNamed("codex").File(Machine{OS: "linux", Getenv: func(string) string { return "" }}); err == nil {
		t.Errorf("with no home: %s", got)
	}
}

func TestWriteKeepsALinkTheModeAndEveryEarlierVersion(t *testing.T) {
	top := testkit.Tree(t, testkit.Files{"dotfiles/codex.toml": "model = 'm'\n"})
	testkit.Symlink(t, top, "home/.codex/config.toml", "../../dotfiles/codex.toml")
	testkit.Must(t, os.Chmod(filepath.Join(top, "dotfiles/codex.toml"), 0o640))
	start := testkit.Snapshot(t, top)
	backups := map[string]string{}
	for i, flag := range []string{"-a", "-b", "-b"} {
		before := testkit.Read(t, top, "dotfiles/codex.toml")
		done, err := hostNamed("codex").Write(machineIn(top, "linux"), []string{"p", flag}, filepath.Join(top, "backups"))
		testkit.Must(t, err)
		if done.Changed != (i < 2) || done.Changed != (done.Backup != "") || !strings.Contains(testkit.Read(t, top, "dotfiles/codex.toml"), flag) {
			t.Fatalf("write %d: %+v", i, done)
		}
		if done.Changed {
			backups["backups/"+filepath.Base(done.Backup)] = before
		}
	}
	end := testkit.Snapshot(t, top)
	for name, content := range backups {
		if testkit.Read(t, top, name) != content || runtime.GOOS != "windows" && !strings.HasPrefix(end[name], "-rw------- ") {
			t.Errorf("%s is %s", name, end[name])
		}
	}
	const link, file = "home/.codex/config.toml", "dotfiles/codex.toml"
	if len(end) != len(start)+3 || end[link] != start[link] || strings.Fields(end[file])[0] != strings.Fields(start[file])[0] {
		t.Errorf("before %v\nafter %v", start, end)
	}
}

func TestARefusedWriteChangesNothing(t *testing.T) {
	top := testkit.Tree(t, testkit.Files{
		"outside/": "", "repo/.vscode/mcp.json": "{oops", "repo/opencode.json/": "", "repo/.gemini/settings.json": "{}",
		"home/.codex/config.toml": "", "file": "", "home/.config/zed/settings.json": strings.Repeat(" ", maxFileBytes+1),
	})
	testkit.Symlink(t, top, "repo/.cursor", "../outside")
	testkit.Symlink(t, top, "repo/.mcp.json", "nowhere")
	testkit.Must(t, os.Chmod(filepath.Join(top, "repo/.gemini/settings.json"), 0o444))
	testkit.Write(t, top, testkit.Files{"home/.codeium/windsurf/mcp_config.json": "{}"})
	testkit.Must(t, os.Link(filepath.Join(top, "home/.codeium/windsurf/mcp_config.json"), filepath.Join(top, "dotfile")))
	before := testkit.Snapshot(t, top)
	for host, want := range map[string]string{
		"cursor": "leads out of the workspace", "claude-code": "link to nothing", "vscode": "line 1", "opencode": "not a regular file",
		"gemini": "read-only", "codex": "cannot make a backup", "zed": "over 1 MiB", "windsurf": "hard link",
	} {
		_, err := hostNamed(host).Write(machineIn(top, "linux"), commandLine, filepath.Join(top, "file", "backups"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", host, err)
		}
	}
	if err := replace(filepath.Join(top, "file"), []byte("as it was read"), []byte("new"), nil); err == nil {
		t.Error("someone's save was overwritten")
	}
	if after := testkit.Snapshot(t, top); !maps.Equal(before, after) {
		t.Errorf("before %v\nafter %v", before, after)
	}
}
