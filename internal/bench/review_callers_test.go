//go:build bench

package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"paddock/internal/syntax"
	"paddock/internal/testkit"
	"paddock/internal/tools/hits"
	"paddock/internal/tools/review"
)

// TestReviewCallers holds one default vcs_review call against a language server's references.
//
//	PADDOCK_REVIEW_GO, _PYTHON, _TYPESCRIPT  a clone of a project in that language
//	PADDOCK_REVIEW_FROM                      the commit from which ten branches are sought; HEAD by default
//	PADDOCK_REVIEW_BRANCHES                  how many, if not ten
//	PADDOCK_REVIEW_CACHE                     a folder that keeps the references between runs
func TestReviewCallers(t *testing.T) {
	for _, language := range []struct{ name, server, files string }{
		{"Go", "gopls", "*.go"}, {"Python", "pyright-langserver", "*.py"}, {"TypeScript", "typescript-language-server", "*.ts *.tsx"},
	} {
		t.Run(language.name, func(t *testing.T) {
			variable := "PADDOCK_REVIEW_" + strings.ToUpper(language.name)
			if os.Getenv(variable) == "" {
				t.Skipf("skipped: set %s to a clone with merged pull requests", variable)
			}
			testkit.Need(t, language.server)
			p := &reviewedProject{t: t, repo: testkit.OpenRepo(t, os.Getenv(variable)), files: strings.Fields(language.files)}
			p.measure(language.name, language.server)
		})
	}
}

type reviewedProject struct {
	t     *testing.T
	repo  *testkit.Repo
	files []string
	// checkout and navigator serve the references that are not cached.
	checkout  *testkit.Repo
	navigator *testkit.Client
}

// callerCounts are lines of code, but for the bytes.
type callerCounts struct {
	references, found, listed, firm, firmAndRight int
	ourBytes, hunkBytes, shellBytes               int
}

func (p *reviewedProject) measure(language, server string) {
	t, client := p.t, testkit.Serve(p.t, p.repo.Dir, "--structured")
	want, err := strconv.Atoi(cmp.Or(os.Getenv("PADDOCK_REVIEW_BRANCHES"), "10"))
	testkit.Must(t, err)
	var sum callerCounts
	var branches, complete, cut int
	for entry := range strings.Lines(p.repo.Git("log", "--first-parent", "--format=%h %p:%s", cmp.Or(os.Getenv("PADDOCK_REVIEW_FROM"), "HEAD"))) {
		base, head := p.pullRequest(entry)
		if head == "" {
			continue
		}
		result := client.CallResult("vcs_review", testkit.Args{"base": base, "head": head})
		var reviewed review.Report
		testkit.Must(t, json.Unmarshal(result.Structured, &reviewed))
		symbols := p.changedSymbols(reviewOf(t, client, base+"..."+head).Report, head)
		if len(symbols) == 0 {
			continue
		}
		before := sum
		p.countCallers(&sum, reviewed, symbols, base, head)
		sum.ourBytes, sum.shellBytes = sum.ourBytes+len(result.Text()), sum.shellBytes+p.shellBytes(symbols, base, head)
		t.Logf("%s %s...%s: %d of %d references, %d lines listed, %d bytes against %d", entry[:7], base, head, sum.found-before.found,
			sum.references-before.references, sum.listed-before.listed, sum.ourBytes-before.ourBytes, sum.shellBytes-before.shellBytes)
		if sum.found-before.found == sum.references-before.references {
			complete++
		}
		for _, file := range reviewed.Files {
			sum.hunkBytes += len(file.Diff)
		}
		if reviewed.Cut != "" {
			cut++
		}
		branches++
		if branches == want {
			break
		}
	}
	if sum.references == 0 {
		t.Fatal("the language server found no reference")
	}
	share := func(part, whole int) string { return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(whole)) }
	name := fmt.Sprintf("`vcs_review` of %d %s branches: ", branches, language)
	report(t, name+fmt.Sprintf("references found, all on %d", complete), strconv.Itoa(sum.found), fmt.Sprint(server, " ", sum.references),
		share(sum.found, sum.references), "≥ 90%", 10*sum.found >= 9*sum.references)
	report(t, name+"uses that are references", fmt.Sprint(sum.firmAndRight, " of ", sum.firm), "", share(sum.firmAndRight, sum.firm), "", false)
	report(t, name+"possible uses that are", fmt.Sprint(sum.found-sum.firmAndRight, " of ", sum.listed-sum.firm), "", "", "", false)
	ratio := float64(sum.ourBytes) / float64(sum.shellBytes)
	report(t, name+fmt.Sprintf("bytes, %d cut", cut), strconv.Itoa(sum.ourBytes), fmt.Sprint("git log, diff and grep ", sum.shellBytes), fmt.Sprintf("%.2fx", ratio), "≤ 0.66x", ratio <= 0.66)
	report(t, name+"bytes of the hunks alone", strconv.Itoa(sum.hunkBytes), "", fmt.Sprintf("%.2fx", float64(sum.hunkBytes)/float64(sum.shellBytes)), "", false)
}

