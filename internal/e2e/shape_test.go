package e2e

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"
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

const maxPackageLines, maxMethods = 3500, 40

// sizeFaults counts the files of every system together. A method with a twin for another counts once.
func sizeFaults(files []sourceFile) (faults []string) {
	lines, methods := map[string]int{}, map[string]map[string]bool{}
	for _, file := range files {
		folder := path.Dir(file.name)
		lines[folder] += file.positions.File(file.syntax.Pos()).LineCount()
		for _, declaration := range file.syntax.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv != nil {
				name, _, _ := strings.Cut(strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*"), "[")
				receiver := folder + "." + name
				if methods[receiver] == nil {
					methods[receiver] = map[string]bool{}
				}
				methods[receiver][function.Name.Name] = true
			}
		}
	}
	for folder, count := range lines {
		if count > maxPackageLines {
			faults = append(faults, fmt.Sprintf("%s has %d lines, over %d", folder, count, maxPackageLines))
		}
	}
	for receiver, names := range methods {
		if len(names) > maxMethods {
			faults = append(faults, fmt.Sprintf("%s has %d methods, over %d", receiver, len(names), maxMethods))
		}
	}
	slices.Sort(faults)
	return faults
}

func TestPackagesAndTypesStayWithinTheirSize(t *testing.T) {
	for _, fault := range sizeFaults(productFiles(t)) {
		t.Errorf("%s; split it by job", fault)
	}

	atLimits := "package p\n"
	for i := range maxMethods {
		atLimits += fmt.Sprintf("func (*T[K]) m%d() {}\n", i)
	}
	atLimits += strings.Repeat("\n", maxPackageLines-maxMethods-1)
	sample := []sourceFile{parseSource(t, "internal/text/a.go", atLimits), parseSource(t, "internal/text/b.go", "package p; func (T[V]) more() {}\n")}
	if at, over := sizeFaults(sample[:1]), sizeFaults(sample); len(at) != 0 || len(over) != 2 {
		t.Errorf("at the limits the sample gave %q, and just over them %q", at, over)
	}
}
