//go:build bench

package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// besideBash times a script in a running server and in `bash -c`, after checking that they agree.
func besideBash(t *testing.T, client *testkit.Client, dir, measure, script string, target float64, rounds int) {
	t.Helper()
	t.Setenv("LC_ALL", "C") // GNU's tools are at their fastest there
	ours := func() string { return client.OK("sh", testkit.Args{"command": script}) }
	theirs := func() string { return runPeer(t, dir, "bash", "-c", script) }
	if got, want := ours(), theirs(); want == "" || !strings.HasPrefix(got, want) {
		t.Fatalf("%s\n got %s\nwant %s", script, got, want)
	}
	compare(t, measure, "bash", target, rounds, timed(func() { ours() }), timed(func() { theirs() }))
}

func TestShellSmallPipeline(t *testing.T) {
	dir := corpus(t)
	besideBash(t, testkit.Serve(t, dir), dir, "sh: cat, grep and sort on a small file", "cat errors/wrap.go | grep func | sort", 0.2, 201)
}

func TestShellOnTheCorpus(t *testing.T) {
	dir := corpus(t)
	client := testkit.Serve(t, dir)
	for _, row := range []struct {
		measure, script string
		target          float64
	}{
		{"sh: grep -rn of a rare word, sort, head", "grep -rn ErrShortWrite . | sort | head", 0.333},
		{"sh: grep -rn of a common word, sort, head", "grep -rn Mutex . | sort | head", 0.333},
		{"sh: find, xargs wc, sort, tail", "find . -name '*.go' | sort | head -2000 | xargs wc -l | sort -n | tail -4 | head -3", 1},
		// The tests of net/http hold made-up passwords, whose masking changes the counts.
		{"sh: words of 2 MB by frequency", "cat go/*/*.go | tr -cs A-Za-z '\\n' | sort | uniq -c | sort -rn | head", 1},
		{"sh: sed substitution on 2 MB", "cat go/*/*.go | sed 's/func \\([A-Za-z]*\\)(/\\1 /' | wc", 0},
	} {
		besideBash(t, client, dir, row.measure, row.script, row.target, 9)
	}
}

func TestShellStreamsALargeFile(t *testing.T) {
	dir := testkit.TempDir(t)
	file, err := os.Create(filepath.Join(dir, "big.log"))
	testkit.Must(t, err)
	megabyte := strings.Repeat(strings.Repeat("2024-03-01 10:00:00 INFO request took 12ms and ok\n", 9)+"2024-03-01 10:00:00 ERROR request took 99ms, fail\n", 2000)
	for range 200 {
		_, err := file.WriteString(megabyte)
		testkit.Must(t, err)
	}
	testkit.Must(t, file.Close())
	client := testkit.Serve(t, dir)
	besideBash(t, client, dir, "sh: 200 MB through grep and wc", "cat big.log | grep ERROR | wc -l", 0, 5)
	besideBash(t, client, dir, "sh: 200 MB through grep and wc, every line matching", "grep request big.log | wc -l", 0, 3)
	reportMemory(t, "sh: peak memory for those", peakMB(t, client.PID()), "", 0, 64)
}
