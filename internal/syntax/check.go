package syntax

import (
	"bytes"
	"fmt"

	"paddock/internal/syntax/sitter"
	"paddock/internal/text"
)

const maxProblems = 1000

// Problem is a syntax error. A grammar may not know a language's newest forms, so one is a reason
// to warn and never to refuse.
type Problem struct {
	Offset int
	// Message reads as `missing ")"` or `cannot parse "else {"`.
	Message string
}

// Problems lists a tree's syntax errors in source order.
func (l *Language) Problems(tree *sitter.Tree, content []byte) []Problem {
	if !tree.HasError {
		return nil
	}
	var problems []Problem
	for i := uint32(0); int(i) < len(tree.Nodes) && len(problems) < maxProblems; i++ {
		switch node := tree.Nodes[i]; {
		case node.Missing:
			kind := l.Grammar().Info(node.Kind)
			message := fmt.Sprintf("missing %q", kind.Name)
			if kind.Named {
				message = "missing " + kind.Name
			}
			problems = append(problems, Problem{int(node.Start), message})
		case node.Kind == sitter.ErrorKind:
			at := int(l.firstStray(tree.Nodes, i).Start)
			rest, _, _ := bytes.Cut(text.Clip(content[at:], 40), []byte{'\n'})
			problems = append(problems, Problem{at, fmt.Sprintf("cannot parse %q", bytes.TrimSpace(rest))})
			i = node.Next - 1
		}
	}
	return problems
}

// firstStray finds where an error starts. The parser may sweep the whole definitions before the
// fault into it; the first token that lies loose among them starts what it could not finish.
func (l *Language) firstStray(nodes sitter.Nodes, errorNode uint32) sitter.Node {
	for child := range nodes.Children(errorNode) {
		if kind := l.Grammar().Info(nodes[child].Kind); !kind.Named && len(bytes.TrimSpace([]byte(kind.Name))) > 0 || nodes[child].Kind == sitter.ErrorKind {
			return nodes[child]
		}
	}
	return nodes[errorNode]
}

// NewError gives the line and wording of the first syntax error that an edit brought to the file
// at path. The line is 0 if it brought none, or if the file cannot be parsed. before is nil for a
// new file.
func NewError(path string, before, after []byte) (line int, message string) {
	language := ForPath(path)
	// Most edits are sound, and Go's own parser says so in a fraction of the time.
	if language == nil || language.Name == "go" && len(after) <= MaxSource && goDeclarations(after) != nil {
		return 0, ""
	}
	now, err := language.problemsIn(after)
	if err != nil || len(now) == 0 {
		return 0, ""
	}
	old, err := language.problemsIn(before)
	if err != nil {
		return 0, ""
	}
	// An old error is known by its wording and its line's text, which edits elsewhere do not move.
	known := map[string]int{}
	for _, problem := range old {
		known[problem.identity(before)]++
	}
	for _, problem := range now {
		identity := problem.identity(after)
		known[identity]--
		if known[identity] < 0 && (len(now) > len(old) || len(old) < maxProblems && !touchesOld(problem, old, before, after)) {
			return min(NewLocator(after).Line(problem.Offset), max(1, text.CountLines(after))), problem.Message
		}
	}
	return 0, ""
}

// touchesOld reports whether an old error stood on the same line, which the edit then only reworded.
func touchesOld(problem Problem, old []Problem, before, after []byte) bool {
	line, oldLines := NewLocator(after).Line(problem.Offset), NewLocator(before)
	for _, previous := range old {
		if oldLines.Line(previous.Offset) == line {
			return true
		}
	}
	return false
}

func (l *Language) problemsIn(content []byte) ([]Problem, error) {
	if l.check != nil && len(content) <= MaxSource {
		return l.check(content), nil
	}
	tree, err := l.Parse(content, sitter.Request{})
	if err != nil {
		return nil, err
	}
	return l.Problems(tree, content), nil
}

func (p Problem) identity(content []byte) string {
	line, _, _ := bytes.Cut(text.Clip(content[LineStart(content, p.Offset):], 200), []byte{'\n'})
	return p.Message + string(bytes.TrimSpace(line))
}
