package syntax

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"

	"paddock/internal/syntax/sitter"
	"paddock/internal/text"
)

// A query file marks each definition with a Kind (@function, or @function.declared), and in it:
//
//	@name        its name, or
//	@declarator  a C declarator, whose first name is its name
//	@scope       the type that it belongs to, when it stands outside that type
//	@head        all of its signature, where that does not end as a function's does
//
// A capture that is repeated stands for the whole stretch. Those that start with "_" only serve the
// predicate #any-of?.
//
// Patterns of their own mark @doc comments, each @decorator, and each @wrap: a node such as an
// export that belongs to the one definition in it. Of two patterns for one name, the first wins.
//
//go:embed queries/*.scm
var queryFiles embed.FS

// outlineDepth keeps the query out of the deep insides of expressions, where most nodes are.
const outlineDepth = 32

type outlineQuery struct {
	query *sitter.Query
	// roles is indexed as query.Names is.
	roles      []role
	directives []string
}

// accepts evaluates a match's predicates, which are all #any-of?.
func (q *outlineQuery) accepts(match []sitter.Capture, content []byte) bool {
	for _, predicate := range q.query.Patterns[match[0].Pattern].Predicates {
		for _, capture := range match {
			isText := func(arg sitter.Argument) bool { return arg.Text == string(content[capture.Start:capture.End]) }
			if capture.Name == predicate.Args[0].Capture && !slices.ContainsFunc(predicate.Args[1:], isText) {
				return false
			}
		}
	}
	return true
}

type role struct {
	name     string
	isKind   bool
	declared bool
}

func (l *Language) compileOutlineQuery() (*outlineQuery, error) {
	var source strings.Builder
	for name := range strings.FieldsSeq(l.queries) {
		file, err := queryFiles.ReadFile("queries/" + name + ".scm")
		if err != nil {
			return nil, err
		}
		source.Write(file)
	}
	query, err := l.Grammar().Compile(source.String())
	if err != nil {
		return nil, fmt.Errorf("the outline query for %s: %w", l.Name, err)
	}
	compiled := &outlineQuery{query: query, directives: l.directives}
	for _, capture := range query.Names {
		name, declared := strings.CutSuffix(capture, ".declared")
		compiled.roles = append(compiled.roles, role{name, slices.Contains(Kinds(), Kind(name)), declared})
	}
	return compiled, nil
}

type span struct{ start, end int }

// through stretches s to the end of next, or gives next if s is unset.
func (s span) through(next span) span {
	if s.end == 0 {
		return next
	}
	return span{s.start, next.end}
}

// definition is one match of a definition's pattern.
type definition struct {
	span
	role              role
	name, scope, head span
	pattern           uint16
}

// preface is a comment or a decorator.
type preface struct {
	span
	isDecorator bool
}

// marks is what the query found in one file, each list in source order.
type marks struct {
	definitions []definition
	prefaces    []preface
	// wraps gives the starts of the wrappers that end at an offset, before any semicolon.
	wraps map[int][]int
}

func (q *outlineQuery) marksOf(tree *sitter.Tree, content []byte) *marks {
	found := &marks{wraps: map[int][]int{}}
	for match := range tree.Matches() {
		if !q.accepts(match, content) {
			continue
		}
		def := definition{pattern: match[0].Pattern}
		for _, capture := range match {
			at := span{int(capture.Start), trimEnd(content, int(capture.Start), int(capture.End), "")}
			switch role := q.roles[capture.Name]; role.name {
			case "name":
				def.name = def.name.through(at)
			case "scope":
				def.scope = def.scope.through(at)
			case "head":
				def.head = at
			case "declarator":
				def.scope, def.name = declaredName(content, at)
			case "doc", "decorator":
				isDirective := q.directives != nil && hasAnyPrefix(string(text.Clip(content[at.start:at.end], 16)), q.directives...)
				found.prefaces = append(found.prefaces, preface{at, role.name == "decorator" || isDirective})
			case "wrap":
				end := trimEnd(content, at.start, at.end, ";")
				found.wraps[end] = append(found.wraps[end], at.start)
			default:
				if role.isKind {
					def.span, def.role = at, role
				}
			}
		}
		if def.role.isKind && def.name.end > def.name.start {
			found.definitions = append(found.definitions, def)
		}
	}
	slices.SortFunc(found.prefaces, func(a, b preface) int { return cmp.Compare(a.start, b.start) })
	found.prefaces = outermost(found.prefaces)
	slices.SortFunc(found.definitions, func(a, b definition) int {
		return cmp.Or(cmp.Compare(a.name.start, b.name.start), cmp.Compare(a.pattern, b.pattern))
	})
	found.definitions = slices.CompactFunc(found.definitions, func(a, b definition) bool { return a.name == b.name })
	slices.SortStableFunc(found.definitions, func(a, b definition) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end))
	})
	return found
}

// outermost drops the comments and decorators that lie inside a decorator.
func outermost(sorted []preface) []preface {
	kept := sorted[:0]
	for _, next := range sorted {
		if len(kept) == 0 || next.start >= kept[len(kept)-1].end {
			kept = append(kept, next)
		}
	}
	return kept
}
