//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// transcript is what an agent reads in doing one job. The shell's agent is a lucky one: it knows the
// tersest flags, never mistypes, and joins whatever commands need not wait for each other.
type transcript struct {
	t     *testing.T
	calls int
	read  string
}

func (s *transcript) add(call, reply string) string {
	s.t.Logf("> %s (%d bytes)\n%.1500s", call, len(reply), reply)
	s.calls, s.read = s.calls+1, s.read+reply
	return reply
}

func (s *transcript) tool(client *testkit.Client, tool string, args testkit.Args) string {
	return s.add(fmt.Sprint(tool, " ", args), client.OK(tool, args))
}

func (s *transcript) bash(dir, script string) string {
	path := strings.Join(testkit.ToolDirs(s.t), ":")
	return s.add(script, runPeer(s.t, dir, "bash", "-ec", `PATH="$0:$PATH"; `+script, path))
}

func (s *transcript) cost() string { return fmt.Sprintf("%d calls, %d bytes", s.calls, len(s.read)) }

func requireFacts(t *testing.T, job string, ours, theirs *transcript, facts []string) {
	for _, fact := range facts {
		if !strings.Contains(ours.read, fact) || !strings.Contains(theirs.read, fact) {
			t.Errorf("%s: one side never saw %q", job, fact)
		}
	}
}

// reportJob checks that both agents came to read the facts, and compares what that cost them.
func reportJob(t *testing.T, job string, ours, theirs *transcript, facts ...string) {
	requireFacts(t, job, ours, theirs, facts)
	report(t, job, ours.cost(), "shell "+theirs.cost(), fmt.Sprintf("%.2fx", float64(len(ours.read))/float64(len(theirs.read))),
		"≤ 4 calls, ≤ 1x", ours.calls <= 4 && len(ours.read) <= len(theirs.read))
}

func TestJobReview(t *testing.T) {
	repo, _ := realHistory(t)
	var branch, changed string
	for _, branch = range mergedBranches(repo) {
		changed, _, _ = strings.Cut(repo.Git("diff", "--name-only", "--diff-filter=M", branch, "--", "*.go", ":!*_test.go"), "\n")
		if changed != "" {
			break
		}
	}
	base, head, _ := strings.Cut(branch, "...")
	fork := strings.TrimSpace(repo.Git("merge-base", base, head))
	var first, count int
	_, err := fmt.Sscanf(regexp.MustCompile(`(?m)^@@ -\d+,\d+`).FindString(repo.Git("diff", branch, "--", changed)), "@@ -%d,%d", &first, &count)
	testkit.Must(t, err)
	symbols := soughtSymbols(reviewOf(t, testkit.Serve(t, repo.Dir, "--structured"), branch))

	ours, client := &transcript{t: t}, testkit.Serve(t, repo.Dir)
	ours.tool(client, "vcs_review", testkit.Args{"base": branch, "max_bytes": 1 << 20})
	ours.tool(client, "vcs_blame", testkit.Args{"path": changed, "rev": fork, "start_line": first, "end_line": first + count - 1})

	theirs := &transcript{t: t}
	theirs.bash(repo.Dir, fmt.Sprintf("git log --format='%%h %%s%%n%%b' %s..%s; git diff --stat --patch %s", base, head, branch))
	theirs.bash(repo.Dir, fmt.Sprintf("git grep -nwE --heading '%s' %s -- '*.go'; git blame --date=short -L %d,+%d %s -- %s",
		strings.Join(symbols, "|"), head, first, count, fork, changed))

	author := repo.Git("blame", "-s", fmt.Sprintf("-L%d,+1", first), "--root", fork, "--", changed)[:7]
	reportJob(t, "Review a branch, with callers and blame", ours, theirs, append(symbols, changed, author)...)
}

// The question is how Go's HTTP client follows redirects.
func TestJobExplore(t *testing.T) {
	const definitions = `^func [^{]*[rR]edirect\w*\(`
	root := corpus(t)

	ours, client := &transcript{t: t}, testkit.Serve(t, root)
	readRanked(ours, client, "How does the HTTP client follow redirects?", "net/http/client.go", "redirectBehavior", "Client.do", "defaultCheckRedirect")

	theirs := &transcript{t: t}
	theirs.bash(root, `rg -n --heading -g '*.go' -g '!*_test.go' '`+definitions+`' | grep .`)
	theirs.bash(root, `git grep -hnpwE 'redirectBehavior|checkRedirect' net/http/client.go`)
	theirs.bash(root, `rg -nU '(^//.*\n)*^func (redirectBehavior|\(c \*Client\) do|defaultCheckRedirect)\((?s:.*?)^\}' net/http/client.go`)

	reportFinding(t, "Find and read how a feature works", ours, theirs, "case 307, 308:", "c.checkRedirect(req, reqs)", "stopped after 10 redirects")
}

