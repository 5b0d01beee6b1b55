package store

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// inflater is the reusable state for reading one object: a buffer for its input, and the decoders.
type inflater struct {
	input   []byte
	source  bytes.Reader // the decompressor has a fast path for this type
	stream  io.ReadCloser
	headers headerScanner
	overrun [1]byte
}

var inflaters sync.Pool

func getInflater() *inflater {
	if z, ok := inflaters.Get().(*inflater); ok {
		return z
	}
	return &inflater{}
}

func (z *inflater) release() {
	if cap(z.input) > 1<<20 {
		z.input = nil
	}
	z.source.Reset(nil)
	inflaters.Put(z)
}

func (z *inflater) buffer(size int) []byte {
	if cap(z.input) < size {
		z.input = make([]byte, max(size, 32<<10))
	}
	return z.input[:size]
}

func (z *inflater) start(compressed []byte) (err error) {
	z.source.Reset(compressed)
	if used, ok := z.stream.(zlib.Resetter); ok {
		return used.Reset(&z.source, nil)
	}
	z.stream, err = zlib.NewReader(&z.source)
	return err
}

// whole fills out, which must be exactly the size of the inflated data, and checks the checksum.
func (z *inflater) whole(out, compressed []byte) error {
	if err := z.start(compressed); err != nil {
		return err
	}
	return z.readExactly(out, z.stream)
}

// readExactly fills out, and fails unless the stream ends there.
func (z *inflater) readExactly(out []byte, stream io.Reader) error {
	if _, err := io.ReadFull(stream, out); err != nil {
		return err
	}
	switch n, err := stream.Read(z.overrun[:]); {
	case n > 0 || err == nil:
		return errCorrupt
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

// head returns as much of the inflated data's start as fits in out and can be had from compressed.
func (z *inflater) head(out, compressed []byte) []byte {
	if z.start(compressed) != nil {
		return nil
	}
	n, _ := io.ReadFull(z.stream, out)
	return out[:n]
}
