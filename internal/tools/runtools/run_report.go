package runtools

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/text"
	"paddock/internal/tools/jobnotes"
)

type jobSummary struct {
	Job     string `json:"job,omitempty"`
	Command string `json:"command,omitempty"`
	State   string `json:"state,omitempty" enum:"running,exited,timed_out,stopped"`
	// ExitStatus is set once the program has exited by itself.
	ExitStatus *int `json:"exit_status,omitempty"`
	DurationMS int  `json:"duration_ms,omitempty"`
}

// jobReport is the result of a run and of run_job. A list has only Jobs.
type jobReport struct {
	jobSummary
	Output      string       `json:"output,omitempty"`
	NextOffset  int          `json:"next_offset,omitempty"`
	OutputBytes int          `json:"output_bytes,omitempty"`
	Sandbox     string       `json:"sandbox,omitempty" enum:"on,off"`
	Network     bool         `json:"network,omitempty"`
	Checkpoint  string       `json:"checkpoint,omitempty"`
	Changed     []changedRun `json:"changed,omitempty"`
	SetAside    []string     `json:"set_aside,omitempty"`
	Jobs        []jobSummary `json:"jobs,omitempty"`
	registry.Footer
}

type changedRun struct {
	Path   string `json:"path"`
	Action string `json:"action" enum:"created,modified,deleted"`
}

func summarize(job *run.Job, outcome run.Outcome) jobSummary {
	summary := jobSummary{Job: job.ID, Command: job.Label, State: string(outcome.State), DurationMS: int(outcome.Duration.Milliseconds())}
	firstLine, _, _ := strings.Cut(summary.Command, "\n")
	if short := text.Clip(firstLine, 80); short != summary.Command {
		summary.Command = short + "…"
	}
	if outcome.State == run.Exited {
		summary.ExitStatus = &outcome.Status
	}
	return summary
}

// reportJob says all that is known of a job, with the ends of its output from an offset on.
func reportJob(call *registry.Call, job *run.Job, offset int) jobReport {
	outcome := job.Outcome()
	r := jobReport{jobSummary: summarize(job, outcome), Sandbox: "off", Network: job.Network, Checkpoint: job.Checkpoint}
	listRoom := min(call.Budget/8, 2<<10)
	r.noteChanges(call, outcome, listRoom)
	r.SetAside = jobnotes.Findings(&r.Footer, outcome.Findings, listRoom)
	r.Notes = append(r.Notes, outcome.Notes...)
	jobnotes.Connections(&r.Footer, job)
	failed := outcome.State == run.TimedOut || outcome.State == run.Exited && outcome.Status != 0
	if failed && job.Confined {
		jobnotes.Confinement(&r.Footer, job, failed)
	}
	protection := "sandbox off: nothing was confined"
	if job.Confined {
		r.Sandbox, protection = "on", "sandbox on, "+networkOf(job)
	}
	r.Note("%s; checkpoint %s", protection, job.Checkpoint)
	r.show(job.Output.Ends(offset, call.Budget-len(r.Text())-len(strings.Join(r.Notes, "[]\n"))))
	return r
}

func networkOf(job *run.Job) string {
	switch {
	case job.Network:
		return "with network"
	case job.Proxied:
		return "network to allowed hosts"
	}
	return "no network"
}

func (r *jobReport) show(excerpt run.Excerpt) {
	r.Output, r.NextOffset, r.OutputBytes = excerpt.Text, excerpt.Next, excerpt.Total
}

func (r *jobReport) noteChanges(call *registry.Call, outcome run.Outcome, room int) {
	if outcome.ChangesErr != nil {
		r.Note("what changed is not known: %s", fault.From(outcome.ChangesErr).Message)
	}
	items := make([]string, len(outcome.Changes))
	for i, change := range outcome.Changes {
		call.Touch(change.Path)
		items[i] = text.QuotePath(change.Path) + " " + string(change.Action)
	}
	if list, shown := text.ListWithin(items, room); len(items) > 0 {
		r.Note("changed: %s", list)
		for _, change := range outcome.Changes[:shown] {
			r.Changed = append(r.Changed, changedRun{change.Path, string(change.Action)})
		}
	}
}

// line stands first in a reply, where the program's output cannot forge it.
func (s jobSummary) line() string {
	elapsed := time.Duration(s.DurationMS) * time.Millisecond
	took := strconv.FormatFloat(elapsed.Seconds(), 'f', 1, 64) + "s"
	state := map[run.State]string{run.Running: "running for ", run.TimedOut: "timed out after ", run.Stopped: "stopped after "}[run.State(s.State)]
	if s.ExitStatus != nil {
		state = fmt.Sprintf("exit %d in ", *s.ExitStatus)
	}
	return fmt.Sprintf("%s%s (job %s: %s)\n", state, took, s.Job, s.Command)
}

func (r jobReport) Text() string {
	switch {
	case r.Job != "":
		return r.line() + r.Output
	case len(r.Jobs) == 0:
		return "no jobs"
	}
	var out strings.Builder
	for _, job := range r.Jobs {
		out.WriteString(job.line())
	}
	return out.String()
}

// Status is the program's own. One that has not exited by itself has not succeeded.
func (r jobReport) Status() int {
	switch {
	case r.ExitStatus != nil:
		return *r.ExitStatus
	case r.Job == "":
		return 0
	}
	return 1
}

// ClosingLines ends with the job's id while it runs.
func (r jobReport) ClosingLines() []string {
	lines := r.Footer.ClosingLines()
	if r.State != string(run.Running) {
		return lines
	}
	if r.Cut == "" && r.NextOffset > 0 {
		lines = append(lines, fmt.Sprintf("later output starts at offset=%d", r.NextOffset))
	}
	return append(lines, "job "+r.Job+" running")
}
