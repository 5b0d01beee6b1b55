// Package asttools holds the ast_ tools, which match, outline and rewrite code by its syntax tree.
// Parsing is the cost, so the search index first rules out files that lack the pattern's words. The
// rest are parsed in parallel, and their results are taken in path order.
package asttools

import (
	"context"
	"fmt"

	"paddock/internal/registry"
	"paddock/internal/search"
	"paddock/internal/syntax"
	"paddock/internal/tools/capability"
)

// Tools gives the family.
func Tools(index *search.Engine) []*registry.Tool {
	return []*registry.Tool{astSearchTool(index), astSymbolsTool(index), astRewriteTool(index)}
}

// Probe reports whether this binary has grammars.
func Probe(context.Context, *registry.Call) []capability.Report {
	if count := len(syntax.Languages()); count > 0 {
		return []capability.Report{{Name: "syntax", Available: true, Detail: fmt.Sprintf("%d languages", count)}}
	}
	return []capability.Report{{Name: "syntax", Detail: "this binary was built without cgo"}}
}
