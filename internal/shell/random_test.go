package shell_test

import (
	"cmp"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// stages are templates of pipeline stages, in which each <name> is filled from choices.
var stages = []string{
	"cat <cat>", "head -<unit> <sign><n>", "tail -<unit> <plus><n>", "tac", "rev", "nl -b<style> -w<n1>", "wc <wc>",
	"sort <sort>", "sort -t<sep> -k<key> <sort>", "sort -k<key> -k<key>", "uniq <uniq>", "sort | uniq <uniq>",
	"cut -d<sep> -f<list> <cut>", "cut -c<list>", "tr <set> <set>", "tr -<tr> <set>", "paste <paste>", "xargs -n<n1> echo",
	"grep <grep> -e '<atom><repeat><atom>'", "grep -E <grep> -e '<ere>|<ere><erepeat>'", "grep <grep> -F -e '<word>'",
	"sed 's/<atom><repeat>/<with>/<sflag>'", "sed -E 's/(<ere>)<erepeat>/[\\1]/<sflag>'", "sed <n?> '<address><not><verb>'",
	"sed <n?> -e '<address>,<until><verb>' -e '<verb>'", "sed '<address><add>'", "comm -<n3> - /dev/null",
	"while IFS=<sep> read -r a b; do echo \"${b:-none}|${a#<glob>}|${a%%<glob>}|${a//<glob>/_}\"; done",
	"while read a b c; do printf '%s %3s %.2s\\n' \"$c\" $b \"$a\"; done",
}

var choices = map[string][]string{
	"n": {"0", "1", "2", "3", "7", "40"}, "n1": {"1", "2", "3"}, "n3": {"2", "3", "23"}, "unit": {"n", "c"}, "sign": {"", "-"}, "plus": {"", "+"},
	"cat": {"-n", "-b", "-s", "-A", "-sn"}, "style": {"a", "t"}, "wc": {"", "-l", "-w", "-c", "-lw", "-L"},
	"sort": {"", "-r", "-n", "-u", "-f", "-nr", "-nu", "-V", "-h", "-b", "-s", "-fu", "-d", "-sr", "-g"}, "sep": {",", ":", "' '"},
	"key": {"1", "2", "2,2", "1,1r", "2n", "2,3", "1.2", "2.2,2.3", "3,3nr", "2b", "1,1f"}, "uniq": {"", "-c", "-d", "-u", "-i", "-f1", "-s2", "-cw1", "-D"},
	"list": {"1", "2", "1,3", "2-", "-2", "2-3,1"}, "cut": {"", "-s", "--complement"},
	"set": {"a-c", "ab", "'\\n'", "' ,'", "0-9", "X"}, "tr": {"d", "s", "cd", "cs"}, "paste": {"-s", "- -", "-d, - - -", "-sd:,"},
	"grep": {"", "-v", "-c", "-n", "-i", "-o", "-w", "-x", "-on", "-vn", "-nA1", "-B2", "-nC1", "-m2", "-vA1 -m2", "-ow", "-q"},
	"atom": {"a", "b", ".", "[0-9]", "[^a ]", "\\(ab\\)", ",", "\\w", " ", "[[:upper:]]", "\\."}, "repeat": {"", "", "*", "\\+", "\\?", "\\{2\\}", "\\|^"},
	"ere": {"a", "b+a", "[0-9]{2}", "\\s", "(a|b)c?", "[,:]", "\\.5"}, "erepeat": {"", "*", "+", "?", "$"}, "word": {"a", "ab", ".", "1,", ""},
	"with": {"", "X", "&&", "\\n", "\\U&"}, "sflag": {"", "g", "2", "gp", "I", "2g"}, "n?": {"", "-n"}, "not": {"", "", "!"},
	"address": {"1", "2", "$", "/a/", "/^$/", "1~2", "/[0-9]/"}, "until": {"3", "$", "/b/", "+1", "~2"},
	"verb": {"p", "d", "=", "G", "h", "H", "x", "n", "N", "P", "y/ab/ba/", "g", "l"}, "add": {"a end", "i top", "c new", "q"},
	"glob": {"a", "?", "*b", "[0-9]*", "a*"},
}

func pick(random *rand.Rand, options []string) string { return options[random.IntN(len(options))] }

func fill(random *rand.Rand, template string) string {
	var out strings.Builder
	for {
		plain, rest, more := strings.Cut(template, "<")
		out.WriteString(plain)
		if !more {
			return out.String()
		}
		name, after, _ := strings.Cut(rest, ">")
		out.WriteString(pick(random, choices[name]))
		template = after
	}
}

func randomText(random *rand.Rand) string {
	words := []string{"a", "b", "ab", "Ab", "abc", "ba", "1", "10", "2.5", "-3", "007", "1K", "v1.10", "", " ", " ", ",", ",", ":", "\t", "\n", "\n", "\n", "\n"}
	var text strings.Builder
	for range random.IntN(60) {
		text.WriteString(pick(random, words))
	}
	return text.String() + pick(random, []string{"\n", "\n", "\n", ""})
}

// TestRandomPipelinesAgreeWithBash runs more with PADDOCK_TEST_PIPELINES=N, under another seed with PADDOCK_TEST_SEED.
func TestRandomPipelinesAgreeWithBash(t *testing.T) {
	t.Parallel()
	count, err := strconv.Atoi(cmp.Or(os.Getenv("PADDOCK_TEST_PIPELINES"), "120"))
	testkit.Must(t, err)
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("PADDOCK_TEST_SEED"), "1"), 10, 64)
	testkit.Must(t, err)
	random, files := rand.New(rand.NewPCG(seed, 0)), testkit.Files{}
	for i := range 40 {
		files[strconv.Itoa(i)] = randomText(random)
	}
	o := newOracle(t, testkit.Tree(t, files))
	for range count {
		name := strconv.Itoa(random.IntN(len(files)))
		line := "cat " + name
		for range 1 + random.IntN(3) {
			line += " | " + fill(random, pick(random, stages))
		}
		want := o.bash(t, line)
		if strings.Contains(want.Stderr, "signal 13") { // whether xargs outlives its reader is a race
			want.Stderr = ""
		}
		agree(t, line+"  # "+strconv.Quote(files[name]), o.paddock(t, line), want)
	}
}
