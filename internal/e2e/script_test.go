package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/txtar"

	"paddock/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite scenarios, schema snapshots and generated docs")

func TestScenarios(t *testing.T) {
	dir := filepath.Join(testkit.RepoRoot(t), "testdata", "scenarios")
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*.txtar"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenario in %s: %v", dir, err)
	}
	for _, path := range paths {
		t.Run(filepath.ToSlash(strings.TrimSuffix(path[len(dir)+1:], ".txtar")), func(t *testing.T) {
			t.Parallel()
			runScenario(t, path)
		})
	}
}

func runScenario(t *testing.T, path string) {
	archive, err := txtar.ParseFile(path)
	testkit.Must(t, err)
	at := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == "script" })
	if at < 0 {
		t.Fatalf("%s has no -- script --", path)
	}
	s := newScene(t)
	for i, file := range archive.Files {
		if i != at {
			testkit.Write(t, s.root, testkit.Files{file.Name: string(file.Data)})
		}
	}
	var transcript strings.Builder
	for _, step := range parseScript(string(archive.Files[at].Data)) {
		got := s.run(strings.TrimSpace(step.source))
		if got != step.output && !*update {
			t.Errorf("%s--- want\n%s--- got (-update records it)\n%s", step.source, step.output, got)
		}
		transcript.WriteString(step.source + got)
	}
	if s.unchecked {
		t.Error("the last try is not followed by has")
	}
	if *update && !t.Failed() {
		archive.Files[at].Data = []byte(transcript.String())
		testkit.Must(t, os.WriteFile(path, txtar.Format(archive), 0o644))
	}
}

// scriptStep is a command, comment or blank line, and the output recorded under it.
type scriptStep struct{ source, output string }

func parseScript(script string) []scriptStep {
	var steps []scriptStep
	for line := range strings.Lines(script) {
		switch last := len(steps) - 1; {
		case last >= 0 && (line[0] == '|' || line[0] == '!'):
			steps[last].output += line
		case last >= 0 && (line[0] == ' ' || line[0] == '\t') && steps[last].output == "":
			steps[last].source += line
		default:
			steps = append(steps, scriptStep{source: line})
		}
	}
	return steps
}

// splitWords parts a step at white space, and reads quoted words as Go does.
func splitWords(line string) ([]string, error) {
	var words []string
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		word := strings.Fields(line)[0]
		size := len(word)
		if line[0] == '"' || line[0] == '`' {
			quoted, err := strconv.QuotedPrefix(line)
			if err != nil {
				return nil, fmt.Errorf("bad quoting in %s", line)
			}
			word, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
			size = len(quoted)
		}
		words, line = append(words, word), line[size:]
	}
	return words, nil
}

// transcribe writes output as a script records it, so that an editor shows and keeps every byte.
func transcribe(marker, output string) string {
	var out strings.Builder
	for line := range strings.Lines(output) {
		out.WriteString(marker)
		line = strings.TrimSuffix(line, "\n")
		if line != "" {
			out.WriteByte(' ')
		}
		for line != "" {
			r, size := utf8.DecodeRuneInString(line)
			switch {
			case r == utf8.RuneError && size == 1:
				fmt.Fprintf(&out, `\x%02X`, line[0])
			case r == '\uFEFF':
				out.WriteString(`\uFEFF`)
			case r < ' ' && r != '\t':
				out.WriteRune('␀' + r)
			default:
				out.WriteRune(r)
			}
			line = line[size:]
		}
		out.WriteByte('\n')
	}
	return out.String()
}
