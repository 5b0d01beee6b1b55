package lsptools

import (
	"context"
	"fmt"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/lsp"
	"paddock/internal/lsp/edits"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/tools/receipt"
	"paddock/internal/workspace/txn"
)

const (
	actionFormat  = "format"
	actionImports = "organize_imports"
	actionFix     = "fix"
)

type lspActionArgs struct {
	Action string `json:"action" arg:"required" enum:"organize_imports,format,fix"`
	Path   string `json:"path" arg:"required,path"`
	Line   int    `json:"line" desc:"list only this line's fixes"`
	ID     string `json:"id" desc:"the listed fix to apply"`
	DryRun bool   `json:"dry_run"`
}

// actionResult is a receipt, or a list of fixes.
type actionResult struct {
	Problems []fixableProblem `json:"problems,omitempty"`
	receipt.Receipt
}

type fixableProblem struct {
	Line     int        `json:"line"`
	Column   int        `json:"column"`
	Severity string     `json:"severity"`
	Message  string     `json:"message"`
	Fixes    []quickFix `json:"fixes,omitempty"`
}

type quickFix struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

func (p fixableProblem) text() string {
	out := fmt.Sprintf("%d:%d %s: %s\n", p.Line, p.Column, p.Severity, p.Message)
	for _, fix := range p.Fixes {
		out += "  id=" + fix.ID + " " + fix.Title + "\n"
	}
	return out
}

func (r actionResult) Text() string {
	var out strings.Builder
	for _, problem := range r.Problems {
		out.WriteString(problem.text())
	}
	return out.String() + r.Receipt.Text()
}

func lspActionTool(servers languageServers) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "lsp_action", Title: "Tidy or fix a file", Writes: true, Previews: true, Destructive: true,
		InScript:    registry.OnDisk,
		Description: "Have a language server organise a file's imports, format it, or fix a problem. fix with no id lists the quick fixes.",
	}, servers.act)
}

func (l languageServers) act(ctx context.Context, call *registry.Call, args lspActionArgs) (actionResult, error) {
	if args.Action != actionFix && (args.ID != "" || args.Line != 0) {
		return actionResult{}, fault.New(fault.InvalidArgument, "id and line go with action=fix; %s takes the whole file", args.Action)
	}
	file, err := call.Workspace.Resolve(args.Path)
	if err != nil {
		return actionResult{}, err
	}
	source, err := l.pool.Load(call.Workspace, file)
	if err != nil {
		return actionResult{}, err
	}
	editor := lsp.Editor{Pool: l.pool, Env: l.env(call)}
	var edited lsp.Edited
	switch {
	case args.Action == actionFormat:
		edited, err = editor.Format(ctx, source)
	case args.Action == actionImports:
		edited, err = editor.OrganizeImports(ctx, source)
	case args.ID != "":
		edited, err = editor.Fix(ctx, source, args.ID)
	default:
		return listFixes(ctx, call, editor, source, args.Line)
	}
	if err != nil {
		return actionResult{}, err
	}
	if len(edited.Files) == 0 {
		edited.Files = []edits.File{{Source: source}} // so that the receipt says "unchanged", with the hash
	}
	tx := txn.Begin(ctx, call.Workspace)
	if err := edits.Stage(tx, edited.Files); err != nil {
		return actionResult{}, err
	}
	done, err := receipt.Finish(ctx, call, tx, args.DryRun)
	if args.Action == actionFormat && source.HasSecrets() {
		done.Note("secrets were masked meanwhile, so the lines beside them may not be aligned as the formatter would")
	}
	declareCaveats(&done.Footer, edited.Caveats)
	return actionResult{Receipt: done}, err
}

func listFixes(ctx context.Context, call *registry.Call, editor lsp.Editor, source *textdoc.Source, line int) (result actionResult, err error) {
	if lines := text.CountLines(source.Text); line > lines+1 {
		return result, fault.New(fault.InvalidArgument, "line %d is past the end: the file has %s", line, text.Count(lines, "line"))
	}
	answer, err := editor.Fixes(ctx, source, line)
	if err != nil {
		return result, err
	}
	room, fixes := call.Budget, 0
	for _, found := range answer.Problems {
		problem := fixableProblem{Line: found.Line, Column: found.Column, Severity: found.Severity, Message: found.Message}
		for _, fix := range found.Fixes {
			problem.Fixes = append(problem.Fixes, quickFix{fix.ID, fix.Title})
		}
		room -= len(problem.text())
		if room < 0 && len(result.Problems) > 0 {
			answer.NextLine = problem.Line
			break
		}
		result.Problems, fixes = append(result.Problems, problem), fixes+len(problem.Fixes)
	}
	switch {
	case answer.NextLine > 0:
		result.Cut = fmt.Sprintf("%d shown; the next is at line=%d", len(result.Problems), answer.NextLine)
	case len(result.Problems) == 0 && line > 0:
		result.Note("no problem starts on line %d; without line, the whole file's are listed", line)
	case len(result.Problems) == 0:
		result.Note("no problems in this file")
	case fixes == 0:
		result.Note("%s has no quick fix for that; use fs_patch", source.Server.Program())
	}
	result.Skip("offered with no plain edits", answer.NotEdits)
	declareCaveats(&result.Footer, answer.Caveats)
	return result, nil
}
