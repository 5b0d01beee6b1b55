package sed

import (
	"cmp"
	"strconv"
	"strings"

	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
)

// address chooses lines.
type address struct {
	// kind is 0 for none, '$', '/' for a pattern, '=' for a line, '~' for line~step, and as a
	// second address '+' for that many more lines or '%' for up to a multiple.
	kind       byte
	line, step int
	// pattern is nil for //, which means the last one used.
	pattern *regex.Regexp
}

type instruction struct {
	from, to address
	negated  bool
	verb     byte
	// text is what a, i and c add, a label, or a file's name.
	text string
	// number is the status of q, or the instruction that a branch or the end of a block leads to.
	number       int
	substitution *substitution
	mapping      *strings.Replacer
	// open says that the line is in the range, begun that one has been, and last where a counted range ends.
	open, begun bool
	last        int
}

// parser reads a script. After a problem it has nothing left to read.
type parser struct {
	*command.Call
	source, rest string
	problem      error
}

func (p *parser) fail(err error) { p.problem, p.rest = cmp.Or(p.problem, err), "" }

func (p *parser) failf(format string, args ...any) {
	p.fail(command.Failf("-e expression #1, char %d: "+format, append([]any{len(p.source) - len(p.rest)}, args...)...))
}

func (p *parser) skip(set string) { p.rest = strings.TrimLeft(p.rest, set) }

// take consumes the next byte if it is in the set, and gives it, or else 0.
func (p *parser) take(set string) (b byte) {
	if p.rest != "" && strings.IndexByte(set, p.rest[0]) >= 0 {
		b, p.rest = p.rest[0], p.rest[1:]
	}
	return b
}

// until consumes all before the first byte of the set.
func (p *parser) until(set string) (taken string) {
	end := strings.IndexAny(p.rest, set)
	if end < 0 {
		end = len(p.rest)
	}
	taken, p.rest = p.rest[:end], p.rest[end:]
	return taken
}

func (p *parser) number() (n int, found bool) {
	digits := p.rest
	p.skip("0123456789")
	value, err := strconv.ParseUint(digits[:len(digits)-len(p.rest)], 10, 60)
	return int(value), err == nil
}

func parse(c *command.Call, source string) ([]*instruction, error) {
	const instructionBytes = 256
	p := parser{Call: c, source: source, rest: source}
	var program []*instruction
	var blocks []*instruction
	labels := map[string]int{}
	for p.skip(" \t\n;"); p.rest != "" && c.Hold(instructionBytes); p.skip(" \t\n;") {
		in := p.instruction()
		switch in.verb {
		case '{':
			blocks = append(blocks, in)
		case '}':
			if len(blocks) == 0 {
				p.failf("unexpected `}'")
				continue
			}
			blocks[len(blocks)-1].number, blocks = len(program), blocks[:len(blocks)-1]
		case ':':
			labels[in.text] = len(program)
		}
		program = append(program, in)
	}
	if len(blocks) > 0 {
		p.failf("unmatched `{'")
	}
	labels[""] = len(program)
	for _, in := range program {
		if strings.IndexByte("btT", in.verb) >= 0 {
			var known bool
			in.number, known = labels[in.text]
			if !known {
				p.fail(command.Failf("can't find label for jump to `%s'", in.text))
			}
		}
	}
	return program, cmp.Or(c.Err(), p.problem)
}

func (p *parser) instruction() *instruction {
	in := &instruction{from: p.address("")}
	p.skip(" \t")
	if in.from.kind != 0 && p.take(",") != 0 {
		p.skip(" \t")
		in.to = p.address("+~")
		if in.to.kind == 0 {
			p.failf("unexpected `,'")
		}
	}
	if in.from.kind == '=' && in.from.line == 0 && in.to.kind != '/' {
		p.failf("invalid usage of line address 0")
	}
	for p.skip(" \t"); p.take("!") != 0; p.skip(" \t") {
		in.negated = true
	}
	if p.rest == "" {
		p.failf("missing command")
		return in
	}
	in.verb, p.rest = p.rest[0], p.rest[1:]
	p.operands(in)
	return in
}

func (p *parser) operands(in *instruction) {
	switch in.verb {
	case '{':
		return
	case '#', 'r':
		in.text = strings.TrimSpace(p.until("\n"))
	case 'a', 'i', 'c':
		in.text = p.addedText()
	case ':', 'b', 't', 'T':
		p.skip(" \t")
		in.text = p.until("; \t\n}")
		if in.verb == ':' && in.text == "" {
			p.failf(`":" lacks a label`)
		}
		return
	case 'q', 'Q', 'l':
		p.skip(" \t")
		in.number, _ = p.number()
	case 's':
		in.substitution = p.substitution()
	case 'y':
		in.mapping = p.mapping()
	case 'w', 'W', 'e', 'R':
		p.fail(command.Unsupported("sed's "+string(in.verb)+" command", "print with p, and redirect with >"))
	default:
		if strings.IndexByte("}=dDgGhHnNpPxzF", in.verb) < 0 {
			p.failf("unknown command: `%c'", in.verb)
		}
	}
	p.skip(" \t")
	if p.rest != "" && strings.IndexByte(";\n}#", p.rest[0]) < 0 {
		p.failf("extra characters after command")
	}
}

