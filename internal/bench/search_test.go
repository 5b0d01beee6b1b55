//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"paddock/internal/search"
	"paddock/internal/testkit"
	"paddock/internal/workspace"
)

// Each list has one pattern for every round, so no call repeats an earlier one.
var (
	rareLiterals = strings.Fields(`ErrShortWrite ParseInLocation NewTLSServer ErrServerClosed SetMaxIdleConns
		MarshalIndent AppendQuoteRune ReadBuildInfo ErrDeadlineExceeded NewCBCEncrypter LookupSRV StripPrefix`)
	regexesWithLiteral = []string{
		`func \w+Handler\(`, `func \w+Listener\(`, `type \w+Cache struct`, `func \w+Decoder\(`, `var \w+Pool =`, `func \w+Cookie\(`,
		`type \w+Visitor \w+`, `func \w+Timeout\(`, `func \w+Certificate\(`, `func \w+Scanner\(`, `type \w+Queue struct`, `func \w+Template\(`,
	}
	commonWords      = strings.Fields(`error string buffer context return value length struct import range index result`)
	fourAlternatives = []string{
		`TODO|FIXME|XXX|HACK`, `mutex|channel|socket|signal`, `Reader|Writer|Closer|Seeker`, `panic|fatal|abort|throw`,
		`encode|decode|marshal|parse`, `Lock|Unlock|Wait|Broadcast`, `alloc|free|sweep|scavenge`, `cipher|digest|nonce|secret`,
		`request|response|header|cookie`, `symbol|section|reloc|segment`, `timeout|deadline|cancel|expire`, `insert|remove|append|delete`,
	}
	// With --no-unicode a negated class takes a byte, not a character, so \W and \S would count otherwise.
	regexesWithoutLiteral = []string{
		`\w{5}\s+\w{5}\s+\w{5}\s+\w{5}`, `[A-Z]{3}[0-9]{4}`, `[a-z]+[A-Z]\w+\s\w{8}`, `\w{30}`, `\d{3}\D\d{3}\D\d{4}`, `\b[A-Z]\w+\s+[a-z]{12}\b`,
		`[a-f0-9]{32}`, `\w{7}\s\w{7}\s\w{7}`, `[aeiou]{4}`, `\s[A-Z]{2,}\s[A-Z]{2,}\s`, `[a-z]{9}\s[a-z]{9}\s`, `[!-~]{60}[ \t]`,
	}
	nameGlobs = strings.Fields(`*_test.go *.s *linux* *.{c,h} go.mod *arm64* *.txt **/testdata/*.go doc.go *windows*.go README* z*.go`)
)

// targetHere picks the target for the code that the build's tags have chosen.
func targetHere(linux, macOS, windows float64) float64 {
	build, _ := debug.ReadBuildInfo()
	hasTag := func(tag string) bool {
		return slices.ContainsFunc(build.Settings, func(s debug.BuildSetting) bool {
			return s.Key == "-tags" && slices.Contains(strings.Split(s.Value, ","), tag)
		})
	}
	switch {
	case runtime.GOOS == "windows" || hasTag("osroot"):
		return windows
	case runtime.GOOS != "linux" || hasTag("portable"):
		return macOS
	}
	return linux
}

// searchRow is one comparison with ripgrep. times is how many times faster Paddock should be.
type searchRow struct {
	name     string
	times    float64
	patterns []string
	args     testkit.Args
	rgFlags  []string
}

func selectiveRows(times float64) []searchRow {
	return []searchRow{
		{"rare literal", times, rareLiterals, nil, nil},
		{"rare literal, ignoring case", times, rareLiterals, testkit.Args{"ignore_case": true}, []string{"-i"}},
	}
}

