//go:build bench

package bench

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"

	"paddock/internal/search/rank"
	"paddock/internal/search/rank/bugreport"
	"paddock/internal/testkit"
	"paddock/internal/text"
)

const fixesPerClone = 100

var (
	fixSubject = regexp.MustCompile(`(?i)\b(fix(e[sd])?|bug|crash|regression|incorrect|wrong|avoid|prevent|handle)\b`)
	choreWords = regexp.MustCompile(`(?i)\b(typos?|docs?|docstrings?|comments?|lint\w*|mypy|typing|flake8|clippy|style|spelling|tests?|ci|revert|merge|review)\b`)
	codeFile   = regexp.MustCompile(`\.(py|go|rs|tsx?|jsx?|java|php|rb|[ch])$`)
	testFile   = regexp.MustCompile(`(^|/)(tests?|testing|spec)/|(^|/)test_|[._](test|spec)\.|Test\.`)
	otherFile  = regexp.MustCompile(`(^|/)(docs?|examples?|benchmarks?|vendor)/`)
)

func isProduct(path string) bool {
	return codeFile.MatchString(path) && !testFile.MatchString(path) && !otherFile.MatchString(path)
}

// fix is a commit that mends one to three files of the product.
type fix struct {
	repo            *testkit.Repo
	commit, message string
	files, tests    []string
}

// heldOut says which half a fix is in. The weights were fitted to the other.
func (f fix) heldOut() bool { return f.commit[0] >= '8' }

func latestFixes(repo *testkit.Repo) (fixes []fix) {
	log := repo.Git("log", "-3000", "--no-merges", "--no-renames", "--min-parents=1", "--diff-filter=M", "--name-only", "--format=%x00%H%x01%B%x01")
	for _, entry := range strings.Split(log, "\x00")[1:] {
		parts := strings.Split(entry, "\x01")
		f := fix{repo: repo, commit: parts[0], message: strings.TrimSpace(parts[1])}
		for _, path := range strings.Fields(parts[2]) {
			if isProduct(path) {
				f.files = append(f.files, path)
			} else if codeFile.MatchString(path) && testFile.MatchString(path) {
				f.tests = append(f.tests, path)
			}
		}
		subject, _, _ := strings.Cut(f.message, "\n")
		if len(f.files) >= 1 && len(f.files) <= 3 && len(strings.Fields(subject)) >= 4 && fixSubject.MatchString(f.message) && !choreWords.MatchString(subject) {
			fixes = append(fixes, f)
		}
	}
	return fixes[:min(len(fixes), fixesPerClone)]
}

// withExample adds the lines that the fix added to tests, as a report has code that shows the bug.
func (f fix) withExample() string {
	var lines []string
	for line := range strings.Lines(f.repo.Git(append([]string{"show", "--format=", "-U0", f.commit, "--"}, f.tests...)...)) {
		if strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "+++") && len(lines) < 40 {
			lines = append(lines, text.Clip(line[1:len(line)-1], 200))
		}
	}
	return f.message + "\n\n```\n" + strings.Join(lines, "\n") + "\n```\n"
}

var hunkStart = regexp.MustCompile(`(?m)^@@ -(\d+)`)

func (f fix) changesAny(path string, definitions []rank.Definition) bool {
	for _, hunk := range hunkStart.FindAllStringSubmatch(f.repo.Git("show", "--format=", "-U0", f.commit, "--", path), -1) {
		line, _ := strconv.Atoi(hunk[1])
		if slices.ContainsFunc(definitions, func(d rank.Definition) bool { return d.Line <= line && line <= d.EndLine }) {
			return true
		}
	}
	return false
}

// pastFile is one version of a file, as both rankers need it.
type pastFile struct {
	content  []byte
	document *rank.Document
	counts   map[string]float64
	length   float64
}

// past reads a clone's old trees. Neighbouring commits share nearly all of their files.
type past struct {
	t     *testing.T
	repo  *testkit.Repo
	ask   io.Writer
	blobs *bufio.Reader
	last  map[string]*pastFile
}

func openPast(t *testing.T, repo *testkit.Repo) *past {
	cmd := exec.Command(testkit.Need(t, "git"), "-C", repo.Dir, "cat-file", "--batch")
	ask, err := cmd.StdinPipe()
	testkit.Must(t, err)
	blobs, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	t.Cleanup(func() {
		testkit.Must(t, ask.Close())
		testkit.Must(t, cmd.Wait())
	})
	return &past{t: t, repo: repo, ask: ask, blobs: bufio.NewReader(blobs)}
}

