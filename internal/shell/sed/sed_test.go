package sed_test

import (
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/testkit/shelltest"
)

var tree = testkit.Files{
	"n":    "1\n2\n3\n4\n5\n",
	"open": "a\nb",
	"crlf": "\uFEFFé a\r\nb\r\n",
	".env": "KEY=made-up\n",
}

func TestAddresses(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{Name: "a range to a pattern", Script: "sed -n '2,/4/p' n", Stdout: "2\n3\n4\n"},
		{Name: "a range that ends before it starts", Script: "sed -n '4,2p' n", Stdout: "4\n"},
		{Name: "steps and counts", Script: "sed -n '1~3p;/2/,+1p' n", Stdout: "1\n2\n3\n4\n"},
		{Name: "0 lets the first line end a range", Script: "sed '0,/./d' n", Stdout: "2\n3\n4\n5\n"},
		{Name: "negation", Script: "sed '$!d' n", Stdout: "5\n"},
		{Name: "files are one stream unless -s", Script: "sed -n '$=' n n; sed -sn '$=' n n", Stdout: "10\n5\n5\n"},
	})
}

func TestCommands(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{Name: "the nth match and on", Script: "echo aaaa | sed 's/a/b/3g'", Stdout: "aabb\n"},
		{Name: "empty matches", Script: "echo abc | sed 's/b*/-/g'", Stdout: "-a-c-\n"},
		{Name: "groups and case", Script: `echo 'ab cd' | sed -E 's/(\w+) (\w+)/\U\2\E \u\1 &/'`, Stdout: "CD Ab ab cd\n"},
		{Name: "an empty pattern is the last one", Script: "sed -n '/3/s//x/p' n", Stdout: "x\n"},
		{Name: "the hold space", Script: "sed -n '1!G;h;$p' n", Stdout: "5\n4\n3\n2\n1\n"},
		{Name: "a loop", Script: `sed ':a;N;$!ba;s/\n/+/g' n`, Stdout: "1+2+3+4+5\n"},
		{Name: "insert, append and change", Script: "sed -e '1i top' -e '2,4c mid' -e '$a end' n", Stdout: "top\n1\nmid\n5\nend\n"},
		{Name: "transliterate", Script: "sed 'y/ab/xy/' open", Stdout: "x\ny"},
		{Name: "quit with a status", Script: "sed 2q7 n", Stdout: "1\n2\n", Status: 7},
		{Name: "a missing file is status 2", Script: "sed -n 1p none n", Stdout: "1\n", Stderr: "can't read none", Status: 2},
		{Name: "a syntax error", Script: "sed 's/a/b' n", Stderr: "unterminated", Status: 1},
		{Name: "an endless loop ends", Script: "sed ':a;ba' n", Fails: fault.TooLarge},
		{Name: "w is refused", Script: "sed 'w out' n", Fails: fault.Unsupported},
	})
}

func TestInPlace(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{Name: "other bytes are kept", Script: "sed -i s/a/z/ crlf open", Files: testkit.Files{"crlf": "\uFEFFé z\r\nb\r\n", "open": "z\nb"}},
		{Name: "a backup", Script: "sed -i.bak 1d open", Files: testkit.Files{"open": "b", "open.bak": "a\nb"}},
		{Name: "the empty suffix of macOS", Script: "sed -i '' 1d open", Files: testkit.Files{"open": "b"}},
		{Name: "a denied file undoes the others", Script: "sed -i 1d n .env", Fails: fault.Denied},
		{Name: "an edit does not count as a read", Script: "sed -i 1d n; echo x > n", Fails: fault.Stale},
	})
}
