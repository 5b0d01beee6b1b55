package dependents

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"paddock/internal/syntax"
	"paddock/internal/testkit"
	"paddock/internal/workspace"
)

// row replaces old with new in a file, or with no old deletes it. want is what a full search finds, and
// then, after a bar, what a narrow one does if that differs.
type row struct{ file, old, new, want string }

// finder gives a search for the dependents of a row's edit. The files on disk stay as they are.
func finder(t *testing.T, files testkit.Files) func(r row, narrow bool) []string {
	if len(syntax.Languages()) == 0 {
		t.Skip("skipped: a build without cgo has no outlines")
	}
	ws, err := workspace.Open(workspace.Options{Root: testkit.Tree(t, files)})
	testkit.Must(t, err)
	t.Cleanup(func() { ws.Close() })
	listing, err := ws.Walk(t.Context(), workspace.Path{}, workspace.WalkOptions{})
	testkit.Must(t, err)
	return func(r row, narrow bool) (got []string) {
		tree := Tree{Workspace: ws, Narrow: narrow, List: func() (*workspace.Listing, error) { return listing, nil }}
		tree.Keep = func(name string) bool { return dialectOf(name) == dialectOf(r.file) && path.Ext(name) != ".json" }
		tree.Matching = func(_ context.Context, pattern string) (found []workspace.Path, _ error) {
			for _, entry := range listing.Entries {
				if name := entry.Path.String(); tree.Keep(name) && regexp.MustCompile(pattern).MatchString(files[name]) {
					found = append(found, entry.Path)
				}
			}
			return found, nil
		}
		change := Change{Path: r.file, Before: []byte(files[r.file]), Deleted: r.old == ""}
		if !strings.Contains(files[r.file], r.old) {
			t.Fatalf("%s lacks %q", r.file, r.old)
		} else if !change.Deleted {
			change.After = []byte(strings.Replace(files[r.file], r.old, r.new, 1))
		}
		found, err := Find(t.Context(), tree, []Change{change}, 100)
		testkit.Must(t, err)
		for _, file := range found {
			got = append(got, file.String())
		}
		return got
	}
}

func check(t *testing.T, files testkit.Files, rows []row) {
	t.Parallel()
	find := finder(t, files)
	for _, r := range rows {
		wants := strings.Split(r.want, "|")
		for narrow, want := range map[bool]string{false: wants[0], true: wants[len(wants)-1]} {
			got := find(r, narrow)
			for i := range got {
				got[i] = strings.TrimSuffix(got[i], path.Ext(r.file))
			}
			slices.Sort(got)
			if strings.Join(got, " ") != want {
				t.Errorf("%s, %q to %q, narrow %v: got %q, want %q", r.file, r.old, r.new, narrow, got, want)
			}
		}
	}
}

