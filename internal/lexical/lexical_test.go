package lexical_test

import (
	"fmt"
	"strings"
	"testing"

	"paddock/internal/lexical"
)

var samples = []struct{ path, source, want string }{
	{
		"a.go", "package a\n\nconst (\n\tOne = 1\n)\n\n// Get gets.\nfunc (s *Store[T]) Get() {\nLoop:\n\tvar x = `\nfunc no() {\n`\n}\n\ntype T struct {\n\tn int\n}",
		"One 4-4, Store.Get 8-13, T 15-17",
	},
	{
		"a.py", "LIMIT = 3\nclass A(B):\n    '''\ndef no():\n    '''\n    @cached\n    async def run(\n        self,\n    ):\n        x = 1\n\n# end\nif x:\n    def late(): pass\n",
		"LIMIT 1-1, A 2-10, A.run 7-10, late 14-14",
	},
	{
		"a.ts", "export default class A {\n  static async get<T>(a: T): B {\n    if (/`/.test(a)) {\n      call(a)\n    }\n  }\n  #put = (a) => {\n  }\n}\nexport const make = async (a) => {\n  const n = 1\n}\nres.send = function () {\n}\n",
		"A 1-9, A.get 2-6, A.#put 7-8, make 10-12, send 13-14",
	},
	{
		"A.java", "public final class A {\n  private int n = size(1);\n  /* void no() { */\n  @Override\n  public <T> List<T> all(int a)\n  {\n    return of(a);\n  }\n}\n",
		"A 1-9, A.all 5-8",
	},
	{
		"a.rs", "pub(crate) struct A<'a>(&'a str);\nimpl<'a> fmt::Debug for A<'a> {\n    pub const fn new<T>()\n    where\n        T: B,\n    {\n        let a = '\"';\n    }\n}\n",
		"A 1-1, A 2-9, A.new 3-8",
	},
	{"a.cc", "struct a *\nA::make(int n)\n{\n#if X\n\trun(n);\n#endif\n}\nint declared(void);\n", "a 1-1, A.make 2-7"},
	{"a.ex", "defmodule Plug.Conn do\n  defguard is_sent(c) when c\nend\n", "Conn 1-3, Conn.is_sent 2-2"},
	{"a.rb", "module A\n  def self.run\n    1\n  end\nend\n", "A 1-5, A.run 2-4"},
}

func describe(path, source string) string {
	var out []string
	for _, d := range lexical.ForPath(path).AppendDefinitions(nil, []byte(source)) {
		out = append(out, strings.TrimPrefix(fmt.Sprintf("%s.%s %d-%d", d.Owner, d.Name, d.Line, d.EndLine), "."))
	}
	return strings.Join(out, ", ")
}

func TestDefinitions(t *testing.T) {
	for _, sample := range samples {
		for _, ending := range []string{"\n", "\r\n"} {
			if got := describe(sample.path, strings.ReplaceAll(sample.source, "\n", ending)); got != sample.want {
				t.Errorf("%s with %q:\n got %s\nwant %s", sample.path, ending, got, sample.want)
			}
		}
	}
}

func TestIdentifiersLeaveOutCommentsAndStrings(t *testing.T) {
	var got []string
	for word := range lexical.ForPath("a.go").Identifiers([]byte("café := f(\"no \\\" no\", 0x1F) // no\n/* no */ b_2")) {
		got = append(got, string(word))
	}
	if want := "café f b_2"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func FuzzDefinitionsLieInTheText(f *testing.F) {
	for _, sample := range samples {
		for end := range len(sample.source) / 7 {
			f.Add(sample.path, sample.source[:end*7])
		}
	}
	f.Fuzz(func(t *testing.T, path, source string) {
		language := lexical.ForPath(path)
		if language == nil {
			return
		}
		for _, d := range language.AppendDefinitions(nil, []byte(source)) {
			if d.Line > d.EndLine || !strings.Contains(source[d.Start:d.End], string(d.Name)) {
				t.Errorf("%s: %+v", d.Name, d)
			}
		}
	})
}
