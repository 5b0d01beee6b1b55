package query

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/syntax"
	"paddock/internal/syntax/sitter"
)

// compiled is a query inside the worker.
type compiled struct {
	language *syntax.Language
	query    *sitter.Query
	// tests holds each pattern's predicates.
	tests [][]test
}

// compiledQueries lasts as long as the worker, which serves one call.
var compiledQueries = map[[2]string]*compiled{}

func serve(request request) (reply, error) {
	key := [2]string{request.Language, request.Query}
	query := compiledQueries[key]
	if query == nil {
		var err error
		query, err = compile(request.Language, request.Query)
		if err != nil {
			return reply{}, err
		}
		compiledQueries[key] = query
	}
	if len(request.Content) == 0 {
		return reply{Words: query.words()}, nil
	}
	matches, err := query.find(request.Content)
	if reason, ok := syntax.Skipped(err); ok {
		return reply{Skipped: sitter.Limit(reason)}, nil
	}
	return reply{Matches: matches}, err
}

func compile(languageName, source string) (*compiled, error) {
	language, err := syntax.Named(languageName)
	if err != nil {
		return nil, err
	}
	query, err := language.Grammar().Compile(source)
	if problem, ok := errors.AsType[*sitter.QueryError](err); ok {
		return nil, fault.New(fault.InvalidArgument, "the query does not compile for %s: %s at %s",
			language.Name, problem.Reason, syntax.PointAt(source, problem.Offset)).WithHint("%s", queryHint(language, source[problem.Offset:]))
	} else if err != nil {
		return nil, err
	}
	if len(query.Patterns) == 1 && len(query.Names) == 0 {
		query, err = language.Grammar().Compile(source + "\n@_match")
		if err != nil {
			return nil, needsCapture()
		}
	}
	if len(query.Patterns) == 0 {
		return nil, needsCapture()
	}
	result := &compiled{language: language, query: query}
	for _, pattern := range query.Patterns {
		if !pattern.HasCaptures {
			return nil, needsCapture()
		}
		tests, err := compileTests(pattern.Predicates)
		if err != nil {
			return nil, err
		}
		result.tests = append(result.tests, tests)
	}
	return result, nil
}

func needsCapture() error {
	return fault.New(fault.InvalidArgument, "each pattern of a query needs a capture").
		WithHint(`add one such as @name, and keep a predicate inside its pattern's brackets: ((identifier) @name (#eq? @name "x"))`)
}

// queryHint offers the node types that share a word with the one at the start of rest, since each
// grammar has its own names and a client cannot look them up.
func queryHint(language *syntax.Language, rest string) string {
	end := strings.IndexFunc(rest+" ", func(r rune) bool { return r > 0x7F || !syntax.IsWordByte(byte(r)) })
	var similar []string
	for word := range strings.SplitSeq(rest[:end], "_") {
		for _, kind := range language.Grammar().Kinds {
			if kind.Named && len(word) > 2 && strings.Contains(kind.Name, word) && !slices.Contains(similar, kind.Name) {
				similar = append(similar, kind.Name)
			}
		}
	}
	if len(similar) == 0 {
		return "a query is an S-expression such as (call_expression function: (identifier) @f); to search by code, leave mode out"
	}
	return "similar node types: " + strings.Join(similar[:min(len(similar), 12)], ", ")
}

// words gives strings of which a file must hold one to match, or none if there are no such strings.
func (c *compiled) words() []string {
	var words []string
	for i, tests := range c.tests {
		at := slices.IndexFunc(tests, func(t test) bool { return t.words != nil && c.query.Patterns[i].Always[t.capture] })
		if at < 0 {
			return nil
		}
		words = append(words, tests[at].words...)
	}
	return words
}

func (c *compiled) find(content []byte) ([]syntax.Match, error) {
	tree, err := c.language.Parse(content, sitter.Request{Query: c.query, Nodes: true}) // listing nodes checks the depth
	if err != nil {
		return nil, err
	}
	var matches []syntax.Match
	for captures := range tree.Matches() {
		if !slices.ContainsFunc(c.tests[captures[0].Pattern], func(t test) bool { return !t.holds(captures, content) }) {
			matches = append(matches, c.matchOf(captures))
		}
	}
	slices.SortStableFunc(matches, func(a, b syntax.Match) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End)) })
	return slices.CompactFunc(matches, func(a, b syntax.Match) bool {
		return a.Start == b.Start && a.End == b.End && slices.Equal(a.Captures, b.Captures)
	}), nil
}

// matchOf leaves out captures named with a leading underscore, which by custom serve only predicates.
func (c *compiled) matchOf(captures []sitter.Capture) syntax.Match {
	match := syntax.Match{Start: int(captures[0].Start)}
	for _, capture := range captures {
		match.Start, match.End = min(match.Start, int(capture.Start)), max(match.End, int(capture.End))
		if name := c.query.Names[capture.Name]; !strings.HasPrefix(name, "_") {
			match.Captures = append(match.Captures, syntax.Capture{Name: "@" + name, Start: int(capture.Start), End: int(capture.End)})
		}
	}
	return match
}
