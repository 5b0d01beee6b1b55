package notebook

import (
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/patch"
	"paddock/internal/syntax"
)

func oneCell(source string) string {
	return `{"cells":[{"cell_type":"code","source":` + source + `}],"nbformat":4}`
}

func mustParse(t *testing.T, content string) *Notebook {
	t.Helper()
	n, err := Parse([]byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestEditKeepsTheFilesStyle(t *testing.T) {
	t.Parallel()
	indented := func(source string) string {
		return strings.ReplaceAll("{\n\t\"cells\": [\n\t\t{\n\t\t\t\"cell_type\": \"code\",\n\t\t\t\"source\": "+source+"\n\t\t}\n\t]\n}", "\n", "\r\n")
	}
	for _, c := range []struct{ before, typed, after string }{
		{oneCell(`"a"`), "é < \"b\"\n\tc", oneCell(`"é < \"b\"\n\tc"`)},
		{oneCell(`["\u00e9"]`), "é\n😀", oneCell(`["\u00e9\n","\ud83d\ude00"]`)},
		{oneCell(`["a \u003e b"]`), "<secret:key:123456> < b", oneCell(`["<secret:key:123456> \u003c b"]`)},
		{oneCell(`["a\/b\n","c"]`), "a/b\nd", oneCell(`["a\/b\n","d"]`)},
		{oneCell(`["a\r\n","b"]`), "a\nc", oneCell(`["a\r\n","c"]`)},
		{oneCell(`["a"]`), "", oneCell(`[]`)},
		{oneCell(`["a"]`), "cell 1 code\nb", oneCell(`["b"]`)},
		{oneCell(`["a;base64,` + strings.Repeat("A", 300) + `"]`), "b;base64," + leftOut, oneCell(`["b;base64,` + strings.Repeat("A", 300) + `"]`)},
		{oneCell(`["# %% [code]\n","a"]`), "# %% [code]\nb", oneCell(`["# %% [code]\n","b"]`)},
		{indented("[]"), "a\nb", indented("[\n\t\t\t\t\"a\\n\",\n\t\t\t\t\"b\"\n\t\t\t]")},
	} {
		if got, _, err := mustParse(t, c.before).Edit(0, syntax.InPlace, c.typed); err != nil || string(got) != c.after {
			t.Errorf("%q in %s: %s, %v", c.typed, c.before, got, err)
		}
	}
}

func TestPatchTakesCellTextOrJSON(t *testing.T) {
	t.Parallel()
	n := mustParse(t, oneCell(`["p(\"a\")\n","x = 1"]`))
	for _, c := range []struct{ old, new, want string }{
		{"p(\"a\")\nx", "y", `["y = 1"]`},
		{"x = 1", "x = \"b\"\nz", `["p(\"a\")\n","x = \"b\"\n","z"]`},
		{`p(\"a\")`, `p(\"b\")`, `["p(\"b\")\n","x = 1"]`},
		{"x = 1", `x = \"b\"`, ""},
	} {
		got, err := n.Patch(t.Context(), patch.Hunk{Old: c.old, New: c.new})
		if c.want == "" && !fault.Is(err, fault.Ambiguous) || c.want != "" && string(got) != oneCell(c.want) {
			t.Errorf("%q to %q: %s, %v", c.old, c.new, got, err)
		}
	}
}

func TestANumberIsACellsBeforeItIsAnID(t *testing.T) {
	t.Parallel()
	n := mustParse(t, `{"cells":[{"cell_type":"raw","id":"77","source":""},{"cell_type":"raw","id":"1","source":""}]}`)
	for _, name := range []string{"1", "cell 1", "77"} {
		if cells, ok, err := n.Find(name); !ok || err != nil || cells.First != 0 {
			t.Errorf("%s: %v, %v", name, cells, err)
		}
	}
}

func TestNewError(t *testing.T) {
	t.Parallel()
	for after, want := range map[string]string{
		oneCell(`["a"]`):  "",
		oneCell(`["a",]`): "trailing comma",
		oneCell(`[1]`):    "cell 1 needs",
		`{"cell":[]}`:     "no list of cells",
	} {
		if line, message := NewError([]byte(oneCell("[]")), []byte(after)); (line > 0) != (want != "") || !strings.Contains(message, want) {
			t.Errorf("%s: line %d, %q", after, line, message)
		}
	}
}
