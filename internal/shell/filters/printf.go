package filters

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
)

// errOutputEnded is the \c of a %b.
var errOutputEnded = errors.New(`\c`)

// Printf is bash's printf, once its -v is dealt with.
func Printf(c *command.Call) error {
	if len(c.Args) == 0 {
		return &command.Failure{Status: 2, Message: "usage: printf [-v var] format [arguments]"}
	}
	for args := c.Args[1:]; ; {
		before := len(args)
		if err := formatOnce(c, c.Args[0], &args); errors.Is(err, errOutputEnded) {
			return nil
		} else if err != nil || len(args) == 0 || len(args) == before || c.Stopped() {
			return err
		}
	}
}

// directive is one % of a format. Its precision is -1 if it has none.
type directive struct {
	flags            string
	width, precision int
}

// formatOnce goes through a format, taking from args what it needs.
func formatOnce(c *command.Call, format string, args *[]string) error {
	next := func() (arg string) {
		if len(*args) > 0 {
			arg, *args = (*args)[0], (*args)[1:]
		}
		return arg
	}
	size := func() int {
		rest, starred := strings.CutPrefix(format, "*")
		if starred {
			format = rest
			return int(integerOf(c, next()))
		}
		rest = strings.TrimLeft(format, "0123456789")
		n, _ := strconv.Atoi(format[:len(format)-len(rest)]) // no digits are zero, and too many the most
		format = rest
		return n
	}
	for !c.Stopped() {
		plain, rest, more := strings.Cut(format, "%")
		plain, _ = command.Unescape(plain, command.FormatEscapes)
		c.Out.String(plain)
		if !more {
			break
		}
		format = strings.TrimLeft(rest, "-+ #0'")
		d := directive{flags: strings.ReplaceAll(rest[:len(rest)-len(format)], "'", ""), precision: -1}
		d.width = size()
		if d.width < 0 {
			d.flags, d.width = d.flags+"-", -d.width
		}
		format, more = strings.CutPrefix(format, ".")
		if more {
			d.precision = size()
		}
		format = strings.TrimLeft(format, "lhLjzt")
		if format == "" {
			return command.Failf("`%%': missing format character")
		}
		const widest = 1_000_000 // package fmt's own limit
		if d.width < 0 || d.width > widest || d.precision > widest {
			return fault.New(fault.TooLarge, "a field of printf is at most %d wide", widest).WithHint("use a smaller width")
		}
		verb := format[0]
		format = format[1:]
		if verb == '%' {
			c.Out.Byte('%')
		} else if err := d.write(c, verb, next()); err != nil {
			return err
		}
	}
	return nil
}

func (d directive) write(c *command.Call, verb byte, arg string) (err error) {
	switch verb {
	case 'd', 'i':
		d.writeNumber(c, 'd', integerOf(c, arg))
	case 'u':
		d.writeNumber(c, 'd', uint64(integerOf(c, arg)))
	case 'o', 'x', 'X':
		d.writeNumber(c, verb, uint64(integerOf(c, arg)))
	case 'e', 'E', 'f', 'F', 'g', 'G':
		value, err := strconv.ParseFloat(strings.TrimSpace(arg), 64)
		if err != nil {
			value = float64(integerOf(c, arg))
		}
		if d.precision < 0 {
			d.precision = 6
		}
		d.writeNumber(c, verb, value)
	case 'c':
		d.writeText(c, (arg + "\x00")[:1])
	case 's':
		d.writeText(c, arg)
	case 'b':
		text, stop := command.Unescape(arg, command.ArgumentEscapes)
		d.writeText(c, text)
		if stop {
			return errOutputEnded
		}
	case 'q':
		d.writeText(c, backslashed(arg))
	case '(':
		return command.Unsupported("printf's %(…)T", "leave it out: there is no clock")
	default:
		return command.Failf("`%c': invalid format character", verb)
	}
	return nil
}

func (d directive) writeNumber(c *command.Call, verb byte, value any) {
	format := "%" + d.flags + "*"
	if d.precision >= 0 {
		format += fmt.Sprint(".", d.precision)
	}
	c.Out.Printf(format+string(rune(verb)), d.width, value)
}

// writeText counts bytes, where package fmt would count characters.
func (d directive) writeText(c *command.Call, text string) {
	if d.precision >= 0 {
		text = text[:min(len(text), d.precision)]
	}
	if padding := strings.Repeat(" ", max(d.width-len(text), 0)); strings.Contains(d.flags, "-") {
		c.Out.String(text + padding)
	} else {
		c.Out.String(padding + text)
	}
}

// integerOf warns of what is no number, and gives the number that it starts with.
func integerOf(c *command.Call, arg string) int64 {
	if len(arg) > 1 && (arg[0] == '\'' || arg[0] == '"') {
		return int64(arg[1])
	}
	digits := strings.TrimLeft(arg, " \t")
	value, err := strconv.ParseInt(digits, 0, 64)
	if err != nil && arg != "" && !errors.Is(err, strconv.ErrRange) {
		c.Warn("%s: invalid number", arg)
		value, _ = strconv.ParseInt(digits[:len(digits)-len(strings.TrimLeft(digits, "+-0123456789"))], 0, 64)
	}
	return value
}

// backslashed quotes a word as %q does.
func backslashed(word string) string {
	if word == "" || strings.ContainsFunc(word, func(r rune) bool { return r < ' ' }) {
		quoted, _ := syntax.Quote(word, syntax.LangBash) // fails only for a NUL, which no word holds
		return quoted
	}
	var out []byte
	for i, b := range []byte(word) {
		if strings.IndexByte(" !\"$&'()*,;<>?[\\]^`{|}", b) >= 0 || i == 0 && (b == '#' || b == '~') {
			out = append(out, '\\')
		}
		out = append(out, b)
	}
	return string(out)
}