var pullRequestNumber = regexp.MustCompile(`^Merge pull request #\d+|\(#\d+\)\n`)

// pullRequest gives the ends of a merged or squashed pull request that changes the language's files.
// A diff over 32 KiB is passed over, since a review that cut it would save bytes for nothing.
func (p *reviewedProject) pullRequest(logEntry string) (base, head string) {
	hashes, subject, _ := strings.Cut(logEntry, ":")
	commits := strings.Fields(hashes)
	if len(commits) < 2 || !pullRequestNumber.MatchString(subject) {
		return "", ""
	}
	base, head = commits[1], commits[0]
	if len(commits) > 2 {
		head = commits[2]
	}
	branch := base + "..." + head
	if p.repo.Git(append([]string{"diff", "--name-only", branch, "--"}, p.files...)...) == "" || len(p.repo.Git("diff", branch)) > 32<<10 {
		return "", ""
	}
	return base, head
}

type changedSymbol struct {
	syntax.Symbol
	path string
	// constructed is set if the symbol stands for the class's __init__. pyright counts a call of a class as
	// a reference to the class alone.
	constructed bool
}

var testPath = regexp.MustCompile(`_test\.go$|\.test\.tsx?$|(^|/)tests?/`)

// changedSymbols are those outside tests that both ends of the branch have, whether or not the review
// sought their uses.
func (p *reviewedProject) changedSymbols(reviewed review.Report, head string) (symbols []changedSymbol) {
	for _, file := range reviewed.Files {
		if testPath.MatchString(file.Path) || file.Status == "D" || !slices.Contains(p.files, "*"+filepath.Ext(file.Path)) {
			continue
		}
		outline, err := syntax.OutlineOf(file.Path, []byte(p.repo.Git("show", head+":"+file.Path)))
		testkit.Must(p.t, err)
		for _, changed := range file.Symbols {
			i := slices.IndexFunc(outline.Symbols, func(s syntax.Symbol) bool { return s.Qualified == changed.Name })
			if i < 0 || changed.Change == "added" || changed.Change == "removed" || changed.Change == "moved" && changed.From == "" {
				continue
			}
			symbols = append(symbols, changedSymbol{Symbol: outline.Symbols[i], path: file.Path})
			if class := slices.IndexFunc(outline.Symbols, func(s syntax.Symbol) bool { return s.Qualified+".__init__" == changed.Name }); class >= 0 {
				symbol := changedSymbol{outline.Symbols[class], file.Path, true}
				symbol.Qualified = changed.Name
				symbols = append(symbols, symbol)
			}
		}
	}
	return symbols
}

