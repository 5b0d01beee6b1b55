package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"paddock/internal/testkit"
)

const trustedCommands = "[commands]\nmode = \"trusted\"\n"

var sandboxReport struct {
	sync.Once
	text string
}

// needSandbox skips a test where the kernel gives no sandbox, or fails it in CI.
func needSandbox(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("skipped: Windows has no sandbox")
	}
	sandboxReport.Do(func() { sandboxReport.text, _ = testkit.ServeTrusted(t, t.TempDir()).Call("workspace_info", nil) })
	if _, cause, missing := strings.Cut(sandboxReport.text, "unavailable: sandbox: "); missing {
		testkit.Missing(t, "a sandbox: "+cause)
	}
}

// serveRuns starts a trusted server with a config, and with the toolchains of whoever runs the tests.
func serveRuns(t *testing.T, root, config string, variables ...string) *testkit.Client {
	t.Helper()
	needSandbox(t)
	own := testkit.Tree(t, testkit.Files{"paddock.toml": config})
	cmd := testkit.Command(t, "--workspace", root, "--security-profile", "trusted", "--config", filepath.Join(own, "paddock.toml"), "--state-dir", filepath.Join(own, "state"))
	cmd.Env = append(append(cmd.Env, "HOME="+os.Getenv("HOME")), variables...)
	return testkit.Connect(t, cmd)
}

func shellCommand(script string) testkit.Args {
	return testkit.Args{"argv": []string{"sh", "-c", script}}
}

func wantMatch(t *testing.T, reply, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(reply) {
		t.Errorf("want a match for %q in:\n%.3000s", pattern, reply)
	}
}

// finished follows a run that a loaded machine has made outlast its call.
func finished(client *testkit.Client, reply string) string {
	for running := regexp.MustCompile(`\[job (\w+) running\]\n$`); running.MatchString(reply); {
		reply = client.OK("run_job", testkit.Args{"action": "wait", "job": running.FindStringSubmatch(reply)[1]})
	}
	return reply
}

func TestALongOutputKeepsItsEndsAndCanBeReadByOffset(t *testing.T) {
	t.Parallel()
	client := serveRuns(t, testkit.TempDir(t), trustedCommands)
	reply := client.OK("run_command", testkit.Args{"argv": []string{"seq", "500000"}, "max_bytes": 2000})
	wantMatch(t, reply, `(?s)^exit 0 [^\n]*\n1\n2\n.*\n\[… \d+ bytes left out; run_job reads them from offset=\d+ …\]\n\d{6}\n.*\n500000\n\[sandbox on`)
	if len(reply) > 2000 {
		t.Errorf("the reply has %d bytes", len(reply))
	}
	wantMatch(t, client.OK("run_job", `{"action":"read","job":"j1","offset":18,"max_bytes":1024}`), `(?s)\)\n10\n11\n.*\[cut: \d+ more bytes; continue with offset=\d+\]\n$`)
	wantMatch(t, client.OK("run_job", `{"action":"read","job":"j1","offset":600000}`), `\[… \d+ bytes were not kept …\]`)
}

func TestAFailureInTheMiddleOfALongRunIsShownAndKept(t *testing.T) {
	t.Parallel()
	client := serveRuns(t, testkit.Tree(t, testkit.Files{"errors.txt": "a.c:4:10: error: too few arguments\n", "build.sh": "seq 400000; cat errors.txt; seq 400000\n"}), trustedCommands)
	reply := finished(client, client.OK("run_command", testkit.Args{"argv": []string{"sh", "build.sh"}, "max_bytes": 2000}))
	wantMatch(t, reply, `a\.c:4:10: error: too few arguments\n`)
	// The first seq prints 2,688,895 bytes.
	wantMatch(t, client.OK("run_job", `{"action":"read","job":"j1","offset":2688888,"max_bytes":1024}`), `\n400000\na\.c:4:10: `)
}

