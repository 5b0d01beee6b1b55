package e2e

import (
	"slices"
	"testing"

	"paddock/internal/testkit"
)

func TestDocsAskForTheGoThatGoModDoes(t *testing.T) {
	root := testkit.RepoRoot(t)
	want := submatches(`(?m)^go (\d+\.\d+(?:\.[1-9]\d*)?)`, testkit.Read(t, root, "go.mod"))
	for _, page := range []string{"README.md", "docs/install.md", "docs/development.md"} {
		if got := slices.Compact(submatches(`Go (\d+\.[\d.]+) or later`, testkit.Read(t, root, page))); !slices.Equal(got, want) {
			t.Errorf("%s asks for Go %v or later, and go.mod for %v", page, got, want)
		}
	}
}
