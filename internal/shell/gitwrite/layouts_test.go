//go:build unix

package gitwrite_test

import (
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit/shelltest"
)

func TestRepositoriesAsPeopleHaveThem(t *testing.T) {
	for name, story := range map[string][]string{
		"autocrlf and a split index": {
			"!git config core.autocrlf true; git config core.splitIndex true; git update-index --index-version 4 --split-index; rm a long; git checkout .",
			"<git merge topic", "git merge --abort",
		},
		"a sparse index": {"!git sparse-checkout set --sparse-index e; echo x >> a", "<git commit -am Sparse", "git reset HEAD~", "git checkout a"},
		"no commit yet":  {"!git checkout -q --orphan fresh", "git reset", "git checkout -b other", "<git add a; git commit -m First"},
		"a submodule": {
			"!git init -q mod; git -C mod commit -q --allow-empty -m One; git add mod; git commit -qm Mod; git -C mod commit -q --allow-empty -m Two",
			"<git commit -am Moved", "git reset --hard HEAD~", "git clean -fdx",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newTwins(t, "")
			for _, script := range story {
				if w.step(script) != 0 && script != "<git merge topic" {
					t.Errorf("%s failed in both", script)
				}
			}
		})
	}
}

func TestOneUndoTakesBackAScriptInTwoCheckouts(t *testing.T) {
	t.Parallel()
	s := serve(t, "git worktree add -q w.log topic")
	inWorktree := func() string { return s.Git("-C", "w.log", "status", "-sb") }
	before := s.state(false) + inWorktree()
	got := s.sh("set -e; echo x > f; git add f; git commit -qm F; git branch side; echo y >> a; git stash -q; cd w.log; git rm -q new; git commit -qm G; git branch -D side")
	s.undo(got.Change)
	if apart := differences(s.state(false)+inWorktree(), before); apart != "" || got.Exit != 0 {
		t.Errorf("%s\nand its undo left\n%s", got.text, apart)
	}
}

func TestWorkspaceThatIsASubFolder(t *testing.T) {
	t.Parallel()
	s := serve(t, "echo outside >> long; echo inside >> d/b")
	s.call = shelltest.Open(t, filepath.Join(s.Dir, "d"))
	if got := s.says("git stash; git stash pop; git add -A; git commit -m Inside; git commit --amend -m Again; git checkout -b side", "modified:   b", "Dropped"); strings.Contains(got, "long") {
		t.Errorf("a name beyond the workspace shows in\n%s", got)
	}
	for _, script := range []string{"git checkout topic", "git merge topic", "git reset HEAD~3", "git add ../long"} {
		s.refused(script, fault.OutsideWorkspace, "")
	}
	if got := s.Git("status", "-s"); got != " M long\n" {
		t.Errorf("the status is %q", got)
	}
}

func TestMoveThatWouldUnmaskASecretIsRefused(t *testing.T) {
	t.Parallel()
	s := serve(t, "echo 'password = \""+"Zq8"+strings.Repeat("v3Kx9Tm2Wp7", 2)+"\"' > conf.py; git add conf.py; git commit -qm Conf; echo gone > conf.py")
	s.refused("git mv conf.py package-lock.json", fault.Denied, "masked")
}