func (s *scene) need(program string) {
	if program == "sandbox" {
		needSandbox(s.t)
	} else {
		testkit.Need(s.t, program)
	}
}

func TestWhatARunDestroysCanBeRestored(t *testing.T) {
	t.Parallel()
	root := testkit.Tree(t, testkit.Files{"a.txt": "never committed\n", "sub/b.txt": "b\n"})
	client := serveRuns(t, root, trustedCommands)
	before := testkit.Snapshot(t, root)
	reply := finished(client, client.OK("run_command", shellCommand("rm a.txt; echo >sub/b.txt; touch c.txt")))
	wantMatch(t, reply, `changed: a.txt deleted, c.txt created, sub/b.txt modified`)
	client.OK("fs_history", testkit.Args{"action": "restore", "name": regexp.MustCompile(`auto-\w+`).FindString(reply)})
	if after := testkit.Snapshot(t, root); !maps.Equal(before, after) {
		t.Errorf("before %v\nafter %v", before, after)
	}
}

func TestTheCommandLineWaitsForARunAndAuditsIt(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	own := testkit.Tree(t, testkit.Files{"p.toml": "profile = 'trusted'\nlog_commands = true\naudit_log = 'audit'\n" + trustedCommands})
	reply := succeeds(t, "call", "run_command", `{"argv":["echo","a b"],"background":true}`, "--workspace", t.TempDir(), "--config", filepath.Join(own, "p.toml"))
	wantMatch(t, reply, `^exit 0 .*\na b\n`)
	wantMatch(t, testkit.Read(t, own, "audit"), `"tool":"run_command","command":"echo \\"a b\\""`)
}

func TestDoctorSuggestsScriptsThatLoad(t *testing.T) {
	t.Parallel()
	root := testkit.Tree(t, testkit.Files{"Makefile": "", "go.mod": "", "web/package.json": "", "py/setup.py": "", "rs/Cargo.toml": "", "a/b/pom.xml": ""})
	_, advice, _ := strings.Cut(succeeds(t, "doctor", "--workspace", root), "add to the config:\n")
	advice, _, _ = strings.Cut(advice, "\nlsp_status")
	config := filepath.Join(testkit.Tree(t, testkit.Files{"p.toml": advice}), "p.toml")
	wantMatch(t, succeeds(t, "tools", "run_script", "--security-profile", "trusted", "--config", config),
		`test\(package = "./...", run = "."\): Run the Go tests\s+test-node\(.*\s+test-python\(.*\s+test-rust\(.*Rust tests\s*\n\n`)
}

func TestHooksThatWouldNotRunAreRefusedAtStart(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	const hook = "[[hooks]]\non = 'before_tool'\n"
	for config, want := range map[string]string{
		hook + "argv = ['git']":                                             "read-only profile",
		"profile = 'trusted'\n" + hook + "argv = ['./none']":                "missing or not executable",
		"profile = 'trusted'\n" + hook + "argv = ['git']\ntools = ['x']":    "not a tool",
		"[[hooks]]\non = 'shell_parse'\nargv = ['git']\ntools = ['search']": "would never run",
	} {
		file := filepath.Join(testkit.Tree(t, testkit.Files{"p.toml": config}), "p.toml")
		if got := testkit.Run(t, testkit.Command(t, "--allow-cwd", "--config", file)); got.Status != 2 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s: %+v", config, got)
		}
	}
}

// An interpreter would load the client's modules from there.
func TestAHookNeverStartsInTheWorkspace(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "sh")
	root := testkit.Tree(t, testkit.Files{"p.toml": "[[hooks]]\non = 'before_tool'\nargv = ['sh', 'check']", "check": "pwd; exit 1"})
	wantMatch(t, testkit.ServeTrusted(t, root, "--config", filepath.Join(root, "p.toml")).Fails("denied", "fs_list", nil), "exited with 1: /\n")
}
