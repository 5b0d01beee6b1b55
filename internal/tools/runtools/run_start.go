package runtools

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
	"paddock/internal/workspace/undo"
)

// replyTime is kept back from a call's deadline to say that a job goes on.
const replyTime = time.Second

// jobStarter is what run_script and run_command share: the checkpoint, the start and the wait.
type jobStarter struct {
	runner *run.Runner
}

func (s *jobStarter) run(ctx context.Context, call *registry.Call, request run.Request, background bool) (jobReport, error) {
	ws := call.Workspace
	call.LogCommand(run.CommandLine(request.Argv))
	plan, err := s.runner.Plan(ws, request)
	if err != nil {
		return jobReport{}, err
	}
	if err := call.Confirm(ctx, plan.Describe()); err != nil {
		return jobReport{}, err
	}
	name, err := s.saveCheckpoint(ctx, ws, request.Cwd, request.Argv)
	if err != nil {
		return jobReport{}, err
	}
	job, err := s.runner.Start(ctx, registry.State[run.Session](call.Session), plan, run.Checkpoint{
		Name: name,
		Changes: func(ctx context.Context) ([]txn.FileChange, error) {
			return undo.ChangedSince(ctx, ws, name)
		},
	})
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

// saveCheckpoint saves a checkpoint that may be dropped to make room, and gives its name. It covers
// the managed worktrees that a run's folder or arguments name; the others are someone else's work.
func (s *jobStarter) saveCheckpoint(ctx context.Context, ws *workspace.Workspace, cwd string, argv []string) (name string, err error) {
	folder, err := ws.Resolve(cwd)
	if err != nil {
		return "", err
	}
	mentioned := folder.String() + " " + filepath.ToSlash(strings.Join(argv, " "))
	worktrees := slices.DeleteFunc(ws.Worktrees(), func(top string) bool { return !strings.Contains(mentioned, top) })
	saved, err := undo.Save(ctx, ws, "", worktrees...)
	if err != nil {
		return "", err
	}
	return saved.Name, nil
}