// blob gives nil for one that the clone lacks.
func (p *past) blob(id string) []byte {
	_, err := fmt.Fprintln(p.ask, id)
	testkit.Must(p.t, err)
	header, err := p.blobs.ReadString('\n')
	testkit.Must(p.t, err)
	var size int
	if _, err := fmt.Sscanf(header, id+" blob %d", &size); err != nil {
		return nil
	}
	raw := make([]byte, size+1)
	_, err = io.ReadFull(p.blobs, raw)
	testkit.Must(p.t, err)
	return raw[:size]
}

// before gives the text files of a commit's parent, so that nothing of the fix is among them.
func (p *past) before(commit string) (files []*pastFile) {
	var summariser rank.Summariser
	now := map[string]*pastFile{}
	for entry := range strings.SplitSeq(p.repo.Git("ls-tree", "-rz", commit+"^"), "\x00") {
		if !strings.HasPrefix(entry, "100") {
			continue
		}
		file := p.last[entry]
		if file == nil {
			about, path, _ := strings.Cut(entry, "\t")
			file = &pastFile{}
			if content, ok := text.Decode(p.blob(strings.Fields(about)[2])); ok {
				file.content = content
				file.document = summariser.Summarise(path, file.content)
				if isProduct(path) {
					file.counts, file.length = plainTerms(string(content))
				}
			}
		}
		now[entry] = file
		if file.document != nil {
			files = append(files, file)
		}
	}
	p.last = now
	return files
}

// plainTerms counts words, split at underscores and where a capital follows a small letter.
func plainTerms(source string) (counts map[string]float64, length float64) {
	counts = map[string]float64{}
	for word := range strings.FieldsFuncSeq(source, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		for start, i := 0, 1; i <= len(word); i++ {
			if i == len(word) || unicode.IsUpper(rune(word[i])) && unicode.IsLower(rune(word[i-1])) {
				counts[strings.ToLower(word[start:i])]++
				start, length = i, length+1
			}
		}
	}
	return counts, length
}

// plainBM25 is the peer. It is told which files are the product's, and ranks only those.
func plainBM25(query string, files []*pastFile) (paths []string) {
	files = slices.DeleteFunc(slices.Clone(files), func(file *pastFile) bool { return file.counts == nil })
	usual, scores := 0.0, map[string]float64{}
	for _, file := range files {
		usual += file.length / float64(len(files))
		paths = append(paths, file.document.Path)
	}
	wanted, _ := plainTerms(query)
	for term := range wanted {
		var holders []*pastFile
		for _, file := range files {
			if file.counts[term] > 0 {
				holders = append(holders, file)
			}
		}
		idf := math.Log(1 + (float64(len(files)-len(holders))+0.5)/(float64(len(holders))+0.5))
		for _, file := range holders {
			scores[file.document.Path] += idf * file.counts[term] / (file.counts[term] + 1.2*(0.25+0.75*file.length/usual))
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(float32(scores[b]), float32(scores[a])) })
	return paths
}

func ranked(t *testing.T, query string, files []*pastFile) []*rank.Result {
	var documents []*rank.Document
	contents := map[*rank.Document][]byte{}
	for _, file := range files {
		documents, contents[file.document] = append(documents, file.document), file.content
	}
	ranking, err := rank.Rank(t.Context(), bugreport.Parse(query), documents, func(d *rank.Document, _ *[]byte) []byte { return contents[d] })
	testkit.Must(t, err)
	return ranking.Results
}

// recall counts the queries that had a right file first, in the top five and in the top ten.
type recall struct{ queries, first, five, ten int }

func (r *recall) add(paths, right []string) {
	r.queries++
	at := slices.IndexFunc(paths, func(path string) bool { return slices.Contains(right, path) })
	for count, top := range map[*int]int{&r.first: 1, &r.five: 5, &r.ten: 10} {
		if at >= 0 && at < top {
			*count++
		}
	}
}

func (r recall) String() string {
	share := func(n int) float64 { return 100 * float64(n) / float64(r.queries) }
	return fmt.Sprintf("%.0f%% / %.0f%% / %.0f%%", share(r.first), share(r.five), share(r.ten))
}

