package notebook

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"paddock/internal/patch"
	"paddock/internal/syntax"
)

func sources(n *Notebook) (all []string) {
	for i := range n.Cells {
		all = append(all, n.Source(i))
	}
	return all
}

// FuzzAnEditChangesOneCell reads any file, and puts any text in and beside each of its cells.
func FuzzAnEditChangesOneCell(f *testing.F) {
	f.Add(oneCell(`"a"`), "é < \"b\"\n\tc")
	f.Add(oneCell(`["\u00e9 \u003e\r\n","a\/b"]`), "# %% [markdown]\n😀 <secret:key:123456>")
	f.Add("{\r\n \"cells\": [\r\n  {\r\n   \"cell_type\": \"code\",\r\n   \"id\": \"a\",\r\n   \"source\": [],\r\n"+
		`"outputs":[{"text":["1\r2\n","\u001b[1mé and more"]},{"ename":"E","traceback":["x"]},{"data":{"image/png":"AA"}}]},`+
		`{"cell_type":"raw","source":["b"]}],"nbformat_minor":5}`, "b")
	f.Fuzz(func(t *testing.T, content, typed string) {
		n, err := Parse([]byte(content))
		if err != nil || !utf8.ValidString(typed) { // arguments are JSON's strings
			return
		}
		n.Outline()
		if cells, ok, err := n.Find(typed); ok && err == nil && (cells.First < 0 || cells.Last < cells.First || cells.Last >= len(n.Cells)) {
			t.Errorf("%q is %v, of %d cells", typed, cells, len(n.Cells))
		}
		_, _ = n.Patch(t.Context(), patch.Hunk{Old: typed, New: "x"}) // it may edit the JSON, and so need only end
		for i := range min(len(n.Cells), 3) {
			if output := strings.Join(n.Output(i, 8), "\n"); !utf8.ValidString(output) || len(output) > 200 {
				t.Errorf("cell %d shows %q", i+1, output)
			}
			for _, where := range []syntax.Placement{syntax.InPlace, syntax.Before, syntax.After} {
				checkEdit(t, n, i, where, typed)
			}
		}
	})
}

func checkEdit(t *testing.T, n *Notebook, i int, where syntax.Placement, typed string) {
	edited, _, err := n.Edit(i, where, typed)
	if err != nil {
		return
	}
	after, err := Parse(edited)
	if err != nil || json.Valid(n.content) && !json.Valid(edited) {
		t.Fatalf("the edit gave %q: %v", edited, err)
	}
	if cell := n.Cells[i].node; !bytes.HasPrefix(edited, n.content[:cell.Start]) || !bytes.HasSuffix(edited, n.content[cell.End:]) {
		t.Errorf("bytes outside cell %d changed: %q", i+1, edited)
	}
	_, source := splitType(typed)
	got, want := sources(after), sources(n)
	switch {
	case where == syntax.Before:
		want = slices.Insert(want, i, source)
	case where == syntax.After:
		want = slices.Insert(want, i+1, source)
	case got[i] == typed, strings.Contains(typed, leftOut), got[i] == strings.ReplaceAll(source, "\n", "\r\n") && strings.Contains(want[i], "\r\n"):
		want[i] = got[i] // the cell keeps its own type line, pictures and line endings
	default:
		want[i] = source
	}
	if !slices.Equal(got, want) {
		t.Errorf("the cells are %q, want %q", got, want)
	}
}
