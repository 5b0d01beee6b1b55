package sed

import (
	"bytes"
	"iter"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
)

// machine runs a program over its input.
type machine struct {
	*command.Call
	program   []*instruction
	quiet     bool
	separator byte

	input     *command.Reader
	nextInput func() (*command.Reader, bool)
	name      string
	line      int
	// unended says that the line in the pattern space came without a separator, holdUnended the same
	// of the hold space, and lacksSeparator that such a line was the last thing written.
	unended, holdUnended, lacksSeparator bool

	space, hold, scratch []byte
	held                 int
	// appended is what a and r have queued for the end of the cycle.
	appended []byte
	appends  bool
	last     *regex.Regexp
	// jumps counts the branches taken since a line was read.
	jumps          int
	replaced, quit bool
	exitStatus     int
}

// ending is how a cycle ends.
type ending uint8

const (
	goOn ending = iota
	printed
	deleted
	restarted
)

func (m *machine) process(inputs iter.Seq[*command.Reader]) {
	next, stop := iter.Pull(inputs)
	defer stop()
	m.nextInput, m.input, m.line = next, nil, 0
	for _, in := range m.program {
		in.open = in.from.kind == '=' && in.from.line == 0
		in.begun = in.open
	}
	lastNeeded := m.lastLineNeeded()
	for end := printed; !m.quit && m.line < lastNeeded && (end == restarted && m.jumped() || m.read(false)); {
		end = m.cycle()
		if end == printed && !m.quiet {
			m.write(m.space, m.unended)
		}
		m.flushAppended()
	}
}

// lastLineNeeded lets sed -n 'A,Bp' stop at B.
func (m *machine) lastLineNeeded() (last int) {
	const all = 1 << 62
	for _, in := range m.program {
		if in.verb != 'p' || in.negated || in.from.kind != '=' || in.to.kind != 0 && in.to.kind != '=' {
			return all
		}
		last = max(last, in.from.line, in.to.line)
	}
	if !m.quiet || len(m.Args) > 1 || m.Has("i") {
		return all
	}
	return last
}

func (m *machine) atEnd() bool {
	for m.input == nil || !m.input.More() {
		var more bool
		m.input, more = m.nextInput()
		if !more {
			return true
		}
	}
	return false
}

// read puts the next line in the pattern space, or after what is there.
func (m *machine) read(joins bool) bool {
	if m.atEnd() {
		return false
	}
	record := m.input.Record(m.separator)
	line := command.Chomp(record, m.separator)
	if joins {
		m.space = append(append(m.space, m.separator), line...)
	} else {
		m.space, m.replaced = append(m.space[:0], line...), false
	}
	m.name, m.line, m.jumps, m.unended = m.input.Name, m.line+1, 0, len(line) == len(record)
	return true
}

func (m *machine) writeRaw(text []byte) {
	if m.lacksSeparator {
		m.Out.Byte(m.separator)
	}
	m.lacksSeparator = false
	m.Out.Bytes(text)
}

func (m *machine) write(text []byte, unended bool) {
	m.writeRaw(text)
	m.lacksSeparator = unended
	if !unended {
		m.Out.Byte(m.separator)
	}
}

func (m *machine) flushAppended() {
	if m.appends {
		m.writeRaw(m.appended)
		m.appended, m.appends = nil, false
	}
}

func (m *machine) jumped() bool {
	const mostJumps = 1_000_000
	m.jumps++
	if m.jumps > mostJumps {
		m.Abort(fault.New(fault.TooLarge, "sed branched %d times on one line", mostJumps).WithHint("check the loop's condition"))
	}
	return !m.Stopped()
}

// use gives the pattern to match with, which for // is the last one used.
func (m *machine) use(pattern *regex.Regexp) *regex.Regexp {
	if pattern != nil {
		m.last = pattern
	} else if m.last == nil {
		m.Warn("no previous regular expression")
		m.quit, m.quiet = true, true
	}
	return m.last
}

func (m *machine) matches(a address) bool {
	switch a.kind {
	case '=':
		return m.line == a.line
	case '~':
		return m.line >= a.line && (m.line-a.line)%a.step == 0
	case '$':
		return m.atEnd()
	case '/':
		pattern := m.use(a.pattern)
		return pattern != nil && pattern.Match(m.space)
	}
	return true
}

