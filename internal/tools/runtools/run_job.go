package runtools

import (
	"context"
	"fmt"
	"time"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/run"
)

type runJobArgs struct {
	Action         string `json:"action" arg:"required" enum:"list,read,wait,stop"`
	Job            string `json:"job"`
	Offset         int    `json:"offset" desc:"Bytes of output to skip"`
	TimeoutSeconds int    `json:"timeout_seconds" desc:"Longest wait"`
	registry.Sized
}

func runJobTool(config Config) *registry.Tool {
	needs := ""
	if len(config.Scripts) == 0 && !config.Commands.On() {
		needs = "[scripts] or a [commands] mode"
	}
	return registry.New(registry.Spec{
		Name: "run_job", Title: "Follow a job", Writes: true, Idempotent: true, Runs: true, Needs: needs,
		Description: "List, wait for or stop runs, or read their output, also after they end.",
		InScript:    registry.OnSession,
	}, followJob)
}

func followJob(ctx context.Context, call *registry.Call, args runJobArgs) (jobReport, error) {
	session := registry.State[run.Session](call.Session)
	if args.Action == "list" {
		var list jobReport
		for _, job := range session.Jobs() {
			list.Jobs = append(list.Jobs, summarize(job, job.Outcome()))
		}
		return list, nil
	}
	if args.Job == "" {
		return jobReport{}, fault.New(fault.InvalidArgument, "%s needs a job", args.Action).WithHint("action=list shows their ids")
	}
	job, err := session.Job(args.Job)
	if err != nil {
		return jobReport{}, err
	}
	if total := job.Output.Len(); args.Offset > total {
		return jobReport{}, fault.New(fault.InvalidArgument, "offset %d is past the end of the output, at %d", args.Offset, total)
	}
	switch args.Action {
	case "read":
		report := jobReport{jobSummary: summarize(job, job.Outcome())}
		report.show(job.Output.Read(args.Offset, call.Budget-len(report.Text())))
		if report.NextOffset < report.OutputBytes {
			report.Cut = fmt.Sprintf("%d more bytes; continue with offset=%d", report.OutputBytes-report.NextOffset, report.NextOffset)
		}
		return report, nil
	case "stop":
		job.Stop()
	}
	if args.TimeoutSeconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(min(args.TimeoutSeconds, 1<<20))*time.Second+replyTime)
		defer cancel()
	}
	await(ctx, job)
	return reportJob(call, job, args.Offset), nil
}
