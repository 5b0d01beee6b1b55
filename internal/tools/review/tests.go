package review

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"sort"

	"paddock/internal/syntax"
)

// testSpan is one test, or one helper, of a test file.
type testSpan struct {
	name        string
	first, last int
}

// testTitle matches the start of a test as Jest, Mocha, Vitest, Deno and RSpec write it.
var testTitle = regexp.MustCompile(`^(?:it|test|Deno\.test)(?:\.\w+)*[( ]\s*(?:'([^']*)|"([^"]*)|` + "`([^`]*))")

// testSpans lists a file's tests in order: those with titles, or if it has none its outermost functions.
func testSpans(content []byte, outline *syntax.Outline) (spans []testSpan) {
	number, openIndent := 0, -1
	for line := range bytes.Lines(content) {
		number++
		code := bytes.TrimLeft(line, " \t\r\n")
		indent := len(line) - len(code)
		if len(code) > 0 && indent <= openIndent {
			openIndent = -1
		}
		if openIndent >= 0 && len(code) > 0 {
			spans[len(spans)-1].last = number
		} else if title := testTitle.FindSubmatch(code); title != nil {
			spans, openIndent = append(spans, testSpan{string(bytes.Join(title[1:], nil)), number, number}), indent
		}
	}
	if spans != nil {
		return spans
	}
	for _, s := range outline.Symbols {
		if s.Kind.IsCallable() && (spans == nil || s.Line > spans[len(spans)-1].last) {
			spans = append(spans, testSpan{s.Name, s.DocLine, s.EndLine})
		}
	}
	return spans
}

func (p *parsedFile) testAt(line int) *Test {
	span := testSpan{first: line, last: line}
	if i := sort.Search(len(p.tests), func(i int) bool { return p.tests[i].last >= line }); i < len(p.tests) && p.tests[i].first <= line {
		span = p.tests[i]
	}
	return &Test{Path: p.path, Name: shorten(span.name, 60), Line: span.first, Changed: touches(p.edits, span.first, span.last)}
}

// testsAmong lists each test once: first those that the branch changed, then by their best use.
func (t *target) testsAmong(uses []use) (tests []Test) {
	uses = slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return u.test == nil })
	slices.SortStableFunc(uses, func(x, y use) int {
		return cmp.Or(trueFirst(y.rank == unlikely, x.rank == unlikely), trueFirst(x.test.Changed, y.test.Changed),
			trueFirst(t.isFirm(x), t.isFirm(y)), cmp.Compare(max(x.rank, boundIfUnique), max(y.rank, boundIfUnique)), cmp.Compare(x.path, y.path))
	})
	seen := map[Test]bool{}
	for _, u := range uses {
		test, key := *u.test, Test{Path: u.path}
		if test.Name != "" {
			key.Line = test.Line
		}
		if !seen[key] {
			seen[key], test.Possible = true, !t.isFirm(u)
			tests = append(tests, test)
		}
	}
	return tests
}
