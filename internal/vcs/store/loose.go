package store

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"paddock/internal/cache"
	"paddock/internal/workspace/gitdir"
)

// headerProbe is how much of a loose object's file its header must lie in. objfile buffers a header
// until it ends, so it must not be given all of a zlib bomb. Deflate's code tables fit with room to spare.
const headerProbe = 512

type looseKey struct {
	store *Store
	id    plumbing.Hash
}

var looseObjects = cache.LRU[looseKey, rawObject]{Limit: 8 << 20}

func (s *Store) readLoose(dir gitdir.Dir, id plumbing.Hash) (rawObject, error) {
	if kept, found := looseObjects.Get(looseKey{s, id}); found {
		return kept, nil
	}
	file, err := openLoose(dir, id)
	if err != nil {
		return rawObject{}, err
	}
	defer file.Close()
	if file.Size() > headerProbe {
		size, err := probeSize(file)
		if err != nil {
			return rawObject{}, err
		}
		if size > MaxObjectSize || file.Size() > 2*MaxObjectSize {
			return rawObject{}, errTooLarge
		}
	}
	z := getInflater()
	defer z.release()
	reader, kind, size, err := decodeLoose(file, z.buffer(int(file.Size())))
	if err != nil {
		return rawObject{}, err
	}
	defer reader.Close()
	if size > MaxObjectSize {
		return rawObject{}, errTooLarge
	}
	result := rawObject{kind, make([]byte, size)}
	if z.readExactly(result.data, reader) != nil {
		return rawObject{}, errCorrupt
	}
	looseObjects.Put(looseKey{s, id}, result, len(result.data))
	return result, nil
}

func looseSize(dir gitdir.Dir, id plumbing.Hash) (int64, error) {
	file, err := openLoose(dir, id)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return probeSize(file)
}

func openLoose(dir gitdir.Dir, id plumbing.Hash) (*gitdir.File, error) {
	digits := id.String()
	return dir.Open(digits[:2] + "/" + digits[2:])
}

func probeSize(file *gitdir.File) (int64, error) {
	reader, _, size, err := decodeLoose(file, make([]byte, min(file.Size(), headerProbe)))
	if err != nil {
		return 0, err
	}
	return size, reader.Close()
}

// decodeLoose fills buffer from the start of a file, and decodes the header in it.
func decodeLoose(file *gitdir.File, buffer []byte) (*objfile.Reader, plumbing.ObjectType, int64, error) {
	n, err := file.ReadAt(buffer, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, 0, err
	}
	reader, err := objfile.NewReader(bytes.NewReader(buffer[:n]))
	if err != nil {
		return nil, 0, 0, errCorrupt
	}
	kind, size, err := reader.Header()
	if err != nil || !isWhole(kind) || size < 0 {
		_ = reader.Close()
		return nil, 0, 0, errCorrupt
	}
	return reader, kind, size, nil
}
