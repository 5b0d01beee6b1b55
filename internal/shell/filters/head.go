package filters

import (
	"bytes"
	"strconv"
	"strings"

	"paddock/internal/shell/command"
)

// extent is how much head or tail was asked for.
type extent struct {
	count     int
	sign      byte
	inBytes   bool
	separator byte
}

func extentOf(c *command.Call) (extent, error) {
	flag := c.Last("n", "c", "#")
	e := extent{count: 10, inBytes: flag.Name == "c", separator: c.Separator("z")}
	if flag.Name == "" {
		return e, nil
	}
	digits, unit := flag.Value, 1
	if strings.HasPrefix(digits, "+") || strings.HasPrefix(digits, "-") {
		e.sign, digits = digits[0], digits[1:]
	}
	for suffix, size := range map[string]int{"k": 1 << 10, "K": 1 << 10, "M": 1 << 20, "kB": 1000, "KB": 1000, "MB": 1000_000} {
		if rest, ok := strings.CutSuffix(digits, suffix); ok {
			digits, unit = rest, size
			break
		}
	}
	count, err := strconv.ParseUint(digits, 10, 40)
	if err != nil {
		return e, command.Failf("invalid number of lines or bytes: '%s'", flag.Value)
	}
	e.count = int(count) * unit
	return e, nil
}

// first gives the length of the first count units of data, and how many that leaves wanted.
func (e extent) first(data []byte, count int) (length, left int) {
	if e.inBytes {
		return min(count, len(data)), max(count-len(data), 0)
	}
	for ; count > 0; count-- {
		at := bytes.IndexByte(data[length:], e.separator)
		if at < 0 {
			return len(data), count
		}
		length += at + 1
	}
	return length, 0
}

// lastStart gives where the last e.count units of data start.
func (e extent) lastStart(data []byte) int {
	if e.inBytes {
		return max(len(data)-e.count, 0)
	}
	start := len(data)
	for count := e.count; count > 0 && start > 0; count-- {
		start = bytes.LastIndexByte(data[:start-1], e.separator) + 1
	}
	return start
}

// take reads the first count units, hands them to use, and leaves the rest unread.
func (e extent) take(in *command.Reader, count int, use func([]byte)) {
	if count <= 0 {
		return
	}
	for chunk := range in.Chunks() {
		var length int
		length, count = e.first(chunk, count)
		use(chunk[:length])
		if count == 0 {
			in.Unread(len(chunk) - length)
			return
		}
	}
}

// last reads to the end and gives the last e.count units, handing all before them to earlier.
func (e extent) last(c *command.Call, in *command.Reader, earlier func([]byte)) []byte {
	var window []byte
	held, trimAt := 0, 0
	trim := func() {
		start := e.lastStart(window)
		earlier(window[:start])
		window = window[:copy(window, window[start:])]
		trimAt = 2 * len(window)
	}
	for chunk := range in.Chunks() {
		window = append(window, chunk...)
		if len(window) > held {
			c.Hold(len(window) - held)
			held = len(window)
		}
		if len(window) > trimAt {
			trim()
		}
	}
	trim()
	return window
}

// eachWithHeading runs work on each input, under its name if there are several.
func eachWithHeading(c *command.Call, work func(*command.Reader)) {
	headings, gap := len(c.Args) > 1, ""
	if flag := c.Last("q", "v"); flag.Name != "" {
		headings = flag.Name == "v"
	}
	for in := range c.Inputs(c.Args) {
		if name := in.Name; headings {
			if name == "-" {
				name = "standard input"
			}
			c.Out.Printf("%s==> %s <==\n", gap, name)
			gap = "\n"
		}
		work(in)
	}
}

func head(c *command.Call) error {
	e, err := extentOf(c)
	if err != nil {
		return err
	}
	c.KeepBytes = e.inBytes && command.WantsBytes(c.Stdout)
	eachWithHeading(c, func(in *command.Reader) {
		if e.sign == '-' {
			e.last(c, in, c.Out.Bytes)
		} else {
			e.take(in, e.count, c.Out.Bytes)
		}
	})
	return nil
}

func tail(c *command.Call) error {
	if len(c.Flags) == 0 && len(c.Args) > 0 && len(c.Args[0]) > 1 && strings.TrimRight(c.Args[0], "0123456789") == "+" {
		c.Flags, c.Args = []command.Flag{{Name: "n", Value: c.Args[0]}}, c.Args[1:]
	}
	e, err := extentOf(c)
	if err != nil {
		return err
	}
	c.KeepBytes = e.inBytes && command.WantsBytes(c.Stdout)
	eachWithHeading(c, func(in *command.Reader) {
		if e.sign == '+' {
			e.take(in, e.count-1, func([]byte) {})
			copyRest(c, in)
			return
		}
		if in.File != nil && in != c.Stdin && in.More() && !in.Decoded {
			in.SkipTo(e.offsetNearEnd(c, in))
		}
		c.Out.Bytes(e.last(c, in, func([]byte) {}))
	})
	return nil
}

// offsetNearEnd reads a file backwards to a place before its last e.count units.
func (e extent) offsetNearEnd(c *command.Call, in *command.Reader) int64 {
	offset := in.File.Size()
	if e.inBytes {
		return max(offset-int64(e.count), 0)
	}
	block := make([]byte, min(offset, 32<<10))
	for found := 0; found <= e.count && offset > 0 && !c.Stopped(); {
		size := min(offset, int64(len(block)))
		offset -= size
		n, _ := in.File.ReadAt(block[:size], offset) // the read that follows reports a failure
		found += bytes.Count(block[:n], []byte{e.separator})
	}
	return offset
}
