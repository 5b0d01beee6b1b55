//go:build cgo

package syntax

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"paddock/internal/syntax/sitter"
	"paddock/internal/testkit"
)

// Each is valid in some dialect, and most are errors to the grammar.
func TestDialectsAreOutlinedWithoutWarnings(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ path, code, want string }{
		{"sqlite.sql", "CREATE TABLE a (id INTEGER PRIMARY KEY AUTOINCREMENT,\n CONSTRAINT u UNIQUE (id));\nCREATE TRIGGER t AFTER INSERT ON a BEGIN\n SELECT CASE WHEN 1 THEN 2 END;\nEND;\nSELECT 'C:\\';\n", "a 1-2, a.id 1-1, t 3-5"},
		{"mysql.sql", "# it's (\nINSERT INTO a VALUES ('it\\'s (');\nDELIMITER $$\nCREATE DEFINER=`me`@`%` PROCEDURE `p`()\nBEGIN\n IF 1 THEN SELECT 1; END IF;\nEND$$\nDELIMITER ;\nCREATE VIEW v AS SELECT 1;\n", "p 4-7, v 9-9"},
		{"postgres.sql", "\\echo it's\nCREATE FUNCTION f() RETURNS int AS $body$\nBEGIN\nCREATE TABLE inner_one (); -- (\nEND $body$ LANGUAGE plpgsql;\nCOPY a FROM stdin;\nit's :)\n\\.\nCREATE INDEX ON a (b);\nSELECT E'\\'', j #> '{a}';\n", "f 2-5"},
		{"mssql.sql", "CREATE TABLE [dbo].[My Table] ([a] int)\nINSERT INTO #t VALUES (1)\nGO\nCREATE PROC p AS\nSELECT 1;\nSELECT 2;\nGO\n", "dbo.My Table 1-1, dbo.My Table.a 1-1, p 4-6"},
		{"oracle.sql", "CREATE PACKAGE p AS\n FUNCTION f RETURN INT;\nEND;\n/\nCREATE PACKAGE BODY p AS\n c INT := CASE WHEN 1 THEN 2 END;\n FUNCTION f RETURN INT IS\n  v INT;\n  PROCEDURE own IS BEGIN NULL; END;\n BEGIN\n  IF v THEN NULL; END IF;\n END f;\n PROCEDURE g AS LANGUAGE JAVA NAME 'g';\nBEGIN\n NULL;\nEND p;\n/\n", "p 1-3, p.f 2-2, p 5-16, p.f 7-12, p.g 13-13"},
		{"a.ex", "defmodule A do\n  @callback f(a) :: b\n  @callback g(a) :: a when a: var\nend\n", "A 1-4, A.f 2-2, A.g 3-3"},
		{"b.lua", "add({\n  [\"doc:save\"] = function() end,\n})\n", "doc:save 2-2"},
		{"a.scala", "object O:\n  def f =\n    1\n  end f\n  def g =\n    2\n\n  end g\nend O\nclass C", "O 1-9, O.f 2-4, O.g 5-8, C 10-10"},
		{"dbt.sql", "{% if a %} SELECT f( {% else %} SELECT g( {% endif %} 1)\n", ""},
		{"a.css", ".w-\\[1px\\] { background: url(../a//b.png); margin: 1px \\9; }\np::before { content: '}' }\n", `w-\[1px\] 1-1, p.before 2-2`},
		{"a.scss", "// it's {\n$gap: 1px;\n@mixin pad($n) { a: $n }\n.a-#{$gap} {\n  &:hover { @include pad(1) }\n}\n", "$gap 2-2, pad 3-3, a-.{$gap} 4-6, a-.{$gap}.&:hover 5-5"},
		{"a.proto", "syntax = 'proto2';\nmessage A {\n  required int32 b = 1 [(c) = { d: 1 }];\n  extensions 10 to max;\n}\n", "A 2-5, A.b 3-3"},
		{"a.html", "<a id=\"b\" href=\"{% url \"c\" %}\" {% if d > 1 %}hidden{% endif %}>\n1 < 2 </a>\n<input id=e> text\nmore <b></b>\n", "b 1-2, e 3-3"},
		{"deep.html", strings.Repeat("<my-long-named-component>", 20) + "<p id=a></p>" + strings.Repeat("</my-long-named-component>", 20), "a 1-1"},
		{"a.lua", "---@param f fun(a: string): table<string, any>?\nlocal function a(f)\n  for i = 1, 2 do goto on; ::on:: end\n  local b <const> = 1 // 2 | 0xAULL\n  ;(f)(); return;\nend\n", "a 2-6"},
	} {
		outline, err := OutlineOf(c.path, []byte(c.code))
		testkit.Must(t, err)
		var got []string
		for _, s := range outline.Symbols {
			got = append(got, fmt.Sprintf("%s %d-%d", s.Qualified, s.Line, s.EndLine))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", c.path, strings.Join(got, ", "), c.want)
		}
		if line, message := NewError(c.path, nil, []byte(c.code)); line != 0 || outline.ErrorLine != 0 {
			t.Errorf("%s: line %d and %d: %s", c.path, line, outline.ErrorLine, message)
		}
	}
}

