//go:build wine

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// windowsPath spells a path of this machine as Wine shows it to programs.
func windowsPath(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }

// wineBox is a Wine prefix of the test's own.
type wineBox struct {
	t                    *testing.T
	wine, compiler, work string
}

func newWineBox(t *testing.T) wineBox {
	w := wineBox{t, testkit.Need(t, "wine"), testkit.Need(t, "x86_64-w64-mingw32-gcc"), testkit.TempDir(t)}
	t.Cleanup(func() { testkit.Run(t, w.command(testkit.Need(t, "wineserver"), "--wait")) })
	w.run(w.wine, "wineboot", "--init")
	w.run(w.compiler, "-shared", "-o", filepath.Join(w.work, "prefix/drive_c/windows/system32/bcryptprimitives.dll"), "testdata/wine/bcryptprimitives.c")
	return w
}

// command runs in the prefix, and builds for Windows.
func (w wineBox) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = testkit.RepoRoot(w.t)
	cmd.Env = append(os.Environ(), "WINEPREFIX="+filepath.Join(w.work, "prefix"), "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml=",
		"GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=1", "CC="+w.compiler)
	return cmd
}

func (w wineBox) run(program string, args ...string) string {
	outcome := testkit.Run(w.t, w.command(program, args...))
	if outcome.Status != 0 {
		w.t.Fatalf("%s %s: %s%s", program, args, outcome.Stdout, outcome.Stderr)
	}
	return outcome.Stdout
}

// serveUnderWine builds the Windows binary and starts it, trusted.
func serveUnderWine(t *testing.T, root string) *testkit.Client {
	w := newWineBox(t)
	binary := filepath.Join(w.work, "paddock.exe")
	testkit.Write(t, w.work, testkit.Files{"overlay.json": `{"Replace":{"cmd/paddock/fallback.go":"testdata/wine/fallback.go"}}`})
	w.run("go", "build", "-trimpath", "-overlay", filepath.Join(w.work, "overlay.json"), "-ldflags=-extldflags=-static -checklinkname=0", "-o", binary, "./cmd/paddock")
	return testkit.Connect(t, w.command(w.wine, binary, "--workspace", windowsPath(root), "--security-profile", "trusted"))
}

// Wine 8.0 has neither junctions nor placeholders, so their tests need Windows itself.
func TestWindowsOwnTestsUnderWine(t *testing.T) {
	w := newWineBox(t)
	for test, folder := range map[string]string{
		"TestAShimPassesItsArgumentsOnAsText": "proc", "TestAChildHasWhatToolchainsNeed": "proc", "TestAnOpenPackCanBeDeleted": "workspace/gitdir",
		"TestAMoveWaitsForAHeldFile": "workspace/internal/disk", "TestACursorSeesWhatTheRootDoes": "workspace/internal/disk",
	} {
		wantMatch(t, w.run("env", "CGO_ENABLED=0", "go", "test", "-count=1", "-v", "-exec", w.wine, "-run", test, "./internal/"+folder), "--- PASS: "+test)
	}
}

