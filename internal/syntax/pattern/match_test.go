//go:build cgo

package pattern

import (
	"fmt"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/syntax"
)

func compile(t testing.TB, language, source string) *Pattern {
	t.Helper()
	named, err := syntax.Named(language)
	if err != nil {
		t.Fatal(err)
	}
	pattern, err := Compile(named, source)
	if err != nil {
		t.Fatal(err)
	}
	return pattern
}

// marked splits code that has «» round each match.
func marked(code string) (content []byte, spans []string) {
	var open []int
	for _, r := range code {
		switch r {
		case '«':
			open, spans = append(open, len(spans)), append(spans, fmt.Sprint(len(content), ":"))
		case '»':
			last := open[len(open)-1]
			open, spans[last] = open[:len(open)-1], spans[last]+fmt.Sprint(len(content))
		default:
			content = append(content, string(r)...)
		}
	}
	return content, spans
}

type matchCase struct{ language, pattern, code string }

func goBody(code string) string   { return "package p\nfunc f() {\n" + code + "\n}\n" }
func cBody(code string) string    { return "void f() {\n" + code + "\n}\n" }
func javaBody(code string) string { return "class C { void f() {\n" + code + "\n} }\n" }

var matchCases = []matchCase{
	{"go", `fmt.Errorf($$$A)`, goBody(`«fmt.Errorf("a")»; x := «fmt.Errorf("%w", «fmt.Errorf()»)» // fmt.Errorf("c")` + "\n" + `s := "fmt.Errorf(1)"`)},
	{"go", `errors.Is($A, io.EOF)`, goBody("_ = «errors. // why\n Is(err /* this */, io.EOF,\n)»\n_ = errors.Is(err, io.ErrClosed)")},
	{"go", `if $E != nil { return nil, $E }`, goBody("«if err != nil {\n// no\nreturn nil, err\n}» else { g() }\nif err != nil { return nil, other }\nif err != nil { return nil, err, 1 }")},
	{"go", `$X == $X`, goBody(`_ = «a.b(1) == a.b( 1 )»; _ = a.b(1) == a.b(2); _ = "a b" == "a  b"`)},
	{"go", `$_ == $_`, goBody(`_ = «a == b»`)},
	{"go", `g("")`, goBody(`«g("")»; g(" "); g("x")`)},
	{"go", `g("$S")`, goBody(`«g("a\nb")»; g(1); «g(",")»`)},
	{"go", `g("costs $USD now")`, goBody(`«g("costs $USD now")»; g("costs 5 now")`)},
	{"go", `g($A, $$$REST)`, goBody(`g(); «g(1)»; «g(1, 2, 3)»`)},
	{"go", `g($$$, $X, $$$, $X)`, goBody(`«g(1, 2, 3, 2)»; g(1, 2, 3)`)},
	{"go", "$M.Lock()\ndefer $M.Unlock()", goBody("«a.Lock(); defer a.Unlock()»\nb.Lock()\ndefer a.Unlock()")},
	{"go", `func ($R $T) Close() error { $$$ }`, "package p\n«func (f *File) Close() error { return nil }»\nfunc (f *File) Close() {}\n"},
	{"go", `func $F($$$) $$$ { $$$ }`, "package p\n«func a() {}»\n«func b(x int) (int, error) { return }»\n"},
	{"go", `type $T struct { $$$ }`, "package p\n«type A struct{ x, y int }»\ntype B int\n"},
	{"go", `switch $X { $$$ }`, goBody("«switch a { case 1: default: }»")},
	{"go", `io.Reader`, "package p\nvar r «io.Reader» = «io.Reader»(nil)\n"},
	{"go", `Timeout: $T`, "package p\nvar c = Client{«Timeout: 5», Other: 1}\n"},
	{"go", `for ; $C; { $$$ }`, goBody("«for ; a; {}»\nfor a; ; {}")},
	{"go", `select { $$$ }`, goBody("«select { case <-a: }»")},
	{"go", `case <-$C: $$$`, goBody("select { «case <-a: g()»\ncase b <- 1: }")},
	{"go", `return $A, nil`, goBody("«return 1, nil»\nreturn 1, nil, err")},
	{"go", `func Open`, "package p\n«func Open»(name string) {}\nfunc Close() {}\n"},
	{"go", `$N context.Context`, "package p\ntype T struct{ «a context.Context» }\nfunc f(«b context.Context», c int) {}\n"},
	{"go", `if $$$ { $$$ }`, goBody("«if a {}»\n«if err := g(); err != nil { h() }»")},
	{"go", `if $C { $$$ }`, goBody("«if a /* why */ {}»\nif err := g(); err != nil {}")},
	{"go", `*http.Request`, "package p\nfunc f(r «*http.Request») {}\n"},
	{"go", `return $$$`, goBody("«return»\n«return 1, 2»")},
	{"go", `import $P`, "package p\n«import \"os\"»\n"},
	{"python", `print($$$A)`, "«print(1, end='')»\nlog.print(1)\n# print(2)\n"},
	{"python", `$A is None`, "x = «a is None»\ny = a is not None\n"},
	{"python", "    if $C:\n        return $V", "def f():\n    «if a: return 1»\n    else: pass\n    if b:\n        g()\n        return 2\n"},
	{"python", `def $F($$$P): $$$BODY`, "async «def a(x, y=1):\n    pass»\n"},
	{"python", `except $E: pass`, "try: f()\n«except OSError:\n    pass»\n"},
	{"python", `@app.route($$$)`, "«@app.route('/')»\ndef a(): pass\n"},
	{"python", `f($$$, timeout=$T)`, "«f(1, timeout=2)»\nf(timeout)\n"},
	{"python", `except: $$$`, "try: f()\nexcept A: pass\n«except: g()»\n"},
	{"python", `yield $X`, "def f():\n    «yield a»\n    yield from b\n"},
	{"python", `def $F($$$)`, "«def a()» -> int: pass\n«def b(x)»: pass\n"},
	{"python", `def $F($$$) $$$: pass`, "«def a() -> int: pass»\n«def b(x): pass»\n"},
	{"javascript", `console.log($$$A)`, "«console.log(1)»;\n`${«console.log()»} console.log()`"},
	{"javascript", `const [$A] = $B`, "«const [a] = x»; const [, b] = x; let [c] = x"},
	{"javascript", `class $C extends Base { $$$ }`, "«class A extends Base { f() {} x = 1 }»\nclass B {}"},
	{"javascript", `catch ($E) {}`, "try {} «catch (e) { /* ignored */ }»\ntry {} catch (e) { log(e) }"},
	{"javascript", `<Row $$$ />`, "x = <ul>«<Row a={1} b />»<Col /></ul>"},
	{"javascript", `$.get($URL)`, "«$.get('/a')»; a.get('/b')"},
	{"javascript", `switch ($X) { $$$ }`, "«switch (a) { case 1: }»"},
	{"javascript", `class $C`, "«class A» extends B {}"},
	{"typescript", `import { $$$N } from $M`, "«import { a, b } from 'm'»; «import type { T } from 't'»; import c from 'c'"},
	{"typescript", `$F: any`, "class C { «a: any»; f(«b: any», c: 1) {} } type T = { «d: any» }"},
	{"tsx", `onClick={$H}`, "x = <a «onClick={go}» onBlur={stop} />"},
	{"typescript", `$A as any`, "f(«x as any», y as T)"},
	{"typescript", `await $P`, "async function f() { «await g()» }"},
	{"typescript", `interface $I { $$$ }`, "export «interface A { a: 1; f(): void }»"},
	{"typescript", `Promise<$T>`, "let a: «Promise<void>»; let b: Array<void>"},
	{"tsx", `useState<$T>($$$)`, "const a = «useState<string>('')»; const b = <p>{useState()}</p>"},
	{"rust", `$X.unwrap()`, "fn f() { let a = ««g().unwrap()».h().unwrap()»; }"},
	{"rust", `let $A = $B`, "fn f() { «let a = 1»; }"},
	{"rust", `println!($F, $A)`, `fn f() { «println!("{}", a.b(1, 2))»; println!("a"); println!("{}{}", a, b); }`},
	{"rust", `fn $F($$$) -> Result<$T, $E> { $$$ }`, "pub «fn a(x: u8) -> Result<(), E> { let y = 1; Ok(()) }»\nfn b() {}"},
	{"rust", `match $X { $$$ }`, "fn f() { «match a { 1 => b, _ => c }» }"},
	{"rust", `impl $T for $U { $$$ }`, "«impl A for B { fn f() {} }» impl B {}"},
	{"rust", `[$A; $N]`, "fn f() { g(«[0; 4]», [0, 4]); }"},
	{"java", `System.out.println($A)`, javaBody(`«System.out.println("a")»; System.err.println("b");`)},
	{"java", `for ($I; $C; $S) { $$$ }`, javaBody(`«for (int i = 0; i < 3; i++) {}» «for (i = 0; i < 3; i++) {}» for (;;) {}`)},
	{"c", `for ($$$; $$$; $$$) { $$$ }`, "void f() { «for (int i = 0; i < 3; i++) {}» «for (i = 0; i < 3; i++) {}» «for (;;) {}» }"},
	{"javascript", `for ($I; $C; $S) { $$$ }`, "«for (let i = 0; i < 3; i++) {}» «for (i = 0; i < 3; i++) {}» for (;;) {}"},
	{"python", `match $X`, "«match a.b»:\n    case 1: pass\nmatch(a)\n"},
	{"python", `match $X: $$$`, "«match a.b:\n    case 1: pass\n    case _:\n        f()»\nmatch(a)\n"},
	{"python", "match $X:\n    $$$CASES", "def f():\n    «match a:\n        case 1: pass»\n"},
	{"python", `case $P: $$$`, "match a:\n    «case 1: pass»\n    «case [x]:\n        f()»\n"},
	{"java", `$A == null`, javaBody(`if («a == null» || b != null) {}`)},
	{"java", `if ($C) { return $V }`, javaBody(`«if (a) { return 1; }» if (b) { g(); }`)},
	{"java", `try { $$$A } catch ($T $E) { $$$B }`, javaBody(`«try { a(); b(); } catch (Oops e) {}»`)},
	{"java", `void $F() { $$$ }`, "class C { @Test public «void a() { b(); }» int c() {} }"},
	{"java", `int $X = $V;`, "class C { private «int a = 1»; void f() { «int b = 2»; } }"},
	{"java", `List<$T>`, "class C { «List<A>» f(«List<B>» b, Set<C> c) {} }"},
	{"java", `public void $F() { $$$ }`, "class C { @Test «public void a() {}» «public static void b() {}» void c() {} }"},
	{"c", `sizeof($T)`, cBody(`g(«sizeof(int)», «sizeof(a)», «sizeof(struct s)»);`)},
	{"c", `if (!$P) $S`, cBody(`«if (!a) goto out;» «if (!b) { c(); }»`)},
	{"c", `free($P)`, cBody(`«free(a)»; «free(a->b)»; /* free(c) */`)},
	{"c", `$A = malloc($N);`, cBody(`«a = malloc(4)»; g(a = malloc(2));`)},
	{"c", `while ($C) { $$$ }`, cBody(`«while (a) { b(); c(); }»`)},
	{"c", `int $F($$$) { $$$ }`, "static «int a(int x, char *y) { return 1; }»\nvoid b() {}"},
	{"c", `#include $H`, "«#include <a.h>»\n«#include \"b.h\"»\n"},
	{"cpp", `std::move($X)`, cBody(`g(«std::move(a)», move(b));`)},
	{"cpp", `$V.push_back($X)`, cBody(`«a.push_back(1)»; a->push_back(2);`)},
	{"cpp", `for (auto $X : $XS) { $$$ }`, cBody(`«for (auto a : all) { g(a); }»`)},
	{"cpp", `bool $F() const { $$$ }`, "class A { «bool a() const { return b; }» };"},
	{"cpp", `namespace $N { $$$ }`, "«namespace a { int b; }»"},
	{"cpp", `std::vector<$T>`, "«std::vector<int>» a;"},
	{"cpp", `void A::$M() { $$$ }`, "«void A::f() { g(); }»"},
	{"csharp", `[Fact]`, "class C { «[Fact]» void A() {} }"},
	{"csharp", `Console.WriteLine($$$)`, javaBody(`«Console.WriteLine("a", 1)»; Console.Write(2);`)},
	{"csharp", `$A ?? $B`, javaBody(`var x = «a ?? b»;`)},
	{"csharp", `throw new $E($$$)`, javaBody(`«throw new Oops("a")»;`)},
	{"csharp", `void $F() { $$$ }`, "class C { public «void A() { B(); }» }"},
	{"ruby", `puts $X`, "«puts 'a'»\nlog 'b'\n"},
	{"ruby", `$A.each { |$X| $$$ }`, "«all.each { |a| b; c }»\n"},
	{"ruby", "class $C < Base\n$$$\nend", "«class A < Base\n  def f; end\nend»\nclass B; end\n"},
	{"ruby", `return if $C`, "def f\n  «return if a»\nend\n"},
	{"php", `strlen($S)`, "<?php echo «strlen($a)» + «strlen('b')»;"},
	{"php", `$_GET[$K]`, "<?php f(«$_GET['a']», $row['b']);"},
	{"php", `$this->$P = $V;`, "<?php «$this->a = 1»; $that->a = 1;"},
	{"php", `function $F($$$P) { $$$ }`, "<?php «function a($x, $y) { return 1; }»"},
	{"php", `if ($C) { $$$ }`, "<?php «if ($a) { b(); }»"},
	{"kotlin", `println($X)`, "fun f() {\n «println(1)»\n print(2)\n}\n"},
	{"kotlin", `$X!!`, "val a = «b!!».c\n"},
	{"kotlin", `val $A: String? = $B`, "«val a: String? = null»\nval b: String = c\n"},
	{"kotlin", `fun $F($$$) { $$$ }`, "private «fun a(x: Int, y: Int) { b(); c() }»\n"},
	{"swift", `print($$$A)`, "func f() {\n «print(1, 2)»\n}\n"},
	{"swift", `guard let $X = $Y else { $$$ }`, "func f() {\n «guard let a = b else { return }»\n}\n"},
	{"swift", `try! $X`, "let a = «try! b()»\nlet c = try? d()\n"},
	{"swift", `return $X`, "func f() {\n «return a»\n}\n"},
	{"swift", `switch $X { $$$ }`, "«switch a {\ncase 1: b()\n}»\n"},
	{"bash", `rm -rf $DIR`, "«rm -rf \"$a\"»\nrm -f b\n"},
	{"bash", `cd \$HOME`, "«cd $HOME»\ncd $PWD\n"},
	{"bash", `if $C; then $$$; fi`, "«if a\nthen\n  b\n  c\nfi»\n"},
	{"bash", `$A | grep $$$`, "«cat a | grep -v b»\n"},
	{"lua", `require($M)`, "local a = «require('a')»\n\n«require(b)»\nrequire(c, d) -- require(e)\n"},
	{"lua", `vim.keymap.set($$$)`, "f()\n\n«vim.keymap.set('n', -- why\n 'x')»\n"},
	{"lua", `function $F($$$) $$$ end`, "---@param x fun(a: b): c\nlocal «function a(x, y) g(); return x end»\n\n«function M.b() end»\n"},
	{"lua", `if $C then return $V end`, "function f()\n  «if a then return 1 end»\n  if b then g() end\nend\n"},
	{"lua", `$A == nil`, "x = «a == nil» or b ~= nil\n"},
	{"lua", `print("$S")`, "«print(\" a b\")»\nprint(1)\n"},
	{"scala", `$X.get`, "val a = «b.find(c).get» + d.getOrElse(1)\n"},
	{"scala", `def $F($$$)`, "trait A {\n  «def a(x: Int)»: Int\n  private «def b()» = 1\n}\n"},
	{"scala", `case Some($X) => $$$`, "val a = b match {\n  «case Some(c) => c»\n  case None => 0\n}\n"},
	{"scala", `Future[$T]`, "val a: «Future[Int]» = b\n"},
	{"elixir", `Enum.map($L, $F)`, "«Enum.map(a, &b/1)»\na |> Enum.map(f)\n"},
	{"elixir", `def $F($$$) do $$$ end`, "defmodule A do\n  «def a(x, y) do\n    b()\n    c()\n  end»\n  defp d() do\n  end\nend\n"},
	{"elixir", `{:error, $R} -> $$$`, "case a do\n  {:ok, b} -> b\n  «{:error, c} -> raise c»\nend\n"},
	{"sql", `SELECT * FROM $T`, "«select * -- all\nfrom a» where b = 1;\nSELECT id FROM («SELECT * FROM c») d;\n"},
	{"sql", `select $$$ from users where $C`, "«SELECT a, b FROM users WHERE id = 1» ORDER BY a;\nSELECT a FROM users;\n"},
	{"sql", `DELETE FROM $T`, "«DELETE FROM a» WHERE b;\nSELECT 1 FROM a;\n"},
	{"sql", `count($X)`, "SELECT «count(*)», sum(a) FROM b;\n"},
	{"sql", `$A = NULL`, "SELECT 1 FROM a WHERE «b = null» AND c IS NULL;\n"},
	{"sql", `CREATE TABLE $T ($$$)`, "«create table a (b int, c text)»;\n"},
	{"sql", `DROP TABLE $T`, "«DROP TABLE a»;\nDROP VIEW b;\n"},
	{"html", `<a href="$U">$$$</a>`, "<p>«<a href=\"/x\">one <b>two</b></a>»<a name=\"y\">z</a></p>"},
	{"html", `<img $$$>`, "<p>«<img src=\"a\" alt=b>» text<br></p>"},
	{"html", `<form $$$>`, "«<form method=post>»<p>a</p></form>"},
	{"html", `onclick=$H`, "<a «onclick=\"go()\"» id=a>onclick=b</a>"},
	{"css", `color: $V`, "a { «color: red»; background-color: blue }\nb { «color: #fff» }"},
	{"css", `.btn { $$$ }`, "«.btn { a: b; c: d }»\n.other { a: b }"},
	{"css", `.btn`, "«.btn»:hover, .btn-big { a: b }"},
	{"css", `var($X)`, "a { color: «var(--b)» }"},
	{"css", `$P: $$$ !important`, "a { «margin: 0 auto !important»; b: c }"},
	{"css", `@media $Q { $$$ }`, "«@media (min-width: 1px) { a { b: c } }»"},
	{"hcl", `resource "aws_instance" $N { $$$ }`, "«resource \"aws_instance\" \"a\" {\n  b = 1\n  c = 2\n}»\nresource \"other\" \"d\" {}\n"},
	{"hcl", `var.$X`, "a = «var.b» + local.c\nd = \"${«var.e»}\"\n"},
	{"hcl", `lookup($M, $K)`, "a = «lookup(var.b, \"c\")»\nd = lookup(e, f, g)\n"},
	{"hcl", `source = $S`, "module \"a\" {\n  «source = \"./a\"»\n  b = { «source = var.c» }\n}\n"},
	{"protobuf", `message $M { $$$ }`, "syntax = \"proto3\";\n«message A { string b = 1; int32 c = 2; }»\nenum D { E = 0; }\n"},
	{"protobuf", `rpc $F($A) returns (stream $B)`, "syntax = \"proto3\";\nservice S { «rpc A(B) returns (stream C)»; rpc D(E) returns (F); }\n"},
	{"protobuf", `repeated $T $F = $N`, "syntax = \"proto3\";\nmessage A { «repeated string b = 1»; int32 c = 2; }\n"},
}

