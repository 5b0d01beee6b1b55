package shell

import (
	"bytes"
	"fmt"
	"io"

	"paddock/internal/shell/command"
	"paddock/internal/text"
)

// countedPast is how far past its limit an Output counts. After that it stops each command at its
// first write, as a closed pipe does, and the script goes on with the next.
const countedPast = 4 << 20

// Output is a stream that ends in the reply. It keeps the start, and counts the rest.
type Output struct {
	limit        int
	kept         []byte
	bytes, lines int
	current      *command.Version
	shown        []shownVersion
	// job gets all of the stream too, once the script has one.
	job io.Writer
}

type shownVersion struct {
	*command.Version
	offset int
}

// Write implements command.Sink.
func (o *Output) Write(p []byte) (int, error) {
	o.recordShown()
	o.kept = append(o.kept, p[:min(len(p), o.limit-len(o.kept))]...)
	o.bytes += len(p)
	o.lines += bytes.Count(p, []byte{'\n'})
	if o.job != nil {
		return o.job.Write(p)
	}
	if o.Overflowed() {
		return 0, command.ErrClosed
	}
	return len(p), nil
}

func (o *Output) copyTo(job io.Writer) {
	o.job = job
	_, _ = job.Write(o.kept) // it takes all
	if dropped := o.bytes - len(o.kept); dropped > 0 {
		_, _ = fmt.Fprintf(job, "\n[… %d bytes were not kept …]\n", dropped)
	}
}

// Carry implements command.Sink.
func (o *Output) Carry(version *command.Version) {
	o.current = version
	if version != nil && version.Empty {
		o.recordShown()
	}
}

func (o *Output) recordShown() {
	if o.current != nil && len(o.kept) < o.limit {
		o.shown, o.current = append(o.shown, shownVersion{o.current, len(o.kept)}), nil
	}
}

// Size gives the bytes and the line endings that were written, kept or not.
func (o *Output) Size() (bytes, lines int) { return o.bytes, o.lines }

// Overflowed reports whether commands were stopped, so that Size is only a lower bound.
func (o *Output) Overflowed() bool { return o.bytes > o.limit+countedPast }

// Head gives at most room bytes of the start, in whole lines if it is cut. It calls saw for each
// file of which that shows some text.
func (o *Output) Head(room int, saw func(path string, version text.Hash)) []byte {
	head := o.kept
	if o.bytes > room {
		head = text.Clip(head, max(min(room, len(head)-1), 0))
		if end := bytes.LastIndexByte(head, '\n'); end >= len(head)/2 {
			head = head[:end+1]
		}
	}
	for _, shown := range o.shown {
		if shown.offset < len(head) || shown.Empty {
			saw(shown.Path, shown.Hash)
		}
	}
	return head
}
