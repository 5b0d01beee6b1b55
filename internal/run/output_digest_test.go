package run

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"paddock/internal/secret/mask"
	"paddock/internal/testkit"
)

// needed is what must survive of each file in testdata/failures. The files are what the tools
// printed for small failing projects, less colours, local paths and libraries' docstrings.
var needed = map[string][]string{
	"pytest-long":   {"_ TestShop.test_cart _", `>           raise RuntimeError("bad cart") from e`, "E           RuntimeError: bad cart", "shop.py:8: RuntimeError", "_ TestShop.test_sum _", "At index 1 diff: 2 != 3", "test_shop.py:5: AssertionError", "2 failed, 1 passed"},
	"pytest-short":  {"_ TestShop.test_cart _", "shop.py:8: in total\n    raise RuntimeError", "E   RuntimeError: bad cart", "test_shop.py:5: in test_sum", "At index 1 diff", "2 failed, 1 passed"},
	"pytest-native": {"_ TestShop.test_cart _", `shop.py", line 8, in total`, "\nRuntimeError: bad cart", "line 5, in test_sum", "At index 1 diff", "2 failed, 1 passed"},
	"unittest":      {"ERROR: test_cart", "line 8, in total", "RuntimeError: bad cart", "FAIL: test_sum", "assert [1, 2] == [1, 3]", "FAILED (failures=1, errors=1)"},
	"python":        {"line 3, in price", "JSONDecodeError: Expecting", "line 8, in total", "RuntimeError: bad cart"},
	"go":            {"b.go:2:23: undefined: missing", "want (int)", "--- FAIL: TestSum/large", "c_test.go:6: sum differs:", "want 4", "--- FAIL: TestAt", "index out of range", "shop/boom.at(...)\n\t/shop/boom/b_test.go:3", "FAIL\tshop/calc"},
	"go-v":          {"c_test.go:6: sum differs:", "want 4", "--- FAIL: TestSum/large", "FAIL\tshop/calc"},
	"go-race":       {"DATA RACE", "main.go:3 +0x33", "Previous write", "main.go:4 +0x116", "Found 1 data race"},
	"go-vet":        {"v.go:3:39: fmt.Sprintf format"},
	"jest":          {"● adds", `-   "total": 4`, `+   "total": 3`, "> 2 |", "a.test.js:2:24", "● throws", "TypeError: Cannot read", "a.test.js:5:8", "2 failed, 1 passed"},
	"vitest":        {"v.test.mjs > adds", "AssertionError: expected", `+   "total": 3`, "v.test.mjs:3:24", "v.test.mjs > throws", "TypeError: Cannot read", "v.test.mjs:6:8", "2 failed | 1 passed"},
	"mocha":         {"2 failing", "adds:", "+   total: 3", "m.js:3:27", "throws:", "TypeError: Cannot read", "m.js:4:27"},
	"node-spec":     {"✖ adds", "+   total: 3", "n.js:3:27", "✖ throws", "Cannot read", "n.js:4:27", "ℹ fail 2"},
	"node-tap":      {"not ok 1 - adds", "+   total: 3", "n.js:3:27", "not ok 2 - throws", "Cannot read", "n.js:4:27", "# fail 2"},
	"node":          {"/shop/u.js:2\n  return cart.price;", "TypeError: Cannot read"},
	"cargo":         {"---- parses stdout", `Error: "no price"`, "---- sums stdout", "panicked at src/lib.rs:4:5", "right: 4", "test result: FAILED"},
	"rustc":         {"error[E0308]", "--> bad.rs:2:18", "expected `i32`, found `&str`", "error[E0425]", "missing(n);"},
	"tsc":           {"t.ts(1,7): error", "t.ts(2,7): error", "    Type 'string' is not"},
	"tsc-pretty":    {"t.ts:1:7 - error", "1 const n", "t.ts:2:7 - error", "2 const f", "Found 2 errors"},
	"eslint":        {"/shop/e.js", "'missing' is not defined", "2 problems"},
	"gcc-make":      {"a.c:4:10: error", "4 |   return add(1)", "a.c:4:19: error", "undefined reference to `add'", "[Makefile:3: a.o] Error 1"},
	"clang":         {"a.c:4:15: error", "~~~  ^", "a.c:4:19: error"},
	"javac":         {"Shop.java:2: error", "return missing;", "symbol:   variable missing"},
	"java":          {"IllegalStateException: bad cart", "Boom.java:3", "Caused by: java.lang.NumberFormatException"},
	"maven":         {"Shop.java:[2,24] cannot find symbol", "variable missing", "BUILD FAILURE"},
	"maven-test":    {"adds(ShopTest)", "AssertionError: expected:<4> but was:<3>", "ShopTest.java:2", "Tests run: 1, Failures: 1"},
	"gradle":        {"ShopTest > adds FAILED", "ShopTest.java:2", "Execution failed for task ':test'", "BUILD FAILED"},
}

const defaultRoom = 24 << 10

func sample(t testing.TB, name string) string {
	t.Helper()
	raw, err := os.ReadFile(filepath.Join("testdata", "failures", name+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(raw), "\r\n", "\n")
}

func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(format, "#", strconv.Itoa(i)))
	}
	return text.String()
}

