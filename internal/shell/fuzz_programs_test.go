package shell_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/sandbox"
	"paddock/internal/shell"
	"paddock/internal/shell/external"
	"paddock/internal/testkit"
	"paddock/internal/tools"
	"paddock/internal/tools/runtools"
	"paddock/internal/workspace"
	"paddock/internal/workspace/confine"
)

// stageWithGrant is sh without its commit, in the language of --allow-run. No program can start: the rules
// deny each, PATH has none, and the launcher is closed.
func stageWithGrant(f *testing.F, root string) func(ctx context.Context, script string) registry.Reply {
	f.Setenv("PATH", f.TempDir())
	config := policy.CommandConfig{Mode: policy.CommandsSandboxed, DenyPatterns: []string{"^"}}
	ws, err := workspace.Open(workspace.Options{Root: root, Writable: true})
	testkit.Must(f, err)
	catalogue := tools.New(tools.Options{Root: root, Workspace: ws, Trusted: true, Running: runtools.Config{Commands: config}})
	launcher, finder := proc.NewLauncher(), proc.NewFinder(root, os.Getenv)
	launcher.Close()
	runner := run.NewRunner(finder, launcher, sandbox.New(launcher, finder, sandbox.Options{}), &confine.Runs{})
	f.Cleanup(func() {
		runner.Close()
		catalogue.Close()
		testkit.Must(f, ws.Close())
	})
	options := shell.Options{
		Programs: &external.Grant{Runner: runner, Rules: policy.NewCommands(config), Config: config},
		Begun:    func(*run.Group) { panic("a job has begun") },
	}
	type args struct {
		Command string `json:"command"`
	}
	stage := registry.New(registry.Spec{Name: "stage", Writes: true}, func(ctx context.Context, call *registry.Call, args args) (streams, error) {
		outcome := shell.Run(ctx, call, options, args.Command)
		if outcome.Failure != nil {
			return "", outcome.Failure
		}
		unseen := registry.NewSession().Saw
		return streams(fmt.Sprintf("%d %q\n%s", outcome.Status, outcome.Stdout.Head(call.Budget/8, unseen), outcome.Stderr.Head(call.Budget/4, unseen))), nil
	})
	calls, err := registry.Open(append(catalogue.Tools, stage), registry.Options{Workspace: ws, Trusted: true, Deadline: time.Second})
	testkit.Must(f, err)
	return func(ctx context.Context, script string) registry.Reply {
		arguments, _ := json.Marshal(args{script})
		session := registry.NewSession()
		defer session.Close()
		return calls.Call(ctx, registry.Request{Tool: "stage", Arguments: arguments, Session: session})
	}
}

// FuzzScriptWithTheGrant holds functions, eval, source, & and here-documents to what FuzzScript asks, with a
// secret too. And what a script does, eval must do with its text.
func FuzzScriptWithTheGrant(f *testing.F) {
	closed, password := testkit.Password(1), testkit.Password(2)
	work := testkit.Tree(f, testkit.Files{
		"outside": closed, "root/.env": "A=" + closed, "root/conf": "export PASSWORD=" + password + "\n", "root/words": "b\na\n",
		"root/lib.sh": "g() { echo \"$# $1\"; return 3; }\r\necho $BASH_SOURCE $1; return 4; echo never\r\n",
	})
	call, before := stageWithGrant(f, work+"/root"), testkit.Snapshot(f, work)
	f.Cleanup(func() {
		if !maps.Equal(before, testkit.Snapshot(f, work)) {
			f.Error("a script that was not committed changed a file")
		}
	})
	for script, want := range map[string]string{
		`f() { local x=$1 a=(1 2); shift; echo $x "$@"; return 2; }; x=0; f 1 2 | cat; f; echo $? $x`:  `0 "1 2\n\n2 0\n"`,
		`function f { for i in 1 2; do eval 'continue 1'; done; unset -f f; } >x; f; type f`:           `1 ""`,
		`f() { (( $1 )) && f $(($1-1)); echo -n $1; }; set -e; time f 3; command -v f`:                 `0 "0123f\n"`,
		`. ./lib.sh a; echo $?; g "b c"; source words/`:                                                `1 "./lib.sh a\n4\n1 b c\n"`,
		`source conf; echo ${#PASSWORD}; . .env; . ../outside`:                                         "",
		`eval "$(cat conf)"; export -p >/tmp/a; while read -r l; do eval "echo \$l"; done <words`:      "",
		"f() { cat <<-E; sort <<'F'; } 2>&1\n\t$1 `echo b` \\$\n\tE\n$1\nF\nf a; read x <<<$(f c ~/a)": `0 "a b $\n$1\n"`,
		`echo 'h() { exit 7; }' >/tmp/s; . /tmp/s; cd /tmp; (h); case $? in 7) echo *;; esac`:          `0 "s\n"`,
		`wait; jobs -p; echo $!; wait %1`:                                                              `127 "\n"`,
		`a=(1 2); f() { :; }; set -- b; { f <<<$a; } &`:                                                "denied",
		`() { :; }`:                       "invalid_argument",
		`X=1 cat words &>x <words 2>&1 &`: "denied",
		`eval 'select a in b; do :; done; coproc c; cat <(:) @(a) 3<&0'`: "",
	} {
		if got := call(f.Context(), script).Text(); !strings.HasPrefix(got, want) {
			f.Errorf("%s: got %s, want %s", script, got, want)
		}
		f.Add(script)
	}
	// Here eval's text is read as masked text, or the output has a name that is new on each run.
	incomparable := regexp.MustCompile(`<secret:|[\x{E000}\x{E001}]|tmp|TMP|time|env|export|declare|set|\$_`)
	f.Fuzz(func(t *testing.T, script string) {
		plain, evaluated := call(t.Context(), script), call(t.Context(), "eval '"+strings.ReplaceAll(script, "'", `'\''`)+"'")
		for _, reply := range []registry.Reply{plain, evaluated} {
			if reply.Err != nil && reply.Err.Code == fault.Internal || strings.Contains(reply.Text(), closed) || strings.Contains(reply.Text(), password) {
				t.Fatalf("%q: %s", script, reply.Text())
			}
		}
		want, _, _ := strings.Cut(plain.Text(), "\n")
		if got, _, _ := strings.Cut(evaluated.Text(), "\n"); plain.Err == nil && evaluated.Err == nil && got != want && !incomparable.MatchString(script) {
			t.Errorf("%q gives %s, and by eval %s", script, plain.Text(), evaluated.Text())
		}
	})
}
