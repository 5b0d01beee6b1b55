package runtools

import (
	"cmp"
	"context"
	"maps"
	"time"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/registry"
	"paddock/internal/run"
)

type runCommandArgs struct {
	Argv           []string          `json:"argv" arg:"required"`
	Cwd            string            `json:"cwd" arg:"path"`
	Env            map[string]string `json:"env"`
	TimeoutSeconds int               `json:"timeout_seconds" desc:"Default 120, at most 600"`
	Background     bool              `json:"background"`
	registry.Sized
}

func runCommandTool(jobs *jobStarter, rules *policy.Commands, config policy.CommandConfig) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "run_command", Title: "Run a command", Writes: true, Destructive: true, Runs: true, Previews: true, Needs: needsCommands(config),
		Description: `Run a program such as ["go","test","./..."], if policy allows. No shell: no pipes or globs. A long run becomes a job.`,
	}, func(ctx context.Context, call *registry.Call, args runCommandArgs) (jobReport, error) {
		if err := run.CheckClientArgv(args.Argv); err != nil {
			return jobReport{}, err
		}
		call.LogCommand(run.CommandLine(args.Argv)) // one that is refused matters most
		if most := int(run.MaxCommandTimeout.Seconds()); args.TimeoutSeconds > most {
			return jobReport{}, fault.New(fault.InvalidArgument, "timeout_seconds is at most %d", most).
				WithHint("the operator can give a script longer")
		}
		if err := rules.Permit(args.Argv); err != nil {
			return jobReport{}, err
		}
		env := registry.State[run.Session](call.Session).Variables()
		maps.Copy(env, args.Env)
		timeout := cmp.Or(time.Duration(args.TimeoutSeconds)*time.Second, run.DefaultTimeout)
		request := run.Request{
			Argv: args.Argv, Cwd: args.Cwd, Env: env, Timeout: timeout, Network: config.Network,
			ProjectFirst: rules.ProjectFirst(args.Argv), AnyVariable: config.Sandboxed(),
		}
		return jobs.run(ctx, call, request, args.Background)
	})
}