func TestGo(t *testing.T) {
	check(t, testkit.Files{
		"go.mod":          "module m\n",
		"lib/lib.go":      "package lib\nimport \"v1/big\"\ntype T struct{}\nfunc (*T) M() {}\nfunc F() int { return 1 }\nfunc g() {}\nconst (\nA = iota\nB\n)\nvar N big.Int\n",
		"lib/new.go":      "package lib\nfunc New() *T { g(); return nil }\n",
		"lib/lib_test.go": "package lib\nvar Helper = 1\n",
		"mid/mid.go":      "package mid\nimport \"m/lib\"\nvar G = lib.F\nfunc H() { _ = lib.B }\n",
		"top/top.go":      "package top\nimport \"m/mid\"\nvar X = mid.G()\nfunc y() { mid.H() }\n",
		"duck/duck.go":    "package duck\nimport \"m/lib\"\nvar _ I = lib.New()\nvar _ = lib.N\n",
		"blank/blank.go":  "package blank\nimport _ \"m/lib\"\n",
		"alias/alias.go":  "package alias\nimport l \"m/lib\"\nvar _ = l.N\nfunc f(x X) { x.F() }\n",
		"dot/dot.go":      "package dot\nimport . \"m/lib\"\nvar _ = N\n",
		"apart/apart.go":  "package apart\nfunc F() {}\n",
	}, []row{
		{"lib/lib.go", "return 1", "return 2", ""},
		{"lib/lib.go", "F() int", "F() string", "mid/mid top/top"},
		{"lib/lib.go", "M()", "M(int)", "duck/duck lib/new"},
		{"lib/lib.go", "g()", "g(int)", "lib/new"},
		{"lib/lib.go", "A = iota", "A = ''", "alias/alias blank/blank dot/dot duck/duck lib/lib_test lib/new mid/mid top/top|"},
		{"lib/lib.go", "func g", "func (T) Added() {}\nfunc g", "duck/duck lib/new|dot/dot"},
		{"lib/lib.go", "B\n)", "// why\nB\n)", ""},
		{"lib/lib.go", "A = iota", "A = true", "mid/mid"},
		{"lib/lib.go", "v1/big", "v2/big", "alias/alias dot/dot duck/duck"},
		{"lib/lib.go", "func g", "func New() {}\nfunc g", "dot/dot duck/duck lib/new"},
		{"lib/lib.go", "", "", "alias/alias blank/blank dot/dot duck/duck lib/lib_test lib/new mid/mid top/top"},
		{"lib/lib_test.go", "", "", ""},
	})
}

func TestPython(t *testing.T) {
	check(t, testkit.Files{
		"src/pkg/lib.py":      "import os\ndef f(a) -> int:\n    return 1\ndef inferred():\n    return 2\nclass C:\n    def set(self) -> None:\n        self.x = 3\n",
		"src/pkg/__init__.py": "from .lib import *\n",
		"src/pkg/sub/use.py":  "from .. import (\n    inferred as other,  # why (not)\n)\nvalue = other()\n",
		"tests/star.py":       "import pkg, os\ndef t() -> None:\n    pkg.f(1)\n",
		"tests/own.py":        "import os, star\n",
		"tests/through.py":    "from pkg.lib import os\n",
		"tests/held.py":       "from attribute import held\nheld.set()\n",
		"tests/far.py":        "def t() -> None:\n    from pkg.sub.use import value\n",
		"tests/attribute.py":  "from pkg import lib\ndef t(c: lib.C) -> None: c.x\nheld = lib.C()\n",
		"apart.py":            "def f(): pass\n",
	}, []row{
		{"src/pkg/lib.py", "return 1", "return 0", ""},
		{"src/pkg/lib.py", "import os", "import os, pkg", ""},
		{"src/pkg/lib.py", "f(a)", "f(a, b)", "tests/star"},
		{"src/pkg/lib.py", "return 2", "return ''", "src/pkg/sub/use tests/far"},
		{"src/pkg/lib.py", "= 3", "= ''", "tests/attribute tests/held|tests/attribute"},
		{"src/pkg/lib.py", "    return 2", "    print()\n    return 2", "src/pkg/sub/use tests/far"},
		{"src/pkg/lib.py", "class C:\n", "class C:\n    \"\"\"Doc.\"\"\"\n\n", ""},
		{"src/pkg/lib.py", "    def set", "    def added(self): pass\n    def set", "tests/attribute tests/held|"},
		{"src/pkg/lib.py", "    def set", "    def __init__(self, a): pass\n    def set", "tests/attribute tests/held"},
		{"src/pkg/lib.py", "set(self)", "set(self, a)", "tests/attribute tests/held"},
		{"src/pkg/lib.py", "import os\n", "", "tests/own tests/star tests/through"},
		{"tests/star.py", ", os", "", "tests/own|"},
		{"src/pkg/lib.py", "", "", "src/pkg/__init__ src/pkg/sub/use tests/attribute tests/far tests/held tests/own tests/star tests/through"},
	})
}

