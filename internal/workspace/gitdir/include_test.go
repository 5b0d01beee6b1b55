package gitdir_test

import (
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func TestConditionalIncludesAgreeWithGit(t *testing.T) {
	for condition, want := range map[string]string{
		"hasconfig:remote.*.url:https://example.invalid/work/**": "work",
		"hasconfig:remote.*.url:git@example.invalid:work/*":      "work",
		"hasconfig:remote.*.url:https://example.invalid/*":       "home",
		"hasconfig:remote.*.url:https://example.invalid/work/":   "home",
		"gitdir:~/link/": "work", "gitdir:~/link/re*/.git": "work", "gitdir:~/real/": "work", "gitdir/i:~/REAL/": "work",
		"gitdir:./real/": "work", "gitdir:repo/": "work", "gitdir:~/link/other/": "home", "gitdir:~/link": "home",
	} {
		t.Run(condition, func(t *testing.T) {
			home := emptyHome(t)
			testkit.Write(t, home, files{
				".gitconfig": "[user]\nemail = home\n[includeIf \"" + condition + "\"]\npath = work\n",
				"work":       "[user]\nemail = work\n", "real/repo/": "",
			})
			testkit.Symlink(t, home, "link", "real")
			git := testkit.OpenRepo(t, filepath.Join(home, "link", "repo"))
			git.Env = []string{"HOME=" + home, "PWD=" + git.Dir}
			git.Git("init", "-q")
			git.Git("remote", "add", "origin", "https://example.invalid/work/a/b.git")
			git.Git("remote", "add", "ssh", "git@example.invalid:work/b.git")
			got := discover(t, filepath.Join(home, "real", "repo")).Config().String("user.email")
			if theirs := strings.TrimSpace(git.Git("config", "user.email")); got != want || theirs != want {
				t.Errorf("got %q, git %q, want %q", got, theirs, want)
			}
		})
	}
}
