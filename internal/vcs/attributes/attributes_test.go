package attributes

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/testkit"
	"paddock/internal/workspace/gitdir"
)

func rulesOf(t *testing.T, git *testkit.Repo) (*Rules, *gitdir.Config) {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir()) // hides the attributes of whoever runs the test
	repo, err := gitdir.Discover(git.Dir)
	testkit.Must(t, err)
	user, info := repo.Attributes()
	return New(user, info, false, func(path string) []byte {
		content, _ := os.ReadFile(filepath.Join(git.Dir, path))
		return content
	}), repo.Config()
}

func TestAttributesAgreeWithGit(t *testing.T) {
	git := testkit.NewRepo(t, nil)
	git.Write(testkit.Files{
		".gitattributes": "\xEF\xBB\xBF* text=auto\r\n[attr]made -diff lang=go\n*.png binary\n/top made\n\"with space\" eol=crlf\n" +
			"docs/** lang=md\n# a comment\nsub/ -text\n!x -text\n*.gen made diff\n",
		"sub/.gitattributes":   "*.png !text diff\ndeep/*.c -binary lang=c\n[attr]local lang=no\ntop local",
		".git/info/attributes": "forced.png text\n",
	})
	rules, _ := rulesOf(t, git)
	names := []string{"text", "diff", "eol", "lang", "binary"}
	for _, path := range []string{"x", "a.png", "top", "sub/top", "with space", "docs/a/b", "sub/a.png", "sub/deep/a.c", "sub/deep/er/a.c", "sub/forced.png", "a.gen"} {
		got := ""
		for _, name := range names {
			value := rules.Of(path)[name]
			if word, special := map[string]string{On: "set", Off: "unset", "": "unspecified"}[value]; special {
				value = word
			}
			got += fmt.Sprintf("%s: %s: %s\n", path, name, value)
		}
		if want := git.Git(append(append([]string{"check-attr"}, names...), "--", path)...); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestConversionAgreesWithGit(t *testing.T) {
	git := testkit.NewRepo(t, nil)
	files, lines := testkit.Files{}, ""
	for i, setting := range []string{"", "text", "-text", "text=auto", "eol=crlf", "text=auto eol=lf", "crlf=input", "binary", "ident"} {
		lines += fmt.Sprintf("%d-* %s\n", i, setting)
		for j, content := range []string{"a\r\nb\n", "a\rb\r\n", "\x00\r\n", "\x01\r\n", "a\r\n\x1a", "$Id: 12 $ $Id$ $Id:\n$"} {
			files[fmt.Sprintf("%d-%d", i, j)] = content
		}
	}
	files["wide"] = "\xFF\xFEa\x00\r\x00\n\x00"
	git.Write(files)
	git.Write(testkit.Files{".gitattributes": lines + "wide working-tree-encoding=UTF-16 text\n"})
	var paths []string
	for path := range files {
		paths = append(paths, path)
	}
	unstaged := func() []byte { return nil }
	for _, autocrlf := range []string{"false", "true", "input"} {
		git.Git("config", "core.autocrlf", autocrlf)
		rules, config := rulesOf(t, git)
		for i, want := range strings.Fields(git.Git(append([]string{"hash-object"}, paths...)...)) {
			stored := rules.Of(paths[i]).Conversion(config, unstaged).Apply([]byte(files[paths[i]]), unstaged)
			if plumbing.ComputeHash(plumbing.BlobObject, stored).String() != want {
				t.Errorf("autocrlf=%s: %s (%q) became %q", autocrlf, paths[i], files[paths[i]], stored)
			}
		}
	}
}
