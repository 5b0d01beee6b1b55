package patch

import (
	"bytes"
	"iter"
	"strconv"
	"strings"
)

// CheckRules say what `git diff --check` objects to. All but MarkerSize are core.whitespace's.
type CheckRules struct {
	BlankAtEOL, BlankAtEOF, SpaceBeforeTab, IndentWithNonTab, TabInIndent bool
	// CRAtEOL makes a CR part of the line's ending, and so no trailing space.
	CRAtEOL  bool
	TabWidth int
	// MarkerSize is the length of a conflict marker.
	MarkerSize int
}

// ParseCheckRules applies a value of core.whitespace to git's defaults, as parse_whitespace_rule (ws.c) does.
func ParseCheckRules(value string) CheckRules {
	rules := CheckRules{BlankAtEOL: true, BlankAtEOF: true, SpaceBeforeTab: true, TabWidth: 8, MarkerSize: 7}
	for word := range strings.SplitSeq(value, ",") {
		name, off := strings.CutPrefix(strings.TrimLeft(word, spaces), "-")
		switch name, digits, _ := strings.Cut(name, "="); name {
		case "trailing-space":
			rules.BlankAtEOL, rules.BlankAtEOF = !off, !off
		case "blank-at-eol":
			rules.BlankAtEOL = !off
		case "blank-at-eof":
			rules.BlankAtEOF = !off
		case "space-before-tab":
			rules.SpaceBeforeTab = !off
		case "indent-with-non-tab":
			rules.IndentWithNonTab = !off
		case "tab-in-indent":
			rules.TabInIndent = !off
		case "cr-at-eol":
			rules.CRAtEOL = !off
		case "tabwidth":
			if width, _ := strconv.Atoi(digits); 0 < width && width < 64 {
				rules.TabWidth = width
			}
		}
	}
	return rules
}

// Problem is one complaint of Check.
type Problem struct {
	// Line counts from 1 in the new text.
	Line    int
	Message string
	// Text is the line without its newline, where git quotes it.
	Text []byte
}

// Check yields the conflict markers and white space errors that a change adds, as builtin_checkdiff (diff.c) does.
func Check(before, after []byte, rules CheckRules) iter.Seq[Problem] {
	return func(yield func(Problem) bool) {
		old, updated := splitLines(before), splitLines(after)
		for _, change := range align(side{lines: old}, side{lines: updated}) {
			for i := change.NewStart; i < change.NewEnd; i++ {
				if isConflictMarker(updated.at(i), rules.MarkerSize) && !yield(Problem{Line: i + 1, Message: "leftover conflict marker"}) {
					return
				}
				line := bytes.TrimSuffix(updated.at(i), lf)
				if found := rules.errorsIn(line); found != nil && !yield(Problem{i + 1, strings.Join(found, ", ") + ".", line}) {
					return
				}
			}
		}
		if blank := trailingBlankLines(updated); rules.BlankAtEOF && blank > trailingBlankLines(old) {
			yield(Problem{Line: updated.len() - blank + 1, Message: "new blank line at EOF."})
		}
	}
}

func isConflictMarker(line []byte, size int) bool {
	return len(line) >= size && strings.IndexByte("<=>|", line[0]) >= 0 && bytes.Count(line[:size], line[:1]) == size &&
		(len(line) == size || isSpace(line[size]))
}

func (rules CheckRules) errorsIn(line []byte) (found []string) {
	if rules.CRAtEOL {
		line = bytes.TrimSuffix(line, []byte{'\r'})
	}
	if trimmed := bytes.TrimRight(line, spaces); rules.BlankAtEOL && len(trimmed) < len(line) {
		found, line = append(found, "trailing whitespace"), trimmed
	}
	indent := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
	spaceBeforeTab := rules.SpaceBeforeTab && bytes.Contains(indent, []byte(" \t"))
	if spaceBeforeTab {
		found = append(found, "space before tab in indent")
	}
	if rules.IndentWithNonTab && len(indent)-1-bytes.LastIndexByte(indent, '\t') >= rules.TabWidth {
		found = append(found, "indent with spaces")
	}
	// A tab that follows a space has been reported already.
	if rules.TabInIndent && bytes.Count(indent, []byte{'\t'}) > 0 &&
		(!spaceBeforeTab || bytes.Count(indent, []byte{'\t'}) > bytes.Count(indent, []byte(" \t"))) {
		found = append(found, "tab in indent")
	}
	return found
}

// trailingBlankLines mirrors count_trailing_blank (diff.c), which passes over a first line of under two bytes.
func trailingBlankLines(text lines) (count int) {
	for i := text.len() - 1; i >= 0; i-- {
		line := bytes.TrimSuffix(text.at(i), lf)
		if len(bytes.Trim(line, spaces)) > 0 || text.starts[i]+len(line) < 2 {
			break
		}
		count++
	}
	return count
}