// run times whole calls in turn with ripgrep, and fails unless both give the same complete answer.
// server gives the client for a call, inside the time that is counted.
func (row searchRow) run(t *testing.T, label, root string, server func() *testkit.Client) {
	var ours, theirs []string
	rgFlags := append([]string{"--no-config", "--hidden", "-g", "!.git"}, row.rgFlags...)
	if row.args["mode"] == nil {
		rgFlags = append(rgFlags, "--count", "-e")
	}
	both := medians(len(row.patterns)-1, timed(func() {
		args := testkit.Args{"pattern": row.patterns[len(ours)], "output": "count", "max_bytes": 1 << 20}
		for name, value := range row.args {
			args[name] = value
		}
		ours = append(ours, server().OK("search", args))
	}), timed(func() {
		theirs = append(theirs, runPeer(t, root, "rg", append(rgFlags, row.patterns[len(theirs)], ".")...))
	}))
	masked := answerLines(server().OK("search", testkit.Args{"pattern": "<secret:", "output": "count", "max_bytes": 1 << 20}))
	isMasked := func(line string) bool {
		path := line[:strings.LastIndexByte(line, ':')+1]
		return slices.ContainsFunc(masked, func(other string) bool { return strings.HasPrefix(other, path) })
	}
	for i, pattern := range row.patterns {
		got, want := answerLines(ours[i]), answerLines(theirs[i])
		if row.args["mode"] == nil {
			got, want = slices.DeleteFunc(got, isMasked), slices.DeleteFunc(want, isMasked) // ripgrep matches in secrets too
			// ripgrep also reads keys and certificates, and binary files up to their first NUL.
			want = slices.DeleteFunc(want, func(line string) bool {
				path := line[:strings.LastIndexByte(line, ':')]
				_, listed := slices.BinarySearch(got, line)
				return !listed && isWithheld(server(), path)
			})
		}
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: %d files, and ripgrep has %d or other counts", pattern, len(got), len(want))
		}
	}
	speedup := float64(both[1]) / float64(both[0])
	report(t, label+row.name, millis(both[0]), "rg "+millis(both[1]),
		fmt.Sprintf("%.3gx faster", speedup), fmt.Sprintf("≥ %gx", row.times), speedup >= row.times)
}

func answerLines(output string) (lines []string) {
	for line := range strings.Lines(output) {
		if line[0] != '[' {
			lines = append(lines, strings.TrimSuffix(strings.TrimPrefix(line, "./"), "\n"))
		}
	}
	slices.Sort(lines)
	return lines
}

func isWithheld(client *testkit.Client, path string) bool {
	reply, _ := client.Call("search", testkit.Args{"pattern": "^", "path": path, "output": "files"})
	return strings.HasPrefix(reply, "denied:") || strings.Contains(reply, "[skipped: 1 binary]")
}

// warmServer makes one search, and waits until the server has stopped using the processor.
func warmServer(t *testing.T, root string, flags ...string) func() *testkit.Client {
	client := testkit.Serve(t, root, flags...)
	client.OK("search", testkit.Args{"pattern": "the first search starts the indexer"})
	residentMB(t, client.PID()) // skips where there is no /proc
	for last := ""; ; time.Sleep(300 * time.Millisecond) {
		ticks := strings.Join(strings.Fields(testkit.Read(t, "/proc", fmt.Sprint(client.PID(), "/stat")))[13:15], " ")
		if ticks == last {
			return func() *testkit.Client { return client }
		}
		last = ticks
	}
}

func TestSearchWarm(t *testing.T) {
	root := corpus(t)
	server := warmServer(t, root)
	for _, row := range append(selectiveRows(targetHere(20, 6, 5)),
		searchRow{"regex with a literal", 8, regexesWithLiteral, nil, nil},
		searchRow{"common word", targetHere(6, 3, 3), commonWords, nil, nil},
		searchRow{"four alternatives", 3, fourAlternatives, nil, nil},
		searchRow{"regex with no literal", 1, regexesWithoutLiteral, nil, []string{"--no-unicode"}},
		searchRow{"glob", 10, nameGlobs, testkit.Args{"mode": "glob"}, []string{"--files", "-g"}},
	) {
		row.run(t, "Warm search: ", root, server)
	}
	reportMemory(t, "Peak memory after text searches", peakMB(t, server().PID()), "", 0, 100)
}

func TestSearchSweep(t *testing.T) {
	root := corpus(t)
	config := testkit.Tree(t, testkit.Files{"paddock.toml": "[index]\nwatch = 'sweep'\n"})
	server := warmServer(t, root, "--config", filepath.Join(config, "paddock.toml"))
	for _, row := range selectiveRows(targetHere(4, 6, 5)) {
		row.run(t, "Warm search with the sweep: ", root, server)
	}
}

// Each call goes to a new server, which has walked nothing and has no index.
func TestSearchFirst(t *testing.T) {
	root := corpus(t)
	var ours, theirs int
	both := medians(len(rareLiterals)-1, func() time.Duration {
		client := testkit.Serve(t, root)
		defer client.Close()
		ours++
		return timed(func() { client.OK("search", testkit.Args{"pattern": rareLiterals[ours-1], "output": "count"}) })()
	}, timed(func() {
		theirs++
		runPeer(t, root, "rg", "--no-config", "--hidden", "-g", "!.git", "--count", rareLiterals[theirs-1], ".")
	}))
	reportRatio(t, "First search, no index", both[0], "rg", both[1], targetHere(0.8, 1, 1.2))
}

// buildIndex times the indexer alone, in this process, as a client cannot see when it is done.
func buildIndex(t *testing.T, root string) (took time.Duration, megabytes float64) {
	ws, err := workspace.Open(workspace.Options{Root: root})
	testkit.Must(t, err)
	defer ws.Close()
	engine := search.New(ws, search.DefaultIndexBytes)
	defer engine.Close()
	started := time.Now()
	stats, err := engine.Refresh(t.Context())
	testkit.Must(t, err)
	return time.Since(started), float64(stats.Bytes) / 1e6
}

