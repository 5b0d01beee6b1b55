package files_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/testkit/shelltest"
)

var tree = testkit.Files{
	"a.txt":     "one\n",
	"b.go":      "package b\n",
	"d/c.txt":   "three\n",
	"d/e/empty": "",
	".hidden":   "h\n",
	".env":      "KEY=made-up\n",
	"vacant/":   "",
}

func TestListing(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{Name: "ls hides dot files", Script: "ls", Stdout: "a.txt\nb.go\nd\nvacant\n"},
		{Name: "ls -A names a denied file", Script: "ls -A", Stdout: ".env\n.hidden\na.txt\nb.go\nd\nvacant\n"},
		{Name: "ls -R heads each folder", Script: "ls -Rp d", Stdout: "d:\nc.txt\ne/\n\nd/e:\nempty\n"},
		{Name: "ls goes on after a missing operand", Script: "ls none a.txt", Stdout: "a.txt\n", Stderr: "No such file or directory", Status: 2},
		{Name: "ls -S puts the largest first", Script: "ls -S a.txt b.go d/c.txt", Stdout: "b.go\nd/c.txt\na.txt\n"},
		{Name: "du -b counts bytes", Script: "du -bc a.txt b.go", Stdout: "4\ta.txt\n10\tb.go\n14\ttotal\n"},
		{
			Name: "stat fills a format", Script: "stat -c '%n %s %F' a.txt d/e/empty",
			Stdout: "a.txt 4 regular file\nd/e/empty 0 regular empty file\n",
		},
		{Name: "basename and dirname go by text", Script: "basename x/y.go .go; dirname x/y/ z /", Stdout: "y\nx\n.\n/\n"},
		{Name: "realpath is relative on request", Script: "realpath --relative-to=d/e a.txt", Stdout: "../../a.txt\n"},
	})
}

func TestFind(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{Name: "and binds tighter than or", Script: "find . -name '*.go' -o -name '*.txt' -path './d/*'", Stdout: "./b.go\n./d/c.txt\n"},
		{Name: "prune skips a folder", Script: "find . -name d -prune -o -name '*.txt' -print", Stdout: "./a.txt\n"},
		{Name: "depth bounds", Script: "find d -mindepth 1 -maxdepth 1", Stdout: "d/c.txt\nd/e\n"},
		{Name: "empty files and folders", Script: "find d vacant -empty", Stdout: "d/e/empty\nvacant\n"},
		{Name: "exec with a plus runs once", Script: "find . -name '*.txt' -exec echo {} +", Stdout: "./a.txt ./d/c.txt\n"},
		{Name: "exec with a semicolon is a test", Script: "find . -name '*.txt' -exec grep -q three {} ';' -print", Stdout: "./d/c.txt\n"},
		{Name: "the size of a denied file is not tested", Script: "find . -name .env -size +0 2>/dev/null; true"},
		{Name: "an unknown test is refused", Script: "find . -frobnicate", Fails: fault.Unsupported},
	})
}

func TestTest(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{Name: "kinds", Script: "for t in -e -f -d -s; do test $t d/e/empty; echo -n $?; done", Stdout: "0011"},
		{Name: "numbers are not strings", Script: "[ 10 -gt 9 ] && [ 10 '<' 9 ]"},
		{Name: "a bad number is an error", Script: "[ x -eq 1 ]", Stderr: "integer expression expected", Status: 2},
		{Name: "a denied file is not merely false", Script: "test -s .env", Stderr: "denied", Status: 1},
	})
}

func TestChanges(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{
			Name: "later commands see staged ones", Script: "mkdir -p x/y; touch x/y/z; find x",
			Stdout: "x\nx/y\nx/y/z\n", Files: testkit.Files{"x/y/z": ""},
		},
		{Name: "mkdir needs the parent", Script: "mkdir x/y", Stderr: "No such file or directory", Status: 1, Gone: []string{"x"}},
		{Name: "touch keeps content", Script: "touch a.txt", Files: testkit.Files{"a.txt": "one\n"}},
		{Name: "cp -r copies a tree", Script: "cp -r d n", Files: testkit.Files{"n/c.txt": "three\n", "n/e/empty": "", "d/c.txt": "three\n"}},
		{Name: "cp -n keeps the target", Script: "cp -n a.txt b.go", Files: testkit.Files{"b.go": "package b\n"}},
		{Name: "cp onto an unread file", Script: "cp a.txt b.go", Fails: fault.Stale},
		{Name: "cp onto a read file", Before: "cat b.go", Script: "cp a.txt b.go", Files: testkit.Files{"b.go": "one\n"}},
		{Name: "mv into a folder", Script: "mv a.txt d", Files: testkit.Files{"d/a.txt": "one\n"}, Gone: []string{"a.txt"}},
		{Name: "rm of an unread file undoes the script", Script: "touch new; rm a.txt", Fails: fault.Stale},
		{Name: "rm -r needs no read", Script: "rm -r d", Gone: []string{"d"}},
		{Name: "rm -f passes over a missing file", Script: "rm -f none"},
		{
			Name: "rmdir removes only what is empty", Script: "rmdir d vacant",
			Stderr: "Directory not empty", Status: 1, Files: testkit.Files{"d/c.txt": "three\n"}, Gone: []string{"vacant"},
		},
		{Name: "a denied file cannot be renamed", Script: "mv .env plain", Fails: fault.Denied},
		{Name: "a denied file cannot be copied", Script: "touch new; cp .env plain", Fails: fault.Denied},
	})
}

// With -prune, find reads each folder by itself, which is the oracle for its walk of a large tree.
func TestFindWalksALargeTreeAsItReadsFolders(t *testing.T) {
	t.Parallel()
	files := testkit.Files{".gitignore": "*.log\nbuild/\n", "z/build/deep/o": "", "z/run.log": "", "z/.ssh/key": "", "y/.env": "", "y/a.go": "", "y/a/b": ""}
	for i := range 40 {
		files[fmt.Sprintf("d%d/f", i)] = ""
	}
	call := shelltest.Open(t, testkit.Tree(t, files))
	for _, before := range []string{"", "mkdir y/new; ", "touch y/new/f; "} {
		got := call("sh", map[string]string{"command": before + `find . -printf '%p %y %s\n'`}).Body
		want := call("sh", map[string]string{"command": `find . -false -prune -o -printf '%p %y %s\n'`}).Body
		names := func(listed string) []string {
			return regexp.MustCompile(`(?m)^\.\S* (d|f \S+)`).FindAllString(listed, -1)
		}
		if !slices.Equal(names(got), names(want)) || !strings.Contains(got, "./z/build/deep/o f 0\n") || !strings.Contains(got, "./y/.env f ?\n") {
			t.Errorf("after %q:\n%s\nwant\n%s", before, got, want)
		}
	}
}
