package index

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

func manyFiles(t testing.TB) *testkit.Repo {
	files := testkit.Files{"é " + strings.Repeat("long", 50): "x"}
	for i := range 200 {
		files[fmt.Sprintf("d%d/e%d/file%d", i%3, i%2, i)] = "x"
	}
	return testkit.NewRepo(t, files)
}

func TestEveryFormatListsAsGitDoes(t *testing.T) {
	git := manyFiles(t)
	repo, err := gitdir.Discover(git.Dir)
	testkit.Must(t, err)
	git.Git("config", "splitIndex.maxPercentChange", "100")
	var index *Index
	for i, command := range []string{
		"status", "add -N new", "update-index --index-version 4", "update-index --split-index", "add -A", "rm -rqf d1",
		"update-index --chmod=+x d0/e0/file0", "add --chmod=+x d2", "update-index --no-split-index", "commit -qam Next",
		"sparse-checkout set --sparse-index d0/e0",
	} {
		git.Write(testkit.Files{"new": fmt.Sprint(i)})
		git.Git(strings.Fields(command)...)
		index, err = Read(repo.Private(), index)
		testkit.Must(t, err)
		got := ""
		for _, entry := range index.Entries {
			got += fmt.Sprintf("%06o %s %d\t%s\x00", entry.Mode, entry.ID, entry.Stage, entry.Path)
		}
		if want := git.Git("ls-files", "-z", "--stage", "--sparse"); got != want {
			t.Fatalf("after %s:\n%q\nwant\n%q", command, got, want)
		}
		if i == 0 && index.trees["d1/e1"].String()+"\n" != git.Git("rev-parse", "HEAD:d1/e1") {
			t.Errorf("cached trees: %v", index.trees)
		}
	}
}

func FuzzDecode(f *testing.F) {
	git := testkit.NewRepo(f, testkit.Files{"a/b": "1", "a/c": "2", "d": "3"})
	var shared []byte
	for _, command := range []string{"status", "update-index --index-version 4", "update-index --split-index", "rm -q d"} {
		git.Git(strings.Fields(command)...)
		if halves, _ := filepath.Glob(filepath.Join(git.Dir, ".git", "sharedindex.*")); len(halves) > 0 {
			shared, _ = os.ReadFile(halves[0])
		}
		f.Add([]byte(testkit.Read(f, git.Dir, ".git/index")))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var index Index
		if index.decode(data, func(plumbing.Hash) ([]byte, error) { return shared, nil }) != nil {
			return
		}
		for _, entry := range index.Entries {
			if found := index.Find(entry.Path); found == nil || strings.Contains("/"+entry.Path+"/", "/../") {
				t.Errorf("accepted %q, found as %v", entry.Path, found)
			}
		}
	})
}