func TestSearchIndex(t *testing.T) {
	var megabytes float64
	took := medians(3, func() (took time.Duration) {
		took, megabytes = buildIndex(t, corpus(t))
		return took
	})
	reportTime(t, "Index: time to build", took[0], time.Second)
	reportMemory(t, "Index: size", megabytes, "", 0, 25)
}

// tenCopies is kept beside the other benchmark data, as it takes 1.3 GB and a while to make.
func tenCopies(t *testing.T) string {
	dir := corpus(t) + "-x10"
	if named := os.Getenv("PADDOCK_BENCH_CORPUS_X10"); named != "" {
		dir = named
	}
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	partial := dir + ".partial"
	testkit.Must(t, os.RemoveAll(partial))
	for i := range 10 {
		testkit.OpenRepo(t, corpus(t)).Git("checkout-index", "--all", fmt.Sprintf("--prefix=%s/copy%d/", partial, i))
	}
	testkit.Must(t, os.Rename(partial, dir))
	return dir
}

func TestSearchTenCopies(t *testing.T) {
	one, ten := warmServer(t, corpus(t)), warmServer(t, tenCopies(t))
	selectiveRows(20)[0].run(t, "Ten copies, warm search: ", tenCopies(t), ten)
	call := func(server func() *testkit.Client) sample {
		round := 0
		return timed(func() {
			round++
			server().OK("search", testkit.Args{"pattern": regexesWithLiteral[round-1], "output": "count", "max_bytes": 1 << 20})
		})
	}
	compare(t, "Ten copies: warm regex", "one copy", 10, len(regexesWithLiteral)-1, call(ten), call(one))
	small := peakMB(t, one().PID())
	reportMemory(t, "Ten copies: peak memory", peakMB(t, ten().PID()), "one copy", small, float64(int(10*small)))
}

func TestSearchTenCopiesIndex(t *testing.T) {
	build := func(root string) sample {
		return func() time.Duration {
			took, _ := buildIndex(t, root)
			return took
		}
	}
	compare(t, "Ten copies: time to build the index", "one copy", 10, 3, build(tenCopies(t)), build(corpus(t)))
}

func writeLines(t *testing.T, name string, size int, line func(n int) string) {
	file, err := os.Create(name)
	testkit.Must(t, err)
	out := bufio.NewWriter(file)
	for n := 0; size > 0; n++ {
		written, _ := out.WriteString(line(n)) // Flush reports a failure
		size -= max(written, 1)
	}
	testkit.Must(t, out.Flush())
	testkit.Must(t, file.Close())
}

func TestSearchHugeFiles(t *testing.T) {
	root := testkit.TempDir(t)
	writeLines(t, filepath.Join(root, "lines.log"), 200e6, func(n int) string { return fmt.Sprintf("request %d served in %d ms\n", n, n%977) })
	writeLines(t, filepath.Join(root, "one-line.json"), 200e6, func(n int) string { return fmt.Sprintf(`{"request":%d},`, n) })
	client := testkit.Serve(t, root)
	for _, args := range []testkit.Args{
		{"pattern": `request\W+5000000\b`},
		{"pattern": "request", "output": "count"},
		{"pattern": "served", "skip": 5_000_000, "context": 2},
		{"pattern": `ms\nrequest 5000000 `, "multiline": true},
	} {
		if reply := client.OK("search", args); !strings.HasPrefix(reply, "lines.log") {
			t.Errorf("%v: %.200s", args, reply)
		}
	}
	reportMemory(t, "Peak memory searching 200 MB files", peakMB(t, client.PID()), "", 0, 64)
}

// The pattern's DFA has two million states, and the text visits them at random.
func TestSearchExplodingPattern(t *testing.T) {
	root, r := testkit.TempDir(t), rand.New(rand.NewPCG(1, 2))
	line := func(int) string { return fmt.Sprintf("%064b%064b\n", r.Uint64(), r.Uint64()) }
	writeLines(t, filepath.Join(root, "small"), 250e3, line)
	writeLines(t, filepath.Join(root, "large"), 2500e3, line)
	client := testkit.Serve(t, root)
	call := func(path string) sample {
		return timed(func() {
			client.OK("search", testkit.Args{"pattern": `[01]*1[01]{20}$`, "path": path, "output": "count"})
		})
	}
	compare(t, "Exploding pattern, ten times the text", "once", 12, 3, call("large"), call("small"))
	reportMemory(t, "Peak memory with an exploding pattern", peakMB(t, client.PID()), "", 0, 64)
}
