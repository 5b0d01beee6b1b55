package syntax

import (
	"go/parser"
	gotoken "go/token"
)

// Declarations cuts a file into its top-level declarations, each with all that follows it up to the
// next, and gives their offsets. Any choice of them, joined, is parsed as it is in the whole file. It
// gives nil where that is not certain: for a file with a syntax error, and in most languages.
func (l *Language) Declarations(content []byte) (starts []int) {
	if l.declarations == nil {
		return nil
	}
	return l.declarations(content)
}

// goDeclarations asks Go's own parser, which is several times as fast as tree-sitter. A valid file is
// a package clause and declarations, each ended by a semicolon, and none changes how another is read
// (The Go Programming Language Specification, "Source file organization").
func goDeclarations(content []byte) []int {
	file, err := parser.ParseFile(gotoken.NewFileSet(), "", content, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	starts := make([]int, 1, 1+len(file.Decls))
	for _, declaration := range file.Decls {
		starts = append(starts, int(declaration.Pos()-file.FileStart))
	}
	return starts
}
