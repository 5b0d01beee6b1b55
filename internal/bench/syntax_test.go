//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"paddock/internal/syntax"
	"paddock/internal/syntax/sitter"
	"paddock/internal/testkit"
)

// astGrepCounts gives the number of matches in each file.
func astGrepCounts(t *testing.T, root, language, pattern string) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(runPeer(t, root, "ast-grep", "run", "--lang", language, "--pattern", pattern, "--json=stream", ".")) {
		var match struct{ File string }
		testkit.Must(t, json.Unmarshal([]byte(line), &match))
		counts[filepath.ToSlash(match.File)]++
	}
	return counts
}

func astSearchCounts(t *testing.T, client *testkit.Client, language, pattern string) map[string]int {
	counts := map[string]int{}
	reply := client.OK("ast_search", testkit.Args{"pattern": pattern, "language": language, "output": "count", "max_bytes": 1 << 20})
	if strings.Contains(reply, "[cut:") {
		t.Fatalf("%s: the counts are not complete", pattern)
	}
	for _, line := range answerLines(reply) {
		at := strings.LastIndexByte(line, ':')
		counts[line[:at]], _ = strconv.Atoi(line[at+1:])
	}
	return counts
}

func total(counts map[string]int) (sum int) {
	for _, count := range counts {
		sum += count
	}
	return sum
}

func reportSpeedup(t *testing.T, measure string, ours time.Duration, peer string, theirs time.Duration, times float64) {
	speedup := float64(theirs) / float64(ours)
	report(t, measure, millis(ours), peer+" "+millis(theirs), fmt.Sprintf("%.3gx faster", speedup), fmt.Sprintf("≥ %gx", times), speedup >= times)
}

// Each call goes to a new server, which has no listing, no index and no cache.
func TestSyntaxFirstSearch(t *testing.T) {
	root := corpus(t)
	for _, row := range []struct {
		pattern string
		times   float64
	}{{`errors.Is($A, io.EOF)`, 20}, {`if $E != nil { return nil, $E }`, 8}} {
		var ours, theirs map[string]int
		both := medians(3, func() time.Duration {
			client := testkit.Serve(t, root)
			defer client.Close()
			return timed(func() { ours = astSearchCounts(t, client, "go", row.pattern) })()
		}, timed(func() { theirs = astGrepCounts(t, root, "go", row.pattern) }))
		// The few that differ are of the kinds that package pattern lists.
		if got, want := total(ours), total(theirs); got == 0 || 100*max(got-want, want-got) > want {
			t.Errorf("%s: %d matches, and ast-grep has %d", row.pattern, got, want)
		}
		reportSpeedup(t, "`ast_search`, first call: `"+row.pattern+"`", both[0], "ast-grep", both[1], row.times)
	}
}

// No name repeats, so each call parses the files that may define it.
func TestSyntaxDefinition(t *testing.T) {
	root := corpus(t)
	server := warmServer(t, root)
	for _, row := range []struct {
		kind  string
		names []string
	}{
		{"rare", rareLiterals},
		{"widely used", strings.Fields("Sprintf Errorf HasPrefix WaitGroup ReadFile Fprintln TrimSpace NewRequest Itoa DeepEqual MustCompile WithTimeout")},
	} {
		var ours, theirs int
		compare(t, "Warm definition of a "+row.kind+" name", "rg", 1, len(row.names)-1, timed(func() {
			name := row.names[ours]
			if reply := server().OK("ast_symbols", testkit.Args{"name": name}); !strings.Contains(reply, name+": ") {
				t.Errorf("%s: %s", name, reply)
			}
			ours++
		}), timed(func() {
			runPeer(t, root, "rg", "--no-config", "--line-number", "--word-regexp", row.names[theirs], ".")
			theirs++
		}))
	}
}

