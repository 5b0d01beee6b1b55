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
	specifier        = text.LazyPattern(`(?:\b(?:from|import|require|module)\s*\(?|<reference\s+path=)\s*["'` + "`" + `]([^"'` + "`" + `\n]+)`)
	importOrExport   = text.LazyPattern(`(?m)^[ \t]*(import|export)\s+(?:type\s+)?((?:[\w$]+\s*,\s*)?(?:\{[^}]*\}|\*\s*as\s+[\w$]+)|[\w$]+\s+from\b)(?:\s*(?:from)?\s*["']([^"'\n]+)["'])?`)
	lineComment      = text.LazyPattern(`//.*|/\*(?s:.*?)\*/`)
	takesWholeModule = text.LazyPattern(`\*\s*as\s|\b(?:require|import)\s*\(`)
	isModule         = text.LazyPattern(`(?m)^[ \t]*(?:import|export)\b|\brequire\(|\bexports\b`)
	augments         = text.LazyPattern(`\bdeclare\s+(?:global|module)\b|\bexport\s+as\s+namespace\b`)
	returnType       = text.LazyPattern(`\)\s*:\s*(?:[\w.<>\[\]]+\s*[|,]\s*)*[\w.<>\[\]]*[\w>\]]\s*(?:=>\s*)?$`)
	offers           = text.LazyPattern(`(?m)^[ \t]*(?:export|declare)\b|\bexports\b`)
	defaultExport    = text.LazyPattern(`\bexport\s+default\b`)
)

// scriptBody tells a function's body from the braces of its types.
func scriptBody(function []byte, nameAt int) body {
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
	closed := f.shallow && isModule().Match(content) && !strings.Contains(f.name, ".d.")
	for i, one := range parsed.list {
		if one.member != "" {
			continue
		}
		parsed.list[i].private = closed && !offers().Match(one.surface)
		if defaultExport().Match(one.surface) || augments().Match(one.surface) {
			parsed.list[i].names = nil
		}
	}
	for _, statement := range importOrExport().FindAllSubmatch(rest, -1) {
		list := bytes.TrimSuffix(lineComment().ReplaceAll(statement[2], nil), []byte("from"))
		for _, item := range bindings(list) {
			bound, brought := wordsOf(item), string(statement[1]) == "import"
			parsed.list = append(parsed.list, declaration{
				names: bound[max(len(bound)-1, 0):], surface: []byte(string(statement[1]) + " " + item + " " + string(statement[3])), isImport: brought, private: brought,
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
	if f.text != nil && !isModule().Match(f.text) || augments().Match(f.text) || f.text == nil && strings.HasSuffix(f.name, ".d.ts") {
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
