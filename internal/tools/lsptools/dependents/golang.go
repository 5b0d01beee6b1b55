package dependents

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"

	"paddock/internal/text"
)

// golang reads Go with its own parser. A file sees the other files of its folder, and the exported
// names of the packages that it imports.
type golang struct{}

// packageItself is the news that a package may be gone. Every Go file mentions the word, so even an
// importer that uses none of its names is found.
const packageItself = "package"

var buildLine = text.LazyPattern(`(?m)^//go:build .*`)

func (golang) parse(_ *file, content []byte) *declarations {
	tree, err := parser.ParseFile(token.NewFileSet(), "", content, parser.SkipObjectResolution)
	if err != nil {
		return &declarations{opaque: true, broken: true}
	}
	between := func(start, end token.Pos) []byte { return content[start-tree.FileStart : end-tree.FileStart] }
	parsed := &declarations{header: tree.Name.Name + string(buildLine().Find(between(tree.FileStart, tree.Package)))}
	add := func(start, end token.Pos, declared ...*ast.Ident) {
		one := declaration{surface: withoutComments(between(start, end), slashComment())}
		for _, name := range declared {
			one.names = append(one.names, name.Name)
		}
		parsed.list = append(parsed.list, one)
	}
	for _, decl := range tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			add(decl.Pos(), decl.Type.End(), ownerOf(decl))
			if decl.Recv != nil {
				parsed.list[len(parsed.list)-1].member = ownerOf(decl).Name + "." + decl.Name.Name
			}
		case *ast.GenDecl:
			var constants []*ast.Ident
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.ImportSpec:
					one := declaration{surface: between(spec.Pos(), spec.End()), isImport: true, private: true}
					if spec.Name == nil || spec.Name.Name != "." {
						one.names = wordsOf(string(one.surface)) // a package's name is nearly always a word of its path
					}
					parsed.list = append(parsed.list, one)
				case *ast.TypeSpec:
					declared := []*ast.Ident{spec.Name}
					if aliased, ok := spec.Type.(*ast.Ident); ok && spec.Assign.IsValid() && hasMethods(tree, spec.Name.Name) {
						declared = append(declared, aliased)
					}
					add(spec.Pos(), spec.End(), declared...)
					fields, isStruct := spec.Type.(*ast.StructType)
					parsed.list[len(parsed.list)-1].isBare = isStruct && !slices.ContainsFunc(fields.Fields.List, func(field *ast.Field) bool { return field.Names == nil })
				case *ast.ValueSpec:
					if decl.Tok == token.CONST {
						constants = append(constants, spec.Names...)
					} else {
						add(spec.Pos(), spec.End(), spec.Names...)
					}
				}
			}
			if len(constants) > 0 { // one declaration, as each may repeat the one above
				add(decl.Pos(), decl.End(), constants...)
			}
		}
	}
	return parsed
}

// hasMethods reports whether a file declares methods under a name. Those of an alias are its type's.
func hasMethods(tree *ast.File, name string) bool {
	return slices.ContainsFunc(tree.Decls, func(decl ast.Decl) bool {
		function, ok := decl.(*ast.FuncDecl)
		return ok && ownerOf(function).Name == name
	})
}

// ownerOf gives a function's name, or for a method its type's: whoever has the type has the method,
// and may rely on it without naming it.
func ownerOf(function *ast.FuncDecl) *ast.Ident {
	owner := function.Name
	if function.Recv != nil && len(function.Recv.List) > 0 {
		for node := range ast.Preorder(function.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name
			}
		}
	}
	return owner
}

func (golang) imports(f *file) []string {
	keys := []string{"folder " + path.Dir(f.name)}
	tree, _ := parser.ParseFile(token.NewFileSet(), "", string(f.text), parser.ImportsOnly) // a broken header gives what was read of it
	if tree.Name != nil {
		f.goPackage = tree.Name.Name
	}
	for _, spec := range tree.Imports {
		if spec.Name != nil {
			f.goAliases = append(f.goAliases, spec.Name.Name)
		}
		keys = append(keys, strings.Trim(spec.Path.Value, "\"`"))
	}
	return keys
}

func (golang) reach(f *file, news names, m *modules) reach {
	folder := path.Dir(f.name)
	r := reach{keys: []string{"folder " + folder}, folder: folder}
	exported := news[everything] || news[packageItself]
	for name := range news {
		exported = exported || token.IsExported(name)
	}
	if exported && !isGoTest(f) {
		if imported := m.goImportPath(folder); imported != "" {
			r.keys, r.literals = append(r.keys, imported), []string{imported + `"`}
		}
	}
	return r
}

func (golang) sees(f, declaring *file, name string) bool {
	if path.Dir(f.name) == path.Dir(declaring.name) {
		return isGoTest(f) || !isGoTest(declaring)
	}
	if name == everything || name == packageItself {
		return true
	}
	// Another package's name is qualified, which tells text.Title from every other Title.
	return token.IsExported(name) && slices.ContainsFunc(append([]string{declaring.goPackage}, f.goAliases...), func(qualifier string) bool {
		return qualifier == "." || slices.ContainsFunc([]string{name, "\n", "\r"}, func(next string) bool { return bytes.Contains(f.text, []byte(qualifier+"."+next)) })
	})
}

func (golang) forwards() bool { return false }

func isGoTest(f *file) bool { return strings.HasSuffix(f.name, "_test.go") }
