package match

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"paddock/internal/text"
)

// oracleLines gives the numbers of the matching lines, by package regexp alone.
func oracleLines(expr string, options Options, content []byte) []int {
	if options.Literal {
		expr = regexp.QuoteMeta(expr)
	}
	if options.IgnoreCase {
		expr = "(?i)" + expr
	}
	expr = "(?m:" + expr + ")"
	if options.WholeLine {
		expr = "(?m:^" + expr + "$)"
	}
	if options.Word {
		expr = `(?:\A|` + nonWordClass + ")" + expr + `(?:\z|` + nonWordClass + ")"
	}
	re, err := regexp.Compile(expr)
	if err != nil {
		return []int{-1}
	}
	var numbers []int
	if options.Multiline {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
		for _, span := range re.FindAllIndex(content, -1) {
			first := 1 + bytes.Count(content[:span[0]], []byte("\n"))
			last := 1 + bytes.Count(content[:max(span[0], span[1]-1)], []byte("\n"))
			for n := first; n <= min(last, text.CountLines(content)); n++ {
				numbers = append(numbers, n)
			}
		}
		return slices.Compact(numbers)
	}
	for i, line := range slices.Collect(bytes.Lines(content)) {
		if !options.KeepCR {
			line = text.TrimEOL(line)
		}
		if re.Match(bytes.TrimSuffix(line, []byte("\n"))) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

func scannedLines(t testing.TB, s *Scanner, content []byte, width int) []int {
	t.Helper()
	var numbers []int
	err := s.Scan(iotest.HalfReader(bytes.NewReader(content)), ScanOptions{Width: width}, func(line Line) bool {
		numbers = append(numbers, line.Number)
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	return numbers
}

func meets(p *Pattern, content []byte) bool {
	folded := Fold(nil, content)
	absent := func(s string) bool {
		return !bytes.Contains(folded, Fold(nil, []byte(s))) || p.KeepsCase() && !bytes.Contains(content, []byte(s))
	}
	for _, anyOf := range p.Required() {
		if !slices.ContainsFunc(anyOf, func(p Phrase) bool { return !slices.ContainsFunc(p, absent) }) {
			return false
		}
	}
	return true
}

// agree holds each stage to the oracle, and returns the number of matching lines.
func agree(t testing.TB, expr string, options Options, content []byte) int {
	t.Helper()
	p, err := Compile(expr, options)
	if err != nil || p.keepCR != options.KeepCR || strings.Contains(expr, `\Q`) {
		return 0
	}
	options.Multiline = p.spansLines
	if p.spansLines && (options.Word || options.KeepCR || p.matchesEmpty || strings.Contains(expr, "\r")) {
		return 0 // FindAll drops empty matches and those that share a separator, so it is no oracle here
	}
	want := oracleLines(expr, options, content)
	check := func(stage string, p *Pattern, width int, adjust func(*Scanner)) {
		t.Helper()
		s := p.Matcher(context.Background()).Scanner()
		adjust(s)
		if got := scannedLines(t, s, content, width); !slices.Equal(got, want) {
			t.Fatalf("%s: %q %+v on %q: lines %v, want %v", stage, expr, options, content, got, want)
		}
		if got, err := s.Count(bytes.NewReader(content)); err != nil || got != len(want) {
			t.Fatalf("%s: %q %+v on %q: count %d (%v), want %d", stage, expr, options, content, got, err, len(want))
		}
		if got, err := s.Matches(bytes.NewReader(content)); err != nil || got != (len(want) > 0) {
			t.Fatalf("%s: %q %+v on %q: matches is %v (%v), with lines %v", stage, expr, options, content, got, err, want)
		}
	}
	if !p.spansLines {
		agreeOnBuffers(t, p, content, want)
	}
	bare := *p
	bare.prefilter = nil
	check("all stages", p, 0, func(*Scanner) {})
	check("no prefilter", &bare, 0, func(*Scanner) {})
	check("tiny cache", &bare, 0, func(s *Scanner) { s.matcher.dfa.cacheBytes = 300 })
	check("long lines", p, 4, func(s *Scanner) { s.chunk, s.matcher.dfa.cacheBytes = 24, 1000 })
	check("leaps", p, 4, func(s *Scanner) { s.chunk = 64 })
	check("growing buffer", p, 0, func(s *Scanner) { s.chunk = 16 })
	if p.spansLines {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	}
	if len(want) > 0 && !meets(p, content) {
		t.Fatalf("%q %+v matches %q, which lacks %q", expr, options, content, p.Required())
	}
	return len(want)
}

func agreeOnBuffers(t testing.TB, p *Pattern, content []byte, want []int) {
	t.Helper()
	m := p.Matcher(context.Background())
	found, ok := m.Next(content, 0)
	start := 0
	for i, line := range slices.Collect(bytes.Lines(content)) {
		matches := slices.Contains(want, i+1)
		isNext := ok && found.Start == start && found.End == start+len(line)
		if isNext != matches || m.MatchLine(line) != matches {
			t.Fatalf("%s on %q: line %d should match: %v", p.whole(), content, i+1, matches)
		}
		start += len(line)
		if matches {
			found, ok = m.Next(content, start)
		}
	}
}

var (
	textPieces = []string{
		"a", "b", "ab", "abc", "k", "K", "\u212a", "s", "ſ", "é", "É", "в", "В", "\u1c80", "世", "😀", "0", "42", "_",
		" ", " ", "-", "\n", "\n", "\r\n", "\r", "\xff", "\xc3", "\xe4\xb8", "\ufffd", "Task", "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
	}
	patternPieces = []string{
		"a", "b", "ab", "abc", "k", "s", "task", "é", "в", "世", "😀", "42", " ", "-", ".", `\w`, `\W`, `\d`, `\s`, `\S`, `\pL`,
		"[ab]", "[^a]", "[é世]", "[a-z]", `\x{fffd}`, "^", "$", `\b`, `\B`, `\A`, `\z`, `\n`, "(?i:k)", "(?s:.)", "xxxxxxxxxxxxxxx",
	}
)

func randomPattern(r *rand.Rand, depth int) string {
	if depth == 0 {
		return patternPieces[r.IntN(len(patternPieces))]
	}
	left, right := randomPattern(r, r.IntN(depth)), randomPattern(r, depth-1)
	switch r.IntN(6) {
	case 0, 1:
		return fmt.Sprintf("(%s|%s)", left, right)
	case 2:
		return fmt.Sprintf("(?:%s)%s", right, []string{"*", "+", "?", "{2}", "{1,3}", "+?"}[r.IntN(6)])
	}
	return left + right
}

func optionsOf(bits uint8) Options {
	return Options{
		IgnoreCase: bits&1 != 0, Word: bits&14 == 14, Multiline: bits&48 == 48,
		KeepCR: bits&192 == 192, WholeLine: bits&62 == 2,
	}
}

func TestRandomPatternsAgreeWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	const rounds = 1800
	matched := 0
	for range rounds {
		var content []byte
		for range r.IntN(r.IntN(360) + 1) {
			content = append(content, textPieces[r.IntN(len(textPieces))]...)
		}
		matched += min(1, agree(t, randomPattern(r, r.IntN(5)), optionsOf(uint8(r.Uint32())), content))
	}
	if matched < rounds/4 || matched > rounds*3/4 {
		t.Errorf("%d of %d rounds matched: the generator no longer tries both outcomes", matched, rounds)
	}
}

func FuzzLinesAgreeWithRegexp(f *testing.F) {
	f.Add(`func \w+Handler\(`, uint8(0), []byte("func aHandler(\r\nfunc Handler("))
	f.Add(`task|kelvin`, uint8(1), []byte("TAſ\u212a\n\xff\u212aelvin"))
	f.Add(`a\s+b`, uint8(48), []byte("a\r\n\r\nb\nab"))
	f.Add(`^[^a]é?$`, uint8(14), []byte("\xc3\n\xc3\xc3\xa9\r\n"))
	f.Fuzz(func(t *testing.T, expr string, bits uint8, content []byte) {
		if len(expr) <= 64 && len(content) <= 1024 {
			agree(t, expr, optionsOf(bits), content)
		}
	})
}

func FuzzLiteralsAreFound(f *testing.F) {
	f.Add("Straße", true, []byte("the STRAẞE"), uint8(40))
	f.Add("a(", false, []byte("\xff"), uint8(31))
	f.Fuzz(func(t *testing.T, literal string, fold bool, around []byte, padding uint8) {
		if !utf8.ValidString(literal) || strings.ContainsAny(literal, "\r\n") || len(literal) > 200 {
			return
		}
		content := slices.Concat(around, bytes.Repeat([]byte{'.'}, int(padding)), []byte(literal), around, []byte{'\n'})
		if agree(t, literal, Options{Literal: true, IgnoreCase: fold}, content) == 0 {
			t.Fatalf("%q was not found in %q", literal, content)
		}
	})
}
