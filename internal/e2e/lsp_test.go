package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// pendingCheck is the line of a receipt whose server was too slow, as any is on a busy machine.
var pendingCheck = regexp.MustCompile(`\[check for errors pending[^\n]*\]\n?`)

// checkedEdit makes a change, and again after an undo until the server has answered in time. It gives
// the receipt's closing lines about errors.
func checkedEdit(t *testing.T, client *testkit.Client, tool string, args testkit.Args) string {
	t.Helper()
	for range 10 {
		reply := client.OK(tool, args)
		if !pendingCheck.MatchString(reply) {
			return strings.Join(regexp.MustCompile(`(?m)^\[(new error|error|not checked).*\n?`).FindAllString(reply, -1), "")
		}
		client.OK("fs_history", testkit.Args{"action": "undo"})
		client.CallResult("lsp_diagnostics", testkit.Args{"path": "."})
	}
	t.Fatalf("the check of %s %v is always pending", tool, args)
	return ""
}

// In each project, user reaches lib's function only through middle, and has an old error. So has lib.
func TestEditsTellWhatTheyBroke(t *testing.T) {
	t.Parallel()
	for server, p := range map[string]struct {
		files                   testkit.Files
		lib, middle, user, line string
		breaking                string
		// Each of these edits of a base file breaks only a file that does not import it.
		far []string
	}{
		"gopls": {testkit.Files{
			"go.mod":           "module m\n\ngo 1.22\n",
			"lib/lib.go":       "package lib\n\nfunc Greet(n int) int { return n }\n\nvar Old int = false\n",
			"middle/middle.go": "package middle\n\nimport \"m/lib\"\n\nvar Hello = lib.Greet\n",
			"user/user.go":     "package user\n\nimport \"m/middle\"\n\nvar Old int = false\nvar X = middle.Hello(1)\n",
			"apart/apart.go":   "package apart\n",
			"base/base.go":     "package base\n\ntype A struct{}\n\nfunc (A) Walk() {}\n",
			"both/both.go":     "package both\n\nimport \"m/base\"\n\ntype T struct {\n\tbase.A\n\tB\n}\ntype B struct{}\n\nfunc (B) Run() {}\n",
			"far/far.go":       "package far\n\nimport \"m/both\"\n\nvar _ interface{ Run(); Walk() } = both.T{}\n",
		}, "lib/lib.go", "middle/middle.go", "user/user.go", "6", "s/n int)/n, m int)/", []string{
			"sed -i 's/Walk()/Walk(int)/' base/base.go", "echo 'func (A) Run() {}' >> base/base.go",
		}},
		"pyright-langserver": {testkit.Files{
			"pkg/lib.py":      "def greet(n: int) -> int:\n    return n\n\nold: int = ''\n",
			"pkg/__init__.py": "from .lib import greet as hello\n",
			"user.py":         "from pkg import hello\nold: int = ''\nhello(1)\n",
			"apart.py":        "x = 1\n",
			"base.py":         "def size():\n    n = 1\n    return n\nclass Door:\n    def swing(self) -> None: ...\n",
			"between.py":      "import base\ndef twice():\n    got = base.size()\n    return got\ndoor = base.Door()\n",
			"wants.py":        "from typing import Protocol\nclass P(Protocol):\n    def swing(self) -> None: ...\ndef use(p: P) -> None: ...\n",
			"far.py":          "from between import door, twice\nfrom wants import use\nn: int = twice()\nuse(door)\n",
		}, "pkg/lib.py", "pkg/__init__.py", "user.py", "3", "s/n: int)/n: int, m: int)/", []string{
			"sed -i 's/n = 1/n = None/' base.py", "sed -i 's/(self)/(self, far: int)/' base.py",
		}},
		"typescript-language-server": {testkit.Files{
			"tsconfig.json": `{"compilerOptions": {"lib": ["es5"], "types": []}}`,
			"pkg/lib.ts":    "export function greet(n: number): number { return n }\n\nconst old: number = ''\n",
			"pkg/index.ts":  "export { greet as hello } from './lib'\n",
			"user.ts":       "import { hello } from './pkg'\nconst old: number = ''\nhello(1)\n",
			"apart.ts":      "export const x = 1\n",
			"view.vue":      "<script>\nimport { x } from './apart'\n</script>\n",
			"base.ts":       "export default function size() {\n  const n = 1\n  return n\n}\nexport class Door {\n  swing(): void {}\n}\n",
			"between.ts":    "import { Door } from './base'\nexport { default as twice } from './base'\nexport const door = new Door()\n",
			"wants.ts":      "export function use(p: { swing(): void }): void {}\n",
			"far.ts":        "import { door, twice } from './between'\nimport { use } from './wants'\nconst n: number = twice()\nuse(door)\n",
		}, "pkg/lib.ts", "pkg/index.ts", "user.ts", "3", "s/n: number)/n: number, m: number)/", []string{
			"sed -i 's/n = 1/n = true/' base.ts", "sed -i 's/swing()/swing(far: 1)/' base.ts",
		}},
	} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, server)
			root := testkit.Tree(t, p.files)
			git := testkit.OpenRepo(t, root)
			git.Git("init", "-q")
			git.Commit("First")
			client := testkit.ServeTrusted(t, root)
			sh := func(script string) string { return checkedEdit(t, client, "sh", testkit.Args{"command": script}) }
			undo := func() { client.OK("fs_history", testkit.Args{"action": "undo"}) }
			broken := `^\[new error: ` + p.user + `:` + p.line + `:\d+ [^\n]*\n?$`

			// The read alone starts the server. No check has gone before, so the old errors take a look back.
			client.OK("fs_read", testkit.Args{"path": p.lib})
			wantMatch(t, sh("sed -i '"+p.breaking+"' "+p.lib), broken)
			wantMatch(t, client.OK("lsp_diagnostics", nil), `(?s)`+p.user+`:`+p.line+`:\d+ error .*3 problems in 1 changed file and 2 dependents checked`)
			undo()
			wantMatch(t, sh("sed -i '1s/^/\\n\\n/' "+p.lib+" "+p.user), `^$`)
			undo()
			wantMatch(t, sh("sed -i '"+p.breaking+"' "+p.lib), broken)
			undo()

			for _, script := range p.far {
				wantMatch(t, sh(script), `^\[new error: far[^\n]*\n?$`)
				undo()
			}
			if p.files["view.vue"] != "" {
				wantMatch(t, sh("sed -i 's/ x / y /' apart.ts"), `^\[not checked, with no server running for the project: view.vue`)
				undo()
			}

			moved := strings.Replace(p.user, "user.", "moved.", 1)
			wantMatch(t, sh("mv "+p.user+" "+moved), `^$`)
			undo()
			deletion := checkedEdit(t, client, "fs_delete", testkit.Args{"path": p.lib, "expected_hash": testkit.Hash(p.files[p.lib])})
			wantMatch(t, deletion, `^\[new error: `+p.middle)
			if regexp.MustCompile(`older|as int value|not assignable`).MatchString(deletion) {
				t.Errorf("an old error is listed:\n%s", deletion)
			}
			wantMatch(t, client.OK("lsp_diagnostics", nil), p.middle+`:\d+:\d+ error `)
		})
	}
}

