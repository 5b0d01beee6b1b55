package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// scene is the world of one scenario. The package comment lists its steps.
type scene struct {
	t          *testing.T
	work, root string
	flags, env []string
	masks      []sceneMask
	client     *testkit.Client
	schemas    map[string]*wireSchema
	repo       *testkit.Repo
	last       string // the output of the last step that has one
	unchecked  bool   // whether a try still waits for its has
}

type sceneMask struct {
	pattern *regexp.Regexp
	text    string
}

func newScene(t *testing.T) *scene {
	work := testkit.Tree(t, testkit.Files{"repo/": "", "home/": ""})
	return &scene{t: t, work: work, root: filepath.Join(work, "repo")}
}

// run performs one step and returns its transcript.
func (s *scene) run(source string) string {
	if source == "" || source[0] == '#' {
		return ""
	}
	source = regexp.MustCompile(`\$HASH\([^)]*\)`).ReplaceAllStringFunc(source, func(call string) string {
		return testkit.Hash(testkit.Read(s.t, s.root, call[len("$HASH("):len(call)-1]))
	})
	source = strings.NewReplacer("$ROOT", filepath.ToSlash(s.root), "$WORK", filepath.ToSlash(s.work)).Replace(source)
	if fields := strings.Fields(source); len(fields) > 1 && (fields[0] == "call" || fields[0] == "try") {
		_, arguments, _ := strings.Cut(source[len(fields[0]):], fields[1])
		transcript := s.call(fields[1], strings.TrimSpace(arguments))
		s.unchecked = fields[0] == "try"
		if s.unchecked {
			return ""
		}
		return transcript
	}
	words, err := splitWords(source)
	testkit.Must(s.t, err)
	step, known := s.steps()[words[0]]
	if !known || len(words)-1 < step.least {
		s.t.Fatalf("unknown step, or too few words: %s", source)
	}
	if step.show != nil {
		return s.record("|", step.show(words[1:]))
	}
	step.do(words[1:])
	return ""
}

// backslashed matches a path below $ROOT or $WORK as Windows spells it.
var backslashed = regexp.MustCompile(`\$(ROOT|WORK)(\\+[\w.-]+)+`)