func noise(size int) string { return repeat(size/45, "12:00:00 INFO server: handled request # ok\n") }

func outputOf(texts ...string) *Output {
	var output Output
	for _, text := range texts {
		fmt.Fprint(&output, text)
	}
	return &output
}

func wantLines(t *testing.T, output *Output, room int, lines ...string) string {
	t.Helper()
	got := output.Ends(0, room).Text
	var missing []string
	for _, line := range lines {
		if !strings.Contains(got, line) {
			missing = append(missing, line)
		}
	}
	if len(missing) > 0 || len(got) > room {
		t.Errorf("%d bytes for a room of %d lack %q:\n%s", len(got), room, missing, got[:min(len(got), 4<<10)])
	}
	return got
}

func TestFailuresSurviveNoise(t *testing.T) {
	before, after, long := noise(40<<10), noise(60<<10), noise(keptEnd+100<<10)
	for name, lines := range needed {
		t.Run(name, func(t *testing.T) {
			text := sample(t, name)
			for _, output := range []*Output{
				outputOf(before, text, after),
				outputOf(before, strings.ReplaceAll(text, "\n", "\r\n"), after),
				outputOf(long, text, long),
			} {
				// The smallest room holds little but the cores.
				wantLines(t, output, 1600, lines...)
				wantLines(t, output, 4<<10, lines...)
				wantLines(t, output, defaultRoom, append(lines, "request 0 ok")...)
			}
		})
	}
}

func TestFailuresShareTheRoom(t *testing.T) {
	last := "--- FAIL: TestLast (0.00s)\n    z_test.go:9: the odd one\n"
	for name, text := range map[string]string{
		"a huge message":  "--- FAIL: TestFirst (0.00s)\n    a_test.go:1: differs:\n" + repeat(100_000, "        - row #\n"),
		"a huge line":     "--- FAIL: TestFirst (0.00s)\n    a_test.go:1: differs: " + strings.Repeat("é", 1<<20) + "\n",
		"equal failures":  "--- FAIL: TestFirst (0.00s)\n    a_test.go:1: differs: 0\n" + repeat(1000, "--- FAIL: TestRow# (0.00s)\n    a_test.go:1: differs: #\n"),
		"a long test log": "=== RUN   TestFirst\n" + repeat(5000, "    a_test.go:7: step #\n") + "    a_test.go:1: differs\n=== RUN   TestOther\n" + repeat(5000, "    b_test.go:7: fine #\n") + "--- PASS: TestOther (0.00s)\n--- FAIL: TestFirst (0.00s)\n",
	} {
		t.Run(name, func(t *testing.T) {
			for _, room := range []int{4 << 10, defaultRoom} {
				got := wantLines(t, outputOf(noise(50<<10), text, last, noise(50<<10)), room, "FAIL: TestFirst", "a_test.go:1: differs", "TestLast", "the odd one")
				if strings.Count(got, "TestRow") > 20 || strings.Contains(got, "?") {
					t.Errorf("repeats or a broken character in\n%s", got)
				}
			}
		})
	}
}

func TestLoggedErrorsDoNotCrowdOutAFailedTest(t *testing.T) {
	var output Output
	for i := range 300 {
		fmt.Fprint(&output, "ValueError: ", strings.Repeat("x", i), "y\n", noise(50<<10))
	}
	fmt.Fprint(&output, sample(t, "jest"), noise(2*keptEnd))
	wantLines(t, &output, 4<<10, needed["jest"]...)
}

func TestPassingRunsGiveTheirStartAndEnd(t *testing.T) {
	passing := "=== RUN   TestA\n    a_test.go:3: error: expected\n--- PASS: TestA (0.00s)\nok  \tshop\t0.1s\n" +
		"a.c:3:7: warning: unused variable\n____ banner ____\n# fail 0\nFound 0 errors.\nmain.go:12: listening\n"
	if got := outputOf(noise(9000), passing, noise(9000)).Ends(0, 2000).Text; strings.Count(got, "[… ") != 1 || strings.Count(got, "\n") != strings.Count(got, " ok\n")+1 {
		t.Errorf("got\n%s", got)
	}
}

func TestAFailureIsShownAgainAfterAnOffset(t *testing.T) {
	round := noise(9000) + sample(t, "tsc") + noise(9000)
	if got := outputOf(round, round).Ends(len(round), 2000).Text; strings.Count(got, "t.ts(1,7)") != 1 {
		t.Errorf("got\n%s", got)
	}
}

var gapNotice = regexp.MustCompile(`\[… (\d+) bytes [^\n]*offset=(\d+) …\]\n`)

