package failures

import (
	"reflect"
	"strings"
	"testing"
)

func scan(text string, chunk int) Found {
	var s Scanner
	for from := 0; from < len(text); from += chunk {
		s.Scan(from, []byte(text[from:min(from+chunk, len(text))]))
	}
	return s.Finish()
}

// In each case "*" starts the lines of the core.
func TestCoresHoweverTheStreamIsSplit(t *testing.T) {
	for name, marked := range map[string]string{
		"a script that does not parse": "*  File \"a.py\", line 1\n*    def f(\n         ^\n*SyntaxError: '(' was never closed\nnext\n",
		"an error in a library": "*Traceback (most recent call last):\n  File \"a.py\", line 9, in <module>\n    f()\n*  File \"a.py\", line 2, in f\n*    lib.g()\n" +
			"  File \"C:\\v\\site-packages\\lib.py\", line 5, in g\n    raise Refused\n*lib.Refused\n",
		"parallel Go tests": "=== RUN   TestA\n=== CONT  TestB\n    b_test.go:2: fine\n=== NAME  TestA\n*    a_test.go:2: wrong\n--- PASS: TestB (0.00s)\n*--- FAIL: TestA (0.00s)\n",
		"a redrawn line":    "*50%\rsrc\\a.c(3): error C2065: undeclared\r\n",
		"no final newline":  "built\n*make[1]: *** [Makefile:2: all] Error 2",
	} {
		var text, want string
		for line := range strings.Lines(marked) {
			line, inCore := strings.CutPrefix(line, "*")
			text += line
			if inCore {
				want += line
			}
		}
		found := scan(text, len(text))
		var got string
		for _, f := range append(found[Test], found[Error]...) {
			for _, line := range f.Core {
				got += text[line.From:line.To]
			}
		}
		if got != want {
			t.Errorf("%s: the core is\n%s", name, got)
		}
		for chunk := 1; chunk < len(text); chunk++ {
			if !reflect.DeepEqual(scan(text, chunk), found) {
				t.Errorf("%s: differs in chunks of %d", name, chunk)
			}
		}
	}
}