// address reads one, which may be relative in the ways that relative lists.
func (p *parser) address(relative string) (a address) {
	if sign := p.take(relative); sign != 0 {
		a.kind = map[byte]byte{'+': '+', '~': '%'}[sign]
		a.line, _ = p.number()
		return a
	}
	if line, found := p.number(); found {
		a.kind, a.line = '=', line
		if p.take("~") != 0 {
			a.step, _ = p.number()
			if a.step > 0 {
				a.kind = '~'
			}
		}
		return a
	}
	a.kind = p.take(`$/\`)
	switch a.kind {
	case '/':
		p.rest = p.source[len(p.source)-len(p.rest)-1:]
		fallthrough
	case '\\':
		source := p.delimited(p.delimiter(), true)
		flags := ""
		for flag := p.take("IM"); flag != 0; flag = p.take("IM") {
			flags += string(flag)
		}
		a.kind, a.pattern = '/', p.compile(source, flags)
	}
	return a
}

func (p *parser) delimiter() (delimiter byte) {
	if p.rest != "" {
		delimiter, p.rest = p.rest[0], p.rest[1:]
	}
	return delimiter
}

// delimited reads up to a delimiter, which a backslash makes plain, as do a pattern's brackets.
func (p *parser) delimited(delimiter byte, isPattern bool) string {
	var out []byte
	for i := 0; i < len(p.rest); i++ {
		switch b := p.rest[i]; {
		case b == delimiter:
			p.rest = p.rest[i+1:]
			return string(out)
		case b == '\\' && i+1 < len(p.rest):
			i++
			if p.rest[i] != delimiter || !isPattern && delimiter == '&' {
				out = append(out, b)
			}
			out = append(out, p.rest[i])
		case b == '[' && isPattern:
			length := bracketLength(p.rest[i:])
			out, i = append(out, p.rest[i:i+length]...), i+length-1
		case b == '\n':
			i = len(p.rest)
		default:
			out = append(out, b)
		}
	}
	p.rest = ""
	p.failf("unterminated `s' command or address regex")
	return ""
}

// bracketLength is that of the bracket expression that s starts with, or 1 if it is not closed.
func bracketLength(s string) int {
	start := len(s) - len(strings.TrimPrefix(strings.TrimPrefix(s[1:], "^"), "]"))
	for i := start; i < len(s) && s[i] != '\n'; i++ {
		if s[i] == ']' {
			return i + 1
		}
		if end := strings.Index(s[i:min(i+16, len(s))], ":]"); strings.HasPrefix(s[i:], "[:") && end > 1 {
			i += end + 1
		}
	}
	return 1
}

func (p *parser) compile(source, flags string) *regex.Regexp {
	if source == "" {
		return nil
	}
	modes := "(?s)"
	if strings.ContainsAny(flags, "mM") {
		modes = "(?m)"
	}
	if strings.ContainsAny(flags, "iI") {
		modes += "(?i)"
	}
	expr, err := regex.Translate(source, regex.Dialect{Extended: p.Has("E"), Escapes: true})
	var compiled *regex.Regexp
	if err == nil {
		compiled, err = regex.Compile(p.Script, modes+expr, true)
	}
	if err != nil {
		p.fail(err)
		return nil
	}
	p.Hold(compiled.Size())
	return compiled
}

// addedText reads what follows a, i or c, on the same line or after a backslash on the next.
func (p *parser) addedText() string {
	p.skip(" \t")
	if p.rest == "" {
		p.failf("expected \\ after `a', `c' or `i'")
	}
	if p.take(`\`) != 0 {
		if after, nextLine := strings.CutPrefix(strings.TrimLeft(p.rest, " \t"), "\n"); nextLine {
			p.rest = after
		}
		if p.rest == "" {
			return "" // $a\ only ends the last line
		}
	}
	var out strings.Builder
	for out.WriteString(p.until("\\\n")); p.take(`\`) != 0 && p.rest != ""; out.WriteString(p.until("\\\n")) {
		var char string
		char, p.rest = escapedChar(p.rest)
		out.WriteString(char)
	}
	return out.String() + "\n"
}

// escapedChar reads what follows a backslash in text.
func escapedChar(s string) (char, rest string) {
	length := 1
	if s[0] == 'x' {
		length += min(len(s[1:])-len(strings.TrimLeft(s[1:], "0123456789abcdefABCDEF")), 2)
	}
	if length == 1 && strings.IndexByte("afnrtv", s[0]) < 0 {
		return s[:1], s[1:]
	}
	char, _ = command.Unescape(`\`+s[:length], command.FormatEscapes)
	return char, s[length:]
}

func (p *parser) mapping() *strings.Replacer {
	delimiter := p.delimiter()
	var sides [2][]string
	for i := range sides {
		side, _ := command.Unescape(p.delimited(delimiter, false), command.FormatEscapes)
		sides[i] = strings.Split(side, "")
	}
	if len(sides[0]) != len(sides[1]) {
		p.failf("strings for `y' command are different lengths")
		return nil
	}
	var pairs []string
	for i := range sides[0] {
		pairs = append(pairs, sides[0][i], sides[1][i])
	}
	return strings.NewReplacer(pairs...)
}