// Shuffled lines of every format reach states that no tool's output does.
func TestPiecesAndNoticesAccountForEveryByte(t *testing.T) {
	var lines []string
	files, _ := filepath.Glob("testdata/failures/*.txt")
	for _, file := range files {
		lines = slices.AppendSeq(lines, strings.Lines(sample(t, strings.TrimSuffix(filepath.Base(file), ".txt"))))
	}
	long := noise(keptEnd + 100<<10)
	rapid.Check(t, func(t *rapid.T) {
		var whole string
		for range rapid.IntRange(1, 60).Draw(t, "runs") {
			from := rapid.IntRange(0, len(lines)-1).Draw(t, "from")
			whole += strings.Join(lines[from:min(from+rapid.IntRange(1, 12).Draw(t, "lines"), len(lines))], "")
		}
		if rapid.IntRange(0, 9).Draw(t, "long") == 9 {
			whole = long + whole + long
		}
		at, room := rapid.IntRange(0, len(whole)/2).Draw(t, "offset"), rapid.IntRange(100, 5000).Draw(t, "room")
		got := outputOf(whole).Ends(at, room).Text
		if len(got) > room {
			t.Fatalf("%d bytes", len(got))
		}
		notices := gapNotice.FindAllStringSubmatch(got, -1)
		for i, piece := range gapNotice.Split(got, -1) {
			end, gap := len(whole), 0
			if i < len(notices) {
				gap, _ = strconv.Atoi(notices[i][1])
				end, _ = strconv.Atoi(notices[i][2])
			}
			if want := printable([]byte(whole[at:end])); piece != want && piece != want+"\n" {
				t.Fatalf("piece %d is %q, want %q", i, piece, want)
			}
			at = end + gap
		}
	})
}

func maskedOutput(password string) *Output {
	masker := mask.New(func() []byte { return []byte("key") }, func(string) bool { return false })
	known := masker.Knowing([]mask.Set{masker.Find("a", []byte("url: postgres://app:"+password+"@db/app\n"))})
	return &Output{secrets: func() mask.Known { return known }}
}

func TestMaskingNeverOverfillsTheRoom(t *testing.T) {
	password := testkit.Password(1)[:8]
	for _, line := range []string{"# " + password + "\n", "a.c:#:1: error: " + strings.Repeat(password+" ", 9) + "\n"} {
		for _, n := range []int{30, 3000} {
			output := maskedOutput(password)
			fmt.Fprint(output, repeat(n, line))
			for _, room := range []int{500, 4 << 10} {
				for _, got := range []string{output.Ends(0, room).Text, output.Read(0, room).Text} {
					if len(got) > room || strings.Contains(got, password) || !strings.Contains(got, mask.Prefix) {
						t.Errorf("%d bytes for a room of %d:\n%s", len(got), room, got)
					}
				}
			}
		}
	}
}

func TestAGapShowsNoPartOfASecret(t *testing.T) {
	password := testkit.Password(1)
	output := maskedOutput(password)
	filler := strings.Repeat(password+"\n", 2*keptEnd/len(password))
	fmt.Fprint(output, filler, "a.c:1:1: error: "+password+"\n", filler)
	parts := output.store.parts(0)
	if len(parts) != 3 {
		t.Fatalf("kept %v", parts)
	}
	for _, part := range parts {
		for _, offset := range []int{part.From, part.To - 9} {
			for line := range strings.Lines(output.Read(offset, 200).Text) {
				if line != "\n" && !strings.HasPrefix(line, mask.Prefix) {
					t.Errorf("at %d: %q", offset, line)
				}
			}
		}
	}
}

// floods are streams that each strain one bound.
var floods = map[string]string{
	"log":        noise(64 << 10),
	"short":      strings.Repeat("y\n", 32<<10),
	"one line":   strings.Repeat("_", 64<<10),
	"errors":     repeat(2000, "a.c:#:1: error: no such name\n"),
	"scattered":  "--- FAIL: Test@ (0.00s)\n    a_test.go:1: @\n" + noise(64<<10),
	"unfinished": repeat(100, "=== RUN   Test@#\n"+strings.Repeat("    a_test.go:1: step\n", 30)),
	"one test":   repeat(2000, "E   more\nshop.py:#: in total\n"),
}

func flood(output *Output, text string, size int) {
	fmt.Fprintln(output, "____ test_a ____")
	if !strings.HasPrefix(text, "E ") {
		fmt.Fprintln(output, "==== end ====")
	}
	chunk := []byte(text)
	for i := 0; output.Len() < size; i++ {
		if strings.Contains(text[:20], "@") {
			chunk = []byte(strings.ReplaceAll(text, "@", string(rune('一'+i%20_000))))
		}
		_, _ = output.Write(chunk)
	}
}

func TestFloodsTakeBoundedMemory(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	for name, text := range floods {
		var output Output
		before := heap()
		flood(&output, text, 24<<20)
		if held := heap() - before; held > 12<<20 {
			t.Errorf("%s holds %d bytes", name, held)
		}
		wantLines(t, &output, defaultRoom, "offset=")
	}
}

func BenchmarkOutputWrite(b *testing.B) {
	for name, text := range floods {
		b.Run(name, func(b *testing.B) {
			const size = 64 << 20
			b.SetBytes(size)
			for b.Loop() {
				flood(new(Output), text, size)
			}
		})
	}
}

func BenchmarkOutputEnds(b *testing.B) {
	output := maskedOutput(testkit.Password(1))
	flood(output, floods["scattered"], 16<<20)
	for b.Loop() {
		output.Ends(0, defaultRoom)
	}
}
