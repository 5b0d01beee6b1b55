//go:build unix

package gitwrite_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
)

// refused requires the error, or with no code a failing status, and that nothing changes.
func (s *served) refused(script string, code fault.Code, part string) {
	s.t.Helper()
	before, answer := s.state(false), s.try(script)
	if code == "" && (answer.Err != nil || !strings.Contains(answer.Text(), "[exit ")) || code != "" && (answer.Err == nil || answer.Err.Code != code) ||
		!strings.Contains(answer.Text(), part) {
		s.t.Errorf("%s: want %q with %q, got\n%s", script, code, part, answer.Text())
	}
	if apart := differences(s.state(false), before); apart != "" {
		s.t.Fatalf("%s was refused, and left\n%s", script, apart)
	}
}

func (s *served) says(script string, parts ...string) string {
	s.t.Helper()
	got := s.sh(script).text
	for _, part := range parts {
		if !strings.Contains(got, part) {
			s.t.Errorf("%s: want %q in\n%s", script, part, got)
		}
	}
	return got
}

func (s *served) holds(name, want string) {
	s.t.Helper()
	if got := testkit.Read(s.t, s.Dir, name); got != want {
		s.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestDeniedFilesKeepTheirRules(t *testing.T) {
	t.Parallel()
	s := serve(t, `mkdir k; echo one > k/.env; echo x > k/x; git add k; git commit -qm Env; git switch -qc other; echo two > k/.env; git commit -qam Other
		git switch -q main; echo mine > k/.env; echo loose > .env.local; echo edit >> a`)
	s.says("git add -A; git commit -qm All; echo >> a; git stash -u; git checkout .; git reset --hard; git clean -fdx", "k/.env as it is", ".env.local as it is")
	s.holds("k/.env", "mine\n")
	s.holds(".env.local", "loose\n")
	if got := s.Git("show", "HEAD:k/.env", "stash:k/.env") + s.Git("ls-files", ".env.local"); got != "one\none\n" {
		t.Errorf("Git has %q", got)
	}
	for _, script := range []string{
		"git add k/.env", "git mv k/.env x", "git mv k open", "git rm -rf k", "git checkout other", "git checkout other -- .", "git merge other",
		"git cherry-pick other", "git rebase other", "git reset --hard other", "git restore -S -s other .",
		`printf 'diff --git a/k/.env b/x\nsimilarity index 100%%\ncopy from k/.env\ncopy to x\n' | git apply --cached`,
	} {
		s.refused(script, fault.Denied, "k/.env")
	}
	tree := strings.TrimSpace(s.Git("rev-parse", "HEAD:k"))
	for _, script := range []string{"git checkout HEAD:k -- .", "git checkout " + tree + " -- .", "git restore -s " + tree + " .", "git tag t HEAD:k/.env"} {
		s.refused(script, "", "commit")
	}
	s.Git("add", "k/.env")
	s.refused("git commit -m x", fault.Denied, "is staged")
	s.refused("git stash", fault.Denied, "is staged")
	s.says("git reset", "the index")
}

func TestProtectedFilesKeepTheirRules(t *testing.T) {
	t.Parallel()
	s := serve(t, `git switch -qc host; echo {} > .mcp.json; git add .mcp.json; git commit -qm Host; git diff HEAD~ > p.log
		git switch -q main; echo vault > .paddockignore; git add -A; git commit -qm Rules; git worktree add -q .git/../w.log topic`)
	for _, script := range []string{"git merge host", "git cherry-pick host", "git apply p.log", "git apply --cached p.log", "git reset host -- .mcp.json"} {
		s.refused(script, fault.Denied, ".mcp.json")
	}
	s.refused("git reset --soft HEAD~", fault.Denied, ".paddockignore")
	s.refused("git branch -D topic", "", "checked out in")
	s.Git("switch", "-q", "host")
	s.refused("git branch -D main", fault.Denied, ".paddockignore")
	s.refused("git add ../x", fault.OutsideWorkspace, "outside")
}

func TestCleanListsWhatGoesOfAFolderThatStays(t *testing.T) {
	t.Parallel()
	s := serve(t, "mkdir -p d/u/v; echo 1 > d/u/notes; echo 2 > d/u/v/w; echo 3 > d/u/.env")
	s.says("cd d; git clean -nd", "Would remove u/notes\nWould remove u/v/\n", "d/u/.env as it is")
	s.says("git clean -fd; ls -A d/u", "Removing d/u/notes\nRemoving d/u/v/\n.env\n")
}

func TestSettingsThatCannotBeHonouredStopTheCommand(t *testing.T) {
	t.Parallel()
	s := serve(t, "git merge -q -X ours topic -m Merge; git config rebase.rebaseMerges true; git config merge.verifySignatures true")
	s.refused("git rebase -f HEAD~2", fault.Unsupported, "rebase.rebaseMerges")
	s.refused("git merge topic", fault.Unsupported, "merge.verifySignatures")
}

func TestAScriptThatStopsSaysWhatItDidInGit(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	if got := s.try("git commit -q --allow-empty -m Made; echo {} > .mcp.json").Text(); !strings.Contains(got, ": in Git: main") {
		t.Error(got)
	}
}

func TestIgnoredFileIsNotOverwritten(t *testing.T) {
	t.Parallel()
	s := serve(t, "git switch -qc logs; echo theirs > x.log; git add -f x.log; git commit -qm Log; git switch -q main; echo mine > x.log")
	s.refused("git checkout logs", "", "x.log")
}

func TestUndoRefusesOnceSomeoneHasMovedOn(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	change := s.sh("echo x >> a; git commit -qam Ours; git tag v1").Change
	for byUser, back := range map[string]string{"git commit -q --allow-empty -m Theirs": "git reset -q HEAD~", "git rm -q --cached a": "git reset -q", "git switch -qc x": "git switch -q main"} {
		s.bash(byUser)
		before, answer := s.state(true), s.call("fs_history", map[string]string{"action": "undo"})
		if answer.Err == nil || answer.Err.Code != fault.Stale || s.state(true) != before {
			t.Fatalf("after %s the undo gave %s", byUser, answer.Text())
		}
		s.bash(back)
	}
	s.Git("gc", "-q")
	s.undo(change)
	if got := s.Git("log", "-1", "--format=%s", "main") + s.Git("tag") + s.Git("status", "-s") + s.Git("log", "-1", "--format=%s", "main@{1}"); got != "Main\nOurs\n" {
		t.Errorf("the undo left %q", got)
	}
}

func TestSecretsStayMasked(t *testing.T) {
	t.Parallel()
	token := func(fill string) string { return "ghp_" + strings.Repeat(fill+"7Kq2Zx9Lm4Rt", 3)[:36] }
	s := serve(t, "printf 'name = 1\\ntoken = "+token("a")+"\\n' > conf; git add conf; git commit -qm Conf; git switch -qc other\n"+
		"printf 'name = 2\\ntoken = "+token("b")+"\\n' > conf; git commit -qam 'With "+token("c")+"'; git switch -q main")
	got := s.says("sed -i s/name/title/ conf; git diff > p.log; git checkout conf; git apply p.log; git commit -qam Title; git cherry-pick other",
		"conflict in conf sha256:", "1\t<<<<<<< HEAD\n2\ttitle = 1\n3\ttoken = <secret:", "could not apply")
	if strings.Contains(got, "ghp_") || s.Git("show", "HEAD:conf") != "title = 1\ntoken = "+token("a")+"\n" {
		t.Errorf("the commit has\n%sand the reply\n%s", s.Git("show", "HEAD:conf"), got)
	}
	s.says("git cherry-pick --abort")
	guess := "printf -- '--- a/conf\\n+++ b/conf\\n@@ -1,2 +1,2 @@\\n-title = 1\\n+title = 2\\n token = " + token("a") + "\\n' | git apply --check"
	s.refused(guess, "", "does not apply")
}

func TestNothingThatTheRepositoryNamesRuns(t *testing.T) {
	trap := filepath.Join(testkit.TempDir(t), "trap")
	testkit.Must(t, os.WriteFile(trap, []byte("#!/bin/sh\necho \"$0 $*\" >> '"+trap+".ran'\n"), 0o755))
	s := serve(t, strings.ReplaceAll(`git switch -q topic; git rebase -x TRAP main || true; mkdir -p .git/hooks .git/info
		for hook in pre-commit commit-msg post-commit post-checkout post-merge pre-rebase post-rewrite reference-transaction post-index-change; do ln -s TRAP .git/hooks/$hook; done
		for key in core.editor sequence.editor merge.x.driver gpg.program diff.external trailer.x.command; do git config $key TRAP; done
		git config commit.gpgSign true; git config branch.main.mergeOptions '-s trap'; echo '* merge=x' > .git/info/attributes; rm -f TRAP.ran`, "TRAP", trap))
	s.says("git add a; git rebase --continue", `a step "exec"`)
	s.says("git rebase --abort; git rebase -X ours main; git switch main; git merge --no-ff topic; echo >> a; git stash; git stash pop; git commit -a --trailer x=y -m x; git log -1 --format=%s",
		"hooks were not run: pre-commit, commit-msg, post-commit", "\nx\n")
	for _, script := range []string{"git rebase -x " + trap + " topic", "git merge -s trap topic", "git -c core.editor=" + trap + " commit --amend", "git merge -X subtree=d topic"} {
		if answer := s.try(script); answer.Err == nil || answer.Err.Code != fault.Unsupported {
			t.Errorf("%s gave %s", script, answer.Text())
		}
	}
	if ran, err := os.ReadFile(trap + ".ran"); err == nil {
		t.Fatalf("this ran:\n%s", ran)
	}
	s.Git("branch", "control")
	if _, err := os.Stat(trap + ".ran"); err != nil {
		t.Error("git does not spring the trap either")
	}
}
