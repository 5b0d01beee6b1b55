package document

import (
	"strings"
	"testing"

	"paddock/internal/syntax"
)

type editCase struct {
	content, name string
	// typed may start with "before " or "after ".
	typed string
	// want is the new text with each warning after a "⚠", or "!" and a part of the error.
	want string
}

func checkEdits(t *testing.T, format Format, cases []editCase) {
	t.Helper()
	for _, c := range cases {
		where, typed := syntax.InPlace, c.typed
		for _, placement := range []syntax.Placement{syntax.Before, syntax.After} {
			if rest, ok := strings.CutPrefix(typed, string(placement)+" "); ok {
				where, typed = placement, rest
			}
		}
		for _, ending := range []string{"\n", "\r\n"} {
			d, err := format.Parse([]byte(strings.ReplaceAll(c.content, "\n", ending)))
			if err != nil {
				t.Fatal(err)
			}
			edited, warnings, err := d.Edit(c.name, where, typed)
			got, want := strings.Join(append([]string{string(edited)}, warnings...), "⚠"), c.want
			if strings.Contains(c.content, "\n") {
				want = strings.ReplaceAll(want, "\n", ending)
			}
			if refusal, ok := strings.CutPrefix(want, "!"); ok && (err == nil || !strings.Contains(err.Error(), refusal)) || !ok && got != want {
				t.Errorf("%s in %q with %q:\n got %q, %v\nwant %q", c.name, c.content, c.typed, got, err, want)
				break
			}
		}
	}
}

func TestEditJSON(t *testing.T) {
	t.Parallel()
	const p = "{\n  \"v\": \"1.0\",\n  \"s\": {\n    \"a\": \"é\"\n  },\n  \"l\": [1, 2]\n}\n"
	with := func(old, next string) string { return strings.Replace(p, old, next, 1) }
	checkEdits(t, JSON, []editCase{
		{p, "v", `"2"`, with(`"1.0"`, `"2"`)},
		{p, "v", `  "v": "2",`, with(`"1.0"`, `"2"`)},
		{p, "v", `1.2.3`, with(`1.0`, `1.2.3`)},
		{p, "v", `2.0`, with(`"1.0"`, `2.0`) + "⚠v was a string, and 2.0 is not one"},
		{p, "v", `"w": 1`, with(`"v": "1.0"`, `"w": 1`) + "⚠v is now w"},
		{p, "v", `"l": 1`, "!there already"},
		{p, "v", `"2" // why`, "!allows no comment"},
		{p, "s", "{\n  \"b\": 1\n},", with(`"a": "é"`, `"b": 1`)},
		{p, "s", "\"s\": {\n    \"b\": 1\n  }", with(`"a": "é"`, `"b": 1`)},
		{p, "s", `"a": "x", "b": "y"`, "!without its braces"},
		{p, "s", `{"s": {"a": 1}}`, "!braces of its own"},
		{p, "s", `{"a": 1`, "!not be valid"},
		{p, "a", `"x"`, with("é", "x") + "⚠a was taken to mean s.a"},
		{p, "s.a", `after "b": 1,`, with(`"é"`, "\"é\",\n    \"b\": 1")},
		{p, "s.a", `before "b": 1`, with(`"a"`, "\"b\": 1,\n    \"a\"")},
		{p, "v", `after "b": 1`, with(`"s"`, "\"b\": 1,\n  \"s\"")},
		{p, "v", `after "s": 1`, "!there already"},
		{p, "l[1]", "after 3", with("2]", "2, 3]")},
		{p, "/l/0", "", with("1, 2", "2")},
		{p, "l.1", "", with("1, 2", "1")},
		{p, "l", "", with(",\n  \"l\": [1, 2]", "")},
		{p, "v", "", with("  \"v\": \"1.0\",\n", "")},
		{`{"a":1,"b":{"c":2}}`, "b.c", "after \"d\":3", `{"a":1,"b":{"c":2,"d":3}}`},
		{`{"a.b":1,"a":{"b":2}}`, `["a.b"]`, "3", `{"a.b":3,"a":{"b":2}}`},
		{`{"x":{"a.b":1}}`, `x.a.b`, "3", `{"x":{"a.b":3}}`},
		{`{"a":1,"b":`, "a", "2", "!syntax error at line 1"},
	})
	const c = "{\n  // Why.\n  \"a\": 1, // one\n  \"b\": 2 // two\n}"
	checkEdits(t, JSONC, []editCase{
		{c, "a", "", "{\n  \"b\": 2 // two\n}"},
		{c, "b", "", "{\n  // Why.\n  \"a\": 1 // one\n}"},
		{c, "a", "\"a\": 3, // three", strings.Replace(c, "1, // one", "3, // three", 1)},
		{c, "b", "after \"c\": 3", strings.Replace(c, "2 // two", "2, // two\n  \"c\": 3", 1)},
		{c, "a", "before \"c\": 3", strings.Replace(c, "// Why", "\"c\": 3,\n  // Why", 1)},
		{`{"a": "x"}`, "a", "https://h.test/p", `{"a": "https://h.test/p"}`},
		{"[\n 1,\n]", "0", "after 2", "[\n 1,\n 2,\n]"},
	})
	checkEdits(t, JSONLines, []editCase{
		{"{\"a\":1}\n{\"a\":2}\n", "1.a", "3", "{\"a\":1}\n{\"a\":3}\n"},
		{"{\"a\":1}\n{\"a\":2}\n", "0", "after {\n \"b\": 1\n},", "{\"a\":1}\n{\"b\":1}\n{\"a\":2}\n"},
	})
}

