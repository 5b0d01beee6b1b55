package command

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// Version names the content that a file had when it was opened.
type Version struct {
	Path  string
	Hash  text.Hash
	Empty bool
}

// Sink is where a stream goes. Its Write fails once nothing more is wanted.
type Sink interface {
	io.Writer
	// Carry says that what is written from now on is text of this file, or of none if it is nil.
	// This is how the reply learns which versions the client has seen.
	Carry(*Version)
}

// WantsBytes reports whether a Sink is a file, or something else for which a copy must be exact.
func WantsBytes(sink Sink) bool {
	exact, ok := sink.(interface{ WantsBytes() bool })
	return ok && exact.WantsBytes()
}

// ErrClosed is what a Sink gives once its reader has gone.
var ErrClosed = errors.New("the reader has gone")

const bufferBytes = 64 << 10

var buffers = sync.Pool{New: func() any { return new([bufferBytes]byte) }}

// Writer buffers a Sink. It returns no errors: a command asks Call.Stopped.
type Writer struct {
	sink         Sink
	buffer       []byte
	closed, used bool
}

// room flushes if need be, and reports whether n bytes then fit in the buffer.
func (w *Writer) room(n int) bool {
	if w.buffer == nil {
		w.buffer = buffers.Get().(*[bufferBytes]byte)[:0]
	}
	if len(w.buffer)+n > bufferBytes {
		w.Flush()
	}
	return n <= bufferBytes
}

// Bytes writes p.
func (w *Writer) Bytes(p []byte) {
	if len(p) < bufferBytes/4 && w.room(len(p)) {
		w.buffer = append(w.buffer, p...)
		return
	}
	w.Flush()
	w.send(p)
}

// String writes s.
func (w *Writer) String(s string) {
	for s != "" && !w.closed {
		n := min(len(s), bufferBytes)
		w.room(n)
		w.buffer, s = append(w.buffer, s[:n]...), s[n:]
	}
}

// Byte writes b.
func (w *Writer) Byte(b byte) {
	w.room(1)
	w.buffer = append(w.buffer, b)
}

// Line writes s and a newline.
func (w *Writer) Line(s string) {
	w.String(s)
	w.Byte('\n')
}

// Printf writes formatted text.
func (w *Writer) Printf(format string, args ...any) {
	var small [128]byte
	w.Bytes(fmt.Appendf(small[:0], format, args...))
}

// Flush hands on what is buffered. A slow producer calls it so that head can stop it early.
func (w *Writer) Flush() {
	w.send(w.buffer)
	w.buffer = w.buffer[:0]
}

func (w *Writer) send(p []byte) {
	if len(p) > 0 && !w.closed {
		_, err := w.sink.Write(p)
		w.closed, w.used = err != nil, true
	}
}

func (w *Writer) release() {
	w.Flush()
	if w.buffer != nil {
		buffers.Put((*[bufferBytes]byte)(w.buffer[:bufferBytes]))
		w.buffer = nil
	}
}

// Buffer is a Sink that keeps at most MaxText, counted against the script until it is taken.
type Buffer struct {
	Script *Script
	// What names the content in the error for too much of it.
	What string
	// ForFile is set if the content is to be stored.
	ForFile bool
	data    []byte
}

// WantsBytes is asked by the function of that name.
func (b *Buffer) WantsBytes() bool { return b.ForFile }

// Write implements Sink.
func (b *Buffer) Write(p []byte) (int, error) {
	if !b.Script.Fits(b.What, len(b.data)+len(p)) || !b.Script.Hold(len(p)) {
		return 0, ErrClosed
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// Carry implements Sink. Nobody sees what goes here.
func (b *Buffer) Carry(*Version) {}

// Take empties the buffer.
func (b *Buffer) Take() []byte {
	data := b.data
	b.Script.Release(len(data))
	b.data = nil
	return data
}

// FileSink is a redirection into a file of the workspace.
type FileSink struct {
	Buffer
	Dir, Name string
	// Stage adds what has been written so far to the file.
	Stage func() error
}

// Divert runs work with Out leading to a buffer, and gives what it wrote.
func (c *Call) Divert(what string, work func()) []byte {
	buffer, out := &Buffer{Script: c.Script, What: what}, c.Out
	c.Out = Writer{sink: buffer}
	work()
	c.Out.release()
	c.Out = out
	return buffer.Take()
}

// Null is /dev/null. It takes at most MaxFlow, which ends an endless producer.
type Null struct {
	Script *Script
	flowed int
}

// Write implements Sink.
func (n *Null) Write(p []byte) (int, error) {
	n.flowed += len(p)
	if n.flowed > MaxFlow {
		n.Script.Abort(fault.New(fault.TooLarge, "more than %d GiB went through one pipe", MaxFlow>>30).
			WithHint("end the producer with head, or narrow its input"))
		return 0, ErrClosed
	}
	return len(p), nil
}

// Carry implements Sink.
func (n *Null) Carry(*Version) {}
