package shtool

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/shell"
	"paddock/internal/text"
	"paddock/internal/tools/receipt"
	"paddock/internal/workspace/txn"
)

type shResult struct {
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr,omitempty"`
	Exit   int    `json:"exit"`
	// Change is empty if the script changed nothing.
	Change string         `json:"change,omitempty"`
	Files  []receipt.File `json:"files,omitempty"`
	// MoreFiles counts the changed paths that Files has no room for.
	MoreFiles int `json:"more_files,omitempty"`
	// Job is set while the script, or a program that it started with &, is still running.
	Job string `json:"job,omitempty"`
	// NextOffset is where run_job finds the output that follows.
	NextOffset int `json:"next_offset,omitempty"`
	registry.Footer

	inGit string
}

// describe fits the receipt to room. wrote says that a change was to be expected.
func (r *shResult) describe(ctx context.Context, call *registry.Call, made *txn.Receipt, room int, wrote bool) error {
	// A file that sed -i or >> left as it was has been neither shown nor written.
	made.Files = slices.DeleteFunc(made.Files, func(file txn.FileChange) bool { return file.Action == txn.Unchanged })
	for _, file := range made.Files {
		call.Touch(file.Path)
	}
	done, err := receipt.Describe(context.WithoutCancel(ctx), &registry.Call{Session: call.Session, Budget: room}, made, false)
	if done.Change != "" {
		r.Change, r.Files, r.MoreFiles, r.inGit = done.Change, done.Files, done.More, receipt.InGit(made.Git)
	} else if err == nil && wrote {
		r.Note("no file changed")
	}
	return err
}

func (r *shResult) room(call *registry.Call) int {
	return call.Budget - len(stderrHeading) - len(strings.Join(r.ClosingLines(), "]\n["))
}

// fillFromJob is fill for a script that ran programs. If the streams do not fit, or the job has more
// than they do, it shows the job's output, which has both in the order that they came.
func (r *shResult) fillFromJob(call *registry.Call, outcome *shell.Outcome, job *run.Job) {
	outBytes, _ := outcome.Stdout.Size()
	errBytes, _ := outcome.Stderr.Size()
	if room := r.room(call); outBytes+errBytes <= room && !outcome.Programs.HadBackground() {
		r.Stdout = job.Output.Clean(outcome.Stdout.Head(room, call.Shows))
		r.Stderr = job.Output.Clean(outcome.Stderr.Head(room, call.Shows))
		if len(r.Stdout)+len(r.Stderr) <= room { // a placeholder may be longer than its secret
			return
		}
	}
	r.showJob(call, job)
}

func (r *shResult) showJob(call *registry.Call, job *run.Job) {
	const noteBytes = 100
	shown := job.Output.Ends(0, r.room(call)-noteBytes)
	r.Stdout, r.Stderr = shown.Text, ""
	if r.Job != "" {
		r.NextOffset = shown.Next
	} else if strings.Contains(shown.Text, "offset=") {
		r.Note("run_job reads all the output of job %s", job.ID)
	}
}

// fill shares what the closing lines leave between the two streams. If both are long, stderr gets a quarter.
func (r *shResult) fill(call *registry.Call, outcome *shell.Outcome) {
	room := r.room(call)
	outBytes, _ := outcome.Stdout.Size()
	stderr := outcome.Stderr.Head(max(room/4, room-outBytes), call.Shows)
	shown := maps.Clone(outcome.Matched)
	stdout := outcome.Stdout.Head(room-len(stderr), func(path string, version text.Hash) {
		call.Shows(path, version)
		shown[path] = version
	})
	r.Stdout, r.Stderr = validText(stdout), validText(stderr)
	if outcome.TellsHashes() && r.Change == "" && outBytes > 0 {
		r.noteHashes(shown, room-outBytes-len(stderr))
	}
	if bytes.IndexByte(stdout, 0) >= 0 || bytes.IndexByte(stderr, 0) >= 0 {
		r.Note("NUL bytes show as ?")
	}
	if size, _ := outcome.Stderr.Size(); size > len(stderr) {
		r.Note("cut: %s of stderr", leftOut(outcome.Stderr, stderr))
	}
	if outBytes > len(stdout) {
		r.Cut = leftOut(outcome.Stdout, stdout) + "; narrow it, or raise max_bytes"
		if bytes.HasSuffix(stdout, []byte("\n")) {
			r.Cut = fmt.Sprintf("%s; continue with | tail -n +%d", leftOut(outcome.Stdout, stdout), text.CountLines(stdout)+1)
		}
	}
}

// noteHashes gives those that the reply does not have yet.
func (r *shResult) noteHashes(shown map[string]text.Hash, room int) {
	if len(shown) > registry.MaxHashed {
		return
	}
	var hashes []string
	said := r.Stdout + strings.Join(r.Notes, "")
	for _, path := range slices.Sorted(maps.Keys(shown)) {
		if hash := shown[path].String(); !strings.Contains(said, hash) {
			hashes = append(hashes, text.QuotePath(path)+" "+hash)
		}
	}
	if note := strings.Join(hashes, ", "); note != "" && len(note)+len("[]\n") <= room {
		r.Note("%s", note)
	}
}

// validText never grows a text, which has been fitted to the budget.
func validText(output []byte) string {
	return strings.ReplaceAll(strings.ToValidUTF8(string(output), "?"), "\x00", "?")
}

func leftOut(output *shell.Output, shown []byte) string {
	size, lines := output.Size()
	amount := fmt.Sprintf("%s more (%d bytes)", text.Count(max(lines-bytes.Count(shown, []byte("\n")), 1), "line"), size-len(shown))
	if output.Overflowed() {
		return "over " + amount
	}
	return amount
}

const stderrHeading = "[stderr]\n"

func (r shResult) Text() string {
	if r.Stderr == "" {
		return r.Stdout
	}
	if r.Stdout != "" && !strings.HasSuffix(r.Stdout, "\n") {
		return r.Stdout + "\n" + stderrHeading + r.Stderr
	}
	return r.Stdout + stderrHeading + r.Stderr
}

// ClosingLines ends the reply with the change, the status and any job that goes on.
func (r shResult) ClosingLines() []string {
	lines := r.Footer.ClosingLines()
	if r.Change != "" {
		var files []string
		for _, file := range r.Files {
			files = append(files, strings.ReplaceAll(strings.TrimSpace(file.Summary()), "\n", ", "))
		}
		if r.MoreFiles > 0 {
			files = append(files, text.Count(r.MoreFiles, "path")+" more")
		}
		if r.inGit != "" {
			files = append(files, r.inGit)
		}
		lines = append(lines, "change "+r.Change+" "+strings.Join(files, "; "))
	}
	if r.Exit != 0 {
		lines = append(lines, fmt.Sprintf("exit %d", r.Exit))
	}
	if r.Job != "" && r.NextOffset > 0 {
		lines = append(lines, fmt.Sprintf("later output starts at offset=%d", r.NextOffset))
	}
	if r.Job != "" {
		lines = append(lines, "job "+r.Job+" running")
	}
	return lines
}
