package lsptools

import (
	"context"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/lsp"
	"paddock/internal/lsp/edits"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/patch"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/tools/receipt"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

type lspRenameArgs struct {
	SymbolPlace
	NewName string `json:"new_name" arg:"required"`
	DryRun  bool   `json:"dry_run" desc:"show the diff only"`
	registry.Sized
}

func lspRenameTool(servers languageServers) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "lsp_rename", Title: "Rename a symbol", Writes: true, Previews: true, Destructive: true,
		InScript:    registry.OnDisk,
		Description: "Rename a symbol and all its references through a language server, in one all-or-nothing change.",
	}, func(ctx context.Context, call *registry.Call, args lspRenameArgs) (receipt.Receipt, error) {
		others, err := servers.locate(ctx, call, &args.SymbolPlace)
		if err != nil {
			return receipt.Receipt{}, err
		} else if others != "" { // a write never takes the likeliest
			return receipt.Receipt{}, fault.New(fault.Ambiguous, "%s is defined in %s, and also at %s", text.Clip(args.Symbol, 100), args.Path, others).WithHint("give path too")
		}
		result, err := servers.rename(ctx, call, args)
		if fault.Is(err, fault.Unavailable) {
			err = args.nearest(call.Workspace, true).offer(err, args.Path)
		}
		return result, err
	})
}

func (l languageServers) rename(ctx context.Context, call *registry.Call, args lspRenameArgs) (receipt.Receipt, error) {
	target, err := l.resolveTarget(ctx, call, args.SymbolPlace)
	if err != nil {
		return receipt.Receipt{}, err
	}
	if target.Source.External {
		return receipt.Receipt{}, fault.New(fault.OutsideWorkspace, "%s is a dependency's, and is never written", text.QuotePath(target.Source.Name())).
			WithHint("name a file of the workspace")
	}
	files, caveats, err := l.pool.Rename(ctx, l.env(call), target.Target, args.NewName)
	if err != nil {
		return receipt.Receipt{}, err
	}
	if err := target.checkOneSymbol(files); err != nil {
		return receipt.Receipt{}, err
	}
	found := l.seekMentions(ctx, call, target.Target)()
	if found.err != nil {
		return receipt.Receipt{}, found.err
	}
	renamed := map[string][]int{}
	for _, file := range files {
		for _, edit := range file.Edits {
			place := file.Source.PlaceOf(edit.Start)
			renamed[place.Path] = append(renamed[place.Path], place.Line)
		}
	}
	left := l.crossCheck(ctx, call, found, renamed)
	tx := txn.Begin(ctx, call.Workspace)
	if err := edits.Stage(tx, files); err != nil {
		return receipt.Receipt{}, err
	}
	result, err := receipt.Finish(ctx, call, tx, args.DryRun)
	if err != nil {
		return receipt.Receipt{}, err
	}
	declareCaveats(&result.Footer, caveats)
	declareClash(files, args.NewName, &result.Footer)
	declared := declareNotRenamed(left, &result.Footer)
	if !args.DryRun {
		l.declareLeftOver(ctx, call.Workspace, target.Target, declared, &result.Footer)
	}
	return result, nil
}

// checkOneSymbol refuses to guess which of several symbols of one name is to be renamed.
func (a symbolTarget) checkOneSymbol(files []edits.File) error {
	var made []patch.Edit
	if at := slices.IndexFunc(files, func(file edits.File) bool { return file.Source.Path == a.Source.Path }); at >= 0 {
		made = files[at].Edits
	}
	for _, offset := range a.others {
		if !slices.ContainsFunc(made, func(edit patch.Edit) bool { return edit.Start <= offset+len(a.Name()) && offset <= edit.End }) {
			return fault.New(fault.Ambiguous, "%s is one symbol at line %d and another at line %d", a.Name(), a.Source.PlaceOf(a.Offset).Line, a.Source.PlaceOf(offset).Line).
				WithHint("add line to say which")
		}
	}
	return nil
}

// declareClash warns of a name that was in use already, which the renamed symbol may now hide.
func declareClash(files []edits.File, newName string, footer *registry.Footer) {
	for _, file := range files {
		if uses := inCode(file.Source, wordOffsets(file.Source.Text, newName)); len(uses) > 0 {
			place := file.Source.PlaceOf(uses[0])
			footer.Note("%s already stood at %s:%d; check that the two do not clash", newName, text.QuotePath(place.Path), place.Line)
			return
		}
	}
}

// declareLeftOver names the other files that still hold the word, as docs and strings do.
func (l languageServers) declareLeftOver(ctx context.Context, ws *workspace.Workspace, renamed textdoc.Target, declared []string, footer *registry.Footer) {
	const named = 3
	oldName := renamed.Name()
	files, err := l.containing(ctx, ws, lsp.CheckoutOf(renamed.Source.Path.String()), oldName, true, func(name string) bool { return !slices.Contains(declared, name) })
	if err != nil || oldName == "" || len(files) == 0 {
		return // the rename is made, whatever becomes of this advice
	}
	var names []string
	for _, file := range files[:min(len(files), named)] {
		names = append(names, text.QuotePath(file.String()))
	}
	if len(files) > named {
		names = append(names, "…")
	}
	footer.Note("the word %s is still in %s, as text or another symbol: %s", oldName, text.Count(len(files), "file"), strings.Join(names, ", "))
}
