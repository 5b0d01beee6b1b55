package files

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/shell/command"
	"paddock/internal/workspace"
)

const testUsage = "test takes -e -f -d -s -L -h -r -w -x -z -n, = != < >, -eq -ne -lt -le -gt -ge, -nt -ot -ef, ! -a -o ( )"

func test(c *command.Call) error {
	args := c.Args
	if c.Name == "[" {
		if len(args) == 0 || args[len(args)-1] != "]" {
			return command.Failf("missing `]'")
		}
		args = args[:len(args)-1]
	}
	t := tester{Call: c, rest: args}
	truth := len(args) > 0 && t.either()
	if t.problem == nil && len(t.rest) > 0 {
		return command.Failf("too many arguments")
	}
	if !truth {
		c.Status = 1
	}
	return t.problem
}

type tester struct {
	*command.Call
	rest    []string
	depth   int
	problem error
}

func (t *tester) take(word string) bool {
	if len(t.rest) == 0 || t.rest[0] != word {
		return false
	}
	t.rest = t.rest[1:]
	return true
}

func (t *tester) fail(err error) bool {
	t.problem, t.rest = cmp.Or(t.problem, err), nil
	return false
}

func (t *tester) either() bool {
	truth := t.both()
	for t.take("-o") {
		truth = t.both() || truth
	}
	return truth
}

func (t *tester) both() bool {
	truth := t.term()
	for t.take("-a") {
		truth = t.term() && truth
	}
	return truth
}

var comparisons = []string{"=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"}

func (t *tester) term() bool {
	const deepest = 500
	args := t.rest
	t.depth++
	defer func() { t.depth-- }()
	switch {
	case len(args) == 0 || t.depth > deepest:
		return t.fail(command.Failf("argument expected"))
	case len(args) >= 3 && slices.Contains(comparisons, args[1]):
		t.rest = args[3:]
		return t.compare(args[0], args[1], args[2])
	case len(args) == 1:
	case t.take("!"):
		return !t.term()
	case t.take("("):
		truth := t.either()
		return (t.take(")") || t.fail(command.Failf("`)' expected"))) && truth
	case len(args[0]) == 2 && args[0][0] == '-' && args[0][1]|0x20-'a' < 26:
		t.rest = args[2:]
		return t.unary(args[0], args[1])
	}
	t.rest = args[1:]
	return args[0] != ""
}

// file is the zero Entry for what is not there. A refusal is printed, since false alone would mislead.
func (t *tester) file(name string, follow bool) command.Entry {
	if err := t.Use("fs_stat"); err != nil {
		t.fail(err)
		return command.Entry{}
	}
	entry, err := t.Stat(name, follow)
	if command.IsRefusal(err) {
		t.Say("%s", t.Reason(err))
	}
	if err != nil {
		return command.Entry{}
	}
	return entry
}

func (t *tester) unary(operator, operand string) bool {
	switch operator {
	case "-z", "-n":
		return (operand == "") == (operator == "-z")
	case "-t":
		return false
	case "-L", "-h":
		return t.file(operand, false).Kind == workspace.Link
	case "-e", "-a":
		return t.file(operand, true).Kind != workspace.Absent
	case "-f":
		return t.file(operand, true).Kind == workspace.Regular
	case "-d":
		return t.file(operand, true).Kind == workspace.Folder
	case "-s":
		entry := t.file(operand, true)
		return entry.Size > 0 || entry.Kind == workspace.Folder
	case "-r":
		return t.file(operand, true).Mode&0o444 != 0
	case "-w":
		return t.file(operand, true).Mode&0o222 != 0 && t.View.Writable()
	case "-x":
		return t.file(operand, true).Mode&0o111 != 0
	}
	return t.fail(command.Unsupported("test "+operator, testUsage))
}

func (t *tester) compare(left, operator, right string) bool {
	switch operator {
	case "=", "==", "!=":
		return (left == right) == (operator != "!=")
	case "<":
		return left < right
	case ">":
		return left > right
	case "-nt":
		return t.file(left, true).ModTime.After(t.file(right, true).ModTime)
	case "-ot":
		return t.file(left, true).ModTime.Before(t.file(right, true).ModTime)
	case "-ef":
		a, b := t.file(left, true), t.file(right, true)
		return a.Kind != workspace.Absent && b.Kind != workspace.Absent && a.Path == b.Path
	}
	order := cmp.Compare(t.integer(left), t.integer(right))
	return strings.Contains([]string{"-lt -le -ne", "-eq -le -ge", "-gt -ge -ne"}[order+1], operator)
}

func (t *tester) integer(word string) int64 {
	n, err := strconv.ParseInt(strings.TrimSpace(word), 10, 64)
	if err != nil {
		t.fail(command.Failf("%s: integer expression expected", word))
	}
	return n
}
