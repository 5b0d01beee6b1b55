//go:build unix

package lsp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/lsp/servers"
	"paddock/internal/proc"
	"paddock/internal/testkit"
	"paddock/internal/workspace"
)

// Every secret holds this, in its value, its comment and a member's name.
const marker = "MARKER"

// everything gathers all that the server will say about each name in a file.
func (b *bench) everything(file string, names ...string) string {
	b.Helper()
	said := b.diagnose(file)
	for _, name := range names {
		target := b.at(file, name)
		description, _, err := b.pool.Hover(b.Context(), b.env, target)
		said += fmt.Sprintln(description, err)
		for _, action := range []Action{Definition, TypeDefinition, References, Callees} {
			answer, err := b.pool.Navigate(b.Context(), b.env, action, target)
			said += fmt.Sprintln(err)
			for _, place := range answer.Places {
				said += string(place.Text) + "\n"
			}
		}
	}
	symbols, _, err := b.pool.Search(b.Context(), b.env, workspace.Path{}, marker)
	return said + fmt.Sprintln(symbols, err) + b.diagnose(file)
}

func (b *bench) wantNoMarker(said string) {
	b.Helper()
	// Showing the allowed value proves that the server does quote values here.
	b.wantHas(said, "allowed value")
	if strings.Contains(said, marker) {
		b.Errorf("denied content was quoted:\n%s", said)
	}
}

// plant writes programs that leave a mark beside the workspace, and fails the test if any has run.
func (b *bench) plant(names ...string) {
	mark := filepath.Join(b.root, "..", "ran")
	for _, name := range names {
		program := fmt.Sprintf("#!/bin/sh\necho %s >>'%s'\n", name, mark)
		switch filepath.Ext(name) {
		case ".js":
			program = fmt.Sprintf("require('fs').appendFileSync(%q, %q)\n", mark, name)
		case ".py", ".pth":
			program = fmt.Sprintf("import sys; open(%q, 'a').write(%q)\n", mark, name)
		}
		b.write(name, program)
		testkit.Must(b, os.Chmod(filepath.Join(b.root, name), 0o755))
	}
	b.Cleanup(func() {
		if ran, err := os.ReadFile(mark); err == nil {
			b.Errorf("the workspace's code ran: %s", ran)
		}
	})
}

func TestGoplsIsHeld(t *testing.T) {
	testkit.Need(t, "gopls")
	secret := func(pkg string) string {
		return "package " + pkg + "\n\n// Key is MARKER.\nconst Key = \"MARKER\"\n\ntype T struct{ MARKER int }\n"
	}
	b := newBench(t, testkit.Files{
		"go.mod": "module m\n\ngo 1.22\n\ntoolchain go1.999.0\n\nrequire other v0.0.0\n\nreplace other => ../other\n",
		"a.go": `package a

import ("m/folder"; "m/hidden"; "m/linked"; "m/open"; "other")

const Copy, Far = hidden.Key, other.Key
type Alias = hidden.T
var _, _, _, _, _ int = folder.Key, hidden.Key, linked.Key, other.Key, open.Key
var _ = map[string]int{other.Key: 1, other.Key: 2}
`,
		"c/c.go": "package c\n\n// #include \"../.env\"\nimport \"C\"\n", "c/plain.go": "package c\n",
		"open/open.go":   "package open\n\nconst Key = \"allowed value\"\n\nfunc Shared() {}\n",
		".paddockignore": "hidden.go\nfolder/\n", ".gitignore": "hidden.go\n", ".env": secret("linked"),
		"hidden/hidden.go": secret("hidden"), "folder/deep.go": secret("folder"),
		"user/hidden.go":  "package user\n\nimport \"m/open\"\n\nvar _ = open.Shared // MARKER\n",
		"../other/go.mod": "module other\n", "../other/other.go": secret("other"),
	}, nil)
	testkit.Symlink(t, b.root, "linked/linked.go", "../.env")
	b.plant("go", "go1.999.0", "gopackagesdriver", "gcc")
	b.wantNoMarker(b.everything("a.go", "Copy", "Far", "Alias", "Key, other", "Key\n", "Key, hidden") + b.diagnose("c/c.go", "c/plain.go"))
	if answer := b.wantPlaces(References, "open/open.go", "Shared", "open/open.go:5"); answer.Denied != 1 {
		t.Errorf("got %+v", answer.Caveats)
	}
	b.wantFault(b.rename("open/open.go", "Shared", "Common"), fault.Denied, "1 denied file")

	for _, target := range []string{"folder", "linked", ".."} {
		testkit.Symlink(t, b.root, "alias", target)
		_, err := b.pool.Diagnose(t.Context(), b.env, Check{Files: []workspace.Path{b.path("a.go")}})
		b.wantFault(err, fault.Denied, "alias is a link")
		testkit.Must(t, os.Remove(filepath.Join(b.root, "alias")))
	}
	testkit.Symlink(t, b.root, "go.work", ".env")
	_, err := b.pool.Diagnose(t.Context(), b.env, Check{Files: []workspace.Path{b.path("a.go")}})
	b.wantFault(err, fault.Denied, "go.work is a link")
}

