// Package shtool holds the sh tool. It has package shell run the script on a staged view of the tree,
// commits what the script wrote as one change, and fits both streams and the receipt to the budget.
package shtool

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"paddock/internal/registry"
	"paddock/internal/search"
	"paddock/internal/shell"
	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/tools/receipt"
	"paddock/internal/vcs"
	"paddock/internal/workspace/txn"
)

type shArgs struct {
	Command string `json:"command" arg:"required"`
	registry.Sized
}

type shResult struct {
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr,omitempty"`
	Exit   int    `json:"exit"`
	// Change is empty if the script changed nothing.
	Change string         `json:"change,omitempty"`
	Files  []receipt.File `json:"files,omitempty"`
	// MoreFiles counts the changed paths that Files has no room for.
	MoreFiles int `json:"more_files,omitempty"`
	registry.Footer
}

// Tools gives the family. The engines serve the shell's own grep, rg and git.
func Tools(index *search.Engine, git *vcs.Engine, trusted bool) []*registry.Tool {
	return []*registry.Tool{shTool(trusted, shell.Options{Engines: command.Engines{Search: index, Git: git}})}
}

func shTool(trusted bool, options shell.Options) *registry.Tool {
	description := "Run a bash script in a built-in shell, from the root: pipes, loops, $(…), globs; cat, ls, find, grep, rg, sed, sort, " +
		"cut, xargs, jq, diff, read-only git, and each tool as `NAME --arg VALUE`. `help` lists all. No awk or other programs."
	if trusted {
		description += " Writes (>, sed -i, cp, mv, rm) commit together at the end; replacing a file needs an earlier read."
	}
	spec := registry.Spec{
		Name: "sh", Title: "Shell", Description: description, InScript: registry.Interpreter,
		Writes: trusted, Destructive: trusted, AnyProfile: true, Previews: true,
	}
	return registry.New(spec,
		func(ctx context.Context, call *registry.Call, args shArgs) (shResult, error) {
			call.LogCommand(args.Command)
			script, err := call.HookScript(ctx, args.Command, shell.ParseCommands)
			if err != nil {
				return shResult{}, err
			}
			outcome, err := shell.Run(ctx, call, options, script)
			if err != nil {
				return shResult{}, err
			}
			result := shResult{Exit: outcome.Status, Footer: outcome.Footer}
			if script != args.Command {
				call.LogCommand(script)
				result.Note("the operator's hook replaced the script")
			}
			if outcome.Tx != nil {
				if err := result.commit(ctx, call, outcome); err != nil {
					return shResult{}, err
				}
			}
			// A script that changed nothing has done no more than read, so its output is what waits for consent.
			if result.Change == "" {
				if err := call.Confirm(ctx, "Show the output of this script, which changes no file:\n"+args.Command); err != nil {
					return shResult{}, err
				}
			}
			result.fill(call, outcome)
			return result, nil
		})
}

// commit gives the receipt at most a quarter of the reply.
func (r *shResult) commit(ctx context.Context, call *registry.Call, outcome *shell.Outcome) error {
	made, err := receipt.Commit(call, outcome.Tx, false)
	if err != nil {
		return err
	}
	// A file that sed -i or >> left as it was has been neither shown nor written.
	made.Files = slices.DeleteFunc(made.Files, func(file txn.FileChange) bool { return file.Action == txn.Unchanged })
	budget := call.Budget
	call.Budget /= 4
	done, err := receipt.Describe(context.WithoutCancel(ctx), call, made, false)
	call.Budget = budget
	if done.Change != "" {
		r.Change, r.Files, r.MoreFiles = done.Change, done.Files, done.More
	} else if err == nil {
		r.Note("no file changed")
	}
	return err
}

// fill shares what the closing lines leave between the two streams. If both are long, stderr gets a quarter.
func (r *shResult) fill(call *registry.Call, outcome *shell.Outcome) {
	room := call.Budget - len(stderrHeading) - len(strings.Join(r.ClosingLines(), "]\n["))
	outBytes, _ := outcome.Stdout.Size()
	stderr := outcome.Stderr.Head(max(room/4, room-outBytes), call.Session.Saw)
	stdout := outcome.Stdout.Head(room-len(stderr), call.Session.Saw)
	r.Stdout, r.Stderr = validText(stdout), validText(stderr)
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

// ClosingLines ends the reply with the change and the status.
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
		lines = append(lines, "change "+r.Change+" "+strings.Join(files, "; "))
	}
	if r.Exit != 0 {
		lines = append(lines, fmt.Sprintf("exit %d", r.Exit))
	}
	return lines
}
