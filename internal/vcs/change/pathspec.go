package change

import (
	"path"
	"regexp"
	"strings"
)

// Pathspec matches at least what git's does. It is for picking the files that a command may need, where
// git does the matching that counts.
type Pathspec struct {
	// Path starts at the top of the repository, which is "".
	Path string
	// Wildcard is nil for a plain path.
	Wildcard *regexp.Regexp
}

// NewPathspec takes all from the first bracket or backslash on for a star.
func NewPathspec(pattern string) Pathspec {
	pattern = path.Clean(pattern)
	if pattern == "." {
		return Pathspec{}
	}
	spec := Pathspec{Path: pattern}
	if at := strings.IndexAny(pattern, `[\`); at >= 0 {
		pattern = pattern[:at] + "*"
	}
	if strings.ContainsAny(pattern, "*?") {
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "*"))
		spec.Wildcard = regexp.MustCompile(`(?s)^` + strings.NewReplacer(`\*`, ".*", `\?`, ".?").Replace(quoted) + `$`)
	}
	return spec
}

// Match reports whether a file may be meant.
func (p Pathspec) Match(name string) bool {
	return Within(p.Path, name) || p.Wildcard != nil && p.Wildcard.MatchString(name)
}
