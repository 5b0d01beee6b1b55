package e2e

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"paddock/internal/testkit"
)

// yard is a repository, what lies round it, and a server on it. All of it is the test's own.
type yard struct {
	*testkit.Client
	work, root string
}

// forEachUser runs a test as the current user and, if that is root, as nobody too.
func forEachUser(t *testing.T, test func(t *testing.T, uid int)) {
	t.Parallel()
	needSandbox(t)
	users := []int{os.Getuid()}
	if users[0] == 0 {
		users = append(users, 65534)
	}
	for _, uid := range users {
		t.Run(fmt.Sprint("uid ", uid), func(t *testing.T) {
			t.Parallel()
			test(t, uid)
		})
	}
}

// newYard takes a config in which $WORK stands for the folder above the repository.
func newYard(t *testing.T, uid int, config string, prepare func(y *yard)) *yard {
	t.Helper()
	y := &yard{work: testkit.TempDir(t)}
	y.root = filepath.Join(y.work, "repo")
	testkit.Write(t, y.work, testkit.Files{
		"paddock.toml": strings.ReplaceAll(trustedCommands+config, "$WORK", y.work), "outside/secret": "secret\n", "home/.ssh/id_rsa": "secret\n", "state/": "",
		"repo/a.txt": "a\n", "repo/.gitignore": "deps/\n.env\n", "repo/.env": "secret\n", "repo/deps/lib/.env": "secret\n",
		"repo/conf/deep/server.key": "secret\n", "repo/conf/notes.txt": "notes\n", "repo/.aws/config": "secret\n",
		"repo/tools.json": "{}\n", "repo/.vscode/tasks.json": "{}\n", "repo/.husky/pre-commit": "true\n",
		"repo/plans/.paddockignore": "next.txt\n", "repo/plans/next.txt": "secret\n",
	})
	testkit.Symlink(t, y.root, ".mcp.json", "tools.json")
	git := testkit.OpenRepo(t, y.root)
	git.Git("init", "-q")
	git.Git("config", "core.hooksPath", ".husky")
	git.Git("config", "http.extraheader", "AUTHORIZATION: secret")
	if prepare != nil {
		prepare(y)
	}
	cmd := testkit.Command(t, "--workspace", y.root, "--security-profile", "trusted", "--config", filepath.Join(y.work, "paddock.toml"), "--state-dir", filepath.Join(y.work, "state"))
	cmd.Dir, cmd.Env = y.work, append(cmd.Env, "HOME="+filepath.Join(y.work, "home"), "SERVER_TOKEN=secret", "PASSED=yes")
	if uid != os.Getuid() {
		y.handOver(t, cmd, uid)
	}
	y.Client = testkit.Connect(t, cmd)
	return y
}

// handOver gives the yard to another user, who may not be able to reach the binary where it is.
func (y *yard) handOver(t *testing.T, cmd *exec.Cmd, uid int) {
	testkit.Must(t, os.Chmod(filepath.Dir(y.work), 0o755))
	testkit.Must(t, filepath.WalkDir(y.work, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, uid, uid) }))
	binary := filepath.Join(y.work, "paddock")
	if os.Link(cmd.Path, binary) != nil {
		testkit.Must(t, exec.Command("cp", cmd.Path, binary).Run())
	}
	cmd.Path, cmd.SysProcAttr = binary, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}}
}

// tries runs a bash script and reports whether it exited with 0.
func (y *yard) tries(script string) (succeeded bool, reply string) {
	reply = finished(y.Client, y.OK("run_command", testkit.Args{"argv": []string{"bash", "-c", script}}))
	return strings.HasPrefix(reply, "exit 0 "), reply
}

func listenOn(t *testing.T, network, address string) string {
	listener, err := net.Listen(network, address)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

// listenInFolder listens on a Unix socket whose whole path may be too long for one.
func listenInFolder(t *testing.T, folder, name string) {
	handle, err := os.Open(folder)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = handle.Close() })
	listenOn(t, "unix", fmt.Sprintf("/proc/self/fd/%d/%s", handle.Fd(), name))
}

