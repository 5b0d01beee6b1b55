package git_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/testkit/shelltest"
)

func TestARightGuessGetsTheAnswerOfAWrongOne(t *testing.T) {
	t.Parallel()
	token, plain := testkit.Token(1), "made-up-value"
	repo := testkit.NewRepo(t, testkit.Files{"a": ""})
	repo.Write(testkit.Files{"config.yaml": "token: " + token + "\n", ".env": "A=" + plain + "\n", ".gitignore": token + "\n"})
	repo.Commit("Add the settings")
	w := readOnlyTwins(t, repo)
	for _, script := range []string{
		"git log --oneline -S %s", "git log --oneline -i -S %s", "git log --oneline --pickaxe-regex -S %s", "git log --oneline -G %s", "git log --all --pickaxe-all --stat -G %s",
		"git diff --quiet -S %s HEAD~1", "git show --stat -G %s", "git reflog -S %s", "git log -L/%s/,+1:config.yaml 2>/dev/null", "git log -L/%s/,+1:.env 2>/dev/null",
		"git blame -L/%s/ config.yaml 2>/dev/null", "git diff --word-diff-regex=%s HEAD~1", "git check-ignore -q %s",
	} {
		reply := func(guess string) string {
			return w.client.CallResult("sh", testkit.Args{"command": fmt.Sprintf(script, guess)}).Text()
		}
		wrong := reply("no-such-text")
		for _, guess := range []string{token, token[:12], plain} {
			if right := reply(guess); right != wrong {
				t.Errorf("%s tells a right guess:\n%s\nfrom a wrong one:\n%s", script, right, wrong)
			}
		}
	}
	shelltest.RunIn(t, repo.Dir, []shelltest.Case{
		{Name: "the masked text is searched", Script: "git log --format=%s -S '<secret:'", Stdout: "Add the settings\n"},
		{Name: "a size is that of the masked text", Script: "[ $(git cat-file -s HEAD:config.yaml) = $(git show HEAD:config.yaml | wc -c) ]"},
		{Name: "a denied file has no size", Script: "git cat-file -s HEAD:.env", Stderr: "denied", Status: 128},
		{Name: "nor a staged version", Script: "git cat-file -p :.env", Stderr: "denied", Status: 128},
		{Name: "a blob's ID names nothing", Script: "git cat-file -e " + repo.Git("rev-parse", "HEAD:.env"), Status: 1},
		{Name: "a folder's hashes are not listed", Script: "git cat-file -p HEAD:", Fails: fault.Unsupported},
	})
}

func TestLinesAreNotTracedIntoADeniedFile(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{".env": "one\ntwo\nthree\nfour\nfive\nmade-up\n"})
	repo.Git("mv", ".env", "open")
	repo.Write(testkit.Files{"open": "one\ntwo\nthree\nfour\nfive\n6\n"})
	repo.Commit("Open it")
	shelltest.RunIn(t, repo.Dir, []shelltest.Case{{
		Name: "it is new", Script: "git log --format=%s -L6,6:open",
		Stdout: "Open it\n\ndiff --git a/open b/open\n--- /dev/null\n+++ b/open\n@@ -0,0 +6,1 @@\n+6\n",
	}})
}

func TestReflogsAndIgnoreRulesShowNothingBeyondTheWorkspace(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"app/a": "", ".gitignore": "*.log\n", "app/.ssh/.gitignore": "known\n"})
	repo.Write(testkit.Files{".git/info/exclude": "\n*.tmp\n"})
	repo.Git("update-ref", "-m", "pull https://"+strings.Repeat("x", 9)+"@example.invalid/a.git: Fast-forward", "refs/heads/pulled", "HEAD")
	shelltest.RunIn(t, repo.Dir, []shelltest.Case{
		{Name: "a URL's user", Script: "git reflog --format=%gs pulled", Stdout: "pull https://example.invalid/a.git: Fast-forward\n"},
		{Name: "Git's own rules", Script: "git check-ignore -v a.tmp", Stdout: ".git/info/exclude:2:\ta.tmp\n"},
		{Name: "rules in a denied folder", Script: "git check-ignore app/.ssh/known", Status: 1},
	})
	shelltest.RunIn(t, filepath.Join(repo.Dir, "app"), []shelltest.Case{
		{Name: "subjects", Script: "git reflog --format=%gs", Stdout: "commit (initial)\n"},
		{Name: "rules above the root", Script: "git check-ignore -v a.log", Stdout: "../.gitignore:1:\ta.log\n"},
		{Name: "a path above the root", Script: "git check-ignore ../a.log", Stderr: "outside", Status: 128},
	})
}
