package secret

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path"
	"strconv"
	"strings"
)

func isNotebook(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// findInNotebook scans the text that the strings of a Jupyter notebook hold. As it is stored, quotes,
// escapes and a terminal's colours part a name from its value.
func findInNotebook(name string, r io.ReaderAt, size int64, step int) ([]Span, error) {
	text := newStringReader(r, size)
	spans, err := slide(name, size, step, func(into []byte, _ int64) error {
		for i := range into {
			into[i], _ = text.next()
		}
		return text.failure()
	})
	if err != nil || len(spans) == 0 {
		return nil, err
	}
	// Secrets are rare, so their places in the file are found by reading it again.
	spans, text = Merge(spans), newStringReader(r, size)
	at := int64(0)
	for i, span := range spans {
		for ; at < span.End; at++ {
			_, start := text.next()
			if at == span.Start {
				spans[i].Start = start
			}
		}
		spans[i].End = text.offset
	}
	return spans, text.failure()
}

// longestColour bounds an escape that sets a colour, as JSON has it.
const longestColour = 48

// stringReader reads the strings of JSON (RFC 8259, section 7), each ended by a line break. It never
// gives more bytes than it takes, and after the last it gives line breaks.
type stringReader struct {
	in       *bufio.Reader
	offset   int64
	err      error
	inString bool
	last     byte
}

func newStringReader(r io.ReaderAt, size int64) *stringReader {
	return &stringReader{in: bufio.NewReaderSize(io.NewSectionReader(r, 0, size), int(min(size, 64<<10))+longestColour), last: '\n'}
}

func (s *stringReader) failure() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// next gives a byte of the text, and where it starts in the file.
func (s *stringReader) next() (c byte, start int64) {
	for s.err == nil {
		start = s.offset
		c, s.err = s.in.ReadByte()
		if s.err != nil {
			break
		}
		s.offset++
		var isText bool
		switch {
		case c == '"' || c == '\n':
			s.inString = c == '"' && !s.inString
			c, isText = '\n', s.last != '\n'
		case c == '\\' && s.inString:
			c, isText = s.escape()
		default:
			isText = s.inString
		}
		if isText {
			s.last = c
			return c, start
		}
	}
	return '\n', s.offset
}

// escape reads what follows a backslash. A character outside ASCII becomes 0xFF, and a colour nothing.
func (s *stringReader) escape() (c byte, isText bool) {
	rest, _ := s.in.Peek(longestColour) // next meets the error again
	if len(rest) == 0 {
		return '\\', true
	}
	size := 0
	c, isText = '\\', true
	if short := strings.IndexByte(`"\/bfnrt`, rest[0]); short >= 0 {
		c, size = "\"\\/\b\f\n\r\t"[short], 1
	} else if unit, err := strconv.ParseUint(string(rest[1:min(len(rest), 5)]), 16, 16); err == nil && rest[0] == 'u' && len(rest) >= 5 {
		c, size = byte(min(unit, 0xFF)), 5
	}
	if parameters, ok := bytes.CutPrefix(rest[size:], []byte("[")); ok && c == 0x1B {
		if after := bytes.TrimLeft(parameters, "0123456789;"); len(after) > 0 && letter.has(after[0]) {
			size, isText = len(rest)-len(after)+1, false
		}
	}
	_, _ = s.in.Discard(size) // these bytes are in the buffer
	s.offset += int64(size)
	return c, isText
}
