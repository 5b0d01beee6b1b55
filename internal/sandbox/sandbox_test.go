package sandbox

import (
	"bytes"
	"os"
	"runtime"
	"strings"
	"testing"

	"paddock/internal/proc"
	"paddock/internal/testkit"
	"paddock/internal/workspace"
)

// newSandbox gives a sandbox in force, and the workspace that it confines programs to.
func newSandbox(t *testing.T, root string, config Config) (*Sandbox, *workspace.Workspace) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("skipped: Windows has no sandbox")
	}
	launcher := proc.NewLauncher()
	t.Cleanup(launcher.Close)
	sandbox := New(launcher, proc.NewFinder(root, os.Getenv), Options{Config: config, StateDir: testkit.TempDir(t)})
	if err := sandbox.Check(); err != nil {
		testkit.Missing(t, "a sandbox: "+err.Error())
	}
	ws, err := workspace.Open(workspace.Options{Root: root, Writable: true})
	testkit.Must(t, err)
	t.Cleanup(func() { _ = ws.Close() })
	return sandbox, ws
}

func TestAReaderReadsTheWorkspaceAndChangesNothing(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"a.txt": "open\n", "sub/deep/.env": "secret\n"})
	sandbox, ws := newSandbox(t, repo.Dir, Config{})
	before := testkit.Snapshot(t, repo.Dir)
	var output bytes.Buffer
	command, err := sandbox.ConfineReader(t.Context(), ws, proc.Command{
		Path: "/bin/sh", Dir: repo.Dir, Env: sandbox.Environment(), Stdout: &output,
		Args: []string{"-c", `cat a.txt sub/deep/.env .git/HEAD; echo x >a.txt; echo x >new; chmod 777 a.txt; echo x >$HOME/cache && echo cached`},
	}, Reader{})
	testkit.Must(t, err)
	_, err = sandbox.launcher.Run(t.Context(), command)
	testkit.Must(t, err)
	if output.String() != "open\ncached\n" {
		t.Errorf("the reader printed %q", &output)
	}
	for name, now := range testkit.Snapshot(t, repo.Dir) {
		if before[name] != now {
			t.Errorf("%s changed", name)
		}
	}
}

func TestAnotherRootGivesNoProgramAndIsOutOfSight(t *testing.T) {
	top := testkit.Tree(t, testkit.Files{"api/": "", "shared/note": "open\n", "shared/site/.env": "secret\n", "shared/site/bin/planted": ""})
	root, other := top+"/api", top+"/shared/site"
	testkit.Must(t, os.Chmod(other+"/bin/planted", 0o755))
	_, ws := newSandbox(t, root, Config{})
	env := map[string]string{"HOME": t.TempDir(), "PATH": top + "/shared:" + other + "/bin"}
	finder := proc.NewFinder(root, func(name string) string { return env[name] }, root, other)
	if path, found := finder.Find("planted"); found {
		t.Error("found ", path)
	}
	sandbox := New(proc.NewLauncher(), finder, Options{StateDir: testkit.TempDir(t)})
	var output bytes.Buffer
	command, err := sandbox.ConfineReader(t.Context(), ws, proc.Command{
		Path: "/bin/cat", Args: []string{"../shared/note", "../shared/site/.env"}, Dir: root, Stdout: &output,
	}, Reader{})
	testkit.Must(t, err)
	_, err = sandbox.launcher.Run(t.Context(), command)
	if err != nil || output.String() != "open\n" {
		t.Errorf("read %q, %v", &output, err)
	}
}

func TestTheProbeFailsWhereNothingConfines(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("skipped: Windows has no sandbox")
	}
	folder := testkit.Tree(t, testkit.Files{"canary": "x\n", "root/open": "x\n", "root/hidden": "x\n", "root/fixed": "x\n"})
	var output bytes.Buffer
	_, err := proc.NewLauncher().Run(t.Context(), proc.Command{Path: "/bin/sh", Args: []string{"-c", probeScript}, Dir: folder + "/root", Stdout: &output})
	testkit.Must(t, err)
	const want = "could still read a hidden file, read outside, write a protected file, write outside"
	if err := checkProbeOutput(output.String()); err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("the probe said %v", err)
	}
	if checkProbeOutput("") == nil {
		t.Error("a program that never ran passed the probe")
	}
}

func TestMain(m *testing.M) {
	Main()
	os.Exit(m.Run())
}