func TestAChangedManifestIsDeclaredUnchecked(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "gopls")
	client := testkit.ServeTrusted(t, testkit.Tree(t, testkit.Files{"go.mod": "module m\n", "a.go": "package a\n"}))
	client.OK("lsp_symbols", testkit.Args{"path": "a.go"})
	wantMatch(t, checkedEdit(t, client, "sh", testkit.Args{"command": "echo 'go 1.22' >> go.mod"}), `^\[not checked for errors: the project that go.mod sets up`)
}

func TestToolsThatAreNotFreelyGrantedDoNothingUnasked(t *testing.T) {
	t.Parallel()
	const tools = `["lsp_diagnostics", "lsp_navigate"]`
	for name, config := range map[string]string{
		"disabled": "disable_tools = " + tools,
		"hooked":   "[[hooks]]\non = 'before_tool'\nargv = ['false']\ntools = " + tools,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, "gopls")
			testkit.Need(t, "false")
			work := testkit.Tree(t, testkit.Files{"repo/go.mod": "module m\n", "repo/a.go": "package a\n\nvar X int = 1\n", "paddock.toml": config})
			client := testkit.ServeTrusted(t, filepath.Join(work, "repo"), "--config", filepath.Join(work, "paddock.toml"))
			client.OK("fs_read", testkit.Args{"path": "a.go"})
			client.OK("sh", testkit.Args{"command": "sed -i s/1/2/ a.go"})
			if status := client.OK("lsp_status", nil); strings.Contains(status, "\n  . ") {
				t.Errorf("a server has started:\n%s", status)
			}
			client.OK("lsp_symbols", testkit.Args{"path": "a.go"})
			if reply := client.OK("sh", testkit.Args{"command": "sed -i s/2/false/ a.go"}); strings.Contains(reply, "error") {
				t.Errorf("the receipt has diagnostics:\n%s", reply)
			}
		})
	}
}
