package review

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"paddock/internal/syntax"
	"paddock/internal/testkit"
)

// listed gives each use as PATH:LINE, then "?" if it is only possible, "!" if it was not updated, and its problem.
func listed(report Report) (got []string) {
	for _, users := range report.Users {
		for i, use := range slices.Concat(users.Uses, users.Possible) {
			entry := fmt.Sprint(use.Path, ":", use.Line)
			if i >= len(users.Uses) {
				entry += "?"
			}
			if use.NotUpdated {
				entry += "!"
			}
			got = append(got, strings.TrimSpace(entry+" "+use.Problem))
		}
	}
	return got
}

func TestUsesAreRankedAndCallsChecked(t *testing.T) {
	needGrammars(t)
	const goStore = "package store\n\ntype Store struct{}\n\nfunc (s Store) again() { s.Load() }\n\nfunc (s Store) Load() "
	for name, c := range map[string]struct {
		before, after testkit.Files
		want          []string
	}{
		"a call through an interface": {
			testkit.Files{
				"go.mod":     "module m\n",
				"store/s.go": goStore + "{}\n",
				"api/a.go":   "package api\n\ntype Loader interface{ Load() }\n\nfunc run(l Loader) { l.Load() }\n",
				"api/b.go":   "package api\n\nfunc two(m Map) { m.Load(1, 2) }\n",
				"cmd/c.go":   "package cmd\n\nfunc c(f Factory) { f.Store().Load() }\n",
				"cmd/d.go":   "package cmd\n\nimport \"x/config\"\n\nfunc d() { config.Load(); Load() }\n",
				"cmd/e.go":   "package cmd\n\nimport \"x/config\"\n\nfunc e() { config := config.New(); config.Load() }\n",
			},
			testkit.Files{"store/s.go": goStore + "{ println() }\n"},
			[]string{"store/s.go:5", "cmd/c.go:3?", "api/a.go:5?", "cmd/e.go:5?", "api/b.go:3?"},
		},
		"a file with its own function of the name": {
			testkit.Files{
				"lib/store.py": "def load():\n    pass\n",
				"app/main.py":  "import store\nstore.load()\n",
				"app/alias.py": "from lib.store import load as fetch\nfetch()\n",
				"etc/own.py":   "def load():\n    pass\nload()\n",
			},
			testkit.Files{"lib/store.py": "def load():\n    return 1\n"},
			[]string{"app/alias.py:1", "app/alias.py:2", "app/main.py:2", "etc/own.py:3?"},
		},
		"modules of one name": {
			testkit.Files{
				"a/handler.ts": "export function handle() {}\n", "a/use.ts": "import { handle } from './handler.js'\nhandle()\n",
				"b/handler.ts": "export function handle() {}\n", "b/use.ts": "import { handle } from './handler'\n",
				"c.ts": "import { handle } from './a'\n",
			},
			testkit.Files{"a/handler.ts": "export function handle() { return 1 }\n"},
			[]string{"a/use.ts:1", "a/use.ts:2", "c.ts:1?", "b/use.ts:1?"},
		},
		"a body on the signature's line": {
			testkit.Files{"a.ts": "export const f = (a: T) => 1\nf(1)\n", "a.py": "def g(a: int) -> int: return 1\ng(1)\n"},
			testkit.Files{"a.ts": "export const f = (a: T) => 2\nf(1)\n", "a.py": "def g(a: int) -> int: return 2\ng(1)\n"},
			[]string{"a.py:2", "a.ts:2"},
		},
		"names with a sigil": {
			testkit.Files{"a.ts": "class A {\n  #n() {}\n  m() { this.#n() }\n}\nfunction $f() {}\n$f()\n", "b.ts": "class B {\n  m() { this.#n() }\n}\n"},
			testkit.Files{"a.ts": "class A {\n  #n() { x() }\n  m() { this.#n() }\n}\nfunction $f() { x() }\n$f()\n"},
			[]string{"a.ts:3", "a.ts:6"},
		},
		"a new parameter": {
			testkit.Files{
				"a.go": "package p\n\nfunc F(a int) {}\n",
				"b.go": "package p\n\nfunc b() {\n\tF(\n\t\t1,\n\t)\n\tF(pair())\n\tF(2)\n\n\tF(3)\n\n\tF(4)\n}\n",
			},
			testkit.Files{
				"a.go": "package p\n\nfunc F(a, b int) {}\n",
				"b.go": "package p\n\nfunc b() {\n\tF(\n\t\t1, 0,\n\t)\n\tF(pair())\n\tF(2)\n\n\tF(30)\n\n\tF(4, 0)\n}\n",
			},
			[]string{"b.go:8! passes 1 argument, and now needs 2", "b.go:10! passes 1 argument, and now needs 2", "b.go:4", "b.go:7!"},
		},
		"a renamed keyword and an override": {
			testkit.Files{
				"a.py": "class A:\n    def __init__(self, size=1):\n        pass\n    def run(self):\n        pass\n",
				"b.py": "from a import A\nA(size=2)\nA(2)\nclass B(A):\n    def run(self):\n        pass\n",
			},
			testkit.Files{"a.py": "class A:\n    def __init__(self, length=1):\n        pass\n    def run(self, fast):\n        pass\n"},
			[]string{"b.py:2! passes size, which is no longer a parameter", "b.py:3!", "b.py:4?", "b.py:5?"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := listed(branch(t, c.before, c.after)(roomy)); !slices.Equal(got, c.want) {
				t.Errorf("got %q\nwant %q", got, c.want)
			}
		})
	}
}