// TestRankedSearch asks for the files of past fixes, by their commit messages. PADDOCK_RANK_CLONES
// names a folder of clones. With PADDOCK_RANK_TUNING it takes the half that is for tuning, and
// writes there, for each query, whether each of the best files is right, and its evidence.
func TestRankedSearch(t *testing.T) {
	folder, tuning := os.Getenv("PADDOCK_RANK_CLONES"), os.Getenv("PADDOCK_RANK_TUNING")
	if folder == "" {
		t.Skip("skipped: set PADDOCK_RANK_CLONES to a folder of clones")
	}
	clones, err := os.ReadDir(folder)
	testkit.Must(t, err)
	var labels []string
	var evidence strings.Builder
	ours, theirs := map[string]*recall{}, map[string]*recall{}
	var functions struct{ right, files int }
	ask := func(f fix, query string, files []*pastFile, under ...string) {
		results, peer := ranked(t, query, files), plainBM25(query, files)
		var paths []string
		for _, file := range results[:min(len(results), 40)] {
			paths = append(paths, file.Path)
			fmt.Fprintf(&evidence, "%s\t%s\t%s\t%t\t%.4f\t%.4f\n", under[0], f.commit, file.Path, slices.Contains(f.files, file.Path), file.Prior, file.Evidence)
		}
		if len(under) > 1 && len(results) > 0 && slices.Contains(f.files, results[0].Path) {
			functions.files++
			if f.changesAny(results[0].Path, results[0].Definitions[:min(len(results[0].Definitions), 3)]) {
				functions.right++
			}
		}
		for _, label := range under {
			if ours[label] == nil {
				labels, ours[label], theirs[label] = append(labels, label), &recall{}, &recall{}
			}
			ours[label].add(paths, f.files)
			theirs[label].add(peer, f.files)
		}
	}
	for _, clone := range clones {
		repo := testkit.OpenRepo(t, filepath.Join(folder, clone.Name()))
		history := openPast(t, repo)
		for _, f := range latestFixes(repo) {
			if f.heldOut() == (tuning != "") {
				continue
			}
			files := history.before(f.commit)
			ask(f, f.message, files, "all", clone.Name())
			if len(f.tests) > 0 {
				ask(f, f.withExample(), files, "all, with the fix's new test as an example")
			}
		}
	}
	if tuning != "" {
		testkit.Must(t, os.WriteFile(tuning, []byte(evidence.String()), 0o600))
	}
	report(t, "Where it is first, the fix is in one of its first three definitions", fmt.Sprintf("%d of %d", functions.right, functions.files), "", "", "", true)
	for _, label := range labels {
		report(t, fmt.Sprintf("A fixed file first / in five / in ten: %s (%d)", label, ours[label].queries), ours[label].String(), "BM25 "+theirs[label].String(), "", "", true)
	}
}

// TestRankedSearchCost times reports that differ, made of the comments of one file each.
func TestRankedSearchCost(t *testing.T) {
	root := corpus(t)
	var reports []string
	for _, name := range strings.Fields("net/http/client.go time/format.go encoding/json/decode.go os/exec/exec.go runtime/stack.go " +
		"database/sql/sql.go crypto/tls/conn.go go/parser/parser.go text/template/exec.go archive/zip/reader.go") {
		comments := regexp.MustCompile(`(?m)^// .*\n`).FindAllString(testkit.Read(t, root, name), 40)
		reports = append(reports, strings.ReplaceAll(strings.Join(comments[10:], ""), "// ", ""))
	}
	ask := func(client *testkit.Client) {
		client.OK("search", testkit.Args{"mode": "ranked", "pattern": reports[0]})
		reports = append(reports[1:], reports[0])
	}
	first := medians(3, func() time.Duration {
		client := testkit.Serve(t, root)
		return timed(func() { ask(client) })()
	})
	reportTime(t, "First ranked search", first[0], 2*time.Second)
	client := testkit.Serve(t, root)
	idle := residentMB(t, client.PID())
	reportTime(t, "Warm ranked search, of 30 lines", medians(19, timed(func() { ask(client) }))[0], 50*time.Millisecond)
	reportMemory(t, "Peak memory that ranked searches add", peakMB(t, client.PID())-idle, "", 0, 40)
}
