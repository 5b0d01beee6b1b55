package main

import (
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func TestReportOfARealRun(t *testing.T) {
	const head = "package p\nimport \"testing\"\n"
	t.Chdir(testkit.Tree(t, testkit.Files{
		"go.mod": "module example.test\n",
		"good/a_test.go": head + `func TestQuiet(t *testing.T) { t.Log("chatter") }
			func TestLacks(t *testing.T) { t.Run("sub", func(t *testing.T) { t.Log("chatter"); t.Skip("skipped: zed is missing: get zed") }) }
			func TestOptIn(t *testing.T) { t.Skip("set X") }`,
		"bad/a_test.go": head + `import "os"
			func TestFails(t *testing.T) { t.Error("wrong sum") }
			func TestDies(t *testing.T) { println("last words"); os.Exit(3) }`,
		"broken/a_test.go": head + "var _ testing.T = nowhere\n",
	}))
	var out strings.Builder
	report := newReport(&out)
	if run([]string{"-vet=off", "./..."}, report) == nil {
		t.Error("a failed run gave no error")
	}
	for _, want := range []string{"ok  \texample.test/good", "--- FAIL: TestFails", "wrong sum", "last words", "FAIL\texample.test/bad", "undefined: nowhere"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, &out)
		}
	}
	if strings.Contains(out.String(), "chatter") || strings.Contains(out.String(), "=== RUN") {
		t.Errorf("the output is verbose:\n%s", &out)
	}

	const summary = "\nSkipped, as optional or not for this system:\n  set X\n      good.TestOptIn\n" +
		"\nSkipped for want of a program:\n  zed is missing: get zed\n      good.TestLacks/sub\n"
	out.Reset()
	report = newReport(&out)
	testkit.Must(t, run([]string{"-vet=off", "./good"}, report))
	report.summarize()
	if want := "ok  \texample.test/good\t(cached)\n" + summary; out.String() != want {
		t.Errorf("a cached run gave:\n%s\nwant:\n%s", &out, want)
	}
}
