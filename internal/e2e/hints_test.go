package e2e

import (
	"go/ast"
	"go/token"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"paddock/internal/config"
	"paddock/internal/testkit"
)

// vocabulary is what a hint may name.
type vocabulary struct {
	// arguments has each tool's arguments and their members, with the values of those that are enums.
	arguments map[string]map[string][]string
	// others are config keys, enums' values and flags.
	others map[string]bool
}

func readVocabulary(t *testing.T) vocabulary {
	v := vocabulary{arguments: map[string]map[string][]string{}, others: map[string]bool{}}
	var members func(tool string, schema *wireSchema)
	members = func(tool string, schema *wireSchema) {
		if schema.Items != nil {
			members(tool, schema.Items)
		}
		for name, member := range schema.Properties {
			v.arguments[tool][name] = member.Enum
			for _, value := range member.Enum {
				v.others[value] = true
			}
			members(tool, member)
		}
	}
	for _, tool := range listedTools(t, testkit.Serve(t, t.TempDir(), withEverything(t)...)) {
		v.arguments[tool.Name] = map[string][]string{}
		members(tool.Name, tool.InputSchema)
	}
	var keys func(of reflect.Type)
	keys = func(of reflect.Type) {
		switch of.Kind() {
		case reflect.Map, reflect.Slice, reflect.Pointer:
			keys(of.Elem())
		case reflect.Struct:
			for field := range of.Fields() {
				if key := field.Tag.Get("toml"); key != "" || field.Anonymous {
					v.others[key] = true
					keys(field.Type)
				}
			}
		default:
		}
	}
	keys(reflect.TypeFor[config.Config]())
	for _, flag := range submatches(`(?m)^  (--[a-z-]+)`, succeeds(t, "help")) {
		v.others[flag] = true
	}
	return v
}

var (
	// quotedInHints matches code of other programs, paths, and the node types of a grammar.
	quotedInHints = regexp.MustCompile("`[^`]*`|\\S*[/@]\\S*|\\w+\\.\\w\\S*|\\w*expression\\w*")
	assignment    = regexp.MustCompile(`(?:^|[ (\[])([a-z_]+)=([a-z_]*)`)
	snakeCase     = regexp.MustCompile(`\b[a-z]+(?:_[a-z]+)+\b`)
	operatorsFlag = regexp.MustCompile(`(?:operator|Paddock|user)[^;]*? (--[a-z-]+)`)
)

// foreignNames look like arguments, and are other programs' words.
var foreignNames = []string{"node_modules", "shift_jis"}

// unknownIn lists what a hint names that is neither an argument of one of the tools, nor of a tool that
// the hint itself names, nor anything else of Paddock's.
func (v vocabulary) unknownIn(hint string, tools []string) (unknown []string) {
	hint = quotedInHints.ReplaceAllString(hint, " ")
	for tool := range v.arguments {
		if regexp.MustCompile(`\b` + tool + `\b`).MatchString(hint) {
			tools = append(slices.Clip(tools), tool)
		}
	}
	takes := func(name, value string) bool {
		return slices.ContainsFunc(tools, func(tool string) bool {
			enum, has := v.arguments[tool][name]
			return has && (value == "" || enum == nil || slices.Contains(enum, value))
		})
	}
	for _, match := range assignment.FindAllStringSubmatch(hint, -1) {
		if !takes(match[1], match[2]) {
			unknown = append(unknown, match[1]+"="+match[2])
		}
	}
	for _, word := range snakeCase.FindAllString(assignment.ReplaceAllString(hint, " "), -1) {
		if v.arguments[word] == nil && !takes(word, "") && !v.others[word] && !slices.Contains(foreignNames, word) {
			unknown = append(unknown, word)
		}
	}
	for _, match := range operatorsFlag.FindAllStringSubmatch(hint, -1) {
		if !v.others[match[1]] {
			unknown = append(unknown, match[1])
		}
	}
	return unknown
}

// adviceIn gives the string literals that a file passes as a hint or a closing line.
func adviceIn(file *ast.File) (advice []string) {
	collect := func(node ast.Node) {
		ast.Inspect(node, func(node ast.Node) bool {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				value, _ := strconv.Unquote(literal.Value) // the parser has checked it
				advice = append(advice, value)
			}
			return true
		})
	}
	named := func(expr ast.Expr, names ...string) bool {
		if selector, ok := expr.(*ast.SelectorExpr); ok {
			expr = selector.Sel
		}
		ident, ok := expr.(*ast.Ident)
		return ok && slices.Contains(names, ident.Name)
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			if named(node.Fun, "WithHint", "Note") && len(node.Args) > 0 {
				collect(node.Args[0])
			}
		case *ast.AssignStmt:
			if named(node.Lhs[0], "Cut", "Hint", "hint") {
				collect(node.Rhs[0])
			}
		}
		return true
	})
	return advice
}

func TestHintsNameWhatExists(t *testing.T) {
	t.Parallel()
	v := readVocabulary(t)
	if got := v.unknownIn("pass max_size=3 or mode=fuzzy, use fs_cat or start_line; the operator can pass --yolo", []string{"search"}); len(got) != 5 {
		t.Errorf("of five wrong names, the check finds %q", got)
	}

	// The source does not say which tool gives a hint, so there any tool's argument passes.
	var all []string
	for tool := range v.arguments {
		all = append(all, tool)
	}
	hints := 0
	for _, file := range productFiles(t) {
		for _, hint := range adviceIn(file.syntax) {
			hints++
			if unknown := v.unknownIn(hint, all); len(unknown) > 0 {
				t.Errorf("%s: %q names %q", file.name, hint, unknown)
			}
		}
	}

	// The scenarios do.
	paths, err := filepath.Glob(filepath.Join(testkit.RepoRoot(t), "testdata", "scenarios", "*", "*.txtar"))
	testkit.Must(t, err)
	replies := 0
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		testkit.Must(t, err)
		script := archive.Files[slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == "script" })]
		for _, step := range parseScript(string(script.Data)) {
			for _, tool := range submatches(`^call (\w+)`, step.source) {
				for _, hint := range submatches(`(?m)^(?:! hint: |\| \[cut: |\| \[\w+: cut: )(.*)`, step.output) {
					replies++
					// A name that the call itself spelt is the workspace's, or the mistake being shown.
					unknown := slices.DeleteFunc(v.unknownIn(hint, append(toolsOfScript(v, step.source), tool)), func(name string) bool {
						return slices.ContainsFunc(archive.Files, func(f txtar.File) bool {
							return f.Name != "script" && strings.Contains(f.Name+string(f.Data), name)
						})
					})
					if len(unknown) > 0 {
						t.Errorf("%s: %s answers %q, and takes no %q", filepath.Base(path), tool, hint, unknown)
					}
				}
			}
		}
	}
	if hints < 100 || replies < 100 {
		t.Errorf("only %d hints in the source and %d in replies were found", hints, replies)
	}
}

// toolsOfScript gives the tools that a call of sh names as commands.
func toolsOfScript(v vocabulary, call string) []string {
	if !strings.HasPrefix(call, "call sh ") {
		return nil
	}
	return slices.DeleteFunc(submatches(`(\w+)`, call), func(word string) bool { return v.arguments[word] == nil })
}
