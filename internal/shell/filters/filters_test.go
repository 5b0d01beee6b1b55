package filters_test

import (
	"fmt"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/testkit/shelltest"
)

var tree = testkit.Files{
	"abc":   "a\nb\nc\n",
	"bcd":   "b\nc\nd\n",
	"open":  "x\ny",
	"crlf":  "é\r\nb\r\n",
	"table": "pear:10:x\napple:9:y\nfig:10:a\n",
}

func TestSelecting(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{Name: "head leaves off the end", Script: "head -n -1 abc", Stdout: "a\nb\n"},
		{Name: "head names several files", Script: "head -1 abc bcd", Stdout: "==> abc <==\na\n\n==> bcd <==\nb\n"},
		{Name: "head stops an endless producer", Script: "yes | head -2", Stdout: "y\ny\n"},
		{Name: "tail from a line", Script: "tail -n +2 abc", Stdout: "b\nc\n"},
		{Name: "tail adds no newline", Script: "tail -1 open", Stdout: "y"},
		{Name: "cat keeps CRLF and accents", Script: "cat crlf", Stdout: "é\r\nb\r\n"},
		{
			Name: "cat goes on after a missing file", Script: "cat none open",
			Stdout: "x\ny", Stderr: "none: No such file or directory", Status: 1,
		},
		{Name: "cut keeps the order of the line", Script: "cut -d: -f3,1 table", Stdout: "pear:x\napple:y\nfig:a\n"},
		{Name: "cut --complement", Script: "cut -d: -f2- --complement table", Stdout: "pear\napple\nfig\n"},
		{Name: "cut counts from 1", Script: "cut -f0 table", Stderr: "numbered from 1", Status: 1},
		{Name: "an unknown flag is refused", Script: "tail -f abc", Fails: fault.Unsupported},
	})
}

func TestOrdering(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{Name: "a numeric key, then a second", Script: "sort -t: -k2,2n -k3,3r table", Stdout: "apple:9:y\npear:10:x\nfig:10:a\n"},
		{Name: "ties fall to the whole line", Script: "sort -t: -k2,2n table | cut -d: -f1", Stdout: "apple\nfig\npear\n"},
		{Name: "unless it is stable", Script: "sort -s -t: -k2,2n table | cut -d: -f1", Stdout: "apple\npear\nfig\n"},
		{Name: "versions", Script: `printf '%s\n' v1.10 v1.9 v1.2 | sort -V`, Stdout: "v1.2\nv1.9\nv1.10\n"},
		{Name: "sizes", Script: `printf '%s\n' 1G 900K 2M | sort -h`, Stdout: "900K\n2M\n1G\n"},
		{
			Name: "numbers beyond 64 bits", Script: `printf '%s\n' 100000000000000000001 99999999999999999999 -1 | sort -n | tail -1`,
			Stdout: "100000000000000000001\n",
		},
		{Name: "sort -c finds disorder", Script: "sort -c table", Stderr: "disorder", Status: 1},
		{Name: "uniq counts neighbours only", Script: `printf '%s\n' a a b a | uniq -c`, Stdout: "      2 a\n      1 b\n      1 a\n"},
		{Name: "comm", Script: "comm -3 abc bcd", Stdout: "a\n\td\n"},
		{Name: "tac", Script: "tac abc", Stdout: "c\nb\na\n"},
	})
}

func TestTransforming(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{Name: "tr pads the second set", Script: "echo abcd | tr a-c XY", Stdout: "XYYd\n"},
		{Name: "tr squeezes a complement", Script: `echo 'a, b' | tr -cs '[:alpha:]' '\n'`, Stdout: "a\nb\n"},
		{Name: "paste pads a shorter file", Script: "paste -d, abc open", Stdout: "a,x\nb,y\nc,\n"},
		{Name: "wc counts line endings", Script: "wc -l < open; wc -c < crlf", Stdout: "1\n7\n"},
		{Name: "printf reuses its format", Script: `printf '%s=%03d\n' a 1 b`, Stdout: "a=001\nb=000\n"},
		{Name: "printf warns of a bad number", Script: "printf %d 12x", Stdout: "12", Stderr: "invalid number", Status: 1},
		{Name: "echo -e stops at backslash c", Script: `echo -e 'a\tb\cc'`, Stdout: "a\tb"},
		{Name: "seq pads and counts down", Script: "seq -w 10 -4 1", Stdout: "10\n06\n02\n"},
		{Name: "sha256sum", Script: "printf abc | sha256sum", Stdout: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  -\n"},
		{
			Name: "tee writes and passes on", Script: "echo z | tee -a abc new",
			Stdout: "z\n", Files: testkit.Files{"abc": "a\nb\nc\nz\n", "new": "z\n"},
		},
		{Name: "xargs reads quotes", Script: `echo "'a b' c" | xargs -n1 echo`, Stdout: "a b\nc\n"},
		{Name: "xargs -r runs nothing for no input", Script: "true | xargs -r echo ran"},
		{Name: "xargs reports a failed command", Script: "echo a | xargs false", Status: 123},
		{
			Name: "diff tells a difference from an error", Script: "diff abc bcd; echo $?; diff abc none",
			Stdout: "1d0\n< a\n3a3\n> d\n1\n", Stderr: "No such file", Status: 2,
		},
	})
}

// Few operands are read one after another, which is the oracle for many.
func TestWcCountsManyFilesAsItCountsFew(t *testing.T) {
	t.Parallel()
	files := testkit.Files{
		"d/empty": "", "d/cr": "a\rb\rc\r", "d/utf16": "\xff\xfea\x00\n\x00", "d/.env": "x\n", "d/in/f": "",
		"d/long": strings.Repeat("one two\tthree", 11_000), "d/secret": "token = \"ghp_" + strings.Repeat("aB3dE6", 6) + "\"\n",
	}
	names := "d/empty d/cr d/utf16 d/.env d/in d/none d/long d/long/ d/secret d/link"
	for i := range 30 {
		name := fmt.Sprint("d/", i)
		files[name], names = strings.Repeat("a b\n", i), name+" "+names
	}
	root := testkit.Tree(t, files)
	testkit.Symlink(t, root, "d/link", "7")
	call := shelltest.Open(t, root)
	count := func(script string) string {
		return call("sh", map[string]string{"command": "{ " + script + "; } 2>&1 | grep -v total | tr -s ' ' | sed 's/^ //' | sort"}).Text()
	}
	got, want := count("wc -lwcL "+names), count("echo "+names+" | xargs -n1 wc -lwcL")
	if got != want || !strings.Contains(got, "29 58 116 3 d/29\n") {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
