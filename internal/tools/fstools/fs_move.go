package fstools

import (
	"context"
	"os"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/tools/fstools/imports"
	"paddock/internal/tools/receipt"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

type fsMoveArgs struct {
	From         string `json:"from" arg:"required,path"`
	To           string `json:"to" arg:"required,path" desc:"The whole new path"`
	ExpectedHash string `json:"expected_hash" desc:"Required for a file"`
}

func fsMoveTool(updater imports.Updater) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "fs_move", Title: "Move or rename", Writes: true, Previews: true, Idempotent: true,
		InScript:    registry.OnDisk,
		Description: "Move a file, link or folder, making the folders above it. Never overwrites. Updates imports, or says where not.",
	}, func(ctx context.Context, call *registry.Call, args fsMoveArgs) (receipt.Receipt, error) {
		return moveEntry(ctx, call, updater, args)
	})
}

func moveEntry(ctx context.Context, call *registry.Call, updater imports.Updater, args fsMoveArgs) (receipt.Receipt, error) {
	expected, err := text.ParseHashPrefix(args.ExpectedHash)
	if err != nil {
		return receipt.Receipt{}, err
	}
	if from, err := call.Workspace.ResolveEntry(args.From); err == nil && endsInSlash(args.To) {
		if info, err := call.Workspace.Stat(from); err == nil && info.Kind != workspace.Folder {
			return receipt.Receipt{}, fault.New(fault.InvalidArgument, "%s names a folder", text.QuotePath(args.To)).
				WithHint("give the whole new path, with the file's name")
		}
	}
	tx := txn.Begin(ctx, call.Workspace)
	if err := tx.Move(args.From, args.To, expected); err != nil {
		return receipt.Receipt{}, err
	}
	from, err := call.Workspace.ResolveEntry(args.From)
	if err != nil {
		return receipt.Receipt{}, err
	}
	outcome := updater.Update(ctx, call, tx, from, args.To)
	result, err := receipt.Finish(ctx, call, tx, false)
	result.Files, result.Notes = asMoves(result.Files, outcome.MovedFrom), append(outcome.Notes, result.Notes...)
	return result, err
}

// asMoves shows a file that was moved and edited as moved. To a transaction it is one deleted and another created.
func asMoves(files []receipt.File, movedFrom map[string]string) []receipt.File {
	joined := map[string]bool{}
	for i, file := range files {
		if from := movedFrom[file.Path]; from != "" && file.Action == string(txn.Created) {
			files[i].Action, files[i].From, files[i].Added, joined[from] = string(txn.Moved), from, 0, true
		}
	}
	return slices.DeleteFunc(files, func(file receipt.File) bool { return joined[file.Path] })
}

// endsInSlash spots a name that is meant as a folder. Cleaned, it would become a file's.
func endsInSlash(name string) bool { return name != "" && os.IsPathSeparator(name[len(name)-1]) }
