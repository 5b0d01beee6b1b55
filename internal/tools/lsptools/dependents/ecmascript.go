package dependents

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"paddock/internal/text"
)

// ecmaScript serves JavaScript and TypeScript. A relative import is resolved. Any other is taken to
// mean each file with its last part for a name, and all the files of a package or an alias of that name.
type ecmaScript struct{}

var (
	specifier      = text.LazyPattern(`(?:\b(?:from|import|require|module)\s*\(?|<reference\s+path=)\s*["'` + "`" + `]([^"'` + "`" + `\n]+)`)
	importOrExport = text.LazyPattern(`(?m)^[ \t]*(import|export)\s+(?:type\s+)?((?:[\w$]+\s*,\s*)?(?:\{[^}]*\}|\*\s*as\s+[\w$]+)|[\w$]+\s+from\b)(?:\s*(?:from)?\s*["']([^"'\n]+)["'])?`)
	lineComment    = text.LazyPattern(`//.*|/\*(?s:.*?)\*/`)
	isModule       = text.LazyPattern(`(?m)^[ \t]*(?:import|export)\b|\brequire\(|\bexports\b`)
	augments       = text.LazyPattern(`\bdeclare\s+(?:global|module)\b|\bexport\s+as\s+namespace\b`)
	returnType     = text.LazyPattern(`\)\s*:\s*(?:[\w.<>\[\]]+\s*[|,]\s*)*[\w.<>\[\]]*[\w>\]]\s*(?:=>\s*)?$`)
	offers         = text.LazyPattern(`(?m)^[ \t]*(?:export|declare)\b|\bexports\b`)
	defaultExport  = text.LazyPattern(`\bexport\s+default\b`)
)

// Each of these starts with a literal, which makes it many times faster to seek than their alternation.
var (
	namespaceImport = text.LazyPattern(`\*\s*as\s`)
	requireCall     = text.LazyPattern(`require\s*\(`)
	importCall      = text.LazyPattern(`import\s*\(`)
	starExport      = text.LazyPattern(`\*\s*from\s*["']`)
)

// takesWholeModule reports whether a file may hold a module as one value.
func takesWholeModule(content []byte) bool {
	return namespaceImport().Match(content) || loadsModule(content)
}

func loadsModule(content []byte) bool {
	return requireCall().Match(content) || importCall().Match(content)
}

var annotatedName = text.LazyPattern(`^[#\w$]+[?!]?\s*:`)

// initializer finds the value of a variable or field that declares its type.
func initializer(code []byte, nameAt int) body {
	if !annotatedName().Match(code[nameAt:]) {
		return body{}
	}
	for at := outsideBrackets(code, nameAt, '='); at > 0; at = outsideBrackets(code, at+1, '=') {
		head := code[nameAt:at]
		if !bytes.HasPrefix(code[at:], []byte("=>")) && bytes.Count(head, []byte("<")) == bytes.Count(head, []byte(">"))-bytes.Count(head, []byte("=>")) {
			return body{start: at}
		}
	}
	return body{}
}

// scriptBody tells a function's body from the braces of its types.
func scriptBody(function []byte, nameAt int) body {
	if value := initializer(function, nameAt); value.start > 0 {
		return value
	}
	start := outsideBrackets(function, nameAt, '{')
	if start > 0 && returnType().Match(function[:start]) {
		return body{start: start}
	}
	for start > 0 {
		end := outsideBrackets(function, start+1, '}')
		if end < 0 { // a bracket in a string
			break
		}
		if len(bytes.Trim(function[end+1:], "; \t\r\n")) == 0 {
			if head := bytes.TrimSpace(function[:start]); bytes.HasSuffix(head, []byte(":")) {
				break // an overload's return type
			}
			return body{start: start, inferred: true}
		}
		start = outsideBrackets(function, end+1, '{')
	}
	return body{}
}

func (ecmaScript) parse(f *file, content []byte) *declarations {
	comments := slashComment()
	if strings.Contains(path.Ext(f.name), "js") { // JavaScript has its types in comments
		comments = nil
	}
	parsed, rest := outlined(f, content, comments, scriptBody)
	// What a module does not export, such as all of a test, is its own affair.
	closed := f.narrow && isModule().Match(content) && !strings.Contains(f.name, ".d.")
	var class declaration
	var className []string
	for i := range parsed.list {
		one := &parsed.list[i]
		if one.member != "" {
			if slices.Equal(one.names, className) {
				one.names, one.private = class.names, class.private
			}
			continue
		}
		one.private, className = closed && !offers().Match(one.surface), one.names
		if defaultExport().Match(one.surface) || augments().Match(one.surface) {
			one.names = nil
		}
		class = *one
	}
	for _, statement := range importOrExport().FindAllSubmatch(rest, -1) {
		list := bytes.TrimSuffix(lineComment().ReplaceAll(statement[2], nil), []byte("from"))
		for _, item := range bindings(list) {
			bound, brought := wordsOf(item), string(statement[1]) == "import"
			parsed.list = append(parsed.list, declaration{
				names: bound[max(len(bound)-1, 0):], surface: []byte(string(statement[1]) + " " + item + " " + string(statement[3])), isImport: brought, private: brought,
				statement: statement[0],
			})
		}
	}
	rest = withoutComments(importOrExport().ReplaceAll(rest, nil), comments)
	if !closed || offers().Match(rest) {
		parsed.addRest(rest)
	}
	return parsed
}

// withoutExtension names a module however it is spelt: ./a.js may mean a.ts, a.tsx or a.d.ts.
func withoutExtension(name string) string {
	if dialectOf(name) == (ecmaScript{}) {
		return strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), ".d")
	}
	return name
}

func (ecmaScript) imports(f *file) []string {
	keys := []string{anyFile}
	for _, found := range specifier().FindAllSubmatch(f.text, -1) {
		module := withoutExtension(string(found[1]))
		if strings.HasPrefix(module, ".") {
			keys = append(keys, path.Join("/", path.Dir(f.name), module))
			continue
		}
		keys = append(keys, strings.TrimLeft(path.Base(module), "@#~$"))
		for ; module != "." && module != "/"; module = path.Dir(module) {
			keys = append(keys, "package "+module)
		}
	}
	return keys
}

func (ecmaScript) reach(f *file, news names, m *modules) reach {
	var r reach
	mayAugment := bytes.Contains(f.text, []byte("declare")) || bytes.Contains(f.text, []byte("namespace"))
	if f.text != nil && !isModule().Match(f.text) || mayAugment && augments().Match(f.text) || f.text == nil && strings.HasSuffix(f.name, ".d.ts") {
		r = global{}.reach(f, news, m)
	}
	spellings := []string{withoutExtension(f.name)}
	if path.Base(spellings[0]) == "index" {
		spellings = append(spellings, path.Dir(f.name))
		if r.folder == "" {
			r.folder = path.Dir(f.name) + "/**"
		}
	}
	for _, module := range spellings {
		r.keys = append(r.keys, path.Join("/", module), path.Base(module))
		r.literals = append(r.literals, path.Base(module))
	}
	for _, name := range m.packageNames(f.name) {
		r.keys, r.literals = append(r.keys, "package "+name), append(r.literals, name)
	}
	r.literals = slices.DeleteFunc(r.literals, func(literal string) bool { return literal == "." })
	return r
}

func (ecmaScript) sees(_, _ *file, _ string) bool { return true }
func (ecmaScript) forwards() bool                 { return true }
