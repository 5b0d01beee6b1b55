package command

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"paddock/internal/text"
	"paddock/internal/workspace"
)

// Source is what a Reader reads.
type Source interface {
	io.Reader
	// Carried names the file whose text the last Read gave, or is nil.
	Carried() *Version
}

// Reader buffers a stream. Commands that share one take turns, and each leaves what it did not use.
// It returns no errors: one ends the script, and the stream with it. What it gives is valid until
// the next read.
type Reader struct {
	// Name is the operand that it stands for; standard input is "-".
	Name string
	// File is nil unless it reads a file.
	File *workspace.File
	// Decoded is set, by the first read, for a UTF-16 file that is given as UTF-8.
	Decoded bool

	source     Source
	call       *Call
	buffer     []byte
	start, end int
	ended      bool
	sniffed    bool
	// returned is what a program was given and did not read. It comes before the rest of the source.
	returned []byte
}

// NewReader buffers a source. Close it after.
func NewReader(source Source) *Reader { return &Reader{Name: "-", source: source} }

// TextReader reads a text that belongs to no file.
func TextReader(content string) *Reader {
	return NewReader(fileSource{Reader: strings.NewReader(content)})
}

type fileSource struct {
	io.Reader
	version *Version
}

func (f fileSource) Carried() *Version { return f.version }

// Close releases the buffer and the file.
func (r *Reader) Close() {
	if cap(r.buffer) == bufferBytes {
		buffers.Put((*[bufferBytes]byte)(r.buffer))
	} else if r.buffer != nil {
		r.call.Release(len(r.buffer))
	}
	r.buffer, r.start, r.end, r.ended = nil, 0, 0, true
	if r.File != nil {
		_ = r.File.Close() // it was only read
	}
}

// fill reads more behind what is buffered, and reports whether there was any.
func (r *Reader) fill() bool {
	if r.ended && len(r.returned) == 0 || r.call.Stopped() || !r.makeRoom() {
		return false
	}
	r.call.acted = r.call.acted || r == r.call.Stdin
	if len(r.returned) > 0 {
		n := copy(r.buffer[r.end:], r.returned)
		r.end, r.returned = r.end+n, r.returned[n:]
		return true
	}
	if !r.sniffed && r.File != nil && !r.call.KeepBytes && !r.sniff() {
		return false
	}
	r.sniffed = true
	for {
		n, err := r.source.Read(r.buffer[r.end:])
		r.end += n
		if n > 0 && r.call.command.Shows {
			r.call.carry(r.source.Carried())
		}
		r.ended = err != nil
		if r.ended && !errors.Is(err, io.EOF) {
			r.call.Abort(err)
		}
		if n > 0 || r.ended {
			return n > 0
		}
	}
}

// sniff looks at the start of a file that a command is about to read as text, and reports whether it can.
func (r *Reader) sniff() bool {
	n, _ := r.File.ReadAt(r.buffer[:text.SniffBytes], 0) // the read that follows reports a failure
	head, name := r.buffer[:n], text.QuotePath(r.Name)
	switch format := text.FormatOf(head); {
	case isPlainText(head):
	case text.IsUTF32(head):
		r.call.Warn("%s: %s", name, text.NotText(head).Message)
		r.call.Footer.Skip("in UTF-32", 1)
		r.ended = true
	case format.Codec != nil:
		r.SkipTo(int64(len(format.Mark)))
		r.source = fileSource{Reader: format.Codec.NewDecoder().Reader(r.File), version: r.source.Carried()}
		r.Decoded = true
		r.call.Note("%s is stored as %s, and was read as text", name, format.Name)
	default:
		r.call.Note("%s is %s", name, text.CRNote)
	}
	return !r.ended
}

// isPlainText reports whether a file that starts so is read as it is, and without remark.
func isPlainText(head []byte) bool {
	format := text.FormatOf(head)
	endsLinesWithCR := bytes.IndexByte(head, '\n') < 0 && bytes.Count(head, []byte{'\r'}) > 1 && !format.IsBinary(head)
	return !text.IsUTF32(head) && format.Codec == nil && !endsLinesWithCR
}