// readRanked asks a question, and reads definitions. The agent may ask only for those that the answer named.
func readRanked(ours *transcript, client *testkit.Client, question, path string, symbols ...string) {
	answer := ours.tool(client, "search", testkit.Args{"mode": "ranked", "pattern": question})
	for _, symbol := range symbols {
		if !regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(path) + `\n(\d.*\n)*\S+ ` + regexp.QuoteMeta(symbol) + `$`).MatchString(answer) {
			ours.t.Errorf("the answer does not name %s in %s", symbol, path)
		}
	}
	ours.tool(client, "fs_read", testkit.Args{"path": path, "symbols": symbols})
}

// reportFinding is reportJob for a job that starts with no name to look for.
func reportFinding(t *testing.T, job string, ours, theirs *transcript, facts ...string) {
	requireFacts(t, job, ours, theirs, facts)
	ratio := float64(len(ours.read)) / float64(len(theirs.read))
	report(t, job, ours.cost(), "shell "+theirs.cost(), fmt.Sprintf("%.2fx", ratio), "≤ 2 calls, ≤ 0.7x", ours.calls <= 2 && ratio <= 0.7)
}

// The report is made up. The shell's agent knows the package, and greps it for the report's rarest word.
func TestJobBugReport(t *testing.T) {
	const bugReport = "Server answers 400 to a request with two Content-Length headers\n\n### Go version\n\ngo1.26.8 linux/amd64\n\n" +
		"### What did you do?\n\nOur proxy repeats the header, once as `5` and once as `05`.\n\n" +
		"### What did you expect?\n\nThe values are the same number, so the duplicate should be dropped and the body read."
	root := corpus(t)

	ours := &transcript{t: t}
	readRanked(ours, testkit.Serve(t, root), bugReport, "net/http/transfer.go", "fixLength")

	theirs := &transcript{t: t}
	theirs.bash(root, `cd net/http; rg -n --heading --max-depth 1 -g '!*_test.go' -g '!*_bundle.go' Content-Length | grep .`)
	theirs.bash(root, `git grep -hnW 'multiple Content-Length headers;' net/http/transfer.go`)

	reportFinding(t, "From a bug report to the right function", ours, theirs, "func fixLength(", "cannot contain multiple Content-Length")
}

// In regexp/syntax, appendRange becomes addRange and gains a parameter.
func TestJobRefactor(t *testing.T) {
	const declaration = `s/^func appendRange(\(.*\)) /func addRange(\1, merge bool) /`
	module := func() string {
		dir := testkit.Tree(t, testkit.Files{"go.mod": "module example.test/syntax\n\ngo 1.24\n"})
		testkit.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(corpus(t), "regexp", "syntax"))))
		repo := testkit.OpenRepo(t, dir)
		repo.Git("init", "-q")
		repo.Commit("first")
		return dir
	}
	ourDir, theirDir := module(), module()
	config := testkit.Tree(t, testkit.Files{"paddock.toml": "[scripts.test]\nargv = [\"go\", \"test\", \"-short\", \".\"]\n"})

	ours, client := &transcript{t: t}, testkit.ServeTrusted(t, ourDir, "--config", filepath.Join(config, "paddock.toml"))
	// The sandbox has a build cache of its own. Fill it, as the shell's is.
	for reply := client.OK("run_script", `{"name":"test"}`); strings.HasSuffix(reply, " running]\n"); {
		reply = client.OK("run_job", `{"action":"wait","job":"j1"}`)
	}
	ours.tool(client, "search", testkit.Args{"pattern": "appendRange", "word": true})
	ours.tool(client, "sh", testkit.Args{"command": `ast_rewrite --pattern 'appendRange($R, $LO, $HI)' --rewrite 'addRange($R, $LO, $HI, true)' >/dev/null
		sed -i '` + declaration + `' parse.go`})
	ours.tool(client, "run_script", testkit.Args{"name": "test"})

	theirs := &transcript{t: t}
	theirs.bash(theirDir, `rg -nw --heading appendRange | grep .`)
	theirs.bash(theirDir, `gofmt -w -r 'appendRange(r, l, h) -> addRange(r, l, h, true)' *.go
		sed -i '`+declaration+`' parse.go; git diff --stat; go test -short .`)

	for _, name := range []string{"parse.go", "parse_test.go", "regexp.go"} {
		if got := testkit.Read(t, ourDir, name); got != testkit.Read(t, theirDir, name) || strings.Contains(got, "appendRange(") {
			t.Errorf("%s differs between the two, or still has the old call", name)
		}
	}
	reportJob(t, "Rename a function, add a parameter, run the tests", ours, theirs, "func appendRange(", "ok  \texample.test/syntax")
}