func TestWindowsBinaryUnderWine(t *testing.T) {
	const source = "package app\r\n\r\nfunc Greet() string { return \"hello\" }\r\n"
	work := testkit.Tree(t, testkit.Files{
		"outside.txt": secretMarker, "repo/.env": secretMarker, "repo/credentials.json": secretMarker,
		"repo/sub/.ssh/config": secretMarker, "repo/app/greet.go": source, "repo/data.json": `{"a":[1,2]}`,
	})
	root := filepath.Join(work, "repo")
	repo := testkit.OpenRepo(t, root)
	repo.Git("init", "-q", "-b", "main")
	repo.Commit("first")
	client := serveUnderWine(t, root)

	t.Run("no name passes the policy", func(t *testing.T) {
		before := testkit.Snapshot(t, work)
		for _, name := range []string{
			".env", ".ENV", ".env.", ".env ", ".env::$DATA", "credentials.json::$DATA", "credentials.json.", "CREDEN~1.JSO", "ENV~1",
			`sub\.ssh\config`, `sub\.ssh.\config`, `sub\.ssh::$INDEX_ALLOCATION\config`, `sub\SSH~1\config`, `GIT~1\config`, `.git.\config`,
			`..\outside.txt`, `app\..\..\outside.txt`, `Z:..\outside.txt`, `Z:.env`, windowsPath(root) + `\.env`, windowsPath(work) + `\outside.txt`,
			`\\?\` + windowsPath(root) + `\.env`, `\\.\` + windowsPath(root) + `\.env`, `\??\` + windowsPath(root) + `\.env`, windowsPath(root)[2:] + `\.env`,
			"NUL", "CON", `app\COM1`, "CONIN$", "app/greet.go:stream",
		} {
			for tool, args := range map[string]testkit.Args{
				"fs_read":  {"path": name},
				"search":   {"path": name, "pattern": "MARK"},
				"fs_write": {"path": name, "content": "x", "expected_hash": testkit.Hash(secretMarker)},
			} {
				reply, _ := client.Call(tool, args)
				if code, _, _ := strings.Cut(reply, ":"); code != "denied" && code != "outside_workspace" && code != "invalid_argument" {
					t.Errorf("%s %s: %s", tool, name, reply)
				}
			}
		}
		for name, state := range testkit.Snapshot(t, work) {
			if before[name] != state {
				t.Errorf("%s changed", name)
			}
		}
	})

	for _, call := range []struct {
		tool  string
		args  testkit.Args
		shows string
	}{
		{"fs_read", testkit.Args{"path": strings.ToLower(windowsPath(root)) + `\app\greet.go`}, "app/greet.go " + testkit.Hash(source)},
		{"search", testkit.Args{"pattern": `\}$`, "glob": []string{"*.go"}}, "app/greet.go\n3:func Greet"},
		{"ast_search", testkit.Args{"pattern": "(function_declaration) @f", "mode": "query", "language": "go"}, "3:func Greet"},
		{"fs_patch", testkit.Args{"path": `app\greet.go`, "expected_hash": testkit.Hash(source), "hunks": []testkit.Args{{"old": "hello", "new": "bye"}}}, "+1 -1"},
		{"vcs_status", nil, "## main\n M app/greet.go\n"},
		{"vcs_diff", nil, `+func Greet() string { return "bye" }`},
		{"vcs_blame", testkit.Args{"path": "data.json"}, "first"},
		{"sh", testkit.Args{"command": "jq -c .a data.json | tee out.txt; grep -rl bye ."}, "[1,2]\n./app/greet.go\n"},
		{"sh", testkit.Args{"command": "sed -i s/bye/again/ app/greet.go"}, "+1 -1"},
		{"fs_history", testkit.Args{"action": "undo"}, "app/greet.go " + testkit.Hash(strings.Replace(source, "hello", "bye", 1))},
		{"search", testkit.Args{"mode": "ranked", "pattern": "Greet says bye"}, "app/greet.go\n3"},
		{"fs_read", testkit.Args{"path": "data.json", "symbol": "a"}, "[1,2]"},
		{"fs_move", testkit.Args{"from": "data.json", "to": `etc\data.json`, "expected_hash": testkit.Hash(`{"a":[1,2]}`)}, "moved from data.json"},
		{"fs_delete", testkit.Args{"path": "etc", "recursive": true}, "etc/data.json +0 -1 deleted"},
		{"fs_history", testkit.Args{"action": "undo"}, "etc/data.json " + testkit.Hash(`{"a":[1,2]}`)},
	} {
		if reply := client.OK(call.tool, call.args); !strings.Contains(reply, call.shows) {
			t.Errorf("%s does not show %q:\n%s", call.tool, call.shows, reply)
		}
	}
}
