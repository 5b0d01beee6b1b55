package fstools

import (
	"context"
	"os"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/tools/receipt"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

type fsMoveArgs struct {
	From         string `json:"from" arg:"required,path"`
	To           string `json:"to" arg:"required,path" desc:"The whole new path"`
	ExpectedHash string `json:"expected_hash" desc:"Required for a file"`
}

func fsMoveTool() *registry.Tool {
	return registry.New(registry.Spec{
		Name: "fs_move", Title: "Move or rename", Writes: true, Previews: true, Idempotent: true,
		InScript:    registry.OnStagedView,
		Description: "Move a file, link or folder, making the folders above it. Never overwrites.",
	}, moveEntry)
}

func moveEntry(ctx context.Context, call *registry.Call, args fsMoveArgs) (receipt.Receipt, error) {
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
	return receipt.Finish(ctx, call, tx, false)
}

// endsInSlash spots a name that is meant as a folder. Cleaned, it would become a file's.
func endsInSlash(name string) bool { return name != "" && os.IsPathSeparator(name[len(name)-1]) }
