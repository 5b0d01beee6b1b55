package grep

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/search/match"
	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
	"paddock/internal/text"
)

// mostPatterns is more than the matcher takes, so that a longer list is refused and not split.
const mostPatterns = match.MaxPatternBytes + 1

// keptGroup names the part of a match that look-around leaves.
const keptGroup = "kept__"

// compile takes patterns in the syntax of package regexp. With perl, one may use look-around at its ends.
func (s *searcher) compile(patterns []string, literal, perl, ignoreCase bool) (err error) {
	s.beyondASCII = slices.ContainsFunc(patterns, func(pattern string) bool { return !text.IsASCII(pattern) })
	looksAround := false
	if perl && len(patterns) == 1 {
		patterns[0], looksAround = withoutLookAround(patterns[0])
	}
	s.pattern, err = match.CompileAny(patterns, match.Options{
		Literal: literal, IgnoreCase: ignoreCase, Word: s.Has("w"), WholeLine: s.Has("x"), KeepCR: true,
		Multiline: s.ripgrep && s.Has("U"), Longest: !perl && !s.ripgrep,
	})
	if fault.Is(err, fault.InvalidArgument) {
		return patternError(fault.From(err), patterns)
	} else if err != nil {
		return err
	}
	s.matcher = s.pattern.Matcher(s.Ctx)
	if !looksAround && !s.Has("replace") && !s.pattern.SpansLines() {
		return nil
	}
	expr := strings.Join(patterns, "|")
	if literal {
		for i := range patterns {
			patterns[i] = regexp.QuoteMeta(patterns[i])
		}
		expr = strings.Join(patterns, "|")
	}
	if ignoreCase {
		expr = "(?i)" + expr
	}
	if s.Has("x") {
		expr = "^(?:" + expr + ")$"
	} else if s.Has("w") {
		expr = `\b(?:` + expr + `)\b`
	}
	s.withGroups, err = regex.Compile(s.Script, "(?m)"+expr, false)
	return err
}

// patternError tells what a real program would refuse too from what only RE2 lacks.
func patternError(problem *fault.Error, patterns []string) error {
	all := strings.Join(patterns, "\n")
	for _, feature := range []string{"(?=", "(?!", "(?<=", "(?<!", "(?>", `\K`, `\1`, `\2`, `\h`, `\R`, `\Z`, "++", "*+"} {
		if strings.Contains(all, feature) && strings.Contains(problem.Message, strings.TrimPrefix(feature, `\`)) {
			return command.Unsupported(feature+" at this place in a pattern",
				`patterns are RE2; -P adds only \K or (?<=…) at the start, and (?=…) at the end. For (?!…), pipe through grep -v`)
		}
	}
	if strings.Contains(problem.Message, "UTF-8") {
		return command.Unsupported("a pattern that is not UTF-8", "match such a byte with .")
	}
	return command.Failf("%s", problem.Message)
}

// withoutLookAround turns A\KB, (?<=A)B and B(?=C) into patterns that match all parts and mark B.
func withoutLookAround(pattern string) (plain string, changed bool) {
	behind, ahead := "", ""
	depth, lastOpen := 0, -1
	start, end := 0, len(pattern)
	for i := 0; i < len(pattern); i++ {
		switch {
		case strings.HasPrefix(pattern[i:], `\K`) && depth == 0 && start == 0:
			behind, start = pattern[:i], i+2
			i++
		case pattern[i] == '\\':
			i++
		case pattern[i] == '[':
			for i = min(i+1, len(pattern)); i+1 < len(pattern) && (pattern[i+1] != ']' || pattern[i] == '\\' || pattern[i-1:i+1] == "[^"); i++ {
			}
		case pattern[i] == '|' && depth == 0:
			return pattern, false
		case pattern[i] == '(':
			depth++
			if depth == 1 {
				lastOpen = i
			}
		case pattern[i] == ')' && depth > 0:
			depth--
			if depth == 0 && lastOpen == 0 && strings.HasPrefix(pattern, "(?<=") {
				behind, start = pattern[4:i], i+1
			} else if depth == 0 && i == len(pattern)-1 && strings.HasPrefix(pattern[lastOpen:], "(?=") {
				ahead, end = pattern[lastOpen+3:i], lastOpen
			}
		}
	}
	kept := pattern[start:max(start, end)]
	if kept == pattern {
		return pattern, false
	}
	return "(?:" + behind + ")(?P<" + keptGroup + ">" + kept + ")(?:" + ahead + ")", true
}

// matches yields the start and end of each match in a line, followed by its groups' if they are needed.
func (s *searcher) matches(line []byte) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		if s.withGroups == nil {
			for start, end := range s.matcher.Spans(line) {
				if !yield([]int{start, end}) {
					return
				}
			}
			return
		}
		for found := range s.withGroups.AllOf(line, max(s.withGroups.GroupIndex(keptGroup), 0)) {
			if !yield(found) {
				return
			}
		}
	}
}

// writeMatch writes what was matched, or with rg -r what replaces it.
func (s *searcher) writeMatch(line []byte, found []int) {
	if !s.replaces {
		s.Out.Bytes(line[found[0]:found[1]])
		return
	}
	s.withGroups.Expand(&s.Out, s.replacement, line, found)
}

// countMatches is for rg --count-matches.
func (s *searcher) countMatches(line []byte) (count int) {
	for range s.matches(bytes.TrimSuffix(line, []byte("\n"))) {
		count++
	}
	return max(count, 1)
}
