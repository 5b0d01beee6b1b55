package runtools

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/text"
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
	summary := jobSummary{Job: job.ID, Command: run.CommandLine(job.Argv), State: string(outcome.State), DurationMS: int(outcome.Duration.Milliseconds())}
	if short := text.Clip(summary.Command, 80); short != summary.Command {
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
	r.noteQuarantine(outcome, listRoom)
	failed := outcome.State == run.TimedOut || outcome.State == run.Exited && outcome.Status != 0
	if failed && job.Confined {
		r.noteConfinement(job, min(listRoom, 120))
	}
	protection := "sandbox off: nothing was confined"
	if job.Confined {
		r.Sandbox, protection = "on", "sandbox on, "+map[bool]string{true: "with", false: "no"}[job.Network]+" network"
	}
	r.Note("%s; checkpoint %s", protection, job.Checkpoint)
	r.show(job.Output.Ends(offset, call.Budget-len(r.Text())-len(strings.Join(r.Notes, "[]\n"))))
	return r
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
	if list, shown := listWithin(items, room); len(items) > 0 {
		r.Note("changed: %s", list)
		for _, change := range outcome.Changes[:shown] {
			r.Changed = append(r.Changed, changedRun{change.Path, string(change.Action)})
		}
	}
}

func (r *jobReport) noteQuarantine(outcome run.Outcome, room int) {
	if quarantined := outcome.Quarantined; len(quarantined.Paths) > 0 {
		list, shown := listWithin(quoteAll(quarantined.Paths), room)
		r.SetAside = quarantined.Paths[:shown]
		r.Note("removed, as a run may not make protected files: %s; the person can find them in %s", list, strings.Join(quarantined.Folders, " and "))
	}
	if list, _ := listWithin(quoteAll(outcome.Altered), room); len(outcome.Altered) > 0 {
		r.Note("warning: protected files changed during the run, which may have written them; the person must check %s", list)
	}
	if outcome.QuarantineErr != nil {
		r.Note("warning: the run may have left protected files, which the person must check: %s", fault.From(outcome.QuarantineErr).Message)
	}
}

// noteConfinement names what the sandbox withheld, if the output suggests that this is why a run failed.
func (r *jobReport) noteConfinement(job *run.Job, room int) {
	output := job.Output.Ends(0, 64<<10).Text
	hidden := namedIn(output, job.Hidden)
	if list, _ := listWithin(quoteAll(hidden), room); len(hidden) > 0 {
		r.Note("denied and so hidden from the run: %s; if it needs one, the operator can lift it with [paths] allow", list)
	}
	if strings.Contains(strings.ToLower(output), "read-only file system") {
		r.Note(".git, protected files and all outside the workspace are read-only in the sandbox; vcs_update changes Git")
	}
}

// namedIn gives the paths whose last name stands in the output as a whole name, so that process.env
// does not name .env. Those that are spelt out in full come first, and then those nearest the root.
func namedIn(output string, paths []string) []string {
	names := map[string]bool{}
	for name := range strings.FieldsFuncSeq(output, isBetweenNames) {
		names[strings.TrimRight(name, ".")] = true
	}
	rank := map[string]int{}
	for _, hidden := range paths {
		name := path.Base(hidden)
		if !names[name] && (!strings.ContainsFunc(name, isBetweenNames) || !strings.Contains(output, name)) {
			continue
		}
		rank[hidden] = strings.Count(hidden, "/")
		if len(rank) < 1000 && name != hidden && strings.Contains(output, hidden) {
			rank[hidden] -= 1000
		}
	}
	return slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(rank))), func(a, b string) int { return rank[a] - rank[b] })
}

func isBetweenNames(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
}

func quoteAll(paths []string) []string {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = text.QuotePath(path)
	}
	return quoted
}

// listWithin joins as many items as fit, and counts the rest.
func listWithin(items []string, room int) (list string, shown int) {
	for ; shown < len(items) && room >= len(items[shown]); shown++ {
		room -= len(items[shown]) + len(", ")
	}
	list = strings.Join(items[:shown], ", ")
	if shown < len(items) {
		list = strings.TrimPrefix(fmt.Sprintf("%s and %d more", list, len(items)-shown), " and ")
	}
	return list, shown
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
