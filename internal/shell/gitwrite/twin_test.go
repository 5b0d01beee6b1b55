//go:build unix

package gitwrite_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"paddock/internal/registry"
	"paddock/internal/testkit"
	"paddock/internal/testkit/shelltest"
	"paddock/internal/workspace/gitstate"
)

var seeds = flag.Int("seeds", 2, "how many random sequences of commands to compare with git's")

// TestMain keeps the Git settings of the person who runs the tests out of this process, and makes hashes repeat.
func TestMain(m *testing.M) {
	for _, variable := range append([]string{"XDG_CONFIG_HOME=" + os.DevNull, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}, identity...) {
		name, value, _ := strings.Cut(variable, "=")
		os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

var identity = []string{
	"GIT_AUTHOR_NAME=Ada", "GIT_COMMITTER_NAME=Ada", "GIT_AUTHOR_EMAIL=ada@example.com", "GIT_COMMITTER_EMAIL=ada@example.com",
	"GIT_AUTHOR_DATE=2024-06-01T12:00:00Z", "GIT_COMMITTER_DATE=2024-06-01T12:00:00Z",
}

// served is a repository with a Paddock.
type served struct {
	*testkit.Repo
	t    testing.TB
	call func(tool string, arguments map[string]string) registry.Reply
}

// start has main and topic, which conflict in a and merge in long. topic renames d/c, and adds new.
const start = `git init -q; mkdir d; seq 20 > long; seq 30 40 > d/c; echo a > a; echo b > d/b; echo same > same; echo '*.log' > .gitignore
git add -A; git commit -qm Start; git switch -qc topic
sed 1s/1/one/ long > l; mv l long; git mv d/c c; git commit -qam One; echo topic > a; echo new > new; git add -A; git commit -qm Two
git switch -q main; sed 20s/20/twenty/ long > l; mv l long; echo 41 >> d/c; git commit -qam Twenty; echo main > a; git commit -qam Main
`

func serve(t *testing.T, setUp string) *served {
	s := build(t, setUp)
	s.call = shelltest.Open(t, s.Dir)
	return s
}

// build makes the repository alone.
func build(t testing.TB, setUp string) *served {
	s := &served{Repo: testkit.OpenRepo(t, testkit.TempDir(t)), t: t}
	s.Env = identity
	if printed, status := s.bash("set -e\n" + start + setUp); status != 0 {
		t.Fatal(printed)
	}
	return s
}

// bash runs a script with the real git, as the user would.
func (s *served) bash(script string) (printed string, status int) {
	cmd := exec.Command(testkit.Need(s.t, "bash"), "-c", script)
	cmd.Dir, cmd.Env = s.Dir, s.Command().Env
	output, _ := cmd.CombinedOutput()
	return string(output), cmd.ProcessState.ExitCode()
}

type reply struct {
	Stdout, Stderr, Change string
	Exit                   int
	text                   string
}

func (s *served) try(script string) registry.Reply {
	return s.call("sh", map[string]string{"command": script})
}

func (s *served) sh(script string) (got reply) {
	s.t.Helper()
	answer := s.try(script)
	if answer.Err != nil {
		s.t.Fatalf("%s: %s", script, answer.Text())
	}
	structured, err := json.Marshal(answer.Result)
	testkit.Must(s.t, err)
	testkit.Must(s.t, json.Unmarshal(structured, &got))
	got.text = answer.Text()
	return got
}

// undo gives the undo's own id.
func (s *served) undo(change string) string {
	s.t.Helper()
	answer := s.call("fs_history", map[string]string{"action": "undo", "change": change})
	if answer.Err != nil {
		s.t.Fatal(answer.Text())
	}
	return strings.Fields(answer.Text())[1]
}

// state is the files, the index, the refs and the stopped operation. An undo may leave what is incidental.
func (s *served) state(incidental bool) string {
	gitDir := filepath.Join(s.Dir, ".git")
	all, err := gitstate.Read(gitDir, gitDir)
	testkit.Must(s.t, err)
	maps.DeleteFunc(all, func(name, _ string) bool { return !incidental && gitstate.Incidental(name) })
	for name, content := range testkit.Snapshot(s.t, s.Dir) {
		if info, err := os.Lstat(filepath.Join(s.Dir, name)); err == nil && !info.IsDir() && !strings.HasPrefix(name, ".git/") {
			all["./"+name] = content
		} else if strings.HasSuffix(name, ".lock") || strings.HasPrefix(name, ".git/paddock") || name == ".git/rebase-merge" || name == ".git/sequencer" {
			all[name] = "is there"
		}
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		lines = append(lines, fmt.Sprintf("%s %q\n", name, all[name]))
	}
	return strings.Join(lines, "") + s.Git("ls-files", "--stage", "-v") + s.Git("--no-optional-locks", "status", "--porcelain", "-b")
}

// differences gives the lines that only one of two states has.
func differences(got, want string) (lines string) {
	for sign, pair := range map[string][2]string{"+ ": {got, want}, "- ": {want, got}} {
		for line := range strings.Lines(pair[0]) {
			if !strings.Contains("\n"+pair[1], "\n"+line) {
				lines += sign + line
			}
		}
	}
	return lines
}

// twins are two repositories with the same past. Paddock changes ours, and git theirs.
type twins struct {
	ours, theirs *served
}

func newTwins(t *testing.T, setUp string) *twins {
	ours, theirs := serve(t, setUp), &served{Repo: testkit.OpenRepo(t, testkit.TempDir(t)), t: t}
	theirs.Env = identity
	if printed, status := theirs.bash("cp -Rp '" + ours.Dir + "'/. . && git update-index -q --refresh; true"); status != 0 {
		t.Fatal(printed)
	}
	return &twins{ours: ours, theirs: theirs}
}

// step runs a script in both. After a "!" the user runs it in both, and after a "<" it is undone and redone too.
func (w *twins) step(script string) (status int) {
	t := w.ours.t
	t.Helper()
	if byUser, found := strings.CutPrefix(script, "!"); found {
		w.ours.bash(byUser)
		w.theirs.bash(byUser)
		return 0
	}
	script, undoes := strings.CutPrefix(script, "<")
	var before string
	if undoes {
		before = w.ours.state(false)
	}
	got := w.ours.sh(script)
	printed, status := w.theirs.bash(script)
	if apart := differences(w.ours.state(true), w.theirs.state(true)); apart != "" || got.Exit != status {
		t.Fatalf("%s\nPaddock (+) gave\n%s\ngit (-) gave status %d\n%s\n%s", script, got.text, status, printed, apart)
	}
	if !undoes {
		return status
	}
	after, undo := w.ours.state(false), ""
	if got.Change != "" {
		undo = w.ours.undo(got.Change)
	}
	if apart := differences(w.ours.state(false), before); apart != "" {
		t.Fatalf("%s: its undo left\n%s", script, apart)
	}
	if undo != "" {
		w.ours.undo(undo)
	}
	if apart := differences(w.ours.state(false), after); apart != "" {
		t.Fatalf("%s: its redo left\n%s", script, apart)
	}
	return status
}

const edits = "!echo edit >> a; echo staged >> d/b; git add d/b; echo u > u; mkdir -p e; echo v > e/v; echo log > e/x.log"

var stories = map[string][]string{
	"add and commit": {
		edits, "git add e/x.log", "git add nothing", "git add same", "<git add -N u", "<git add -A && git commit -qm All", "git commit -m None",
		"git add -f e", "git commit --amend --no-edit", "echo x >> a; echo x >> long; cd d; git commit -m Only ../a", "<git commit -am Rest --author='B <b@example.com>'",
	},
	"paths": {
		edits, "<git checkout topic -- long new", "git restore --staged .", "git checkout .", "git checkout nothing", "<git restore -s topic .", "git restore .",
		"git add e", "<git mv e d", "git mv a long", "git rm d/b", "<git rm -rf d", "git rm --cached 's*'", "git clean", "<git clean -fdx",
	},
	"branches": {
		"!git remote add origin nowhere; git update-ref refs/remotes/origin/far topic; git pack-refs --all",
		"<git checkout far", "<git branch -m near", "git checkout main", "git branch -d topic", "<git branch -D topic near", "git tag -am Note v1 HEAD~",
		"git switch -c x/y v1", "git switch -", "<git branch -m x/y x", "<git tag -d v1", "git checkout HEAD~2", "git branch main",
	},
	"reset": {edits, "git checkout topic", "<git reset --soft HEAD~", "git reset HEAD~", "git reset topic -- a", "git reset nothing", "<git reset --hard topic"},
	"stash": {
		edits, "<git stash -u", "git stash apply --index", "git stash -m Part -- a", "git stash -k", "git stash drop 1", "git reset --hard; git clean -fd",
		"git switch topic", "<git stash pop stash@{1}", "git checkout --theirs a; git reset", "git stash clear", "git stash pop",
	},
	"apply": {
		"git diff main topic > p.log", "git apply --check p.log", "<git apply p.log", "git apply p.log", "git apply -R < p.log",
		"!git update-index --refresh", "git apply --index p.log", "<git apply -R --cached p.log", "echo nonsense | git apply",
	},
	"merge": {
		"<git merge topic", "git commit -m Early", "<git merge --abort", "git merge topic", "git checkout --ours a; git add a", "<git merge --continue",
		"git reset --hard HEAD~", "!git merge topic", "git add a; git commit --no-edit", "git switch topic", "<git merge --ff-only main", "git merge nothing",
	},
	"rebase": {
		"git switch topic", "<git rebase main", "git rebase --continue", "<git rebase --abort", "git rebase main", "!git add a; git rebase --continue",
		"git reset --hard ORIG_HEAD", "!git rebase --onto main HEAD~", "<git rebase --skip",
		"echo fix >> long; git commit -a --fixup HEAD~", "<git rebase --autosquash -i HEAD~3",
	},
	"rebase on the upstream": { // main drops the commit that side began from, so only the fork point leaves it out
		"git rebase", "git switch -q --track -c side main; echo s > s; git add s; git commit -qm Side", "!git branch -f main main~", "<git rebase",
		"echo fix >> same; git commit -qav --fixup HEAD~2", "<git rebase -i --autosquash --root",
	},
	"the user's settings": {
		"!git config merge.directoryRenames true; git config branch.main.mergeOptions --no-ff",
		"git switch -qc moved; git mv d e; git commit -qm Move; git switch -q main", "<git merge moved", "git reset -q --hard HEAD~",
		"echo n > d/n; git add d; echo x >> a; git commit -qim New a", "git merge --log moved",
	},
	"cherry-pick and revert": {
		"git cherry-pick topic topic~", "git add a", "<git cherry-pick --continue", "<git revert --no-edit HEAD~2", "git revert --abort",
		"git reset --hard HEAD~2", "git cherry-pick -x main..topic", "git cherry-pick --abort", "git revert -n HEAD HEAD~",
	},
}

func TestCommandsLeaveWhatGitLeaves(t *testing.T) {
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newTwins(t, "")
			for _, script := range story {
				w.step(script)
			}
		})
	}
}

