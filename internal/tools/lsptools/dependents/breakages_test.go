package dependents

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// breakage is an edit of the file named lib after which the language's checker has a new error in the one
// named use. With no old, it deletes the file.
type breakage struct {
	name, old, new string
	files          testkit.Files
}

func checkBreakages(t *testing.T, all []breakage) {
	t.Parallel()
	for _, b := range all {
		t.Run(b.name, func(t *testing.T) {
			named := func(stem string) string {
				files := slices.Collect(maps.Keys(b.files))
				return files[slices.IndexFunc(files, func(name string) bool { return strings.HasPrefix(path.Base(name), stem+".") })]
			}
			for _, ending := range []string{"\n", "\r\n"} {
				spell := strings.NewReplacer("\n", ending).Replace
				files := testkit.Files{"go.mod": "module m\n"}
				for name, content := range b.files {
					files[name] = spell(content + "\n")
				}
				find := finder(t, files)
				for _, narrow := range []bool{false, true} {
					if found := find(row{file: named("lib"), old: spell(b.old), new: spell(b.new)}, narrow); !slices.Contains(found, named("use")) {
						t.Errorf("narrow %v, lines ending in %q: found only %q", narrow, ending, found)
					}
				}
			}
		})
	}
}

func TestBreakagesInGo(t *testing.T) {
	checkBreakages(t, []breakage{
		{"a new method hides a promoted one", "// here", "func (*T) Write() {}", testkit.Files{
			"lib/lib.go": "package lib\nimport \"strings\"\ntype T struct{ strings.Builder }\n// here",
			"use/use.go": "package use\nimport (\"io\"; \"m/lib\")\nvar _ io.Writer = &lib.T{}",
		}},
		{"so does one of a defined type", "// here", "func (T) Read() {}", testkit.Files{
			"lib/lib.go": "package lib\nimport \"strings\"\ntype b struct{ *strings.Reader }\ntype T b\n// here",
			"use/use.go": "package use\nimport (\"io\"; \"m/lib\")\nvar _ io.Reader = lib.T{}",
		}},
		{"what it hides is spelt in its own file alone", "// here", "func (T) Run(int) {}", testkit.Files{
			"lib/lib.go": "package lib\ntype I interface{ Run() }\ntype base struct{}\nfunc (base) Run() {}\ntype T struct{ base }\n// here",
			"use/use.go": "package use\nimport \"m/lib\"\nvar _ lib.I = lib.T{}",
		}},
		{"a new method makes one ambiguous", "// here", "func (T) ReadByte() {}", testkit.Files{
			"lib/lib.go": "package lib\ntype T struct{}\n// here",
			"use/use.go": "package use\nimport (\"io\"; \"strings\"; \"m/lib\")\ntype o struct {\n\tlib.T\n\t*strings.Reader\n}\nvar _ io.ByteReader = o{}",
		}},
		{"a method of an alias", "M()", "M(int)", testkit.Files{
			"lib/lib.go": "package lib\ntype T struct{}\ntype a = T\nfunc (a) M() {}",
			"use/use.go": "package use\nimport \"m/lib\"\nfunc f() { lib.T{}.M() }",
		}},
		{"a new name clashes through a dot import", "// here", "func Mine() {}", testkit.Files{
			"lib/lib.go": "package lib\nfunc F() {}\n// here",
			"use/use.go": "package use\nfunc Mine() {}",
			"use/dot.go": "package use\nimport . \"m/lib\"\nvar _ = F",
		}},
		{"a qualified name on two lines", "F()", "F(int)", testkit.Files{
			"lib/lib.go": "package lib\nfunc F() {}",
			"use/use.go": "package use\nimport \"m/lib\"\nfunc f() {\n\tlib.\n\t\tF()\n}",
		}},
	})
}

