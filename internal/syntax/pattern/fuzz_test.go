//go:build cgo

package pattern

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/syntax"
)

// FuzzPattern holds that any text either compiles or is refused with a cause, that matches lie in
// the file in order, and that no excerpt, filter or word for the index loses one.
func FuzzPattern(f *testing.F) {
	languages := syntax.Languages()
	for _, c := range matchCases {
		content, _ := marked(c.code)
		f.Add(uint8(slices.IndexFunc(languages, func(l *syntax.Language) bool { return l.Name == c.language })), c.pattern, content)
	}
	f.Add(uint8(0), "g($A, b)", []byte(goBody("g(h(a)), b)")))
	f.Fuzz(func(t *testing.T, language uint8, source string, content []byte) {
		pattern, err := Compile(languages[int(language)%len(languages)], source)
		if err != nil {
			if !fault.Is(err, fault.InvalidArgument) && !fault.Is(err, fault.TooLarge) {
				t.Fatal(err)
			}
			return
		}
		matches, err := pattern.Find(t.Context(), content)
		if _, skipped := syntax.Skipped(err); err != nil && !skipped {
			t.Fatal(err)
		}
		if _, hits, err := pattern.hits(content); err == nil && !reflect.DeepEqual(matches, matchesOf(hits)) {
			t.Errorf("%v, and in the whole file %v", matches, matchesOf(hits))
		}
		if len(matches) == 0 {
			return
		}
		for i, match := range matches {
			if match.Start > match.End || match.End > len(content) || i > 0 && match.Start < matches[i-1].Start {
				t.Fatalf("match %d is out of place: %v", i, matches)
			}
		}
		if !pattern.MayMatch(content) {
			t.Error("the filter drops a file with a match")
		}
		for _, word := range pattern.Words() {
			if !bytes.Contains(content, []byte(word)) {
				t.Errorf("the file has a match and lacks %q", word)
			}
		}
		if rewrite, err := pattern.Rewrite(source); err == nil {
			if _, err := rewrite.Apply(content); err != nil && !fault.Is(err, fault.TooLarge) {
				t.Error(err)
			}
		}
	})
}

// Whatever is put between two tokens, a file that still matches passes the filter.
func TestFilterAllowsFillers(t *testing.T) {
	const code = "x = errors . Is ( f ( err ) , io . EOF ) ;"
	for language, around := range map[string]func(string) string{"go": goBody, "java": javaBody, "javascript": cBody, "python": strings.TrimSpace} {
		pattern, tokens, matched := compile(t, language, "errors.Is($A, io.EOF)"), strings.Fields(code), 0
		for at := range tokens {
			for _, filler := range []string{"\r\n\t", "/* ) */", "// )\n", "# )\n", "\\\n", ",", "\u00a0", `+ ")"`} {
				content := []byte(around(strings.Join(slices.Insert(slices.Clone(tokens), at, filler), " ")))
				if matches, _ := pattern.Find(t.Context(), content); len(matches) == 0 {
					continue
				}
				matched++
				if !pattern.MayMatch(content) {
					t.Errorf("%s: the filter drops %q", language, content)
				}
			}
		}
		if matched < len(tokens) {
			t.Errorf("%s: only %d variants match", language, matched)
		}
	}
}

func TestFilterRulesOut(t *testing.T) {
	pattern := compile(t, "go", "errors.Is($A, io.EOF)")
	for _, code := range []string{"errors.Is(err, x)", "errors.As(err, io.EOF)", "errors.Is(f(err), x) || g(err, io.EOF)"} {
		if pattern.MayMatch([]byte(code)) {
			t.Errorf("%s would be parsed", code)
		}
	}
}
