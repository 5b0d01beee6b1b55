//go:build cgo

package syntax

import (
	"strings"
	"testing"
)

func TestInsertBeside(t *testing.T) {
	t.Parallel()
	// In each file, … is where the new text is to appear as want.
	for _, c := range []struct {
		path, file string
		where      Placement
		code, want string
	}{
		{"a.go", "package a\n\n…// Doc.\nfunc f() {}\n", Before, "func g() {\n\tf()\n}\n", "func g() {\n\tf()\n}\n\n"},
		{"a.go", "package a\n\nfunc f() {} // why…", After, "func g() {}", "\n\nfunc g() {}"},
		{"a.go", "package a\n\ntype T struct {\n\tf int // why…\n\th int\n}\n", After, "g int", "\n\tg int"},
		{"a.py", "import a\n\n\n…# Doc.\n@x\ndef f(): pass\n", Before, "def g(): pass", "def g(): pass\n\n\n"},
		{"a.py", "class A:\n    def f(s):\n        pass…\n\n\nx = 1\n", After, "def g(s):\n    pass", "\n\n    def g(s):\n        pass"},
		{"a.py", "class A:\n    def f(s):\n        pass…\n", After, "@x\n    def g(s):\n        pass", "\n\n    @x\n    def g(s):\n        pass"},
		{"a.py", "class A:\n    def f(s):\n        pass…\n", After, "@x\ndef g(s):\n    return '''\nq'''", "\n\n    @x\n    def g(s):\n        return '''\nq'''"},
		{"a.py", "class A:\n    @property\n    def f(s): pass\n\n    @f.setter\n    def f(s, v): pass…\n", After, "  def g(s): pass", "\n\n    def g(s): pass"},
		{"a.ts", "…export function f(a: 1): 1;\nexport function f(a: any) {}\n", Before, "function g() {\n}", "function g() {\n}\n\n"},
		{"a.rs", "struct S {\n    f: u8,…\n}\n", After, "g: u8", "\n    g: u8,"},
		{"a.rs", "enum E {\n    f…\n}\n", After, "g", ",\n    g"},
		{"a.sql", "CREATE TABLE t (\n  f int…\n);\n", After, "g int", ",\n  g int"},
		{"a.sql", "CREATE TABLE t (\n…  f int\n);\n", Before, "g int", "  g int,\n"},
		{"a.java", "class A {\n  void f() {\n  }\n\n  void f(int a) {\n  }…\n}\n", After, "void g() {\n  f();\n}", "\n\n  void g() {\n    f();\n  }"},
		{"a.js", "class A { f() {} }\n", After, "g() {}", ""},
		{"a.js", "class A { f() {} }\n", Before, "g() {}", ""},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			file := func(new string) string {
				return strings.ReplaceAll(strings.Replace(c.file, "…", new, 1), "\n", ending)
			}
			got, warnings, err := ForPath(c.path).InsertBeside([]byte(file("")), "f", c.where, c.code)
			if (err != nil) != (c.want == "") || err == nil && string(got) != file(c.want) || warnings != nil {
				t.Errorf("%q %s f in %q: %q, %q, %v", c.code, c.where, c.file, got, warnings, err)
			}
		}
	}
	if _, warnings, _ := ForPath("a.py").InsertBeside([]byte("def f(): pass\n"), "f", After, "def f(): pass"); len(warnings) != 1 {
		t.Errorf("a second f gives the warnings %q", warnings)
	}
}
