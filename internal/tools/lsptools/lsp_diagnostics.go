package lsptools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/lsp"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/tools/lsptools/dependents"
	"paddock/internal/vcs"
	"paddock/internal/workspace"
)

// maxDiagnosedFiles keeps a call within its deadline, and a server's memory within reason.
const maxDiagnosedFiles = 1000

type lspDiagnosticsArgs struct {
	Path string `json:"path" arg:"path" desc:"file or folder; default: changes since HEAD and dependents"`
	registry.Paged
	registry.Sized
}

type diagnosticList struct {
	// Checked counts the files on which a server reported diagnostics, or that there are none.
	Checked     int          `json:"checked"`
	Diagnostics []diagnostic `json:"diagnostics,omitempty"`
	registry.Footer
}

type diagnostic struct {
	Path     string `json:"path"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Severity string `json:"severity" enum:"error,warning,info"`
	Message  string `json:"message"`
	Code     string `json:"code,omitempty"`
}

func (d diagnostic) String() string {
	return fmt.Sprintf("%s:%d:%d %s %s\n", text.QuotePath(d.Path), d.Line, d.Column, d.Severity, d.Message)
}

func (l diagnosticList) Text() string {
	var out strings.Builder
	for _, found := range l.Diagnostics {
		out.WriteString(found.String())
	}
	return out.String()
}

func lspDiagnosticsTool(servers languageServers, git *vcs.Engine) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "lsp_diagnostics", Title: "Type-check files",
		InScript:    registry.OnDisk,
		Description: "Compiler errors and warnings for the files as they are now, from a language server. Errors come first.",
	}, func(ctx context.Context, call *registry.Call, args lspDiagnosticsArgs) (diagnosticList, error) {
		result, err := servers.diagnose(ctx, call, git, args)
		return result, nearestCall{Path: cmp.Or(args.Path, ".")}.offer(err, args.Path)
	})
}

func (l languageServers) diagnose(ctx context.Context, call *registry.Call, git *vcs.Engine, args lspDiagnosticsArgs) (result diagnosticList, err error) {
	scope, err := call.Workspace.Resolve(args.Path)
	err = cmp.Or(err, l.pool.Granted())
	if err != nil {
		return result, err
	}
	var check lsp.Check
	noun, none := "file", "no source file differs from HEAD"
	if args.Path != "" {
		check.Files, err = l.pool.SourceFiles(ctx, call.Workspace, scope)
	} else if checkout, noRepository := git.Open(call.Workspace, ""); noRepository == nil {
		noun = "changed file"
		var deleted bool
		check, deleted, err = l.affectedSinceHead(ctx, call.Workspace, checkout, &result.Footer)
		if deleted {
			none = "no file depends on the deleted ones"
		}
	} else {
		result.Note("Git cannot tell what changed, so all files were taken")
		check.Files, err = l.pool.SourceFiles(ctx, call.Workspace, scope)
	}
	switch {
	case err != nil:
		return result, err
	case len(check.Files)+len(check.Dependents) == 0:
		result.Note("nothing was checked: %s; path names a file or folder", none)
		return result, nil
	case len(check.Files) > maxDiagnosedFiles:
		return result, fault.New(fault.TooLarge, "there are %s, and a call checks at most %d", text.Count(len(check.Files), noun), maxDiagnosedFiles).
			WithHint("name a smaller folder with path")
	}
	if deadline, bounded := ctx.Deadline(); bounded {
		check.Until = time.Now().Add(time.Until(deadline) * 2 / 3)
	}
	env := l.env(call)
	layout, err := l.pool.Layout(ctx, env)
	if err != nil {
		return result, err
	}
	answer, err := l.pool.Diagnose(ctx, layout.Pin(env), check)
	if err != nil {
		return result, err
	}
	l.checker.Remember(env.Workspace, layout, answer)
	if len(answer.Late) > 0 {
		result.Note("not checked, for lack of time: %s; call again, or name a folder with path", lsp.SomeNames(answer.Late))
	}
	result.Checked = len(answer.Checked)
	dependent := 0
	for _, source := range answer.Checked {
		if slices.Contains(check.Dependents, source.Path) {
			dependent++
		}
	}
	covered := text.Count(result.Checked-dependent, noun)
	if dependent > 0 {
		covered += " and " + text.Count(dependent, "dependent")
	}
	total, room := len(answer.Diagnostics), call.Budget
	for _, found := range answer.Diagnostics[min(args.Skip, total):] {
		listed, shown := diagnostic{found.Path, found.Line, found.Column, found.Severity, found.Message, found.Code}, len(result.Diagnostics)
		room -= len(listed.String())
		if shown > 0 && (room < 0 || shown == args.Limit) {
			result.CutList(shown, args.Skip)
			break
		}
		result.Diagnostics = append(result.Diagnostics, listed)
	}
	switch {
	case result.Checked == 0:
		result.Note("nothing was checked")
	case total == 0:
		result.Note("no problems in %s", covered)
	default:
		result.Note("%s in %s checked", text.Count(total, "problem"), covered)
	}
	declareCaveats(&result.Footer, answer.Caveats)
	return result, nil
}

// affectedSinceHead gives the source files that differ from HEAD, untracked ones too, and their
// dependents. It declares the files that it leaves out.
func (l languageServers) affectedSinceHead(ctx context.Context, ws *workspace.Workspace, checkout *vcs.Checkout, footer *registry.Footer) (check lsp.Check, deleted bool, err error) {
	sides, err := checkout.Select(ctx, vcs.Selection{})
	if err != nil {
		return check, deleted, err
	}
	files, err := checkout.Diff(ctx, sides)
	if err != nil {
		return check, deleted, err
	}
	var changes []dependents.Change
	var unserved []workspace.Path
	for _, changed := range files {
		file, err := ws.ResolveEntry(changed.Path)
		isSource := l.pool.Language(changed.Path) != ""
		if isSource && fault.Is(err, fault.Denied) {
			footer.Skip("denied", 1)
		}
		if fault.Is(err, fault.Denied) {
			continue
		}
		if changed.Old.Exists() && changed.OldPath != changed.Path {
			changes = append(changes, dependents.Change{Path: changed.OldPath, Deleted: true})
		}
		change := dependents.Change{Path: changed.Path, Deleted: !changed.New.Exists(), Created: !changed.Old.Exists() || changed.OldPath != changed.Path}
		if isSource && len(check.Files) <= maxDiagnosedFiles {
			loaded, err := changed.Load(ctx)
			if err != nil {
				return check, deleted, err
			}
			change.Before, change.After = dependents.Text(loaded.Before), dependents.Text(loaded.After)
		}
		changes, deleted = append(changes, change), deleted || isSource && change.Deleted
		if err != nil {
			continue
		}
		switch info, err := ws.Stat(file); {
		case err != nil || info.Kind != workspace.Regular:
		case isSource:
			check.Files = append(check.Files, file)
		case !isProse(changed.Path) && len(l.pool.Configures(changed.Path)) == 0:
			unserved = append(unserved, file)
		}
	}
	if len(unserved) > 0 {
		footer.Note("not checked, as no server reads them: %s", lsp.SomeNames(unserved))
	}
	room := maxDiagnosedFiles - len(check.Files)
	if room < 0 {
		return check, deleted, nil
	}
	check.Dependents, err = l.dependents(ctx, ws, changes, room, false)
	if len(check.Dependents) > room {
		footer.Note("not checked, being over the cap of %d files: %s, and what depends on them; name a folder with path", maxDiagnosedFiles, lsp.SomeNames(check.Dependents[room:]))
		check.Dependents = check.Dependents[:room]
	}
	return check, deleted, err
}