func TestPythonTypesTravelThroughBodies(t *testing.T) {
	const body = "def size(a):\n    n = 1\n    other = 2\n    log(other)\n    if a is None:\n        raise E\n    for item in (\n        3,\n    ):\n        log(4)\n    return (n, a, item)\n"
	check(t, testkit.Files{
		"lib.py": body + "def void():\n    n = 5\n    return\ndef fill() -> None:\n    global cache\n    cache = 6\n" +
			"class C:\n    limit = 7\n    kept: int\n    def load(self) -> None:\n        v = 8\n        self.a, self.b = v, v\n        self.kept = 9\n    def swing(self) -> None: ...\n",
		"mid.py":   "import lib\ndef twice():\n    got = lib.size(0)\n    return got\nclass D:\n    def keep(self, c) -> None:\n        self.copy = c.b\ndoor = lib.C()\n",
		"far.py":   "from mid import twice\n",
		"held.py":  "from mid import d\nd.copy\n",
		"gives.py": "from mid import door\nuse(door)\n",
		"names.py": "from lib import void, cache, c\nc.limit, c.kept\n",
		"late.py":  "x = 1\n",
		"lazy.py":  "def f() -> None:\n    from late import x\n",
		"over.py":  "from lazy import f\n",
		"wants.py": "class P(Protocol):\n    def swing(self) -> None: ...\n",
	}, []row{
		{"lib.py", "n = 1", "n = ''", "far mid"},
		{"lib.py", "a is None", "not a", "far mid"},
		{"lib.py", "raise E", "pass", "far mid"},
		{"lib.py", "3,", "'',", "far mid"},
		{"lib.py", "other = 2", "other = ''", "far mid"},
		{"lib.py", "n = 5", "n = ''", "names|"},
		{"lib.py", "cache = 6", "cache = ''", "names"},
		{"lib.py", "limit = 7", "limit = ''", "gives mid|names"},
		{"lib.py", "v = 8", "v = ''", "gives mid|held mid"},
		{"lib.py", "kept = 9", "kept = 10", "gives mid|"},
		{"late.py", "", "", "lazy over|lazy"},
		{"lib.py", "swing(self)", "swing(self, a)", "gives mid"},
	})
}

