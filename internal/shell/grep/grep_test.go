package grep_test

import (
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/testkit/shelltest"
)

var tree = testkit.Files{
	"a.go":       "one\nTwo\nthree\nfour\ntwo more\n",
	"d/b.txt":    "two\n",
	"d/skip.log": "two\n",
	".gitignore": "*.log\n",
	".dot":       "two\n",
	".env":       "two=made-up\n",
	"bin":        "two\u0000\n",
}

func TestGrep(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{Name: "no match is status 1", Script: "grep five a.go", Status: 1},
		{Name: "an error is status 2", Script: "grep one a.go none", Stdout: "a.go:one\n", Stderr: "No such file", Status: 2},
		{Name: "a bad pattern is status 2", Script: `grep 'a\(' a.go`, Stderr: "Unmatched", Status: 2},
		{Name: "case and numbers", Script: "grep -in two a.go", Stdout: "2:Two\n5:two more\n"},
		{Name: "context groups are separated", Script: "grep -n -A1 -e one -e more a.go", Stdout: "1:one\n2-Two\n--\n5:two more\n"},
		{Name: "inverted count", Script: "grep -vc o a.go", Stdout: "1\n"},
		{Name: "whole words and lines", Script: "grep -cw tw a.go; grep -cx two a.go d/b.txt", Stdout: "0\na.go:0\nd/b.txt:1\n"},
		{Name: "the longest alternative wins", Script: "echo abcd | grep -oE 'ab|abc'", Stdout: "abc\n"},
		{Name: "fixed strings", Script: `printf 'a.c\nabc\n' | grep -F a.c`, Stdout: "a.c\n"},
		{Name: "look-around at the ends", Script: `echo k=v, | grep -oP 'k=\K\w(?=,)'`, Stdout: "v\n"},
		{Name: "max count", Script: "grep -m1 o a.go", Stdout: "one\n"},
		{Name: "recursion reads ignored files", Script: "grep -rl two d", Stdout: "d/b.txt\nd/skip.log\n"},
		{Name: "include", Script: "grep -rl --include='*.txt' two .", Stdout: "./d/b.txt\n"},
		{Name: "binary content is not printed", Script: "grep two bin", Stderr: "binary file matches"},
		{Name: "a denied file is an error", Script: "grep two .env", Stderr: "denied", Status: 2},
		{Name: "recursion passes over a denied file", Script: "grep -rh made-up . 2>/dev/null | wc -l", Stdout: "0\n"},
		{Name: "a staged write is searched", Script: "echo five > d/new; grep -r five d", Stdout: "d/new:five\n"},
		{Name: "back-references are refused", Script: `grep '\(o\)\1' a.go`, Fails: fault.Unsupported},
	})
}

func TestRipgrep(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{Name: "hidden, ignored and binary files are left out", Script: "rg -l two", Stdout: "a.go\nd/b.txt\n"},
		{Name: "no-ignore", Script: "rg -l --no-ignore two d", Stdout: "d/b.txt\nd/skip.log\n"},
		{Name: "types", Script: "rg -t go -n two", Stdout: "a.go:5:two more\n"},
		{Name: "the last glob decides", Script: "rg --files -g '*.go' -g '*.txt' -g '!a.go'", Stdout: "d/b.txt\n"},
		{Name: "smart case", Script: "rg -Sc two a.go; rg -Sc Two a.go", Stdout: "2\n1\n"},
		{Name: "replacement", Script: `rg -r '$2 $1' '(two) (\w+)' a.go`, Stdout: "more two\n"},
		{Name: "across lines", Script: `rg -U 'one\nTwo' a.go`, Stdout: "one\nTwo\n"},
		{Name: "standard input comes before the tree", Script: "echo two fed | rg two", Stdout: "two fed\n"},
	})
}
