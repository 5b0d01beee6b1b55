package sed

import (
	"bytes"
	"strings"

	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
)

// substitution is an s command.
type substitution struct {
	pattern     *regex.Regexp
	replacement []replacementPart
	// nth is the first match to replace, and with global all after it are too.
	nth            int
	global, prints bool
}

// replacementPart is text, a group (kind '&'), or a change of case (kind U, L, u, l or E).
type replacementPart struct {
	kind  byte
	text  string
	group int
}

func (p *parser) substitution() *substitution {
	delimiter := p.delimiter()
	source := p.delimited(delimiter, true)
	s := &substitution{replacement: replacementOf(p.delimited(delimiter, false)), nth: 1}
	flags := ""
	for p.rest != "" && strings.IndexByte(" \t;\n}#", p.rest[0]) < 0 {
		if nth, found := p.number(); found && nth > 0 {
			s.nth = nth
		} else if flag := p.take("gpiImM"); flag != 0 {
			flags += string(flag)
		} else if flag := p.take("we"); flag != 0 {
			p.fail(command.Unsupported("the flag "+string(flag)+" of sed's s", "print with p, and redirect with >"))
		} else {
			p.failf("unknown option to `s'")
		}
	}
	s.global, s.prints, s.pattern = strings.Contains(flags, "g"), strings.Contains(flags, "p"), p.compile(source, flags)
	for _, part := range s.replacement {
		if s.pattern != nil && part.group > s.pattern.Groups() {
			p.failf("invalid reference \\%d on `s' command's RHS", part.group)
		}
	}
	return s
}

func replacementOf(source string) (parts []replacementPart) {
	for source != "" {
		var part replacementPart
		switch end := strings.IndexAny(source, `\&`); {
		case end < 0 || source == `\`:
			part.text, source = source, ""
		case end > 0:
			part.text, source = source[:end], source[end:]
		case source[0] == '&':
			part.kind, source = '&', source[1:]
		case source[1]-'0' < 10:
			part.kind, part.group, source = '&', int(source[1]-'0'), source[2:]
		case strings.IndexByte("ULulE", source[1]) >= 0:
			part.kind, source = source[1], source[2:]
		default:
			part.text, source = escapedChar(source[1:])
		}
		parts = append(parts, part)
	}
	return parts
}

// substitute reports whether anything was replaced.
func (m *machine) substitute(s *substitution) bool {
	pattern := m.use(s.pattern)
	if pattern == nil {
		return false
	}
	out, done, count := m.scratch[:0], 0, 0
	for found := range pattern.All(m.space) {
		count++
		if count < s.nth {
			continue
		}
		out = m.replace(append(out, m.space[done:found[0]]...), s.replacement, found)
		done = found[1]
		if !s.global {
			break
		}
	}
	if count < s.nth {
		return false
	}
	m.space, m.scratch = append(out, m.space[done:]...), m.space
	return true
}

func (m *machine) replace(out []byte, parts []replacementPart, found []int) []byte {
	var lasting, once byte
	for _, part := range parts {
		start := len(out)
		switch part.kind {
		case 'U', 'L', 'E':
			lasting = part.kind
		case 'u', 'l':
			once = part.kind
		case '&':
			if 2*part.group < len(found) && found[2*part.group] >= 0 {
				out = append(out, m.space[found[2*part.group]:found[2*part.group+1]]...)
			}
		default:
			out = append(out, part.text...)
		}
		if len(out) > start {
			changeCase(out[start:], lasting)
			changeCase(out[start:start+1], once)
			once = 0
		}
		if !m.Fits("sed's pattern space", len(out)) {
			break
		}
	}
	return out
}

func changeCase(text []byte, how byte) {
	if at := bytes.IndexByte([]byte("UuLl"), how); at >= 0 {
		for i, b := range text {
			if b-"aaAA"[at] < 26 {
				text[i] ^= 'a' - 'A'
			}
		}
	}
}
