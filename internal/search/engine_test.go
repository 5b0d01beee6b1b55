package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/search/match"
	"paddock/internal/search/trigram"
	"paddock/internal/testkit"
	"paddock/internal/workspace"
)

func open(t *testing.T, options workspace.Options, indexBytes int) (*workspace.Workspace, *Engine) {
	t.Helper()
	ws, err := workspace.Open(options)
	testkit.Must(t, err)
	engine := New(ws, indexBytes)
	t.Cleanup(func() {
		engine.Close()
		ws.Close()
	})
	return ws, engine
}

func everything(t *testing.T, ws *workspace.Workspace) Scope {
	t.Helper()
	listing, err := ws.Walk(t.Context(), workspace.Path{}, workspace.WalkOptions{Versions: true})
	testkit.Must(t, err)
	return Scope{Listing: listing}
}

func compile(t *testing.T, expr string, options match.Options) *match.Pattern {
	t.Helper()
	pattern, err := match.Compile(expr, options)
	testkit.Must(t, err)
	return pattern
}

func refresh(t *testing.T, engine *Engine) IndexStats {
	t.Helper()
	stats, err := engine.Refresh(t.Context())
	testkit.Must(t, err)
	return stats
}

// answer is all that the three kinds of search say.
func answer(t *testing.T, engine *Engine, ws *workspace.Workspace, pattern *match.Pattern, context int) string {
	t.Helper()
	var out bytes.Buffer
	scope := everything(t, ws)
	done := func(skipped Skipped, err error) {
		testkit.Must(t, err)
		fmt.Fprintf(&out, "%+v\n", skipped)
	}
	done(engine.Lines(t.Context(), ws, scope, pattern, LineOptions{Context: context, Width: 80}, func(file workspace.Entry, line match.Line) bool {
		fmt.Fprintf(&out, "%s %d %v %s\n", file.Path, line.Number, line.Match, line.Text)
		return true
	}))
	done(engine.Counts(t.Context(), ws, scope, pattern, func(file workspace.Entry, lines int) bool {
		fmt.Fprintf(&out, "%s:%d\n", file.Path, lines)
		return true
	}))
	files, skipped, err := engine.FilesMatching(t.Context(), ws, scope, pattern)
	for _, file := range files {
		fmt.Fprintln(&out, file.Path)
	}
	done(skipped, err)
	return out.String()
}

func numberedFiles(count, lines int) testkit.Files {
	files := testkit.Files{}
	for i := range count {
		files[fmt.Sprintf("d%d/f%03d.txt", i%3, i)] = strings.Repeat(fmt.Sprintf("common words and marker%03dx\n", i), 1+lines*(i%4))
	}
	return files
}

// The files are large enough that workers must wait for the one ahead of them.
func TestOneWorkerOrManyGiveTheSameAnswer(t *testing.T) {
	ws, engine := open(t, workspace.Options{Root: testkit.Tree(t, numberedFiles(20, 700))}, 0)
	pattern := compile(t, "common", match.Options{})
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := answer(t, engine, ws, pattern, 0)
	runtime.GOMAXPROCS(8)
	if got := answer(t, engine, ws, pattern, 0); got != want || strings.Count(want, "\n") < 20_000 {
		t.Errorf("8 workers gave %d bytes, and one gave %d", len(got), len(want))
	}
}

func TestBatchesKeepTheOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	ws, engine := open(t, workspace.Options{Root: testkit.Tree(t, numberedFiles(301, 0))}, 0)
	files, _, err := engine.FilesMatching(t.Context(), ws, everything(t, ws), compile(t, "common", match.Options{}))
	if names := paths(files); err != nil || len(names) != 301 || !slices.IsSorted(names) {
		t.Errorf("%v: %v", err, names)
	}
}

