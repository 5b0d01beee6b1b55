//go:build cgo

package syntax

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"paddock/internal/fault"
)

// A client copies a definition from a read, with or without its comment, or writes it at the margin.
func TestReplacingASymbolWithItselfChangesNothing(t *testing.T) {
	for path, content := range fixtures(t) {
		checkSymbols(t, path, content)
	}
}

func checkSymbols(t *testing.T, path string, content []byte) {
	language := ForPath(path)
	outline, err := language.Outline(content)
	if err != nil {
		t.Fatal(err)
	}
	for _, symbol := range outline.Symbols {
		if !language.MayDefine(content, symbol.Name) {
			t.Errorf("%s: MayDefine misses %s", path, symbol.Name)
		}
		if !symbol.Kind.IsCallable() || len(bytes.TrimSpace(content[LineStart(content, symbol.DocStart):symbol.DocStart])) > 0 {
			continue
		}
		indent := string(Indent(content, symbol.DocStart))
		bare := string(content[symbol.Start:symbol.End])
		for _, code := range []string{bare, indent + string(content[symbol.DocStart:symbol.End]) + "\n", strings.ReplaceAll(bare, "\n"+indent, "\n")} {
			got, warnings, err := language.ReplaceSymbol(content, fmt.Sprint(symbol.Qualified, ":", symbol.Line), code)
			if err != nil || !bytes.Equal(got, content) || warnings != nil {
				t.Errorf("%s: %s as %.80q: changed, or %q, %v", path, symbol.Qualified, code, warnings, err)
			}
		}
	}
}

func TestReplaceSymbolLosesNothingElse(t *testing.T) {
	for _, c := range []struct{ path, content, symbol, code, want string }{
		{"a.go", "package a\nvar a, b int\n", "a", "var a string", ""},
		{"a.go", "package a\nvar a, b int\n", "a", "var a, b string", "package a\nvar a, b string\n"},
		{"a.c", "int a = 1, b = 2;\n", "b", "", ""},
		{"a.c", "void a() {\n  if (x) {\n}\nvoid b() {}\n", "a", "void a() {}", ""},
		{"a.js", "function a() { 1 }\nfunction b() { ) }\n", "a", "function a() {}", "function a() {}\nfunction b() { ) }\n"},
		{"a.js", "const a = 1, b = 2;\n", "b", "b = 3", "const a = 1, b = 3;\n"},
		{"a.ts", "export function a() {}\n", "a", "export function b() {}", "export function b() {}\n"},
	} {
		got, _, err := ForPath(c.path).ReplaceSymbol([]byte(c.content), c.symbol, c.code)
		if string(got) != c.want || c.want == "" && !fault.Is(err, fault.Ambiguous) {
			t.Errorf("%s in %q: %q, %v", c.symbol, c.content, got, err)
		}
	}
}

func TestNewErrorInEveryLanguage(t *testing.T) {
	for path, content := range fixtures(t) {
		if ForPath(path).Name == "html" {
			continue // any text is HTML
		}
		broken := append(bytes.Clone(content), "\n)\n"...)
		if line, _ := NewError(path, content, broken); line != bytes.Count(broken, []byte("\n")) {
			t.Errorf("%s: a stray bracket on the last line is reported at line %d", path, line)
		}
		if line, message := NewError(path, broken, bytes.Replace(broken, []byte("\n\n"), []byte("\n\n\n"), 1)); line != 0 {
			t.Errorf("%s: an old error is reported as new: %s", path, message)
		}
	}
}

func TestReplaceSymbolKeepsTheLinesOfAString(t *testing.T) {
	const python = "class A:\n    def f(self):\n        '''Doc.\n\n        More.\n        '''\n        return '''\nSELECT 1\n'''\n"
	const script = "class A {\n  f() {\n    return `\n<p>\n`\n  }\n}\n"
	for _, c := range []struct{ path, content, code string }{
		{"a.py", python, strings.TrimPrefix(python, "class A:\n    ")},
		{"a.py", python, "def f(self):\n    '''Doc.\n\n    More.\n    '''\n    return '''\nSELECT 1\n'''"},
		{"a.js", script, "f() {\n    return `\n<p>\n`\n  }"},
		{"a.js", script, "f() {\n  return `\n<p>\n`\n}"},
	} {
		if got, _, err := ForPath(c.path).ReplaceSymbol([]byte(c.content), "f", c.code); err != nil || string(got) != c.content {
			t.Errorf("%q gave %q, %v", c.code, got, err)
		}
	}
}

