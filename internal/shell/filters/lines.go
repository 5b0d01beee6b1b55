package filters

import (
	"bytes"
	"cmp"
	"math"
	"strings"

	"paddock/internal/shell/command"
	"paddock/internal/text"
)

func uniq(c *command.Call) error {
	fields, badFields := c.Count(0, "f")
	chars, badChars := c.Count(0, "s")
	width, badWidth := c.Count(math.MaxInt, "w")
	if err := cmp.Or(badFields, badChars, badWidth); err != nil {
		return err
	}
	if len(c.Args) > 1 {
		return command.Unsupported("uniq with an output file", "redirect with >")
	}
	byBlanks := sortKey{separator: -1}
	key := func(line []byte) []byte {
		line = line[min(byBlanks.fieldStart(line, keyEnd{field: fields + 1})+chars, len(line)):]
		return line[:min(width, len(line))]
	}
	folds, counts, all, separator := c.Has("i"), c.Has("c"), c.Has("D"), c.Separator("z")
	dropsSingle, dropsRepeated := c.Has("d", "D"), c.Has("u", "D")
	var first, firstKey []byte
	count := 0
	write := func(line []byte) {
		c.Out.Bytes(line)
		c.Out.Byte(separator)
	}
	endRun := func() {
		if count == 1 && !dropsSingle || count > 1 && !dropsRepeated {
			if counts {
				c.Out.Printf("%7d ", count)
			}
			write(first)
		}
	}
	for in := range c.Inputs(c.Args) {
		for line := range in.Records(separator) {
			if next := key(line); count == 0 || !bytes.Equal(firstKey, next) && (!folds || compareFiltered(firstKey, next, false, true) != 0) {
				endRun()
				first, count = append(first[:0], line...), 1
				firstKey = key(first)
				continue
			}
			count++
			if all {
				if count == 2 {
					write(first)
				}
				write(line)
			}
		}
	}
	endRun()
	return nil
}

// openAll opens every operand at once, and gives the function that closes them.
func openAll(c *command.Call, names []string) (inputs []*command.Reader, done func(), err error) {
	const readerBytes = 64 << 10
	done = func() {
		for _, in := range inputs {
			c.Done(in)
		}
	}
	for _, name := range names {
		in, err := c.Open(name)
		if err != nil {
			return inputs, done, command.Failf("%s: %s", text.QuotePath(name), c.Reason(err))
		}
		inputs = append(inputs, in)
		if !c.Hold(readerBytes) {
			break
		}
	}
	return inputs, done, c.Err()
}

func paste(c *command.Call) error {
	delimiters := "\t"
	if c.Has("d") {
		delimiters, _ = command.Unescape(cmp.Or(c.Value("d"), `\0`), command.FormatEscapes)
	}
	delimiter := func(i int) string { return strings.Trim(delimiters[i%len(delimiters):][:1], "\x00") }
	if c.Has("s") {
		for in := range c.Inputs(c.Args) {
			count := 0
			for line := range in.Records('\n') {
				count++
				if count > 1 {
					c.Out.String(delimiter(count - 2))
				}
				c.Out.Bytes(line)
			}
			c.Out.Byte('\n')
		}
		return nil
	}
	if len(c.Args) == 0 {
		c.Args = []string{"-"}
	}
	inputs, done, err := openAll(c, c.Args)
	defer done()
	for more := err == nil; more; {
		more = false
		for _, in := range inputs {
			more = more || in.More()
		}
		for i := 0; more && i < len(inputs); i++ {
			c.Out.Bytes(command.Chomp(inputs[i].Record('\n'), '\n'))
			if i < len(inputs)-1 {
				c.Out.String(delimiter(i))
			} else {
				c.Out.Byte('\n')
			}
		}
	}
	return err
}

// column is one input of comm.
type column struct {
	in             *command.Reader
	line, previous []byte
	ended          bool
}

func (k *column) advance() (inOrder bool) {
	record := k.in.Record('\n')
	k.line, k.previous, k.ended = append(k.previous[:0], command.Chomp(record, '\n')...), k.line, len(record) == 0
	return k.ended || bytes.Compare(k.previous, k.line) <= 0
}

func comm(c *command.Call) error {
	if len(c.Args) != 2 {
		return command.Failf("two files are needed")
	}
	inputs, done, err := openAll(c, c.Args)
	defer done()
	if err != nil {
		return err
	}
	left, right := column{in: inputs[0]}, column{in: inputs[1]}
	left.advance()
	right.advance()
	hidden, unpaired, disordered := [3]bool{c.Has("1"), c.Has("2"), c.Has("3")}, false, false
	for !left.ended || !right.ended {
		place, line := 2, left.line
		if order := bytes.Compare(left.line, right.line); right.ended || !left.ended && order < 0 {
			place = 0
		} else if left.ended || order > 0 {
			place, line = 1, right.line
		}
		if !hidden[place] {
			for _, skipped := range hidden[:place] {
				if !skipped {
					c.Out.Byte('\t')
				}
			}
			c.Out.Bytes(line)
			c.Out.Byte('\n')
		}
		unpaired = unpaired || place != 2
		leftInOrder, rightInOrder := place == 1 || left.advance(), place == 0 || right.advance()
		disordered = disordered || unpaired && (!leftInOrder || !rightInOrder)
	}
	if disordered && !c.Has("nocheck-order") {
		return command.Failf("input is not in sorted order")
	}
	return nil
}
