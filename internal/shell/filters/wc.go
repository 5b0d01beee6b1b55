package filters

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"paddock/internal/shell/command"
	"paddock/internal/text"
)

// tally is the counts of one input, in the order in which wc prints them.
type tally struct {
	name                                string
	lines, words, chars, bytes, longest int
}

func wc(c *command.Call) error {
	if len(c.Flags) == 0 {
		c.Flags = []command.Flag{{Name: "l"}, {Name: "w"}, {Name: "c"}}
	}
	c.KeepBytes = !c.Has("l", "w", "L")
	names := c.Args
	if len(names) == 0 {
		names = []string{"-"}
	}
	var tallies []tally
	total, leastWidth := tally{name: "total"}, 1
	for _, name := range names {
		in, err := c.Open(name)
		t := tally{name: name}
		if err != nil {
			c.Warn("%s: %s", text.QuotePath(name), c.Reason(err))
			if !errors.Is(err, command.ErrFolder) {
				continue
			}
		} else {
			t.count(c, in)
			c.Done(in)
		}
		if err != nil || in.File == nil {
			leastWidth = 7 // GNU's wc cannot know the size beforehand
		}
		tallies = append(tallies, t)
		total.lines, total.words, total.bytes = total.lines+t.lines, total.words+t.words, total.bytes+t.bytes
		total.chars, total.longest = total.bytes, max(total.longest, t.longest)
	}
	if len(names) > 1 {
		tallies = append(tallies, total)
	}
	width := max(leastWidth, len(strconv.Itoa(total.bytes)))
	for _, t := range tallies {
		var columns []string
		for i, count := range []int{t.lines, t.words, t.chars, t.bytes, t.longest} {
			if c.Has("lwmcL"[i : i+1]) {
				columns = append(columns, strconv.Itoa(count))
			}
		}
		for i := range columns {
			if len(columns) > 1 || len(names) > 1 {
				columns[i] = strings.Repeat(" ", max(width-len(columns[i]), 0)) + columns[i]
			}
		}
		if len(c.Args) > 0 {
			columns = append(columns, t.name)
		}
		c.Out.Line(strings.Join(columns, " "))
	}
	return nil
}

func (t *tally) count(c *command.Call, in *command.Reader) {
	if in.File != nil && in != c.Stdin && !c.Has("l", "w", "L") {
		t.bytes, t.chars = int(in.File.Size()), int(in.File.Size())
		return
	}
	looksClosely, inWord, column := c.Has("w", "L"), false, 0
	for chunk := range in.Chunks() {
		t.bytes += len(chunk)
		t.lines += bytes.Count(chunk, []byte{'\n'})
		for i := 0; looksClosely && i < len(chunk); i++ {
			switch b := chunk[i]; {
			case b > ' ' && b < 0x7f:
				column++
				if !inWord {
					t.words++
				}
				inWord = true
			case b == ' ':
				inWord, column = false, column+1
			case b == '\t':
				inWord, column = false, column+8-column%8
			case b == '\v':
				inWord = false
			case b == '\n' || b == '\r' || b == '\f':
				inWord, t.longest, column = false, max(t.longest, column), 0
			}
		}
	}
	if in.Decoded {
		t.bytes = int(in.File.Size())
	}
	t.chars, t.longest = t.bytes, max(t.longest, column)
}