func TestEditYAML(t *testing.T) {
	t.Parallel()
	const w = "on: [push, pr] # when\njobs:\n  # Builds.\n  build:\n    py: \"3.9\"\n    steps:\n      - name: é\n        run: |\n          a\n          # b\n      - run: c # why\n\n  test:\n    os: x\n"
	with := func(old, next string) string { return strings.Replace(w, old, next, 1) }
	checkEdits(t, YAML, []editCase{
		{w, "on", "[push]", with(", pr", "")},
		{w, "on", "push:\n  branches: [main]", "!could be"},
		{w, "on", "on:\n  push:", with(" [push, pr] # when", " # when\n  push:")},
		{w, "on.1", "after tag", with("pr]", "pr, tag]")},
		{w, "jobs.test", "test:\n  os: y", with("os: x", "os: y")},
		{w, "jobs.test", "test:\n    os: y", with("os: x", "os: y")},
		{w, "jobs.test", "  test:\n    os: y\n", with("os: x", "os: y")},
		{w, "jobs.test", "os: y\nv: 1", with("os: x", "os: y\n    v: 1")},
		{w, "jobs.test", "os: y\n    v: 1", with("os: x", "os: y\n    v: 1")},
		{w, "jobs.test", "check:\n  os: y", with("test:\n    os: x", "check:\n    os: y") + "⚠test is now check"},
		{w, "jobs.test", "jobs:\n  test:\n    os: y", "!could be"},
		{w, "jobs.test", "test:\n  os: [", "!not be valid"},
		{w, "jobs.test.os", "arch: y", "!could be"},
		{w, "jobs.build.py", "3.10", with("3.9", "3.10")},
		{w, "jobs.build.steps.é.name", "e", with("é", "e")},
		{w, "jobs.build.steps[0].run", "x: 1\ny", with("a\n          # b", "x: 1\n          y")},
		{w, "jobs.build.steps.1.run", "x\ny", with("c # why", "|- # why\n          x\n          y")},
		{w, "jobs.build.steps.1.run", "- run: d", with("run: c", "run: d")},
		{w, "jobs.build.steps.1", "uses: a\nwith:\n  b: 1", with("run: c # why", "uses: a\n        with:\n          b: 1")},
		{w, "jobs.build.steps.0", "after - with:\n    a: 1", with("      - run: c", "      - with:\n          a: 1\n      - run: c")},
		{w, "jobs.build.steps.0", "before run: z", with("- name", "- run: z\n      - name")},
		{w, "jobs.build.steps.0.name", "", with("name: é\n        ", "")},
		{w, "jobs.build.steps.0.name", "before id: a", with("name: é", "id: a\n        name: é")},
		{w, "jobs.build", "before lint:\n  os: z", with("  # Builds", "  lint:\n    os: z\n\n  # Builds")},
		{w, "jobs.test", "after build: {}", "!duplicate key"},
		{w, "jobs.test.os", "#fff", with("os: x", `os: "#fff"`)},
		{w, "jobs.test.os", "y # why", with("os: x", "os: y # why")},
		{w, "jobs.build.py", "Fixes #12", with("3.9", "Fixes #12")},
		{w, "jobs.test", "", with("\n  test:\n    os: x\n", "")},
		{"a: &x\n  k: 1\nb: *x\n", "a", "k: 2", "a: &x\n  k: 2\nb: *x\n"},
		{"a: &x\n  k: 1\nb: *x\n", "a", "", "!anchor"},
		{"a:\n- 1\nb: !Ref x", "a", "- 2\n- 3", "a:\n- 2\n- 3\nb: !Ref x"},
		{"a:\n- 1\nb: !Ref x", "b", "!Sub y", "a:\n- 1\nb: !Sub y"},
		{"a: 1\n---\na: 2\n", "a", "3", "!names 2 places"},
		{"a: 1\n---\na: 2\n", "a:3", "3", "a: 1\n---\na: 3\n"},
		{"a: 1\n---\na: 2\n", "document 1", "after b: 1", "a: 1\n---\nb: 1\n---\na: 2\n"},
		{"a: 1\n{{- if .x }}\nb:\n  c: {{ .y }}-z\n{{- end }}\n", "a", "2", "a: 2\n{{- if .x }}\nb:\n  c: {{ .y }}-z\n{{- end }}\n"},
		{"a: 1\n{{- if .x }}\nb:\n  c: {{ .y }}-z\n{{- end }}\n", "b", "2", "!template"},
	})
}