func (m *machine) selects(in *instruction) bool {
	if in.to.kind == 0 {
		return m.matches(in.from)
	}
	if !in.open {
		// A range from a line that n or N has passed over starts at the next that is seen.
		exact := m.matches(in.from)
		if !exact && (in.from.kind != '=' || in.begun || m.line < in.from.line) {
			return false
		}
		in.open, in.begun, in.last = true, true, in.to.line
		switch {
		case in.to.kind == '/':
			return true
		case in.to.kind == '=' && exact:
			in.last = max(in.last, m.line)
		case in.to.kind == '+':
			in.last += m.line
		case in.to.kind == '%' && in.last > 0:
			in.last *= m.line/in.last + 1
		}
	}
	if strings.IndexByte("=+%", in.to.kind) < 0 {
		in.open = !m.matches(in.to)
		return true
	}
	in.open = m.line < in.last
	return m.line <= in.last || in.to.kind != '='
}

func (m *machine) cycle() ending {
	for next := 0; next < len(m.program); {
		in := m.program[next]
		next++
		if m.selects(in) == in.negated {
			if in.verb == '{' {
				next = in.number
			}
			continue
		}
		if in.verb == 'b' || in.verb == 't' && m.replaced || in.verb == 'T' && !m.replaced {
			next = in.number
			if !m.jumped() {
				return deleted
			}
		}
		if end := m.execute(in); end != goOn {
			return end
		}
		if size := len(m.space) + len(m.hold) + len(m.appended); size > m.held {
			if !m.Fits("sed's pattern space", max(len(m.space), len(m.hold))) || !m.Hold(2*(size-m.held)) {
				return deleted
			}
			m.held = size
		}
	}
	return printed
}

func (m *machine) execute(in *instruction) ending {
	switch in.verb {
	case 's':
		if m.substitute(in.substitution) {
			m.replaced = true
			if in.substitution.prints {
				m.write(m.space, m.unended)
			}
		}
	case 'p':
		m.write(m.space, m.unended)
	case 'P':
		first, _, more := bytes.Cut(m.space, []byte{m.separator})
		m.write(first, m.unended && !more)
	case 'd':
		return deleted
	case 'D':
		_, rest, more := bytes.Cut(m.space, []byte{m.separator})
		if !more {
			return deleted
		}
		m.space = rest
		return restarted
	case 'n', 'N':
		if m.atEnd() {
			return printed
		}
		if in.verb == 'n' && !m.quiet {
			m.write(m.space, m.unended)
		}
		m.flushAppended()
		m.read(in.verb == 'N')
	case 'c':
		if !in.open || in.negated {
			m.writeRaw([]byte(in.text))
		}
		return deleted
	case 'q', 'Q':
		m.quit, m.exitStatus = true, in.number&0xff
		if in.verb == 'Q' {
			m.appends = false
			return deleted
		}
		m.unended = false
		return printed
	default:
		m.edit(in)
	}
	return goOn
}

// edit runs the instructions that never end a cycle.
func (m *machine) edit(in *instruction) {
	switch in.verb {
	case 'a':
		m.appended, m.appends = append(m.appended, in.text...), true
	case 'r':
		release := m.Scope()
		content, _ := m.ReadAll(in.text) // as in sed, a file that cannot be read adds nothing
		release()
		if len(content) > 0 {
			m.appended, m.appends = append(m.appended, content...), true
		}
	case 'i':
		m.writeRaw([]byte(in.text))
	case '=':
		m.writeRaw([]byte(strconv.Itoa(m.line) + "\n"))
	case 'F':
		m.writeRaw([]byte(m.name + "\n"))
	case 'l':
		m.writeRaw(unambiguous(m.space))
	case 'g':
		m.space, m.unended = append(m.space[:0], m.hold...), m.holdUnended
	case 'G':
		m.space = append(append(m.space, m.separator), m.hold...)
	case 'h':
		m.hold, m.holdUnended = append(m.hold[:0], m.space...), m.unended
	case 'H':
		m.hold = append(append(m.hold, m.separator), m.space...)
	case 'x':
		m.space, m.hold, m.unended, m.holdUnended = m.hold, m.space, m.holdUnended, m.unended
	case 'z':
		m.space = m.space[:0]
	case 'y':
		m.space = append(m.space[:0], in.mapping.Replace(string(m.space))...)
	case 't', 'T':
		m.replaced = false
	}
}

// unambiguous is the output of l.
func unambiguous(text []byte) (out []byte) {
	const width = 69
	column := 0
	for _, b := range text {
		char := string(rune(b))
		if at := strings.IndexByte("\\\a\b\f\n\r\t\v", b); at >= 0 {
			char = `\` + `\abfnrtv`[at:at+1]
		} else if b < ' ' || b > '~' {
			char = `\` + strconv.FormatInt(0o1000+int64(b), 8)[1:]
		}
		column += len(char)
		if column > width {
			out, column = append(out, "\\\n"...), len(char)
		}
		out = append(out, char...)
	}
	return append(out, "$\n"...)
}
