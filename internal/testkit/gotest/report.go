package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// event is one line of go test -json.
type event struct{ Action, Package, Test, Output string }

// report is a writer for the output of go test -json.
type report struct {
	out     io.Writer
	partial []byte
	// held is the output of the tests that have not ended, by package and test.
	held map[string]map[string]string
	// skipped lists the tests that were skipped, by reason.
	skipped map[string][]string
}

func newReport(out io.Writer) *report {
	return &report{out: out, held: map[string]map[string]string{}, skipped: map[string][]string{}}
}

func (r *report) Write(p []byte) (int, error) {
	r.partial = append(r.partial, p...)
	for {
		line, rest, whole := bytes.Cut(r.partial, []byte("\n"))
		if !whole {
			return len(p), nil
		}
		r.partial = rest
		var e event
		if err := json.Unmarshal(line, &e); err != nil {
			e = event{Output: string(line) + "\n"}
		}
		r.handle(e)
	}
}

func (r *report) handle(e event) {
	if r.held[e.Package] == nil {
		r.held[e.Package] = map[string]string{}
	}
	held := r.held[e.Package]
	if e.Test == "" {
		// After a panic or a timeout, the cause is in the output of a test that never ended.
		if strings.HasPrefix(e.Output, "FAIL") || e.Action == "fail" {
			for _, test := range slices.Sorted(maps.Keys(held)) {
				fmt.Fprint(r.out, held[test])
			}
			clear(held)
		}
		if e.Output != "PASS\n" {
			fmt.Fprint(r.out, e.Output)
		}
		return
	}
	switch e.Action {
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") {
			held[e.Test] += e.Output
		}
		return
	case "fail":
		fmt.Fprint(r.out, held[e.Test])
	case "skip":
		reason := skipReason(held[e.Test])
		r.skipped[reason] = append(r.skipped[reason], path.Base(e.Package)+"."+e.Test)
	case "pass":
	default:
		return
	}
	delete(held, e.Test)
}

var logLine = regexp.MustCompile(`(?m)^\s+\S+\.go:\d+: (?:skipped: )?(.+)`)

// skipReason is the last thing that a skipped test logged.
func skipReason(output string) string {
	lines := logLine.FindAllStringSubmatch(output, -1)
	if len(lines) == 0 {
		return "no reason was given"
	}
	return lines[len(lines)-1][1]
}

// summarize lists the skipped tests once each, those that lack a program last.
func (r *report) summarize() {
	if len(r.skipped) == 0 {
		fmt.Fprintln(r.out, "\nNo test was skipped.")
		return
	}
	var optional, missing []string
	for _, reason := range slices.Sorted(maps.Keys(r.skipped)) {
		tests := slices.Compact(slices.Sorted(slices.Values(r.skipped[reason])))
		entry := "  " + reason + "\n      " + strings.Join(tests, "\n      ") + "\n"
		if strings.Contains(reason, " is missing: ") {
			missing = append(missing, entry)
		} else {
			optional = append(optional, entry)
		}
	}
	if len(optional) > 0 {
		fmt.Fprint(r.out, "\nSkipped, as optional or not for this system:\n", strings.Join(optional, ""))
	}
	if len(missing) > 0 {
		fmt.Fprint(r.out, "\nSkipped for want of a program:\n", strings.Join(missing, ""))
	}
}
