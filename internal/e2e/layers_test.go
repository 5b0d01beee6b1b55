package e2e

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// layers is the table of docs/architecture.md, from the top. A sub-package counts as its parent.
var layers = [][]string{
	{"cmd/paddock", "cli", "config"},
	{"mcpserver", "remote"},
	{"tools", "shell"},
	{"registry"},
	engines,
	{"workspace", "journal", "proc", "sandbox", "proxy"},
	{"fault", "policy", "ignore", "text", "lexical", "patch", "secret", "cache", "parallel", "retry"},
}

var (
	engines     = []string{"search", "syntax", "lsp", "vcs", "run"}
	testSupport = []string{"testkit", "e2e", "bench"}
)

// libraryOwners names the only packages that may import a library, or anything under it.
var libraryOwners = map[string][]string{
	"github.com/modelcontextprotocol": {"mcpserver", "remote"},
	"github.com/yuin":                 {"syntax"},
	"go.yaml.in":                      {"syntax"},
	"github.com/smacker":              {"syntax"},
	"go.lsp.dev":                      {"lsp"},
	"github.com/go-git":               {"vcs", "tools", "shell"},
	"github.com/landlock-lsm":         {"sandbox"},
}

const goGitPlumbing = "github.com/go-git/go-git/v5/plumbing"

// isGoGitDecoder picks what may be imported of go-git: its plumbing less the transport, and config,
// which the authority test holds to refspecs. The rest opens files, sockets and programs by itself,
// past the workspace's policy.
func isGoGitDecoder(path string) bool {
	return path == "github.com/go-git/go-git/v5/config" || under(path, goGitPlumbing) && !under(path, goGitPlumbing+"/transport")
}

// sharedByTools are the packages under tools that any family may import. Every other one is a family.
var sharedByTools = []string{"capability", "hits", "jobnotes", "lookup", "receipt", "symbollist", "tracked"}

// neverImports narrows the table within a row. Each name covers its sub-packages.
var neverImports = map[string][]string{
	"shell":            {"tools"},
	"workspace":        {"proc", "sandbox", "proxy"},
	"workspace/tree":   {"workspace/txn", "workspace/undo", "workspace/confine"},
	"workspace/gitdir": {"workspace/txn", "workspace/undo", "workspace/confine"},
	"workspace/txn":    {"workspace/undo", "workspace/confine"},
	"journal":          {"workspace", "proc", "sandbox", "proxy"},
	"proc":             {"workspace", "journal", "sandbox", "proxy"},
	"proxy":            {"workspace", "journal", "proc", "sandbox"},
	"lsp/client":       {"workspace"},
	"lsp/wire":         {"workspace", "proc"},
}

// sourceFile is a file of the product, whatever system it is built for.
type sourceFile struct {
	name      string
	owner     string
	syntax    *ast.File
	positions *token.FileSet
}

func ownerOf(folder string) string {
	if inner, ok := strings.CutPrefix(folder, "internal/"); ok {
		folder, _, _ = strings.Cut(inner, "/")
	}
	return folder
}

func parseSource(t *testing.T, name, content string) sourceFile {
	t.Helper()
	positions := token.NewFileSet()
	syntax, err := parser.ParseFile(positions, name, content, 0)
	testkit.Must(t, err)
	return sourceFile{name: name, owner: ownerOf(filepath.ToSlash(filepath.Dir(name))), syntax: syntax, positions: positions}
}

func productFiles(t *testing.T) []sourceFile {
	t.Helper()
	root := testkit.RepoRoot(t)
	var files []sourceFile
	testkit.Must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return fs.SkipDir
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			if file := parseSource(t, name, testkit.Read(t, root, name)); !slices.Contains(testSupport, file.owner) {
				files = append(files, file)
			}
		}
		return nil
	}))
	if len(files) == 0 {
		t.Fatal("found no source files")
	}
	return files
}

func layerOf(owner string) int {
	return slices.IndexFunc(layers, func(row []string) bool { return slices.Contains(row, owner) })
}

