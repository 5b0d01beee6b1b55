package gittools_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func numbered(count, changeEvery int) string {
	var out strings.Builder
	for i := range count {
		if changeEvery > 0 && i%changeEvery == 0 {
			out.WriteString("changed\n")
		}
		fmt.Fprintf(&out, "line %d\n", i)
	}
	return out.String()
}

// Following the calls that the closing lines name must yield the whole change, one patch at a time.
func TestDiffPagesEachApply(t *testing.T) {
	before := testkit.Files{"a-renamed": numbered(900, 0), "z": numbered(500, 0) + "z\n"}
	after := testkit.Files{"b-renamed": numbered(900, 20), "c-huge": strings.Repeat("huge\n", 2000), "z": numbered(500, 25) + "z\n"}
	for i := range 30 {
		after[fmt.Sprintf("new/%d", i)] = fmt.Sprintln("file", i)
	}
	git := testkit.NewRepo(t, before)
	git.Git("rm", "-q", "a-renamed")
	git.Write(after)
	head := git.Commit("Change")
	git.Git("read-tree", "HEAD~1")
	client := testkit.Serve(t, git.Dir)

	named := regexp.MustCompile(`(?m)^\[.*(?:continue|get it) with (.*)\]$`)
	pages, cutsInFiles := 0, 0
	var follow func(paging string, alone bool)
	follow = func(paging string, alone bool) {
		args := testkit.Args{"commit": head}
		budget := 1500
		for pair := range strings.SplitSeq(paging, ", ") {
			name, value, _ := strings.Cut(pair, "=")
			args[name] = value
			if name == "max_bytes" {
				budget, _ = strconv.Atoi(value)
			}
		}
		args["max_bytes"] = budget
		page := client.OK("vcs_diff", args)
		pages++
		if len(page) > budget || pages > 100 {
			t.Fatalf("page %d has %d bytes, for a budget of %d", pages, len(page), budget)
		}
		if _, err := git.Try(page, "apply", "--cached", "--allow-empty"); err != nil {
			t.Fatalf("%v\n%s", err, page)
		}
		cutsInFiles += strings.Count(page, "skip_hunks=")
		for _, next := range named.FindAllStringSubmatch(page, -1) {
			if !alone {
				follow(next[1], strings.Contains(next[1], "limit=1"))
			}
		}
	}
	follow("skip=0", false)
	if left := git.Git("diff", "--cached", head); left != "" || cutsInFiles < 4 {
		t.Errorf("after %d pages, %d of them cut inside a file, this is left:\n%s", pages, cutsInFiles, left)
	}
}
