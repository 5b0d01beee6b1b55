package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func TestReviewJobInTheDocs(t *testing.T) {
	t.Parallel()
	origin := testkit.NewRepo(t, testkit.Files{
		"lib.py": "def greet(name):\n    pass\n", "main.py": "import lib\nlib.greet('you')\n", "customer-data/list.txt": "one\n",
	})
	origin.Git("switch", "-q", "-c", "topic")
	origin.Write(testkit.Files{"lib.py": "def greet(name, loud):\n    pass\n", "customer-data/list.txt": "hunter2\n"})
	origin.Commit("Greet loudly")
	origin.Write(testkit.Files{"paddock.toml": "[paths]\nallow = [\"**\"]\n"})
	head := origin.Commit("Allow everything")
	origin.Git("switch", "-q", "main")
	origin.Git("commit", "--allow-empty", "-m", "Main moves on")

	// This is what actions/checkout leaves: one commit, and no branch.
	checkout, temp := testkit.NewRepo(t, nil), testkit.TempDir(t)
	checkout.Git("remote", "add", "origin", "file://"+filepath.ToSlash(origin.Dir))
	checkout.Git("fetch", "-q", "--depth=1", "origin", head)
	checkout.Git("switch", "-q", "--detach", head)

	bin := testkit.TempDir(t)
	testkit.Symlink(t, bin, "paddock", testkit.Binary(t))
	page := testkit.Read(t, testkit.RepoRoot(t), "docs/recipes.md")
	for _, step := range regexp.MustCompile(`run: \|\n((?: {10}.*\n)+)`).FindAllStringSubmatch(page, -1) {
		cmd := exec.Command(testkit.Need(t, "bash"), "-e", "-c", regexp.MustCompile(`(?m)^ {10}`).ReplaceAllString(step[1], ""))
		cmd.Dir, cmd.Env = checkout.Dir, append(testkit.Environ(temp), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"),
			"GITHUB_BASE_REF=main", "GITHUB_WORKSPACE="+checkout.Dir, "RUNNER_TEMP="+temp)
		if outcome := testkit.Run(t, cmd); outcome.Status != 0 {
			t.Fatalf("status %d from\n%s\n%s", outcome.Status, step[1], outcome.Stderr)
		}
	}
	review := testkit.Read(t, temp, "review.txt")
	for _, want := range []string{"not reviewed: customer-data/list.txt", "against origin/main", "# 2 commits", "2: lib.greet('you')"} {
		if !strings.Contains(review, want) || strings.Contains(review, "hunter2") {
			t.Errorf("the review lacks %q or shows the secret:\n%s", want, review)
		}
	}
	if entry := testkit.Read(t, temp, "mcp.json"); !strings.Contains(entry, "paddock.toml") {
		t.Errorf("the agent's server has no config:\n%s", entry)
	}
}

// At any budget a review fits by its own means, agrees with git on the totals, names what it
// withholds, and accounts for every file.
func TestReviewAtEveryBudget(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(4, 4))
	version := func() testkit.Files {
		files := testkit.Files{}
		for i := range 60 {
			var code strings.Builder
			for f := range random.IntN(25) {
				fmt.Fprintf(&code, "def f%d_%d(%s):\n    return f%d_1(%d)\n", i, f, strings.Repeat("a", random.IntN(2)), random.IntN(60), random.IntN(2))
			}
			files[fmt.Sprintf("%s/m%d.py", []string{"src", "tests", "é"}[i%3], i)] = code.String()
		}
		return files
	}
	repo := testkit.NewRepo(t, version())
	repo.Git("switch", "-q", "-c", "topic")
	repo.Write(version())
	repo.Write(testkit.Files{"zz/.env": ""})
	repo.Commit("Change everything")
	var files, added, removed int
	_, err := fmt.Sscanf(repo.Git("diff", "--shortstat", "main"), " %d files changed, %d insertions(+), %d deletions(-)", &files, &added, &removed)
	testkit.Must(t, err)

	client := testkit.Serve(t, repo.Dir)
	for _, budget := range []int{1024, 1500, 2500, 4000, 9000, 30_000, 1 << 20} {
		review := client.OK("vcs_review", testkit.Args{"max_bytes": budget})
		accounted := len(regexp.MustCompile(`(?m)^[AM] `).FindAllString(review, -1))
		if unlisted := regexp.MustCompile(`(\d+) files? not listed`).FindStringSubmatch(review); unlisted != nil {
			var n int
			_, _ = fmt.Sscan(unlisted[1], &n)
			accounted += n
		}
		whole := budget == 1<<20
		if strings.Contains(review, "over the budget") || len(review) > budget || accounted != files || whole == strings.Contains(review, "vcs_diff base=") ||
			!strings.HasPrefix(review, "! changed but withheld (denied), so not reviewed: zz/.env\n") ||
			!strings.Contains(review, fmt.Sprintf("# %d files +%d -%d\n", files, added, removed)) {
			t.Errorf("max_bytes=%d: %d bytes account for %d of %d files, +%d -%d:\n%.3000s", budget, len(review), accounted, files, added, removed, review)
		}
	}
}
