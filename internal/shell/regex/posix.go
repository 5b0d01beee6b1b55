// Package regex reads the patterns that shell commands take (POSIX basic and extended regexes with
// GNU's additions, and wildcards) and runs them in bounded time. It opens nothing.
//
// Translate rewrites a BRE (POSIX XBD 9.3) or an ERE (9.4) in the syntax of package regexp, which matches
// in linear time and so has no back-references. Regexp estimates each search's cost before it starts.
package regex

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"paddock/internal/search/match"
	"paddock/internal/shell/command"
)

// Dialect says how a POSIX regex is read.
type Dialect struct {
	Extended bool
	// Escapes makes \n, \t, \r and \xHH characters, inside brackets too, as they are to sed.
	Escapes bool
}

// Translate gives a POSIX regex in the syntax of package regexp.
func Translate(pattern string, dialect Dialect) (string, error) {
	if len(pattern) > match.MaxPatternBytes {
		return "", tooLarge()
	}
	t := translator{Dialect: dialect, rest: pattern, atom: -1}
	for t.rest != "" {
		if err := t.next(); err != nil {
			return "", err
		}
	}
	if len(t.groups) > 0 {
		return "", command.Failf(`Unmatched ( or \(`)
	}
	return string(t.out), nil
}

type translator struct {
	Dialect
	rest string
	out  []byte
	// atom is where the last thing that can be repeated starts in out, or -1.
	atom     int
	repeated bool
	groups   []int
}

func (t *translator) emit(atom string) {
	t.atom, t.repeated = len(t.out), false
	t.out = append(t.out, atom...)
}

func (t *translator) operator(text string) { t.out, t.atom = append(t.out, text...), -1 }

func (t *translator) char() string {
	_, size := utf8.DecodeRuneInString(t.rest)
	char := t.rest[:size]
	t.rest = t.rest[size:]
	return char
}

func (t *translator) next() error {
	char, escaped := t.char(), false
	if char == `\` {
		if t.rest == "" {
			return command.Failf("Trailing backslash")
		}
		char, escaped = t.char(), true
	}
	switch {
	case strings.ContainsAny(char, "(){|+?") && escaped != t.Extended, char == "*" && !escaped:
		return t.special(char)
	case escaped:
		return t.escape(char)
	case char == "[":
		return t.bracket()
	case char == ".":
		t.emit(".")
	case char == "^" && (t.Extended || t.atom < 0 && !strings.HasSuffix(string(t.out), "^")):
		t.operator("^")
	case char == "$" && (t.Extended || t.rest == "" || strings.HasPrefix(t.rest, `\)`) || strings.HasPrefix(t.rest, `\|`)):
		t.operator("$")
	default:
		t.emit(regexp.QuoteMeta(char))
	}
	return nil
}

func (t *translator) special(char string) error {
	switch {
	case char == "(":
		if t.Extended && strings.HasPrefix(t.rest, "?") {
			return command.Unsupported("(? in an extended regex", "use plain ( ), or grep -P or rg")
		}
		t.groups = append(t.groups, len(t.out))
		t.operator("(")
	case char == ")" && len(t.groups) > 0:
		last := len(t.groups) - 1
		t.out, t.atom, t.repeated, t.groups = append(t.out, ')'), t.groups[last], false, t.groups[:last]
	case char == ")" && !t.Extended:
		return command.Failf(`Unmatched ) or \)`)
	case char == "|":
		t.operator("|")
	case char == "{" && t.atom >= 0:
		return t.interval()
	case char == ")" || char == "{" || t.atom < 0 && !t.Extended:
		t.emit(`\` + char)
	case t.atom >= 0:
		t.repeat(char)
	}
	return nil
}

// repeat applies an operator to the last atom. A second one repeats the first, and never makes it lazy.
func (t *translator) repeat(operator string) {
	if t.repeated {
		t.out = append(t.out[:t.atom], "(?:"+string(t.out[t.atom:])+")"...)
	}
	t.out, t.repeated = append(t.out, operator...), true
}

func (t *translator) interval() error {
	closer := `\}`
	if t.Extended {
		closer = "}"
	}
	bounds, rest, closed := strings.Cut(t.rest, closer)
	switch valid := closed && bounds != "" && strings.Trim(bounds, "0123456789,") == "" && strings.Count(bounds, ",") < 2; {
	case !valid && t.Extended:
		t.emit(`\{`)
		return nil
	case !valid:
		return command.Failf(`Unmatched \{ or invalid content of \{\}`)
	case bounds[0] == ',':
		bounds = "0" + bounds
	}
	t.rest = rest
	t.repeat("{" + bounds + "}")
	return nil
}

func (t *translator) escape(char string) error {
	switch {
	case strings.ContainsAny(char, "123456789"):
		return command.Unsupported("a back-reference in a pattern", "match the text without it, and filter again")
	case strings.ContainsAny(char, "wWS"):
		t.emit(`\` + char)
	case char == "s":
		t.emit("[[:space:]]")
	case char == "<" || char == ">" || char == "b":
		t.operator(`\b`)
	case char == "B":
		t.operator(`\B`)
	case char == "`":
		t.operator(`\A`)
	case char == "'":
		t.operator(`\z`)
	default:
		t.emit(literal(t.named(char)))
	}
	return nil
}

// named gives the character that an escaped one stands for.
func (t *translator) named(char string) string {
	if !t.Escapes || !strings.ContainsAny(char, "ntrfvax") {
		return char
	}
	digits := 0
	for char == "x" && digits < min(2, len(t.rest)) && strings.ContainsAny(t.rest[digits:digits+1], "0123456789abcdefABCDEF") {
		digits++
	}
	char, _ = command.Unescape(`\`+char+t.rest[:digits], command.FormatEscapes)
	// The bytes of one UTF-8 character, such as a byte-order mark, are written one by one.
	for t.rest = t.rest[digits:]; !utf8.FullRuneInString(char) && strings.HasPrefix(t.rest, `\x`) && len(t.rest) >= 4; t.rest = t.rest[4:] {
		next, _ := command.Unescape(t.rest[:4], command.FormatEscapes)
		char += next
	}
	return char
}

// literal writes one character so that it is itself, inside brackets or out.
func literal(char string) string {
	r, _ := utf8.DecodeRuneInString(char)
	if r == utf8.RuneError && len(char) == 1 {
		return char // refused when it is compiled
	}
	return fmt.Sprintf(`\x{%x}`, r)
}

// bracket reads a bracket expression (POSIX XBD 9.3.5). A ] at its start, a - at either end and a
// backslash are ordinary characters.
func (t *translator) bracket() error {
	class := "["
	if rest, negated := strings.CutPrefix(t.rest, "^"); negated {
		class, t.rest = "[^", rest
	}
	for first := true; t.rest != ""; first = false {
		if end := strings.Index(t.rest, ":]"); strings.HasPrefix(t.rest, "[:") && end > 1 {
			class, t.rest = class+t.rest[:end+2], t.rest[end+2:]
			continue
		}
		switch char := t.char(); {
		case char == "]" && !first:
			t.emit(class + "]")
			return nil
		case char == "-" && !first && !strings.HasPrefix(t.rest, "]"):
			class += "-"
		case char == `\` && t.Escapes && t.rest != "" && strings.ContainsAny(t.rest[:1], `ntrfvax\`):
			class += literal(t.named(t.char()))
		default:
			class += literal(char)
		}
	}
	return command.Failf("Unmatched [, [^, [:, [., or [=")
}
