package e2e

import (
	"go/ast"
	"go/token"
	"testing"
)

// assigningHeaders finds the if and switch statements whose header changes a variable declared
// elsewhere, where a reader expects only a test.
func assigningHeaders(file sourceFile) (found []ast.Node) {
	for node := range ast.Preorder(file.syntax) {
		var header ast.Stmt
		switch node := node.(type) {
		case *ast.IfStmt:
			header = node.Init
		case *ast.SwitchStmt:
			header = node.Init
		}
		if assignment, ok := header.(*ast.AssignStmt); header != nil && (!ok || assignment.Tok != token.DEFINE) {
			found = append(found, node)
		}
	}
	return found
}

func TestHeadersOnlyTestOrDeclare(t *testing.T) {
	for _, file := range productFiles(t) {
		for _, node := range assigningHeaders(file) {
			t.Errorf("%s: the header assigns; do that on a line of its own", file.positions.Position(node.Pos()))
		}
	}
	sample := parseSource(t, "internal/text/a.go", "package p; func f() { if a = 1; a > 0 {}; if b := 1; b > 0 {}; switch a++; {} }")
	if got := len(assigningHeaders(sample)); got != 2 {
		t.Errorf("found %d of the sample's 2", got)
	}
}
