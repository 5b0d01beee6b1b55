package regex

import (
	"errors"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"mvdan.cc/sh/v3/pattern"

	"paddock/internal/fault"
	"paddock/internal/search/match"
	"paddock/internal/shell/command"
)

// Regexp finds matches with their groups. Package regexp cannot be interrupted, so a search that
// could take many seconds ends the script before it starts.
type Regexp struct {
	script *command.Script
	whole  *regexp.Regexp
	// resumed takes one more character in front, for ^ and \b to see. It is nil if there are none.
	resumed func() *regexp.Regexp
	size    int
}

// maxWork bounds the text's length times the program's.
const maxWork = 1 << 29

func tooLarge() error {
	return fault.New(fault.TooLarge, "a pattern is at most %d bytes, with its counted repeats", match.MaxPatternBytes)
}

// Compile reads the syntax of package regexp. With longest, it prefers matches as POSIX does.
func Compile(script *command.Script, expr string, longest bool) (*Regexp, error) {
	if len(expr) > 8*match.MaxPatternBytes { // a bracket grows when it is translated
		return nil, tooLarge()
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		if bad.Code == syntax.ErrInvalidUTF8 {
			return nil, command.Unsupported("a pattern that is not UTF-8", "match such a byte with .")
		}
		return nil, command.Failf("invalid regex: %s", bad.Code)
	}
	r := &Regexp{script: script, size: programSize(tree)}
	if r.size > 4*match.MaxPatternBytes {
		return nil, tooLarge()
	}
	compile := func(expr string) *regexp.Regexp {
		compiled := regexp.MustCompile(expr)
		if longest {
			compiled.Longest()
		}
		return compiled
	}
	r.whole = compile(expr)
	if looksBack(tree) {
		r.resumed = sync.OnceValue(func() *regexp.Regexp { return compile("(?s:.)(" + tree.String() + ")") })
	}
	return r, nil
}

func programSize(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		size += programSize(sub) * max(tree.Min, tree.Max, 1)
	}
	return size
}

func looksBack(tree *syntax.Regexp) bool {
	return slices.Contains([]syntax.Op{syntax.OpBeginLine, syntax.OpBeginText, syntax.OpWordBoundary, syntax.OpNoWordBoundary}, tree.Op) ||
		slices.ContainsFunc(tree.Sub, looksBack)
}

// Size is about the memory that it takes.
func (r *Regexp) Size() int { return 1024 + 128*r.size }

// Groups counts the groups.
func (r *Regexp) Groups() int { return r.whole.NumSubexp() }

// GroupIndex gives the number of a named group, or -1.
func (r *Regexp) GroupIndex(name string) int { return r.whole.SubexpIndex(name) }

func (r *Regexp) affords(length int) bool {
	if length*r.size*(1+r.Groups()/8) > maxWork {
		r.script.Abort(fault.New(fault.TooLarge, "this pattern could take minutes on a text of %d bytes", length).
			WithHint("use a shorter pattern, or cut the text first"))
	}
	return r.script.Err() == nil
}

// Match reports whether the text holds a match.
func (r *Regexp) Match(text []byte) bool { return r.affords(len(text)) && r.whole.Match(text) }

// MatchString is Match for a string.
func (r *Regexp) MatchString(text string) bool {
	return r.affords(len(text)) && r.whole.MatchString(text)
}

// Find gives the starts and ends of the first match and its groups, or nil.
func (r *Regexp) Find(text []byte) []int { return r.findFrom(text, 0) }

func (r *Regexp) findFrom(text []byte, from int) (found []int) {
	switch {
	case !r.affords(len(text) - from):
	case from == 0 || r.resumed == nil:
		found = r.whole.FindSubmatchIndex(text[from:])
	default:
		from--
		found = r.resumed().FindSubmatchIndex(text[from:])
		if found != nil {
			found = found[2:]
		}
	}
	for i := range found {
		if found[i] >= 0 {
			found[i] += from
		}
	}
	return found
}

// All yields each match as Find gives it, one at a time, so that the script can end between them.
func (r *Regexp) All(text []byte) iter.Seq[[]int] { return r.AllOf(text, 0) }

// AllOf is All with one group standing for the whole match. The search goes on from its end.
func (r *Regexp) AllOf(text []byte, group int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for from, lastEnd := 0, -1; from <= len(text); {
			found := r.findFrom(text, from)
			if found == nil {
				return
			}
			if found[2*group] >= 0 {
				found[0], found[1] = found[2*group], found[2*group+1]
			}
			if found[1] > lastEnd && !yield(found) {
				return
			}
			from, lastEnd = found[1], found[1]
			if found[0] == found[1] {
				_, size := utf8.DecodeRune(text[from:])
				from += max(size, 1)
			}
		}
	}
}

// Expand writes a template with $1 and ${name} filled in from a match.
func (r *Regexp) Expand(out *command.Writer, template string, text []byte, found []int) {
	if r.script.Fits("a replacement", strings.Count(template, "$")*(found[1]-found[0])) {
		out.Bytes(r.whole.Expand(nil, []byte(template), text, found))
	}
}

// FromWildcard gives a wildcard pattern, in which * also matches /, in the syntax of package regexp.
// One that is malformed stands for itself, and one that is too long ends the script.
func FromWildcard(script *command.Script, wildcard string, shortest bool) string {
	if len(wildcard) > match.MaxPatternBytes { // each open bracket is followed to the end
		script.Abort(tooLarge())
		return ""
	}
	var mode pattern.Mode
	if shortest {
		mode = pattern.Shortest
	}
	wildcard = strings.ToValidUTF8(wildcard, "\uFFFD") // as package regexp reads such bytes
	expr, err := pattern.Regexp(wildcard, mode)
	if err != nil {
		expr = regexp.QuoteMeta(wildcard)
	}
	return "(?s:" + expr + ")"
}

// Wildcard gives the test of whether a whole text matches a wildcard pattern.
func Wildcard(script *command.Script, wildcard string, ignoreCase bool) func(string) bool {
	const special = `*?[\`
	middle, open := strings.CutPrefix(wildcard, "*")
	middle, openEnd := strings.CutSuffix(middle, "*")
	switch {
	case ignoreCase || strings.ContainsAny(middle, special):
	case open && openEnd:
		return func(text string) bool { return strings.Contains(text, middle) }
	case open:
		return func(text string) bool { return strings.HasSuffix(text, middle) }
	case openEnd:
		return func(text string) bool { return strings.HasPrefix(text, middle) }
	default:
		return func(text string) bool { return text == middle }
	}
	expr := "^" + FromWildcard(script, wildcard, false) + "$"
	if ignoreCase {
		expr = "(?i)" + expr
	}
	compiled, err := Compile(script, expr, false)
	if err != nil {
		if fault.Is(err, fault.TooLarge) {
			script.Abort(err)
		}
		return func(text string) bool { return text == wildcard }
	}
	return compiled.MatchString
}
