package store

import (
	"bytes"
	"crypto"
	"crypto/sha1"
	"encoding/hex"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/hash"
)

// go-git's default SHA-1 detects collisions, which is slower. Hashes only compare files and
// find damage here: objects are written by git.
func init() { // go-git has one registry for the process, which every hash reads
	_ = hash.RegisterHash(crypto.SHA1, sha1.New) // it refuses only an unknown algorithm
}

var (
	// EmptyTree is the tree with no entries, which every repository has.
	EmptyTree = plumbing.NewHash("4b825dc642cb6eb9a060e54bf8d69288fbee4904")
	// EmptyBlob is the file with no bytes.
	EmptyBlob = plumbing.NewHash("e69de29bb2d1d6434b8b29ae775ad8c2e48c5391")
)

// ParseID reads exactly 40 hex digits. plumbing.NewHash would take anything.
func ParseID[S ~string | ~[]byte](digits S) (id plumbing.Hash, ok bool) {
	if len(digits) != 2*len(id) {
		return plumbing.ZeroHash, false
	}
	_, err := hex.Decode(id[:], []byte(digits))
	return id, err == nil
}

// Expand returns up to 64 objects, of any kind, whose ID starts with 4 to 40 hex digits.
func (s *Store) Expand(digits string) []plumbing.Hash {
	return expand(s.rescan(), strings.ToLower(digits))
}

func expand(from *sources, digits string) []plumbing.Hash {
	const most = 64
	lowest, ok := ParseID(digits + strings.Repeat("0", max(0, 40-len(digits))))
	if !ok || len(digits) < 4 {
		return nil
	}
	var found []plumbing.Hash
	keep := func(id plumbing.Hash) bool {
		if len(found) >= most || !strings.HasPrefix(id.String(), digits) {
			return false
		}
		found = append(found, id)
		return true
	}
	for _, pack := range from.packs {
		pack.index.from(lowest, keep)
	}
	for _, dir := range from.dirs {
		entries, _ := dir.ReadDir(digits[:2])
		for _, entry := range entries {
			if id, ok := ParseID(digits[:2] + entry.Name()); ok {
				keep(id)
			}
		}
	}
	slices.SortFunc(found, func(a, b plumbing.Hash) int { return bytes.Compare(a[:], b[:]) })
	return slices.Compact(found)
}

// Abbrev shortens id to a length that suits the repository's size and is unambiguous, as
// repo_find_unique_abbrev_r (object-name.c) does.
func (s *Store) Abbrev(id plumbing.Hash) string {
	from, digits := s.currentSources(), id.String()
	length, err := strconv.Atoi(s.Config().String("core.abbrev"))
	if err != nil {
		var objects uint
		for _, pack := range from.packs {
			objects += uint(pack.index.count())
		}
		length = max(7, (bits.Len(objects)+1)/2)
	}
	length = min(max(length, 4), len(digits))
	for _, other := range expand(from, digits[:length]) {
		for other != id && strings.HasPrefix(other.String(), digits[:length]) {
			length++
		}
	}
	return digits[:length]
}