func TestBreakagesInTypeScript(t *testing.T) {
	checkBreakages(t, []breakage{
		{"the order of overloads", "f(a: number): number\nexport function f(a: unknown): string", "f(a: unknown): string\nexport function f(a: number): number", testkit.Files{
			"lib.ts": "export function f(a: number): number\nexport function f(a: unknown): string\nexport function f(a: any): any { return a }",
			"use.ts": "import { f } from './lib'\nf(1).toFixed()",
		}},
		{"an overload's result", "{ a: 1 }", "{ b: 1 }", testkit.Files{
			"lib.ts": "export function f(a: 1): null | { a: 1 }\nexport function f(a: any): any { return a }",
			"use.ts": "import { f } from './lib'\nf(1)?.a",
		}},
		{"a method signature's result", "{ a: 1 }", "{ b: 1 }", testkit.Files{
			"lib.ts": "export interface I {\n  m(): () => { a: 1 }\n}",
			"use.ts": "import { I } from './lib'\ndeclare const i: I\ni.m()().a",
		}},
		{"a brace after readonly", "a: 1", "b: 1", testkit.Files{
			"lib.ts": "export function f(): readonly { a: 1 }[] {\n  return []\n}",
			"use.ts": "import { f } from './lib'\nf()[0].a",
		}},
		{"never is inferred", "throw 1", "void 1", testkit.Files{
			"lib.ts": "export const fail = () => {\n  throw 1\n}",
			"use.ts": "import { fail } from './lib'\ndeclare const n: number | null\nconst x: number = n ?? fail()",
		}},
		{"a new name clashes in a barrel", "// here", "export const b = 2", testkit.Files{
			"lib.ts":   "export const a = 1\n// here",
			"other.ts": "export const b = 1",
			"use.ts":   "export * from './lib'\nexport * from './other'",
		}},
		{"a module held whole", "a: number", "a: string", testkit.Files{
			"lib.ts": "export function run(a: number) {}",
			"use.ts": "import * as lib from './lib'\nimport { Api } from './api'\nconst x: Api = lib",
			"api.ts": "export interface Api { run: (a: number) => void }",
		}},
		{"a new name in a module held whole", "// here", "export const b = 2", testkit.Files{
			"lib.ts":   "export const a = 1\n// here",
			"use.ts":   "import * as lib from './index'\nconst x: Record<keyof typeof lib, 1> = { a: 1 }",
			"index.ts": "export * from './lib'",
		}},
		{"a module loaded whole", "a: number", "a: string", testkit.Files{
			"lib.ts": "export function run(a: number) {}",
			"use.ts": "import { Api } from './api'\nconst x: Promise<Api> = import('./lib')",
			"api.ts": "export interface Api { run: (a: number) => void }",
		}},
		{"a second declarator", "b = 2", "b = ''", testkit.Files{
			"lib.ts": "export const a = 1, b = 2",
			"use.ts": "import { b } from './lib'\nconst x: 2 = b",
		}},
		{"a function's property", "= 1", "= ''", testkit.Files{
			"lib.ts": "export function f() {}\nf.version = 1",
			"use.ts": "import { f } from './lib'\nconst x: number = f.version",
		}},
		{"narrowing at the top level", "if (!e) throw 1\n", "", testkit.Files{
			"lib.ts": "declare const e: string | undefined\nif (!e) throw 1\nexport const v = e",
			"use.ts": "import { v } from './lib'\nconst x: string = v",
		}},
		{"package.json's imports", "= 1", "= ''", testkit.Files{
			"lib.ts":       "export const a = 1",
			"use.ts":       "import { a } from '#db'\nconst x: 1 = a",
			"package.json": "{\"imports\": {\"#db\": \"./lib.ts\"}}",
		}},
		{"package.json's exports", "= 1", "= ''", testkit.Files{
			"lib.ts":       "export const a = 1",
			"use.ts":       "import { a } from 'proj/tools'\nconst x: 1 = a",
			"package.json": "{\"name\": \"proj\", \"exports\": {\"./tools\": \"./lib.ts\"}}",
		}},
		{"a global is dropped", "declare global {\n  const GONE: 1\n}", "", testkit.Files{
			"lib.ts": "export {}\ndeclare global {\n  const GONE: 1\n}",
			"use.ts": "export const x = GONE",
		}},
		{"a global interface merges", "shout", "yell", testkit.Files{
			"lib.d.ts": "interface String { shout(): 1 }",
			"use.ts":   "export const x = 'a'.shout()",
		}},
		{"a script becomes a module", "declare", "import './base'\ndeclare", testkit.Files{
			"lib.d.ts": "declare const BUILD: 1",
			"use.ts":   "export const x = BUILD",
			"base.ts":  "export {}",
		}},
		{"a global namespace", "a: 1", "a: 2", testkit.Files{
			"lib.d.ts": "declare namespace Srv {\n  export interface U { a: 1 }\n}",
			"use.ts":   "export const x: Srv.U = { a: 1 }",
		}},
		{"a script is deleted", "", "", testkit.Files{
			"lib.ts": "const SCRIPTED = 1",
			"use.ts": "export const x = SCRIPTED",
		}},
		{"JSON", "1", "\"\"", testkit.Files{
			"lib.json": "{ \"a\": 1 }",
			"use.ts":   "import d from './lib.json'\nconst x: number = d.a",
		}},
		{"a field of a JavaScript class", "= 1", "= ''", testkit.Files{
			"lib.js": "export class C {\n  constructor() {\n    this.a = 1\n  }\n}",
			"use.ts": "import { C } from './lib'\nnew C().a.toFixed()",
		}},
		{"a field with no type", "= 1", "= ''", testkit.Files{
			"lib.ts": "export class C {\n  a\n  constructor() {\n    this.a = 1\n  }\n}",
			"use.ts": "import { C } from './lib'\nnew C().a.toFixed()",
		}},
		{"a type in a comment", "a: 1", "a: 2", testkit.Files{
			"lib.js": "export const a = 1\n/** @typedef {{ a: 1 }} T */\n",
			"use.ts": "import type { T } from './lib'\nconst x: T = { a: 1 }",
		}},
		{"the first private member", "// here", "private b = 2", testkit.Files{
			"lib.ts": "export class C {\n  a = 1\n  // here\n}",
			"use.ts": "import { C } from './lib'\nconst x: C = { a: 1 }",
		}},
		{"the keys of a class", "// here", "b(): void {}", testkit.Files{
			"lib.ts": "export class C {\n  private p = 1\n  a(): void {}\n  // here\n}",
			"use.ts": "import { C } from './lib'\nconst x: Record<keyof C, 1> = { a: 1 }",
		}},
		{"a comment opens in a template", "n = 1", "n = ''", testkit.Files{
			"lib.ts": "export const q = `\n/* a\n`\nexport class C {\n  s = `\n  /* b`\n  n = 1\n  /** c */\n  m = 1\n}",
			"use.ts": "import { C } from './lib'\nnew C().n.toFixed()",
		}},
		{"statements on one line", "number", "string", testkit.Files{
			"lib.ts": "export function f(): number { return null! }",
			"use.ts": "import { g } from './mid'\ng().toFixed()",
			"mid.ts": "import { f } from './lib'\nexport function g() { const a = 1; const v = f(); return v }",
		}},
		{"a value narrows its declared union", "= 1", "= ''", testkit.Files{
			"lib.ts": "const m: string | number = 1\nexport const v = m",
			"use.ts": "import { v } from './lib'\nv.toFixed()",
		}},
		{"export type", "export {", "export type {", testkit.Files{
			"lib.ts": "class C {}\nexport { C }",
			"use.ts": "import { C } from './lib'\nnew C()",
		}},
		{"import type", "import {", "import type {", testkit.Files{
			"lib.ts": "import { K } from './k'\nexport { K }",
			"use.ts": "import { K } from './lib'\nnew K()",
			"k.ts":   "export class K {}",
		}},
		{"a method of a default object", "return 1", "return ''", testkit.Files{
			"lib.ts": "export default {\n  m() {\n    return 1\n  },\n}",
			"use.ts": "import o from './lib'\no.m().toFixed()",
		}},
		{"JSX may not be reached", "  return <b />", "  if (on)\n    return <b />", testkit.Files{
			"lib.tsx": "export function B(on: boolean) {\n  return <b />\n}",
			"use.ts":  "import { B } from './lib'\nconst x: JSX.Element = B(true)",
		}},
		{"an assertion narrows", "is number", "is string", testkit.Files{
			"lib.ts": "export function must(x: unknown): asserts x is number {}",
			"use.ts": "import { g } from './mid'\ng(1).toFixed()",
			"mid.ts": "import { must } from './lib'\nexport function g(a: unknown) {\n  must(a)\n  return a\n}",
		}},
		{"a jump narrows", "continue", "void 0", testkit.Files{
			"lib.ts": "export function f(all: (number | null)[]) {\n  for (const x of all) {\n    if (x === null) {\n      continue\n    }\n    return x\n  }\n  return 0\n}",
			"use.ts": "import { f } from './lib'\nconst x: number = f([])",
		}},
	})
}

