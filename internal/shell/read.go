package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/shell/command"
)

func delimiterOf(c *command.Call) byte {
	if !c.Has("d") {
		return '\n'
	}
	return (c.Value("d") + "\x00")[0]
}

func readBuiltin(sh *shell, c *command.Call) error {
	for _, name := range slices.Concat(c.Args, c.Values("a")) {
		if !syntax.ValidName(name) {
			return command.Failf("`%s': not a valid identifier", name)
		}
	}
	line := readLine(c)
	line.separators = sh.ifs()
	switch {
	case c.Has("a"):
		var words []string
		for size := 0; line.skipBlanks() && sh.Fits("an array", size); size += sizeOf(words[len(words)-1:]) {
			words = append(words, line.word())
		}
		sh.setArray(c.Value("a"), words)
	case len(c.Args) == 0:
		sh.setString("REPLY", string(line.text))
	default:
		last := len(c.Args) - 1
		for _, name := range c.Args[:last] {
			sh.setString(name, line.word())
		}
		sh.setString(c.Args[last], line.rest())
	}
	return nil
}

// inputLine is what read splits into words.
type inputLine struct {
	text []byte
	// escaped marks the bytes that a backslash kept from being separators.
	escaped    []bool
	separators string
	at         int
}

// readLine sets the status to 1 if the input ends before the delimiter.
func readLine(c *command.Call) (line inputLine) {
	delimiter, raw, escaped := delimiterOf(c), c.Has("r"), false
	for c.Fits("a line", len(line.text)) {
		record := c.Input().Record(delimiter)
		for _, b := range record {
			switch {
			case b == delimiter && !escaped:
				return line
			case b == '\\' && !raw && !escaped:
				escaped = true
				continue
			case b != 0 && (b != '\n' || !escaped):
				line.text, line.escaped = append(line.text, b), append(line.escaped, escaped)
			}
			escaped = false
		}
		if len(record) == 0 {
			break
		}
	}
	c.Status = 1
	return line
}

func (l *inputLine) separates(at int) bool {
	return !l.escaped[at] && strings.IndexByte(l.separators, l.text[at]) >= 0
}

// skipBlanks reports whether anything follows them.
func (l *inputLine) skipBlanks() bool {
	for l.at < len(l.text) && l.separates(l.at) && isBlank(l.text[l.at]) {
		l.at++
	}
	return l.at < len(l.text)
}

// word takes the next word and the separator after it.
func (l *inputLine) word() string {
	l.skipBlanks()
	start := l.at
	for l.at < len(l.text) && !l.separates(l.at) {
		l.at++
	}
	word := string(l.text[start:l.at])
	if l.skipBlanks() && l.separates(l.at) {
		l.at++
	}
	return word
}

// rest takes all that is left. If that is one word, it loses its separator.
func (l *inputLine) rest() string {
	l.skipBlanks()
	start, end := l.at, len(l.text)
	if word := l.word(); !l.skipBlanks() {
		return word
	}
	for l.separates(end-1) && isBlank(l.text[end-1]) {
		end--
	}
	return string(l.text[start:end])
}

func mapfileBuiltin(sh *shell, c *command.Call) error {
	var lines []string
	delimiter, in := delimiterOf(c), c.Input()
	for size := 0; in.More() && sh.Fits("an array", size); size += sizeOf(lines[len(lines)-1:]) {
		line := in.Record(delimiter)
		if c.Has("t") || delimiter == 0 {
			line = command.Chomp(line, delimiter)
		}
		lines = append(lines, string(line))
	}
	sh.set(append(c.Args, "MAPFILE")[0], variable{values: lines, array: true})
	return nil
}