func TestMatches(t *testing.T) {
	covered := map[string]bool{}
	for _, c := range matchCases {
		covered[c.language] = true
		t.Run(c.language+" "+c.pattern, func(t *testing.T) {
			pattern := compile(t, c.language, c.pattern)
			for _, code := range []string{c.code, strings.ReplaceAll(c.code, "\n", "\r\n")} {
				content, want := marked(code)
				matches, err := pattern.Find(t.Context(), content)
				if err != nil {
					t.Fatal(err)
				}
				var got, shown []string
				for _, match := range matches {
					got, shown = append(got, fmt.Sprint(match.Start, ":", match.End)), append(shown, string(content[match.Start:match.End]))
				}
				if fmt.Sprint(got) != fmt.Sprint(want) {
					t.Fatalf("read as %s, found %q in %q", pattern.Reading(), shown, code)
				}
				if !pattern.MayMatch(content) {
					t.Errorf("the filter drops %q", code)
				}
			}
		})
	}
	for _, language := range syntax.Languages() {
		if !covered[language.Name] {
			t.Errorf("%s has no case", language.Name)
		}
	}
}

func TestPatternErrors(t *testing.T) {
	for _, c := range []struct{ language, pattern, want string }{
		{"go", `f($A`, `line 1, column 5, at its end`},
		{"go", `f($A))`, `line 1, column 6, at ")"`},
		{"go", "if $C {\n\tx := := 1\n}", `line 2, column`},
		{"python", `a) + (b`, `does not parse as python`},
		{"python", `x = = 1`, `line 1, column 5`},
		{"javascript", `$A +`, `does not parse as javascript`},
		{"rust", `} fn g() {`, `does not parse as rust`},
		{"go", " \n", `empty`},
		{"go", "// a comment", `does not parse`},
		{"python", `$$$`, `matches anything`},
		{"java", strings.Repeat("$A $$$B ", 900), `does not parse`},
	} {
		language, _ := syntax.Named(c.language)
		_, err := Compile(language, c.pattern)
		if !fault.Is(err, fault.InvalidArgument) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: %v, want %s", c.pattern, err, c.want)
		}
	}
}

func TestExponentialPatternIsCutShort(t *testing.T) {
	pattern := compile(t, "go", "g("+strings.Repeat("$$$, $_, ", 12)+"last)")
	_, err := pattern.Find(t.Context(), []byte(goBody("g("+strings.Repeat("1, ", 200)+"); g(last)")))
	if reason, _ := syntax.Skipped(err); reason != string(tooHard) {
		t.Fatal(err)
	}
}
