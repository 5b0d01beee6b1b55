package fstools

import (
	"context"

	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/tools/receipt"
	"paddock/internal/workspace/txn"
)

type fsDeleteArgs struct {
	Path         string `json:"path" arg:"required,path"`
	ExpectedHash string `json:"expected_hash" desc:"Required for a file"`
	Recursive    bool   `json:"recursive"`
}

func fsDeleteTool() *registry.Tool {
	return registry.New(registry.Spec{
		Name: "fs_delete", Title: "Delete", Writes: true, Previews: true, Destructive: true, Idempotent: true,
		InScript:    registry.OnStagedView,
		Description: "Delete a file, a link (not its target) or a folder.",
	}, deleteEntry)
}

func deleteEntry(ctx context.Context, call *registry.Call, args fsDeleteArgs) (receipt.Receipt, error) {
	expected, err := text.ParseHashPrefix(args.ExpectedHash)
	if err != nil {
		return receipt.Receipt{}, err
	}
	tx := txn.Begin(ctx, call.Workspace)
	if err := tx.Delete(args.Path, expected, args.Recursive); err != nil {
		return receipt.Receipt{}, err
	}
	return receipt.Finish(ctx, call, tx, false)
}
