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
	name                         string
	lines, words, bytes, longest int
	// inWord and column are where the last chunk ended.
	inWord bool
	column int
}

// unknownWidth is the width of GNU's columns where it cannot know a size beforehand.
const unknownWidth = 7

func wc(c *command.Call) error {
	if len(c.Flags) == 0 {
		c.Flags = []command.Flag{{Name: "l"}, {Name: "w"}, {Name: "c"}}
	}
	c.KeepBytes = !c.Has("l", "w", "L")
	names := c.Args
	if len(names) == 0 {
		names = []string{"-"}
	}
	add := (*tally).addLines
	if c.Has("w", "L") {
		add = (*tally).addWords
	}
	counted := make([]*tally, len(names))
	if !c.KeepBytes {
		counted = command.Fold(c, names, add)
	}
	tallies := make([]tally, 0, len(names)+1)
	total, leastWidth := tally{name: "total"}, 1
	for i, name := range names {
		if c.Stopped() {
			return nil
		}
		var t tally
		if counted[i] != nil {
			t = *counted[i]
			c.Locate(name)
		} else if in, err := c.Open(name); err == nil {
			t.count(c, in, add)
			c.Done(in)
			if in.File == nil {
				leastWidth = unknownWidth
			}
		} else {
			c.Warn("%s: %s", text.QuotePath(name), c.Reason(err))
			if !errors.Is(err, command.ErrFolder) {
				continue
			}
			leastWidth = unknownWidth
		}
		t.name = name
		tallies = append(tallies, t)
		total.lines, total.words, total.bytes = total.lines+t.lines, total.words+t.words, total.bytes+t.bytes
		total.longest = max(total.longest, t.longest)
	}
	if len(names) > 1 {
		tallies = append(tallies, total)
	}
	width := max(leastWidth, len(strconv.Itoa(total.bytes)))
	for _, t := range tallies {
		var columns []string
		for i, count := range []int{t.lines, t.words, t.bytes, t.bytes, t.longest} {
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

func (t *tally) count(c *command.Call, in *command.Reader, add func(*tally, []byte)) {
	if in.File != nil && in != c.Stdin && c.KeepBytes {
		t.bytes = int(in.File.Size())
		return
	}
	for chunk := range in.Chunks() {
		add(t, chunk)
	}
	if in.Decoded {
		t.bytes = int(in.File.Size())
	}
}

func (t *tally) addLines(chunk []byte) {
	t.bytes += len(chunk)
	t.lines += bytes.Count(chunk, []byte{'\n'})
}

func (t *tally) addWords(chunk []byte) {
	t.addLines(chunk)
	inWord, column := t.inWord, t.column
	for _, b := range chunk {
		switch {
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
	t.inWord, t.column, t.longest = inWord, column, max(t.longest, column)
}
