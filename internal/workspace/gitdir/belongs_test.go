package gitdir_test

import (
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/workspace/gitdir"
)

func checkBelongs(t *testing.T, dir string, named ...string) error {
	t.Helper()
	repo, err := gitdir.Discover(dir)
	if repo == nil {
		t.Fatalf("no repository at %s: %v", dir, err)
	}
	return repo.CheckBelongs(named)
}

func TestAnotherRepositoryIsFollowedOnlyIfNamed(t *testing.T) {
	other := testkit.NewRepo(t, files{"a.txt": "a"})
	theirs, beside := filepath.Join(other.Dir, ".git"), testkit.TempDir(t)
	other.Git("worktree", "add", "-q", "--detach", filepath.Join(beside, "linked"))
	other.Git("clone", "-q", "--shared", ".", filepath.Join(beside, "shared"))
	const head = "ref: refs/heads/main\n"
	linked := func(content files, name, target string) string {
		dir := testkit.Tree(t, content)
		testkit.Symlink(t, dir, name, target)
		return dir
	}
	for name, dir := range map[string]string{
		"file":            testkit.Tree(t, files{".git": "gitdir: " + theirs}),
		"file above":      filepath.Join(testkit.Tree(t, files{".git": "gitdir: " + theirs, "sub/a": ""}), "sub"),
		"their worktree":  testkit.Tree(t, files{".git": "gitdir: " + filepath.Join(theirs, "worktrees", "linked")}),
		"link":            linked(files{"a": ""}, ".git", theirs),
		"commondir":       testkit.Tree(t, files{".git/HEAD": head, ".git/commondir": theirs, ".git/gitdir": "."}),
		"forged worktree": testkit.Tree(t, files{".git": "gitdir: w", "w/HEAD": head, "w/commondir": theirs, "w/gitdir": "../.git"}),
		"alternates":      filepath.Join(beside, "shared"),
		"linked objects":  linked(files{".git/HEAD": head, ".git/refs/a": ""}, ".git/objects", filepath.Join(theirs, "objects")),
		"linked packs":    linked(files{".git/HEAD": head, ".git/refs/a": "", ".git/objects/a": ""}, ".git/objects/pack", filepath.Join(theirs, "objects", "pack")),
	} {
		if err := checkBelongs(t, dir, beside); !fault.Is(err, fault.Denied) || !strings.Contains(fault.From(err).Hint, "--git-dir") {
			t.Errorf("%s: got %v", name, err)
		}
		if err := checkBelongs(t, dir, theirs); err != nil {
			t.Errorf("%s, named: %v", name, err)
		}
	}
}

func TestGitsOwnLayoutsBelong(t *testing.T) {
	repo := testkit.NewRepo(t, files{"a.txt": "a"})
	holder := testkit.Tree(t, files{".git": "gitdir: ./.bare"})
	repo.Git("clone", "-q", "--bare", ".", filepath.Join(holder, ".bare"))
	repo.Git("-C", holder, "worktree", "add", "-q", "--detach", "work")
	repo.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", filepath.Join(holder, ".bare"), "module")
	for _, dir := range []string{repo.Dir, holder, filepath.Join(holder, "work"), filepath.Join(repo.Dir, "module")} {
		testkit.Must(t, checkBelongs(t, dir))
	}
}
