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
	importOrExport = text.LazyPattern(`(?m)^[ \t]*((?:import|export)\s+(?:type\s+)?)((?:[\w$]+\s*,\s*)?(?:\{[^}]*\}|\*\s*as\s+[\w$]+)|[\w$]+\s+from\b)(?:\s*(?:from)?\s*["']([^"'\n]+)["'])?`)
	lineComment    = text.LazyPattern(`//.*|/\*(?s:.*?)\*/`)
	isModule       = text.LazyPattern(`(?m)^[ \t]*(?:import|export)\b|\brequire\(|\bexports\b`)
	augments       = text.LazyPattern(`\bdeclare\s+(?:global|module)\b|\bexport\s+as\s+namespace\b`)
	returnType     = text.LazyPattern(`\)\s*:\s*(?:[\w.<>\[\]]+\s*[|,]\s*)*[\w.<>\[\]]*[\w>\]]\s*(?:=>\s*)?$`)
	offers         = text.LazyPattern(`(?m)^[ \t]*(?:export|declare)\b|\bexports\b`)
	exportKeyword  = text.LazyPattern(`\bexports?\b`)
	// typeGoesOn finds the end of a head after which a brace opens a type.
	typeGoesOn    = text.LazyPattern(`(?:[:|&?]|\b(?:is|extends|keyof|readonly))\s*$`)
	setsAttribute = text.LazyPattern(`this\.#?[\w$]+\s*=[^=]`)
	// declares finds a whole declaration, which the b of "export const a = 1, b = 2" is not.
	declares = text.LazyPattern(`(?m)^[ \t]*(?:(?:async|abstract|declare)\s+)*(?:const|let|var|function|class|interface|type|enum|namespace)\b`)
	// merges finds what adds to a global type of the same name, whose users need not spell it.
	merges         = text.LazyPattern(`(?m)^(?:declare\s+)?(?:interface|namespace)\b`)
	commentType    = text.LazyPattern(`@(?:typedef|callback)\b`)
	topLevelModule = text.LazyPattern(`(?m)^(?:import|export)\b`)
	defaultExport  = text.LazyPattern(`\bexport\s+default\b`)
)

// Each of these starts with a literal, which makes it many times faster to seek than their alternation.
var (
	namespaceImport = text.LazyPattern(`\*\s*as\s+([\w$]+)\s+$`)
	requireCall     = text.LazyPattern(`require\s*\(`)
	importCall      = text.LazyPattern(`import\s*\(`)
	starExport      = text.LazyPattern(`\*\s*from\s*["']`)
)

// isScript reports whether a file's declarations are global. In TypeScript an indented export is a namespace's.
func isScript(name string, content []byte) bool {
	switch path.Ext(name) {
	case ".json":
		return false
	case ".ts", ".tsx":
		return !topLevelModule().Match(content) && (declares().Match(content) || bytes.Contains(content, []byte("<reference")) || augments().Match(content))
	}
	return len(content) > 0 && !isModule().Match(content)
}

// isGlobal reports whether a file may concern those that do not import it.
func isGlobal(name string, content []byte) bool {
	mayAugment := bytes.Contains(content, []byte("declare")) || bytes.Contains(content, []byte("namespace"))
	return isScript(name, content) || mayAugment && augments().Match(content)
}

func loadsModule(content []byte) bool {
	return requireCall().Match(content) || importCall().Match(content)
}

var annotatedName = text.LazyPattern(`^[#\w$]+[?!]?\s*:`)

