// Package searchtools holds the search tool. It compiles the pattern, lets the search engine find
// matching lines in path order, and puts them on a hits.Page until that is full. A ranked search
// puts whole files on the page instead, best first.
package searchtools

import (
	"paddock/internal/registry"
	"paddock/internal/search"
)

// Tools gives the family.
func Tools(index *search.Engine) []*registry.Tool { return []*registry.Tool{searchTool(index)} }
