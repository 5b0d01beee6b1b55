package change

import (
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/cache"
	"paddock/internal/vcs/store"
)

// Content reads a deleted or added file. ok is false for one that cannot be read, which is then
// paired only by its ID.
type Content func(Side) (content []byte, ok bool)

// Stored is the Content of files that are all in a store.
func Stored(objects *store.Store) Content {
	return func(side Side) ([]byte, bool) {
		content, err := objects.Blob(side.ID)
		return content, err == nil
	}
}

// Scorer says how files are read for comparison. Its functions are called concurrently.
type Scorer struct {
	Read Content
	// Size, if set, spares the reading of files whose sizes alone rule out a rename.
	Size func(Side) (size int64, ok bool)
	// Known, if set, keeps scores between calls.
	Known *cache.LRU[[2]plumbing.Hash, Score]
}

// scoredFile is a file whose size and content are each read at most once.
type scoredFile struct {
	Side
	scorer *Scorer

	sizeOnce, readOnce sync.Once
	size               int64
	sized              bool
	read               *fingerprint // nil if the file cannot be read
}

func (s *Scorer) open(side Side) *scoredFile { return &scoredFile{Side: side, scorer: s} }

func (f *scoredFile) readSize() (ok bool) {
	f.sizeOnce.Do(func() { f.size, f.sized = f.scorer.Size(f.Side) })
	return f.sized
}

func (f *scoredFile) fingerprint() *fingerprint {
	f.readOnce.Do(func() {
		if !store.IsRegular(f.Mode) {
			return
		}
		if content, ok := f.scorer.Read(f.Side); ok {
			f.read = newFingerprint(content)
		}
	})
	return f.read
}

// score mirrors estimate_similarity (diffcore-rename.c). It is 0 for all but readable regular files.
func (s *Scorer) score(a, b *scoredFile) Score {
	if !store.IsRegular(a.Mode) || !store.IsRegular(b.Mode) {
		return 0
	}
	if s.Known == nil {
		score, _ := s.compute(a, b)
		return score
	}
	key := [2]plumbing.Hash{a.ID, b.ID}
	if score, known := s.Known.Get(key); known {
		return score
	}
	score, ok := s.compute(a, b)
	if ok {
		s.Known.Put(key, score, 0)
	}
	return score
}

func (s *Scorer) compute(a, b *scoredFile) (_ Score, ok bool) {
	if s.Size != nil {
		if !a.readSize() || !b.readSize() {
			return 0, false
		}
		if !comparableSizes(a.size, b.size) {
			return 0, true
		}
	}
	x, y := a.fingerprint(), b.fingerprint()
	if x == nil || y == nil {
		return 0, false
	}
	return x.score(y), true
}
