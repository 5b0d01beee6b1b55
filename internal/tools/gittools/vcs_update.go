package gittools

import (
	"context"
	"fmt"
	"strings"

	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/vcs/update"
)

type vcsUpdateArgs struct {
	Action   string   `json:"action" arg:"required" enum:"add,commit,switch,restore,stash,stash_pop,worktree_add,worktree_remove"`
	Paths    []string `json:"paths" arg:"path" desc:"For commit: add these and commit only them"`
	Message  string   `json:"message"`
	Branch   string   `json:"branch"`
	Create   bool     `json:"create"`
	From     string   `json:"from" desc:"Where a created branch starts"`
	Staged   bool     `json:"staged" desc:"restore: only unstage"`
	Worktree string   `json:"worktree" arg:"path" desc:"Name or folder of the one to act in"`
}

type vcsUpdate struct {
	Summary  string `json:"summary"`
	Branch   string `json:"branch,omitempty"`
	Commit   string `json:"commit,omitempty"`
	Worktree string `json:"worktree,omitempty"`
	// Change names what was discarded, for fs_history.
	Change string        `json:"change,omitempty"`
	Files  []updatedFile `json:"files,omitempty"`
	registry.Footer
}

type updatedFile struct {
	Status string `json:"status" enum:"A,D,M,T"`
	Path   string `json:"path"`
}

func vcsUpdateTool(runner *update.Runner) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "vcs_update", Title: "Update Git", Writes: true, Destructive: true, Previews: true,
		Description: "Local Git changes; runs no hook, never pushes. restore discards unstaged edits, undoably. " +
			"worktree_add makes an isolated checkout that all tools reach by path.",
	}, func(ctx context.Context, call *registry.Call, args vcsUpdateArgs) (vcsUpdate, error) {
		request := update.Request{
			Action: args.Action, Paths: args.Paths, Message: args.Message, Branch: args.Branch,
			From: args.From, Worktree: args.Worktree, Create: args.Create, Staged: args.Staged,
		}
		agreed, err := confirmUpdate(ctx, call, runner, request)
		if err != nil {
			return vcsUpdate{}, err
		}
		outcome, err := runner.Do(ctx, call.Workspace, request, agreed)
		if err != nil {
			return vcsUpdate{}, err
		}
		for _, file := range outcome.Files {
			call.Touch(file.Path)
		}
		return describeUpdate(outcome, call.Budget), nil
	})
}

// confirmUpdate gives what the person agreed to, or nil if nobody had to be asked now.
func confirmUpdate(ctx context.Context, call *registry.Call, runner *update.Runner, request update.Request) (*update.Outcome, error) {
	if !call.NeedsConsent() || request.Action == "restore" && !request.Staged { // its transaction asks, with the diff
		return nil, nil
	}
	preview, err := runner.Preview(ctx, call.Workspace, request)
	if err != nil || preview.Intent == "" {
		return &preview, err
	}
	const room = 4 << 10
	question := describeUpdate(update.Outcome{Summary: preview.Intent, Files: preview.Files}, room)
	if request.Worktree != "" {
		question.Summary += " (in " + text.QuotePath(request.Worktree) + ")"
	}
	return &preview, call.Confirm(ctx, strings.TrimSpace(question.Text()+question.Cut))
}

func describeUpdate(outcome update.Outcome, budget int) vcsUpdate {
	// A switch may change thousands of files, and few callers want their names.
	const mostFiles, mostSkipped = 50, 10
	result := vcsUpdate{Summary: outcome.Summary, Branch: outcome.Branch, Commit: outcome.Commit, Worktree: outcome.Worktree, Change: outcome.Change}
	for i, file := range outcome.Skipped {
		result.Skip(file.Status, 1)
		if i < mostSkipped {
			result.Note("%s was left as it is: %s", text.QuotePath(file.Path), file.Status)
		}
	}
	result.Notes = append(result.Notes, outcome.Notes...)
	room := budget - len(result.Text()) - len(strings.Join(result.Notes, "[]\n"))
	for _, file := range outcome.Files {
		room -= len(text.QuotePath(file.Path)) + len("M \n")
		if room < 0 || len(result.Files) == mostFiles {
			result.Cut = fmt.Sprintf("%s more", text.Count(len(outcome.Files)-len(result.Files), "file"))
			break
		}
		result.Files = append(result.Files, updatedFile(file))
	}
	return result
}

func (u vcsUpdate) Text() string {
	var out strings.Builder
	if u.Change != "" {
		out.WriteString("change " + u.Change + "\n")
	}
	out.WriteString(u.Summary + "\n")
	for _, file := range u.Files {
		out.WriteString(file.Status + " " + text.QuotePath(file.Path) + "\n")
	}
	return out.String()
}
