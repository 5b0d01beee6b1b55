package filters

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"paddock/internal/shell/command"
	"paddock/internal/text"
)

func cat(c *command.Call) error {
	if len(c.Flags) == 0 {
		c.KeepBytes = command.WantsBytes(c.Stdout)
		for in := range c.Inputs(c.Args) {
			copyRest(c, in)
		}
		return nil
	}
	ends, tabs, controls := c.Has("A", "E", "e"), c.Has("A", "T", "t"), c.Has("A", "v", "e", "t")
	numbers, skipsBlank, squeezes := c.Has("n", "b"), c.Has("b"), c.Has("s")
	number, midLine, afterBlank := 0, false, false
	for in := range c.Inputs(c.Args) {
		for record := in.Record('\n'); len(record) > 0; record = in.Record('\n') {
			line := command.Chomp(record, '\n')
			blank := len(line) == 0 && !midLine
			if blank && afterBlank && squeezes {
				continue
			}
			if numbers && !midLine && (!blank || !skipsBlank) {
				number++
				c.Out.Printf("%6d\t", number)
			}
			afterBlank, midLine = blank, len(line) == len(record)
			if ends && !controls && !midLine && bytes.HasSuffix(line, []byte("\r")) {
				line = append(line[:len(line)-1:len(line)-1], "^M"...)
			}
			writeVisible(&c.Out, line, tabs, controls)
			if ends && !midLine {
				c.Out.Byte('$')
			}
			if !midLine {
				c.Out.Byte('\n')
			}
		}
	}
	return nil
}

func copyRest(c *command.Call, in *command.Reader) {
	for chunk := range in.Chunks() {
		c.Out.Bytes(chunk)
	}
}

func writeVisible(out *command.Writer, line []byte, tabs, controls bool) {
	if !tabs && !controls {
		out.Bytes(line)
		return
	}
	for _, b := range line {
		shown := b == '\t' && tabs || b != '\t' && controls
		if shown && b >= 0x80 {
			out.String("M-")
			b -= 0x80
		}
		if shown && (b < ' ' || b == 0x7f) {
			out.Byte('^')
			b ^= 0x40
		}
		out.Byte(b)
	}
}

func tac(c *command.Call) error {
	for in := range c.Inputs(c.Args) {
		for rest := in.All(); len(rest) > 0 && !c.Stopped(); {
			start := bytes.LastIndexByte(rest[:len(rest)-1], '\n') + 1
			c.Out.Bytes(rest[start:])
			rest = rest[:start]
		}
	}
	return nil
}

func rev(c *command.Call) error {
	for in := range c.Inputs(c.Args) {
		for record := in.Record('\n'); len(record) > 0; record = in.Record('\n') {
			line := command.Chomp(record, '\n')
			for end := len(line); end > 0; {
				_, size := utf8.DecodeLastRune(line[:end])
				c.Out.Bytes(line[end-size : end])
				end -= size
			}
			c.Out.Bytes(record[len(line):])
		}
	}
	return nil
}

func nl(c *command.Call) error {
	style, separator := cmp.Or(c.Value("b"), "t"), "\t"
	if c.Has("s") {
		separator = c.Value("s")
	}
	format, known := map[string]string{"": "%*d", "rn": "%*d", "ln": "%-*d", "rz": "%0*d"}[c.Value("n")]
	if !known || !slices.Contains([]string{"a", "t", "n"}, style) {
		return command.Unsupported("this style of nl", "nl takes -b a, t or n, and -n ln, rn or rz; grep -n numbers the lines that match")
	}
	width, badWidth := c.Count(6, "w")
	step, badStep := c.Count(1, "i")
	number, badStart := strconv.Atoi(cmp.Or(c.Value("v"), "1"))
	if badWidth != nil || badStep != nil || badStart != nil || width == 0 || width > 1000 {
		return command.Failf("invalid line number, increment or width")
	}
	for in := range c.Inputs(c.Args) {
		for line := range in.Records('\n') {
			if style == "a" || style == "t" && len(line) > 0 {
				c.Out.Printf(format, width, number)
				c.Out.String(separator)
				number += step
			} else {
				c.Out.String(strings.Repeat(" ", width+len(separator)))
			}
			c.Out.Bytes(line)
			c.Out.Byte('\n')
		}
	}
	return nil
}

// tee goes on when its reader has gone, since its files must get everything.
func tee(c *command.Call) error {
	mode, kept := command.Replace, &command.Buffer{Script: c.Script, What: "what tee writes"}
	if c.Has("a") {
		mode = command.Append
	}
	sinks := []command.Sink{c.Stdout}
	var names []string
	for _, name := range c.Args {
		switch name {
		case "/dev/null":
		case "/dev/stderr":
			sinks = append(sinks, c.Stderr)
		case "/dev/stdout":
			sinks = append(sinks, c.Stdout)
		default:
			names = append(names, name)
		}
	}
	if len(names) > 0 {
		if err := c.Use("fs_write"); err != nil {
			return err
		}
		sinks = append(sinks, kept)
	}
	for chunk := range c.Input().Chunks() {
		sinks = slices.DeleteFunc(sinks, func(sink command.Sink) bool {
			_, err := sink.Write(chunk)
			return err != nil
		})
		if len(sinks) == 0 {
			break
		}
	}
	content := kept.Take()
	for _, name := range names {
		if err := cmp.Or(c.Err(), c.WarnOfFailure(c.WriteFile(name, content, mode), "%s", text.QuotePath(name))); err != nil {
			return err
		}
	}
	return nil
}

func sha256sum(c *command.Call) error {
	c.KeepBytes = true
	for in := range c.Inputs(c.Args) {
		digest := sha256.New()
		for chunk := range in.Chunks() {
			digest.Write(chunk)
		}
		c.Out.Printf("%x  %s\n", digest.Sum(nil), in.Name)
	}
	return nil
}