func TestEditTOML(t *testing.T) {
	t.Parallel()
	const p = "[project]\nv = \"1\" # now\nd = [\n  \"a\",\n]\n\n[tool.x]\na.b = 1\n\n[tool.x.y]\nc = { d = 1 }\n\n[[bin]]\nn = 1\n\n[[bin]]\nn = 2\n\n[tool.z]\n"
	with := func(old, next string) string { return strings.Replace(p, old, next, 1) }
	checkEdits(t, TOML, []editCase{
		{p, "project.v", `"2"`, with(`"1"`, `"2"`)},
		{p, "project.v", `v = "2" # new`, with(`"1" # now`, `"2" # new`)},
		{p, "project.v", `1.2.3`, with(`"1"`, `"1.2.3"`)},
		{p, "project.v", `project.v = "2"`, "!must start with"},
		{p, "project.v", "after [a]\nb = 1", "!becomes a.d"},
		{p, "project.v", "after d = 1", "!not be valid"},
		{p, "project.d", `["b"]`, with("[\n  \"a\",\n]", `["b"]`)},
		{p, "project.d.0", `after "b"`, with("\"a\",\n", "\"a\",\n  \"b\",\n")},
		{p, "tool.x.a.b", "2", with("a.b = 1", "a.b = 2")},
		{p, "tool.x.y.c.d", "2", with("d = 1", "d = 2")},
		{p, "tool.x", "e = 1", with("a.b = 1", "e = 1")},
		{p, "[tool.x]", "[tool.x]\ne = 1", with("a.b = 1\n\n[tool.x.y]\nc = { d = 1 }", "e = 1") + "⚠tool.x no longer has tool.x.y"},
		{p, "tool", "[tool]", "!names 2 places"},
		{p, "tool.z", "a = 1", p + "a = 1\n"},
		{p, "tool.z", "before a = 1", "!must start with"},
		{p, "bin[1].n", "3", with("n = 2", "n = 3")},
		{p, "bin.0", "after [[bin]]\nn = 5", with("n = 1\n", "n = 1\n\n[[bin]]\nn = 5\n")},
		{"[[p]]\nname = \"a\"\n[[p]]\nname = \"b\"\nv = 1", "p.b.v", "2", "[[p]]\nname = \"a\"\n[[p]]\nname = \"b\"\nv = 2"},
		{p, "project.d.0", "after b>=2", with("\"a\",\n", "\"a\",\n  \"b>=2\",\n")},
		{"[a]\nk = 1\n# j = 2\n\n[b]", "a", "after [n]", "[a]\nk = 1\n# j = 2\n\n[n]\n\n[b]"},
		{"[a]\n# Of b.\n[b]", "a", "after [n]", "[a]\n\n[n]\n# Of b.\n[b]"},
		{p, "bin", "n = 1", "!must start with"},
		{p, "bin", "", with("[[bin]]\nn = 1\n\n[[bin]]\nn = 2\n\n", "")},
	})
}