// withoutMachinePaths knows a path as it is, with slashes, and with the doubled backslashes of a quoted one.
func (s *scene) withoutMachinePaths(output string) string {
	for _, separator := range []string{string(filepath.Separator), "/", `\\`} {
		spell := strings.NewReplacer(`\`, separator).Replace
		output = strings.NewReplacer(spell(s.root), "$ROOT", spell(s.work), "$WORK").Replace(output)
	}
	return backslashed.ReplaceAllStringFunc(output, func(path string) string { return filepath.ToSlash(filepath.Clean(path)) })
}

func (s *scene) record(marker, output string) string {
	output = s.withoutMachinePaths(output)
	output = pendingCheck.ReplaceAllString(output, "")
	for _, mask := range s.masks {
		output = mask.pattern.ReplaceAllString(output, mask.text)
	}
	if s.unchecked {
		s.t.Error("a try is not followed by has")
	}
	s.last = output
	return transcribe(marker, output)
}

func (s *scene) call(tool, arguments string) string {
	if arguments == "" {
		arguments = "{}"
	}
	if !json.Valid([]byte(arguments)) {
		s.t.Fatalf("the arguments of %s are not JSON: %s", tool, arguments)
	}
	if s.client == nil {
		cmd := testkit.Command(s.t, append([]string{"--workspace", s.root, "--structured"}, s.flags...)...)
		home := filepath.Join(s.work, "home")
		cmd.Env = append(append(cmd.Env, "HOME="+home, "USERPROFILE="+home), s.env...)
		s.client, s.schemas = testkit.Connect(s.t, cmd), map[string]*wireSchema{}
		for _, tool := range listedTools(s.t, s.client) {
			s.schemas[tool.Name] = tool.OutputSchema
		}
	}
	result := s.client.CallResult(tool, arguments)
	if result.IsError {
		return s.record("!", result.Text())
	}
	if schema := s.schemas[tool]; schema != nil {
		if err := schema.check(result.Structured); err != nil {
			s.t.Errorf("%s's typed result breaks its output schema: %v\n%s", tool, err, result.Structured)
		}
	}
	output := result.Text()
	for _, block := range result.Content {
		if block.Type == "image" {
			output += fmt.Sprintf("<%s, %d bytes>\n", block.MIMEType, len(block.Data))
		}
	}
	return s.record("|", output)
}

// sceneStep either does something or shows something.
type sceneStep struct {
	least int
	do    func(words []string)
	show  func(words []string) string
}

func (s *scene) steps() map[string]sceneStep {
	write := func(name, content string) { testkit.Write(s.t, s.root, testkit.Files{name: content}) }
	read := func(name string) string { return testkit.Read(s.t, s.root, name) }
	each := func(do func(word string)) sceneStep {
		return sceneStep{least: 1, do: func(words []string) {
			for _, word := range words {
				do(word)
			}
		}}
	}
	return map[string]sceneStep{
		"has":     {least: 1, do: func(w []string) { s.expect(w, true) }},
		"lacks":   {least: 1, do: func(w []string) { s.expect(w, false) }},
		"mask":    {least: 2, do: func(w []string) { s.masks = append(s.masks, sceneMask{regexp.MustCompile(w[0]), w[1]}) }},
		"trusted": {do: func(w []string) { s.restart(append([]string{"--security-profile", "trusted"}, w...)) }},
		"flags":   {do: s.restart},
		"env":     each(func(pair string) { s.env = append(s.env, pair); s.restart(s.flags) }),
		"need":    each(s.need),
		"commit":  {least: 1, do: s.commit},
		"git":     {least: 1, show: s.runGit},
		"apply":   {show: s.apply},
		"write":   {least: 2, do: func(w []string) { write(w[0], w[1]) }},
		"append":  {least: 2, do: func(w []string) { write(w[0], read(w[0])+w[1]) }},
		"repeat":  {least: 3, do: func(w []string) { write(w[0], s.repeated(w[1], w[2])) }},
		"crlf":    each(func(name string) { write(name, strings.ReplaceAll(read(name), "\n", "\r\n")) }),
		"cp":      {least: 2, do: func(w []string) { write(w[1], read(w[0])) }},
		"mv":      {least: 2, do: func(w []string) { testkit.Must(s.t, os.Rename(s.path(w[0]), s.path(w[1]))) }},
		"rm":      each(func(name string) { testkit.Must(s.t, os.RemoveAll(s.path(name))) }),
		"mkdir":   each(func(name string) { write(name+"/", "") }),
		"chmod":   {least: 2, do: s.chmod},
		"symlink": {least: 2, do: func(w []string) { testkit.Symlink(s.t, s.root, w[0], w[1]) }},
		"show":    {least: 1, show: s.show},
		"mode":    {least: 1, show: s.mode},
		"tree":    {show: s.tree},
	}
}

func (s *scene) path(name string) string { return filepath.Join(s.root, filepath.FromSlash(name)) }

func (s *scene) expect(words []string, present bool) {
	pattern := strings.Join(words, " ")
	if regexp.MustCompile("(?m)"+pattern).MatchString(s.last) != present {
		s.t.Errorf("a match for %s: want %v, in:\n%s", pattern, present, s.last)
	}
	s.unchecked = s.unchecked && !present
}

func (s *scene) restart(flags []string) {
	if s.client != nil {
		s.client.Close()
	}
	s.client, s.flags = nil, flags
}

func (s *scene) git() *testkit.Repo {
	if s.repo == nil {
		s.repo = testkit.OpenRepo(s.t, s.root)
	}
	return s.repo
}

func (s *scene) commit(words []string) {
	if _, err := os.Lstat(s.path(".git")); err != nil {
		s.git().Git("init", "-q")
	}
	s.git().Commit(strings.Join(words, " "))
}

func (s *scene) runGit(words []string) string {
	if words[0] != "!" {
		return s.git().Git(words...)
	}
	if _, err := s.git().Try("", words[1:]...); err == nil {
		s.t.Errorf("git %s succeeded", words[1:])
	}
	return ""
}

func (s *scene) apply(words []string) string {
	output, err := s.git().Try(s.last, append([]string{"apply"}, words...)...)
	testkit.Must(s.t, err)
	return output
}

func (s *scene) repeated(count, text string) string {
	n, err := strconv.Atoi(count)
	testkit.Must(s.t, err)
	var out strings.Builder
	for i := range n {
		out.WriteString(strings.ReplaceAll(text, "%d", strconv.Itoa(i+1)))
	}
	return out.String()
}

func (s *scene) chmod(words []string) {
	testkit.NeedModes(s.t)
	mode, err := strconv.ParseUint(words[0], 8, 32)
	testkit.Must(s.t, err)
	for _, name := range words[1:] {
		testkit.Must(s.t, os.Chmod(s.path(name), fs.FileMode(mode)))
	}
}

func (s *scene) show(words []string) string {
	content, err := os.ReadFile(s.path(words[0]))
	if errors.Is(err, fs.ErrNotExist) {
		return "[absent]"
	}
	testkit.Must(s.t, err)
	if len(content) > 0 && content[len(content)-1] != '\n' {
		return string(content) + "[no final newline]"
	}
	return string(content)
}

func (s *scene) mode(words []string) string {
	testkit.NeedModes(s.t)
	info, err := os.Lstat(s.path(words[0]))
	testkit.Must(s.t, err)
	return info.Mode().String()
}

func (s *scene) tree(words []string) string {
	found := testkit.Snapshot(s.t, s.path(strings.Join(words, "")))
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if slices.Contains(strings.Split(name, "/"), ".git") {
			continue
		}
		switch mode, target, _ := strings.Cut(found[name], " "); mode[0] {
		case 'd':
			name += "/"
		case 'L':
			name += " -> " + target
		}
		out.WriteString(name + "\n")
	}
	return out.String()
}
