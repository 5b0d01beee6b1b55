//go:build unix

package servers

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/testkit"
	"paddock/internal/workspace"
)

// launchIn describes a workspace beside a folder of programs, none of which is ever run.
func launchIn(t *testing.T, files testkit.Files, programs ...string) Launch {
	top := testkit.Tree(t, testkit.Files{"repo/": ""})
	root := filepath.Join(top, "repo")
	testkit.Write(t, root, files)
	for _, program := range programs {
		testkit.Write(t, top, testkit.Files{"bin/" + program: "#!/bin/sh\nexit 1\n"})
		testkit.Must(t, os.Chmod(filepath.Join(top, "bin", program), 0o755))
	}
	ws, err := workspace.Open(workspace.Options{Root: root})
	testkit.Must(t, err)
	t.Cleanup(func() { _ = ws.Close() })
	listing, err := ws.Walk(t.Context(), workspace.Path{}, workspace.WalkOptions{IncludeIgnored: true})
	testkit.Must(t, err)
	finder := proc.NewFinder(root, func(name string) string { return map[string]string{"PATH": top + "/bin"}[name] })
	return Launch{Finder: finder, Workspace: ws, Root: ".", Entries: listing.Entries}
}

func serving(rows []*Definition, file string) *Definition {
	return rows[slices.IndexFunc(rows, func(row *Definition) bool { return row.Serves(file) })]
}

func TestOnlyHeldServersStartWithoutTheSandbox(t *testing.T) {
	held := []string{"gopls", "pyright-langserver", "basedpyright-langserver", "typescript-language-server"}
	owners := map[string]string{}
	for _, row := range All(nil) {
		for extension := range row.languageIDs {
			if owners[extension] != "" {
				t.Errorf("%s and %s both read %s", owners[extension], row.Name, extension)
			}
			owners[extension] = row.Name
		}
		for _, candidate := range row.candidates {
			if row.Name != "vue" && slices.Contains(held, candidate.Command[0]) {
				continue
			}
			_, err := row.planFor(candidate, "/bin/"+candidate.Command[0], launchIn(t, nil))
			if !fault.Is(err, fault.Unavailable) || !strings.Contains(err.Error(), "no sandbox is in force") || candidate.Maskable && row.Name != "vue" {
				t.Errorf("%s: got %v, maskable: %v", candidate.Command[0], err, candidate.Maskable)
			}
		}
	}
}

func TestTheOperatorsEntryWins(t *testing.T) {
	rows := All(map[string]Config{
		"java":  {Command: []string{"jdtls", "-data", "/data"}, Extensions: []string{".java"}},
		"shell": {Command: []string{"own"}, Extensions: []string{".sh"}},
		"zig":   {Extensions: []string{".zig", ".lua"}},
		"php":   {Settings: Options{"a": 1}},
	})
	for file, want := range map[string]string{"a.java": "java", "a.sh": "shell", "a.bash": "bash", "a.lua": "zig"} {
		if got := serving(rows, file).Name; got != want {
			t.Errorf("%s goes to %s, want %s", file, got, want)
		}
	}
	plan, err := serving(rows, "a.java").Plan(launchIn(t, nil, "jdtls"))
	testkit.Must(t, err)
	if !slices.Equal(plan.Start.Args, []string{"-data", "/data"}) || len(plan.Settings) > 0 || len(plan.WorkspaceMarkers) > 0 {
		t.Errorf("the built-in row shows through: %+v", plan)
	}
	if !serving(rows, "a.php").Configured() {
		t.Error("a table of settings alone replaced the row")
	}
	for command, maskable := range map[string]bool{"/home/betty/bin/pylsp": false, "basedpyright-langserver": true} {
		if row := serving(All(map[string]Config{"python": {Command: []string{command}}}), "a.py"); row.Maskable != maskable || row.Configured() != maskable {
			t.Errorf("%s got the dialect %+v", command, row.Dialect)
		}
	}
}

func TestALinkCannotChooseTheProjectsTypeScript(t *testing.T) {
	l := launchIn(t, testkit.Files{"../elsewhere/node_modules/typescript/package.json": `{"version": "7.0.0"}`, "own/package.json": `{"version": "7.0.1"}`}, "node")
	l.Sandboxed = true
	testkit.Symlink(t, l.top(), "node_modules/typescript", "../../elsewhere/node_modules/typescript")
	if found, ok := ownCompiler(l); ok {
		t.Errorf("got %v", found)
	}
	testkit.Must(t, os.Remove(l.top()+"/node_modules/typescript"))
	testkit.Symlink(t, l.top(), "node_modules/typescript", "../own")
	plan, err := serving(All(nil), "a.ts").Plan(l)
	testkit.Must(t, err)
	if plan.Maskable || len(plan.Read) > 0 || slices.ContainsFunc(plan.Start.Args, filepath.IsAbs) || !strings.Contains(plan.Uses, "7.0.1") {
		t.Errorf("got %+v", plan)
	}
	l.Sandboxed = false
	if found, ok := ownCompiler(l); ok {
		t.Errorf("with no sandbox, got %v", found)
	}
}

func TestJavaSourceFolders(t *testing.T) {
	l := launchIn(t, testkit.Files{
		"app/src/main/java/a/b/A.java": "\uFEFFpackage a.b;\r\n", "app/src/main/java/a/B.java": "// é\npackage a;", "app/src/test/java/C.java": "class C {}",
		"app/misplaced/D.java": "package other;", "other/E.java": "",
	})
	l.Root = "app"
	if got := javaSourceFolders(l); !slices.Equal(got, []string{"src/main/java", "src/test/java"}) {
		t.Errorf("got %q", got)
	}
}
