package editcheck

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"paddock/internal/lsp"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/proc"
	"paddock/internal/testkit"
	"paddock/internal/tools/lsptools/dependents"
	"paddock/internal/workspace"
)

// The clock is synctest's, so the waits are exact and take no time.
func TestASlowServerSoonStopsHoldingReceiptsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &Checker{Pool: lsp.NewPool(proc.NewFinder(t.TempDir(), func(string) string { return "" }), nil, nil, nil)}
		defer c.Pool.Close()
		for i, step := range []struct{ takes, waited time.Duration }{
			{2 * wait, wait}, {2 * wait, wait}, {2 * wait, shortWait}, {time.Second, shortWait}, {time.Second, time.Second},
		} {
			begun := time.Now()
			got := c.run(t.Context(), func(_ context.Context, _ time.Time, publish func(report)) {
				time.Sleep(step.takes)
				publish(report{record: &record{}})
			})
			waited := time.Since(begun)
			time.Sleep(linger)
			// A late answer may be about a later edit, and so must not pass for the old errors.
			late := step.takes > step.waited
			if waited != step.waited || got.pending != late || (c.last.Load() == nil) != late {
				t.Errorf("check %d: waited %v, want %v; pending %v; remembered %v", i+1, waited, step.waited, got.pending, c.last.Load())
			}
		}
	})
}

func TestAnErrorThatMovedWithItsFileIsNeverNew(t *testing.T) {
	withError := func(name string) *checked {
		found := lsp.Diagnostic{Place: textdoc.Place{Path: name, Line: 1, Column: 1, Text: []byte("f()")}, Message: "no <secret:kind:" + name[:3] + ">"}
		return &checked{source: &textdoc.Source{Text: []byte("f()\n")}, errors: []lsp.Diagnostic{found}}
	}
	e := &edit{changes: []dependents.Change{{Path: "old.ts", Deleted: true}, {Path: "new.ts", Created: true}}}
	for _, row := range []struct {
		before findings
		want   []string
	}{
		{findings{"old.ts": withError("old.ts")}, nil},
		{findings{}, []string{"error, perhaps older: new.ts:1:1 no <secret:kind:new>"}},
		{findings{"old.ts": {}}, []string{"new error: new.ts:1:1 no <secret:kind:new>"}},
	} {
		var r report
		r.sort(e, row.before, findings{"new.ts": withError("new.ts")})
		if got := r.lines(1000); !slices.Equal(got, row.want) {
			t.Errorf("got %q, want %q", got, row.want)
		}
	}
}

func TestErrorsOnOldLinesAreNotListedWhileTheirAgeIsSought(t *testing.T) {
	at := func(name, line string) lsp.Diagnostic {
		return lsp.Diagnostic{Place: textdoc.Place{Path: name, Line: 1, Column: 1, Text: []byte(line)}, Message: line}
	}
	e := &edit{changes: []dependents.Change{{Path: "a.py", Before: []byte("old()\n")}, {Path: "c.go", Before: []byte("package c\nfunc F()\n"), After: []byte("package c\nfunc F(int)\n")}}}
	r := report{undated: []lsp.Diagnostic{at("a.py", "old()"), at("a.py", "typo()"), at("b.py", "other()"), at("d.go", "c.F()")}}
	if got, want := r.awaiting(e, nil).lines(1000), []string{"error, perhaps older: a.py:1:1 typo()", "error, perhaps older: d.go:1:1 c.F()"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnErrorThatIsPlainlyTheEditsNeedsNoLookBack(t *testing.T) {
	ws, err := workspace.Open(workspace.Options{Root: testkit.Tree(t, testkit.Files{"a.py": ""})})
	testkit.Must(t, err)
	defer ws.Close()
	file, err := ws.Resolve("a.py")
	testkit.Must(t, err)
	e := &edit{changes: []dependents.Change{{Path: "a.py", Before: []byte("first(1)\nsecond(2)\n")}}}
	for _, row := range []struct {
		after, message string
		line           int
		want           string
	}{
		{"first(1)\nfirst('')\nsecond(2)\n", "wrong type", 2, "new error"},
		{"frist(1)\nsecond(2)\n", "frist is not defined", 1, "new error"},
		{"frist(1)\nsecond(2)\n", "wrong indent", 1, "error, perhaps older"},
		{"first(3)\nsecond(2)\n", "first is not defined", 1, "error, perhaps older"},
		{"second(2)\nfirst(1)\n", "wrong type", 2, "error, perhaps older"},
	} {
		found := lsp.Diagnostic{Place: textdoc.Place{Path: "a.py", Line: row.line, Text: []byte(strings.Split(row.after, "\n")[row.line-1])}, Message: row.message}
		k := &check{edit: e, after: findings{"a.py": {&textdoc.Source{Path: file, Text: []byte(row.after)}, []lsp.Diagnostic{found}}}}
		k.Files = []workspace.Path{file}
		var r report
		r.sort(e, nil, k.after)
		if got, looksBack := r.lines(1000), len(k.unexplained()) > 0; len(got) != 1 || !strings.HasPrefix(got[0], row.want) || looksBack == (row.want == "new error") {
			t.Errorf("%q, %s: got %q, looks back %v", row.after, row.message, got, looksBack)
		}
	}
}
