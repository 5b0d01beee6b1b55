package fstools

import (
	"context"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/patch"
	"paddock/internal/registry"
	"paddock/internal/syntax/notebook"
	"paddock/internal/text"
	"paddock/internal/tools/receipt"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

type fsPatchArgs struct {
	Path         string      `json:"path" arg:"path"`
	ExpectedHash string      `json:"expected_hash" desc:"From fs_read or the last receipt; required for each file"`
	Hunks        []patchHunk `json:"hunks"`
	Files        []filePatch `json:"files" desc:"Several files at once, in place of the three above"`
	DryRun       bool        `json:"dry_run"`
	Encoding     string      `json:"encoding" desc:"If not UTF-8"`
	Patch        *struct {
		Hunks []patchHunk `json:"hunks"`
	} `json:"patch" arg:"hidden"`
}

type filePatch struct {
	Path         string      `json:"path" arg:"required,path"`
	ExpectedHash string      `json:"expected_hash" arg:"required"`
	Hunks        []patchHunk `json:"hunks" arg:"required"`
}

type patchHunk struct {
	Old    string `json:"old"`
	Symbol string `json:"symbol"`
	Insert string `json:"insert" enum:"before,after"`
	New    string `json:"new" arg:"required"`
	All    bool   `json:"all"`
}

const maxWarningBytes = 400

func fsPatchTool() *registry.Tool {
	return registry.New(registry.Spec{
		Name: "fs_patch", Title: "Edit files", Writes: true, Previews: true, Destructive: true, Idempotent: true,
		InScript: registry.OnStagedView,
		Description: "Edit one or more files, all or nothing. Hunks apply in order: {old,new} replaces exact text that occurs once " +
			"(all=true: everywhere); {symbol,new} replaces a whole definition, section, key or cell, or with insert adds one. The receipt has the hash for the next edit.",
	}, patchFiles)
}

func patchFiles(ctx context.Context, call *registry.Call, args fsPatchArgs) (receipt.Receipt, error) {
	files, err := args.files()
	if err != nil {
		return receipt.Receipt{}, err
	}
	tx := txn.Begin(ctx, call.Workspace)
	var warnings []string
	for _, file := range files {
		expected, err := text.ParseHashPrefix(file.ExpectedHash)
		if err != nil {
			return receipt.Receipt{}, err
		}
		err = tx.Edit(file.Path, expected, func(raw []byte) ([]byte, error) {
			return file.apply(ctx, call.Workspace, raw, args.Encoding, func(warning string) { warnings = append(warnings, text.QuotePath(file.Path)+": "+warning) })
		})
		if fault.Is(err, fault.Stale) {
			err = file.explainStale(ctx, call.Workspace, expected, args.Encoding, err)
		}
		if err != nil {
			return receipt.Receipt{}, err
		}
	}
	// The warnings get up to half of the budget, and are counted if they need more.
	var footer registry.Footer
	floor := call.Budget / 2
	for _, warning := range warnings {
		line := "warning: " + text.Clip(warning, maxWarningBytes)
		if call.Budget-len(line) < floor && len(footer.Notes) > 0 {
			footer.Skip("more warnings", 1)
			continue
		}
		footer.Note("%s", line)
		call.Budget = max(call.Budget-len(line)-len("[]\n"), floor)
	}
	result, err := receipt.Finish(ctx, call, tx, args.DryRun)
	result.Notes, result.Skipped = append(footer.Notes, result.Notes...), append(result.Skipped, footer.Skipped...)
	return result, err
}

// files gives the arguments in their one general form. Entries for one version of one file are
// joined, since the client cannot know the hash between them.
func (args fsPatchArgs) files() ([]filePatch, error) {
	if args.Patch != nil {
		args.Hunks = append(args.Hunks, args.Patch.Hunks...)
	}
	given := args.Files
	switch single := args.Path != "" || len(args.Hunks) > 0; {
	case single && len(given) > 0:
		return nil, fault.New(fault.InvalidArgument, "give either path with hunks, or files")
	case len(given) == 0 && args.Path == "":
		return nil, fault.New(fault.InvalidArgument, "path is required").WithHint("give path, expected_hash and hunks, or files")
	case single:
		given = []filePatch{{args.Path, args.ExpectedHash, args.Hunks}}
	}
	var files []filePatch
	for _, file := range given {
		if len(file.Hunks) == 0 {
			return nil, fault.New(fault.InvalidArgument, "there are no hunks for %s", text.QuotePath(file.Path)).
				WithHint(`give hunks such as [{"old":"a","new":"b"}]`)
		}
		if at := slices.IndexFunc(files, func(f filePatch) bool { return f.Path == file.Path && f.ExpectedHash == file.ExpectedHash }); at >= 0 {
			files[at].Hunks = append(files[at].Hunks, file.Hunks...)
		} else {
			files = append(files, file)
		}
	}
	return files, nil
}

func (f filePatch) apply(ctx context.Context, ws *workspace.Workspace, raw []byte, encoding string, warn func(string)) ([]byte, error) {
	format, err := text.NamedFormat(raw, encoding)
	if err != nil {
		return nil, err
	}
	path, err := ws.Resolve(f.Path)
	if err != nil {
		return nil, err
	}
	hunks := make([]patch.Hunk, len(f.Hunks))
	for i, hunk := range f.Hunks {
		hunks[i] = hunk.plain()
		if hunk.Symbol == "" && hunk.Insert == "" && !notebook.Is(path.String()) {
			continue
		}
		hunks[i].Compute = func(content []byte) ([]byte, error) {
			edited, warnings, err := hunk.edit(ctx, path.String(), content)
			for _, warning := range warnings {
				warn(warning)
			}
			return edited, err
		}
	}
	return format.Edit(raw, func(content []byte) ([]byte, error) { return patch.Apply(ctx, content, hunks) })
}

// explainStale tells a client that sent its patch twice, perhaps after a lost reply, that the first
// one worked: taking the hunks back gives exactly the version that they were made for.
func (f filePatch) explainStale(ctx context.Context, ws *workspace.Workspace, expected text.HashPrefix, encoding string, stale error) error {
	reverse := filePatch{Path: f.Path}
	for _, hunk := range slices.Backward(f.Hunks) {
		reverse.Hunks = append(reverse.Hunks, patchHunk{Old: hunk.New, New: hunk.Old, All: hunk.All})
	}
	path, err := ws.Resolve(f.Path)
	if err != nil {
		return stale
	}
	raw, err := ws.ReadFile(path)
	if err == nil {
		raw, err = reverse.apply(ctx, ws, raw, encoding, func(string) {})
	}
	if err != nil || !expected.Matches(text.Sum(raw)) {
		return stale
	}
	return fault.New(fault.Stale, "%s has changed by exactly these hunks: the content is already in place", text.QuotePath(path.String())).
		WithHint("do not send them again; read the file again before the next edit")
}
