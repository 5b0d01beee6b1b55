package git_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// twins runs scripts through the binary, and through bash with the real git.
type twins struct {
	t      *testing.T
	repo   *testkit.Repo
	client *testkit.Client
}

func readOnlyTwins(t *testing.T, repo *testkit.Repo) twins {
	return twins{t, repo, testkit.Serve(t, repo.Dir, "--structured")}
}

func (w twins) paddock(script string) testkit.Outcome {
	w.t.Helper()
	reply := w.client.CallResult("sh", testkit.Args{"command": script, "max_bytes": 1 << 20})
	if reply.IsError {
		w.t.Fatalf("%s: %s", script, reply.Text())
	}
	var result struct {
		Stdout, Stderr string
		Exit           int
	}
	testkit.Must(w.t, json.Unmarshal(reply.Structured, &result))
	return testkit.Outcome{Stdout: result.Stdout, Stderr: result.Stderr, Status: result.Exit}
}

func (w twins) bash(script string) testkit.Outcome {
	cmd := exec.Command(testkit.Need(w.t, "bash"), "--norc", "-c", script)
	cmd.Dir, cmd.Env = w.repo.Dir, w.repo.Command().Env
	return testkit.Run(w.t, cmd)
}

// agree fails unless each script prints something, and the same in both.
func (w twins) agree(scripts ...string) {
	w.t.Helper()
	for _, script := range scripts {
		sameOutcome(w.t, script, w.paddock(script), w.bash(script))
	}
}

func sameOutcome(t *testing.T, script string, got, want testkit.Outcome) {
	t.Helper()
	if want.Stdout == "" {
		t.Errorf("%s: git prints nothing: %s", script, want.Stderr)
	}
	if got.Stdout == want.Stdout && got.Status == want.Status {
		return
	}
	at := 0
	for at < min(len(got.Stdout), len(want.Stdout)) && got.Stdout[at] == want.Stdout[at] {
		at++
	}
	at = max(0, at-200)
	t.Errorf("%s\n got %d %.500q %q\nwant %d %.500q %q", script, got.Status, got.Stdout[at:], got.Stderr, want.Status, want.Stdout[at:], want.Stderr)
}

// untidyText has few distinct words, and every kind of white space between them.
func untidyText(random *rand.Rand, lines int) []string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := make([]string, lines)
	for i := range text {
		text[i] = pick("", "", "\t", "  ", " \t", "\t\t", "         ")
		for range random.IntN(4) {
			text[i] += pick("a", "b", "f(x)", "é", "}") + pick(" ", " ", "  ", "\t", "")
		}
		if random.IntN(40) == 0 {
			text[i] = pick("<<<<<<< ours", "=======", "========", ">>>>>>>")
		}
		text[i] += pick("\n", "\n", "\n", "\n", "\r\n")
	}
	return text
}

func TestWhiteSpaceAndWordDiffsAgreeWithGit(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	before, after := testkit.Files{}, testkit.Files{}
	respacings := []*strings.Replacer{
		strings.NewReplacer(" ", "  "), strings.NewReplacer(" ", "", "\t", ""), strings.NewReplacer("\r", ""), strings.NewReplacer("\n", " \n"), strings.NewReplacer("a", "b"),
	}
	for i := range 200 {
		name, lines := fmt.Sprintf("%03d.%d", i, i%6), untidyText(random, random.IntN(25))
		before[name] = strings.Join(lines, "")
		for range random.IntN(5) {
			at := random.IntN(len(lines) + 1)
			if at < len(lines) && random.IntN(3) > 0 {
				lines[at] = respacings[random.IntN(len(respacings))].Replace(lines[at])
			} else {
				lines = slices.Replace(lines, at, min(len(lines), at+random.IntN(3)), untidyText(random, random.IntN(3))...)
			}
		}
		after[name] = strings.Join(lines, "") + []string{"", "", "", "\n", " \n\n", "end"}[random.IntN(6)]
	}
	before[".gitattributes"] = "*.1 whitespace\n*.2 -whitespace\n*.3 whitespace=tab-in-indent,cr-at-eol\n" +
		"*.4 whitespace=-trailing-space,indent-with-non-tab,tabwidth=2 conflict-marker-size=8\n"
	before["spaces"], after["spaces"] = "a b\n", "ab"
	repo := testkit.NewRepo(t, before)
	repo.Git("config", "core.whitespace", "-blank-at-eof")
	repo.Write(after)
	w := readOnlyTwins(t, repo)
	for _, flags := range []string{
		"-w", "-b", "--ignore-space-at-eol", "--ignore-cr-at-eol", "-w -U0", "-w --numstat", "-b --shortstat", "-w --stat '00*'", "--check", "--check --exit-code",
		"--word-diff", "--word-diff=porcelain", "--word-diff -w", "--word-diff-regex=. -- '00[0-2]*' | tr -cd ' -~\\n' | wc -l", "--word-diff-regex='[a-z]+|[(}]'",
		"-G 'x\\) $' --name-only", "-S '}}' --name-only",
	} {
		w.agree("git diff " + flags)
	}
	w.agree("git diff -w --quiet spaces; echo $?; git diff -b --quiet spaces; echo $?; git diff -w --stat spaces")
	repo.Commit("Respace")
	w.agree("git show -w", "git log -1 --check --oneline", "git log -1 -p --word-diff")
}

