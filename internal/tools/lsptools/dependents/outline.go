package dependents

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"paddock/internal/syntax"
	"paddock/internal/text"
)

// body is where a function's body starts, or 0 if it has none that can be told from its type.
type body struct {
	start int
	// inferred is set if the result's type comes from the body, and declares if anything else does.
	inferred, declares bool
}

// outlined cuts a file up by its outline, and gives the text between the symbols too. comments finds
// those that have no say in a type, and is nil if they may.
func outlined(f *file, content []byte, comments *regexp.Regexp, bodyOf func(function []byte, nameAt int) body) (_ *declarations, rest []byte) {
	outline, err := syntax.OutlineOf(f.name, content)
	// A grammar lags behind its language, so a sound file may well have an error in it.
	if err != nil || outline.ErrorLine > 0 && !f.shallow {
		return &declarations{opaque: true}, nil
	}
	startOf := func(symbol syntax.Symbol) int {
		if comments == nil {
			return symbol.DocStart
		}
		return symbol.DecoratorStart
	}
	parsed, end := &declarations{}, 0
	for i, top := range outline.Symbols {
		if top.Depth > 0 {
			continue
		}
		at := startOf(top)
		rest = append(append(rest, content[min(end, at):at]...), '\n')
		end = max(end, top.End)
		one := declaration{names: wordsOf(top.Qualified)}
		var members []declaration
		for j, inner := range outline.Symbols[i:] {
			if j > 0 && inner.Depth == 0 {
				break
			}
			// The members of a namespace or of C's enum are used without its name.
			if j > 0 && f.dialect == (global{}) && inner.Start >= at {
				one.names = append(one.names, inner.Name)
			}
			if !inner.Kind.IsCallable() || inner.Start < at || inner.End > top.End {
				continue
			}
			b := bodyOf(content[inner.Start:inner.End], max(inner.NameAt.Offset-inner.Start, 0))
			if b.start == 0 || !f.shallow && (b.inferred || b.declares) {
				continue
			}
			from, code := max(at, startOf(inner)), content[inner.Start+b.start:inner.End]
			surface := slices.Clone(content[from : inner.Start+b.start])
			if b.inferred {
				surface = append(surface, results(code)...)
			}
			one.surface, at = append(one.surface, content[at:from]...), inner.End
			if b.declares {
				members = append(members, attributes(top.Name, code)...)
			}
			if f.shallow && j > 0 && !shapesItsClass().Match(surface) {
				members = append(members, declaration{names: wordsOf(inner.Name), surface: surface, member: inner.Qualified, private: strings.HasPrefix(inner.Name, "#")})
			} else {
				one.surface = append(one.surface, surface...)
			}
		}
		one.surface = withoutComments(append(one.surface, content[at:top.End]...), comments)
		parsed.list = append(append(parsed.list, one), members...)
	}
	return parsed, append(rest, content[end:]...)
}

var (
	// shapesItsClass finds the methods that matter to code which never spells their names.
	shapesItsClass = text.LazyPattern(`\b(?:constructor|operator|abstractmethod|__construct|def __\w+__)\b`)
	resultKeyword  = text.LazyPattern(`\b(?:return|yield)\b`)
	setsAttribute  = text.LazyPattern(`\b(?:self|cls)\.(\w+)[ \t]*(?::[^=\n]*)?=[^=].*`)
)

// results gives a body's return and yield statements.
func results(code []byte) (statements []byte) {
	for {
		keyword := resultKeyword().FindIndex(code)
		if keyword == nil {
			return statements
		}
		end := outsideBrackets(code, keyword[1], '\n')
		if end < 0 {
			end = len(code)
		}
		statements, code = append(append(statements, '\n'), code[keyword[0]:end]...), code[end:]
	}
}

// attributes gives the attributes that a Python method sets.
func attributes(class string, code []byte) (found []declaration) {
	for _, assignment := range setsAttribute().FindAllSubmatch(code, -1) {
		name := string(assignment[1])
		found = append(found, declaration{names: []string{name}, surface: assignment[0], member: class + "." + name, isAttribute: true})
	}
	return found
}

// withoutComments drops blank lines too.
func withoutComments(code []byte, comments *regexp.Regexp) (kept []byte) {
	if comments != nil && bytes.ContainsAny(code, `/#"`) {
		code = comments.ReplaceAll(code, nil)
	}
	for line := range bytes.Lines(code) {
		if line := bytes.TrimRight(line, " \t\r\n"); len(line) > 0 {
			kept = append(append(kept, line...), '\n')
		}
	}
	return kept
}

// addRest adds, as one declaration with no name, the code that is neither a symbol nor an import.
func (d *declarations) addRest(rest []byte) {
	if code := bytes.Join(bytes.FieldsFunc(rest, func(r rune) bool { return r <= ' ' || r == ';' }), []byte(" ")); len(code) > 0 {
		d.list = append(d.list, declaration{surface: code})
	}
}

// outsideBrackets finds the first of a byte, from an offset on, that no bracket encloses.
func outsideBrackets(content []byte, from int, wanted byte) int {
	depth := 0
	for at := from; at < len(content); at++ {
		switch c := content[at]; {
		case c == wanted && depth == 0:
			return at
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		}
	}
	return -1
}
