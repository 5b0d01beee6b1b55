// Package pattern matches and rewrites structural patterns: code with $X for one node and $$$XS for
// any number. It works on decoded bytes, and opens nothing.
//
// No grammar knows these metavariables, so Compile replaces them with placeholders and wraps the
// fragment in each of the language's Settings until it parses. Each such parse is a reading. A
// filter on the pattern's tokens rules most files out unparsed, and in valid Go most declarations. In
// the rest, a backtracking matcher compares each node with the readings, ignoring comments and separators.
//
// "make bench BENCH=SyntaxAgrees" checks that ast-grep 0.51.3 finds as many matches in every file, for
// call, statement and operator patterns on real Go, Python and TypeScript. Unlike ast-grep:
//
//   - In Go, a bare fmt.Errorf($$$A) or $A.$B($$$C) finds the calls; "return $A, nil" and "$A, $B := $C"
//     need lists of that length; "return $$$A" matches a bare return; and "$X = append($X, $$$R)"
//     matches where $X is a field.
//   - "return $A;" matches without the semicolon, and "if $C { $$$B }" with a comment before the brace.
//   - "import { $$$A } from $M" matches "import type" too.
//   - TypeScript's $A.$B and ($$$P) => $B, and Python's $A[$B], match types of that shape too.
//   - In a Rust macro, a variable takes a whole argument and not one token.
//   - Kotlin's "return $X" misses a few, such as "if (a) return e", which its older grammar misreads.
package pattern

import (
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/syntax"
)

// MaxSize is the length of the longest pattern.
const MaxSize = 8 << 10

// Pattern is a pattern compiled for one language. It is safe for concurrent use.
type Pattern struct {
	*dialect
	source string
	// readings are the ways to take the text, each one node or a run of statements.
	readings [][]*element
	filters  []filter
}

// Compile reads a pattern as code of the language. One that does not parse gives invalid_argument.
func Compile(language *syntax.Language, source string) (*Pattern, error) {
	if len(source) > MaxSize {
		return nil, fault.New(fault.TooLarge, "the pattern is over %d KiB", MaxSize>>10).WithHint("put $$$ in place of its long parts")
	}
	source = dedent(source)
	if source == "" {
		return nil, fault.New(fault.InvalidArgument, "the pattern is empty")
	}
	reader := newReader(dialectOf(language), source)
	readings := reader.readAll()
	if len(readings) == 0 {
		hint := "write whole code, such as a call, a statement or a definition, with $X for one node and $$$XS for several"
		if strings.HasPrefix(source, "(") && strings.Contains(source, ") @") {
			hint = "for a tree-sitter query, use ast_search with mode=query"
		}
		return nil, fault.New(fault.InvalidArgument, "the pattern does not parse as %s: %s at %s",
			language.Name, reader.problem.Message, syntax.PointAt(source, reader.problem.Offset)).WithHint("%s", hint)
	}
	if !slices.ContainsFunc(readings[0], func(e *element) bool { return !e.many }) {
		return nil, fault.New(fault.InvalidArgument, "$$$ alone matches anything").WithHint("put it inside code, as in f($$$ARGS)")
	}
	pattern := &Pattern{dialect: reader.dialect, source: source, readings: readings}
	for _, reading := range readings {
		pattern.filters = append(pattern.filters, newFilter(pattern.dialect, reading))
	}
	return pattern, nil
}

// Reading names the kinds of node that the pattern was taken for, as in "call_expression".
func (p *Pattern) Reading() string {
	var kinds []string
	for _, reading := range p.readings {
		switch root := reading[0]; {
		case len(reading) > 1:
			kinds = append(kinds, "consecutive statements")
		case root.isVariable:
			kinds = append(kinds, "any node")
		default:
			kinds = append(kinds, p.Grammar().Info(root.kind).Name)
		}
	}
	return strings.Join(slices.Compact(kinds), " or ")
}
