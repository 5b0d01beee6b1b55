package run

import (
	"context"
	"time"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/workspace/confine"
	"paddock/internal/workspace/txn"
)

// State is how a job stands.
type State string

// The states.
const (
	Running  State = "running"
	Exited   State = "exited"
	TimedOut State = "timed_out"
	Stopped  State = "stopped"
)

// Checkpoint is the saved state of the tree from before a run.
type Checkpoint struct {
	Name string
	// Changes lists what differs from it now.
	Changes func(context.Context) ([]txn.FileChange, error)
}

// Job is one run. Its exported fields do not change once it has started.
type Job struct {
	ID         string
	Argv       []string
	Timeout    time.Duration
	Checkpoint string
	// Confined and Network say what the job really runs under.
	Confined, Network bool
	// Hidden are the denied paths that it cannot read.
	Hidden []string
	Output Output

	started time.Time
	stop    context.CancelFunc
	done    chan struct{}
	outcome Outcome
}

// Outcome is how a job has ended, or how long it has run.
type Outcome struct {
	State       State
	Status      int
	Duration    time.Duration
	Changes     []txn.FileChange
	Quarantined confine.Quarantined
	// Altered are the protected files that changed meanwhile.
	Altered []string
	// ChangesErr and QuarantineErr say why the two may be incomplete.
	ChangesErr, QuarantineErr error
}

// Done is closed once the outcome is final.
func (j *Job) Done() <-chan struct{} { return j.done }

// Stop ends the job's whole tree, and does not wait.
func (j *Job) Stop() { j.stop() }

// Outcome does not wait.
func (j *Job) Outcome() Outcome {
	select {
	case <-j.done:
		return j.outcome
	default:
		return Outcome{State: Running, Duration: time.Since(j.started)}
	}
}

func (j *Job) supervise(life context.Context, process *proc.Process, survey *confine.Survey, release func(), checkpoint Checkpoint) {
	defer close(j.done)
	defer j.stop()
	defer fault.Recover(&j.outcome.QuarantineErr)
	limit := time.NewTimer(j.Timeout)
	defer limit.Stop()
	select {
	case <-process.Done():
		j.outcome.State = Exited
	case <-limit.C:
		j.outcome.State = TimedOut
		process.Stop()
	case <-life.Done():
		j.outcome.State = Stopped
		process.Stop()
	}
	j.outcome.Status, _ = process.Wait() // its only errors are those of a writer, and Output has none
	j.outcome.Duration = time.Since(j.started)

	// No deadline may leave a planted file in the tree.
	ctx := context.WithoutCancel(life)
	j.outcome.Quarantined, j.outcome.QuarantineErr = survey.Quarantine(ctx)
	j.outcome.Altered = survey.Altered()
	survey.Release()
	if j.outcome.QuarantineErr == nil {
		release() // no planted .git is left to find
	}
	j.outcome.Changes, j.outcome.ChangesErr = checkpoint.Changes(ctx)
}