// initializer finds the value of a variable or field that declares its type, unless it narrows a union.
func initializer(code []byte, nameAt int) body {
	if !annotatedName().Match(code[nameAt:]) {
		return body{}
	}
	for at := outsideBrackets(code, nameAt, '='); at > 0; at = outsideBrackets(code, at+1, '=') {
		head := code[nameAt:at]
		if bytes.ContainsRune(head, '|') {
			break
		}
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
	if start > 0 && returnType().Match(function[:start]) && !typeGoesOn().Match(function[:start]) {
		return body{start: start}
	}
	for start > 0 {
		end := outsideBrackets(function, start+1, '}')
		if end < 0 { // a bracket in a string
			break
		}
		if len(bytes.Trim(function[end+1:], "; \t\r\n")) == 0 {
			head := bytes.TrimSpace(function[:start])
			if typeGoesOn().Match(head) || bytes.HasSuffix(head, []byte("=>")) && outsideBrackets(head, nameAt, '=') > outsideBrackets(head, nameAt, ':') && outsideBrackets(head, nameAt, ':') > 0 {
				break // the return type of a function with no body
			}
			return body{start: start, inferred: !bytes.HasPrefix(function[nameAt:], []byte("constructor"))}
		}
		start = outsideBrackets(function, end+1, '{')
	}
	return body{}
}

func (ecmaScript) parse(f *file, content []byte) *declarations {
	if path.Ext(f.name) == ".json" {
		return &declarations{opaque: true}
	}
	comments, isJavaScript := slashComment(), strings.Contains(path.Ext(f.name), "js")
	if isJavaScript { // it has its types in comments
		comments = nil
	}
	parsed, rest := outlined(f, content, comments, func(function []byte, nameAt int) body {
		b := scriptBody(function, nameAt)
		b.declares = (isJavaScript || bytes.HasPrefix(function[nameAt:], []byte("constructor"))) && setsAttribute().Match(function)
		return b
	})
	script := isScript(f.name, content)
	if script {
		parsed.header = "script"
	}
	// What a module does not export, such as all of a test, is its own affair.
	closed := f.narrow && !script && !strings.Contains(f.name, ".d.")
	own, exports := names{}, exportKeyword().Match(content)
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
		one.private, className = closed && !offers().Match(one.surface) && (!exports || declares().Match(one.surface)), one.names
		if defaultExport().Match(one.surface) || augments().Match(one.surface) || script && merges().Match(one.surface) || isJavaScript && commentType().Match(one.surface) {
			one.names, one.private = nil, false
		}
		one.addTo(own)
		class = *one
	}
	for _, statement := range importOrExport().FindAllSubmatch(rest, -1) {
		list := bytes.TrimSuffix(lineComment().ReplaceAll(statement[2], nil), []byte("from"))
		for _, item := range bindings(list) {
			bound, brought := wordsOf(item), bytes.HasPrefix(statement[1], []byte("import"))
			parsed.list = append(parsed.list, declaration{
				names: bound[max(len(bound)-1, 0):], surface: []byte(string(statement[1]) + " " + item + " " + string(statement[3])), isImport: brought, private: brought,
				statement: statement[0],
			})
		}
	}
	rest = withoutComments(importOrExport().ReplaceAll(rest, nil), comments)
	if !closed || offers().Match(rest) || isJavaScript && commentType().Match(rest) {
		parsed.addRest(rest)
		return parsed
	}
	// Loose statements can narrow a variable, or give a function properties.
	loose := declaration{surface: rest, private: true}
	for _, word := range words(rest) {
		if own[string(word)] {
			loose.names = append(loose.names, string(word))
			delete(own, string(word))
		}
	}
	if exports && len(loose.names) > 0 {
		parsed.list = append(parsed.list, loose)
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
	const longestLead = 100
	keys := []string{anyFile}
	f.whole = map[string][]string{}
	for _, at := range specifier().FindAllSubmatchIndex(f.text, -1) {
		some := keysOf(f.name, string(f.text[at[2]:at[3]]))
		keys = append(keys, some...)
		var held []string
		if loadsModule(f.text[at[0]:at[2]]) {
			held = []string{everything}
		} else if namespace := namespaceImport().FindSubmatch(f.text[max(at[0]-longestLead, 0):at[0]]); namespace != nil {
			held = wordsOf(string(namespace[1]))
		}
		for _, key := range some {
			f.whole[key] = append(f.whole[key], held...)
		}
	}
	return keys
}

func keysOf(importer, specifier string) []string {
	module := withoutExtension(specifier)
	if strings.HasPrefix(module, ".") {
		return []string{path.Join("/", path.Dir(importer), module)}
	}
	keys := []string{strings.TrimLeft(path.Base(module), "@#~$")}
	for ; module != "." && module != "/"; module = path.Dir(module) {
		keys = append(keys, "package "+module)
	}
	return keys
}

func (ecmaScript) reach(f *file, news names, m *modules) reach {
	var r reach
	if isGlobal(f.name, f.text) || isGlobal(f.name, f.before) || f.text == nil && strings.HasSuffix(f.name, ".d.ts") {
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
