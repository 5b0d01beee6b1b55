package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// flattenHits turns a reply of matches into the PATH:LINE:text lines that ripgrep prints.
func flattenHits(reply string) []string {
	var lines []string
	path := ""
	for line := range strings.Lines(reply) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case line[0] == '[':
		case line[0] < '0' || line[0] > '9':
			path = line
		default:
			lines = append(lines, path+string(strings.TrimLeft(line, "0123456789")[0])+line)
		}
	}
	return lines
}

func generatedSources(r *rand.Rand) testkit.Files {
	tokens := strings.Fields(`func err Err ERR error handler Handler fooHandler( x_1 42 0x1F := return { } ( ) . , "text" // TODO:`)
	files := testkit.Files{".gitignore": "f3*\n"}
	for i := range 40 {
		var content strings.Builder
		ending := []string{"\n", "\r\n"}[i%2]
		for range r.IntN(1 + 3000*(i%8/7) + 30) {
			for range r.IntN(7) {
				content.WriteString(tokens[r.IntN(len(tokens))] + []string{"", " ", " ", "\t"}[r.IntN(4)])
			}
			content.WriteString(ending)
		}
		files[fmt.Sprintf("d%d/f%02d.src", i%3, i)] = content.String() + []string{"", "last err"}[i%3%2]
	}
	return files
}

func TestSearchAgreesWithRipgrep(t *testing.T) {
	rg := testkit.Need(t, "rg")
	root := testkit.Tree(t, generatedSources(rand.New(rand.NewPCG(1, 1))))
	client := testkit.Serve(t, root)
	for _, c := range []struct {
		pattern, flag string
		args          testkit.Args
	}{
		{pattern: `fooHandler`}, {pattern: `func \w+Handler\(`}, {pattern: `err$`}, {pattern: `^\s*return\b`},
		{pattern: `TODO|0x[0-9A-F]+|:= 42`}, {pattern: `\w{5}\s+\w{5}\s+\w{3}`}, {pattern: `^\W+$`}, {pattern: `\{.*\}.$`},
		{`err`, "-i", testkit.Args{"ignore_case": true}},
		{`err|x_1`, "-w", testkit.Args{"word": true}},
		{`Handler(`, "-w", testkit.Args{"word": true, "literal": true}},
		{`) .`, "-F", testkit.Args{"literal": true}},
		{`42 42`, "-C2", testkit.Args{"context": 2}},
		{`\}\s+func`, "-U", testkit.Args{"multiline": true}},
		{`err`, "-g*[05].src", testkit.Args{"glob": "*[05].src"}},
	} {
		flags := []string{"--crlf", "--hidden", "--no-require-git", "--no-config", "--line-number", "--no-heading", "--no-context-separator", "--path-separator=/"}
		if c.flag != "" {
			flags = append(flags, c.flag)
		}
		if c.args["literal"] != nil {
			flags = append(flags, "-F")
		}
		if c.args["glob"] != nil {
			flags = append(flags, "-g!f3*") // to ripgrep, a glob outranks the ignore files
		}
		cmd := exec.Command(rg, append(flags, "-e", c.pattern, ".")...)
		cmd.Dir = root
		var want []string
		for line := range strings.Lines(testkit.Run(t, cmd).Stdout) {
			want = append(want, strings.TrimRight(strings.TrimPrefix(line, "./"), "\r\n"))
		}
		args := testkit.Args{"pattern": c.pattern, "max_bytes": 1 << 20}
		for name, value := range c.args {
			args[name] = value
		}
		got := flattenHits(client.OK("search", args))
		slices.Sort(got)
		slices.Sort(want)
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s %s: %d lines, and ripgrep has %d", c.pattern, c.flag, len(got), len(want))
		}
	}
}

func TestSearchPagesCoverEveryMatchOnce(t *testing.T) {
	client := testkit.Serve(t, testkit.Tree(t, generatedSources(rand.New(rand.NewPCG(2, 2)))))
	want := flattenHits(client.OK("search", testkit.Args{"pattern": "TODO: ", "max_bytes": 1 << 20}))
	var got []string
	for cut := true; cut; {
		const budget = 1000
		reply := client.OK("search", testkit.Args{"pattern": "TODO: ", "max_bytes": budget, "skip": len(got)})
		got = append(got, flattenHits(reply)...)
		cut = strings.Contains(reply, fmt.Sprintf("continue with skip=%d]", len(got)))
		if len(reply) > budget {
			t.Fatalf("a page has %d bytes", len(reply))
		}
	}
	if len(want) < 100 || !slices.Equal(got, want) {
		t.Errorf("the pages have %d lines, and one reply has %d", len(got), len(want))
	}
}

func TestSearchPassesWhatItCannotRead(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("skipped: needs named pipes and modes")
	}
	root := testkit.Tree(t, testkit.Files{"a.txt": "needle\n", "shut/b.txt": "needle\n", "shut.txt": "needle\n"})
	testkit.Must(t, exec.Command(testkit.Need(t, "mkfifo"), filepath.Join(root, "pipe")).Run())
	client := testkit.Serve(t, root)
	client.Fails("not_text", "search", testkit.Args{"pattern": "needle", "path": "pipe"})
	want := "a.txt\nshut.txt\nshut/b.txt\n"
	if os.Geteuid() != 0 { // root reads everything
		for _, name := range []string{"shut", "shut.txt"} {
			testkit.Must(t, os.Chmod(filepath.Join(root, name), 0))
			t.Cleanup(func() { testkit.Must(t, os.Chmod(filepath.Join(root, name), 0o755)) })
		}
		want = "a.txt\n[skipped: 2 unreadable]\n"
	}
	if got := client.OK("search", testkit.Args{"pattern": "needle", "output": "files"}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRankedSearchTakesAReportOfUpTo64KiB(t *testing.T) {
	t.Parallel()
	client := testkit.Serve(t, testkit.Tree(t, testkit.Files{"a.py": "def needle(): pass\n"}))
	report := strings.Repeat("x", 64<<10-len(" needle")) + " needle"
	if got := client.OK("search", testkit.Args{"mode": "ranked", "pattern": report}); got != "a.py\n1-1 needle\n" {
		t.Errorf("got %q", got)
	}
	client.Fails("too_large", "search", testkit.Args{"mode": "ranked", "pattern": report + "s"})
}
