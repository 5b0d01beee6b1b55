package fstools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/tools/receipt"
	"paddock/internal/vcs/update"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/txn"
	"paddock/internal/workspace/undo"
)

type fsHistoryArgs struct {
	Action string `json:"action" arg:"required" enum:"list,undo,save,restore,drop"`
	Change string `json:"change" desc:"A receipt's id"`
	Name   string `json:"name" desc:"The checkpoint"`
	DryRun bool   `json:"dry_run"`
	registry.Paged
	registry.Sized
}

// fsHistory is a receipt after undo and restore.
type fsHistory struct {
	Undid       string             `json:"undid,omitempty"`
	Restored    string             `json:"restored,omitempty"`
	Saved       *checkpointLine    `json:"saved,omitempty"`
	Dropped     string             `json:"dropped,omitempty"`
	Checkpoints []checkpointLine   `json:"checkpoints,omitempty"`
	Changes     []historicalChange `json:"changes,omitempty"`
	receipt.Receipt
}

func fsHistoryTool(updates *update.Runner) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "fs_history", Title: "Undo and checkpoints", Writes: true, Destructive: true, Previews: true,
		Description: "list changes and checkpoints. undo a change, by default the last not yet undone; undo an undo to redo. " +
			"save, restore or drop a named checkpoint of all files not ignored. A restore can be undone.",
	}, func(ctx context.Context, call *registry.Call, args fsHistoryArgs) (fsHistory, error) {
		if err := args.check(); err != nil {
			return fsHistory{}, err
		}
		switch args.Action {
		case "undo":
			return undoChange(ctx, call, updates, args)
		case "save":
			return saveCheckpoint(ctx, call, args.Name)
		case "restore":
			return restoreCheckpoint(ctx, call, args)
		case "drop":
			return dropCheckpoint(ctx, call, args.Name)
		default:
			return listHistory(ctx, call, args)
		}
	})
}

// check refuses an argument that the action would pass over: undo with a name must not undo
// something else.
func (args fsHistoryArgs) check() error {
	named := args.Action != "list" && args.Action != "undo"
	switch {
	case named && args.Name == "":
		return fault.New(fault.InvalidArgument, "%s needs the checkpoint's name", args.Action).WithHint("pass name; list shows those that there are")
	case !named && args.Name != "":
		return fault.New(fault.InvalidArgument, "%s takes no name", args.Action).WithHint("to go back to a checkpoint use restore; a change's id goes in change")
	case named && args.Change != "":
		return fault.New(fault.InvalidArgument, "%s takes no change", args.Action).WithHint("to take one change back use undo")
	case args.DryRun && args.Action != "undo" && args.Action != "restore":
		return fault.New(fault.InvalidArgument, "dry_run is for undo and restore")
	case args.Action != "list" && args.Paged != registry.Paged{}:
		return fault.New(fault.InvalidArgument, "limit and skip are for list").WithHint("undo takes one change a call")
	}
	return nil
}

// headingRoom is kept back from a receipt's budget for the lines round it.
const headingRoom = 160

func undoChange(ctx context.Context, call *registry.Call, updates *update.Runner, args fsHistoryArgs) (result fsHistory, err error) {
	tx := txn.Begin(ctx, call.Workspace)
	var undone *journal.Change
	if call.Grants("vcs_update") {
		undone, err = updates.Undo(ctx, tx, args.Change)
	} else {
		undone, err = undo.Change(ctx, tx, args.Change)
	}
	if err != nil {
		return result, err
	}
	inGit := receipt.InGit(gitstate.Describe(undone.Git))
	result.Undid, call.Budget = undone.ID, call.Budget-headingRoom-len(inGit)
	result.Receipt, err = receipt.Finish(ctx, call, tx, args.DryRun)
	if inGit != "" {
		result.Note("%s", inGit)
	}
	return result, err
}

func restoreCheckpoint(ctx context.Context, call *registry.Call, args fsHistoryArgs) (result fsHistory, err error) {
	tx := txn.Begin(ctx, call.Workspace)
	left, err := undo.Restore(ctx, tx, args.Name)
	if err != nil {
		return result, err
	}
	note := ""
	if len(left) > 0 {
		note = "left as they are, being protected, denied, ignored or a repository: " + somePaths(left, len(left), min(call.Budget/4, 600))
	}
	result.Restored, call.Budget = args.Name, call.Budget-headingRoom-len(note)
	result.Receipt, err = receipt.Finish(ctx, call, tx, args.DryRun)
	if note != "" {
		result.Note("%s", note)
	}
	return result, err
}

func saveCheckpoint(ctx context.Context, call *registry.Call, name string) (result fsHistory, err error) {
	if err := journal.CheckName(name); err != nil {
		return result, err
	}
	if err := call.Confirm(ctx, fmt.Sprintf("Save the checkpoint %q. No file changes.", name)); err != nil {
		return result, err
	}
	saved, err := undo.Save(ctx, call.Workspace, name)
	if err != nil {
		return result, err
	}
	unsaved := 0
	for item := range saved.From("") {
		if item.Kind == journal.Unsaved {
			unsaved++
		}
	}
	result.Saved = new(lineOfCheckpoint(saved))
	result.Skip("denied or unreadable", unsaved)
	if len(call.Workspace.Worktrees()) > 0 {
		result.Note("managed worktrees are not in it; commit or stash there")
	}
	return result, nil
}

func dropCheckpoint(ctx context.Context, call *registry.Call, name string) (fsHistory, error) {
	store, err := txn.Journal(ctx, call.Workspace)
	if err != nil {
		return fsHistory{}, err
	}
	saved, err := store.Checkpoint(name)
	if err == nil {
		err = call.Confirm(ctx, "Drop this checkpoint for good:\n"+lineOfCheckpoint(saved).String())
	}
	if err == nil {
		err = undo.Drop(ctx, call.Workspace, name)
	}
	return fsHistory{Dropped: name}, err
}

// somePaths names, in about room bytes, the first of total paths.
func somePaths(paths []string, total, room int) string {
	shown := slices.IndexFunc(paths, func(path string) bool {
		room -= len(path) + len(", ")
		return room < 0
	})
	if shown >= 0 {
		paths = paths[:max(shown, 1)]
	}
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = text.QuotePath(path)
	}
	if total > len(paths) {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), total-len(paths))
	}
	return strings.Join(quoted, ", ")
}

func (h fsHistory) Text() string {
	var out strings.Builder
	switch {
	case h.Saved != nil:
		fmt.Fprintf(&out, "saved checkpoint %s: %s\n", h.Saved.Name, text.Count(h.Saved.Files, "file"))
	case h.Dropped != "":
		out.WriteString("dropped checkpoint " + h.Dropped + "\n")
	case h.Restored != "" && len(h.Files) == 0:
		out.WriteString("nothing to restore from checkpoint " + h.Restored + "\n")
	case h.Restored != "":
		out.WriteString(h.Receipt.Text() + "restores checkpoint " + h.Restored + "\n")
	case h.Undid != "":
		out.WriteString(h.Receipt.Text() + "undoes " + h.Undid + "\n")
	}
	for _, checkpoint := range h.Checkpoints {
		out.WriteString(checkpoint.String())
	}
	for _, change := range h.Changes {
		out.WriteString(change.String())
	}
	return out.String()
}