func TestReplaceSymbolFitsCommasAndTakesWholeSelectors(t *testing.T) {
	t.Parallel()
	const table = "CREATE TABLE t (\n  a int, -- why\n  b int\n);\n"
	for _, c := range []struct{ path, before, name, code, after string }{
		{"a.sql", table, "t.a", "a text,", strings.Replace(table, "a int", "a text", 1)},
		{"a.sql", table, "t.b", "b text,", strings.Replace(table, "b int", "b text", 1)},
		{"a.sql", table, "t.b", "", "CREATE TABLE t (\n  a int -- why\n);\n"},
		{"a.sql", "CREATE TABLE t (\n  a int,\n  b int\n);\n", "t.a", "", "CREATE TABLE t (\n  b int\n);\n"},
		{"a.sql", table, "T.A", "a text , -- because", strings.Replace(table, "int, -- why", "text, -- because", 1)},
		{"a.sql", "CREATE TABLE t (\n  a int,\n  b int\n);\n", "t.a", "a int -- why", table},
		{"a.sql", table, "t.a", "a text DEFAULT '--'", strings.Replace(table, "a int", "a text DEFAULT '--'", 1)},
		{"a.go", "package a\r\nvar a = 1 // one\r\n", "a", "var a = 2 // two", "package a\r\nvar a = 2 // two\r\n"},
		{"a.css", "a { x: 1 } b { x: 1 } /* b */\n", "a", "a { x: 2 } /* a */", "a { x: 2 } /* a */ b { x: 1 } /* b */\n"},
		{"a.html", "<p>\n    <b id=a>\n\t1\n\t</b>\n", "#a", "<b id=a>\n\t2\n\t</b>", "<p>\n    <b id=a>\n\t2\n\t</b>\n"},
		{"a.ex", "def f(%{a: a, b: b}), do: 1\ndef f(a, b, c \\\\ 1), do: 1\n", "f/2", "", "def f(%{a: a, b: b}), do: 1\n"},
		{"a.ex", "def f(a), do: 1\n", "f/2", "", ""},
		{"a.rs", "enum E {\n    A,\n    B,\n}\n", "E.A", "", "enum E {\n    B,\n}\n"},
		{"a.rs", "enum E {\n    A,\n}\n", "E.A", "A(u8),", "enum E {\n    A(u8),\n}\n"},
		{"a.css", ".a .b { x: 1 }\n", ".b", ".b { x: 2 }", ""},
		{"a.css", "b { x: 1 }\n", ".b", ".b { x: 2 }", ""},
		{"a.css", ".a .b { x: 1 }\n", ".a .b", ".a .b { x: 2 }", ".a .b { x: 2 }\n"},
		{"a.css", ".a::before { x: 1 }\n", ".a::before", ".a::before { x: 2 }", ".a::before { x: 2 }\n"},
		{"a.css", "a#b { x: 1 }\n", "a#b", "a#b { x: 2 }", "a#b { x: 2 }\n"},
		{"a.tf", "variable \"x\" {}\n", "var.x", "variable \"y\" {}", "variable \"y\" {}\n"},
		{"a.tf", "locals {\n  x = 1\n}\n", "local.x", "x = 2", "locals {\n  x = 2\n}\n"},
	} {
		if got, _, err := ForPath(c.path).ReplaceSymbol([]byte(c.before), c.name, c.code); string(got) != c.after || (err != nil) != (c.after == "") {
			t.Errorf("%s as %q in %q: %q, %v", c.name, c.code, c.before, got, err)
		}
	}
}
