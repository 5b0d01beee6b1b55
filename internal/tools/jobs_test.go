package tools

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"paddock/internal/journal"
	"paddock/internal/policy"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/sandbox"
	"paddock/internal/testkit"
	"paddock/internal/tools/runtools"
	"paddock/internal/workspace"
)

// The binary's deadline is fixed, and a connection of its own never ends before it does.
func TestJobsOutlastTheirCallAndEndWithTheirSession(t *testing.T) {
	testkit.Need(t, "sleep")
	ws, err := workspace.Open(workspace.Options{Root: t.TempDir(), Writable: true, Journal: &journal.Options{StateDir: t.TempDir()}})
	testkit.Must(t, err)
	defer ws.Close()
	catalogue := New(Options{
		Root: ws.Root(), Workspace: ws, Trusted: true,
		Running: runtools.Config{Commands: policy.CommandConfig{Mode: policy.CommandsSafe}},
		Sandbox: sandbox.Options{Config: sandbox.Config{Mode: sandbox.ModeOff}},
	})
	defer catalogue.Close()
	call := func(deadline time.Duration, session *registry.Session, tool, args string) string {
		tools, err := registry.Open(catalogue.Tools, registry.Options{Workspace: ws, Trusted: true, Deadline: deadline})
		testkit.Must(t, err)
		return tools.Call(t.Context(), registry.Request{Tool: tool, Arguments: json.RawMessage(args), Session: session}).Text()
	}
	const background = `{"argv":["sleep","600"],"background":true}`
	mine, other := registry.NewSession(), registry.NewSession()
	for range 7 {
		call(0, mine, "run_command", background)
	}
	for _, step := range []struct {
		deadline         time.Duration
		session          *registry.Session
		tool, args, want string
	}{
		{5 * time.Second, mine, "run_command", `{"argv":["sleep","600"]}`, "[job j8 running]\n"},
		{0, mine, "run_command", background, "conflict: 8 jobs are running"},
		{0, mine, "run_env", `{"action":"set","name":"A","value":"1"}`, "A=1"},
		{0, other, "run_env", `{"action":"list"}`, "no variables"},
		{0, other, "run_job", `{"action":"stop","job":"j8"}`, "not_found"},
	} {
		if got := call(step.deadline, step.session, step.tool, step.args); !strings.Contains(got, step.want) {
			t.Errorf("%s %s: %s", step.tool, step.args, got)
		}
	}
	mine.Close()
	for _, job := range registry.State[run.Session](mine).Jobs() {
		<-job.Done()
		if job.Outcome().State != run.Stopped {
			t.Errorf("%s is %s", job.ID, job.Outcome().State)
		}
	}
}

func TestAScriptThatOutlastsItsCallBecomesAJob(t *testing.T) {
	testkit.Need(t, "sleep")
	ws, err := workspace.Open(workspace.Options{Root: t.TempDir(), Writable: true, Journal: &journal.Options{StateDir: t.TempDir()}})
	testkit.Must(t, err)
	defer ws.Close()
	catalogue := New(Options{
		Root: ws.Root(), Workspace: ws, Trusted: true,
		Running: runtools.Config{Commands: policy.CommandConfig{Mode: policy.CommandsSandboxed}},
		Sandbox: sandbox.Options{Config: sandbox.Config{Mode: sandbox.ModeOff}},
	})
	defer catalogue.Close()
	session := registry.NewSession()
	for _, step := range []struct {
		deadline         time.Duration
		tool, args, want string
	}{
		{3 * time.Second, "sh", `{"command":"echo 1 > a; echo begun; until [ -e go ]; do sleep 0.05; done; echo ended; echo 2 > b; exit 4"}`, `(?s)^begun\n.*\[job j1 running\]\n$`},
		{0, "fs_write", `{"path":"go","content":""}`, `^change`},
		{0, "run_job", `{"action":"wait","job":"j1","offset":6}`, `^exit 4 .*\nended\n(?s:.*)\[change \w+ a [^;]*; b [^;]*\]`},
		{3 * time.Second, "sh", `{"command":"echo 3 > c; sleep 600; echo 4 > d"}`, `\[job j2 running\]\n$`},
		{0, "run_job", `{"action":"stop","job":"j2"}`, `^stopped after (?s:.*)written, as change \w+: c\]`},
		// With no program, there is no job.
		{time.Millisecond, "sh", `{"command":"echo 5 > e; yes | sort"}`, `^(timeout|too_large): `},
		{0, "sh", `{"command":"ls"}`, `^a\nb\nc\ngo\n$`},
	} {
		tools, err := registry.Open(catalogue.Tools, registry.Options{Workspace: ws, Trusted: true, Deadline: step.deadline})
		testkit.Must(t, err)
		got := tools.Call(t.Context(), registry.Request{Tool: step.tool, Arguments: json.RawMessage(step.args), Session: session}).Text()
		if !regexp.MustCompile(step.want).MatchString(got) {
			t.Errorf("%s %s: %s", step.tool, step.args, got)
		}
	}
}
