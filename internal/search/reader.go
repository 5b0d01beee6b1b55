package search

import (
	"errors"
	"io"

	"paddock/internal/text"
	"paddock/internal/workspace"
)

var errBinary = errors.New("the file is binary")

// textReader gives a file's text as UTF-8 with no byte-order mark, or fails with errBinary. The
// first Read must have room for text.SniffBytes: it detects the encoding from those bytes, so that
// a small file costs one system call.
type textReader struct {
	file *workspace.File
	rest io.Reader
}

func (r *textReader) Read(p []byte) (int, error) {
	if r.rest != nil {
		return r.rest.Read(p)
	}
	n, err := r.file.Read(p)
	if n == 0 {
		return 0, err
	}
	format := text.FormatOf(p[:n])
	if format.IsBinary(p[:n]) {
		return 0, errBinary
	}
	r.rest = r.file
	if format.Mark == "" {
		if err == nil && int64(n) == r.file.Size() {
			err = io.EOF
		}
		return n, err
	}
	r.rest = io.NewSectionReader(r.file, int64(len(format.Mark)), r.file.Size()-int64(len(format.Mark)))
	if format.Codec != nil {
		r.rest = format.Codec.NewDecoder().Reader(r.rest)
	}
	return r.rest.Read(p)
}
