package shtool

import (
	"context"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/shell"
	"paddock/internal/tools/jobnotes"
)

// backgroundLife is how long the programs that a script leaves running may go on.
const backgroundLife = time.Hour

type reply struct {
	result shResult
	err    error
}

// runOnLease runs the script beside its call, which answers for it if it outlasts the deadline.
func (s *script) runOnLease(ctx context.Context) (shResult, error) {
	lease, replies := newLease(ctx), make(chan reply, 1)
	s.options.Begun = lease.follow
	go func() {
		var r reply
		defer func() { replies <- r }()
		defer lease.end(context.Canceled)
		defer fault.Recover(&r.err)
		outcome := shell.Run(lease, s.call, s.options, s.source)
		if outcome.Programs == nil || outcome.Programs.Group() == nil {
			r.result, r.err = s.settle(lease, outcome, nil)
			return
		}
		lease.unfollow() // the last writes land after the programs have ended
		r.result, r.err = s.endJob(lease, outcome)
	}()
	select {
	case r := <-replies:
		return r.result, r.err
	case <-ctx.Done():
	}
	if job := lease.extend(); job != nil && job.Outcome().State == run.Running {
		result := shResult{Job: job.ID}
		result.Note("the script has not ended; run_job waits for its output, status and change")
		jobnotes.Connections(&result.Footer, job)
		result.showJob(s.call, job)
		return result, nil
	}
	r := <-replies
	return r.result, r.err
}

// endJob cleans up after a script's programs, and settles it. Those started with & keep the job going.
func (s *script) endJob(ctx context.Context, outcome *shell.Outcome) (result shResult, err error) {
	group := outcome.Programs.Group()
	if stopped := group.Stopped(); stopped != nil {
		outcome.Failure = stopped
	}
	conclude := func(findings run.Findings) {
		result, err = s.settle(ctx, outcome, group.Job)
		var notes registry.Footer
		for _, earlier := range outcome.Programs.Quarantined {
			jobnotes.Findings(&notes, run.Findings{Quarantined: earlier}, s.call.Budget/8)
		}
		jobnotes.Findings(&notes, findings, s.call.Budget/8)
		result.Notes = append(result.Notes, notes.Notes...)
		if err != nil {
			err = withNotes(err, group.Job, notes.Notes)
		}
	}
	// closing is what run_job says of the script, should the call not have waited.
	closing := func() []string {
		if err != nil {
			return []string{"error[" + string(fault.From(err).Code) + "]: " + fault.From(err).Message}
		}
		ended := result
		ended.Exit, ended.Job = 0, ""
		return ended.ClosingLines()
	}
	if outcome.Failure == nil && !s.call.Alone && len(group.Running()) > 0 {
		group.Extend(backgroundLife)
		conclude(group.Quarantine())
		result.Job = group.Job.ID
		go linger(group, closing())
	} else {
		group.End(func(ended *run.Outcome) {
			conclude(ended.Findings)
			ended.Findings, ended.Notes, ended.Status = run.Findings{}, closing(), outcome.Status
			if err != nil {
				ended.Status = max(ended.Status, 1)
			}
		})
	}
	if err != nil {
		return shResult{}, err
	}
	s.noteSandbox(&result, outcome, group.Job)
	result.fillFromJob(s.call, outcome, group.Job)
	return result, nil
}

// linger ends a job once its background programs have. Its status is that of the last one started.
func linger(group *run.Group, notes []string) {
	status := 0
	for _, process := range group.Running() {
		status, _ = process.Wait() // its only errors are those of a writer, and a job's output has none
	}
	group.End(func(ended *run.Outcome) { ended.Status, ended.Notes = status, append(ended.Notes, notes...) })
}

func (s *script) noteSandbox(result *shResult, outcome *shell.Outcome, job *run.Job) {
	if !job.Confined {
		result.Note("sandbox off: nothing was confined")
	} else {
		// A pipe often hides the status, so the output alone says whether the sandbox was in the way.
		jobnotes.Confinement(&result.Footer, job, outcome.Status != 0)
	}
	jobnotes.Connections(&result.Footer, job)
}

// withNotes adds to an error what its reply has no closing lines for.
func withNotes(err error, job *run.Job, notes []string) error {
	told := *fault.From(err)
	var network registry.Footer
	jobnotes.Connections(&network, job)
	notes = append(notes, network.Notes...)
	if job.Output.Len() > 0 {
		notes = append(notes, "run_job reads the output so far, as job "+job.ID)
	}
	told.Message = strings.Join(append([]string{told.Message}, notes...), "; ")
	return &told
}
