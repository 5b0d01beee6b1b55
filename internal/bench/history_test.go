//go:build bench

package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"paddock/internal/testkit"
	"paddock/internal/tools/review"
)

// realHistory is the clone that PADDOCK_HISTORY_REPO names, or else Paddock's own.
func realHistory(t *testing.T) (repo *testkit.Repo, label string) {
	repo = testkit.OpenRepo(t, cmp.Or(os.Getenv("PADDOCK_HISTORY_REPO"), testkit.RepoRoot(t)))
	if _, err := repo.Try("", "rev-parse", "--verify", "HEAD~7"); err != nil {
		t.Skip("skipped: set PADDOCK_HISTORY_REPO to a clone with a long history")
	}
	return repo, strings.TrimSpace(repo.Git("rev-list", "--count", "HEAD")) + " commits"
}

// filesByChanges lists the Go files of HEAD, the most often changed first.
func filesByChanges(repo *testkit.Repo) []string {
	changes := map[string]int{}
	for name := range strings.Lines(repo.Git("log", "--format=", "--name-only", "--no-renames")) {
		changes[strings.TrimSpace(name)]++
	}
	present := strings.Split(repo.Git("ls-tree", "-r", "--name-only", "HEAD"), "\n")
	maps.DeleteFunc(changes, func(name string, _ int) bool { return path.Ext(name) != ".go" || !slices.Contains(present, name) })
	return slices.SortedFunc(maps.Keys(changes), func(a, b string) int { return cmp.Or(changes[b]-changes[a], cmp.Compare(a, b)) })
}

func TestHistory(t *testing.T) {
	repo, label := realHistory(t)
	files := filesByChanges(repo)
	historyRows(t, repo, label, files)
	// git gc writes a commit-graph by default, and git itself is faster with one.
	clone := testkit.OpenRepo(t, testkit.TempDir(t))
	clone.Git("clone", "-q", repo.Dir, ".")
	clone.Git("commit-graph", "write", "--reachable")
	historyRows(t, clone, label+" with a commit-graph", files)
}

func historyRows(t *testing.T, repo *testkit.Repo, label string, files []string) {
	busiest, typical := files[0], files[len(files)/2]
	t.Logf("the busiest file is %s, the typical one %s", busiest, typical)
	resident := testkit.Serve(t, repo.Dir)
	row := func(name, tool string, args testkit.Args, hashes *regexp.Regexp, git ...string) {
		args["max_bytes"] = 1 << 20
		var ours, theirs string
		all := medians(7, func() time.Duration {
			fresh := testkit.Serve(t, repo.Dir)
			defer fresh.Close()
			return timed(func() { ours = fresh.OK(tool, args) })()
		}, timed(func() { resident.OK(tool, args) }), timed(func() { theirs = repo.Git(git...) }))
		got, want := hashes.FindAllString(ours, -1), hashes.FindAllString(theirs, -1)
		got, want = slices.Compact(got), slices.Compact(want)
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: the commits differ from git's:\n got %s\nwant %s", name, got, want)
		}
		reportRatio(t, name+", "+label+", first call", all[0], "git", all[2], 2)
		reportRatio(t, name+", "+label+", repeated", all[1], "git", all[2], 0.5)
	}
	hashes := regexp.MustCompile(`(?m)^[0-9a-f]{7}`)
	for _, subject := range [][2]string{{"the busiest file", busiest}, {"a typical file", typical}, {"a folder", path.Dir(busiest)}} {
		row("log of "+subject[0], "vcs_log", testkit.Args{"path": subject[1], "limit": 100_000}, hashes, "log", "--format=%h %as %an %s", "--", subject[1])
	}
	row("log of the busiest file across renames", "vcs_log", testkit.Args{"path": busiest, "follow": true, "limit": 100_000}, hashes,
		"log", "--follow", "--format=%h %as %an %s", "--", busiest)
	for _, subject := range [][2]string{{"the busiest file", busiest}, {"a typical file", typical}} {
		row("blame of "+subject[0], "vcs_blame", testkit.Args{"path": subject[1], "rev": "HEAD"}, hashes, "blame", "--root", "HEAD", "--", subject[1])
	}
	reportMemory(t, "peak memory over those logs and blames, "+label, peakMB(t, resident.PID()), "", 0, 200)
}