func under(path, prefix string) bool { return strings.HasPrefix(path+"/", prefix+"/") }

// toolPackageOf gives the package right under tools that holds a file or folder, or else "".
func toolPackageOf(name string) string {
	if parts := strings.Split(name, "/"); len(parts) > 1 && parts[0] == "tools" && !strings.HasSuffix(parts[1], ".go") {
		return parts[1]
	}
	return ""
}

// siblingFaults applies the rules within a row. Both names start below internal.
func siblingFaults(file, imported string) (faults []string) {
	if own, other := toolPackageOf(file), toolPackageOf(imported); own != "" && other != "" && own != other && !slices.Contains(sharedByTools, other) {
		faults = append(faults, "it imports "+imported+", and only the catalogue may import a family of tools")
	}
	for importer, banned := range neverImports {
		if under(file, importer) && slices.ContainsFunc(banned, func(name string) bool { return under(imported, name) }) {
			faults = append(faults, "it imports "+imported+", which "+importer+" must not know")
		}
	}
	return faults
}

func importFaults(file sourceFile) (faults []string) {
	own := layerOf(file.owner)
	if own < 0 {
		return []string{"its package is not in the table of layers"}
	}
	for _, spec := range file.syntax.Imports {
		path := strings.Trim(spec.Path.Value, `"`)
		for library, owners := range libraryOwners {
			if under(path, library) && !slices.Contains(owners, file.owner) {
				faults = append(faults, fmt.Sprintf("only %s may import %s", owners, path))
			}
		}
		if under(path, "github.com/go-git") && !isGoGitDecoder(path) {
			faults = append(faults, "it imports "+path+", and only go-git's plumbing is allowed")
		}
		folder, ours := strings.CutPrefix(path, "paddock/")
		if ours {
			faults = append(faults, siblingFaults(strings.TrimPrefix(file.name, "internal/"), strings.TrimPrefix(folder, "internal/"))...)
		}
		switch other := ownerOf(folder); {
		case !ours || other == file.owner:
		case layerOf(other) < own:
			faults = append(faults, "it imports "+path+", which is not below it")
		case slices.Contains(engines, file.owner) && slices.Contains(engines, other):
			faults = append(faults, "it imports "+path+", and engines know nothing of each other")
		}
	}
	return faults
}

// Invariant 1.
func TestImportsFollowTheLayers(t *testing.T) {
	for _, file := range productFiles(t) {
		for _, fault := range importFaults(file) {
			t.Errorf("%s: %s", file.name, fault)
		}
	}
}

func TestImportRuleCatchesBreaches(t *testing.T) {
	for name, imported := range map[string]string{
		"internal/workspace/a.go":     "paddock/internal/registry",
		"internal/search/sub/a.go":    "paddock/internal/vcs/sub",
		"internal/tools/a.go":         "github.com/smacker/go-tree-sitter",
		"internal/cli/a.go":           "paddock/internal/testkit",
		"internal/unlisted/a.go":      "fmt",
		"internal/vcs/a.go":           "github.com/go-git/go-git/v5",
		"internal/vcs/b.go":           "github.com/go-git/go-git/v5/storage/filesystem",
		"internal/vcs/c.go":           goGitPlumbing + "/transport/ssh",
		"internal/workspace/b.go":     goGitPlumbing,
		"internal/proc/a.go":          "github.com/landlock-lsm/go-landlock/landlock/syscall",
		"internal/proxy/a.go":         "paddock/internal/workspace",
		"internal/proc/b.go":          "paddock/internal/workspace",
		"internal/workspace/txn/a.go": "paddock/internal/workspace/undo",
		"internal/tools/fstools/a.go": "paddock/internal/tools/gittools",
		"internal/tools/hits/a.go":    "paddock/internal/tools/review/sub",
		"internal/shell/git/a.go":     "paddock/internal/tools/hits",
	} {
		if importFaults(parseSource(t, name, fmt.Sprintf("package p; import %q", imported))) == nil {
			t.Errorf("%s may import %s", name, imported)
		}
	}
}