func TestEveryWayOfEndingReleasesTheWorkers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	ws, engine := open(t, workspace.Options{Root: testkit.Tree(t, numberedFiles(20, 2000))}, 0)
	const last = 3000
	run := func(ctx context.Context, end func() bool) error {
		seen := 0
		_, err := engine.Lines(ctx, ws, everything(t, ws), compile(t, "common", match.Options{}), LineOptions{}, func(workspace.Entry, match.Line) bool {
			seen++
			return seen != last || end()
		})
		if seen != last && !fault.Is(err, fault.Internal) {
			t.Errorf("%d lines came after the end", seen-last)
		}
		return err
	}
	if err := run(t.Context(), func() bool { return false }); err != nil {
		t.Errorf("a satisfied consumer: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := run(ctx, func() bool { cancel(); return true }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call: %v", err)
	}
	if err := run(t.Context(), func() bool { panic("in the consumer") }); !fault.Is(err, fault.Internal) {
		t.Errorf("a panic: %v", err)
	}
}

func TestIndexRulesFilesOutAndFollowsThem(t *testing.T) {
	files := numberedFiles(40, 2)
	files[".env"] = "marker007x"
	root := testkit.Tree(t, files)
	ws, engine := open(t, workspace.Options{Root: root}, 1<<20)
	awaitStableVersions(t, ws)
	if stats := refresh(t, engine); stats.Files != 40 {
		t.Errorf("%d files are indexed, want the 40 that are not denied", stats.Files)
	}
	narrowed := func() string { return fmt.Sprint(paths(engine.Narrow(everything(t, ws), match.AllOf("MARKER007X")))) }
	if got := narrowed(); !strings.Contains(got, "d1/f007.txt") || strings.Count(got, ".") > 4 {
		t.Errorf("candidates: %s", got)
	}
	testkit.Write(t, root, testkit.Files{"d0/f000.txt": "now marker007x", ".paddockignore": "d1/\n"})
	if got := narrowed(); !strings.Contains(got, "d0/f000.txt") || strings.Contains(got, "d1/") {
		t.Errorf("candidates after a write and a new rule: %s", got)
	}
	if stats := refresh(t, engine); stats.Files != 28 {
		t.Errorf("%d files are indexed, want 28 once d1 is denied", stats.Files)
	}
}

func TestFullIndexStillAnswers(t *testing.T) {
	const capBytes = 2000
	ws, engine := open(t, workspace.Options{Root: testkit.Tree(t, numberedFiles(40, 2))}, capBytes)
	if stats := refresh(t, engine); stats.Bytes > capBytes || stats.Files == 0 || stats.Files == 40 {
		t.Errorf("%+v under a cap of %d", stats, capBytes)
	}
	pattern := compile(t, `marker0[03]\dx`, match.Options{})
	if got, want := answer(t, engine, ws, pattern, 0), answer(t, nil, ws, pattern, 0); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestASearchStartsTheIndexer(t *testing.T) {
	ws, engine := open(t, workspace.Options{Root: testkit.Tree(t, numberedFiles(40, 2))}, 1<<20)
	pattern := compile(t, "marker007x", match.Options{})
	first, err := engine.List(t.Context(), ws, workspace.Path{}, false)
	testkit.Must(t, err)
	if first.Version != 0 || ws.Watched() {
		t.Error("the first search waited for the tree to be made resident")
	}
	_, _, err = engine.FilesMatching(t.Context(), ws, Scope{Listing: first}, pattern)
	testkit.Must(t, err)
	eventually(t, "the first search has started the indexer", func() bool {
		engine.index.mu.Lock()
		defer engine.index.mu.Unlock()
		return len(engine.index.records) > 0
	})
	eventually(t, "the index rules files out", func() bool {
		answer(t, engine, ws, pattern, 0)
		return len(engine.plan(everything(t, ws), trigram.QueryOf(pattern), true).jobs) < 5
	})
}

func paths(entries []workspace.Entry) (names []string) {
	for _, entry := range entries {
		names = append(names, entry.Path.String())
	}
	return names
}