func TestUnclosedThingsAreWarnedOf(t *testing.T) {
	t.Parallel()
	for path, c := range map[string][2]string{
		"a.sql":   {"SELECT 1;\nCREATE TABLE a (b int;\n", `2 "(" is never closed`},
		"b.sql":   {"SELECT 1;\nSELECT 'a;\n", "2 a string or comment is never closed"},
		"a.css":   {"a { b: c }\n}\n", `2 "}" closes nothing`},
		"a.proto": {"message A {\n  int32 b = 1 [c = 1;\n}\n", `2 "[" is never closed`},
	} {
		if line, message := NewError(path, nil, []byte(c[0])); fmt.Sprint(line, " ", message) != c[1] {
			t.Errorf("%s: %d %s", path, line, message)
		}
	}
}

// Lua's scanner keeps its state in globals.
func TestLuaParsesDoNotDisturbEachOther(t *testing.T) {
	t.Parallel()
	lua := ForPath("a.lua")
	var all sync.WaitGroup
	for _, code := range []string{"--[[ a ]]\nx = [==[b]==]\n", "x = 'a'\n", "x = \"a\"\n"} {
		all.Go(func() {
			for range 20 {
				_, _ = lua.Parse([]byte("x = 'left open"), sitter.Request{})
				if tree, err := lua.Parse([]byte(strings.Repeat(code, 50)), sitter.Request{}); err != nil || tree.HasError {
					t.Errorf("%q is taken for an error: %v", code, err)
					return
				}
			}
		})
	}
	all.Wait()
}

// Pieces of each sample in a random order give an outline that lies in the text, and crash no scanner.
func TestShuffledCodeIsSurvived(t *testing.T) {
	t.Parallel()
	odd := []string{"\x00", "\xff", "\\", "\"", "'", "$$", "${", "<<E\n", "[[", "/*", "\r", "\"\"\"", "<a-b", "~s("}
	for path, sample := range fixtures(t) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 25 {
			var content []byte
			for range random.IntN(12) {
				from := random.IntN(len(sample))
				content = append(content, sample[from:min(len(sample), from+random.IntN(60))]...)
				if random.IntN(3) == 0 {
					content = append(content, odd[random.IntN(len(odd))]...)
				}
			}
			_, outline, err := ForPath(path).Uses(content, "lookup")
			if _, skipped := Skipped(err); skipped {
				continue
			}
			testkit.Must(t, err)
			for _, s := range outline.Symbols {
				if s.DocStart > s.Start || s.Start >= s.End || s.End > len(content) {
					t.Fatalf("%s: %+v is out of place in %q", path, s, content)
				}
			}
		}
	}
}
