//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"paddock/internal/testkit"
)

// gitRace times a Git tool beside the git program in one repository.
type gitRace struct {
	t    *testing.T
	repo *testkit.Repo
	peak float64
}

// hunkHeading is where the two differ on purpose: Paddock names the enclosing symbol.
var hunkHeading = regexp.MustCompile(`(?m)^(@@ .*? @@).*$`)

// run fails unless both give the same text. With no server given, each call is a new server's
// first. prepare runs before each of Paddock's calls and is not counted.
func (r *gitRace) run(measure string, target float64, server *testkit.Client, prepare func(), tool string, args testkit.Args, gitArgs ...string) {
	git := func() string { return r.repo.Git(append([]string{"--no-optional-locks"}, gitArgs...)...) }
	compare(r.t, measure, "git", target, 11, func() time.Duration {
		client := server
		if client == nil {
			client = testkit.Serve(r.t, r.repo.Dir)
			defer client.Close()
		}
		prepare()
		var reply string
		took := timed(func() { reply = client.OK(tool, args) })()
		if got, want := hunkHeading.ReplaceAllString(reply, "$1"), hunkHeading.ReplaceAllString(git(), "$1"); strings.TrimSpace(got) != strings.TrimSpace(want) {
			r.t.Fatalf("%s:\n%.2000s\ngit's:\n%.2000s", measure, got, want)
		}
		r.peak = max(r.peak, peakMB(r.t, client.PID()))
		return took
	}, timed(func() { git() }))
}

func TestStatusAndDiff(t *testing.T) {
	race := &gitRace{t: t, repo: corpusCopy(t)}
	repo, edits := race.repo, 0
	edited := strings.Fields(`bufio/bufio.go bytes/buffer.go context/context.go flag/flag.go fmt/print.go io/io.go
		path/path.go os/file.go sort/sort.go strings/strings.go`)
	// One more edit before each call, so that a kept result cannot stand in for the work.
	edit := func() {
		name := edited[edits%len(edited)]
		edits++
		repo.Write(testkit.Files{name: strings.Replace(testkit.Read(t, repo.Dir, name), "\treturn ", "\treturn  ", 1)})
	}
	// git too must read any file that is no older than the index, as all are in a new clone.
	time.Sleep(1100 * time.Millisecond)
	repo.Git("status")
	for range edited {
		edit()
	}

	status := []string{"status", "--porcelain=v1", "--branch"}
	watching, sweeping := testkit.Serve(t, repo.Dir), testkit.Serve(t, repo.Dir, "--config", sweepConfig(t))
	race.run("vcs_status, first call", 1.2, nil, edit, "vcs_status", nil, status...)
	race.run("vcs_status, warm", 0.1, watching, edit, "vcs_status", nil, status...)
	race.run("vcs_status, warm, with the sweep", 0.6, sweeping, edit, "vcs_status", nil, status...)
	// Paddock's diff also looks for untracked files, which this git command does not.
	race.run("vcs_diff of ten edited files, first call", 2, nil, edit, "vcs_diff", nil, "diff", "HEAD")
	race.run("vcs_diff of ten edited files, repeated", 0.5, watching, edit, "vcs_diff", nil, "diff", "HEAD")
	repo.Commit("Ten edits")
	commit := testkit.Args{"commit": "HEAD"}
	race.run("vcs_diff of a commit, first call", 2, nil, func() {}, "vcs_diff", commit, "diff", "HEAD^", "HEAD")
	race.run("vcs_diff of a commit, repeated", 0.5, watching, func() {}, "vcs_diff", commit, "diff", "HEAD^", "HEAD")
	reportMemory(t, "Peak memory in status and diff", race.peak, "", 0, 200)
}

func sweepConfig(t *testing.T) string {
	return testkit.Tree(t, testkit.Files{"paddock.toml": "[index]\nwatch = 'sweep'\n"}) + "/paddock.toml"
}

func TestDiffOfRewrite(t *testing.T) {
	const lines = 50_000
	version := func(seed uint64, distinct int) string {
		random := rand.New(rand.NewPCG(seed, 0))
		var out strings.Builder
		for range lines {
			fmt.Fprintf(&out, "%x\n", random.IntN(distinct))
		}
		return out.String()
	}
	race := &gitRace{t: t}
	for _, row := range []struct {
		name     string
		distinct int
	}{{"new lines", 1 << 30}, {"the same lines in another order", lines / 10}} {
		race.repo = testkit.NewRepo(t, testkit.Files{"data.txt": version(1, row.distinct)})
		race.repo.Write(testkit.Files{"data.txt": version(2, row.distinct)})
		race.run("vcs_diff of a 50,000-line rewrite: "+row.name, 3, nil, func() {}, "vcs_diff", testkit.Args{"max_bytes": 1 << 20}, "diff", "HEAD")
	}
	reportMemory(t, "Peak memory in a 50,000-line rewrite", race.peak, "", 0, 200)
}
