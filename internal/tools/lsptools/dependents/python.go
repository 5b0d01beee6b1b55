package dependents

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"paddock/internal/text"
)

// python takes any folder for a root of imports, as the search path is the server's secret.
type python struct{}

var (
	pythonImport = text.LazyPattern(`(?m)(?:^|[;:])[ \t]*(?:from[ \t]+([\w.\pL]+)(?:[ \t]|\\\r?\n)+)?import\b[ \t]*(\((?:#.*|[^)])*\)|(?:\\\r?\n|[^\n#;])*)`)
	hashComment  = text.LazyPattern(`#.*`)
	// pythonProse passes over type comments, and over other strings, whose closing quotes may start a line.
	pythonProse     = text.LazyPattern(`(?m)(^[ \t]*# type:.*)|^[ \t]*(?:#.*|r?"""(?s:.*?)""")|("""(?s:.*?)"""|'''(?s:.*?)''')`)
	typeComment     = []byte("# type: (")
	targets         = text.LazyPattern(`^(?:[\w\pL]+[ \t]*=[ \t]*)+`)
	globalStatement = text.LazyPattern(`global[ \t]+([\w\pL, ]+)(?:[#;\n]|$)`)
	// shapesOthers finds what lets a body declare something: an attribute, a global or a generator.
	shapesOthers = text.LazyPattern(`\b(?:self|cls)\.\w+\s*(?:[:,)\]][^\n]*)?=[^=]|\b(?:as|for) (?:self|cls)\.|\b(?:global|yield)\b`)
)

// bindings gives the items of an import statement's list, such as "a.b" and "c as d".
func bindings(list []byte) (items []string) {
	for item := range strings.SplitSeq(string(list), ",") {
		item = strings.Join(strings.Fields(strings.Trim(item, "(){}\\ \t\r\n")), " ")
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (python) parse(f *file, content []byte) *declarations {
	parsed, rest := outlined(f, content, pythonProse(), func(function []byte, nameAt int) body {
		start := outsideBrackets(function, nameAt, ':')
		if start < 0 {
			return body{}
		}
		if bytes.Contains(function[start:], typeComment) { // the signature goes on in the body
			return body{}
		}
		inferred := !bytes.Contains(function[:start], []byte("->")) && !bytes.HasPrefix(function[nameAt:], []byte("__init__"))
		return body{start: start, inferred: inferred, declares: shapesOthers().Match(function[start:])}
	})
	for i, one := range parsed.list {
		if one.member == "" {
			parsed.list[i].names = slices.Concat(one.names, targetsOf(one.surface), globalsOf(one.surface))
		}
	}
	rest = withoutComments(rest, pythonProse())
	parsed.list = append(parsed.list, pythonImports(rest)...)
	parsed.addRest(pythonImport().ReplaceAll(rest, nil))
	return parsed
}

// targetsOf gives a and b for "a = b = 1".
func targetsOf(assignment []byte) []string { return wordsOf(string(targets().Find(assignment))) }

func globalsOf(code []byte) (all []string) {
	for _, listed := range globalStatement().FindAllSubmatch(code, -1) {
		all = append(all, wordsOf(string(listed[1]))...)
	}
	return all
}

func pythonImports(code []byte) (all []declaration) {
	for _, statement := range pythonImport().FindAllSubmatch(code, -1) {
		for _, item := range bindings(hashComment().ReplaceAll(statement[2], nil)) {
			_, alias, renamed := strings.Cut(item, " as ")
			if !renamed {
				alias = item
			}
			all = append(all, declaration{names: wordsOf(alias), surface: []byte(string(statement[1]) + " " + item), isImport: true, statement: statement[0]})
		}
	}
	return all
}

// imports gives "a/b" for the module a.b, and a path from "/" for a relative one. The packages on
// the way count too, and so does each imported name, which may be a module.
func (python) imports(f *file) (keys []string) {
	for _, statement := range pythonImport().FindAllSubmatch(f.text, -1) {
		from := strings.TrimLeft(string(statement[1]), ".")
		base := ""
		if dots := len(statement[1]) - len(from); dots > 0 {
			base = path.Join("/"+f.name, strings.Repeat("../", dots))
			keys = append(keys, base)
		}
		for _, item := range bindings(hashComment().ReplaceAll(statement[2], nil)) {
			module, _, _ := strings.Cut(item, " ")
			key := base
			for part := range strings.FieldsFuncSeq(from+"."+module, func(r rune) bool { return r == '.' }) {
				key = path.Join(key, part)
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func (python) reach(f *file, _ names, _ *modules) reach {
	var r reach
	module := strings.TrimSuffix(f.name, path.Ext(f.name))
	if path.Base(module) == "__init__" {
		module = path.Dir(module)
		r.folder = module + "/**"
	}
	r.keys, r.literals = append(endings(module), path.Join("/", module)), []string{path.Base(module)}
	return r
}

// endings gives a/b/c, b/c and c.
func endings(name string) (all []string) {
	for more := true; more; {
		all = append(all, name)
		_, name, more = strings.Cut(name, "/")
	}
	return all
}

// sees keeps a dropped "import os" from concerning every file that has its own.
func (p python) sees(f, declaring *file, name string) bool {
	if !f.narrow || !declaring.unimported[name] || isBarrel(declaring.name) {
		return true
	}
	module := strings.TrimSuffix(path.Base(declaring.name), path.Ext(declaring.name))
	return names{"." + name: true}.usedIn(f.text) || slices.ContainsFunc(p.imports(f), func(key string) bool {
		return path.Base(path.Dir(key)) == module && (path.Base(key) == name || path.Base(key) == "*")
	})
}

func (python) forwards() bool { return true }
