package regex

import (
	"slices"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/testkit"
)

var basic, extended, sed = Dialect{}, Dialect{Extended: true}, Dialect{Escapes: true}

func compilePOSIX(script *command.Script, pattern string, dialect Dialect) (*Regexp, error) {
	expr, err := Translate(pattern, dialect)
	if err != nil {
		return nil, err
	}
	return Compile(script, expr, true)
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		dialect       Dialect
		pattern, text string
		want          []string
	}{
		{basic, `a+(b)|`, "aab a+(b)|", []string{"a+(b)|"}},
		{basic, `\(ab\)\{2\}\|c\+`, "ab abab cc", []string{"abab", "cc"}},
		{basic, `*a`, "a *a", []string{"*a"}},
		{basic, `a^b$c`, "a^b$c", []string{"a^b$c"}},
		{basic, `^a`, "aaa", []string{"a"}},
		{basic, `\<a`, "aa a", []string{"a", "a"}},
		{basic, `[]\-]*x`, `]\-x`, []string{`]\-x`}},
		{basic, `[^[:digit:] ]`, "1 é", []string{"é"}},
		{basic, `[\t]`, "\tt", []string{"t"}},
		{sed, `[\t]\x41`, "tA\tA", []string{"\tA"}},
		{extended, `a|ab|abc`, "abcd", []string{"abc"}},
		{extended, `a+?b`, "b aab", []string{"b", "aab"}},
		{extended, `xa{,2}`, "xaaa", []string{"xaa"}},
		{extended, `a{x\)`, "a{x)", []string{"a{x)"}},
		{extended, `b*`, "éb", []string{"", "b"}},
	} {
		compiled, err := compilePOSIX(&command.Script{Ctx: t.Context()}, c.pattern, c.dialect)
		testkit.Must(t, err)
		var got []string
		for found := range compiled.All([]byte(c.text)) {
			got = append(got, c.text[found[0]:found[1]])
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s in %q: got %q, want %q", c.pattern, c.text, got, c.want)
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for _, c := range []struct {
		dialect       Dialect
		pattern, want string
	}{
		{basic, `a\`, "Trailing backslash"},
		{basic, `\(a`, "Unmatched ("},
		{basic, `a\)`, "Unmatched )"},
		{basic, `a\{x\}`, "invalid content"},
		{basic, `[a`, "Unmatched ["},
		{basic, `[z-a]`, "invalid regex"},
		{basic, `\(a\)\1`, "back-reference"},
		{basic, "\xff", "not UTF-8"},
		{extended, `(?i)a`, "not supported"},
		{extended, "(" + strings.Repeat("a", 100) + "){1000}", "at most"},
	} {
		_, err := compilePOSIX(&command.Script{Ctx: t.Context()}, c.pattern, c.dialect)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.pattern, err, c.want)
		}
	}
}

func TestACostlySearchAbortsTheScript(t *testing.T) {
	script := &command.Script{Ctx: t.Context()}
	compiled, err := compilePOSIX(script, "a{1000}", extended)
	testkit.Must(t, err)
	if compiled.MatchString(strings.Repeat("a", 1<<20)) || !fault.Is(script.Err(), fault.TooLarge) {
		t.Errorf("the script's error is %v", script.Err())
	}
}

func TestWildcard(t *testing.T) {
	for _, c := range []struct {
		wildcard, matches, misses string
		ignoreCase                bool
	}{
		{"a.go", "a.go", "a.gox", false},
		{"*.go", "d/a.go", "a.GO", false},
		{"*.go", "a.GO", "ago", true},
		{"a*", "a\nb", "ba", false},
		{"*b*", "abc", "ac", false},
		{"?.[!a-c]", "é.d", "é.b", false},
		{`a\*`, "a*", "ab", false},
		{"[a", "[a", "a", false},
	} {
		match := Wildcard(&command.Script{Ctx: t.Context()}, c.wildcard, c.ignoreCase)
		if !match(c.matches) || match(c.misses) {
			t.Errorf("%s: %t for %q, %t for %q", c.wildcard, match(c.matches), c.matches, match(c.misses), c.misses)
		}
	}
}
