package shell

import (
	"strings"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
)

func quoteWildcard(text string) string { return pattern.QuoteMeta(text, 0) }

// patternCache keeps the patterns of a loop's body from being compiled on every turn.
type patternCache map[patternKey]*regex.Regexp

type patternKey struct {
	expr    string
	longest bool
}

func (cache patternCache) compile(script *command.Script, expr string, longest bool) (*regex.Regexp, error) {
	const mostKept, longestKept = 64, 256
	key := patternKey{expr, longest}
	if compiled := cache[key]; compiled != nil {
		return compiled, nil
	}
	compiled, err := regex.Compile(script, expr, longest)
	if len(cache) == mostKept {
		clear(cache)
	}
	if len(expr) <= longestKept {
		cache[key] = compiled
	}
	return compiled, err
}

// matches reports whether all of subject matches the wildcards of a word.
func (sh *shell) matches(subject string, word *syntax.Word) (bool, error) {
	wildcard, err := sh.escaped(word, quoteWildcard)
	if err != nil {
		return false, err
	}
	if !pattern.HasMeta(wildcard, 0) { // so that texts of any length can be compared
		return subject == unquoteWildcard(wildcard), nil
	}
	compiled, err := sh.patterns.compile(sh.Script, "^"+regex.FromWildcard(sh.Script, wildcard, false)+"$", false)
	return err == nil && compiled.MatchString(subject), err
}

// trim is ${name#word} and its like.
func (e *expansion) trim(word *syntax.Word, values []string, suffix, longest bool) ([]string, error) {
	wildcard, err := e.escaped(word, quoteWildcard)
	if err != nil {
		return nil, err
	}
	expr := "(" + regex.FromWildcard(e.Script, wildcard, !longest) + ")"
	switch {
	case !suffix:
		expr = "^" + expr
	case longest:
		expr += "$"
	default:
		expr = "^(?s:.*)" + expr + "$"
	}
	compiled, err := e.patterns.compile(e.Script, expr, longest)
	if err != nil {
		return nil, err
	}
	return e.each(values, func(value string) string {
		if found := compiled.Find([]byte(value)); found != nil {
			return value[:found[2]] + value[found[3]:]
		}
		return value
	})
}

// replace is ${name/word/word}. As in bash 5.2, a bare & in the second word is what was matched.
func (e *expansion) replace(replace *syntax.Replace, values []string) ([]string, error) {
	wildcard, err := e.escaped(replace.Orig, func(text string) string {
		return strings.NewReplacer("#", `\#`, "%", `\%`).Replace(quoteWildcard(text))
	})
	if err != nil || wildcard == "" {
		return values, err
	}
	with, err := e.escaped(replace.With, func(text string) string { return strings.ReplaceAll(text, "&", "\x00") })
	if err != nil {
		return nil, err
	}
	expr := regex.FromWildcard(e.Script, wildcard, false)
	if wildcard[0] == '#' && !replace.All {
		expr = "^" + regex.FromWildcard(e.Script, wildcard[1:], false)
	} else if wildcard[0] == '%' && !replace.All {
		expr = regex.FromWildcard(e.Script, wildcard[1:], false) + "$"
	}
	compiled, err := e.patterns.compile(e.Script, expr, true)
	if err != nil {
		return nil, err
	}
	between := strings.Split(with, "&")
	for i := range between {
		between[i] = strings.ReplaceAll(between[i], "\x00", "&")
	}
	return e.each(values, func(value string) string {
		var out strings.Builder
		done := 0
		for found := range compiled.All([]byte(value)) {
			matched := value[found[0]:found[1]]
			if !e.Fits("an expansion", out.Len()+len(with)+len(between)*len(matched)) {
				break
			}
			out.WriteString(value[done:found[0]] + strings.Join(between, matched))
			done = found[1]
			if !replace.All {
				break
			}
		}
		return out.String() + value[done:]
	})
}
