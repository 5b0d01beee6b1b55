package review

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"paddock/internal/syntax"
	"paddock/internal/text"
)

// parameters are what a signature asks of a call.
type parameters struct {
	required, optional int
	variadic           bool
	// keywords are the names that a Python call may use. With anyKeyword it may use others too.
	keywords   []string
	anyKeyword bool
}

// beforeParameters is what may stand between a function's name, or its type parameters, and its "(".
var beforeParameters = regexp.MustCompile(`^\??( ?= ?(async ?)?(function ?)?)? ?`)

// parametersOf reads a signature. It gives nil for any that it cannot read for certain.
func parametersOf(symbol *syntax.Symbol, language *syntax.Language) *parameters {
	signature := symbol.Signature
	if language.Name == "go" && strings.HasPrefix(signature, "func (") {
		_, signature, _ = splitList(signature[len("func "):])
	}
	at := syntax.IndexWord([]byte(signature), symbol.Name, 0)
	if at < 0 || !symbol.Kind.IsCallable() {
		return nil
	}
	rest := signature[at+len(symbol.Name):]
	rest = rest[len(beforeParameters.FindString(rest)):]
	if strings.HasPrefix(rest, "<") || strings.HasPrefix(rest, "[") {
		_, rest, _ = splitList(rest)
	}
	items, _, closed := splitList(rest)
	if !closed || rest[0] != '(' {
		return nil
	}
	p, isPython := &parameters{}, language.Name == "python"
	for i, item := range items {
		name, _, _ := strings.Cut(item, ":")
		isReceiver := i == 0 && language.Name != "go" && isSelf(lastWord([]byte(name)))
		switch {
		case isReceiver || item == "void" || item == "*" || item == "/":
			continue
		case isPython && strings.HasPrefix(item, "**"):
			p.anyKeyword, p.variadic = true, true
		case isPython && item[0] == '*' || strings.Contains(name, "...") || strings.HasPrefix(item, "vararg ") || strings.HasPrefix(item, "params "):
			p.variadic = true
		case strings.HasSuffix(name, "?") || strings.Contains(strings.ReplaceAll(item, "=>", ""), "="):
			p.optional++
		default:
			p.required++
		}
		p.keywords = append(p.keywords, leadingWord(item))
	}
	return p
}

// splitList splits the bracketed list that code starts with at its own commas. What lies in further
// brackets or in quotes is left out of the items.
func splitList(code string) (items []string, rest string, closed bool) {
	var item []byte
	var quote byte
	depth := 0
	for i := 0; i < len(code); i++ {
		c := code[i]
		isArrow := c == '>' && i > 0 && strings.IndexByte("=-", code[i-1]) >= 0 || strings.HasPrefix(code[i:], "<-")
		switch {
		case quote != 0:
			switch c {
			case '\\':
				i++
			case quote:
				quote = 0
			}
		case c == '"' || c == '`' || c == '\'' && i > 0 && code[i-1] != '&' && code[i-1] != '<': // not a Rust lifetime
			quote = c
		case !isArrow && strings.IndexByte("([{<", c) >= 0:
			depth++
			if depth == 2 {
				item = append(item, c)
			}
		case depth == 1 && (c == ',' || !isArrow && strings.IndexByte(")]}>", c) >= 0):
			if trimmed := strings.TrimSpace(string(item)); trimmed != "" {
				items = append(items, trimmed)
			}
			item = nil
			if c != ',' {
				return items, code[i+1:], slices.Contains([]string{"()", "[]", "<>"}, code[:1]+string(c))
			}
		case !isArrow && strings.IndexByte(")]}>", c) >= 0:
			depth--
		case depth == 1:
			item = append(item, c)
		}
	}
	return nil, "", false
}

// mismatch says why a call cannot fit, or gives "".
func (p *parameters) mismatch(call *syntax.Call) string {
	for _, keyword := range call.Keywords {
		if !p.anyKeyword && !slices.Contains(p.keywords, keyword) {
			return "passes " + shorten(keyword, maxName) + ", which is no longer a parameter"
		}
	}
	given := text.Count(call.Arguments, "argument")
	switch {
	case call.Spread:
	case call.Arguments < p.required:
		return fmt.Sprintf("passes %s, and now needs %d", given, p.required)
	case call.Arguments > p.required+p.optional && !p.variadic:
		return fmt.Sprintf("passes %s, and now may pass %d", given, p.required+p.optional)
	}
	return ""
}

// checkCall holds a call against both signatures. One that fits only the old is a problem, and one
// that fits neither is unlikely to be the target's.
func (t *target) checkCall(u *use, call *syntax.Call, receiver string) {
	// Type.method(x) may pass the receiver as an argument.
	if t.oldParameters == nil || t.newParameters == nil || t.owner != "" && receiver == t.owner {
		return
	}
	switch problem := t.newParameters.mismatch(call); {
	case problem == "":
	case t.oldParameters.mismatch(call) == "":
		u.problem = problem
	case u.rank != bound:
		u.rank = unlikely
	}
}
