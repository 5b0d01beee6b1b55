package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"paddock/internal/testkit"
)

// await waits for a path of the repository to be there, or to be gone.
func (y *yard) await(t *testing.T, name string, there bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		if _, err := os.Lstat(filepath.Join(y.root, name)); (err == nil) == there {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s: want there=%v", name, there)
		}
	}
}

// suspend stops the server, and waits until all of its threads have.
func (y *yard) suspend(t *testing.T) {
	pid := y.PID()
	y.Signal(syscall.SIGSTOP)
	process, err := os.FindProcess(pid) // unlike the id, it cannot come to mean another
	testkit.Must(t, err)
	t.Cleanup(func() { _ = process.Signal(unix.SIGCONT) })
	testkit.Must(t, unix.Waitid(unix.P_PID, pid, &unix.Siginfo{}, unix.WSTOPPED|unix.WNOWAIT, nil))
}

// unwatched runs a script while the server is stopped, as if it were faster than the watch.
func (y *yard) unwatched(t *testing.T, script string) (reply string) {
	resume := y.pause(t, "j1", script+"\ntouch done")
	y.suspend(t)
	testkit.Write(t, y.root, testkit.Files{"j1": ""})
	y.await(t, "done", true)
	y.Signal(syscall.SIGCONT)
	return resume()
}

// sleeper starts a job that does nothing, and gives the wait for its end.
func (y *yard) sleeper() (wait func() string) {
	id := regexp.MustCompile(`\[job (\w+) running`).FindStringSubmatch(y.OK("run_command", `{"argv":["sleep","15"],"background":true}`))[1]
	return func() string { return finished(y.Client, y.OK("run_job", testkit.Args{"action": "wait", "job": id})) }
}

// saveByRename saves a file as editors do.
func (y *yard) saveByRename(t *testing.T, name, content string) {
	testkit.Write(t, y.work, testkit.Files{"saved": content})
	testkit.Must(t, os.Rename(filepath.Join(y.work, "saved"), filepath.Join(y.root, name)))
}

func TestAJobEndsWhenThePersonSavesWhatItMustNotReach(t *testing.T) {
	const saved, appeared = " was saved while the job ran", " appeared while the job ran"
	for _, watch := range []string{"", "[index]\nwatch = \"sweep\"\n"} {
		t.Run(map[bool]string{true: "events", false: "sweep"}[watch == ""], func(t *testing.T) {
			y := ownYard(t, watch, func(y *yard) {
				git := testkit.OpenRepo(t, y.root)
				git.Write(testkit.Files{".npmrc": "fund=false\n"})
				git.Git("add", ".npmrc")
			})
			write := func(name, content string) func() {
				return func() { testkit.Write(t, y.root, testkit.Files{name: content}) }
			}
			for _, c := range []struct {
				save func()
				want string
			}{
				{func() { y.saveByRename(t, ".env", "new\n") }, `\.env` + saved},
				{func() { testkit.Must(t, os.Remove(filepath.Join(y.root, ".env"))); write(".env", "newer\n")() }, `\.env` + saved},
				{func() { y.saveByRename(t, ".vscode/tasks.json", "[]\n") }, `tasks.json` + saved},
				{write(".npmrc", "fund=true\n"), `\.npmrc` + saved},
				{write("deps/tls.key", "new\n"), `deps/tls.key` + appeared},
				{func() {
					write("plans/later.txt", "")()
					write("plans/.paddockignore", "next.txt\nlater.txt\n")()
					write("plans/later.txt", "x")()
				}, `later.txt` + appeared},
			} {
				wait := y.sleeper()
				c.save()
				wantMatch(t, wait(), `(?s)^stopped after .*stopped, as [^\n]*`+c.want)
			}
			for name, want := range map[string]string{".env": "newer\n", ".vscode/tasks.json": "[]\n", "deps/tls.key": "new\n"} {
				if got := testkit.Read(t, y.root, name); got != want {
					t.Errorf("%s holds %q", name, got)
				}
			}
		})
	}
}

func TestAScriptIsToldWhyTheWatchEndedIt(t *testing.T) {
	y := ownYard(t, "", nil)
	reply := y.Fails("conflict", "sh", `{"command":"bash -c 'echo x >conf/.envrc; sleep 15'"}`)
	wantMatch(t, reply, `conf/.envrc appeared while the job ran.*protected files: conf/.envrc;`)
}

func TestASaveThatTheWatchWasTooLateForIsReported(t *testing.T) {
	y := ownYard(t, "", nil)
	resume := y.pause(t, "j1", "echo planted >.vscode/tasks.json; touch done")
	y.suspend(t)
	y.saveByRename(t, ".vscode/tasks.json", "{}\n")
	y.saveByRename(t, ".env", "new\n")
	testkit.Write(t, y.root, testkit.Files{"j1": ""})
	y.await(t, "done", true)
	y.Signal(syscall.SIGCONT)
	wantMatch(t, resume(), `warning: protected files changed .* check .vscode/tasks.json\]\n\[warning: denied files were saved .*: \.env\]`)
}

