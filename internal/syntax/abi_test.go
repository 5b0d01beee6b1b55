//go:build cgo

package syntax

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	treesitter "github.com/smacker/go-tree-sitter"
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
	"paddock/internal/testkit"
)

// These tests check what sitter/runtime.h and sitter.cLanguage assume of the binding.

const bindingModule = "github.com/smacker/go-tree-sitter"

func bindingOf(t *testing.T, language *Language) func() *treesitter.Language {
	t.Helper()
	binding := map[string]func() *treesitter.Language{
		"bash":       bash.GetLanguage,
		"c":          c.GetLanguage,
		"cpp":        cpp.GetLanguage,
		"csharp":     csharp.GetLanguage,
		"css":        css.GetLanguage,
		"elixir":     elixir.GetLanguage,
		"hcl":        hcl.GetLanguage,
		"html":       html.GetLanguage,
		"lua":        lua.GetLanguage,
		"protobuf":   protobuf.GetLanguage,
		"scala":      scala.GetLanguage,
		"sql":        sql.GetLanguage,
		"go":         golang.GetLanguage,
		"java":       java.GetLanguage,
		"javascript": javascript.GetLanguage,
		"kotlin":     kotlin.GetLanguage,
		"php":        php.GetLanguage,
		"python":     python.GetLanguage,
		"ruby":       ruby.GetLanguage,
		"rust":       rust.GetLanguage,
		"swift":      swift.GetLanguage,
		"tsx":        tsx.GetLanguage,
		"typescript": typescript.GetLanguage,
	}[language.Name]
	if binding == nil {
		t.Fatalf("add %s to this table", language.Name)
	}
	return binding
}

func TestALanguageIsOnePointer(t *testing.T) {
	language := reflect.TypeFor[treesitter.Language]()
	if language.NumField() != 1 || language.Field(0).Type.Kind() != reflect.UnsafePointer {
		t.Error("the binding's Language is no longer a struct of one unsafe.Pointer")
	}
}

// headerCheck has the C compiler hold runtime.h against a header of the binding.
type headerCheck struct {
	compiler []string
	module   string
	// ours is runtime.h with a prefix on each of its type and function names, and prototypes are its
	// functions as they stand.
	ours, prototypes string
}

func newHeaderCheck(t *testing.T) headerCheck {
	t.Helper()
	goSays := func(args ...string) string {
		return strings.TrimSpace(testkit.Run(t, exec.Command("go", args...)).Stdout)
	}
	header := testkit.Read(t, "sitter", "runtime.h")
	return headerCheck{
		compiler: strings.Fields(goSays("env", "CC")), module: goSays("list", "-m", "-f", "{{.Dir}}", bindingModule),
		ours:       regexp.MustCompile(`\b(TS[A-Z]|ts_)`).ReplaceAllString(header, "ours_$1"),
		prototypes: strings.Join(regexp.MustCompile(`(?m)^\w.*\bts_\w+\(.*`).FindAllString(header, -1), "\n"),
	}
}

// complaints gives the compiler's errors for code that follows both headers.
func (h headerCheck) complaints(t *testing.T, header, code string) string {
	t.Helper()
	cmd := exec.Command(h.compiler[0], append(slices.Clone(h.compiler[1:]), "-fsyntax-only", "-I", h.module, "-xc", "-")...)
	cmd.Stdin = strings.NewReader(fmt.Sprintf("#include <%s>\n%s\n%s\n", header, h.ours, code))
	if outcome := testkit.Run(t, cmd); outcome.Status != 0 {
		return fmt.Sprintf("status %d: %s", outcome.Status, outcome.Stderr)
	}
	return ""
}

func assertEqual(a, b string) string {
	return fmt.Sprintf("_Static_assert((int)(%s) == (int)(%s), %q);\n", a, b, a+" is not "+b)
}

// sameLayout asserts a struct's size, and the place and size of the fields given as "ours=theirs".
func sameLayout(name string, fields ...string) string {
	code := assertEqual("sizeof(ours_"+name+")", "sizeof("+name+")")
	for _, field := range fields {
		ours, theirs, _ := strings.Cut(field, "=")
		code += assertEqual("offsetof(ours_"+name+", "+ours+")", "offsetof("+name+", "+theirs+")") +
			assertEqual("sizeof(((ours_"+name+" *)0)->"+ours+")", "sizeof((("+name+" *)0)->"+theirs+")")
	}
	return code
}

