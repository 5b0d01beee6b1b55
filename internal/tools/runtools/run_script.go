package runtools

import (
	"context"
	"maps"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/text"
)

type runScriptArgs struct {
	Name       string            `json:"name" arg:"required"`
	Args       map[string]string `json:"args" desc:"Parameter to value"`
	Background bool              `json:"background"`
	registry.Sized
}

func runScriptTool(jobs *jobStarter, scripts map[string]run.Script) *registry.Tool {
	names := slices.Sorted(maps.Keys(scripts))
	description := "Run one of the operator's scripts:"
	for _, name := range names {
		description += "\n" + scripts[name].Usage(name)
	}
	const longestDescription = 1024 // some hosts refuse more
	if len(description) > longestDescription {
		description = text.Clip("Run one of the operator's scripts; an unknown name lists their parameters: "+strings.Join(names, ", "), longestDescription)
	}
	needs := ""
	if len(scripts) == 0 {
		needs = "[scripts]"
	}
	return registry.New(registry.Spec{
		Name: "run_script", Title: "Run a script", Description: description, Writes: true, Destructive: true, Runs: true, Previews: true, Needs: needs,
	}, func(ctx context.Context, call *registry.Call, args runScriptArgs) (jobReport, error) {
		script, known := scripts[args.Name]
		if !known {
			usages := make([]string, len(names))
			for i, name := range names {
				usages[i] = scripts[name].Usage(name)
			}
			return jobReport{}, fault.New(fault.NotFound, "there is no script %q", text.Clip(args.Name, 60)).
				WithHint("the scripts are: %s", strings.Join(usages, "; "))
		}
		request, err := script.Fill(call.Workspace, args.Name, args.Args)
		if err != nil {
			return jobReport{}, err
		}
		return jobs.run(ctx, call, request, args.Background)
	})
}
