package store

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"paddock/internal/workspace/gitdir"
)

// holdOpen is how long a pack stays open. While it is, Windows cannot delete it and other systems
// cannot free its space, so an idle server must not hold it against `git gc`.
const holdOpen = time.Second

type handleName struct {
	dir  gitdir.Dir
	name string
}

// handle reads a file that never changes, opening it on demand. It does not map the file: a read
// costs far less than inflating what it returns, and a truncated file is then an error, not a signal.
type handle struct {
	handleName
	open atomic.Pointer[gitdir.File]
}

// readAt returns the part of buffer that the file could fill.
func (h *handle) readAt(buffer []byte, offset int64) ([]byte, error) {
	for {
		file := h.open.Load()
		if file == nil {
			var err error
			file, err = h.dir.Open(h.name)
			if err != nil {
				return nil, err
			}
			h.open.Store(file)
			time.AfterFunc(holdOpen, func() {
				h.open.CompareAndSwap(file, nil)
				_ = file.Close()
			})
		}
		n, err := file.ReadAt(buffer, offset)
		switch {
		case err == nil || errors.Is(err, io.EOF):
			return buffer[:n], nil
		case !errors.Is(err, os.ErrClosed):
			return nil, err
		}
		h.open.CompareAndSwap(file, nil)
	}
}

func (h *handle) readFull(size int, offset int64) ([]byte, error) {
	data, err := h.readAt(make([]byte, size), offset)
	if err == nil && len(data) < size {
		return nil, errCorrupt
	}
	return data, err
}
