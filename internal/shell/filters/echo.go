package filters

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/shell/command"
)

func echo(c *command.Call) error {
	args, ending, escapes := c.Args, "\n", false
	for ; len(args) > 0 && len(args[0]) > 1 && strings.TrimRight(args[0], "neE") == "-"; args = args[1:] {
		for _, letter := range args[0][1:] {
			if letter == 'n' {
				ending = ""
			} else {
				escapes = letter == 'e'
			}
		}
	}
	for i, arg := range args {
		if i > 0 {
			c.Out.Byte(' ')
		}
		stop := false
		if escapes {
			arg, stop = command.Unescape(arg, command.EchoEscapes)
		}
		c.Out.String(arg)
		if stop {
			return nil
		}
	}
	c.Out.String(ending)
	return nil
}

func yes(c *command.Call) error {
	line := cmp.Or(strings.Join(c.Args, " "), "y") + "\n"
	for lines := strings.Repeat(line, 8192/len(line)+1); !c.Stopped(); {
		c.Out.String(lines)
	}
	return nil
}

func seq(c *command.Call) error {
	// A negative number is an operand, though it looks like a flag.
	at := slices.IndexFunc(c.Args, func(arg string) bool { return len(arg) > 1 && arg[0] == '-' && (isDigit(arg[1]) || arg[1] == '.') })
	if at >= 0 && !slices.ContainsFunc(c.Args[:at], func(arg string) bool { return arg == "--" || isDigit((arg + " ")[0]) }) {
		c.Args = slices.Insert(slices.Clone(c.Args), at, "--")
	}
	if err := c.Parse("+ s|separator= w|equal-width f|format="); err != nil {
		return err
	}
	var words []string
	switch len(c.Args) {
	case 1:
		words = []string{"1", "1", c.Args[0]}
	case 2:
		words = []string{c.Args[0], "1", c.Args[1]}
	case 3:
		words = c.Args
	default:
		return command.Failf("missing or extra operand")
	}
	var values [3]float64
	for i, word := range words {
		var err error
		values[i], err = strconv.ParseFloat(word, 64)
		if err != nil || i == 1 && values[i] == 0 {
			return command.Failf("invalid argument: '%s'", word)
		}
	}
	decimals := func(word string) int { _, fraction, _ := strings.Cut(word, "."); return min(len(fraction), 17) }
	first, step, last, precision := values[0], values[1], values[2], max(decimals(words[0]), decimals(words[1]))
	width, separator, format := 0, "\n", c.Value("f")
	if c.Has("w") {
		width = max(len(strconv.FormatFloat(first, 'f', precision, 64)), len(strconv.FormatFloat(last, 'f', precision, 64)), len(words[0]))
	}
	if c.Has("s") {
		separator = c.Value("s")
	}
	var digits []byte
	for i := 0.0; !c.Stopped(); i++ {
		value := first + i*step
		if !((value-last)/step <= 1e-9) { // the slack is for 0.1 and its like; NaN ends it too
			if i > 0 {
				c.Out.Byte('\n')
			}
			break
		}
		if i > 0 {
			c.Out.String(separator)
		}
		switch whole := int64(value); {
		case format != "":
			if err := formatOnce(c, format, &[]string{strconv.FormatFloat(value, 'g', -1, 64)}); err != nil {
				return err
			}
		case precision == 0 && width == 0 && float64(whole) == value:
			digits = strconv.AppendInt(digits[:0], whole, 10)
			c.Out.Bytes(digits)
		default:
			c.Out.Printf("%0*.*f", width, precision, value)
		}
	}
	return nil
}
