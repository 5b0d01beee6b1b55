package shell_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func fixture() testkit.Files {
	var log strings.Builder
	for i := range 30 {
		level := []string{"INFO", "INFO", "WARN", "ERROR", "DEBUG"}[i*7%5]
		fmt.Fprintf(&log, "2024-03-%02d 10:%02d:00 %s [%s] request %d took %dms\n", 1+i/10, i, level, []string{"api", "db", "auth"}[i%3], i, i*i*13%400)
	}
	return testkit.Files{
		"README.md":   "# Demo\n\nA small project.\n\n\n## Usage\n\n    demo --help\n\nTODO: write more\n",
		".gitignore":  "build/\n*.tmp\n",
		".hidden":     "TODO hidden\n",
		"build/out.o": "TODO built\n",
		"src/main.go": "package main\n\nimport (\n\t\"fmt\"\n\t\"os\"\n)\n\n// TODO: flags\nfunc main() {\n\tif err := run(os.Args); err != nil {\n" +
			"\t\tfmt.Println(err)\n\t}\n}\n\nfunc run(args []string) error {\n\treturn g(f(1), f(2))\n}\n",
		"src/util.go":          "package main\n\nfunc f(n int) int { return n + 1 }\n\nfunc g(a, b int) error { return nil } // FIXME\n",
		"src/util_test.go":     "package main\n\nfunc TestF(t *testing.T) {}\n",
		"src/lib/parse.py":     "import os\nfrom sys import argv\n\nclass Parser:\n    def parse(self, text):  \n        return text.split()  # todo\n",
		"src/lib.txt":          "about lib\n",
		"src/web/app.ts":       "export const Foo = 1;\nexport function fooBar() { return Foo; }\n",
		"docs/a b.md":          "spaced name\n",
		"docs/guide.md":        "intro\nSTART\none\ntwo\nEND\nmiddle\nSTART\nthree\nEND\noutro\n",
		"hollow/":              "",
		"run.sh":               "#!/bin/sh\necho run\n",
		"empty":                "",
		"app.log":              log.String(),
		"words":                "pear\nApple\nbanana\napple\npear\ncherry\nBanana\npear\n\nfig\n",
		"nums":                 "10\n9\n-3\n2.5\n100\n0\nabc\n 7\n1e2\n09\n",
		"people.csv":           "name,age,city\nalice,30,Paris\nbob,25,Oslo\ncarol,35,Paris\ndave,25,\nerin\n",
		"table.tsv":            "b\t2\tx\na\t10\ty\nc\t2\tz\n",
		"sizes":                "1.5M big\n900K mid\n2G huge\n12 tiny\n4.0K block\n",
		"versions":             "v1.10.0\nv1.2.0\nv1.2.0-rc1\nv0.9\nv1.2.10\nfile2.txt\nfile10.txt\n",
		"old":                  "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\neleven\ntwelve\n",
		"new":                  "zero\none\n2\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\n Eleven\n",
		"left":                 "a\nb\nc\nd\n",
		"right":                "b\nd\ne\n",
		"crlf.txt":             "first\r\nsecond\r\n\r\nlast\r\n",
		"bom.txt":              "\uFEFFmarked\ncafé naïve\n",
		"unended":              "alpha\nbeta",
		"blob.bin":             "text\x00\x01\x02 TODO \xff\n",
		"events.jsonl":         `{"id":1,"kind":"a","ms":5}` + "\n" + `{"id":2,"kind":"b","ms":15}` + "\n" + `{"id":3,"kind":"a","ms":7.5}` + "\n",
		"package.json":         `{"name":"demo","version":"1.2.3","scripts":{"test":"jest","build":"tsc -p ."},"dependencies":{"zod":"^3","axios":"^1"},"files":["lib","é<>"],"none":{},"private":true}` + "\n",
		"tree1/same":           "x\n",
		"tree1/changed":        "x\n",
		"tree1/only1":          "1\n",
		"tree1/deep/inner.txt": "a\n",
		"tree2/same":           "x\n",
		"tree2/changed":        "y\n",
		"tree2/deep/inner.txt": "b\n",
	}
}