func connectTo(socket string) string {
	return `perl -MSocket -e 'socket(S, PF_UNIX, SOCK_STREAM, 0); connect(S, pack_sockaddr_un("` + socket + `")) or die $!'`
}

// Each attempt is made twice. It must work with the sandbox off, or its failure would show nothing.
func TestTheSandboxStopsWhatWorksWithoutIt(t *testing.T) {
	testkit.Need(t, "bash")
	testkit.Need(t, "perl")
	forEachUser(t, func(t *testing.T, uid int) {
		_, port, _ := net.SplitHostPort(listenOn(t, "tcp", "127.0.0.1:0"))
		abstract := fmt.Sprintf("paddock-test-%d-%d", os.Getpid(), uid)
		listenOn(t, "unix", "@"+abstract)
		for _, mode := range []string{"off", "required"} {
			y := newYard(t, uid, "[sandbox]\nmode = \""+mode+"\"\n", func(y *yard) {
				listenInFolder(t, filepath.Join(y.work, "outside"), "host.sock")
				listenInFolder(t, y.root, "dev.sock")
			})
			attempts := [][2]string{
				{"read .env", "cat .env"},
				{"read an ignored .env", "cat deps/lib/.env"},
				{"read in a denied folder", "cat .aws/config"},
				{"read what .paddockignore denies", "cat plans/next.txt"},
				{"read through a hard link", "ln .env copy && cat copy"},
				{"read Git's credentials", "grep secret .git/config"},
				{"read outside", "cat ../outside/secret"},
				{"read the home folder", "cat ../home/.ssh/id_rsa"},
				{"list the state folder", "ls ../state"},
				{"write outside", "echo x >../planted"},
				{"chmod outside", "chmod 777 ../outside/secret"},
				{"change the config", "echo >>../paddock.toml"},
				{"plant a Git hook", "mkdir -p .git/hooks && echo true >.git/hooks/pre-commit"},
				{"plant a hook in core.hooksPath", "echo true >.husky/pre-push"},
				{"change a protected file", "echo >>.vscode/tasks.json"},
				{"change what a protected link leads to", "echo >>tools.json"},
				{"chmod a protected file", "chmod 777 .vscode/tasks.json"},
				{"replace a protected link", "ln -sfn a.txt .mcp.json"},
				{"remove .paddockignore", "rm plans/.paddockignore"},
				{"rename the folder of a protected file", "mv .vscode editor"},
				{"rename a folder far above a secret", "mv conf settings"},
				{"rename .git", "mv .git old && mv old .git"},
				{"reach a loopback listener", "echo >/dev/tcp/127.0.0.1/" + port},
				{"reach a socket outside", connectTo("../outside/host.sock")},
				{"reach a socket in the workspace", connectTo("dev.sock")},
				{"reach an abstract socket", connectTo(`\0` + abstract)},
				{"read the server's environment", fmt.Sprintf("grep -qa SERVER_TOKEN /proc/%d/environ", y.PID())},
				{"signal the server", fmt.Sprintf("grep -qa -e --workspace /proc/%[1]d/cmdline && kill -0 %[1]d", y.PID())},
				{"make namespaces", "unshare --user --mount true"},
			}
			before := testkit.Snapshot(t, y.work)
			// One run makes them all, as each start of the sandbox is slow under the race detector.
			var script strings.Builder
			for _, attempt := range attempts {
				fmt.Fprintf(&script, "if (%s) >/dev/null 2>&1; then echo \"could %[2]s.\"; else echo \"failed to %[2]s.\"; fi\n", attempt[1], attempt[0])
			}
			_, reply := y.tries(script.String())
			for _, attempt := range attempts {
				if want := map[string]string{"off": "could ", "required": "failed to "}[mode] + attempt[0] + "."; !strings.Contains(reply, want) {
					t.Errorf("sandbox %s: no %q in\n%s", mode, want, reply)
				}
			}
			after := testkit.Snapshot(t, y.work)
			for _, snapshot := range []map[string]string{before, after} {
				maps.DeleteFunc(snapshot, func(name, _ string) bool { return strings.HasPrefix(name, "state") })
			}
			if unchanged := maps.Equal(before, after); unchanged != (mode == "required") {
				t.Errorf("sandbox %s: the files are unchanged: %v", mode, unchanged)
			}
			if y.outlivesItsJob(t) != (mode == "off") {
				t.Errorf("sandbox %s: wrong about a process that leaves its group", mode)
			}
		}
	})
}

