package runtools

import (
	"context"
	"errors"
	"strings"
	"time"

	"paddock/internal/registry"
	"paddock/internal/run"
)

// replyTime is kept back from a call's deadline to say that a job goes on.
const replyTime = time.Second

// jobStarter is what run_script and run_command share: the checkpoint, the start and the wait.
type jobStarter struct {
	runner *run.Runner
}

func (s *jobStarter) run(ctx context.Context, call *registry.Call, request run.Request, background bool) (jobReport, error) {
	ws, session := call.Workspace, registry.State[run.Session](call.Session)
	call.LogCommand(run.CommandLine(request.Argv))
	request.Audit = call.RecordConnection
	plan, err := s.runner.Plan(session, ws, request)
	if err != nil {
		return jobReport{}, err
	}
	if err := call.Confirm(ctx, plan.Describe()); err != nil {
		return jobReport{}, err
	}
	checkpoint, err := run.SaveCheckpoint(ctx, ws, plan.Dir()+" "+strings.Join(request.Argv, " "))
	if err != nil {
		return jobReport{}, err
	}
	job, err := s.runner.Start(ctx, session, plan, checkpoint)
	if err != nil {
		return jobReport{}, err
	}
	if !background || call.Alone {
		await(ctx, job)
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		job.Stop()
		return jobReport{}, ctx.Err()
	}
	return reportJob(call, job, 0), nil
}

// await returns when the job is done, or while there is still time to reply.
func await(ctx context.Context, job *run.Job) {
	if deadline, limited := ctx.Deadline(); limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-replyTime))
		defer cancel()
	}
	select {
	case <-job.Done():
	case <-ctx.Done():
	}
}
