//go:build cgo

package syntax

import (
	"fmt"
	"testing"

	"paddock/internal/testkit"
)

func TestCallees(t *testing.T) {
	t.Parallel()
	for path, c := range map[string][2]string{
		"a.go":    {"package p\nfunc f() { a(b.c(1)).\nd(); a(); t[0](); g[int, T](x); _ = \"no()\" } // no()\nfunc z() { no() }\n", "[a b.c .d g]"},
		"a.py":    {"@no()\ndef f():\n    self.a(B(x for x in y))\n    return {k: c()}\n", "[self.a B c]"},
		"a.tsx":   {"function f() { new A(); b?.c<T>(...d()); return <div><Row x={1} /></div> }", "[A b.c d Row]"},
		"a.rs":    {"fn f() { A::new().b::<T>(); c!(1); self.d() }", "[A.new .b c self.d]"},
		"a.java":  {"class C { void f() { a(); new B<T>().c(); D.e(); } }", "[a B .c D.e]"},
		"a.cpp":   {"void f() { a->b(); std::c<int>(1); }", "[a.b std.c]"},
		"a.cs":    {"class C { void f() { a.B<int>(); new D(); } }", "[a.B D]"},
		"a.rb":    {"def f\n  a 1\n  B.c { d(2) }\nend\n", "[a B.c d]"},
		"a.php":   {"<?php function f() { a(); $this->b(); C::d(); new E(); }", "[a this.b C.d E]"},
		"a.kt":    {"fun f() { a(); b.c { d() } }\n", "[a b.c d]"},
		"a.sh":    {"f() { a x; b \"$(c)\"; }\n", "[a b c]"},
		"a.lua":   {"function f()\n  a()\n  b:c(1)\n  d 'x'\nend\n", "[a b.c d]"},
		"a.scala": {"def f() = { a(1); b.c[T](2) }\n", "[a b.c]"},
		"a.ex":    {"def f(x) do\n  a(x) |> B.c()\nend\n", "[a B.c]"},
	} {
		outline, err := OutlineOf(path, []byte(c[0]))
		testkit.Must(t, err)
		symbol, err := outline.Find("f")
		testkit.Must(t, err)
		callees, err := ForPath(path).Callees([]byte(c[0]), symbol)
		if got := fmt.Sprint(callees); got != c[1] || err != nil {
			t.Errorf("%s: got %s, want %s: %v", path, got, c[1], err)
		}
	}
}
