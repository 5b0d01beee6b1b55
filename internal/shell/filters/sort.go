package filters

import (
	"bytes"
	"cmp"
	"slices"

	"paddock/internal/shell/command"
	"paddock/internal/text"
)

// sortLine is a line with its first key, which decides most comparisons.
type sortLine struct {
	text, key []byte
	// rank orders lines as the start of their keys does, without a visit to their text.
	rank uint64
}

// sortLineBytes is what a line costs beyond its text, with room for the slice's growth.
const sortLineBytes = 72

type sorter struct {
	keys []sortKey
	// byWholeLine breaks ties, and reversed turns that round.
	byWholeLine, reversed bool
}

func (s *sorter) compare(a, b sortLine) int {
	if a.rank != b.rank {
		return cmp.Compare(a.rank, b.rank)
	}
	for i := range s.keys {
		key, x, y := &s.keys[i], a.key, b.key
		if i > 0 {
			x, y = key.of(a.text), key.of(b.text)
		}
		if order := key.compare(x, y); order != 0 {
			return order
		}
	}
	switch {
	case !s.byWholeLine:
		return 0
	case s.reversed:
		return bytes.Compare(b.text, a.text)
	}
	return bytes.Compare(a.text, b.text)
}

func sortLines(c *command.Call) error {
	keys, err := sortKeys(c)
	if err != nil {
		return err
	}
	s, separator := sorter{keys: keys, byWholeLine: !c.Has("s", "u"), reversed: c.Has("r")}, c.Separator("z")
	var lines []sortLine
	for in := range c.Inputs(c.Args) {
		for block := in.Block(separator); len(block) > 0; block = in.Block(separator) {
			count := bytes.Count(block, []byte{separator})
			if !c.Hold(len(block) + sortLineBytes*count) {
				break
			}
			lines = slices.Grow(lines, count)
			for line := range bytes.SplitSeq(command.Chomp(slices.Clone(block), separator), []byte{separator}) {
				key := keys[0].of(line)
				lines = append(lines, sortLine{line, key, keys[0].rank(key)})
			}
		}
	}
	if c.Status != 0 || c.Stopped() {
		return nil
	}
	if c.Has("c", "C") {
		return s.check(c, lines)
	}
	// A sort cannot be cancelled, so once the script is aborted all lines compare equal, which ends it quickly.
	comparisons, ended := 0, false
	compare := func(a, b sortLine) int {
		comparisons++
		if comparisons%1024 == 0 {
			ended = c.Stopped()
		}
		if ended {
			return 0
		}
		return s.compare(a, b)
	}
	if s.byWholeLine || len(keys) == 1 && keys[0].isWholeLine() {
		slices.SortFunc(lines, compare)
	} else {
		slices.SortStableFunc(lines, compare)
	}
	if c.Has("u") {
		lines = slices.CompactFunc(lines, func(a, b sortLine) bool { return compare(a, b) == 0 })
	}
	write := func() {
		for i := 0; i < len(lines) && !c.Stopped(); i++ {
			c.Out.Bytes(lines[i].text)
			c.Out.Byte(separator)
		}
	}
	if name := c.Value("o"); name != "" {
		return c.WarnOfFailure(c.WriteFile(name, c.Divert("what sort writes", write), command.Replace), "open failed: %s", text.QuotePath(name))
	}
	write()
	return nil
}

func (s *sorter) check(c *command.Call, lines []sortLine) error {
	unique := c.Has("u")
	for i := 1; i < len(lines); i++ {
		if order := s.compare(lines[i-1], lines[i]); order > 0 || order == 0 && unique {
			c.Status = 1
			if c.Has("c") {
				c.Say("%s:%d: disorder: %s", append(c.Args, "-")[0], i+1, lines[i].text)
			}
			break
		}
	}
	return nil
}