// A first outline is of content that the server has not seen, and a repeated one of the same again.
func TestSyntaxOutline(t *testing.T) {
	source := testkit.Read(t, corpus(t), "net/http/request.go") + testkit.Read(t, corpus(t), "net/http/response.go")
	root, round := testkit.TempDir(t), 0
	client := testkit.Serve(t, root)
	outline := timed(func() { client.OK("ast_symbols", testkit.Args{"path": "a.go"}) })
	first := medians(41, func() time.Duration {
		round++
		testkit.Write(t, root, testkit.Files{"a.go": fmt.Sprintln(source, "//", round)})
		return outline()
	}, timed(func() {
		_, err := syntax.ForPath("a.go").Parse([]byte(source), sitter.Request{})
		testkit.Must(t, err)
	}))
	measure := fmt.Sprintf("Outline of a %d-line file", strings.Count(source, "\n"))
	reportRatio(t, measure, first[0], "one bare parse", first[1], 2)
	reportSpeedup(t, measure+", repeated", medians(41, outline)[0], "the first time", first[0], 20)
}

// Three repeats of wildcards over one long list take the query engine minutes and gigabytes.
func TestSyntaxRunawayQuery(t *testing.T) {
	root := testkit.Tree(t, testkit.Files{"a.py": "f(" + strings.Repeat("a,\n", 3000) + ")\n"})
	client := testkit.Serve(t, root)
	client.OK("ast_search", testkit.Args{"pattern": "(call) @c", "mode": "query"})
	before, started := peakMB(t, client.PID()), time.Now()
	reply, failed := client.Call("ast_search", testkit.Args{"pattern": "(_ (_) @a (_) @b (_) @c (_) @d)", "mode": "query"})
	if !failed || !strings.HasPrefix(reply, "timeout:") && !strings.HasPrefix(reply, "too_large:") {
		t.Errorf("the query was not stopped: %.200s", reply)
	}
	reportTime(t, "Runaway query: stopped after", time.Since(started), 16*time.Second)
	reportMemory(t, "Runaway query: growth of the server", peakMB(t, client.PID())-before, "", 0, 5)
}

// Every file must have as many matches as ast-grep finds in it. The patterns keep clear of the
// differences that package pattern lists, and that its tests hold.
func TestSyntaxAgreesWithAstGrep(t *testing.T) {
	python := testkit.Run(t, exec.Command(testkit.Need(t, "python3"), "-c", "import logging; print(logging.__path__[0])"))
	for _, set := range []struct {
		language, root string
		patterns       []string
	}{
		{"go", filepath.Join(corpus(t), "go", "parser"), []string{
			`append($A, $B)`, `len($A)`, `strings.Contains($A, $B)`, `defer $F($$$A)`, `if $A != nil { $$$B }`, `$A := $B`, `$A++`,
			`for $K, $V := range $X { $$$B }`, `$A == $B`, `$A && $B`, `!$A`, `&$T{$$$F}`,
		}},
		{"python", strings.TrimSpace(python.Stdout), []string{
			`isinstance($A, $B)`, `$A.get($$$B)`, `$F($A)`, `return $A`, `raise $E($$$A)`, `self.$A = $B`, `if $C: $$$B`,
			`for $X in $Y: $$$B`, `$A is None`, `$A == $B`, `not $A`, `$A and $B`,
		}},
		{"typescript", filepath.Join(testkit.RepoRoot(t), ".tools", "node_modules", "ajv", "lib"), []string{
			`$A.push($B)`, `$F($A, $B)`, `new $C($$$A)`, `return $A`, `throw new $E($$$A)`, `const $A = $B`, `if ($C) { $$$B }`,
			`for (const $X of $Y) { $$$B }`, `$A === $B`, `$A ?? $B`, `!$A`, `$A ? $B : $C`,
		}},
	} {
		client, equal, matches := testkit.Serve(t, set.root), 0, 0
		for _, pattern := range set.patterns {
			ours, theirs := astSearchCounts(t, client, set.language, pattern), astGrepCounts(t, set.root, set.language, pattern)
			if len(theirs) == 0 || !maps.Equal(ours, theirs) {
				t.Errorf("%s %s: %v, and ast-grep has %v", set.language, pattern, ours, theirs)
				continue
			}
			equal, matches = equal+1, matches+total(ours)
		}
		report(t, "Patterns that agree with ast-grep: "+set.language, fmt.Sprintf("%d of %d (%d matches)", equal, len(set.patterns), matches),
			"", "", "all", equal == len(set.patterns))
	}
}