func TestAPlantedFileGoesWhileItsJobRunsOn(t *testing.T) {
	y := ownYard(t, "", nil)
	const gone = `; timeout 15 sh -c 'while [ -e .vscode/mcp.json -o -e conf/.git ]; do sleep 0.01; done'`
	_, reply := y.tries(`echo {} >.vscode/mcp.json; mkdir conf/.git` + gone)
	wantMatch(t, reply, `(?s)^exit 0 .*protected files: .vscode/mcp.json, conf/.git;`)
	_, reply = y.tries(`timeout 15 sh -c 'while sleep 0.01; do echo {} >conf/.mcp.json; done'`)
	wantMatch(t, reply, `(?s)^stopped after .*keeps making protected files`)
	y.await(t, "conf/.mcp.json", false)
}

func TestTheWatchSparesOrdinaryWork(t *testing.T) {
	y := ownYard(t, "", func(y *yard) {
		testkit.Write(t, y.root, testkit.Files{".gitignore": ".env\nbuild/\nnode_modules/\n", "conf/.env.example": "A=1\n"})
		testkit.Must(t, syscall.Mkfifo(filepath.Join(y.root, "pipe"), 0o600))
	})
	// The watch has seen all that came before a file that it takes out.
	resume := y.pause(t, "j1", `mkdir -p build/tests/repo/.git node_modules/a/.vscode; cp conf/.env.example conf/.env
		echo x | tee build/tests/tls.key node_modules/a/.npmrc node_modules/a/.vscode/settings.json
		touch conf/.mcp.json; timeout 15 sh -c 'while [ -e conf/.mcp.json ]; do sleep 0.01; done'
		cat conf/.env build/tests/tls.key node_modules/a/.vscode/settings.json && rm -r build/tests/repo && ! cat .env`)
	testkit.Write(t, y.root, testkit.Files{".env": "written in place\n", ".aws/more": "x\n"})
	if reply := resume(); !strings.HasPrefix(reply, "exit 0 ") || strings.Contains(reply, "warning") {
		t.Error(reply)
	}
}

func TestTheNextStartFinishesAQuarantineAndSparesThePersonsFiles(t *testing.T) {
	y := ownYard(t, "", nil)
	y.pause(t, "j1", `mkdir -p sub/.git .zed x; echo {} | tee sub/.git/config .zed/tasks.json .zed/settings.json x/mcp.json conf/.paddock-tmp-0123abcd-0
		mv x .cursor; echo more >>a.txt; ln -s ../a.txt sub/.mcp.json; echo notes >plans/later.txt; touch done; sleep 15`)
	state := filepath.Join(y.work, "state")
	testkit.Write(t, y.root, testkit.Files{"node_modules/a/.mcp.json": "{}"}) // as the job could
	testkit.ServeTrusted(t, y.root, "--state-dir", state).Close()
	y.await(t, "node_modules/a/.mcp.json", true) // its job's process lives

	y.suspend(t)
	testkit.Write(t, y.root, testkit.Files{"j1": "", "elsewhere/.mcp.json": "{}"})
	testkit.Must(t, os.Rename(filepath.Join(y.root, "elsewhere"), filepath.Join(y.work, "elsewhere")))
	y.await(t, "done", true)
	y.Signal(syscall.SIGKILL)
	y.Wait()
	// A server that was not stopped would have touched its record until now.
	records, _ := filepath.Glob(filepath.Join(state, "journal/*/runs/????????"))
	testkit.Must(t, os.Chtimes(records[0], time.Time{}, time.Now()))
	time.Sleep(1600 * time.Millisecond) // what is made sooner cannot be told from the job's

	testkit.Write(t, y.root, testkit.Files{"conf/.mcp.json": "mine", ".zed/settings.json": "edited", "plans/.paddockignore": "next.txt\nlater.txt\n"})
	testkit.Must(t, os.Rename(filepath.Join(y.work, "elsewhere"), filepath.Join(y.root, "moved")))
	next := testkit.ServeTrusted(t, y.root, "--state-dir", state)
	next.Close()
	for _, name := range []string{"sub/.git", "sub/.mcp.json", ".zed/tasks.json", ".cursor/mcp.json", "node_modules/a/.mcp.json", "conf/.paddock-tmp-0123abcd-0"} {
		if _, err := os.Lstat(filepath.Join(y.root, name)); err == nil {
			t.Errorf("%s is still there", name)
		}
	}
	for _, name := range []string{"a.txt", ".env", ".vscode/tasks.json", "conf/.mcp.json", ".zed/settings.json", "moved/.mcp.json", "plans/later.txt"} {
		testkit.Read(t, y.root, name)
	}
	wantMatch(t, next.Stderr(), `check \[".zed/settings.json" "conf/.mcp.json" "moved/.mcp.json"\]`)
	if left, _ := filepath.Glob(filepath.Join(state, "journal/*/runs/*")); len(left) > 0 {
		t.Errorf("records are left: %q", left)
	}
}
