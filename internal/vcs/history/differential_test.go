package history

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/testkit"
)

func logOf(t *testing.T, h *History, rev string, query LogQuery) (hashes []string) {
	t.Helper()
	var err error
	query.Range, err = h.ResolveRange(t.Context(), rev)
	testkit.Must(t, err)
	_, err = h.Log(t.Context(), query, func(commit Logged) (bool, error) {
		hashes = append(hashes, commit.ID.String())
		return true, nil
	})
	testkit.Must(t, err)
	return hashes
}

func checkLog(t *testing.T, repo *testkit.Repo, h *History, rev string, query LogQuery, options ...string) {
	t.Helper()
	args := slices.Concat([]string{"log", "--format=%H"}, options, []string{rev, "--"})
	if query.Follow {
		args, query.Visible = slices.Insert(args, 1, "--follow"), everything
	}
	if query.Path != "" {
		args = append(args, query.Path)
	}
	if got, want := logOf(t, h, rev, query), strings.Fields(repo.Git(args...)); !slices.Equal(got, want) {
		t.Errorf("git %s:\n got %.7s\nwant %.7s", strings.Join(args, " "), got, want)
	}
}

var blamedLine = regexp.MustCompile(`(?m)^([0-9a-f]{40}) \d+ \d+`)

// compareBlame counts a file's lines, and those that git gives to another commit.
func compareBlame(t *testing.T, repo *testkit.Repo, h *History, rev, path string) (lines, differing int) {
	t.Helper()
	want := blamedLine.FindAllStringSubmatch(repo.Git("blame", "--porcelain", rev, "--", path), -1)
	runs, _, err := h.Blame(t.Context(), BlameQuery{Commit: resolve(t, h, rev), Path: path, End: len(want), Visible: everything})
	testkit.Must(t, err)
	differing = len(want)
	for _, run := range runs {
		for line := run.Start; line < run.End; line++ {
			if run.Commit.String() == want[line][1] {
				differing--
			}
		}
	}
	return len(want), differing
}

func TestTangledHistoriesEqualGit(t *testing.T) {
	for _, seed := range []uint64{0, 1, 2, 3, 11, 38} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			skewed := seed%2 == 1
			repo := tangledRepo(t, seed, skewed)
			checkTangled(t, repo, skewed)
			if seed > 3 {
				return
			}
			// Two seeds get a single commit-graph and two a split chain. Each lacks the newest commits.
			layers, mode := []string{"b0~2 b1~2 b2"}, "--no-progress"
			if seed >= 2 {
				layers, mode = []string{"b0~12", "b1~6", "b0~2 b2"}, "--split=no-merge"
			}
			for _, tips := range layers {
				_, err := repo.Try(repo.Git(append([]string{"rev-parse"}, strings.Fields(tips)...)...), "commit-graph", "write", "--stdin-commits", mode)
				testkit.Must(t, err)
			}
			if h := checkTangled(t, repo, skewed); h.store.Epoch() == 0 {
				t.Error("the commit-graph was not loaded")
			}
		})
	}
}

func checkTangled(t *testing.T, repo *testkit.Repo, skewed bool) *History {
	h := open(t, repo.Dir)
	for _, rev := range []string{"b0", "b1..b2", "b3~6..b0", "b2~3...b1"} {
		for _, path := range []string{"", "a", "a/b/f1", "f2", "absent"} {
			checkLog(t, repo, h, rev, LogQuery{Path: path})
		}
	}
	since := time.Unix(1_700_000_000+60*86400, 0)
	checkLog(t, repo, h, "b0", LogQuery{Since: since}, "--since="+since.UTC().Format(time.RFC3339))
	checkLog(t, repo, h, "b1", LogQuery{Path: "c", Author: regexp.MustCompile("Dev1 <d@"), Grep: regexp.MustCompile(`step .*[1-5]`)}, "--author=Dev1 <d@", "--grep=step .*[1-5]")
	for _, path := range strings.Fields(repo.Git("ls-tree", "-r", "--name-only", "b0")) {
		checkLog(t, repo, h, "b0", LogQuery{Path: path, Follow: true})
		if lines, differing := compareBlame(t, repo, h, "b0", path); differing > 0 {
			t.Errorf("blame of %s differs on %d of %d lines", path, differing, lines)
		}
	}
	for i := range 8 {
		checkFork(t, repo, h, fmt.Sprintf("b%d~%d", i%branchCount, i), fmt.Sprintf("b%d~%d", (i+1)%branchCount, i/2), !skewed)
	}
	return h
}

func checkFork(t *testing.T, repo *testkit.Repo, h *History, left, right string, counts bool) {
	t.Helper()
	a, b := resolve(t, h, left), resolve(t, h, right)
	fork, err := h.Fork(t.Context(), a, b)
	testkit.Must(t, err)
	if got, want := fmt.Sprint(fork.Bases), fmt.Sprint(strings.Fields(repo.Git("merge-base", "--all", left, right))); got != want {
		t.Errorf("merge bases of %s and %s: got %s, want %s", left, right, got, want)
	}
	ahead, behind, err := h.AheadBehind(t.Context(), a, b)
	testkit.Must(t, err)
	// Where clocks run backwards git's own counts depend on how it is asked.
	if got, want := fmt.Sprintf("%d\t%d\n", ahead, behind), repo.Git("rev-list", "--left-right", "--count", left+"..."+right); counts && got != want {
		t.Errorf("%s...%s: got %q, want %q", left, right, got, want)
	}
}

// TestRealRepository takes minutes, so it runs only on a repository that PADDOCK_HISTORY_REPO names.
func TestRealRepository(t *testing.T) {
	dir := os.Getenv("PADDOCK_HISTORY_REPO")
	if dir == "" {
		t.Skip("set PADDOCK_HISTORY_REPO to a clone with a long history")
	}
	repo, h := testkit.OpenRepo(t, dir), open(t, dir)
	const samples = 40
	paths := strings.Split(repo.Git("ls-tree", "-r", "-z", "--name-only", "HEAD"), "\x00")
	var lines, differing int
	for i := range samples {
		path := paths[i*(len(paths)-1)/samples]
		checkLog(t, repo, h, "HEAD", LogQuery{Path: path})
		checkLog(t, repo, h, "HEAD~100..HEAD", LogQuery{Path: strings.Split(path, "/")[0]})
		checkLog(t, repo, h, "HEAD", LogQuery{Path: path, Follow: true})
		if found, _ := h.store.Lookup(must(h.node(resolve(t, h, "HEAD"))).Tree, path); found.Mode != filemode.Submodule {
			n, wrong := compareBlame(t, repo, h, "HEAD", path)
			lines, differing = lines+n, differing+wrong
		}
	}
	t.Logf("blame differs from git's on %d of %d lines in %d files", differing, lines, samples)
	if differing*200 > lines {
		t.Error("that is more than 0.5%")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
