// Package ignore parses gitignore syntax and matches paths against it. It opens no file.
//
// A walk pushes each folder's rules on a Stack. The innermost file with a matching rule decides, and
// within a file the last rule does. Patterns match as in git's wildmatch.c, in polynomial time.
package ignore

import (
	"slices"
	"strings"
)

// Rule is one line of an ignore file.
type Rule struct {
	// Line counts from 1.
	Line    int
	Negated bool
	// Text is the line, without the spaces that end it.
	Text string

	folderOnly bool
	name       string   // for a rule that matches a name at any depth
	pieces     []string // for a rule that is anchored at its file's folder
	tail       string   // a literal that every match ends with, which settles most paths at once
}

// Rules is a parsed ignore file.
type Rules []Rule

// Parse reads an ignore file. Every input is valid: a malformed pattern matches nothing.
func Parse(content string) Rules {
	var rules Rules
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(content, "\uFEFF")) {
		number++
		line = trimTrailingSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		rule := Rule{Line: number, Text: line}
		line, rule.Negated = strings.CutPrefix(line, "!")
		line, rule.folderOnly = strings.CutSuffix(line, "/")
		if strings.Contains(line, "/") {
			rule.pieces = splitPattern(strings.TrimPrefix(line, "/"))
		} else {
			rule.name = line
		}
		rule.tail = line[strings.LastIndexAny(line, `*?]\/`)+1:]
		rules = append(rules, rule)
	}
	return rules
}

func trimTrailingSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && len(trimmed) < len(line) {
		return line[:len(trimmed)+1]
	}
	return trimmed
}

// Match gives the last rule that matches a path, relative to the rules' folder, or nil. It does not
// look at the folders above the path; the caller has passed those on its way down.
func (rules Rules) Match(path string, isDir bool) *Rule {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for i := range slices.Backward(rules) {
		rule := &rules[i]
		if rule.folderOnly && !isDir || !strings.HasSuffix(name, rule.tail) {
			continue
		}
		if rule.pieces == nil && matchName(rule.name, name) || rule.pieces != nil && matchNames(rule.pieces, path) {
			return rule
		}
	}
	return nil
}

// Stack is the ignore files in force in one folder, innermost on top. It is immutable, and the nil
// Stack ignores nothing.
type Stack struct {
	outer  *Stack
	folder string // empty, or ending in a slash
	rules  Rules
	folds  bool
}

// Push adds the rules of a file in folder, which is "" for the top and otherwise ends in a slash.
func (s *Stack) Push(folder string, rules Rules) *Stack {
	if len(rules) == 0 {
		return s
	}
	return &Stack{outer: s, folder: folder, rules: rules}
}

// PushFile is Push for a file's content. With ignoreCase it matches as git does under core.ignoreCase.
func (s *Stack) PushFile(folder, content string, ignoreCase bool) *Stack {
	if ignoreCase {
		content = strings.ReplaceAll(lowerASCII(content), "[:upper:]", "[:lower:]")
	}
	pushed := s.Push(folder, Parse(content))
	if pushed != s {
		pushed.folds = ignoreCase
	}
	return pushed
}

// lowerASCII folds as WM_CASEFOLD does (wildmatch.c), and keeps every other byte.
func lowerASCII(s string) string {
	first := strings.IndexFunc(s, func(r rune) bool { return 'A' <= r && r <= 'Z' })
	if first < 0 {
		return s
	}
	lower := []byte(s)
	for i, b := range lower[first:] {
		if 'A' <= b && b <= 'Z' {
			lower[first+i] += 'a' - 'A'
		}
	}
	return string(lower)
}

// Ignores reports whether an entry of the stack's folder is ignored. path starts at the top.
func (s *Stack) Ignores(path string, isDir bool) bool {
	for ; s != nil; s = s.outer {
		below := path[len(s.folder):]
		if s.folds {
			below = lowerASCII(below)
		}
		if rule := s.rules.Match(below, isDir); rule != nil {
			return !rule.Negated
		}
	}
	return false
}
