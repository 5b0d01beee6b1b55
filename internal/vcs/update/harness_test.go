package update_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/testkit"
	"paddock/internal/vcs"
	"paddock/internal/vcs/update"
	"paddock/internal/workspace"
	"paddock/internal/workspace/confine"
)

type (
	files   = testkit.Files
	request = update.Request
)

// TestMain keeps the Git settings of the person who runs the tests out of this process.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"XDG_CONFIG_HOME": os.DevNull, "GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME": "Ada", "GIT_COMMITTER_NAME": "Ada", "EMAIL": "ada@example.com",
	} {
		os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

// served is a checkout with a Paddock that may change it.
type served struct {
	*testkit.Repo
	t      *testing.T
	ws     *workspace.Workspace
	runner update.Runner
}

func serve(t *testing.T, dir string) *served {
	t.Helper()
	ws, err := workspace.Open(workspace.Options{Root: dir, Writable: true})
	testkit.Must(t, err)
	t.Cleanup(func() { ws.Close() })
	runner := update.Runner{Engine: &vcs.Engine{}, Launcher: proc.NewLauncher(), Finder: proc.NewFinder(dir, os.Getenv), Runs: &confine.Runs{}}
	return &served{Repo: testkit.OpenRepo(t, dir), t: t, ws: ws, runner: runner}
}

// newServed has the branches main and topic, which differ in dir/b.txt and other/c.txt.
func newServed(t *testing.T) *served {
	t.Helper()
	s := serve(t, testkit.NewRepo(t, files{"a.txt": "a\n", "dir/b.txt": "b\n", "other/c.txt": "c\n"}).Dir)
	s.run("switch -qc topic")
	s.Write(files{"dir/b.txt": "topic\n", "other/c.txt": "topic\n"})
	s.run("commit -qam Topic", "switch -q main")
	return s
}

func (s *served) clone(options ...string) *served {
	s.t.Helper()
	dir := testkit.TempDir(s.t)
	s.run("config uploadpack.allowFilter true")
	s.Git(append(append([]string{"clone", "-q"}, options...), "file://"+filepath.ToSlash(s.Dir), dir)...)
	clone := serve(s.t, dir)
	clone.run("branch -q --no-track topic origin/topic")
	return clone
}

// run runs git commands that are written as one string each.
func (s *served) run(commands ...string) {
	s.t.Helper()
	for _, command := range commands {
		s.Git(strings.Fields(command)...)
	}
}

func (s *served) path(name string) string { return filepath.Join(s.Dir, filepath.FromSlash(name)) }

func (s *served) try(r request) error {
	_, err := s.runner.Do(s.t.Context(), s.ws, r, nil)
	return err
}

func (s *served) do(requests ...request) {
	s.t.Helper()
	for _, r := range requests {
		if err := s.try(r); err != nil {
			s.t.Fatalf("%+v: %v", r, err)
		}
	}
}

// workingFiles describes all that is on disk, but for Git's own folder.
func (s *served) workingFiles() map[string]string {
	state := testkit.Snapshot(s.t, s.Dir)
	maps.DeleteFunc(state, func(name, _ string) bool {
		return name == ".git" || strings.HasPrefix(filepath.ToSlash(name), ".git/")
	})
	return state
}

// refused requires an error that holds part, and that files, entries and refs stay as they were.
func (s *served) refused(r request, code fault.Code, part string) {
	s.t.Helper()
	known := func() string {
		return s.Git("-c", "core.fsmonitor=", "ls-files", "--stage") + s.Git("for-each-ref") + s.Git("rev-parse", "--symbolic-full-name", "HEAD")
	}
	onDisk, inGit := s.workingFiles(), known()
	if err := s.try(r); !fault.Is(err, code) || !strings.Contains(err.Error(), part) {
		s.t.Fatalf("%+v: got %v, want %s with %q", r, err, code, part)
	}
	if !maps.Equal(onDisk, s.workingFiles()) || inGit != known() {
		s.t.Fatalf("%+v was refused, and changed something", r)
	}
}

func (s *served) status(want string) {
	s.t.Helper()
	if got := s.Git("status", "--porcelain"); got != want {
		s.t.Fatalf("the status is\n%swant\n%s", got, want)
	}
}

func (s *served) holds(name, want string) {
	s.t.Helper()
	if got := testkit.Read(s.t, s.Dir, name); got != want {
		s.t.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

// everyAction goes through them all, from a clean main to a clean topic. ending is the checkout's
// line ending. It runs no git of its own, which a hostile config would take over.
func (s *served) everyAction(ending string) {
	s.t.Helper()
	all := []string{"."}
	s.Write(files{"a.txt": "edited" + ending, "dir/new.txt": "new" + ending})
	s.do(request{Action: "add", Paths: all}, request{Action: "restore", Paths: []string{"a.txt"}, Staged: true}, request{Action: "stash"})
	s.holds("a.txt", "a"+ending)
	s.Write(files{"dir/b.txt": "second stash" + ending})
	s.do(request{Action: "stash"}, request{Action: "stash_pop"}, request{Action: "restore", Paths: all})
	s.holds("dir/b.txt", "b"+ending)
	s.do(request{Action: "switch", Branch: "topic"}, request{Action: "stash_pop"})
	s.holds("dir/b.txt", "topic"+ending)
	s.holds("a.txt", "edited"+ending)
	s.do(request{Action: "commit", Message: "Part", Paths: []string{"a.txt"}}, request{Action: "commit", Message: "Rest"})
	s.do(request{Action: "worktree_add", Branch: "side", Create: true})
	s.holds(".paddock-worktrees/side/dir/new.txt", "new"+ending)
	s.do(request{Action: "switch", Branch: "next", Create: true, Worktree: "side"}, request{Action: "worktree_remove", Worktree: "side"})
}

// work is everyAction, with git as the judge of what it leaves.
func (s *served) work(ending string) {
	s.t.Helper()
	s.everyAction(ending)
	s.status("")
	if got := s.Git("diff", "--name-only", "HEAD~2", "HEAD") + s.Git("show", "HEAD:a.txt") + s.Git("stash", "list"); got != "a.txt\ndir/new.txt\nedited\n" {
		s.t.Errorf("the commits and stashes hold\n%s", got)
	}
	s.run("fsck --no-dangling")
}
