package shell_test

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/registry"
	"paddock/internal/shell"
	"paddock/internal/shell/jq"
	"paddock/internal/testkit"
	"paddock/internal/tools"
	"paddock/internal/workspace"
)

func TestMain(m *testing.M) {
	proc.WorkerMain(jq.Job)
	os.Exit(m.Run())
}

// inProcess serves a folder with every tool, and with "stage": sh without the commit at its end.
func inProcess(t testing.TB, root string, deadline time.Duration) func(ctx context.Context, tool, script string) registry.Reply {
	ws, err := workspace.Open(workspace.Options{Root: root, Writable: true})
	testkit.Must(t, err)
	catalogue := tools.New(tools.Options{Workspace: ws, Trusted: true})
	t.Cleanup(func() {
		catalogue.Close()
		testkit.Must(t, ws.Close())
	})
	type args struct {
		Command string `json:"command"`
	}
	stage := registry.New(registry.Spec{Name: "stage"}, func(ctx context.Context, call *registry.Call, args args) (streams, error) {
		outcome := shell.Run(ctx, call, shell.Options{}, args.Command)
		err := outcome.Failure
		if err != nil {
			return "", err
		}
		unseen := registry.NewSession().Saw
		return streams(outcome.Stdout.Head(call.Budget/2, unseen)) + streams(outcome.Stderr.Head(call.Budget/2, unseen)), nil
	})
	calls, err := registry.Open(append(catalogue.Tools, stage), registry.Options{Workspace: ws, Trusted: true, Deadline: deadline})
	testkit.Must(t, err)
	return func(ctx context.Context, tool, script string) registry.Reply {
		arguments, _ := json.Marshal(args{script})
		return calls.Call(ctx, registry.Request{Tool: tool, Arguments: arguments})
	}
}

type streams string

func (s streams) Text() string { return string(s) }

// FuzzScript holds any script to three things: no panic, no denied byte, and no write before the commit.
func FuzzScript(f *testing.F) {
	for _, name := range []string{"language", "text", "files", "grep", "rg", "sed", "writes"} {
		for i, line := range commandLines(f, name) {
			if i%8 == 0 || os.Getenv("PADDOCK_TEST_ALL_SEEDS") != "" {
				f.Add(line)
			}
		}
	}
	const secret = "\x01\x02closed\x03"
	work := testkit.Tree(f, testkit.Files{"outside": secret, "root/.env": secret})
	testkit.Write(f, work+"/root", fixture())
	call, before := inProcess(f, work+"/root", 2*time.Second), testkit.Snapshot(f, work)
	f.Cleanup(func() {
		if !maps.Equal(before, testkit.Snapshot(f, work)) {
			f.Error("a script that was not committed changed a file")
		}
	})
	f.Fuzz(func(t *testing.T, script string) {
		reply := call(t.Context(), "stage", script)
		if reply.Err != nil && reply.Err.Code == fault.Internal || strings.Contains(reply.Text(), secret) && !strings.Contains(script, "closed") {
			t.Errorf("%q: %s", script, reply.Text())
		}
	})
}
