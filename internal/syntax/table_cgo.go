//go:build cgo

package syntax

import (
	"github.com/smacker/go-tree-sitter/bash"
	"github.com/smacker/go-tree-sitter/c"
	"github.com/smacker/go-tree-sitter/cpp"
	"github.com/smacker/go-tree-sitter/csharp"
	"github.com/smacker/go-tree-sitter/css"
	"github.com/smacker/go-tree-sitter/elixir"
	"github.com/smacker/go-tree-sitter/golang"
	"github.com/smacker/go-tree-sitter/hcl"
	"github.com/smacker/go-tree-sitter/html"
	"github.com/smacker/go-tree-sitter/java"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/kotlin"
	"github.com/smacker/go-tree-sitter/lua"
	"github.com/smacker/go-tree-sitter/php"
	"github.com/smacker/go-tree-sitter/protobuf"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/ruby"
	"github.com/smacker/go-tree-sitter/rust"
	"github.com/smacker/go-tree-sitter/scala"
	"github.com/smacker/go-tree-sitter/sql"
	"github.com/smacker/go-tree-sitter/swift"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"

	"paddock/internal/syntax/sitter"
)

func table() []*Language {
	script := []string{"…", "+({…})", "(…)", "try {}\n…", "switch (x) {\n…\n}", "class C {\n…\n}", "…\nclass C {}"}
	braced := []string{"… {}", "…() {}"}
	typed := append([]string{"+let x: …"}, script...)
	scriptLookalikes := map[string][]string{
		"assignment_expression": {"<a …/>"},
		"pair":                  {"class C {\n…\n}", "type T = {…}", "function f(…) {}"},
	}
	quoted := []string{`"…"`}
	const member, parameter = "struct s {\n…\n};", "void f(…);"
	const proto3 = "syntax = \"proto3\";\n"
	cFamily := []string{"void f() {\n…\n;}", "…\n;", "int x = …;", member, "void f() { try {}\n…\n}", "+void f(… x);"}
	return []*Language{{
		Name: "go", aliases: "golang", files: ".go",
		Grammar: sitter.Load(golang.GetLanguage), queries: "go", definers: "func type var const ) ( { ; , */",
		directives: []string{"//go:", "//export ", "//nolint"}, declarations: goDeclarations,
		Settings: []string{"+var x …\n", "func f() {\n…\n}\n", "…\n", "func f() { switch {\n…\n} }\n", "+var x = T{…}\n",
			"type T struct {\n…\n}\n", "type T interface {\n…\n}\n"},
		Heads: []string{"…()\n", "func f() { … {} }\n"},
		Lookalikes: map[string][]string{
			"expression_case":   {"func f() { select {\n…\n} }\n", "func f() { switch x.(type) {\n…\n} }\n"},
			"field_declaration": {"func f(…)\n", "func f[…]()\n"},
		},
		Spellings: quoted,
	}, {
		Name: "python", aliases: "py", files: ".py .pyi .pyw",
		Grammar: sitter.Load(python.GetLanguage), queries: "python", definers: `def class type ; : \`,
		Settings:  []string{"…\n", "…\ndef f(): pass\n", "try: pass\n…\n", "if x: pass\n…\n", "{…}\n", "f(…)\n", "match x:\n …\n"},
		Heads:     []string{"…: pass\n", "…(): pass\n", "…:\n case x: pass\n"},
		Spellings: []string{"*\n case …: pass"},
	}, {
		Name: "javascript", aliases: "js jsx", files: ".js .jsx .mjs .cjs",
		Grammar: sitter.Load(javascript.GetLanguage), queries: "javascript ecmascript",
		Settings: script, Heads: braced, Lookalikes: scriptLookalikes, Spellings: quoted,
	}, {
		Name: "typescript", aliases: "ts", files: ".ts .mts .cts", covers: ".tsx",
		Grammar: sitter.Load(typescript.GetLanguage), queries: "typescript ecmascript",
		Settings: typed, Heads: braced, Lookalikes: scriptLookalikes, Spellings: quoted,
	}, {
		Name: "tsx", files: ".tsx",
		Grammar: sitter.Load(tsx.GetLanguage), queries: "typescript ecmascript",
		Settings: typed, Heads: braced, Lookalikes: scriptLookalikes, Spellings: quoted,
	}, {
		Name: "rust", aliases: "rs", files: ".rs",
		Grammar: sitter.Load(rust.GetLanguage), queries: "rust",
		Settings: []string{"+type T = …;", "fn f() {\n…\n}", "fn f() {\n…;\n}", "fn f() { match x {\n…\n} }", "…\nfn f() {}", "struct S {\n…\n}"},
		Heads:    braced,
	}, {
		Name: "java", files: ".java",
		Grammar: sitter.Load(java.GetLanguage), queries: "java",
		Settings: []string{"+class C {\n…\n;}", "…\n;", "Object x = …;", "…\nclass C {}", "try {}\n…", "switch (x) {\n…\n}", "+class C { … x; }"},
		Heads:    braced,
	}, {
		Name: "c", files: ".c", covers: ".h",
		Grammar: sitter.Load(c.GetLanguage), queries: "c",
		Settings: cFamily, Heads: braced, Lookalikes: map[string][]string{"declaration": {member, parameter}},
	}, {
		// A header may be either language, and the C++ grammar reads nearly all of C.
		Name: "cpp", aliases: "c++ cxx", files: ".cc .cpp .cxx .c++ .h .hh .hpp .hxx",
		Grammar: sitter.Load(cpp.GetLanguage), queries: "cpp c",
		Settings: cFamily, Heads: braced, Lookalikes: map[string][]string{"declaration": {"…\n", member, parameter}, "function_definition": {member}},
	}, {
		Name: "csharp", aliases: "c# cs", files: ".cs",
		Grammar: sitter.Load(csharp.GetLanguage), queries: "csharp",
		Settings:   []string{"+class C {\n…\n}", "class C { void F() {\n…\n;} }", "class C { object x = …; }", "…\n", "…\nclass C {}", "try {}\n…"},
		Heads:      braced,
		Lookalikes: map[string][]string{"element_binding_expression": {"…\nclass C {}"}},
	}, {
		Name: "ruby", aliases: "rb", files: ".rb .rake .gemspec rakefile gemfile",
		Grammar: sitter.Load(ruby.GetLanguage), queries: "ruby",
		names:    "constant instance_variable class_variable global_variable",
		Settings: []string{"…\n", "{…}\n", "begin\n…\nend\n", "case x\n…\nend\n"}, Heads: []string{"…\nend\n"}, Spellings: []string{"C…"},
	}, {
		Name: "php", files: ".php",
		Grammar: sitter.Load(php.GetLanguage), queries: "php", names: "name",
		Settings: []string{"<?php\n…\n;", "<?php class C {\n…\n}", "<?php try {}\n…", "<?php […];"},
		Heads:    []string{"<?php … {}", "<?php …() {}"}, Spellings: []string{"!$…"},
		Reserved: "$GLOBALS $_SERVER $_GET $_POST $_FILES $_COOKIE $_SESSION $_REQUEST $_ENV",
	}, {
		Name: "kotlin", aliases: "kt", files: ".kt .kts",
		Grammar: sitter.Load(kotlin.GetLanguage), queries: "kotlin",
		Settings: []string{"…\n", "class C {\n…\n}\n", "try {} …\n", "when (x) {\n…\n}\n"},
		Heads:    []string{"…()\n"},
	}, {
		Name: "swift", files: ".swift",
		Grammar: sitter.Load(swift.GetLanguage), queries: "swift",
		Settings: []string{"…\n", "func f() {\n…\n}\n", "class C {\n…\n}\n", "do {} …\n", "switch x {\n…\n}\n"},
		Heads:    braced,
	}, {
		Name: "bash", aliases: "sh shell", files: ".sh .bash .bashrc .bash_profile",
		Grammar: sitter.Load(bash.GetLanguage), queries: "bash", names: "word variable_name",
		Settings: []string{"…\n", "case x in\n…\nesac\n"},
	}, {
		Name: "lua", files: ".lua",
		Grammar: sitter.Load(lua.GetLanguage, sitter.GlobalState), queries: "lua", prepare: asLua51, mend: trimStarts,
		Settings: []string{"…\n", "+x = …\n", "+function f()\n…\nend\n", "x = {…}\n"}, Heads: []string{"… end\n", "…() end\n"},
		Spellings: []string{"…()"},
		Groups:    "function_arguments parameter_list fieldlist function_body", Sequences: "function_body",
	}, {
		Name: "scala", files: ".scala .sbt .sc",
		Grammar: sitter.Load(scala.GetLanguage), queries: "scala",
		Settings:   []string{"…\n", "+type T = …\n", "x match {\n…\n}\n", "try {} …\n", "…\nclass C\n"},
		Heads:      braced,
		Lookalikes: map[string][]string{"function_declaration": {"… = {}\n"}},
	}, {
		Name: "elixir", aliases: "ex", files: ".ex .exs",
		Grammar: sitter.Load(elixir.GetLanguage), queries: "elixir", names: "alias",
		Settings: []string{"…\n", "case x do\n…\nend\n", "[…]\n"},
	}, {
		Name: "sql", files: ".sql",
		Grammar: sitter.Load(sql.GetLanguage, sitter.LeaksState), scan: scanSQL, check: checkSQL,
		Settings: []string{"…;\n", "SELECT …;\n", "SELECT * …;\n", "SELECT * FROM t …;\n", "CREATE TABLE t (…);\n", "ALTER TABLE t …;\n"},
		Groups:   "select select_expression from delete", Sequences: "statement", Spellings: []string{"*… int"},
	}, {
		Name: "html", files: ".html .htm",
		Grammar: sitter.Load(html.GetLanguage, sitter.BoundedState), queries: "html", prepare: plainTemplateTags,
		check:    func([]byte) []Problem { return nil }, // browsers take anything, and a template need not balance
		Settings: []string{"<div …></div>", "<div>…</div>"},
	}, {
		Name: "css", aliases: "scss less", files: ".css .scss .less",
		Grammar: sitter.Load(css.GetLanguage), scan: scanCSS, check: checkCSS, names: "class_name id_name keyframes_name property_name plain_value",
		Settings:   []string{"…\n", "a { …; }", "a { b: c …; }"},
		Heads:      []string{"… {}"},
		Lookalikes: map[string][]string{"declaration": {"… {}"}, "plain_value": {"… {}"}, "color_value": {"… {}"}},
	}, {
		Name: "hcl", aliases: "terraform tf", files: ".tf .tfvars .hcl",
		Grammar: sitter.Load(hcl.GetLanguage), queries: "hcl",
		Settings: []string{"…\n", "x = …\n", "+x = {\n…\n}\n"}, Heads: []string{"… {}\n"},
		Groups: "body function_arguments", Sequences: "body expression",
	}, {
		Name: "protobuf", aliases: "proto", files: ".proto",
		Grammar: sitter.Load(protobuf.GetLanguage), scan: scanProtobuf, check: checkProtobuf, prepare: asProto3,
		Settings: []string{proto3 + "…\n;", proto3 + "message M {\n…\n;}", proto3 + "service S {\n…\n;}", proto3 + "enum E {\n…\n;}"},
		Heads:    []string{proto3 + "… {}"}, Spellings: []string{"1", `"…"`},
	}}
}