func TestBreakagesInPython(t *testing.T) {
	checkBreakages(t, []breakage{
		{"the order of overloads", "b: int = 0) -> int: ...\n@overload\ndef f(a: list[Any], c: int = 0) -> str", "c: int = 0) -> str: ...\n@overload\ndef f(a: list[Any], b: int = 0) -> int", testkit.Files{
			"lib.py": "from typing import overload, Any\n@overload\ndef f(a: list[Any], b: int = 0) -> int: ...\n@overload\ndef f(a: list[Any], c: int = 0) -> str: ...\ndef f(a, *x, **y) -> Any: ...",
			"use.py": "from .lib import f\nx: int = f([1])",
		}},
		{"a signature clashes with a second base", "int: return 2", "str: return ''", testkit.Files{
			"lib.py": "class A:\n    def m(self) -> int: return 1\nclass B:\n    def m(self) -> int: return 2",
			"use.py": "from .lib import A, B\nclass D(A, B): ...",
		}},
		{"so does a new method", "pass", "pass\n    def m(self) -> str: return ''", testkit.Files{
			"lib.py": "class A:\n    def m(self) -> int: return 1\nclass B:\n    pass",
			"use.py": "from .lib import A, B\nclass D(A, B): ...",
		}},
		{"so does an inferred result", "return 1", "return ''", testkit.Files{
			"lib.py": "class A:\n    def m(self):\n        return 1\nclass B:\n    def m(self) -> int: return 2",
			"use.py": "from .lib import A, B\nclass D(A, B): ...",
		}},
		{"a dependency's protocol", "find_spec(self, fullname, path, target=None)", "find_spec(self)", testkit.Files{
			"lib.py": "class C:\n    def send(self, a): ...\n    def getvalue(self) -> int: return 1\n    def get(self, k: str) -> int: return 1\n    def readframes(self): ...\n    def find_spec(self, fullname, path, target=None): return None",
			"use.py": "import sys\nfrom .lib import C\nsys.meta_path.append(C())",
		}},
		{"a module for a protocol", "a: int", "a: str", testkit.Files{
			"lib.py": "def run(a: int) -> None: ...",
			"use.py": "from . import lib\nfrom .api import P\nx: P = lib",
			"api.py": "from typing import Protocol\nclass P(Protocol):\n    def run(self, a: int) -> None: ...",
		}},
		{"a second target", "1", "''", testkit.Files{
			"lib.py": "a = b = 1",
			"use.py": "from .lib import b\nx: int = b",
		}},
		{"a second attribute", "= 1", "= ''", testkit.Files{
			"lib.py": "class C:\n    def set(self) -> None:\n        self.a = self.b = 1",
			"use.py": "from .lib import C\nx: int = C().b",
		}},
		{"a guard narrows an attribute", "return", "pass", testkit.Files{
			"lib.py": "class C:\n    def set(self, v: int | None) -> None:\n        if v is None:\n            return\n        self.a = v",
			"use.py": "from .lib import C\nx: int = C().a",
		}},
		{"a local at four spaces", "self.a = a", "self.a = ''", testkit.Files{
			"lib.py": "class C:\n  def set(self) -> None:\n    a: int = 1\n    self.a = a",
			"use.py": "from .lib import C\nx: int = C().a",
		}},
		{"a result may not be reached", "    return 1", "    if on:\n        return 1", testkit.Files{
			"lib.py": "def f(on):\n    return 1",
			"use.py": "from .lib import f\nx: int = f(input())",
		}},
		{"a result is indented", "    return 1", "        return 1", testkit.Files{
			"lib.py": "def f(on: list[int]):\n    for x in on:\n        print(x)\n    return 1",
			"use.py": "from .lib import f\nx: int = f([])",
		}},
		{"closing quotes start a line", "n: int = 1", "n: str = ''", testkit.Files{
			"lib.py": "class C:\n    a = 1\n    SQL = \"\"\"\n    x\n    \"\"\"\n    n: int = 1\n    MORE = \"\"\"\n    y\n    \"\"\"",
			"use.py": "from .lib import C\nx: int = C().n",
		}},
		{"an import, through its module's alias", "import os\n", "", testkit.Files{
			"lib.py": "import os\ndef f(): ...",
			"use.py": "from . import lib as l\nl.os.getcwd()",
		}},
		{"a new import hides another", "# here", "from .b import X", testkit.Files{
			"lib.py": "from .a import *\n# here",
			"use.py": "from .lib import X\nX(1)",
			"a.py":   "def X(a): ...",
			"b.py":   "def X(): ...",
		}},
		{"an import on two lines", "a: int", "a: str", testkit.Files{
			"lib.py": "def f(a: int) -> None: ...",
			"use.py": "from .lib \\\n    import f\nf(1)",
		}},
		{"a generator no more", "yield 1", "raise ValueError", testkit.Files{
			"lib.py": "from typing import AsyncIterator\nasync def f() -> AsyncIterator[int]:\n    yield 1",
			"use.py": "from .lib import f\nasync def g():\n    async for x in f(): ...",
		}},
		{"a type comment", "(int)", "(str)", testkit.Files{
			"lib.py": "def f(a):\n    # type: (int) -> None\n    pass",
			"use.py": "from .lib import f\nf(1)",
		}},
		{"a call that never returns narrows", "-> NoReturn", "-> None", testkit.Files{
			"lib.py": "from typing import NoReturn\ndef die() -> NoReturn: raise SystemExit",
			"use.py": "from .mid import g\nx: int = g(None)",
			"mid.py": "from .lib import die\ndef g(a: int | None):\n    if a is None:\n        die()\n    return a",
		}},
		{"a field wraps a method", "return 1", "return ''", testkit.Files{
			"lib.py": "class C:\n    def _g(self):\n        return 1\n    v = property(_g)\n    w = staticmethod(_g)",
			"use.py": "from .lib import C\nx: int = C.w(C())",
		}},
		{"targets on several lines", "int", "str", testkit.Files{
			"lib.py": "def f() -> int: ...",
			"use.py": "from .mid import g\nx: int = g()",
			"mid.py": "from .lib import f\ndef g():\n    (\n        a,\n        b,\n    ) = f(), 1\n    return a",
		}},
		{"a case binds a name", "int", "str", testkit.Files{
			"lib.py": "def f() -> int: ...",
			"use.py": "from .mid import g\nx: int = g()",
			"mid.py": "from .lib import f\ndef g():\n    match f():\n        case v:\n            return v",
		}},
	})
}