// braidedHistory edits, renames and merges one file at random, on three branches.
func braidedHistory(t *testing.T, seed uint64) *testkit.Repo {
	random, serial := rand.New(rand.NewPCG(seed, 0)), 0
	fresh := func(n int) (lines []string) {
		for range n {
			serial++
			lines = append(lines, []string{fmt.Sprintf("line %d\n", serial), fmt.Sprintf("\tline %d\n", serial), "}\n"}[random.IntN(3)])
		}
		return lines
	}
	type version struct {
		mark  int
		lines []string
	}
	first := fresh(40)
	tips := []version{{0, first}, {0, first}, {0, first}}
	var stream strings.Builder
	const commits = 60
	for mark := 1; mark <= commits; mark++ {
		branch, other := random.IntN(3), tips[random.IntN(3)]
		if mark == 1 || mark >= commits-1 {
			branch = 0
		}
		tip := tips[branch]
		lines := slices.Clone(tip.lines)
		fmt.Fprintf(&stream, "commit refs/heads/%s\nmark :%d\ncommitter Ada <ada@example.com> %d +0000\ndata <<END\nCommit %[2]d\nEND\n",
			[]string{"main", "left", "right"}[branch], mark, 1_700_000_000+60*mark)
		if mark > 1 {
			fmt.Fprintf(&stream, "from :%d\n", tip.mark)
		}
		if other.mark > 0 && other.mark != tip.mark && mark < commits && random.IntN(3) == 0 {
			fmt.Fprintf(&stream, "merge :%d\n", other.mark)
			if random.IntN(2) == 0 {
				lines = slices.Clone(other.lines)
			}
		}
		for range random.IntN(3) {
			at := random.IntN(len(lines) - 2)
			lines = slices.Replace(lines, at, at+random.IntN(3), fresh(random.IntN(4))...)
		}
		fmt.Fprintf(&stream, "deleteall\nM 100644 inline %s\ndata <<END\n%sEND\n", map[bool]string{false: "old", true: "new"}[mark == commits], strings.Join(lines, ""))
		tips[branch] = version{mark, lines}
		if mark == 1 {
			tips[1], tips[2] = tips[0], tips[0]
		}
	}
	repo := testkit.NewRepo(t, nil)
	_, err := repo.Try(stream.String(), "fast-import", "--quiet")
	testkit.Must(t, err)
	return repo
}

func TestLineLogsAndContainmentAgreeWithGit(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		readOnlyTwins(t, braidedHistory(t, seed)).agree(
			"for i in 1 4 7 10 13 16 19 22 25 28; do git log --format=%s -L$i,+$((i%5+1)):new; done",
			"git log -L1:new", "git log --oneline --first-parent -L5,25:new", "git log --oneline -L1,30:new HEAD~6..",
			"for c in $(git rev-list --all | sed -n '1~5p'); do git branch --contains $c; echo; git branch --merged $c; echo; done",
			"git log --all --oneline --decorate", "git log --all --oneline -S 'line 4'", "git log --all --oneline -G '^.line [0-9]*7$'")
	}
}

func TestStashesReflogsAndWorktreesAgreeWithGit(t *testing.T) {
	t.Parallel()
	repo := history(t)
	repo.Git("stash", "push", "-m", "first try", "a.txt")
	repo.Git("stash", "-u")
	repo.Git("tag", "-am", "Release", "v2")
	linked := testkit.OpenRepo(t, filepath.Join(testkit.TempDir(t), "linked"))
	repo.Git("worktree", "add", "-q", linked.Dir+"-side", "side")
	repo.Git("worktree", "add", "-q", "--detach", linked.Dir)
	linked.Commit("On no branch")
	scripts := []string{
		"git stash list", "git stash list -1 --date=iso", "git stash list --stat", "git stash list -p", "git stash list --format='%h %gd %gD %s'", "git stash list --oneline",
		"git reflog stash", "git reflog", "git log --all --oneline --decorate", "git branch --contains v1", "git tag --contains",
		"git cat-file -p v2; git cat-file -t v2; git cat-file commit v2; git cat-file -p 'stash@{1}:a.txt'",
	}
	readOnlyTwins(t, repo).agree(scripts...)
	twins{t, repo, testkit.ServeTrusted(t, repo.Dir, "--structured")}.agree(scripts...)
}

