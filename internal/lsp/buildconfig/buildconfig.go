// Package buildconfig tells which code belongs to another build configuration. A language server
// analyses one configuration, and says nothing of the code that this leaves out.
package buildconfig

import (
	"bytes"
	"go/build"
	"io"
	"path"
	"slices"
	"strings"

	"paddock/internal/text"
)

// LeavesOut reports whether a file is no part of the default build. Only Go has such a rule ("go help
// buildconstraint", and "go help packages" for folders). root is the top of the file's project.
func LeavesOut(root, name string, content []byte) bool {
	if path.Ext(name) != ".go" {
		return false
	}
	folders := strings.Split(strings.TrimPrefix(name, root+"/"), "/")
	return !builds(build.Default, name, content) || slices.ContainsFunc(folders, func(folder string) bool {
		return folder == "testdata" || strings.HasPrefix(folder, "_") || strings.HasPrefix(folder, ".")
	})
}

// Constrained reports whether some build leaves a file out.
func Constrained(name string, content []byte) bool {
	return path.Ext(name) == ".go" && (bytes.Contains(content, []byte("//go:build ")) || !builds(build.Context{GOOS: "none", GOARCH: "none"}, name, content))
}

func builds(target build.Context, name string, content []byte) bool {
	target.CgoEnabled = false // as it is for gopls
	target.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	matches, err := target.MatchFile(".", path.Base(name))
	return (matches || err != nil) && !cgoImport().Match(content)
}

var (
	cgoImport     = text.LazyPattern(`\nimport "C"`)
	directive     = text.LazyPattern(`(?m)^[ \t]*#[ \t]*(if|endif)(?:ndef[ \t]+(\w+)\s+#[ \t]*define[ \t]+(\w+))?`)
	platformTest  = text.LazyPattern(`^(if|elif)\b.*\b(sys\.platform|sys\.version_info|os\.name)\b`)
	rustAttribute = text.LazyPattern(`#!?\[cfg\((?:[^t]|t[^e])`)
)

// Conditional keeps the offsets at which code stands under a condition that a server decides for
// itself, and so may have been skipped.
func Conditional(name string, content []byte, offsets []int) []int {
	var signs []string
	var under func(before []byte) bool
	switch strings.ToLower(path.Ext(name)) {
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".m", ".mm", ".cs", ".swift":
		signs, under = []string{"endif"}, underDirective
	case ".py", ".pyi":
		signs, under = []string{"sys.platform", "sys.version_info", "os.name"}, underPlatformTest
	case ".rs":
		signs, under = []string{"[cfg("}, rustAttribute().Match
	}
	if !slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(content, []byte(sign)) }) {
		return nil
	}
	const mostTested = 200 // each test reads all that comes before; the rest are kept
	var kept []int
	for i, offset := range offsets {
		if i >= mostTested || under(content[:offset]) {
			kept = append(kept, offset)
		}
	}
	return kept
}

// underDirective reports whether an #if is open at the end of the text, an include guard apart.
func underDirective(before []byte) bool {
	var open []bool
	for _, found := range directive().FindAllSubmatch(before, -1) {
		if string(found[1]) == "if" {
			open = append(open, found[2] == nil || !bytes.Equal(found[2], found[3]))
		} else if len(open) > 0 {
			open = open[:len(open)-1]
		}
	}
	return slices.Contains(open, true)
}

// underPlatformTest climbs from the last line through the blocks round it, and from an else to its if.
func underPlatformTest(before []byte) bool {
	lines := strings.Split(string(before), "\n")
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	deepest := indent(lines[len(lines)-1]) - 1
	for _, line := range slices.Backward(lines[:len(lines)-1]) {
		code := strings.TrimSpace(line)
		if code == "" || code[0] == '#' || indent(line) > deepest {
			continue
		}
		if platformTest().MatchString(code) {
			return true
		}
		deepest = indent(line)
		if !strings.HasPrefix(code, "else") && !strings.HasPrefix(code, "elif") {
			deepest--
		}
	}
	return false
}