// mergedBranches gives the latest ten branches of 5 to 10 commits that were merged and changed Go
// code, as BASE...HEAD. A history without any gives its last seven commits.
func mergedBranches(repo *testkit.Repo) (branches []string) {
	for merge := range strings.FieldsSeq(repo.Git("rev-list", "--merges", "--first-parent", "--abbrev-commit", "HEAD")) {
		branch, commits := merge+"^1..."+merge+"^2", len(strings.Fields(repo.Git("rev-list", merge+"^1.."+merge+"^2")))
		if commits >= 5 && commits <= 10 && repo.Git("diff", "--name-only", branch, "--", "*.go") != "" {
			branches = append(branches, branch)
			if len(branches) == 10 {
				break
			}
		}
	}
	if len(branches) == 0 {
		return []string{"HEAD~7...HEAD"}
	}
	return branches
}

type wholeReview struct {
	review.Report
	text string
}

// reviewOf needs a client with structured replies.
func reviewOf(t *testing.T, client *testkit.Client, branch string) wholeReview {
	result := client.CallResult("vcs_review", testkit.Args{"base": branch, "max_bytes": 1 << 20})
	reviewed := wholeReview{text: result.Text()}
	if err := json.Unmarshal(result.Structured, &reviewed.Report); err != nil || reviewed.Cut != "" {
		t.Fatalf("%s is no whole review: %v\n%.500s", branch, err, result.Text())
	}
	return reviewed
}

// soughtSymbols gives the bare names whose users a review looked for.
func soughtSymbols(reviewed wholeReview) []string {
	symbols := slices.Clone(reviewed.Unused)
	for _, users := range reviewed.Users {
		symbols = append(symbols, users.Symbol)
	}
	for i, symbol := range symbols {
		symbols[i] = symbol[strings.LastIndexByte(symbol, '.')+1:]
	}
	return symbols
}

// TestHistoryReview counts the bytes that a reviewer reads. The shell is told which symbols changed,
// and greps for them in Go files only.
func TestHistoryReview(t *testing.T) {
	repo, _ := realHistory(t)
	client := testkit.Serve(t, repo.Dir, "--structured")
	var ours, changes, callers, smaller int
	var times []time.Duration
	branches := mergedBranches(repo)
	for _, branch := range branches {
		var reviewed wholeReview
		times = append(times, timed(func() { reviewed = reviewOf(t, client, branch) })())
		base, head, _ := strings.Cut(branch, "...")
		shown := len(repo.Git("log", "--format=%h %s%n%b", base+".."+head) + repo.Git("diff", "--stat", "--patch", branch))
		symbols := soughtSymbols(reviewed)
		grepped := ""
		if len(symbols) > 0 {
			grepped = runPeer(t, repo.Dir, "git", "grep", "-nwE", "--heading", strings.Join(symbols, "|"), head, "--", "*.go")
		}
		t.Logf("%s: %d bytes; the shell %d for the changes and %d for the callers", branch, len(reviewed.text), shown, len(grepped))
		ours, changes, callers = ours+len(reviewed.text), changes+shown, callers+len(grepped)
		if len(reviewed.text) < shown+len(grepped) {
			smaller++
		}
	}
	measure := fmt.Sprintf("whole reviews of branches (%d)", len(branches))
	kilobytes := func(n int) string { return fmt.Sprintf("%.1f KB", float64(n)/1000) }
	ratio := func(peer int) string { return fmt.Sprintf("%.2fx", float64(ours)/float64(peer)) }
	report(t, fmt.Sprintf("%s, smaller on %d", measure, smaller), kilobytes(ours), "git log, diff and grep "+kilobytes(changes+callers), ratio(changes+callers), "< 1x", ours < changes+callers)
	report(t, measure+", against a shell that finds no callers", kilobytes(ours), "git log and diff "+kilobytes(changes), ratio(changes), "", false)
	slices.Sort(times)
	report(t, "one review, median", millis(times[len(times)/2]), "", "", "", false)
	reportMemory(t, "peak memory over those reviews", peakMB(t, client.PID()), "", 0, 200)
}
