package fstools

import (
	"bytes"
	"context"
	"unicode/utf8"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/tools/receipt"
	"paddock/internal/workspace/txn"
)

type fsWriteArgs struct {
	Path         string `json:"path" arg:"required,path"`
	Content      string `json:"content" arg:"required"`
	ExpectedHash string `json:"expected_hash" desc:"From fs_read; required if the file exists"`
	Encoding     string `json:"encoding" desc:"If not UTF-8"`
	Exact        bool   `json:"exact" desc:"Do not keep the file's CRLF and byte-order mark"`
}

func fsWriteTool() *registry.Tool {
	return registry.New(registry.Spec{
		Name: "fs_write", Title: "Write a file", Writes: true, Previews: true, Destructive: true, Idempotent: true,
		InScript:    registry.OnStagedView,
		Description: "Create a file, with its folders, or replace one whole. To change part of a file use fs_patch.",
	}, writeFile)
}

func writeFile(ctx context.Context, call *registry.Call, args fsWriteArgs) (receipt.Receipt, error) {
	expected, err := text.ParseHashPrefix(args.ExpectedHash)
	if err != nil {
		return receipt.Receipt{}, err
	}
	if endsInSlash(args.Path) {
		return receipt.Receipt{}, fault.New(fault.InvalidArgument, "%s names a folder", text.QuotePath(args.Path)).
			WithHint("name a file in it; the folders above a file are made with it")
	}
	tx := txn.Begin(ctx, call.Workspace)
	if err := tx.Write(args.Path, expected, args.compose); err != nil {
		return receipt.Receipt{}, err
	}
	return receipt.Finish(ctx, call, tx, false)
}

// compose stores the content as the current file is stored. fs_read shows neither a mark nor a CR,
// so a client that writes back what it read has not asked for them to go.
func (args fsWriteArgs) compose(current []byte) ([]byte, error) {
	format, err := text.NamedFormat(current, args.Encoding)
	if err != nil {
		return nil, err
	}
	content, old := []byte(args.Content), format.Decode(current)
	if args.Encoding == "" && (bytes.IndexByte(old, 0) >= 0 || !utf8.Valid(old)) {
		return nil, fault.New(fault.NotText, "the file is not UTF-8, so fs_read did not show all of it").
			WithHint("use fs_patch, which keeps the other bytes, or name its encoding")
	}
	if args.Exact || len(current) == 0 {
		format, err = text.NewFormat(args.Encoding, !args.Exact)
		if err != nil {
			return nil, err
		}
	} else if text.EndingsOf(old).Style() == text.CRLF && !bytes.Contains(content, []byte("\r\n")) {
		content = bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))
	}
	if format.Mark != "" {
		content = bytes.TrimPrefix(content, []byte("\uFEFF"))
	}
	return format.Encode(content)
}