func (p *reviewedProject) countCallers(sum *callerCounts, reviewed review.Report, symbols []changedSymbol, base, head string) {
	written := p.writtenLines(base, head)
	// Symbols of one name in two files are one row here, since a reply does not tell them apart.
	references := map[string]map[string]bool{}
	for _, symbol := range symbols {
		if references[symbol.Qualified] == nil {
			references[symbol.Qualified] = map[string]bool{}
		}
		for _, place := range p.references(symbol, head) {
			if !written[place] && place != fmt.Sprint(symbol.path, ":", symbol.NameAt.Line) {
				references[symbol.Qualified][place] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(references)) {
		firm := map[string]bool{}
		for _, users := range reviewed.Users {
			for i, use := range slices.Concat(users.Uses, users.Possible) {
				if place := fmt.Sprint(use.Path, ":", use.Line); users.Symbol == name && !written[place] {
					firm[place] = firm[place] || i < len(users.Uses)
				}
			}
		}
		for place, isFirm := range firm {
			sum.listed++
			if isFirm {
				sum.firm++
			}
			if isFirm && references[name][place] {
				sum.firmAndRight++
			} else if isFirm {
				p.t.Logf("%s: no reference to %s: %s", head, name, place)
			}
		}
		for _, place := range slices.Sorted(maps.Keys(references[name])) {
			sum.references++
			if _, listed := firm[place]; listed {
				sum.found++
			} else {
				p.t.Logf("%s: missed %s: %s", head, name, place)
			}
		}
	}
}

// writtenLines are the PATH:LINE that the diff adds, which a reviewer reads there.
func (p *reviewedProject) writtenLines(base, head string) map[string]bool {
	written, path := map[string]bool{}, ""
	for _, m := range regexp.MustCompile(`(?m)^\+\+\+ b/(.*)|^@@ \S+ \+(\d+)(?:,(\d+))?`).FindAllStringSubmatch(p.repo.Git("diff", "-U0", base+"..."+head), -1) {
		if m[1] != "" {
			path = m[1]
			continue
		}
		first, _ := strconv.Atoi(m[2])
		count, _ := strconv.Atoi(cmp.Or(m[3], "1"))
		for line := range count {
			written[fmt.Sprint(path, ":", first+line)] = true
		}
	}
	return written
}

// references gives the language server's answer as PATH:LINE.
func (p *reviewedProject) references(symbol changedSymbol, head string) []string {
	t := p.t
	cached := filepath.Join(cmp.Or(os.Getenv("PADDOCK_REVIEW_CACHE"), t.TempDir()),
		fmt.Sprintf("%s-%s-%d-%s", head, strings.ReplaceAll(symbol.path, "/", "-"), symbol.NameAt.Line, symbol.Name))
	if symbol.constructed {
		cached += "-calls"
	}
	if places, err := os.ReadFile(cached); err == nil {
		return strings.Fields(string(places))
	}
	if p.checkout == nil {
		p.checkout = testkit.OpenRepo(t, testkit.TempDir(t))
		p.checkout.Git("clone", "-q", p.repo.Dir, ".")
		p.navigator = testkit.ServeTrusted(t, p.checkout.Dir, "--structured")
	}
	p.checkout.Git("checkout", "-q", "--detach", head)
	var answer struct {
		Files []hits.File
		Cut   string
	}
	var result testkit.ToolResult
	for range 10 { // each call waits for the server's index for a while
		result = p.navigator.CallResult("lsp_navigate", testkit.Args{
			"action": "references", "path": symbol.path, "symbol": symbol.Name, "line": symbol.NameAt.Line, "limit": 100_000, "max_bytes": 1 << 20,
		})
		if code, _, _ := strings.Cut(result.Text(), ":"); code != "not_ready" && code != "timeout" {
			break
		}
	}
	if err := json.Unmarshal(result.Structured, &answer); err != nil || result.IsError || answer.Cut != "" {
		t.Fatalf("%s: no whole answer about %s: %v\n%.500s", head, symbol.Qualified, err, result.Text())
	}
	if _, notes, found := strings.Cut(result.Text(), "\n["); found {
		t.Logf("%s: the references of %s come with [%s", head, symbol.Qualified, notes)
	}
	var places []string
	for _, file := range answer.Files {
		for _, line := range file.Lines {
			if !symbol.constructed || strings.Contains(line.Text, symbol.Name+"(") {
				places = append(places, fmt.Sprint(file.Path, ":", line.Line))
			}
		}
	}
	testkit.Must(t, os.MkdirAll(filepath.Dir(cached), 0o700))
	testkit.Must(t, os.WriteFile(cached, []byte(strings.Join(places, "\n")), 0o600))
	return places
}

// shellBytes is what a shell prints for the same facts, once it is told which names changed.
func (p *reviewedProject) shellBytes(symbols []changedSymbol, base, head string) int {
	var names []string
	for _, symbol := range symbols {
		qualified := strings.TrimSuffix(strings.TrimSuffix(symbol.Qualified, ".__init__"), ".constructor")
		names = append(names, "-e", qualified[strings.LastIndexByte(qualified, '.')+1:])
	}
	return len(p.repo.Git("log", "--format=%h %s%n%b", base+".."+head)) + len(p.repo.Git("diff", "--stat", "--patch", base+"..."+head)) +
		len(runPeer(p.t, p.repo.Dir, "git", slices.Concat([]string{"grep", "-nwF", "--heading"}, names, []string{head, "--"}, p.files)...))
}
