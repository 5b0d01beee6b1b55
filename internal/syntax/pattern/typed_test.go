//go:build cgo

package pattern

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"paddock/internal/syntax"
	"paddock/internal/syntax/sitter"
	"paddock/internal/testkit"
)

var (
	wholeCode = regexp.MustCompile(`(expression|statement|call|invocation|operator|assignment|command|declaration|definition|item)$`)
	// These are told from other code only by what is round them.
	needsContext = regexp.MustCompile(`^(empty_statement|accessor_|constructor_(deleg|invoc)|directly_|use_declaration|protocol_|jsx_|enum_assign|field_definition|unary_)|parameter_`)
)

// Code copied from a file finds its own place, and still does with a variable for its last name.
func TestCodeFindsItself(t *testing.T) {
	paths, _ := filepath.Glob("../testdata/outline/*")
	for _, path := range paths {
		language := syntax.ForPath(filepath.ToSlash(path))
		if language == nil {
			continue
		}
		t.Run(language.Name, func(t *testing.T) {
			content, err := os.ReadFile(path)
			testkit.Must(t, err)
			tree, err := language.Parse(content, sitter.Request{Nodes: true})
			testkit.Must(t, err)
			file, tried := parsed{dialectOf(language), content, tree.Nodes}, map[sitter.Kind]bool{}
			for i, node := range tree.Nodes {
				kind := language.Grammar().Info(node.Kind)
				if tried[node.Kind] || !kind.Named || !wholeCode.MatchString(kind.Name) || needsContext.MatchString(kind.Name) || tree.Nodes.IsLeaf(uint32(i)) {
					continue
				}
				tried[node.Kind] = true
				whole := file.whole(uint32(i))
				for _, source := range file.patternsFor(whole) {
					pattern, err := Compile(language, source)
					if err != nil {
						t.Errorf("%s %q: %v", kind.Name, source, err)
						continue
					}
					matches, _ := pattern.Find(t.Context(), content)
					if !pattern.MayMatch(content) || !slices.ContainsFunc(matches, func(m syntax.Match) bool { return m.Start >= whole.start && m.End <= whole.end }) {
						t.Errorf("%s %q, read as %s, is not found", kind.Name, source, pattern.Reading())
					}
				}
			}
		})
	}
}

func (p *parsed) patternsFor(code part) []string {
	quote := func(start, end int) string { return string(p.content[start:end]) }
	indent := string(syntax.Indent(p.content, code.start))
	sources := []string{indent + quote(code.start, code.end)}
	for _, node := range slices.Backward(p.nodes[code.node:p.nodes[code.node].Next]) {
		if strings.HasSuffix(p.Grammar().Info(node.Kind).Name, "identifier") {
			return append(sources, indent+quote(code.start, int(node.Start))+"$X"+quote(int(node.End), code.end))
		}
	}
	return sources
}
