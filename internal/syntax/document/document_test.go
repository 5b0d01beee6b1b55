package document

import (
	"bytes"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/syntax"
)

func TestNewError(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		path, before, after string
		line                int
	}{
		{"package.json", "{}", "{\n\"a\": 1,\n}", 2},
		{"package.json", "{}", "{\n\"a\": 1\n\"b\": 2}", 3},
		{"package.json", "{}", "{}\n}", 2},
		{"package.json", "{}", "", 1},
		{"a.json", "", "", 0},
		{"a.json", "", "{\"a\": \"//\"}", 0},
		{"a.json", "{} // c", "{\"a\": 1,} // c", 0},
		{"a.json", "{\n\n,}", "{\n\n\n,}", 0},
		{"tsconfig.base.json", "", "{/* c */ \"a\": [1,],}", 0},
		{".vscode/settings.json", "{}", "// c\n{\n\"a\" 1}", 3},
		{"a.jsonc", "", "// nothing", 0},
		{"a.jsonl", "", "1\n2\n", 0},
		{"a.jsonl", "", "1\n{\n}\n", 2},
		{"a.yml", "", "a: 1\nb:\n  c: 1\n d: 2\n", 4},
		{"a.yml", "", "a: 1\nb: 2\na: 3\n", 3},
		{"a.yml", "", "a: 1\nb: \"x\nc: 3\n", 2},
		{"a.yml", "", "a: ${{ x }}\nb: c: d\n", 2},
		{"a.yml", "", "a: \"{{ x }}\"\nb: c: d\n", 2},
		{"a.yml", "", "%YAML 1.2\n---\na: !GetAtt [b, c]\n---\na: &x {}\nb: *x\n", 0},
		{"a.yml", "", "a: {{ .x }}-y\nb: {{ .z | quote }}\n", 0},
		{"a.yml", "a: 1\n", "{{- if .x }}\na: 1\n{{- else }}\n- b\n{{- end }}\n", 0},
		{"a.yml", "a: |\n  {% if x %}\nb: 1\n", "a: |\n  {% if x %}\nb: [1\n", 3},
		{"a.yml", "", "a: b: c\n" + strings.Repeat("{{ <%%> ", 100_000), 1}, // in linear time
		{"a.toml", "", "a = 1\nb = \n", 2},
		{"a.toml", "", "[a]\n[b]\n[a]\n", 3},
		{"a.toml", "", "[a]\nb = 1\nb = 2\n", 3},
		{"a.md", "", "```", 0},
	} {
		if line, message := FormatOf(c.path).NewError([]byte(c.before), []byte(c.after)); line != c.line {
			t.Errorf("%s %q: line %d (%s), want %d", c.path, c.after, line, message, c.line)
		}
	}
}

func TestOutlineIsBounded(t *testing.T) {
	t.Parallel()
	d, _ := JSON.Parse([]byte(`{"name":"a","packages":{` + strings.Repeat(`"p":{"v":1},`, 500) + `"q":{}}}`))
	if outline, deeper := d.Outline(100); len(outline.Symbols) != 2 || !deeper {
		t.Errorf("%d symbols, deeper %v", len(outline.Symbols), deeper)
	}
	if _, err := YAML.Parse(bytes.Repeat([]byte("- a\n"), maxNodes)); !fault.Is(err, fault.TooLarge) {
		t.Errorf("too many nodes: %v", err)
	}
	if _, err := Markdown.Parse([]byte("# a\r# b\r")); !fault.Is(err, fault.Unsupported) {
		t.Errorf("CR alone: %v", err)
	}
}

// checkNodes reads each part of a document, and writes it back in the ways that a client would.
func checkNodes(t *testing.T, format Format, content []byte, wantSame bool) {
	d, err := format.Parse(content)
	if err != nil {
		return
	}
	d.Outline(100)
	for i, node := range d.Nodes[:min(len(d.Nodes), 60)] {
		if node.Start > node.ValueStart || node.ValueStart > node.End || node.End > len(content) || node.Parent >= i {
			t.Fatalf("node %+v of %q", node, content)
		}
		name := d.qualified(i)
		found, err := d.Find(name)
		if err != nil || len(found) > 1 {
			continue
		}
		own := string(content[found[0].Start:found[0].End])
		for _, typed := range []string{own, strings.Repeat(" ", column(content, node.Start)) + own} {
			if edited, warnings, err := d.Edit(name, syntax.InPlace, typed); wantSame && (err != nil || warnings != nil || !bytes.Equal(edited, content)) {
				t.Errorf("%s as %.100q: changed, or %q, %v", name, typed, warnings, err)
			}
		}
		for where, typed := range map[syntax.Placement]string{syntax.InPlace: "", syntax.Before: own, syntax.After: "1"} {
			if edited, _, err := d.Edit(name, where, typed); err == nil {
				if line, message := format.NewError(content, edited); line > 0 {
					t.Errorf("%s %s %q breaks %q: %s", where, name, typed, content, message)
				}
			}
		}
	}
}

var samples = map[Format]string{
	JSONC:     "{\n\t// c\n\t\"a\": [1, {\"b\": null}],\n\t\"c\": {\n\t\t\"d\": \"é\"\n\t},\n}",
	JSONLines: "{\"a\":[1]}\n[2]\n",
	YAML:      "a: &x\n  - b: |\n      c\n    d: 'e'\n  - - 1\n    - [2, {f: g}]\n\"h\":\ni: *x\n---\n# c\nj: k\n  l\n",
	TOML:      "a = [[1], {b = 'c'}]\n[d.\"e\"] # c\nf = \"\"\"\ng\n\"\"\"\n[[h]]\n[h.i]\nj = 1979-05-27\n",
	Markdown:  "A\n=\n\n- # b\n\n## C ##\n~~~\n# d\n~~~\n<!--\n# e\n-->\n",
}

func TestReplacingAPartWithItselfChangesNothing(t *testing.T) {
	t.Parallel()
	for format, sample := range samples {
		if d, _ := format.Parse([]byte(sample)); len(d.Nodes) < 2 || d.Problem != nil {
			t.Errorf("%s: %d nodes, %v", format, len(d.Nodes), d.Problem)
		}
		checkNodes(t, format, []byte(sample), true)
		checkNodes(t, format, []byte(strings.ReplaceAll(sample, "\n", "\r\n")), true)
	}
}

func FuzzEdit(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample))
	}
	f.Add([]byte("? a\nb: "))
	f.Fuzz(func(t *testing.T, content []byte) {
		for format := range samples {
			checkNodes(t, format, content, false)
		}
	})
}
