//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"paddock/internal/testkit"
)

const largeTreeFiles = 150_000

func largeTreeFile(i int) string {
	return fmt.Sprintf("service%02d/module%02d/package%02d/file%02d.go", i/5000, i/250%20, i/25%10, i%25)
}

// largeTree checks out 150,000 files in 6,000 folders. They are empty, which spares the disk: neither
// a status nor a stash reads an unchanged file.
func largeTree(t *testing.T) *testkit.Repo {
	repo := testkit.NewRepo(t, nil)
	var stream strings.Builder
	stream.WriteString("blob\nmark :1\ndata 0\ncommit refs/heads/main\ncommitter Ada <ada@example.com> 1700000000 +0000\ndata 0\n")
	for i := range largeTreeFiles {
		stream.WriteString("M 100644 :1 " + largeTreeFile(i) + "\n")
	}
	_, err := repo.Try(stream.String(), "fast-import", "--quiet")
	testkit.Must(t, err)
	repo.Git("-c", "checkout.workers=0", "reset", "-q", "--hard")
	time.Sleep(1100 * time.Millisecond) // a file no older than the index must be read, by git too
	repo.Git("update-index", "--refresh", "--force-write-index")
	return repo
}

func TestLargeTree(t *testing.T) {
	repo, edits := largeTree(t), 0
	edit := func() {
		for range 10 {
			edits++
			repo.Write(testkit.Files{largeTreeFile(edits * 7919 % largeTreeFiles): fmt.Sprintln("package edit", edits)})
		}
	}
	after := func(prepare, work func()) sample {
		return func() time.Duration {
			prepare()
			return timed(work)()
		}
	}
	commit := func() {
		edit()
		repo.Git("commit", "-qam", "Ten edits")
	}
	server := testkit.ServeTrusted(t, repo.Dir)
	server.OK("vcs_status", nil)
	clean := func(status string) {
		if strings.TrimSpace(status) != "## main" {
			t.Fatalf("the tree is not clean:\n%.2000s", status)
		}
	}
	gitStatus := func() { clean(repo.Git("--no-optional-locks", "status", "--porcelain", "--branch")) }
	compare(t, "vcs_status after a commit, 150,000 files", "git", 1.5, 5,
		after(commit, func() { clean(server.OK("vcs_status", nil)) }), after(commit, gitStatus))
	const rounds = 5
	compare(t, "A stash of ten files, 150,000 files", "git", 1.5, rounds,
		after(edit, func() { server.OK("vcs_update", testkit.Args{"action": "stash"}) }), after(edit, func() { repo.Git("stash", "-q") }))
	gitStatus()
	if stashes := strings.Count(repo.Git("stash", "list"), "\n"); stashes != 2*(rounds+1) {
		t.Errorf("there are %d stashes", stashes)
	}
}
