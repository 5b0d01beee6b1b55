package command

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/text"
)

// Flag is one flag as it was given, under the first of its names.
type Flag struct{ Name, Value string }

// Flags are the flags of one command line, in the order given.
type Flags []Flag

// flagBytes is what a Flag costs, with room for the growth of their list. One word can hold millions.
const flagBytes = 128

// errHelped ends a command that has answered --help.
var errHelped = errors.New("help was asked for")

// Parse moves the flags in Args to Flags, as GNU's getopt_long reads them: the Utility Syntax
// Guidelines of POSIX (XBD 12.2), with long flags, and flags after operands. A long flag cannot be
// abbreviated. Each word of spec is one flag:
//
//	q|quiet      -q or --quiet
//	n|lines=     it takes a value
//	color=?      it may have a value, if that is attached
//	#            a number as a flag, as in -5
//	+            flags end at the first operand
//	--           "--" stays among the operands
func (c *Call) Parse(spec string) error {
	args, parser := c.Args, flagParser{c, spec}
	c.Args, c.flagWords = make([]string, 0, len(args)), nil
	for len(args) > 0 {
		arg, from := args[0], args
		args = args[1:]
		flags := len(c.Flags)
		var err error
		switch {
		case arg == "--":
			if strings.HasSuffix(spec, " --") {
				c.Args = append(c.Args, arg)
			}
			c.Args, args = append(c.Args, args...), nil
		case len(arg) < 2 || arg[0] != '-':
			c.Args = append(c.Args, arg)
			if spec[0] == '+' {
				c.Args, args = append(c.Args, args...), nil
			}
		case arg == "--help":
			c.Out.Line(c.Name + " takes " + DescribeFlags(spec))
			return errHelped
		case arg[1] == '-':
			args, err = parser.longFlag(arg[2:], args)
		default:
			args, err = parser.shortFlags(arg[1:], args)
		}
		if err != nil {
			return err
		}
		if len(c.Flags) > flags {
			c.flagWords = append(c.flagWords, from[:len(from)-len(args)]...)
		}
	}
	return nil
}

// FlagWords gives the flags of the last Parse as they were typed.
func (c *Call) FlagWords() []string { return c.flagWords }

// findFlag gives the first name of the flag that has this name, and its "=", "=?" or "".
func findFlag(spec, name string) (first, value string, ok bool) {
	for word := range strings.FieldsSeq(spec) {
		names := strings.TrimRight(word, "=?")
		for alias := range strings.SplitSeq(names, "|") {
			if alias == name {
				first, _, _ = strings.Cut(names, "|")
				return first, word[len(names):], true
			}
		}
	}
	return "", "", false
}

// flagParser reads the flag words of one call against a spec.
type flagParser struct {
	*Call
	spec string
}

func (p flagParser) longFlag(arg string, rest []string) ([]string, error) {
	name, value, attached := strings.Cut(arg, "=")
	first, takes, ok := findFlag(p.spec, name)
	switch {
	case !ok || len(name) < 2 || name == "--" || attached && takes == "":
		return nil, p.unknownFlag("--" + arg)
	case takes == "=" && !attached && len(rest) == 0:
		return nil, Failf("option '--%s' requires an argument", name)
	case takes == "=" && !attached:
		value, rest = rest[0], rest[1:]
	}
	p.Flags = append(p.Flags, Flag{first, value})
	return rest, nil
}

func (p flagParser) shortFlags(letters string, rest []string) ([]string, error) {
	for letters != "" && p.Hold(flagBytes) {
		if after := strings.TrimLeft(letters, "0123456789"); after != letters && strings.Contains(p.spec, "#") {
			p.Flags, letters = append(p.Flags, Flag{"#", letters[:len(letters)-len(after)]}), after
			continue
		}
		letter, value := letters[:1], ""
		first, takes, ok := findFlag(p.spec, letter)
		letters = letters[1:]
		switch {
		case !ok || letter == "#" || letter == "+":
			return nil, p.unknownFlag("-" + letter)
		case takes == "=" && letters == "" && len(rest) == 0:
			return nil, Failf("option requires an argument -- '%s'", letter)
		case takes == "=" && letters == "":
			value, rest = rest[0], rest[1:]
		case takes != "":
			value, letters = letters, ""
		}
		p.Flags = append(p.Flags, Flag{first, value})
	}
	return rest, p.Err()
}

func (p flagParser) unknownFlag(flag string) error {
	return Unsupported(p.Name+" "+text.QuotePath(text.Clip(flag, 60)), p.Name+" takes "+DescribeFlags(p.spec))
}

// DescribeFlags lists the flags of a spec, each by its first name, with = after those that take a value.
func DescribeFlags(spec string) string {
	var flags []string
	for word := range strings.FieldsSeq(spec) {
		first, _, _ := strings.Cut(strings.TrimRight(word, "=?"), "|")
		switch {
		case word == "+" || word == "--":
			continue
		case word == "#":
			first = "-NUM"
		case len(first) == 1:
			first = "-" + first
		default:
			first = "--" + first
		}
		if strings.HasSuffix(word, "=") {
			first += "="
		}
		flags = append(flags, first)
	}
	if flags == nil {
		return "no flags"
	}
	return strings.Join(flags, " ")
}

// Last gives the last flag that has one of the names, or the zero Flag.
func (f Flags) Last(names ...string) Flag {
	for _, flag := range slices.Backward(f) {
		if slices.Contains(names, flag.Name) {
			return flag
		}
	}
	return Flag{}
}

// Has reports whether any of the flags was given.
func (f Flags) Has(names ...string) bool { return f.Last(names...).Name != "" }

// Value is the last value of any of the flags, or "".
func (f Flags) Value(names ...string) string { return f.Last(names...).Value }

// Values gives every value of a flag, in order.
func (f Flags) Values(name string) (values []string) {
	for _, flag := range f {
		if flag.Name == name {
			values = append(values, flag.Value)
		}
	}
	return values
}

// Count is the last value of any of the flags as a number from 0 up, or else fallback.
func (f Flags) Count(fallback int, names ...string) (int, error) {
	flag := f.Last(names...)
	if flag.Name == "" {
		return fallback, nil
	}
	n, err := strconv.ParseUint(flag.Value, 10, 62)
	if err != nil {
		return 0, Failf("invalid number: '%s'", flag.Value)
	}
	return int(n), nil
}

// Separator is the byte that ends a record: NUL if any of the flags was given, else a newline.
func (f Flags) Separator(nulFlags ...string) byte {
	if f.Has(nulFlags...) {
		return 0
	}
	return '\n'
}
