//go:build bench

package bench

import (
	"fmt"
	"os"
	"path"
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
	const file = "net/http/client.go"
	answer := ours.tool(client, "search", testkit.Args{"mode": "ranked", "pattern": "How does the HTTP client follow redirects, and when does it stop?"})
	// What the answer does not name, the agent learns of from what it reads, and so needs one more call.
	var named, others []string
	for _, symbol := range []string{"redirectBehavior", "Client.do", "defaultCheckRedirect"} {
		if names(answer, file, symbol) {
			named = append(named, symbol)
		} else {
			others = append(others, symbol)
		}
	}
	ours.tool(client, "fs_read", testkit.Args{"path": file, "symbols": named})
	if len(others) > 0 {
		ours.tool(client, "fs_read", testkit.Args{"path": file, "symbols": others})
	}

	theirs := &transcript{t: t}
	theirs.bash(root, `rg -n --heading -g '*.go' -g '!*_test.go' '`+definitions+`' | grep .`)
	theirs.bash(root, `git grep -hnpwE 'redirectBehavior|checkRedirect' net/http/client.go`)
	theirs.bash(root, `rg -nU '(^//.*\n)*^func (redirectBehavior|\(c \*Client\) do|defaultCheckRedirect)\((?s:.*?)^\}' net/http/client.go`)

	reportFinding(t, "Find and read how a feature works", 1, ours, theirs, "case 307, 308:", "c.checkRedirect(req, reqs)", "stopped after 10 redirects")
}

// names reports whether a ranked answer lists a definition under a file.
func names(answer, file, symbol string) bool {
	return regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(file) + `\n(\d.*\n)*\S+ ` + regexp.QuoteMeta(symbol) + `$`).MatchString(answer)
}

// reportFinding is reportJob for tasks that start with no name to look for.
func reportFinding(t *testing.T, job string, tasks int, ours, theirs *transcript, facts ...string) {
	requireFacts(t, job, ours, theirs, facts)
	ratio := float64(len(ours.read)) / float64(len(theirs.read))
	report(t, job, ours.cost(), "shell "+theirs.cost(), fmt.Sprintf("%.2fx", ratio),
		fmt.Sprintf("≤ %d calls, ≤ 0.7x", 2*tasks), ours.calls <= 2*tasks && ratio <= 0.7)
}

// The reports are made up, and do not name their function. The shell's agent knows the package, and
// greps it for words of the report that the function has. Paddock's does too, if ranking fails it.
func TestJobBugReport(t *testing.T) {
	const template = "%s\n\n### Go version\n\ngo1.26.8 linux/amd64\n\n### What did you do?\n\n%s\n\n### What did you expect?\n\n%s"
	tasks := []struct{ title, did, expected, words, file, symbol string }{
		{
			"Server answers 400 to a request with two Content-Length headers", "Our proxy repeats the header, once as `5` and once as `05`.",
			"The values are the same number, so the duplicate should be dropped and the body read.", "Content-Length", "net/http/transfer.go", "fixLength",
		},
		{
			"tar: a PAX time with more than nine digits after the point is truncated", "I read an archive whose mtime is 1.9999999999 seconds.",
			"It is rounded to the nearest nanosecond.", "PAX.*[Tt]ime", "archive/tar/strconv.go", "parsePAXTime",
		},
		{
			"A cookie whose Domain is an IP address is dropped from the jar", "The host 10.0.0.1 sets a cookie with Domain=.10.0.0.1.",
			"It is sent back to the same host, as browsers do.", "IP", "net/http/cookiejar/jar.go", "Jar.domainAndType",
		},
	}
	root := corpus(t)
	ours, theirs, client := &transcript{t: t}, &transcript{t: t}, testkit.Serve(t, root)
	var facts []string
	for _, task := range tasks {
		folder, name := path.Dir(task.file), task.symbol[strings.IndexByte(task.symbol, '.')+1:]
		answer := ours.tool(client, "search", testkit.Args{"mode": "ranked", "pattern": fmt.Sprintf(template, task.title, task.did, task.expected)})
		if !names(answer, task.file, task.symbol) {
			ours.tool(client, "search", testkit.Args{"pattern": task.words, "glob": []string{folder + "/*.go", "!*_test.go", "!*_bundle.go"}})
		}
		ours.tool(client, "fs_read", testkit.Args{"path": task.file, "symbol": task.symbol})

		theirs.bash(root, fmt.Sprintf(`cd %s; rg -n --heading --max-depth 1 -g '!*_test.go' -g '!*_bundle.go' '%s' | grep .`, folder, task.words))
		theirs.bash(root, fmt.Sprintf(`rg -nU '(^//.*\n)*^func (\(.*\) )?%s\((?s:.*?)^\}' %s`, name, task.file))
		facts = append(facts, " "+name+"(")
	}
	reportFinding(t, "From a bug report to the right function, three times", len(tasks), ours, theirs, facts...)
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
	const uses = `rg -nw --heading appendRange | grep .`

	ours, client := &transcript{t: t}, testkit.ServeTrusted(t, ourDir, "--allow-run")
	// The sandbox has a build cache of its own. Fill it, as the shell's is.
	for reply := client.OK("sh", `{"command":"go test -short ."}`); strings.HasSuffix(reply, " running]\n"); {
		reply = client.OK("run_job", `{"action":"wait","job":"j1"}`)
	}
	ours.tool(client, "sh", testkit.Args{"command": uses})
	ours.tool(client, "sh", testkit.Args{"command": `ast_rewrite --pattern 'appendRange($R, $LO, $HI)' --rewrite 'addRange($R, $LO, $HI, true)' >/dev/null
		sed -i '` + declaration + `' parse.go; go test -short .`})

	theirs := &transcript{t: t}
	theirs.bash(theirDir, uses)
	theirs.bash(theirDir, `gofmt -w -r 'appendRange(r, l, h) -> addRange(r, l, h, true)' *.go
		sed -i '`+declaration+`' parse.go; git diff --stat; go test -short .`)

	for _, name := range []string{"parse.go", "parse_test.go", "regexp.go"} {
		if got := testkit.Read(t, ourDir, name); got != testkit.Read(t, theirDir, name) || strings.Contains(got, "appendRange(") {
			t.Errorf("%s differs between the two, or still has the old call", name)
		}
	}
	reportJob(t, "Rename a function, add a parameter, run the tests", ours, theirs, "func appendRange(", "ok  \texample.test/syntax")
}