func TestStagesOfAConflictAgreeWithGit(t *testing.T) {
	t.Parallel()
	repo := testkit.NewRepo(t, testkit.Files{"f": "base\n"})
	repo.Git("branch", "theirs")
	for _, branch := range []string{"theirs", "main"} {
		repo.Git("switch", "-q", branch)
		repo.Write(testkit.Files{"f": branch + "\n"})
		repo.Commit(branch)
	}
	if _, err := repo.Try("", "merge", "theirs"); err == nil {
		t.Fatal("the merge has no conflict")
	}
	readOnlyTwins(t, repo).agree("git show :1:f :2:f; git cat-file -p :3:f; git show :f", "git diff --check HEAD", "git diff --check")
}

func TestCheckIgnoreAgreesWithGit(t *testing.T) {
	t.Parallel()
	repo := testkit.NewRepo(t, testkit.Files{"kept.log": "", "out/tracked": ""})
	repo.Write(testkit.Files{
		".gitignore": "\uFEFF# note\r\n*.log  \r\n!keep*.log\r\nout/\n/top\n**/deep/x\n.env\nlogs/*\n!logs/a/\nÉté\n", "sub/.gitignore": "!b.log\n/own\nfolder/\n",
		"out/.gitignore": "!new\n", "sub/folder/": "", "sub/file/folder": "", ".env": "", ".git/info/exclude": "excluded\n",
	})
	const names = " a.log keep1.log kept.log out out/tracked out/new top sub/top a/deep/x .env logs/a/f logs/b/f sub/a.log sub/b.log sub/own own " +
		"sub/folder sub/file/folder sub/../a.log ./a.log A.LOG . sub"
	w := readOnlyTwins(t, repo)
	w.agree("git check-ignore excluded"+names, "git check-ignore -vn"+names, "git check-ignore -v --no-index"+names, "cd sub; git check-ignore -v own ../top \"$PWD/a.log\"")
	repo.Git("config", "core.ignoreCase", "true")
	w.agree("git check-ignore -vn" + names)
}

const stagedReads = `git status -s; git status -s -uall; git diff; git diff HEAD --stat; git diff --cached --name-status; git ls-files
git ls-files -m; git ls-files -d; git ls-files -o --exclude-standard; git diff --check; git check-ignore -v made d/c.txt; git grep -c . -- '*.txt'`

// Each script ends in an unsupported command once, so that nothing of it is written, and then runs in full.
func TestReadsSeeStagedWritesAndForgetThoseOfAFailedScript(t *testing.T) {
	t.Parallel()
	for _, writes := range []string{
		"echo new >made; mkdir -p x/y; echo z >x/y/z; mkdir hollow",
		"sed -i s/b/B/ d/c.txt; echo 'four ' >>a.txt",
		"sed -i '$d' a.txt; sed -i s/b/B/ d/c.txt; sed -i s/B/b/ d/c.txt",
		"mv d e; mv a.txt b.txt; mv staged d",
		"mv a.txt x; mv d/c.txt a.txt; mv x d/c.txt",
		"mv d e; mv e d; cp a.txt copy.txt",
		"rm a.txt loose; rm -r d; mkdir a.txt; touch a.txt/in",
		"printf 'made\\nloose\\nd/\\n' >.gitignore; touch made d/new",
		"echo '*.txt text' >.gitattributes; printf 'one\\r\\ntwo\\r\\n2\\r\\n' >a.txt; echo 'c.txt -diff' >d/.gitattributes; echo c >>d/c.txt",
	} {
		t.Run(writes, func(t *testing.T) {
			t.Parallel()
			repo, twin := history(t), twins{t: t, repo: history(t)}
			w := twins{t, repo, testkit.ServeTrusted(t, repo.Dir, "--structured")}
			script := "cat a.txt loose d/c.txt\n" + writes + "\n" + stagedReads
			w.paddock("cat a.txt loose d/c.txt")
			status, diff := repo.Git("status", "--porcelain", "-b"), w.bash(stagedReads)
			for range 2 { // with cold caches, and with warm ones
				w.client.Fails("unsupported", "sh", testkit.Args{"command": script + "; vcs_status; vcs_diff; git no-such-command"})
				sameOutcome(t, "after a failed script", w.paddock(stagedReads), diff)
				if got := w.client.OK("vcs_status", nil); strings.TrimSpace(got) != strings.TrimSpace(status) {
					t.Errorf("vcs_status after a failed script:\n%s\nwant\n%s", got, status)
				}
			}
			sameOutcome(t, script, w.paddock(script), twin.bash(script))
			w.agree(stagedReads)
		})
	}
}

// The files stay as they are, so only the index can tell that what is known of them no longer holds.
func TestStatusFollowsTheIndexAlone(t *testing.T) {
	t.Parallel()
	repo := history(t)
	w := readOnlyTwins(t, repo)
	for _, command := range []string{"add a.txt", "commit -qm Fourth", "reset -q HEAD~2", "add -A", "update-index --chmod=+x a.txt", "rm -q --cached staged", "read-tree v1"} {
		w.agree("git status -sb", "git status -sb")
		repo.Git(strings.Fields(command)...)
	}
	w.agree("git status -sb")
}