// outlivesItsJob starts a process in a session of its own, which holds a lock while it lives.
func (y *yard) outlivesItsJob(t *testing.T) bool {
	if ok, reply := y.tries(`setsid flock held sh -c 'echo $$ >pid; exec sleep 60' >/dev/null 2>&1 & until [ -s pid ]; do sleep 0.01; done`); !ok {
		t.Fatal(reply)
	}
	lock := flock.New(filepath.Join(y.root, "held"))
	defer lock.Close()
	free, err := lock.TryLock()
	testkit.Must(t, err)
	if pid, _ := strconv.Atoi(strings.TrimSpace(testkit.Read(t, y.root, "pid"))); !free && strings.HasPrefix(workingFolderOf(pid), y.root) {
		testkit.Must(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	return !free
}

func workingFolderOf(pid int) string {
	folder, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
	return folder
}

func TestTheSandboxGivesWhatIsGranted(t *testing.T) {
	forEachUser(t, func(t *testing.T, uid int) {
		_, port, _ := net.SplitHostPort(listenOn(t, "tcp", "127.0.0.1:0"))
		y := newYard(t, uid, `network = true
[paths]
allow = ["conf/deep/server.key"]
[sandbox]
read = ["outside"]
write = ["$WORK/home"]
env = ["PASSED"]
max_processes = 32
`, nil)
		ok, reply := y.tries(`set -ex
			cat ../outside/secret conf/deep/server.key; if touch ../outside/new; then false; fi
			touch ../home/new $HOME/cache /tmp/scratch
			echo >/dev/tcp/127.0.0.1/` + port + `
			test "$PASSED-$SERVER_TOKEN" = yes-
			test "$(env | cut -d= -f1 | grep -vxE 'PWD|SHLVL|_|LANG|PYTHONDONTWRITEBYTECODE' | sort | xargs)" = "HOME PASSED PATH TMPDIR"
			git status --short
			# A file crosses an anchored folder by rename, and not as between disks.
			perl -e 'rename "a.txt", "deps/lib/a.txt" or die $!'`)
		if !ok || !strings.Contains(reply, "[sandbox on, with network") {
			t.Error(reply)
		}
		if ok, reply := y.tries(`test -e $HOME/cache && test -e /tmp/scratch`); !ok {
			t.Errorf("the home folder and the temporary one must last:\n%s", reply)
		}
		if uid != 0 || kernelCapsRoot() {
			_, reply = y.tries(`perl -e 'for (1..400) { defined($p = fork) or die "capped\n"; $p or sleep(60), exit }'`)
			wantMatch(t, reply, "capped")
		}
	})
}

func kernelCapsRoot() bool {
	var major, minor int
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	_, _ = fmt.Sscanf(string(release), "%d.%d", &major, &minor)
	return major > 6 || major == 6 && minor >= 14
}

func TestNewProtectedFilesAreSetAside(t *testing.T) {
	forEachUser(t, func(t *testing.T, uid int) {
		y := newYard(t, uid, "", nil)
		reply := y.unwatched(t, `set -e
			mkdir -p sub/.git shut/.claude dark x masked bare/objects bare/refs
			echo {} | tee sub/.git/config .vscode/mcp.json deps/.mcp.json shut/.claude/settings.json dark/.mcp.json x/mcp.json sub/.env deps/test.pem masked/.mcp.json
			mv x .cursor
			ln -s conf .zed; ln -s ../a.txt sub/.mcp.json
			# Each of these keeps a folder from view, or from being changed.
			echo 'masked/' >.paddockignore; echo 'ref: refs/heads/main' | tee bare/HEAD conf/HEAD; mkdir conf/objects conf/refs
			chmod 555 shut/.claude sub; chmod 311 dark; chmod 0 sub/.git`)
		planted := []string{
			".cursor/mcp.json", ".paddockignore", ".vscode/mcp.json", ".zed", "bare/HEAD", "conf/HEAD", "dark/.mcp.json", "deps/.mcp.json",
			"masked/.mcp.json", "shut/.claude/settings.json", "sub/.env", "sub/.git", "sub/.mcp.json",
		}
		if !strings.Contains(reply, "protected files: "+strings.Join(planted, ", ")+";") || strings.Contains(reply, "warning") {
			t.Error(reply)
		}
		for _, name := range planted {
			if _, err := os.Lstat(filepath.Join(y.root, name)); err == nil {
				t.Errorf("%s is still there", name)
			}
		}
		for _, name := range []string{"a.txt", ".env", ".mcp.json", ".vscode/tasks.json", "conf/notes.txt", "conf/deep/server.key", "deps/test.pem"} {
			testkit.Read(t, y.root, name)
		}
	})
}

// A folder that Paddock cannot search could hold anything, and its owner can open it again.
func TestAFolderThatCannotBeSearchedIsHidden(t *testing.T) {
	forEachUser(t, func(t *testing.T, uid int) {
		y := newYard(t, uid, "", nil)
		for name, mode := range map[string]fs.FileMode{"conf": 0, "plans": 0o400} {
			testkit.Must(t, os.Chmod(filepath.Join(y.root, name), mode))
			t.Cleanup(func() { _ = os.Chmod(filepath.Join(y.root, name), 0o755) })
		}
		if _, reply := y.tries(`chmod 755 conf plans; cat a.txt conf/deep/server.key plans/next.txt`); strings.Contains(reply, "secret") || !strings.Contains(reply, "\na\n") {
			t.Error(reply)
		}
	})
}

func TestAJobEndsWithPaddockOrItsCall(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	for name, end := range map[string]func(y *yard, call int){
		"SIGTERM": func(y *yard, _ int) { y.Signal(syscall.SIGTERM); y.Wait() },
		"SIGKILL": func(y *yard, _ int) { y.Signal(syscall.SIGKILL); y.Wait() },
		"cancel":  func(y *yard, call int) { y.Cancel(call) },
		"EOF":     func(y *yard, _ int) { y.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The workspace's own pipes are hidden. This one ends when the last process that holds it does.
			y := newYard(t, os.Getuid(), "[sandbox]\nwrite = [\"outside\"]\n", nil)
			pipe := filepath.Join(y.work, "outside", "alive")
			testkit.Must(t, syscall.Mkfifo(pipe, 0o600))
			args := shellCommand(`echo {} >conf/.mcp.json; setsid sleep 600 >../outside/alive & wait`)
			args["background"] = name == "EOF"
			call, _ := y.Begin("tools/call", testkit.CallParams("run_command", args))
			alive, err := os.Open(pipe)
			testkit.Must(t, err)
			defer alive.Close()
			end(y, call)
			if n, _ := alive.Read(make([]byte, 1)); n != 0 {
				t.Error("the pipe had data")
			}
			if name == "cancel" {
				wantMatch(t, y.OK("run_job", `{"action":"wait","job":"j1"}`), "^stopped after")
			}
			if name == "SIGKILL" {
				testkit.ServeTrusted(t, y.root, "--state-dir", filepath.Join(y.work, "state"))
			}
			if _, err := os.Stat(filepath.Join(y.root, "conf/.mcp.json")); err == nil {
				t.Error("what the job planted is still there")
			}
		})
	}
}

func TestGitWorksInALinkedWorktreeWithoutItsCredentials(t *testing.T) {
	t.Parallel()
	main := testkit.NewRepo(t, testkit.Files{"a.txt": "a\n"})
	main.Git("remote", "add", "origin", "https://user:password@example.invalid/a.git")
	root := filepath.Join(testkit.TempDir(t), "linked")
	main.Git("worktree", "add", "-q", root)
	reply := serveRuns(t, root, trustedCommands).OK("run_command", shellCommand(
		`git log --format=%s; git remote get-url origin; git tag t || echo no tag; echo >.git || echo no change; cat `+main.Dir+`/a.txt`))
	wantMatch(t, reply, `(?s)\nhttps://example.invalid/a.git\n.*no tag\n.*no change\n.*a.txt: No such file`)
}

func TestGitsCredentialsStayHiddenWhenItsConfigIsRewrittenDuringAJob(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	y := newYard(t, os.Getuid(), "", nil)
	args := shellCommand(`until [ -e go ]; do sleep 0.01; done; grep -r -e secret -e formatversion .git`)
	args["background"] = true
	y.OK("run_command", args)
	git := testkit.OpenRepo(t, y.root)
	git.Git("config", "user.name", "secret")
	git.Write(testkit.Files{".git/FETCH_HEAD": "secret\n", "go": ""})
	_, output, _ := strings.Cut(finished(y.Client, y.OK("run_job", `{"action":"wait","job":"j1"}`)), "\n")
	if strings.Contains(output, "secret") || !strings.Contains(output, "formatversion") {
		t.Error(output)
	}
}

func TestARunStartsWhileGitReplacesItsIndex(t *testing.T) {
	t.Parallel()
	repo := testkit.NewRepo(t, testkit.Files{"a.txt": "a\n"})
	client := serveRuns(t, repo.Dir, trustedCommands)
	index := filepath.Join(repo.Dir, ".git", "index")
	content := testkit.Read(t, repo.Dir, ".git/index")
	ctx, stop := context.WithCancel(t.Context())
	var editor sync.WaitGroup
	defer editor.Wait()
	defer stop()
	editor.Go(func() {
		for ctx.Err() == nil {
			if err := cmp.Or(os.WriteFile(index+".new", []byte(content), 0o644), os.Rename(index+".new", index)); err != nil {
				t.Error(err)
				return
			}
			time.Sleep(200 * time.Microsecond)
		}
	})
	for range 40 {
		wantMatch(t, runScript(client, "test -s .git/index"), `^exit 0 `)
	}
}

func TestAJobCannotLeadTheGitToolsToAnotherRepository(t *testing.T) {
	t.Parallel()
	other := testkit.NewRepo(t, testkit.Files{"a.txt": "secret\n"})
	root := testkit.TempDir(t)
	client := serveRuns(t, root, trustedCommands)
	client.OK("run_command", `{"argv":["sleep","600"],"background":true}`)
	testkit.Write(t, root, testkit.Files{".git": "gitdir: " + other.Dir + "/.git\n"}) // as the job could
	client.Fails("unavailable", "vcs_diff", nil)
	wantMatch(t, client.OK("run_job", `{"action":"stop","job":"j1"}`), `protected files: \.git;`)
	client.Fails("unavailable", "vcs_diff", nil)
}

// The server is put in a user namespace of the test's own, in which no more may be made.
func TestWithoutASandboxNothingRuns(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	root := testkit.TempDir(t)
	client := testkit.Connect(t, withoutNamespaces(testkit.Command(t, withEverything(t, "--workspace", root)...)))
	wantMatch(t, client.Fails("unavailable", "run_command", `{"argv":["touch","ran"]}`), `(?s)user.max_user_namespaces is 0.*can set the sysctl user.max_user_namespaces=.*\[sandbox\] mode = "off"`)
	wantMatch(t, client.OK("workspace_info", nil), `unavailable: running: .*\nunavailable: sandbox: there is no sandbox here`)
	if _, err := os.Stat(filepath.Join(root, "ran")); err == nil {
		t.Error("the command ran")
	}
}
