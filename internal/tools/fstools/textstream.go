package fstools

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"

	"paddock/internal/text"
)

// rawFile is a file's bytes, from the workspace or from history.
type rawFile interface {
	io.ReaderAt
	Size() int64
}

// textStream reads a file once, as decoded text, hashing its raw bytes and counting its lines on
// the way. So a hash always belongs to the text that was shown with it.
type textStream struct {
	format text.Format
	head   []byte

	ctx      context.Context
	digest   hash.Hash
	decoded  io.Reader
	newlines int
	openLine bool // the last byte read was not a newline
}

func newTextStream(ctx context.Context, file rawFile, encoding string) (*textStream, error) {
	head := make([]byte, min(file.Size(), text.SniffBytes))
	n, err := file.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	s := &textStream{ctx: ctx, head: head[:n], digest: sha256.New()}
	s.format, err = text.NamedFormat(s.head, encoding)
	if err != nil {
		return nil, err
	}
	s.digest.Write(s.head)
	rest := io.TeeReader(io.NewSectionReader(file, int64(n), file.Size()-int64(n)), (*rawSink)(s))
	s.decoded = io.MultiReader(bytes.NewReader(s.head[len(s.format.Mark):]), rest)
	if s.format.Codec != nil {
		s.decoded = s.format.Codec.NewDecoder().Reader(s.decoded)
	}
	return s, nil
}

// rawSink is the side of a textStream that takes in the raw bytes.
type rawSink textStream

func (s *rawSink) Write(raw []byte) (int, error) {
	if s.digest == nil {
		return len(raw), nil
	}
	return s.digest.Write(raw)
}

// withoutHash is for a pass that only counts lines: hashing would take most of its time.
func (s *textStream) withoutHash() *textStream {
	s.digest = nil
	return s
}

func (s *textStream) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := s.decoded.Read(p)
	if n > 0 {
		s.newlines += bytes.Count(p[:n], []byte{'\n'})
		s.openLine = p[n-1] != '\n'
	}
	return n, err
}

func (s *textStream) binary() bool { return s.format.IsBinary(s.head) }

// hash and lines describe the whole file once the stream has been read to its end.
func (s *textStream) hash() text.Hash { return text.Hash(s.digest.Sum(nil)) }

func (s *textStream) lines() int {
	if s.openLine {
		return s.newlines + 1
	}
	return s.newlines
}
