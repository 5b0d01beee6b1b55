package rawfs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"

	"paddock/internal/fault"
	"paddock/internal/secret/mask"
	"paddock/internal/text"
	"paddock/internal/workspace/internal/disk"
)

// MaxFileBytes bounds a file that is held whole in memory, as one must be to be edited.
const MaxFileBytes = 16 << 20

// File is an open regular file. It ends at the size that it had when opened.
type File struct {
	io.SectionReader
	closer io.Closer
	Info   disk.Info
	// staged means that the content is not on disk, so that Info does not tell its version.
	staged  bool
	secrets mask.Set
}

// Close releases the file.
func (f *File) Close() error {
	closer := f.closer
	f.closer = nil
	if closer == nil {
		return nil
	}
	return closer.Close()
}

// ReadAll reads a whole file of at most MaxFileBytes. rel names it in errors.
func (f *File) ReadAll(rel string) ([]byte, error) {
	if err := f.CheckSize(rel); err != nil {
		return nil, err
	}
	content := make([]byte, f.Size())
	n, err := f.ReadAt(content, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, Explain(rel, err)
	}
	return content[:n], nil
}

// CheckSize fails for a file that is too large to be held whole.
func (f *File) CheckSize(rel string) error {
	if f.Size() <= MaxFileBytes {
		return nil
	}
	return fault.New(fault.TooLarge, "%s has %d bytes, over the limit of 16 MiB for this", Quote(rel), f.Size()).
		WithHint("a larger file can still be searched, and read in windows")
}

// Digest hashes a whole file and counts its lines, in flat memory.
func (f *File) Digest(ctx context.Context) (hash text.Hash, lines int, err error) {
	digest := sha256.New()
	buffer := make([]byte, min(f.Size()+1, 256<<10))
	last := byte('\n')
	for offset := int64(0); err == nil; {
		if ctx.Err() != nil {
			return hash, 0, fault.From(ctx.Err())
		}
		var n int
		n, err = f.ReadAt(buffer, offset)
		if n > 0 {
			digest.Write(buffer[:n])
			lines += bytes.Count(buffer[:n], []byte{'\n'})
			offset, last = offset+int64(n), buffer[n-1]
		}
	}
	if !errors.Is(err, io.EOF) {
		return hash, 0, err
	}
	if last != '\n' {
		lines++
	}
	return text.Hash(digest.Sum(nil)), lines, nil
}

// NewFile makes the File that a descriptor stands for.
func NewFile(file disk.File, info disk.Info) File {
	return File{SectionReader: *io.NewSectionReader(file, 0, info.Size), closer: file, Info: info}
}
