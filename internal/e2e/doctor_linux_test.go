package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"paddock/internal/testkit"
)

// withoutNamespaces starts cmd in a user namespace of its own, in which no more can be made.
func withoutNamespaces(cmd *exec.Cmd) *exec.Cmd {
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"`, "sh"}, cmd.Args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return cmd
}

func TestDoctorFailsWhenWhatIsGrantedCannotWork(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	const trusted, mend = "profile = 'trusted'\n", `(?s).*\nsudo sysctl -w user.max_user_namespaces=\d+\n`
	for _, c := range []struct {
		config    string
		sandboxed bool
		status    int
		want      string
	}{
		{"allow_run = true", true, 0, `\nok +sandbox +Linux`},
		{"allow_run = true", false, 1, `\nFAIL +sandbox .*max_user_namespaces is 0; no program can run` + mend + `.*\n\[sandbox\]\nmode = "off"\n$`},
		{trusted + "[scripts.a]\nargv = ['true']", false, 1, `\nFAIL +sandbox `},
		{trusted, false, 0, `\nwarn +sandbox .*language servers have all of your rights` + mend},
		{"allow_run = true\n[sandbox]\nmode = 'off'", false, 0, `\nwarn +sandbox +off`},
		{trusted + "[scripts.a]\nargv = ['no-such-program']", true, 1, `\nFAIL +script a +no-such-program is not installed`},
		{trusted + "[scripts.a]\nargv = ['./built-later']", true, 0, `\nok +sandbox `},
	} {
		own := testkit.Tree(t, testkit.Files{"p.toml": c.config, "repo/": ""})
		cmd := testkit.Command(t, "doctor", "--workspace", own+"/repo", "--config", own+"/p.toml")
		if !c.sandboxed {
			withoutNamespaces(cmd)
		}
		got := testkit.Run(t, cmd)
		if got.Status != c.status {
			t.Errorf("%q: status %d", c.config, got.Status)
		}
		wantMatch(t, got.Stdout, c.want)
	}
}

func TestTheSandboxWorksUnderDevShm(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	shm, err := os.MkdirTemp("/dev/shm", "paddock-test-")
	if err != nil {
		testkit.Missing(t, "a writable /dev/shm")
	}
	t.Cleanup(func() { _ = os.RemoveAll(shm) })
	testkit.Write(t, shm, testkit.Files{"repo/a": "open\n", "repo/.env": "closed\n", "beside": "closed\n", "tmp/": ""})
	client := serveRuns(t, shm+"/repo", "allow_run = true", "TMPDIR="+shm+"/tmp")
	reply := client.OK("run_command", shellCommand(`exec 2>/dev/null; cat a .env ../beside; echo x >../new || echo refused; echo x >/dev/shm/own && echo x >made`))
	wantMatch(t, finished(client, reply), `^exit 0 .*\nopen\nrefused\n\[changed: made `)
}

// Where programs share no sandbox, as on macOS, Paddock sends the signal.
func TestKillSendsItsSignalWithoutASharedSandbox(t *testing.T) {
	t.Parallel()
	root := testkit.Tree(t, testkit.Files{"serve.sh": "trap 'echo hup >got; exit' HUP\necho $$ >pid\nwhile :; do sleep 0.05; done\n"})
	client := serveRuns(t, root, "allow_run = true\n[sandbox]\nmode = 'off'")
	reply := client.OK("sh", testkit.Args{"command": `/bin/sh -c '/bin/sh serve.sh; echo ended >>got' &
/bin/sh -c 'until [ -s pid ]; do sleep 0.05; done'
kill -0 $! && echo alive; kill -BOGUS $! 2>&1; kill -s HUP $(cat pid); wait; cat got`})
	wantMatch(t, reply, `alive\nkill: \(\d+\) - BOGUS: invalid signal specification\nhup\nended\n`)
}

func TestTheEntryForWSLStartsAServer(t *testing.T) {
	t.Parallel()
	root := filepath.Join(testkit.Tree(t, testkit.Files{"my $repo/a.txt": "alpha\n"}), "my $repo")
	printEntry := func(variables ...string) testkit.Outcome {
		cmd := testkit.Command(t, "host-config", "claude-desktop", "--wsl", "--workspace", root, "--allow-run")
		cmd.Env = append(cmd.Env, variables...)
		return testkit.Run(t, cmd)
	}
	if got := printEntry("WSL_DISTRO_NAME="); got.Status != 2 || got.Stdout != "" {
		t.Errorf("outside WSL: %+v", got)
	}
	var file struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	testkit.Must(t, json.Unmarshal([]byte(printEntry("WSL_DISTRO_NAME=Ubuntu-24.04", "USER=ada").Stdout), &file))
	entry, forWSL := file.MCPServers["paddock"], []string{"--distribution", "Ubuntu-24.04", "--user", "ada", "--exec"}
	if entry.Command != "wsl.exe" || len(entry.Args) <= len(forWSL) || !slices.Equal(entry.Args[:len(forWSL)], forWSL) {
		t.Fatalf("%+v", entry)
	}
	// wsl.exe starts the rest as it stands.
	server := testkit.Command(t, entry.Args[len(forWSL)+1:]...)
	server.Path = entry.Args[len(forWSL)]
	client := testkit.Connect(t, server)
	wantMatch(t, client.OK("fs_read", testkit.Args{"path": "a.txt"}), "alpha")
	if !slices.Contains(client.Tools(), "run_command") {
		t.Errorf("%+v lost --allow-run", entry)
	}
}