func TestTypeScript(t *testing.T) {
	check(t, testkit.Files{
		"tsconfig.json":     `{"compilerOptions": {"paths": {"@short": ["core/index.ts"]}}} // comment`,
		"core/package.json": `{"name": "@acme/kit"}`,
		"core/lib.ts":       "export function f(a: number): number { return 1 }\nexport function shape(): { a: 1 } { return { a: 1 } }\nexport default function main(b: 2) {}\n",
		"core/index.ts":     "export * from './lib.js'\n",
		"core/deep/up.ts":   "import { f as g } from '..'\nexport const v = g(1)\n",
		"app/far.ts":        "import { v } from '../core/deep/up'\n",
		"app/named.ts":      "import {\n  f,\n} from '@acme/kit'\n",
		"app/alias.ts":      "import { shape } from '@short'\n",
		"app/default.ts":    "import any from '@/core/lib'\n",
		"core/lib.test.ts":  "import { it } from 'vitest'\nit('runs', () => { f(1) })\n",
		"core/box.ts":       "export class Box {\n  // why\n  constructor() {}\n  open(a: 1) {}\n}\n",
		"app/holds.ts":      "import { Box } from '../core/box'\nexport const box = new Box()\n",
		"app/opens.ts":      "import { box } from './holds'\nbox.open(1)\n",
		"core/typed.ts": "export const declared: One<(a: 1) => 1> = () => { return 1 }\n" +
			"export function inferred() {\n  const n = 2\n  const all = []\n  all.push(3)\n  log(4)\n  return { n, all }\n}\n",
		"app/typed.ts": "import { declared, inferred } from '../core/typed'\n",
		"globals.d.ts": "declare const VERSION: string\n",
		"apart.ts":     "export function f() { return VERSION }\n",
	}, []row{
		{"core/lib.ts", "return 1", "return 2", ""},
		{"core/lib.ts", "a: number", "a: string", "app/far app/named core/deep/up"},
		{"core/lib.ts", "(): { a: 1 }", "(): { b: 1 }", "app/alias"},
		{"core/lib.ts", "b: 2", "b: 3", "app/alias app/default app/far app/named core/deep/up core/index"},
		{"core/lib.ts", "{ return { a: 1 } }", "{ void 0\nreturn { a: 1 } }", "app/alias"},
		{"core/lib.ts", "{ return { a: 1 } }", "{ return { a: 2 } }", "app/alias"},
		{"core/lib.test.ts", "f(1)", "f(2)", "app/named|"},
		{"core/box.ts", "open(a: 1)", "open(a: 2)", "app/holds app/opens"},
		{"core/box.ts", "  open(", "  added() {}\n  open(", "app/holds app/opens"},
		{"core/box.ts", "  open(", "  #kept = 1\n  open(", "app/holds app/opens"},
		{"core/typed.ts", "return 1", "return ''", ""},
		{"core/typed.ts", "One", "Two", "app/typed"},
		{"core/typed.ts", "n = 2", "n = ''", "app/typed"},
		{"core/typed.ts", "push(3)", "push('')", "app/typed"},
		{"core/typed.ts", "log(4)", "log(5)", "app/typed"},
		{"core/box.ts", "constructor()", "constructor(a: 1)", "app/holds app/opens"},
		{"core/box.ts", "// why", "// how", ""},
		{"globals.d.ts", "string", "number", "apart"},
	})
}

func TestANarrowSearchStopsAtAUseThatCannotShow(t *testing.T) {
	check(t, testkit.Files{
		"lib.ts": "export function f(): number { return 1 }\nexport class C {\n  #kept = 1\n}\n",
		"mid.ts": "import { f } from './lib'\nexport function g() {\n  const other = f()\n  return 2\n}\n",
		"far.ts": "import { g } from './mid'\n",
		"new.ts": "import { C } from './lib'\n",
		"one.ts": "import { f } from './lib'\nconst id = 1\ndeclare module './mid' { interface I { id: 1 } }\nit(() => f(id))\n",
	}, []row{
		{"lib.ts", "number", "string", "far mid new one|mid one"},
		{"lib.ts", "  #kept", "  #more = 2\n  #kept", "new|"},
	})
}

func TestMarkupHasOneType(t *testing.T) {
	check(t, testkit.Files{
		"button.tsx": "export default function Button(p: { a: 1 }) {\n  return (\n    <b>one</b>\n  )\n}\n",
		"page.tsx":   "import B from './button'\nexport default function Page() {\n  return <B a={1} />\n}\n",
		"app.tsx":    "import Page from './page'\n",
	}, []row{
		{"button.tsx", "one", "two", "app page|"},
		{"button.tsx", "a: 1", "a: 2", "app page|page"},
	})
}

func TestAFileWithNoGrammarConcernsAllItsImporters(t *testing.T) {
	check(t, testkit.Files{"a.vue": "<script>\nexport default {}</script>\n", "b.vue": "<script>\nimport A from './a.vue'</script>\n", "c.vue": "<script>export default {}</script>\n"},
		[]row{{"a.vue", "{}", "{ props: [] }", "b"}})
}

func TestOtherLanguagesGoByNames(t *testing.T) {
	check(t, testkit.Files{
		"A.java": "class A { int f() { return 1; } }\n", "B.java": "class B { A a() { return null; } }\n",
		"C.java": "class C { void c(B b) { b.a().f(); } }\n", "D.java": "class D {}\n",
	}, []row{
		{"A.java", "return 1", "return 2", ""},
		{"A.java", "int f", "long f", "B C|C"},
	})
}
