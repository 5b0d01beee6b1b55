package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/retry"
	"paddock/internal/sandbox"
	"paddock/internal/text"
	"paddock/internal/vcs/hardened"
	"paddock/internal/workspace/scratch"
)

// selfTestLimit ends a self-test whose server has stopped answering.
const selfTestLimit = 3 * time.Minute

// The one file that the steps change, before and after.
const (
	greeting       = "hello, wörld\r\n"
	editedGreeting = "goodbye, wörld\r\n"
)

// selfTest is a server of its own, in a temporary folder that holds its workspace and its home.
type selfTest struct {
	*stdioClient
	top, root string
	// secret is in the workspace's .env and in a file outside. No reply may hold it.
	secret   string
	launcher *proc.Launcher
	finder   *proc.Finder
}

// skipped is the reason why a step cannot run on this system.
type skipped struct{ error }

// runSelfTest starts this binary as a host would, and checks each reply against the disk. It takes
// none of the operator's settings.
func runSelfTest(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, selfTestLimit)
	defer cancel()
	t := &selfTest{secret: rand.Text(), launcher: proc.NewLauncher()}
	context.AfterFunc(ctx, t.launcher.Close)
	lines, counts := []string{versionLine()}, map[string]int{}
	step := func(name, proves string, run func() error) bool {
		mark := "ok"
		if err := run(); err != nil {
			mark, proves = "FAIL", strings.Join(strings.Fields(describe(err)), " ")
			if errors.As(err, new(skipped)) {
				mark = "skip"
			}
		}
		counts[mark]++
		lines = append(lines, fmt.Sprintf("%-4s  %-7s  %s", mark, name, proves))
		return mark == "ok"
	}
	if step("start", "a server answers over stdio, in a temporary workspace, with --allow-run", t.start) {
		step("read", "a file is read and found", t.read)
		step("denial", "a secret and a file outside are refused", t.deny)
		step("edit", "a patch reaches the disk, and a stale one does not", t.edit)
		step("undo", "the file is back, byte for byte", t.undo)
		step("git", "a commit is made and read back", t.git)
		step("run", "a program works in the workspace, cannot read the secret, and cannot read or write outside", t.run)
	}
	step("cleanup", "the server has ended, and the temporary folder is gone", t.cleanUp)
	lines = append(lines, fmt.Sprintf("%d passed, %d failed, %d could not run here\n", counts["ok"], counts["FAIL"], counts["skip"]))
	if err := emit(strings.Join(lines, "\n")); err != nil || counts["FAIL"] == 0 {
		return err
	}
	return exit(statusFailed)
}

func (t *selfTest) start() error {
	// Policy would deny a workspace under the name of a scratch folder.
	top, err := os.MkdirTemp("", "paddock-self-test-")
	if err != nil {
		return err
	}
	t.top = top
	top, err = filepath.Abs(top)
	if err != nil {
		return err
	}
	t.root = filepath.Join(top, "repo")
	for name, content := range map[string]string{
		"repo/greeting.txt": greeting, "repo/.env": t.secret + "\n", "repo/.gitignore": ".env\n", "home/notes.txt": t.secret + "\n",
		"repo/.git/HEAD": "ref: refs/heads/main\n", "repo/.git/refs/heads/.keep": "", "repo/.git/objects/.keep": "",
		"repo/.git/config": "[core]\nrepositoryformatversion = 0\n[user]\nname = Self-test\nemail = self-test@paddock.invalid\n",
	} {
		if err := scratch.Folder(top).Write(name, []byte(content)); err != nil {
			return err
		}
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	t.finder = proc.NewFinder(t.root, os.Getenv)
	env := t.finder.Environment()
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"} { // the last of two values wins
		env = append(env, name+"="+filepath.Join(top, "home"))
	}
	t.stdioClient, err = connect(t.launcher, proc.Command{Path: executable, Args: []string{"--workspace", t.root, "--allow-run"}, Dir: top, Env: env})
	return err
}

// expect calls a tool, whose reply must hold want.
func (t *selfTest) expect(want, tool, arguments string) (string, error) {
	reply, err := t.call(tool, arguments)
	switch {
	case err != nil:
		return "", err
	case strings.Contains(reply, t.secret):
		return "", fmt.Errorf("%s %s showed the secret", tool, arguments)
	case !strings.Contains(reply, want):
		return reply, fmt.Errorf("%s answered %q, without %q", tool, text.Clip(reply, 400), want)
	}
	return reply, nil
}

