package filters

import (
	"bytes"
	"slices"

	"paddock/internal/shell/command"
	"paddock/internal/text"
)

// sortLineBytes is what a line costs beyond its text: two sortLines, and room for the text's growth.
const sortLineBytes = 48

func sortLines(c *command.Call) error {
	keys, err := sortKeys(c)
	if err != nil {
		return err
	}
	// The whole line breaks ties.
	if !c.Has("s", "u") && !keys[len(keys)-1].isWholeLine() {
		keys = append(keys, wholeLineKey(c.Has("r")))
	}
	s, separator := sorter{keys: keys, stopped: c.Stopped}, c.Separator("z")
	for in := range c.Inputs(c.Args) {
		for block := in.Block(separator); len(block) > 0; block = in.Block(separator) {
			if !c.Hold(len(block) + sortLineBytes*bytes.Count(block, []byte{separator})) {
				break
			}
			s.text = append(append(s.text, command.Chomp(block, separator)...), separator)
		}
	}
	if c.Status != 0 || c.Stopped() {
		return nil
	}
	lines := s.split(separator)
	if c.Has("c", "C") {
		checkOrder(c, &s, lines)
		return nil
	}
	s.sort(lines)
	if c.Has("u") {
		lines = slices.CompactFunc(lines, func(a, b sortLine) bool { return s.hasStopped() || s.compare(a, b, 0) == 0 })
	}
	write := func() {
		for i := 0; i < len(lines) && !s.hasStopped(); i++ {
			c.Out.Bytes(s.text[lines[i].start : lines[i].end+1])
		}
	}
	if name := c.Value("o"); name != "" {
		return c.WarnOfFailure(c.WriteFile(name, c.Divert("what sort writes", write), command.Replace), "open failed: %s", text.QuotePath(name))
	}
	write()
	return nil
}

func checkOrder(c *command.Call, s *sorter, lines []sortLine) {
	unique := c.Has("u")
	for i := 1; i < len(lines); i++ {
		if order := s.compare(lines[i-1], lines[i], 0); order > 0 || order == 0 && unique {
			c.Status = 1
			if c.Has("c") {
				c.Say("%s:%d: disorder: %s", append(c.Args, "-")[0], i+1, s.textOf(lines[i]))
			}
			return
		}
	}
}
