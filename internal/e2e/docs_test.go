package e2e

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func submatches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// A guarantee that names a test is only worth as much as that test's being there.
func TestDocsCiteWhatExists(t *testing.T) {
	root := testkit.RepoRoot(t)
	tree := os.DirFS(root)
	var tests []string
	testkit.Must(t, fs.WalkDir(tree, "internal", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, "_test.go") {
			tests = append(tests, submatches(`(?m)^func (Test\w+)`, testkit.Read(t, root, name))...)
		}
		return err
	}))
	pages, err := fs.Glob(tree, "docs/*.md")
	testkit.Must(t, err)
	readme := testkit.Read(t, root, "README.md")
	for _, page := range pages {
		if !strings.Contains(readme, "("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
	for _, page := range append(pages, "README.md", "SECURITY.md") {
		text := testkit.Read(t, root, page)
		for _, name := range submatches("`(Test[A-Z]\\w+)`", text) {
			if !slices.Contains(tests, name) {
				t.Errorf("%s cites %s, which is no test", page, name)
			}
		}
		for _, name := range submatches("`(\\w+/\\w+)`", strings.Join(submatches("scenarios? ((?:`\\w+/\\w+`(?:, )?)+)", text), "")) {
			if _, err := fs.Stat(tree, "testdata/scenarios/"+name+".txtar"); err != nil {
				t.Errorf("%s cites %s, which is no scenario", page, name)
			}
		}
		for _, link := range submatches(`\]\(([\w./-]+\.md(?:#[\w-]+)?|#[\w-]+)\)`, text) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			isAnchor := func(heading string) bool {
				return strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == anchor
			}
			if headings := submatches(`(?m)^#+ (.*)`, testkit.Read(t, root, target)); anchor != "" && !slices.ContainsFunc(headings, isAnchor) {
				t.Errorf("%s links to %s, which is no heading", page, link)
			}
		}
	}
}

func TestDocsMapEveryPackage(t *testing.T) {
	t.Parallel()
	page := testkit.Read(t, testkit.RepoRoot(t), "docs/architecture.md")
	missing := map[string]bool{}
	for _, file := range productFiles(t) {
		if name, inside := strings.CutPrefix(path.Dir(file.name), "internal/"); inside && !strings.Contains(page, "- `"+name+"`: ") {
			missing[name] = true
		}
	}
	if len(missing) > 0 {
		t.Errorf("the map in docs/architecture.md lacks %v", slices.Sorted(maps.Keys(missing)))
	}
}
