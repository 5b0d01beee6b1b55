package git_test

import (
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/testkit/shelltest"
)

// history has three commits on main, a tag on the first, a branch on the second, and one change each
// that is staged, unstaged and untracked.
func history(t *testing.T) *testkit.Repo {
	repo := testkit.NewRepo(t, nil)
	repo.Write(testkit.Files{"a.txt": "one\n", "d/b.txt": "b\n", ".env": "KEY=made-up\n"})
	repo.Commit("First")
	repo.Git("tag", "v1")
	repo.Write(testkit.Files{"a.txt": "one\ntwo\n", ".env": "KEY=made-up-too\n"})
	repo.Commit("Second\n\nA body.")
	repo.Git("branch", "side")
	repo.Git("mv", "d/b.txt", "d/c.txt")
	repo.Commit("Third")
	repo.Write(testkit.Files{"staged": "s\n", "a.txt": "one\ntwo\nthree\n", "loose": "l\n"})
	repo.Git("add", "staged")
	return repo
}

func TestWorkingTree(t *testing.T) {
	shelltest.RunIn(t, history(t).Dir, []shelltest.Case{
		{Name: "short status", Script: "git status -sb", Stdout: "## main\n M a.txt\nA  staged\n?? loose\n"},
		{Name: "unstaged and staged changes", Script: "git diff --numstat; git diff --cached --name-status", Stdout: "1\t0\ta.txt\nA\tstaged\n"},
		{Name: "quiet gives only a status", Script: "git diff --quiet", Status: 1},
		{Name: "ls-files starts at the current folder", Script: "cd d; git ls-files", Stdout: "c.txt\n"},
		{Name: "an excluding pathspec", Script: "git ls-files '*.txt' ':!d'", Stdout: "a.txt\n"},
		{Name: "grep leaves out untracked files", Script: "git grep -l -e '^l$' -e '^s$'", Stdout: "staged\n"},
		{Name: "a subcommand that reaches the network is refused", Script: "git push", Fails: fault.Unsupported},
		{Name: "staged writes are seen, and stay all or nothing", Script: "touch new; git status -s | grep new && awk", Fails: fault.Unsupported},
	})
}

func TestHistory(t *testing.T) {
	shelltest.RunIn(t, history(t).Dir, []shelltest.Case{
		{Name: "a range", Script: "git log --format=%s v1..", Stdout: "Third\nSecond\n"},
		{Name: "limit before reverse", Script: "git log -2 --reverse --format=%s", Stdout: "Second\nThird\n"},
		{Name: "follow", Script: "git log --follow --format=%s d/c.txt", Stdout: "Third\nFirst\n"},
		{Name: "pickaxe", Script: "git log -Stwo --format=%b", Stdout: "A body.\n\n"},
		{Name: "a rename", Script: "git diff --name-status side HEAD", Stdout: "R100\td/b.txt\td/c.txt\n"},
		{Name: "an old version", Script: "git show v1:a.txt", Stdout: "one\n"},
		{Name: "count", Script: "git rev-list --count HEAD", Stdout: "3\n"},
		{Name: "branches and tags", Script: "git branch; git tag", Stdout: "* main\n  side\nv1\n"},
		{
			Name: "ancestry", Script: "git merge-base --is-ancestor v1 side; echo $?; git merge-base --is-ancestor main side",
			Stdout: "0\n", Status: 1,
		},
		{Name: "an unknown revision is fatal", Script: "git log nowhere", Stderr: "fatal", Status: 128},
		{Name: "a denied file in a commit", Script: "git show v1:.env", Stderr: "denied", Status: 128},
		{Name: "a denied file in a patch", Script: "git log -p | grep -c made-up", Stdout: "0\n", Status: 1},
	})
}

func TestHashesAreThoseOfGit(t *testing.T) {
	repo := history(t)
	first, second := repo.Git("rev-parse", "v1"), repo.Git("rev-parse", "side")
	shelltest.RunIn(t, repo.Dir, []shelltest.Case{
		{Name: "rev-parse", Script: "git rev-parse HEAD~2", Stdout: first},
		{Name: "merge-base", Script: "git merge-base main side", Stdout: second},
		{Name: "blame", Script: "git blame -sl -L2,2 a.txt", Stdout: second[:40] + " 2) two\n"},
		{Name: "describe", Script: "git describe --tags side", Stdout: "v1-1-g" + second[:7] + "\n"},
	})
}
