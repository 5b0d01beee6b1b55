//go:build cgo

package syntax

import (
	"strings"
	"testing"
)

func TestDecoratorsStayUnlessTheNewTextHasItsOwn(t *testing.T) {
	// In each file, … stands for the comment, the decorator and the definition.
	for _, c := range []struct{ path, file, comment, old, other, code string }{
		{"a.py", "…\n", "# ", "@admin_only", "@cached", "def f(): pass"},
		{"a.py", "…\n", "# ", "@admin_only # why", "@cached", "def f(): pass"},
		{"a.go", "package a\n\n…\n", "// ", "//go:noinline", "//go:nosplit", "func f() {}"},
		{"a.js", "class A {\n…\n}\n", "// ", "@bound", "@cached", "f() {}"},
		{"a.ts", "…\n", "// ", "@Component({a: 1})", "@Other()", "export class f {}"},
		{"a.tsx", "class A {\n…\n}\n", "// ", "@Input()", "@Output()", "f() {}"},
		{"a.rs", "…\n", "/// ", "#[test]", "#[inline]", "fn f() {}"},
		{"a.java", "class A {\n…\n}\n", "// ", "@Override", "@Test", "public void f() {}"},
		{"a.c", "…\n", "// ", "__attribute__((cold))", "__attribute__((hot))", "int f(void) { return 0; }"},
		{"a.cpp", "…\n", "// ", "[[nodiscard]]", "[[deprecated]]", "int f() { return 0; }"},
		{"a.cs", "class A {\n…\n}\n", "/// ", "[Authorize]", "[HttpGet]", "public void f() {}"},
		{"a.php", "<?php\n…\n", "// ", "#[Route('/')]", "#[Pure]", "function f() {}"},
		{"a.kt", "class A {\n…\n}\n", "// ", "@Test", "@Ignore", "fun f() {}"},
		{"a.swift", "…\n", "/// ", "@MainActor", "@inlinable", "func f() {}"},
	} {
		file := func(lines ...string) string { return strings.Replace(c.file, "…", strings.Join(lines, "\n"), 1) }
		before, comment := file(c.comment+"Old.", c.old, c.code), c.comment+"New."
		check := func(code, want, warning string) {
			got, warnings, err := ForPath(c.path).ReplaceSymbol([]byte(before), "f", code)
			if err != nil || string(got) != want || strings.TrimPrefix(strings.Join(warnings, ";"), "A.") != warning {
				t.Errorf("%s with %q: %q, %q, %v", c.path, code, got, warnings, err)
			}
		}
		check(c.code, before, "")
		check(comment+"\n"+c.code, file(comment, c.old, c.code), "")
		check(comment+"\n"+c.other+"\n"+c.code, file(comment, c.other, c.code), "f no longer has "+c.old)
	}
}

func TestANewDefinitionIsFittedToItsPlaceOrWarnedOf(t *testing.T) {
	for _, c := range []struct{ path, content, code, want, warning string }{
		{"a.py", "def a():\n    pass\ndef f():\n    pass\n", "    def f():\n        return 1", "def a():\n    pass\ndef f():\n    return 1\n", ""},
		{"a.py", "class A:\n    @x\n    def f(s): pass\n", "  # C.\n  def f(s):\n    pass", "class A:\n    # C.\n    @x\n    def f(s):\n      pass\n", ""},
		{"a.py", "# Doc.\n@x\ndef f(): pass\n", "def g(): pass\n\ndef f(): g()", "def g(): pass\n\n# Doc.\n@x\ndef f(): g()\n", ""},
		{"a.py", "@x\r\ndef f(): pass\r\n", "# C.\ndef f(): g()", "# C.\r\n@x\r\ndef f(): g()\r\n", ""},
		{"a.py", "def f(): pass\n", "print(1)", "print(1)\n", "the new text in place of f defines nothing"},
		{"a.rs", "#[test]\n/// Old.\nfn f() {}\n", "/// New.\nfn f() {}", "/// New.\n#[test]\nfn f() {}\n", ""},
		{"a.rb", "class A\n  private def f; end\nend\n", "private def f; 1; end", "class A\n  private def f; 1; end\nend\n", ""},
		{"a.sh", "# Old.\nf() { :; }\n", "# New.\nf() { :; }", "# New.\nf() { :; }\n", ""},
		{"a.ts", "export async function f() {}\n", "function f() {}", "function f() {}\n", "f no longer has export, async"},
		{"a.java", "class A { public @Nullable A f() {} }\n", "public A f() {}", "class A { public A f() {} }\n", "A.f no longer has @Nullable"},
		{"a.go", "package a\nfunc (T) f() {}\n", "func f() {}", "package a\nfunc f() {}\n", "T.f is now f; check its place and indent"},
	} {
		got, warnings, err := ForPath(c.path).ReplaceSymbol([]byte(c.content), "f", c.code)
		if err != nil || string(got) != c.want || strings.Join(warnings, ";") != c.warning {
			t.Errorf("%s with %q: %q, %q, %v", c.path, c.code, got, warnings, err)
		}
	}
}
