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
// those that have no say in a type, and is nil if they may. Its groups match what is to be passed over.
func outlined(f *file, content []byte, comments *regexp.Regexp, bodyOf func(function []byte, nameAt int) body) (_ *declarations, rest []byte) {
	outline, err := syntax.OutlineOf(f.name, content)
	// A grammar lags behind its language, so a sound file may well have an error in it.
	if err != nil || outline.ErrorLine > 0 && !f.narrow {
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
		in := &class{Symbol: top, content: content, symbols: outline.Symbols[i+1:]}
		for j, inner := range outline.Symbols[i:] {
			if j > 0 && inner.Depth == 0 {
				break
			}
			// The members of a namespace or of C's enum are used without its name.
			if j > 0 && f.dialect == (global{}) && inner.Start >= at {
				one.names = append(one.names, inner.Name)
			}
			if inner.Start < at || inner.End > top.End {
				continue
			}
			code, from := content[inner.Start:inner.End], max(at, startOf(inner))
			nameAt := max(inner.NameAt.Offset-inner.Start, 0)
			var part declaration
			switch {
			case inner.Kind.IsCallable():
				b := bodyOf(code, nameAt)
				if b.start == 0 || !f.narrow && (b.inferred || b.declares) {
					continue
				}
				var sets []declaration
				part, sets = b.declared(f, in, content[from:inner.Start+b.start], withoutComments(code[b.start:], comments))
				members = append(members, sets...)
			case f.narrow && inner.Depth == 1 && inner.Kind.IsValue() && isPlainField(f, top, code):
				part.surface, part.isField = content[from:inner.End], true
			case f.dialect == ecmaScript{} && inner.Kind.IsValue() && initializer(code, nameAt).start > 0:
				part.surface = content[from : inner.Start+initializer(code, nameAt).start]
			default:
				continue
			}
			one.surface, at = append(one.surface, content[at:from]...), inner.End
			if f.narrow && j > 0 && !shapesItsClass().Match(part.surface) {
				members = append(members, memberOf(f, top, inner, part))
			} else {
				one.surface, one.body = append(one.surface, part.surface...), append(one.body, part.body...)
			}
		}
		// With its first private member, a class stops taking objects of the same shape.
		if f.dialect == (ecmaScript{}) && slices.ContainsFunc(members, func(member declaration) bool { return isHidden(member.surface) }) {
			one.body = append(one.body, "private"...)
		}
		one.surface = withoutComments(append(one.surface, content[at:top.End]...), comments)
		parsed.list = append(append(parsed.list, one), members...)
	}
	return parsed, append(rest, content[end:]...)
}

// declared gives what a function's type depends on, and whatever else its body declares.
func (b body) declared(f *file, in *class, signature, code []byte) (function declaration, sets []declaration) {
	function.surface, function.signature = slices.Clone(signature), signature
	if !b.inferred && !b.declares {
		return function, nil
	}
	all := statementsOf(f, code)
	if b.inferred {
		function.surface = append(function.surface, all.results()...)
		function.body = all.decisive(code)
	}
	if slices.ContainsFunc(all, func(one statement) bool { return one.isResult && bytes.HasPrefix(one.text, []byte("yield")) }) {
		function.surface = append(function.surface, " yield"...)
	}
	if b.declares {
		sets = all.assigned(f, in, signature, code)
	}
	return function, sets
}

var (
	// shapesItsClass finds the methods that matter to code which never spells their names.
	shapesItsClass = text.LazyPattern(`^[^(]*\b(?:constructor|operator|__construct)\b|\b(?:abstractmethod|def __\w+__)\b`)
	// hiddenMember finds the members of a TypeScript class that no interface or base class can ask for.
	hiddenMember = text.LazyPattern(`^\s*(?:(?:static|readonly|async|get|set)\s+)*(?:#|private\s)`)
	// plainField finds what is no field of a data class, as it has no annotation, and is unlike an enum's member.
	plainField = text.LazyPattern(`^_?[a-z]\w*[ \t]*=`)
	enumBase   = text.LazyPattern(`Enum|Flag|Choices`)
)

// isPlainField reports whether a class's field matters only to code that spells its name.
func isPlainField(f *file, class syntax.Symbol, code []byte) bool {
	if f.dialect == (python{}) {
		return plainField().Match(code) && len(targetsOf(code)) == 1 && !enumBase().MatchString(class.Signature)
	}
	return f.dialect == (ecmaScript{}) && isHidden(code)
}

func isHidden(member []byte) bool { return hiddenMember().Match(member) }

func memberOf(f *file, class, member syntax.Symbol, one declaration) declaration {
	one.names, one.member, one.private = wordsOf(member.Name), member.Qualified, strings.HasPrefix(member.Name, "#")
	switch {
	case f.dialect == python{}:
		one.names, one.owner = []string{"." + member.Name}, class.Name
	case f.dialect == ecmaScript{} && !isHidden(one.surface): // any object type may ask for it
		one.names = wordsOf(class.Name)
	}
	return one
}

// withoutComments drops blank lines too.
func withoutComments(code []byte, comments *regexp.Regexp) (kept []byte) {
	if comments != nil && bytes.ContainsAny(code, `/#"`) {
		code = comments.ReplaceAll(code, []byte("$1$2"))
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