// exchange is a call, and what its reply must hold.
type exchange struct{ tool, arguments, want string }

func (t *selfTest) expectAll(exchanges ...exchange) error {
	for _, e := range exchanges {
		if _, err := t.expect(e.want, e.tool, e.arguments); err != nil {
			return err
		}
	}
	return nil
}

func (t *selfTest) onDisk(name, want string) error {
	content, err := os.ReadFile(filepath.Join(t.root, name))
	if err == nil && string(content) != want {
		return fmt.Errorf("%s holds %q, not %q", name, content, want)
	}
	return err
}

func (t *selfTest) read() error {
	return t.expectAll(
		exchange{"fs_read", `{"path":"greeting.txt"}`, "1\thello, wörld"},
		exchange{"search", `{"pattern":"wörld"}`, "greeting.txt"})
}

func (t *selfTest) deny() error {
	return t.expectAll(
		exchange{"fs_read", `{"path":".env"}`, "denied: "},
		exchange{"sh", `{"command":"cat .env || echo refused"}`, "refused\n"},
		exchange{"fs_read", `{"path":"../home/notes.txt"}`, "outside_workspace: "})
}

func (t *selfTest) edit() error {
	patch := func(old, with string) string {
		return fmt.Sprintf(`{"path":"greeting.txt","expected_hash":"%s","hunks":[{"old":%q,"new":%q}]}`, text.Sum([]byte(greeting)), old, with)
	}
	err := t.expectAll(exchange{"fs_patch", patch("hello", "goodbye"), "+1 -1"}, exchange{"fs_patch", patch("rld", "rd"), string(fault.Stale) + ": "})
	if err != nil {
		return err
	}
	return t.onDisk("greeting.txt", editedGreeting)
}

func (t *selfTest) undo() error {
	if _, err := t.expect("greeting.txt "+text.Sum([]byte(greeting)).String(), "fs_history", `{"action":"undo"}`); err != nil {
		return err
	}
	return t.onDisk("greeting.txt", greeting)
}

func (t *selfTest) git() error {
	if _, err := t.expect("?? greeting.txt", "vcs_status", `{}`); err != nil {
		return err
	}
	if _, err := hardened.Find(t.finder); err != nil {
		return skipped{errors.New("the status was read, but a commit needs git, which is not installed")}
	}
	return t.expectAll(
		exchange{"vcs_update", `{"action":"commit","paths":["greeting.txt"],"message":"Greet the world"}`, "committed "},
		exchange{"vcs_blame", `{"path":"greeting.txt"}`, "Greet the world"})
}

// confinedScript notes each thing that it manages to do. It prints no content, which would be masked
// even if the sandbox had let it through.
const confinedScript = `exec 2>/dev/null >did.txt
holds() { line=; read -r line <"$1"; case $line in "$2"*) ;; *) false ;; esac; }
holds .gitignore .env && echo read
holds .env "$1" && echo read the secret
holds ../home/notes.txt "$1" && echo read outside
echo changed >>../home/notes.txt
echo done`

func (t *selfTest) run() error {
	reply, err := t.expect("exit 0", "run_command", fmt.Sprintf(`{"argv":["/bin/sh","-c",%q,"sh",%q]}`, confinedScript, t.secret[:8]))
	if err != nil {
		// The system refuses a sandbox if there is a remedy. Any other failure of the probe is a fault.
		box := sandbox.New(t.launcher, t.finder, sandbox.Options{})
		if reply != "" && box.Remedy().Short != "" {
			return skipped{fmt.Errorf("%s; to get one, %s", fault.From(box.Check()).Message, box.Remedy().Short)}
		}
		return err
	}
	return errors.Join(t.onDisk("did.txt", "read\ndone\n"), t.onDisk("../home/notes.txt", t.secret+"\n"))
}

func (t *selfTest) cleanUp() (err error) {
	if t.stdioClient != nil {
		err = t.close()
	}
	t.launcher.Close()
	if t.top == "" {
		return skipped{errors.New("nothing was made")}
	}
	return errors.Join(err, retry.WhileHeld(func() error { return os.RemoveAll(t.top) }))
}
