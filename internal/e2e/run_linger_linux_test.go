package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"paddock/internal/testkit"
)

func ownYard(t *testing.T, config string, prepare func(y *yard)) *yard {
	t.Parallel()
	needSandbox(t)
	return newYard(t, os.Getuid(), config, prepare)
}

// pause starts a job that waits to run its script until resume is called.
func (y *yard) pause(t *testing.T, id, script string) (resume func() (reply string)) {
	args := shellCommand("until [ -e " + id + " ]; do sleep 0.01; done; " + script)
	args["background"] = true
	y.OK("run_command", args)
	return func() string {
		testkit.Write(t, y.root, testkit.Files{id: ""})
		return finished(y.Client, y.OK("run_job", testkit.Args{"action": "wait", "job": id}))
	}
}

// Installed packages are left alone until a job ends, so these files are there for the second to meet.
func TestOneJobCannotVouchForWhatAnotherPlants(t *testing.T) {
	const a, b = "node_modules/a/", "node_modules/b/"
	y := ownYard(t, "", func(y *yard) {
		testkit.Write(t, y.root, testkit.Files{a: "", b: ""})
		testkit.Must(t, syscall.Mkfifo(filepath.Join(y.root, a+".zed"), 0o600))
	})
	first := y.pause(t, "j1", "rm "+a+".mcp.json")
	testkit.Write(t, y.root, testkit.Files{a + ".mcp.json": "{}", b + ".mcp.json": "{}"}) // as the first could
	second := y.pause(t, "j2", "cd "+a+"; mkdir .zed; echo {} | tee .mcp.json .zed/tasks.json")
	wantMatch(t, first(), `^exit 0 (?s:.*)protected files: `+b+`.mcp.json;`)
	testkit.Must(t, os.Remove(filepath.Join(y.root, a+".zed")))
	wantMatch(t, second(), `protected files: `+a+`.mcp.json, `+a+`.zed/tasks.json;`)

	// With no job left, what is there is the person's.
	testkit.Write(t, y.root, testkit.Files{"conf/.mcp.json": "{}"})
	if _, reply := y.tries("true"); strings.Contains(reply, "removed") {
		t.Error(reply)
	}
}

func TestADeniedFolderSheltersNothing(t *testing.T) {
	y := ownYard(t, "", nil)
	reply := y.unwatched(t, "mkdir -p .paddock-tmp-x/.git deps/x.tfstate/.git")
	wantMatch(t, reply, `protected files: .paddock-tmp-x, deps/x.tfstate;`)
}

func TestALinkThatARunCanMakeSharesNothing(t *testing.T) {
	y := ownYard(t, `[sandbox]
write = ["home/.cache"]
read = ["by-link/vendor"]
[scripts.test]
argv = ["$WORK/repo/test.sh"]
`, func(y *yard) {
		testkit.Write(t, y.work, testkit.Files{"outside/bin/tool": "#!/bin/sh\necho reached\n", "home/.cache/": ""})
		testkit.Must(t, os.Chmod(filepath.Join(y.work, "outside/bin/tool"), 0o755))
		testkit.Symlink(t, y.work, "by-link", "repo")
		// As an earlier run could. Toolchains are looked for under the first name.
		testkit.Symlink(t, y.work, "home/.cache/ms-playwright", "../../outside")
		testkit.Symlink(t, y.root, "vendor", "../home/.ssh")
		testkit.Symlink(t, y.root, "test.sh", "../outside/bin/tool")
	})
	if _, reply := y.tries("cat ../outside/secret || cat ../home/.ssh/id_rsa || touch ../home/.cache/x"); !strings.HasPrefix(reply, "exit 0 ") || strings.Contains(reply, "secret\n") {
		t.Error(reply)
	}
	wantMatch(t, y.Fails("unavailable", "run_script", `{"name":"test"}`), "outside the sandbox")
}

func TestStdinLiesOnAReadOnlyMount(t *testing.T) {
	y := ownYard(t, "", nil)
	if ok, reply := y.tries(`set -- $(grep mnt_id /proc/$$/fdinfo/0); grep "^$2 .* /dev/null ro," /proc/self/mountinfo && cat`); !ok {
		t.Error(reply)
	}
}

func TestAPathTooLongToMountOnStopsNoRun(t *testing.T) {
	y := ownYard(t, "", nil)
	const descend = `name=$(printf %0200d 0); for _ in $(seq 22); do mkdir -p $name && cd $name || exit; done; `
	plant := exec.Command("bash", "-c", descend+"echo secret >.env")
	plant.Dir = y.root
	testkit.Must(t, plant.Run())
	if _, reply := y.tries("cat a.txt; " + descend + "cat .env"); !strings.Contains(reply, "\na\n") || strings.Contains(reply, "secret") {
		t.Error(reply)
	}
}

func TestNoWorktreeIsAddedUnderARunningJob(t *testing.T) {
	y := ownYard(t, "", func(y *yard) {
		git := testkit.OpenRepo(t, y.root)
		git.Git("add", ".vscode", ".husky")
		git.Git("commit", "-qm", "Start")
	})
	const add = `{"action":"worktree_add","branch":"w","create":true}`
	resume := y.pause(t, "j1", "true")
	wantMatch(t, y.Fails("conflict", "vcs_update", add), "a job is running")
	resume()
	y.OK("vcs_update", add)
	if ok, reply := y.tries("cd .paddock-worktrees/w/.husky && ! touch pre-commit"); !ok || strings.Contains(reply, "removed") {
		t.Error(reply)
	}
}
