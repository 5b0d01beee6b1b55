package proc

import (
	"io"
	"os"
	"os/exec"
	"sync/atomic"
)

// Feed is a child's standard input, given piece by piece by a caller that must not block. What the
// child leaves unread can be had back, as a shell's next command would find it.
type Feed struct {
	// Wake is called whenever the feed becomes Ready.
	Wake func()

	pieces chan []byte
	busy   atomic.Bool
	ended  bool
	// read is our copy of the child's end.
	read *os.File
}

func (f *Feed) connect(cmd *exec.Cmd) error {
	read, write, err := os.Pipe()
	if err != nil {
		return err
	}
	cmd.Stdin, f.read, f.pieces = read, read, make(chan []byte, 1)
	go func() {
		defer write.Close()
		for piece := range f.pieces {
			_, _ = write.Write(piece) // the reading end is ours too, so it cannot break
			f.busy.Store(false)
			f.Wake()
		}
	}()
	return nil
}

// Ready reports whether Send would be taken.
func (f *Feed) Ready() bool { return !f.ended && !f.busy.Load() }

// Send hands over a piece, which must not be changed after.
func (f *Feed) Send(piece []byte) {
	f.busy.Store(true)
	f.pieces <- piece
}

// End gives the child the end of its input.
func (f *Feed) End() {
	if !f.ended && f.pieces != nil {
		f.ended = true
		close(f.pieces)
	}
}

// Close gives back what was sent and not read. Call it once the child has exited, or failed to start.
func (f *Feed) Close() (unread []byte) {
	if f.read == nil {
		return nil
	}
	f.End()
	unread, _ = io.ReadAll(f.read)
	_ = f.read.Close()
	return unread
}
