package review

import (
	"bytes"
	"cmp"
	"go/parser"
	"go/token"
	"path"
	"strings"

	"paddock/internal/syntax"
)

// goHeader is a Go file's package clause and imports. They say exactly which packages the file can
// name, which in a large program rules out most other symbols with the same name.
type goHeader struct {
	name string
	// imports maps an import path to its alias, or to "" if it has none.
	imports map[string]string
}

func readGoHeader(content []byte) goHeader {
	parsed, _ := parser.ParseFile(token.NewFileSet(), "", content, parser.ImportsOnly) // a broken header gives what was read of it
	header := goHeader{name: parsed.Name.Name, imports: map[string]string{}}
	for _, spec := range parsed.Imports {
		alias := ""
		if spec.Name != nil {
			alias = spec.Name.Name
		}
		header.imports[strings.Trim(spec.Path.Value, "\"`")] = alias
	}
	return header
}

// goPackage is how other files know a package.
type goPackage struct {
	name string
	// path is its import path. Without a go.mod only the end of that is known, from the "/" on.
	path string
}

// qualifierFor gives the name by which the file refers to a package, or "" if it does not import it.
func (h goHeader) qualifierFor(p goPackage) (qualifier string) {
	for imported, alias := range h.imports {
		if imported == p.path || strings.HasPrefix(p.path, "/") && strings.HasSuffix("/"+imported, p.path) {
			qualifier = max(qualifier, cmp.Or(alias, p.name)) // the same one whatever the map's order
		}
	}
	return qualifier
}

// namesPackage reports whether a word is the name of one of the file's imports.
func (h goHeader) namesPackage(word string) bool {
	for imported, alias := range h.imports {
		if cmp.Or(alias, path.Base(imported)) == word {
			return true
		}
	}
	return false
}

// rebinds reports whether a Go file may use the name of one of its imports for a variable too. A
// package's name is always followed by a dot, outside its import and comments.
func (p *parsedFile) rebinds(name string) bool {
	rebound, known := p.rebound[name]
	if known {
		return rebound
	}
	for at := syntax.IndexWord(p.content, name, 0); at >= 0 && !rebound; at = syntax.IndexWord(p.content, name, at+1) {
		before, after := lineBefore(p.content, at), p.content[at+len(name):]
		inString := bytes.Count(before, []byte(`"`))%2 == 1
		rebound = !inString && !bytes.Contains(before, []byte("//")) && !bytes.HasSuffix(before, []byte(".")) &&
			!bytes.HasPrefix(after, []byte(".")) && !bytes.HasPrefix(after, []byte(` "`))
	}
	p.rebound[name] = rebound
	return rebound
}

// goModules maps each folder that holds a go.mod to its module's path.
type goModules map[string]string

func (m goModules) add(folder string, goMod []byte) {
	for line := range bytes.Lines(goMod) {
		if words := strings.Fields(string(line)); len(words) > 1 && words[0] == "module" {
			m[folder] = strings.Trim(words[1], `"`)
			if m[folder] == "std" {
				m[folder] = "."
			}
			return
		}
	}
}

func (m goModules) packageIn(folder, name string) goPackage {
	for top, rest := folder, ""; ; top, rest = path.Dir(top), path.Join(path.Base(top), rest) {
		switch {
		case m[top] != "":
			return goPackage{name, path.Join(m[top], rest)}
		case folder == ".":
			return goPackage{name, "/" + name}
		case top == path.Dir(top):
			return goPackage{name, "/" + path.Base(folder)}
		}
	}
}