func (r *Reader) makeRoom() bool {
	switch {
	case r.buffer == nil:
		r.buffer = buffers.Get().(*[bufferBytes]byte)[:]
	case r.start > 0:
		r.start, r.end = 0, copy(r.buffer, r.buffer[r.start:r.end])
	case r.end < len(r.buffer):
	case !r.call.Fits("a line", r.end+1):
		return false
	default:
		if len(r.buffer) > bufferBytes {
			r.call.Release(len(r.buffer))
		}
		r.buffer = append(make([]byte, 0, 2*r.end), r.buffer...)[:2*r.end]
		return r.call.Script.Hold(len(r.buffer))
	}
	return true
}

func (r *Reader) take(n int) []byte {
	r.start += n
	return r.buffer[r.start-n : r.start]
}

// Unread gives back the last n bytes of what the last read gave.
func (r *Reader) Unread(n int) { r.start -= n }

// More reports whether anything is left.
func (r *Reader) More() bool { return r.start < r.end || r.fill() }

// WouldWait reports whether the next read would have to wait for a program.
func (r *Reader) WouldWait() bool {
	source, mayWait := r.source.(interface{ WouldWait() bool })
	return mayWait && r.start == r.end && len(r.returned) == 0 && !r.ended && source.WouldWait()
}

// Return puts text back before the rest of the stream.
func (r *Reader) Return(unread []byte) {
	if len(unread) > 0 {
		r.returned, r.start = slices.Concat(unread, r.Peek(), r.returned), r.end
	}
}

// Peek gives what More has found, and leaves it unread.
func (r *Reader) Peek() []byte { return r.buffer[r.start:r.end] }

// SkipMark passes the UTF-8 byte-order mark of a file that has just been opened.
func (r *Reader) SkipMark() {
	if r.More() && !r.Decoded {
		r.start += len(text.FormatOf(r.Peek()).Mark)
	}
}

// Chunks yields the stream in pieces of any size.
func (r *Reader) Chunks() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for r.More() && yield(r.take(r.end-r.start)) {
		}
	}
}

// Record gives the next record with the separator that ends it, which the last may lack. It is
// empty at the end of the stream.
func (r *Reader) Record(separator byte) []byte { return r.through(separator, bytes.IndexByte) }

// Block gives as many whole records as are at hand.
func (r *Reader) Block(separator byte) []byte { return r.through(separator, bytes.LastIndexByte) }

func (r *Reader) through(separator byte, find func([]byte, byte) int) []byte {
	for searched := 0; ; {
		if at := find(r.buffer[r.start+searched:r.end], separator); at >= 0 {
			return r.take(searched + at + 1)
		}
		searched = r.end - r.start
		if !r.fill() {
			return r.take(searched)
		}
	}
}

// Records yields each record without its separator.
func (r *Reader) Records(separator byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for record := r.Record(separator); len(record) > 0; record = r.Record(separator) {
			if !yield(Chomp(record, separator)) {
				return
			}
		}
	}
}

// Chomp drops the separator from the end of a record that has one.
func Chomp(record []byte, separator byte) []byte {
	if last := len(record) - 1; last >= 0 && record[last] == separator {
		return record[:last]
	}
	return record
}

// All gives the rest of the stream to keep, counted against the script until the command ends.
func (r *Reader) All() []byte {
	var all []byte
	if r.File != nil && r.File.Size() <= MaxMemory {
		all = make([]byte, 0, r.File.Size())
	}
	for chunk := range r.Chunks() {
		if !r.call.Hold(len(chunk)) {
			return nil
		}
		all = append(all, chunk...)
	}
	return all
}

// SkipTo moves to an offset of the File.
func (r *Reader) SkipTo(offset int64) {
	_, _ = r.File.Seek(offset, io.SeekStart) // fails only for a negative offset
	r.start, r.end, r.ended = 0, 0, false
}