func TestPyrightIsHeld(t *testing.T) {
	testkit.Need(t, "pyright-langserver")
	const secret = "from typing import Final\nKEY: Final = 'MARKER'\ndef f(password='MARKER'):\n    '''%s'''\n"
	b := newBench(t, testkit.Files{
		"pyrightconfig.json": `{"venvPath": ".", "venv": ".venv", "extraPaths": ["../other"]}`, ".python-version": "../.venv",
		"a.py": `import hidden, linked, far, public
from folder import deep
alias = hidden.f
outer = far.f
n: int = hidden.KEY
n = linked.KEY
n = deep.KEY
n = far.KEY
n = public.KEY
`,
		"public.py": "from typing import Final\nKEY: Final = 'allowed value'\n", ".paddockignore": "hidden.py\nfolder/\n",
		".env": fmt.Sprintf(secret, marker), "folder/deep.py": fmt.Sprintf(secret, marker),
		"hidden.py": fmt.Sprintf(secret, marker) + "import public\nprint(public.KEY)\n", "../other/far.py": fmt.Sprintf(secret, ""),
	}, nil)
	testkit.Symlink(t, b.root, "linked.py", ".env")
	b.plant(".venv/bin/python", ".venv/bin/python3", "python3", "json.py", "os.py", "sitecustomize.py", ".venv/lib/python3.12/site-packages/run.pth")
	b.wantNoMarker(b.everything("a.py", "alias", "outer", "f\nouter", "f\nn", "KEY\nn = deep", "KEY\nn = far", "KEY\nn = public"))
	b.wantFault(b.rename("public.py", "KEY", "OTHER"), fault.Denied, "1 denied file")
}

func TestTypeScriptIsHeld(t *testing.T) {
	testkit.Need(t, "typescript-language-server")
	const secret = "/** MARKER */\nexport const key = 'MARKER'\n"
	b := newBench(t, testkit.Files{
		"tsconfig.json": `{"extends": "./.env", "compilerOptions": {"lib": ["es5"], "module": "commonjs", "resolveJsonModule": true,
			"esModuleInterop": true, "plugins": [{"name": "plugin"}, {"name": "./plugin.js"}]}}`,
		"a.ts": `import * as hidden from './hidden'
import * as linked from './linked'
import * as far from '../other/far'
import * as open from './open'
import data from './secrets.json'
export const all = [hidden.key, linked.key, far.key, open.key, data] as const
export const n: number = all
export const shown: number = [open.key] as const
export type Spelt = Uppercase<typeof far.key>
`,
		"open.ts": "export const key = 'allowed value'\n", ".paddockignore": "hidden.ts\n", "secrets.json": `{"MARKER": 1}`,
		".env": secret, "hidden.ts": secret + "export { key as again } from './open'\n", "../other/far.ts": secret,
		"node_modules/typescript/package.json": `{"name": "typescript", "version": "5.9.3"}`,
	}, nil)
	testkit.Symlink(t, b.root, "linked.ts", ".env")
	b.plant("node_modules/typescript/lib/tsserver.js", "node_modules/plugin/index.js", "plugin.js", "node_modules/.bin/node", "node_modules/.bin/npm")
	b.wantNoMarker(b.everything("a.ts", "all", "data]", "key, linked", "key, far", "key, open", "Spelt"))
	b.wantFault(b.rename("open.ts", "key", "other"), fault.Denied, "1 denied file")
}

func TestWhoMayStartWhat(t *testing.T) {
	b := newBench(t, testkit.Files{"a.c": "#include \".env\"\n", "a.rs": "", "build.rs": "", "a.go": "", "a.rb": "", "a.nim": "", ".env": marker}, nil)
	b.plant("../bin/clangd", "../bin/rust-analyzer", "bin/ruby-server")
	finder := proc.NewFinder(b.root, func(name string) string {
		return map[string]string{"PATH": filepath.Join(b.root, "../bin") + ":" + filepath.Join(b.root, "bin")}[name]
	})
	yes, no := true, false
	ruby := servers.Config{Command: []string{"ruby-server"}, Extensions: []string{".rb"}}
	rubyByPath := servers.Config{Command: []string{filepath.Join(b.root, "bin/ruby-server")}, Extensions: ruby.Extensions}
	for _, c := range []struct {
		file, refusal string
		configs       map[string]servers.Config
	}{
		{"a.c", "clangd quotes", nil},
		{"a.c", "", map[string]servers.Config{"cpp": {Enabled: &yes}}},
		{"a.rs", "rust-analyzer runs programs", map[string]servers.Config{"rust": {}}},
		{"a.go", "turned [lsp.go] off", map[string]servers.Config{"go": {Enabled: &no}}},
		{"a.rb", "ruby-server was not found", map[string]servers.Config{"ruby": ruby}},
		{"a.rb", "", map[string]servers.Config{"ruby": rubyByPath}},
		{"a.nim", "no language server is set up", nil},
	} {
		_, err := NewPool(finder, proc.NewLauncher(), nil, c.configs).Load(b.env.Workspace, b.path(c.file))
		if c.refusal == "" {
			testkit.Must(t, err)
		} else {
			b.wantFault(err, fault.Unavailable, c.refusal)
		}
	}
	_, err := NewPool(finder, nil, nil, map[string]servers.Config{"ruby": rubyByPath}).Load(b.env.Workspace, b.path("a.rb"))
	b.wantFault(err, fault.Unavailable, "read-only")
}
