package filters

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"paddock/internal/shell/command"
)

// batchBytes is far more than a kernel takes, so that `xargs wc -l` prints one total.
const batchBytes = 4 << 20

type batcher struct {
	*command.Call
	placeholder          string
	mostItems, mostLines int
	items                []string
	size, lines          int
	ran                  bool
}

func xargs(c *command.Call) error {
	b := batcher{Call: c, placeholder: c.Value("I", "i")}
	var badItems, badLines error
	b.mostItems, badItems = c.Count(math.MaxInt, "n")
	b.mostLines, badLines = c.Count(math.MaxInt, "L")
	if badItems != nil || badLines != nil || b.mostItems == 0 || b.mostLines == 0 {
		return command.Failf("-n and -L take a number from 1 up")
	}
	if c.Has("I", "i") {
		b.placeholder, b.mostItems = cmp.Or(b.placeholder, "{}"), 1
	}
	if len(c.Args) == 0 {
		c.Args = []string{"echo"}
	}
	separator, literal := c.Separator("0"), c.Has("0", "d")
	if c.Has("d") {
		delimiter, _ := command.Unescape(c.Value("d"), command.FormatEscapes)
		if len(delimiter) != 1 {
			return command.Failf("the delimiter must be a single character")
		}
		separator = delimiter[0]
	}
	c.Hold(batchBytes)
	for line := range c.Input().Records(separator) {
		items, closed := []string{string(line)}, true
		if !literal {
			items, closed = splitItems(c, items[0], b.placeholder == "")
		}
		if err := b.add(items); err != nil {
			return err
		}
		if !closed {
			return cmp.Or(b.flush(), command.Failf("unmatched quote; by default quotes are special to xargs unless you use the -0 option"))
		}
	}
	if !b.ran && len(b.items) == 0 && b.placeholder == "" && !c.Has("r") {
		return b.run(c.Args, nil)
	}
	return b.flush()
}

// splitItems reads a line's quotes and backslashes, and reports whether the quotes were closed.
func splitItems(c *command.Call, line string, atBlanks bool) (items []string, closed bool) {
	var item []byte
	open := false
	for i := 0; i < len(line); i++ {
		switch b := line[i]; {
		case isBlank(b) && (atBlanks || !open):
			if open && c.Fits("a line's items", 16*len(items)) {
				items, item, open = append(items, string(item)), item[:0], false
			}
		case b == '\'' || b == '"':
			length := strings.IndexByte(line[i+1:], b)
			if length < 0 {
				return items, false
			}
			item, open, i = append(item, line[i+1:i+1+length]...), true, i+1+length
		case b == '\\' && i+1 < len(line):
			i++
			fallthrough
		default:
			item, open = append(item, line[i]), true
		}
	}
	if open {
		items = append(items, string(item))
	}
	return items, true
}

func (b *batcher) add(line []string) error {
	for _, item := range line {
		b.items = append(b.items, item)
		b.size += len(item) + 16
		if len(b.items) == b.mostItems || b.size > batchBytes {
			if err := b.flush(); err != nil {
				return err
			}
		}
	}
	b.lines += min(len(line), 1)
	if b.lines == b.mostLines {
		return b.flush()
	}
	return nil
}

func (b *batcher) flush() error {
	items := b.items
	b.items, b.size, b.lines = nil, 0, 0
	if len(items) == 0 {
		return nil
	}
	if b.placeholder == "" {
		return b.run(b.Args, items)
	}
	return b.run(b.Substitute(b.Args, b.placeholder, items[0]), nil)
}

func (b *batcher) run(argv, items []string) error {
	b.ran = true
	if b.Has("t") {
		_, _ = b.Stderr.Write([]byte(strings.Join(slices.Concat(argv, items), " ") + "\n")) // nobody may be reading
	}
	status, err := b.SpawnBatch(argv, items)
	if status != 0 {
		b.Status = 123
	}
	return err
}