func TestParametersOfASignature(t *testing.T) {
	needGrammars(t)
	for _, c := range [][3]string{
		{"a.go", "package p\nfunc (f *F[K, V]) F(a, b int, c func(x, y int), d <-chan int) (int, error) {}", "4+0"},
		{"a.go", "package p\nfunc F[T any, U any](format string, rest ...T) {}", "1+0..."},
		{"a.py", "def f(self, a: dict[str, int], /, b=',', *, c=(1, 2)): pass", "1+2"},
		{"a.py", "def f(a, *rest, **named): pass", "1+0..."},
		{"a.py", "def f(a, b=1 < 2, c=3): pass", "unknown"},
		{"a.ts", "export const f = async <T>(a: Map<T, T>, b: (x: T, y: T) => void, { c, d }: O = {}, e?: T) => {}", "2+2"},
		{"a.ts", "function f(this: Window, ...rest: number[]) {}", "0+0..."},
		{"a.rs", "fn f<'a>(&'a mut self, a: &'a str, b: Vec<(u8, u8)>) -> u8 { 0 }", "2+0"},
		{"a.c", "int f(void) { return 0; }", "0+0"},
	} {
		outline, err := syntax.OutlineOf(c[0], []byte(c[1]+"\n"))
		testkit.Must(t, err)
		got := "unknown"
		if p := parametersOf(&outline.Symbols[0], syntax.ForPath(c[0])); p != nil {
			got = fmt.Sprint(p.required, "+", p.optional, map[bool]string{true: "..."}[p.variadic])
		}
		if got != c[2] {
			t.Errorf("%s: got %s, want %s", c[1], got, c[2])
		}
	}
}

func TestTestsAreNamedForEachSymbol(t *testing.T) {
	needGrammars(t)
	const old = "import { f } from './a'\ndescribe('a', () => {\n  it('works', () => {\n    f()\n    f()\n  })\n  it('is other', () => {})\n"
	got := branch(t, testkit.Files{
		"a.ts": "export function f() {}\n", "a.test.ts": old + "})\n",
		"b.py": "def g():\n    pass\n", "test_b.py": "import b\ndef test_g():\n    def inner():\n        b.g()\n",
	}, testkit.Files{
		"a.ts":      "export function f() { return 1 }\nexport function added() {}\nexport function bare() {}\n",
		"a.test.ts": old + "\n  test(`is new`, () => f(added()))\n})\n",
		"b.py":      "def g():\n    return 1\n",
	})(roomy).Text()
	const want = "possible)\nf\n a.test.ts: +\"is new\", works\ng\n test_b.py: test_g\nadded\n a.test.ts: +\"is new\"\nnamed by no test: bare\n"
	if !strings.Contains(got, want) {
		t.Errorf("want %q in:\n%s", want, got)
	}
}

func TestLongListsOfUsesYieldToTheDiff(t *testing.T) {
	needGrammars(t)
	before := testkit.Files{"lib.py": "def load():\n    pass\n"}
	for i := range 100 {
		before[fmt.Sprintf("app/user%d.py", i)] = "import lib\nlib.load()\n"
	}
	review := branch(t, before, testkit.Files{"lib.py": "def load():\n    return 1\n"})
	if all := review(roomy).Users[0]; len(all.Uses) != 100 || all.More+all.Unparsed != 0 {
		t.Errorf("with room: %d uses, %d more, %d files not parsed", len(all.Uses), all.More, all.Unparsed)
	}
	tight := review(1200)
	if some := tight.Users[0]; tight.Cut != "" || some.More == 0 || len(some.Uses)+some.More != 100 {
		t.Errorf("without:\n%s%s", tight.Text(), tight.Cut)
	}
}

func TestLineNumbersAreThoseOfTheHead(t *testing.T) {
	var before, after []string
	for i := range 200 {
		line := fmt.Sprintf("line %d\r\n", i)
		before = append(before, line)
		if i%17 != 0 {
			after = append(after, line)
		}
		if i%23 == 0 {
			after = append(after, fmt.Sprintf("@@ -1 +%d @@\r\n", i))
		}
	}
	review := branch(t, testkit.Files{"a.txt": strings.Join(before, "")}, testkit.Files{"a.txt": strings.Join(after, "")})
	_, diff, _ := strings.Cut(review(roomy).Text(), "# diff a.txt\n")
	added, anchors := 0, 0
	for line := range strings.Lines(diff) {
		var number int
		if _, err := fmt.Sscanf(line, "%d", &number); err != nil || line[0] < '0' {
			continue
		}
		rest := strings.TrimLeft(line, "0123456789")
		if rest[1:] != after[number-1] {
			t.Errorf("%q is not line %d, %q", line, number, after[number-1])
		}
		if rest[0] == '+' {
			added++
		} else {
			anchors++
		}
	}
	if added != 9 || anchors != 11 {
		t.Errorf("%d added lines and %d after a removal are numbered:\n%s", added, anchors, diff)
	}
}
