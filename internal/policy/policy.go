// Package policy decides which paths may be read and which may be written. It checks names and
// never touches a file; workspace enforces what it says.
package policy

import (
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"paddock/internal/fault"
)

// Level is how far a path is kept from the client.
type Level uint8

// The levels, from the weakest to the strictest.
const (
	Open      Level = iota
	Protected       // read but never written
	Denied          // neither read nor written; its name may be listed
)

// Decision is a level with its reason.
type Decision struct {
	Level Level
	// Rule names what decided, in words for the client. It is empty if no rule applies.
	Rule string
	// liftable marks a built-in rule that the operator's allow list overrides.
	liftable bool
}

// stricter keeps the decision that restricts more, and of two equals the one that cannot be lifted.
func stricter(a, b Decision) Decision {
	if b.Level > a.Level || b.Level == a.Level && a.liftable && !b.liftable {
		return b
	}
	return a
}

// Options are the operator's rules.
type Options struct {
	// Deny and Allow are globs from the root; one with no slash matches at any depth. Allow lifts
	// built-in rules only.
	Deny, Allow []string
	// Private are Paddock's own files inside the workspace, which nothing lifts.
	Private []NamedPath
}

// NamedPath is a literal path, with what it is in words, such as "the audit log".
type NamedPath struct {
	Path, Name string
}

type policy struct {
	deny, allow []glob
	private     []NamedPath
}

// New gives the scope of the workspace root.
func New(options Options) (*Scope, error) {
	p := &policy{}
	var err error
	p.deny, err = compile("[paths] deny", options.Deny)
	if err != nil {
		return nil, err
	}
	p.allow, err = compile("[paths] allow", options.Allow)
	if err != nil {
		return nil, err
	}
	for _, private := range options.Private {
		p.private = append(p.private, NamedPath{Fold(private.Path), private.Name})
	}
	return &Scope{policy: p}, nil
}

type glob struct {
	pattern  string
	anyDepth bool
	rule     string
}

func compile(key string, patterns []string) ([]glob, error) {
	_, list, _ := strings.Cut(key, " ")
	globs := make([]glob, len(patterns))
	for i, written := range patterns {
		pattern := strings.TrimSuffix(Fold(written), "/")
		anyDepth := !strings.Contains(pattern, "/")
		if !anyDepth {
			pattern = strings.TrimPrefix(path.Clean(pattern), "/")
		}
		if pattern == "" || pattern == "." || strings.HasPrefix(pattern, "../") || !doublestar.ValidatePattern(pattern) || hasWindowsSeparator(pattern) {
			return nil, fault.New(fault.InvalidArgument, "%s: %q is not a glob within the workspace", key, written).
				WithHint(`write it from the root, with "/" between names, as in "customer-data/**"`)
		}
		globs[i] = glob{pattern, anyDepth, fmt.Sprintf("the operator's %s rule %q", list, written)}
	}
	return globs, nil
}

// hasWindowsSeparator spots a backslash that escapes nothing. Taken as an escape, it would leave a
// deny rule silently matching no file.
func hasWindowsSeparator(pattern string) bool {
	for {
		_, after, found := strings.Cut(pattern, `\`)
		if !found {
			return false
		}
		if after == "" || !strings.ContainsRune(`[]{}?,`, rune(after[0])) {
			return true
		}
		pattern = after[1:]
	}
}

func firstMatch(globs []glob, folder, name string) *glob {
	for i, g := range globs {
		subject := name
		if !g.anyDepth {
			subject = folder + name
		}
		if doublestar.MatchUnvalidated(g.pattern, subject) {
			return &globs[i]
		}
	}
	if _, rest, inside := CutWorktree(folder); inside {
		return firstMatch(globs, rest, name)
	}
	return nil
}
