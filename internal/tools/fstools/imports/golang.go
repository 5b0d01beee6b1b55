package imports

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/lsp/edits"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/patch"
	"paddock/internal/policy"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// goModules finds the module of a folder in one view of the tree.
type goModules struct {
	ws *workspace.Workspace
	// paths has the module path in each folder's own go.mod, or "".
	paths map[string]string
}

var moduleDirective = text.LazyPattern(`(?m)^[ \t]*module[ \t]+"?([^\s"]+)`)

// of gives the folder's import path and its module's top, or "" outside any module.
func (g goModules) of(folder string) (importPath, top string) {
	for top = folder; ; top = path.Dir(top) {
		if _, known := g.paths[top]; !known {
			g.paths[top] = ""
			if found := moduleDirective().FindStringSubmatch(textOf(g.ws, path.Join(top, "go.mod"))); found != nil {
				g.paths[top] = found[1]
			}
		}
		if g.paths[top] != "" {
			rest, _ := policy.CutFolder(top, folder)
			return path.Join(g.paths[top], rest), top
		}
		if top == "." {
			return "", ""
		}
	}
}

// updateGo rewrites the import paths of the packages in a moved folder, in every build configuration.
// Packages keep their names, so no use changes. Another module may require a published version, and so is left.
func (m *move) updateGo(ctx context.Context, moved, candidates []workspace.Path) error {
	if !m.folder {
		if path.Dir(m.from) == path.Dir(m.to) {
			return nil
		}
		return fault.New(fault.Unsupported, "a Go file in another folder is in another package; check its package clause and its users")
	}
	before, after := goModules{m.env.Workspace, map[string]string{}}, goModules{m.tx.View(), map[string]string{}}
	newPaths := map[string]string{}
	for _, file := range moved {
		was, _ := before.of(path.Dir(file.String()))
		now, _ := after.of(path.Dir(m.renamed(file.String())))
		if was == "" || now == "" {
			return fault.New(fault.Unsupported, "no go.mod gives the packages their import paths")
		}
		if was != now {
			newPaths[was] = now
		}
	}
	_, module := before.of(m.from)
	var files []edits.File
	for _, file := range candidates {
		if path.Ext(file.String()) != ".go" || strings.Contains("/"+file.String(), "/vendor/") {
			continue
		}
		if _, top := before.of(path.Dir(file.String())); top != module {
			continue
		}
		// A file that cannot be read or parsed is named among those that still have the old path.
		if source, err := textdoc.Load(m.env.Workspace, file, nil); err == nil {
			if changes := goImportEdits(string(source.Text), newPaths); changes != nil {
				files = append(files, edits.File{Source: source, Edits: changes})
			}
		}
	}
	if len(files) > 0 && path.Base(m.from) != path.Base(m.to) {
		m.note("Go packages keep the names in their package clauses")
	}
	if listing, err := m.env.Workspace.Walk(ctx, workspace.Path{}, workspace.WalkOptions{}); err == nil && len(newPaths) > 0 &&
		slices.ContainsFunc(listing.Entries, func(entry workspace.Entry) bool { return entry.Denied && path.Ext(entry.Path.String()) == ".go" }) {
		m.note("imports in denied Go files were not updated")
	}
	return m.stage(ctx, files)
}

// goImport is one import, with the text that goes with it if it changes places.
type goImport struct {
	start, end int
	was, path  string
	text       string
}

// goImportEdits gives imports their new paths. A run of lines that was sorted stays so, as gofmt would have it.
func goImportEdits(content string, newPaths map[string]string) (changes []patch.Edit) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "", content, parser.ImportsOnly)
	if err != nil {
		return nil
	}
	for _, declaration := range file.Decls {
		var run []goImport
		for _, spec := range declaration.(*ast.GenDecl).Specs {
			imported := goImportAt(content, positions, spec.(*ast.ImportSpec), newPaths)
			if len(run) > 0 && strings.Trim(content[run[len(run)-1].end:imported.start], " \t\r") != "\n" {
				changes, run = append(changes, sortedEdits(run)...), nil
			}
			run = append(run, imported)
		}
		changes = append(changes, sortedEdits(run)...)
	}
	return changes
}

func goImportAt(content string, positions *token.FileSet, spec *ast.ImportSpec, newPaths map[string]string) goImport {
	offset := positions.File(spec.Pos()).Offset
	one := goImport{start: offset(spec.Pos()), end: offset(spec.Path.End())}
	one.was, _ = strconv.Unquote(spec.Path.Value) // it has parsed
	one.path, one.text = one.was, content[one.start:one.end]
	if now := newPaths[one.was]; now != "" {
		one.path, one.text = now, content[one.start:offset(spec.Path.Pos())]+strconv.Quote(now)
	}
	if rest, _, _ := strings.Cut(content[one.end:], "\n"); strings.HasPrefix(strings.TrimSpace(rest), "//") {
		rest = strings.TrimSuffix(rest, "\r")
		one.end, one.text = one.end+len(rest), one.text+rest
	}
	return one
}

func sortedEdits(run []goImport) (changes []patch.Edit) {
	order := slices.Clone(run)
	if slices.IsSortedFunc(run, func(a, b goImport) int { return strings.Compare(a.was, b.was) }) {
		slices.SortStableFunc(order, func(a, b goImport) int { return strings.Compare(a.path, b.path) })
	}
	for i, place := range run {
		if order[i].start != place.start || place.path != place.was {
			changes = append(changes, patch.Edit{Start: place.start, End: place.end, New: order[i].text})
		}
	}
	return changes
}
