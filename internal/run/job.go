package run

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"paddock/internal/sandbox"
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

// Job is one run. Its exported fields do not change once it has started.
type Job struct {
	ID string
	// Terms, Confined and Caps say what the job really runs under.
	Terms
	Confined bool
	Caps     sandbox.Caps
	// Proxied means that it reaches the hosts that the operator has named, and no others.
	Proxied     bool
	Connections Connections
	// Hidden are the denied paths that it cannot read.
	Hidden []string
	Output Output

	started time.Time
	group   *Group
	stop    context.CancelCauseFunc
	done    chan struct{}
	outcome Outcome

	passedFileCap atomic.Bool
}

// Outcome is how a job has ended, or how long it has run.
type Outcome struct {
	State    State
	Status   int
	Duration time.Duration
	Findings
	Changes []txn.FileChange
	// ChangesErr says why Changes may be incomplete.
	ChangesErr error
	// Notes are more closing lines, such as a script's receipt.
	Notes []string
}

// Findings are what a job has done to files that no tool may write.
type Findings struct {
	Quarantined confine.Quarantined
	// QuarantineErr says why some may be left.
	QuarantineErr error
	// Altered are the protected files that changed meanwhile.
	Altered []string
	// Exposed are the denied files that were saved meanwhile, and so were open to it for a moment.
	Exposed []string
	// Doubtful are the protected files that a killed Paddock's job may have made, or the person after it.
	Doubtful []string
}

var errTimedOut = errors.New("timed out")

// Done is closed once the outcome is final.
func (j *Job) Done() <-chan struct{} { return j.done }

// PassedFileCap reports whether one of its programs was killed for the size of a file. One that
// ignores the signal only gets an error, and a program's own children are not seen.
func (j *Job) PassedFileCap() bool { return j.passedFileCap.Load() }

// Stop ends the job's whole tree, and does not wait.
func (j *Job) Stop() { j.stop(nil) }

// Outcome does not wait.
func (j *Job) Outcome() Outcome {
	select {
	case <-j.done:
		return j.outcome
	default:
		return Outcome{State: Running, Duration: time.Since(j.started), Findings: Findings{Quarantined: j.group.survey.QuarantinedSoFar()}}
	}
}
