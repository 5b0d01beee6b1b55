package lsptools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/workspace"
)

// maxDiagnosedFiles keeps a call within its deadline, and a server's memory within reason.
const maxDiagnosedFiles = 1000

type lspDiagnosticsArgs struct {
	Path string `json:"path" arg:"path" desc:"file or folder; default: files changed since HEAD"`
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
	var files []workspace.Path
	noun := "file"
	if args.Path != "" {
		files, err = l.pool.SourceFiles(ctx, call.Workspace, scope)
	} else if checkout, noRepository := git.Open(call.Workspace, ""); noRepository == nil {
		noun = "changed file"
		files, err = l.changedSources(ctx, call.Workspace, checkout, &result.Footer)
	} else {
		result.Note("Git cannot tell what changed, so all files were taken")
		files, err = l.pool.SourceFiles(ctx, call.Workspace, scope)
	}
	switch {
	case err != nil:
		return result, err
	case len(files) == 0:
		result.Note("nothing was checked: no source file differs from HEAD; path names a file or folder")
		return result, nil
	case len(files) > maxDiagnosedFiles:
		return result, fault.New(fault.TooLarge, "there are %s, and a call checks at most %d", text.Count(len(files), noun), maxDiagnosedFiles).
			WithHint("name a smaller folder with path")
	}
	answer, err := l.pool.Diagnose(ctx, l.env(call), files)
	if err != nil {
		return result, err
	}
	result.Checked = answer.Checked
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
	case answer.Checked == 0:
		result.Note("nothing was checked")
	case total == 0:
		result.Note("no problems in %s", text.Count(answer.Checked, noun))
	default:
		result.Note("%s in %s checked", text.Count(total, "problem"), text.Count(answer.Checked, noun))
	}
	declareCaveats(&result.Footer, answer.Caveats)
	return result, nil
}

// changedSources lists the source files that differ from HEAD, untracked ones too.
func (l languageServers) changedSources(ctx context.Context, ws *workspace.Workspace, checkout *vcs.Checkout, footer *registry.Footer) ([]workspace.Path, error) {
	sides, err := checkout.Select(ctx, vcs.Selection{})
	if err != nil {
		return nil, err
	}
	changes, err := checkout.Diff(ctx, sides)
	if err != nil {
		return nil, err
	}
	var files []workspace.Path
	for _, change := range changes {
		if l.pool.Language(change.Path) == "" {
			continue
		}
		switch file, err := ws.ResolveEntry(change.Path); {
		case fault.Is(err, fault.Denied):
			footer.Skip("denied", 1)
		case err == nil:
			if info, err := ws.Stat(file); err == nil && info.Kind == workspace.Regular {
				files = append(files, file)
			}
		}
	}
	return files, nil
}
