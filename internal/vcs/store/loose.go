package store

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"

	"paddock/internal/workspace/gitdir"
)

type looseKey struct {
	store *Store
	id    ID
}

var looseObjects = Cache[looseKey, object]{Budget: 8 << 20}

type looseHeader struct {
	kind   Kind
	size   int64
	length int // of the header itself
}

func (s *Store) readLoose(dir gitdir.Dir, id ID) (object, error) {
	if kept, found := looseObjects.Get(looseKey{s, id}); found {
		return kept, nil
	}
	z := getInflater()
	defer z.release()
	header, compressed, err := openLoose(z, dir, id, true)
	if err != nil {
		return object{}, err
	}
	data := make([]byte, int(header.size)+header.length)
	if z.whole(data, compressed) != nil {
		return object{}, errCorrupt
	}
	result := object{header.kind, data[header.length:]}
	looseObjects.Put(looseKey{s, id}, result, len(data)+entryOverhead)
	return result, nil
}

func looseSize(dir gitdir.Dir, id ID) (int64, error) {
	z := getInflater()
	defer z.release()
	header, _, err := openLoose(z, dir, id, false)
	return header.size, err
}

// openLoose reads an object's header and, if all is set, the whole compressed file.
func openLoose(z *inflater, dir gitdir.Dir, id ID, all bool) (header looseHeader, compressed []byte, err error) {
	digits := id.String()
	file, err := dir.Open(digits[:2] + "/" + digits[2:])
	if err != nil {
		return header, nil, err
	}
	defer file.Close()
	read := func(size int64) ([]byte, error) {
		buffer := z.buffer(int(size))
		n, err := file.ReadAt(buffer, 0)
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return buffer[:n], err
	}
	compressed, err = read(min(file.Size(), 16<<10))
	if err != nil {
		return header, nil, err
	}
	// Given little input, the decompressor stops early and does not fill its whole window.
	line, _, ended := bytes.Cut(z.head(make([]byte, 32), compressed[:min(len(compressed), 400)]), []byte{0})
	name, digitsOfSize, _ := bytes.Cut(line, []byte{' '})
	kind := slices.Index(kindNames[:], string(name))
	size, err := strconv.ParseInt(string(digitsOfSize), 10, 64)
	if !ended || kind <= 0 || err != nil || size < 0 {
		return header, nil, errCorrupt
	}
	header = looseHeader{Kind(kind), size, len(line) + 1}
	switch {
	case all && (size > MaxObjectSize || file.Size() > 2*MaxObjectSize):
		err = errTooLarge
	case all && int64(len(compressed)) < file.Size():
		compressed, err = read(file.Size())
	}
	return header, compressed, err
}
