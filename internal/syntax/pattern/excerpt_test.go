//go:build cgo

package pattern

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// The oracle is the parse of the whole file. One file in three is damaged.
func TestExcerptsMatchAsWholeFilesDo(t *testing.T) {
	t.Parallel()
	const check = "if err != nil {\n\treturn nil, err\n}"
	declarations := []string{
		"func a() (*T, error) {\n" + check + "\nreturn g(1), nil\n}",
		"func (t T) b() { x := func() (any, error) { " + check + "; return g(), nil }; _ = x }",
		"// é\nvar c = `\n}\n\nfunc d() {\n" + check + "\n}\n`",
		"/*\nfunc e() {\n" + check + "\n}\n*/\ntype E struct{ a, b int }",
		"func f()",
		"const (\n\tg1 = iota\n\tg2 = '}'\n)",
		"var h = g(\n1,\n// )\n) == x",
		"func i[P any](p P) {\nif err != nil { return nil, other } else { g(p, \"{\") }\n}",
		"type J = map[string]int",
		"//line other.go:7\nfunc k() {\nL:\nfor { break L }\n}",
	}
	var patterns []*Pattern
	for _, source := range []string{
		"if $E != nil { return nil, $E }", "g($$$A)", "func $F($$$P) { $$$B }", "type $T struct { $$$F }", "$A == $B", "package $P", "var $V = $X", "int", `"fmt"`,
	} {
		patterns = append(patterns, compile(t, "go", source))
	}
	random, excerpted, declined := rand.New(rand.NewPCG(3, 4)), 0, 0
	for round := range 150 {
		code := []string{"", "\uFEFF"}[round%2] + "package p\nimport \"fmt\"\n"
		for range random.IntN(8) {
			code += declarations[random.IntN(len(declarations))] + []string{"\n", "\n\n", "; ", " // }\n"}[random.IntN(4)]
		}
		if round%5 == 0 {
			code = strings.TrimSpace(strings.ReplaceAll(code, "\n", "\r\n"))
		}
		content := []byte(code)
		if round%3 == 0 {
			content = slices.Insert(content, random.IntN(len(content)), "{}()`\"\n/"[random.IntN(8)])
		}
		for _, pattern := range patterns {
			got, ok := pattern.findInExcerpt(content)
			if !ok {
				declined++
				continue
			}
			excerpted += len(got)
			if _, hits, err := pattern.hits(content); err != nil || !reflect.DeepEqual(got, matchesOf(hits)) {
				t.Fatalf("%s in %q:\n got %v\nwant %v, %v", pattern.source, content, got, matchesOf(hits), err)
			}
		}
	}
	if excerpted < 500 || declined < 100 {
		t.Errorf("only %d matches came from excerpts, and %d files were declined", excerpted, declined)
	}
}