func TestEditMarkdown(t *testing.T) {
	t.Parallel()
	const m = "---\ntitle: x\n---\n# T\n\nInstall\n-------\n\n```sh\n# no\n```\n\n### On `Node.js`\nn\n\n## [1.2] - 2024\n\nv\n\n[1.2]: http://x\n"
	with := func(old, next string) string { return strings.Replace(m, old, next, 1) }
	const version = "⚠1.2 was taken to mean T.1.2 - 2024"
	checkEdits(t, Markdown, []editCase{
		{m, "On Node.js", "é", with("\nn\n", "\né\n")},
		{m, "install > on `node.js`", "### On `Node.js`\nq\n", with("\nn\n", "\nq\n")},
		{m, "## Install", "x", with("```sh\n# no\n```\n\n### On `Node.js`\nn", "x") + "⚠T.Install no longer has On Node.js"},
		{m, "Install", "### On Node.js", with("```sh\n# no\n```\n\n### On `Node.js`\nn", "### On Node.js")},
		{m, "Install", "```\nopen", "!run into"},
		{m, "Install", "after ## Use\n\nu", with("## [1", "## Use\n\nu\n\n## [1")},
		{m, "1.2", "before ## 1.3", with("## [1", "## 1.3\n\n## [1") + version},
		{m, "1.2", "## 1.3\n\nw", with("[1.2] - 2024\n\nv", "1.3\n\nw") + version + "⚠1.2 - 2024 is now 1.3"},
		{m, "1.2", "before # U", with("## [1", "# U\n\n## [1") + version + "⚠T.1.2 - 2024 becomes U.1.2 - 2024; check the heading's level"},
		{m, "On Node.js", "", with("### On `Node.js`\nn\n\n", "")},
		{"# C\nc", "C#", "x", "!no heading"},
		{"# C\nc\n# C#\nd", "#c#", "x", "# C\nc\n# C#\nx"},
		{"# a_b\nc", "ab", "x", "# a_b\nx⚠ab was taken to mean a_b"},
		{m, "no", "x", "!no heading"},
		{m, "title: x", "x", "!no heading"},
		{"# A\n## X\n# B\n## X", "X", "x", "!names 2 places"},
		{"# A\n## X\n# B\n## X", "B.X", "x", "# A\n## X\n# B\n## X\n\nx"},
	})
}

func TestEditKeepsCommentsAndDocumentsApart(t *testing.T) {
	t.Parallel()
	const list = "a = [\n  \"E\",  # errors\n  # Above.\n  \"W\",\n  \"I\"\n]\n"
	with := func(old, next string) string { return strings.Replace(list, old, next, 1) }
	checkEdits(t, TOML, []editCase{
		{list, "a.0", `  "F",  # flakes`, with(`"E",  # errors`, `"F",  # flakes`)},
		{list, "a.1", `"W" # why`, with(`"W",`, `"W", # why`)},
		{list, "a.1", "  # Over.\n  \"X\",", with("Above.\n  \"W", "Over.\n  \"X")},
		{list, "a.0", `after "F",  # flakes`, with("errors\n", "errors\n  \"F\",  # flakes\n")},
		{list, "a.2", `before "F", "G" # two`, with(`"I"`, "\"F\", \"G\", # two\n  \"I\"")},
		{list, "a.2", `fixes #12`, with(`"I"`, `"fixes #12"`)},
		{list, "a.2", `#fff`, with(`"I"`, `"#fff"`)},
		{list, "a.2", `"a #b"`, with(`"I"`, `"a #b"`)},
	})
	checkEdits(t, YAML, []editCase{
		{"a: 1\n---\nb: 1\n", "b", "before c: 1", "a: 1\n---\nc: 1\nb: 1\n"},
		{"a: 1\n---\n# B.\nb: 1\n", "b", "before c: 1", "a: 1\n---\nc: 1\n# B.\nb: 1\n"},
		{"a: 1\n---\nb: 1\n---\nc: 1\n", "b", "", "!run into"},
	})
	checkEdits(t, Markdown, []editCase{{"# A\n\nOne.\nTwo.  \n# B\n", "A", "1.\nTwo.  \n", "# A\n\n1.\nTwo.  \n# B\n"}})
	checkEdits(t, JSON, []editCase{{"{\n\"a\": [\n\t1,\n    2\n  ]\n}", "a", "[\n\t1,\n    3\n  ]", "{\n\"a\": [\n\t1,\n    3\n  ]\n}"}})
}