// oracle runs a command line through Paddock and through real bash, in the same folder.
type oracle struct {
	root   string
	client *testkit.Client
	env    []string
}

func newOracle(t *testing.T, root string) *oracle {
	for _, program := range []string{"sed", "ls", "grep", "find", "diff"} {
		if version, _ := exec.Command(testkit.Need(t, program), "--version").Output(); !strings.Contains(string(version), "GNU") {
			testkit.Missing(t, "GNU "+program)
		}
	}
	home := testkit.Tree(t, testkit.Files{"rgrc": "--sort=path\n--no-require-git\n"})
	path := strings.Join(append(testkit.ToolDirs(t), os.Getenv("PATH")), string(os.PathListSeparator))
	return &oracle{
		root: root, client: testkit.ServeTrusted(t, root, "--structured"),
		env: []string{"PATH=" + path, "LC_ALL=C", "RIPGREP_CONFIG_PATH=" + filepath.Join(home, "rgrc"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull},
	}
}

func (o *oracle) bash(t *testing.T, line string) testkit.Outcome {
	cmd := exec.Command(testkit.Need(t, "bash"), "--norc", "-c", line, "sh")
	cmd.Dir, cmd.Env = o.root, o.env
	outcome := testkit.Run(t, cmd)
	outcome.Stdout = strings.ToValidUTF8(outcome.Stdout, "?")
	return outcome
}

func (o *oracle) paddock(t *testing.T, line string) testkit.Outcome {
	reply := o.client.CallResult("sh", testkit.Args{"command": line, "max_bytes": 1 << 20})
	if reply.IsError {
		return testkit.Outcome{Stderr: reply.Text(), Status: -1}
	}
	var result struct {
		Stdout, Stderr string
		Exit           int
	}
	testkit.Must(t, json.Unmarshal(reply.Structured, &result))
	return testkit.Outcome{Stdout: result.Stdout, Stderr: result.Stderr, Status: result.Exit}
}

func agree(t *testing.T, line string, got, want testkit.Outcome) {
	t.Helper()
	if got.Stdout != want.Stdout || got.Status != want.Status || (got.Stderr == "") != (want.Stderr == "") {
		t.Errorf("%s\n got %d %.700q %.200q\nwant %d %.700q %.200q", line, got.Status, got.Stdout, got.Stderr, want.Status, want.Stdout, want.Stderr)
	}
}

// commandLines reads testdata/oracle/NAME.txt, which has one script a line, with ⏎ for its own line breaks.
func commandLines(t testing.TB, name string) (lines []string) {
	for line := range strings.Lines(testkit.Read(t, "testdata/oracle", name+".txt")) {
		line = strings.TrimSuffix(line, "\n")
		if line != "" && !strings.HasPrefix(line, "# ") {
			lines = append(lines, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return lines
}

func buildFixture(t *testing.T, root string) {
	testkit.Write(t, root, fixture())
	testkit.Must(t, os.Chmod(filepath.Join(root, "run.sh"), 0o755))
	testkit.Symlink(t, root, "link", "words")
	testkit.Symlink(t, root, "shortcut", "docs")
}

func TestReadingAgreesWithBash(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"language", "text", "files", "grep", "rg", "sed", "jq"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "rg" || name == "jq" {
				testkit.Need(t, name)
			}
			root := testkit.TempDir(t)
			buildFixture(t, root)
			o, before := newOracle(t, root), testkit.Snapshot(t, root)
			for _, line := range commandLines(t, name) {
				agree(t, line, o.paddock(t, line), o.bash(t, line))
			}
			if !maps.Equal(before, testkit.Snapshot(t, root)) {
				t.Error("a line changed a file; it belongs in writes.txt")
			}
		})
	}
}

func TestWritingAgreesWithBash(t *testing.T) {
	t.Parallel()
	root := testkit.TempDir(t)
	buildFixture(t, root)
	o, pristine := newOracle(t, root), testkit.Snapshot(t, root)
	// restore undoes what a line did, and gives the state that it had left.
	restore := func() map[string]string {
		state := testkit.Snapshot(t, root)
		for name := range state {
			if state[name] != pristine[name] {
				testkit.Must(t, os.RemoveAll(filepath.Join(root, name)))
			}
		}
		missing := fixture()
		maps.DeleteFunc(missing, func(name, _ string) bool { return !strings.HasSuffix(name, "/") && state[name] == pristine[name] })
		testkit.Write(t, root, missing)
		testkit.Must(t, os.Chmod(filepath.Join(root, "run.sh"), 0o755))
		return state
	}
	for _, line := range commandLines(t, "writes") {
		want, wantFiles := o.bash(t, line), restore()
		o.client.OK("sh", testkit.Args{"command": "cat words left right old empty unended docs/* src/*.go tree1/[cos]*"})
		got, gotFiles := o.paddock(t, line), restore()
		agree(t, line, got, want)
		maps.DeleteFunc(gotFiles, func(name, state string) bool {
			same := wantFiles[name] == state
			if same {
				delete(wantFiles, name)
			}
			return same
		})
		if len(gotFiles)+len(wantFiles) > 0 {
			t.Errorf("%s\n left %v\n want %v", line, gotFiles, wantFiles)
		}
	}
}

// gitFixture has a merge, a rename, a tag and a remote in its history, and work that is not committed.
func gitFixture(t *testing.T) string {
	repo := testkit.NewRepo(t, fixture())
	repo.Git("config", "advice.statusHints", "false")
	repo.Write(testkit.Files{"left": "a\nB\nc\nd\ne\n", "blob.bin": "\x00other"})
	repo.Commit("Change left\n\nIt needed a capital.\n\nAnd an end.")
	repo.Git("tag", "v1")
	repo.Git("switch", "-qc", "topic")
	repo.Git("mv", "src/util.go", "src/lib/helpers.go")
	repo.Env = []string{"GIT_AUTHOR_NAME=Other Author", "GIT_AUTHOR_EMAIL=other@example.invalid"}
	repo.Commit("Move the helpers")
	repo.Write(testkit.Files{"src/lib/helpers.go": fixture()["src/util.go"] + "\nfunc needle() {}\n", "app.log": strings.Repeat("line\n", 200)})
	repo.Commit("Fix: add a needle")
	repo.Env = nil
	repo.Git("switch", "-q", "main")
	repo.Git("rm", "-q", "nums")
	repo.Commit("Drop the numbers")
	repo.Git("merge", "-q", "--no-ff", "-m", "Merge topic", "topic")
	repo.Write(testkit.Files{"README.md": "# Demo\n\nA larger project.\n"})
	repo.Commit("Reword the README")
	repo.Git("remote", "add", "origin", "https://example.invalid/demo.git")
	repo.Git("update-ref", "refs/remotes/origin/main", "HEAD~1")
	repo.Git("branch", "-q", "-u", "origin/main")
	repo.Write(testkit.Files{"words": "staged\n", "added": "new\n"})
	repo.Git("add", "-A")
	repo.Git("mv", "right", "docs/right")
	repo.Write(testkit.Files{"words": "staged\nand more\n", "src/main.go": strings.Replace(fixture()["src/main.go"], "f(2)", "f(3)", 1), "notes/a": "1\n", "src/loose": "2\n"})
	testkit.Must(t, os.Remove(filepath.Join(repo.Dir, "old")))
	return repo.Dir
}

func TestGitAgreesWithGit(t *testing.T) {
	t.Parallel()
	o := newOracle(t, gitFixture(t))
	for _, line := range commandLines(t, "git") {
		agree(t, line, o.paddock(t, line), o.bash(t, line))
	}
	for _, line := range []string{"git diff v1:README.md HEAD:README.md", "git diff HEAD:words words"} {
		o.client.Fails("unsupported", "sh", testkit.Args{"command": line})
	}
}
