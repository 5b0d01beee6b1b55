package journal

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// Content is where the journal keeps the bytes of one version of a file.
type Content struct {
	file         string
	offset, size int64
	hash         text.Hash
}

// Open gives the bytes unchecked, for reading in pieces.
func (c *Content) Open() (*io.SectionReader, io.Closer, error) {
	file, err := os.Open(c.file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, lost(c.file)
	} else if err != nil {
		return nil, nil, err
	}
	return io.NewSectionReader(file, c.offset, c.size), file, nil
}

func lost(file string) error {
	return fault.New(fault.Unavailable, "the journal has lost %s", file).
		WithHint("what it held cannot be brought back; fs_history list shows what is left")
}

// CopyTo writes the bytes out, and fails if they were not those that were stored.
func (c *Content) CopyTo(out io.Writer) error {
	in, file, err := c.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	hash, _, err := CopyHashing(out, in)
	if err == nil && hash != c.hash {
		return damaged(c.file)
	}
	return err
}

var copyBuffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// CopyHashing copies in flat memory, and describes what it copied.
func CopyHashing(out io.Writer, in io.Reader) (hash text.Hash, size int64, err error) {
	buffer := copyBuffers.Get().(*[128 << 10]byte)
	defer copyBuffers.Put(buffer)
	digest := sha256.New()
	size, err = io.CopyBuffer(io.MultiWriter(digest, out), in, buffer[:])
	return text.Hash(digest.Sum(nil)), size, err
}

// stepWriter makes each write to one of the journal's files a step.
type stepWriter struct {
	store *Store
	out   io.Writer
}

func (w stepWriter) Write(p []byte) (n int, err error) {
	err = w.store.do("write", func() error {
		n, err = w.out.Write(p)
		return err
	})
	return n, err
}
