package grep

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"paddock/internal/shell/command"
)

// globs are rg's -g and --iglob. Unlike those of the search tool, the last that matches decides,
// and one that takes a hidden name overrides the rule that hides it.
type globs struct {
	rules    []globRule
	anyTakes bool
}

type globRule struct {
	pattern                              string
	takes, anchored, onlyFolders, folded bool
}

func newGlobs(c *command.Call) (globs, error) {
	const mostBraces = 8 // each multiplies the work of a match
	var g globs
	for _, flag := range c.Flags {
		if flag.Name != "g" && flag.Name != "iglob" {
			continue
		}
		pattern, excludes := strings.CutPrefix(flag.Value, "!")
		rule := globRule{takes: !excludes, folded: flag.Name == "iglob"}
		pattern, rule.onlyFolders = strings.CutSuffix(pattern, "/")
		rule.pattern, rule.anchored = strings.TrimPrefix(pattern, "/"), strings.Contains(pattern, "/")
		if rule.folded {
			rule.pattern = strings.ToLower(rule.pattern)
		}
		if !doublestar.ValidatePattern(rule.pattern) || strings.Count(pattern, "{") > mostBraces {
			return g, command.Failf("error parsing glob '%s'", flag.Value)
		}
		g.rules, g.anyTakes = append(g.rules, rule), g.anyTakes || rule.takes
	}
	return g, nil
}

func (g globs) decide(name string, isFolder bool) (takes, decided bool) {
	for _, rule := range slices.Backward(g.rules) {
		subject := strings.TrimPrefix(name, "./")
		if !rule.anchored {
			subject = path.Base(name)
		}
		if rule.folded {
			subject = strings.ToLower(subject)
		}
		if (isFolder || !rule.onlyFolders) && doublestar.MatchUnvalidated(rule.pattern, subject) {
			return rule.takes, true
		}
	}
	return false, false
}