func TestRuntimeHeaderMatchesTreeSittersAPI(t *testing.T) {
	t.Parallel()
	check := newHeaderCheck(t)
	code := check.prototypes + "\n" +
		sameLayout("TSNode", "context=context", "id=id", "tree=tree") +
		sameLayout("TSTreeCursor", "context=context", "id=id", "tree=tree") +
		sameLayout("TSQueryCapture", "node=node", "index=index") +
		sameLayout("TSQueryMatch", "pattern=pattern_index", "count=capture_count", "captures=captures") +
		sameLayout("TSQueryPredicateStep", "role=type", "id=value_id")
	for ours, theirs := range map[string]string{
		"TS_ABI": "TREE_SITTER_LANGUAGE_VERSION", "TS_SYMBOL_REGULAR": "TSSymbolTypeRegular",
		"TS_QUANTIFIER_ZERO": "TSQuantifierZero", "TS_QUANTIFIER_ONE": "TSQuantifierOne", "TS_QUANTIFIER_ONE_OR_MORE": "TSQuantifierOneOrMore",
		"TS_QUERY_NODE_TYPE": "TSQueryErrorNodeType", "TS_QUERY_FIELD": "TSQueryErrorField",
		"TS_QUERY_CAPTURE": "TSQueryErrorCapture", "TS_QUERY_STRUCTURE": "TSQueryErrorStructure",
		"TS_STEP_DONE": "TSQueryPredicateStepTypeDone", "TS_STEP_CAPTURE": "TSQueryPredicateStepTypeCapture",
	} {
		code += assertEqual(ours, theirs)
	}
	if complaints := check.complaints(t, "api.h", code); complaints != "" || check.prototypes == "" {
		t.Error("runtime.h has no prototypes, or differs from api.h: ", complaints)
	}
	for _, wrong := range []string{sameLayout("TSNode", "id=tree"), "uint64_t ts_node_end_byte(TSNode);"} {
		if check.complaints(t, "api.h", wrong) == "" {
			t.Errorf("the check passes %s", wrong)
		}
	}
}

func TestEveryGrammarHasTheLayoutOfRuntimeHeader(t *testing.T) {
	t.Parallel()
	check := newHeaderCheck(t)
	code := sameLayout("TSLanguage", "version=version", "serialize=external_scanner.serialize", "deserialize=external_scanner.deserialize") +
		assertEqual("TS_ERROR_KIND", "ts_builtin_sym_error") +
		// guarded_serialize in bridge.c lends a scanner four times this.
		assertEqual("TREE_SITTER_SERIALIZATION_BUFFER_SIZE", "1024")
	folders := []string{"."} // the runtime's own
	for _, language := range Languages() {
		function := runtime.FuncForPC(reflect.ValueOf(bindingOf(t, language)).Pointer()).Name()
		folders = append(folders, strings.TrimSuffix(strings.TrimPrefix(function, bindingModule+"/"), ".GetLanguage"))
	}
	for _, folder := range folders {
		if folder == "sql" {
			folder = "sql/tree_sitter"
		}
		code := code
		if folder == "protobuf" { // ABI 13
			code = strings.Replace(code, "sizeof(ours_TSLanguage)", "offsetof(ours_TSLanguage, primary_states)", 1)
		}
		if complaints := check.complaints(t, filepath.Join(folder, "parser.h"), code); complaints != "" {
			t.Errorf("%s: %s", folder, complaints)
		}
	}
}

// The oracle is the binding's own parser, which uses the original TSLanguage and the real headers.
func TestEveryGrammarParsesAsThroughTheBinding(t *testing.T) {
	for path, content := range fixtures(t) {
		language := ForPath(path)
		binding := bindingOf(t, language)()
		var kinds []sitter.KindInfo
		for kind := range treesitter.Symbol(binding.SymbolCount()) {
			kinds = append(kinds, sitter.KindInfo{Name: binding.SymbolName(kind), Named: binding.SymbolType(kind) == treesitter.SymbolTypeRegular})
		}
		if !slices.Equal(language.Grammar().Kinds, kinds) {
			t.Errorf("%s: the kinds of node differ", language.Name)
		}

		root, err := treesitter.ParseCtx(t.Context(), content, binding)
		testkit.Must(t, err)
		tree, err := language.Grammar().Parse(content, sitter.Request{Nodes: true})
		testkit.Must(t, err)
		if want := appendNodes(nil, root); !slices.Equal(tree.Nodes, want) {
			t.Errorf("%s: the trees differ, with %d nodes and %d", path, len(tree.Nodes), len(want))
		}
	}
}

func appendNodes(nodes sitter.Nodes, node *treesitter.Node) sitter.Nodes {
	at := len(nodes)
	nodes = append(nodes, sitter.Node{Start: node.StartByte(), End: node.EndByte(), Kind: sitter.Kind(node.Symbol()), Missing: node.IsMissing()})
	for i := range int(node.ChildCount()) {
		nodes = appendNodes(nodes, node.Child(i))
	}
	nodes[at].Next = uint32(len(nodes))
	return nodes
}
