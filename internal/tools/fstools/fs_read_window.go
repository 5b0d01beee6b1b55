package fstools

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"unicode/utf8"

	"paddock/internal/text"
)

// lineWindow is the part of a text that a read asks for.
type lineWindow struct {
	first, last int // last is 0 for the end
	// offset, if set, stands in for first. It counts bytes of the decoded text.
	offset int64
	// end, if set, is the offset at which a part of a line ends.
	end int64
	// room is how many bytes the numbered lines may take.
	room int
}

var lineReaders = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 128<<10) }}

// read takes the window from a stream, and reads on to its end for the hash and the line count.
// Memory stays within room however long the file or its lines.
func (w lineWindow) read(stream *textStream) (fileRead, error) {
	cursor := lineCursor{Reader: lineReaders.Get().(*bufio.Reader), line: 1}
	cursor.Reset(stream)
	defer func() {
		cursor.Reset(nil)
		lineReaders.Put(cursor.Reader)
	}()
	var read fileRead
	err := cursor.seek(w)
	if err == nil {
		err = w.collect(&cursor, &read)
	}
	for err == nil {
		_, err = cursor.Discard(1 << 30)
	}
	if !errors.Is(err, io.EOF) {
		return fileRead{}, err
	}
	read.TotalLines = stream.lines()
	if len(read.Lines) == 0 && read.TotalLines > 0 {
		read.Notes = append(read.Notes, "that is past the end of the file")
	}
	if read.TotalLines == 1 && len(read.Lines) == 1 && text.EndingsOf([]byte(read.Lines[0])).Style() == text.CR {
		read.Notes = append(read.Notes, text.CRNote)
	}
	if stream.format.Codec != nil && stream.format.Mark != "" {
		read.Notes = append(read.Notes, "stored as "+stream.format.Name)
	}
	return read, nil
}

func (w lineWindow) collect(cursor *lineCursor, read *fileRead) error {
	invalidAt, hasNUL := 0, false
	defer func() {
		if hasNUL {
			read.Notes = append(read.Notes, text.NULNote)
		}
		if invalidAt > 0 {
			read.Notes = append(read.Notes, fmt.Sprintf(
				"not UTF-8 from line %d: \uFFFD stands for such bytes; name the file's encoding to read them", invalidAt))
		}
	}()
	for w.last == 0 || cursor.line <= w.last {
		number, start := cursor.line, cursor.offset
		room := w.room - len(strconv.Itoa(number)) - len("\t\n")
		raw, err := cursor.next(max(room, 0) + len("\r\n"))
		if len(raw) == 0 {
			return err
		}
		raw = text.TrimEOL(raw)
		if w.end > 0 {
			raw = raw[:max(min(int64(len(raw)), w.end-start), 0)]
		}
		line := text.Showable(string(raw))
		// A run of invalid bytes shrinks to one character, so the start of a long line can look whole.
		if max(len(line), len(raw)) > room {
			if len(read.Lines) > 0 {
				read.NextLine = number
				return nil
			}
			// A NUL or an invalid byte may grow threefold when it is shown.
			raw = text.Clip(raw, room)
			if !utf8.Valid(raw) || bytes.IndexByte(raw, 0) >= 0 {
				raw = text.Clip(raw, max(room/3, 1))
			}
			line, read.NextOffset = text.Showable(string(raw)), start+int64(len(raw))
		}
		if invalidAt == 0 && !utf8.Valid(raw) {
			invalidAt = number
		}
		hasNUL = hasNUL || bytes.IndexByte(raw, 0) >= 0
		read.EndLine = number
		if len(read.Lines) == 0 {
			read.StartLine = number
		}
		read.Lines = append(read.Lines, line)
		w.room = room - len(line)
		if err != nil || read.NextOffset > 0 {
			return err
		}
	}
	return nil
}

// lineCursor reads a text and knows where in it it stands.
type lineCursor struct {
	*bufio.Reader
	line   int
	offset int64
}

// seek moves to the start of the window, a buffer at a time.
func (c *lineCursor) seek(w lineWindow) error {
	for c.offset < w.offset || c.line < w.first {
		if _, err := c.Peek(1); err != nil {
			return err
		}
		passed, _ := c.Peek(c.Buffered())
		if w.offset > 0 {
			passed = passed[:min(int64(len(passed)), w.offset-c.offset)]
		}
		lines := bytes.Count(passed, []byte{'\n'})
		if w.offset == 0 && c.line+lines >= w.first {
			end := 0
			for lines = 0; c.line+lines < w.first; lines++ {
				end += bytes.IndexByte(passed[end:], '\n') + 1
			}
			passed = passed[:end]
		}
		c.pass(len(passed), lines)
	}
	// An offset may fall inside a character.
	for i := 1; w.offset > 0 && i < utf8.UTFMax; i++ {
		if next, err := c.Peek(1); err == nil && !utf8.RuneStart(next[0]) {
			c.pass(1, 0)
		}
	}
	return nil
}

func (c *lineCursor) pass(bytes, lines int) {
	_, _ = c.Discard(bytes) // they are in the buffer
	c.line, c.offset = c.line+lines, c.offset+int64(bytes)
}

// next gives the next line with its ending, or something over limit bytes of a longer one.
func (c *lineCursor) next(limit int) ([]byte, error) {
	line, err := c.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		line = bytes.Clone(line)
		for errors.Is(err, bufio.ErrBufferFull) && len(line) <= limit {
			var more []byte
			more, err = c.ReadSlice('\n')
			line = append(line, more...)
		}
	}
	if errors.Is(err, bufio.ErrBufferFull) {
		err = nil
	}
	c.line, c.offset = c.line+1, c.offset+int64(len(line))
	return line, err
}
