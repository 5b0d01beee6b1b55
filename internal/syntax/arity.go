package syntax

import (
	"strconv"
	"strings"

	"paddock/internal/text"
)

var withArity = text.LazyPattern(`\A((?:\w+\.)*[a-z_]\w*[?!]?)/(\d{1,3})\z`)

// cutArity takes the "/2" off a name as Elixir's manuals and stack traces write it. arity is -1 if there is none.
func cutArity(name string) (bare string, arity int) {
	if !strings.Contains(name, "/") {
		return name, -1
	}
	parts := withArity().FindStringSubmatch(name)
	if parts == nil {
		return name, -1
	}
	arity, _ = strconv.Atoi(parts[2]) // at most three digits
	return parts[1], arity
}

// takes reports whether a function can be called with so many arguments, going by its signature.
func (s *Symbol) takes(arity int) bool {
	_, list, ok := strings.Cut(s.Signature, s.Name+"(")
	if !ok || strings.HasPrefix(list, ")") {
		return arity == 0
	}
	l := lexer{content: []byte(list), lexicon: lexC}
	most, optional, depth := 1, 0, 0
	for t := l.next(); t.kind != tokenNone; t = l.next() {
		switch mark := l.mark(t); {
		case mark == ')' && depth == 0:
			return most-optional <= arity && arity <= most
		case mark == ',' && depth == 0:
			most++
		case mark == '\\' && startsWith(l.content, t.end, `\`):
			optional++
		case mark == '{', mark == '<' && startsWith(l.content, t.end, "<"):
			depth++
		case mark == '}', mark == '>' && startsWith(l.content, t.end, ">"):
			depth--
		default:
			depth += nesting(mark)
		}
	}
	return arity >= most-optional // the signature was cut short
}