func pick(random *rand.Rand, from string) string {
	choices := strings.Split(from, "|")
	return choices[random.IntN(len(choices))]
}

// The names collide as file and folder.
func TestRandomCommandsLeaveWhatGitLeaves(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, w := rand.New(rand.NewPCG(uint64(seed), 2)), newTwins(t, "")
			const rounds = 20
			done := 0
			for round := range rounds {
				fill := func(script string) string {
					return strings.NewReplacer("FILE", pick(random, "a|long|d/b|c|d|d/c|'e f'|c/é"), "PATH", pick(random, ".|.|a|d|long|c"),
						"REV", pick(random, "main|topic|HEAD~|topic~"), "N", fmt.Sprint(round)).Replace(script)
				}
				edit := fill(pick(random, "true|true|echo N >> FILE|echo N >> FILE|rm -rf FILE|chmod +x FILE|rm -rf FILE; ln -s nowhere FILE|"+
					"rm -rf FILE; mkdir FILE; echo N > FILE/x"))
				script := fill(pick(random, "|||<") + "git " + pick(random, "add PATH|add -A|commit -m N|commit -am N|commit -a --amend -m N|checkout REV|"+
					"checkout -f REV|checkout REV -- PATH|restore PATH|restore -S PATH|reset REV|reset --hard|reset --hard REV|stash|stash -u|stash pop|"+
					"clean -fd|rm -rf PATH|mv FILE m|merge REV|merge --abort|rebase REV|rebase --continue|rebase --abort|cherry-pick REV|revert REV"))
				t.Log(edit, "; ", script)
				w.step("!" + edit)
				if w.step(script) == 0 {
					done++
				}
			}
			if done < rounds/5 {
				t.Errorf("only %d commands succeeded", done)
			}
		})
	}
}
