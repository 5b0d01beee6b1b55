// Package glob chooses files by name, from a list of globs to include and exclude, in doublestar's
// syntax. It opens nothing. Each glob's literal suffix and infix are tested first, so that most
// names never reach the matcher.
package glob

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"paddock/internal/fault"
	"paddock/internal/text"
)

const (
	maxBytes = 8 << 10
	// maxExpansions bounds what braces multiply out to, as the matcher tries each in turn.
	maxExpansions = 1024
	special       = `*?[]{}\`
)

// Set is a list of globs. A glob with no slash matches a name at any depth; one with a slash
// matches from the root, or from the folder being searched. A Set serves one goroutine.
type Set struct {
	take, leave []rule
	within      string
	ignoreCase  bool
	// Paths arrive sorted, so the result for the last folder is nearly always the next one needed.
	lastFolder string
	lastLeft   bool
}

type rule struct {
	pattern string
	// byName is set for a glob that sees only the last element of a path.
	byName bool
	// Whatever matches ends with suffix and holds infix, which is far quicker to test.
	suffix, infix string
	// suffixDecides is set for a star followed by plain text.
	suffixDecides bool
}

// Compile reads globs, of which those that start with ! exclude. within is the folder being
// searched, relative to the root.
func Compile(globs []string, within string, ignoreCase bool) (*Set, error) {
	s := &Set{within: within + "/", ignoreCase: ignoreCase}
	if ignoreCase {
		s.within = strings.ToLower(s.within)
	}
	size := 0
	for _, written := range globs {
		size += len(written)
		if size > maxBytes || expansions(written) > maxExpansions {
			return nil, fault.New(fault.TooLarge, "globs may have %d bytes in all, and braces %d combinations", maxBytes, maxExpansions)
		}
		pattern, excludes := strings.CutPrefix(written, "!")
		if !doublestar.ValidatePattern(pattern) {
			return nil, fault.New(fault.InvalidArgument, "%q is not a valid glob", text.Clip(written, 80)).
				WithHint(`close each [ and {, or escape it with \`)
		}
		if ignoreCase {
			pattern = strings.ToLower(pattern)
		}
		switch {
		case pattern == "":
		case excludes:
			s.leave = append(s.leave, newRule(pattern))
		default:
			s.take = append(s.take, newRule(pattern))
		}
	}
	return s, nil
}

func expansions(pattern string) int {
	product := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		product = min(product*(strings.Count(group, ",")+1), maxExpansions+1)
	}
	return product
}

func newRule(pattern string) rule {
	if folder, ok := strings.CutSuffix(pattern, "/"); ok {
		pattern += "**/*"
		if !strings.Contains(folder, "/") && folder != "." {
			pattern = "**/" + pattern
		}
	}
	if name, ok := strings.CutPrefix(pattern, "**/"); ok && !strings.Contains(name, "/") {
		pattern = name
	}
	r := rule{byName: !strings.Contains(pattern, "/")}
	r.pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
	last := strings.LastIndexAny(r.pattern, special)
	// A slash beside ** may stand for nothing, so none is counted on.
	r.suffix = strings.TrimPrefix(r.pattern[last+1:], "/")
	r.suffixDecides = r.byName && last == 0 && r.pattern[0] == '*'
	plain := r.pattern[:last+1]
	if at := strings.IndexAny(plain, `[{\`); at >= 0 {
		plain = plain[:at]
	}
	for part := range strings.FieldsFuncSeq(plain, func(c rune) bool { return strings.ContainsRune("*?/", c) }) {
		if len(part) > len(r.infix) {
			r.infix = part
		}
	}
	return r
}

// Match reports whether a file, named from the root, is chosen: no glob excludes it or a folder
// above it, and one takes it, if there are any that take.
func (s *Set) Match(path string) bool {
	if len(s.take) == 0 && len(s.leave) == 0 {
		return true
	}
	if s.ignoreCase {
		path = strings.ToLower(path)
	}
	if len(s.take) > 0 && !s.any(s.take, path) {
		return false
	}
	if len(s.leave) == 0 {
		return true
	}
	if folder := path[:strings.LastIndexByte(path, '/')+1]; folder != s.lastFolder {
		s.lastFolder, s.lastLeft = folder, s.excludesFolder(folder)
	}
	return !s.lastLeft && !s.any(s.leave, path)
}

// excludesFolder tests the folders below the one being searched, which was asked for by name.
func (s *Set) excludesFolder(folder string) bool {
	for end := len(folder) - len(strings.TrimPrefix(folder, s.within)); end < len(folder); end++ {
		if folder[end] == '/' && s.any(s.leave, folder[:end]) {
			return true
		}
	}
	return false
}

func (s *Set) any(rules []rule, path string) bool {
	return slices.ContainsFunc(rules, func(r rule) bool {
		switch {
		case !strings.HasSuffix(path, r.suffix):
			return false
		case r.suffixDecides:
			return true
		case !strings.Contains(path, r.infix):
			return false
		case r.byName:
			return doublestar.MatchUnvalidated(r.pattern, path[strings.LastIndexByte(path, '/')+1:])
		}
		below, ok := strings.CutPrefix(path, s.within)
		return doublestar.MatchUnvalidated(r.pattern, path) || ok && doublestar.MatchUnvalidated(r.pattern, below)
	})
}

// Quote gives the glob that matches a name as it is written.
func Quote(name string) string {
	var quoted strings.Builder
	for _, c := range name {
		if strings.ContainsRune(special+"!", c) {
			quoted.WriteByte('\\')
		}
		quoted.WriteRune(c)
	}
	return quoted.String()
}
