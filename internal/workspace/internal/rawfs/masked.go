package rawfs

import (
	"bytes"
	"errors"
	"hash/maphash"
	"io"
	"slices"
	"sync"
	"time"

	"paddock/internal/cache"
	"paddock/internal/secret/mask"
	"paddock/internal/workspace/internal/disk"
)

// Secrets is how a root's files are masked, and what is known of them.
type Secrets struct {
	// Masker is nil if the operator has turned masking off.
	Masker *mask.Masker
	Writes SensitiveWrites

	// scanned has the secrets, mostly none, of each version of a file.
	scanned cache.LRU[uint64, findings]
	seed    maphash.Seed
}

// findings are the secrets of one version of a file.
type findings struct {
	set mask.Set
	// sum is a keyed hash of the bytes in which they were found, if those were held whole.
	sum uint64
}

// NewSecrets starts with nothing scanned.
func NewSecrets(masker *mask.Masker) *Secrets {
	s := &Secrets{Masker: masker, seed: maphash.MakeSeed()}
	s.scanned.Limit = 32 << 20
	return s
}

func (s *Secrets) keyOf(name string, info disk.Info) uint64 {
	type version struct {
		name string
		info disk.Info
	}
	return maphash.Comparable(s.seed, version{name, info})
}

// heldWhole is the size up to which a file is scanned and served from one copy in memory, which no
// writer can change in between.
const heldWhole = 1 << 20

var copies = sync.Pool{New: func() any { return new(pooledCopy) }}

type pooledCopy struct {
	bytes.Reader
	content []byte
}

func (c *pooledCopy) Close() error {
	copies.Put(c)
	return nil
}

// OpenMasked opens a file as a client may see it. worth is as for Mask.
func (v View) OpenMasked(rel string, worth func(raw *File) bool) (*File, error) {
	name := rel
	if staged, ok := v.Staged.Lookup(rel); ok && staged.Kind == Regular {
		if staged.Loaded {
			return &File{SectionReader: *io.NewSectionReader(bytes.NewReader(staged.Shown), 0, int64(len(staged.Shown)))}, nil
		}
		name = staged.MaskedAs(rel)
	}
	file, err := v.Open(rel)
	if err != nil {
		return nil, err
	}
	return v.Mask(name, file, worth)
}

// Mask turns an open file into its masked form. If that needs a scan, and worth is not nil, it is
// asked first. When it declines, the file is closed and Mask gives nil.
func (v View) Mask(name string, file *File, worth func(raw *File) bool) (*File, error) {
	if !v.Secrets.Masker.Covers(name) {
		return file, nil
	}
	key := v.Secrets.keyOf(name, file.Info)
	found, known := v.Secrets.scanned.Get(key)
	known = known && !file.staged
	if !known && worth != nil && !worth(file) {
		return nil, file.Close()
	}
	if !known || found.set != nil && file.Size() <= heldWhole {
		var err error
		settled := !file.staged && !file.Info.Recent(time.Now())
		found, err = v.scan(name, file, found)
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		if settled {
			v.Secrets.scanned.Put(key, found, found.set.Bytes())
		}
	}
	set := found.set
	raw, _, size := file.Outer()
	if set == nil {
		file.SectionReader = *io.NewSectionReader(raw, 0, size) // worth may have read from it
		return file, nil
	}
	v.Vault.Keep(set)
	file.SectionReader, file.secrets = *set.Reader(raw, size), set
	return file, nil
}

// scan finds a file's secrets. Those that were found before stand if its bytes are the same.
func (v View) scan(name string, file *File, before findings) (findings, error) {
	if file.Size() > heldWhole {
		set, err := v.Secrets.Masker.FindIn(name, file, file.Size())
		return findings{set: set}, err
	}
	held := copies.Get().(*pooledCopy)
	held.content = slices.Grow(held.content[:0], int(file.Size()))[:file.Size()]
	n, err := file.ReadAt(held.content, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return findings{}, err
	}
	err = file.Close()
	held.Reset(held.content[:n])
	file.SectionReader, file.closer = *io.NewSectionReader(held, 0, int64(n)), held
	sum := maphash.Bytes(v.Secrets.seed, held.content[:n])
	if before.set != nil && before.sum == sum {
		return before, err
	}
	return findings{v.Secrets.Masker.Find(name, held.content[:n]), sum}, err
}

// MaskBytes gives content that is in hand as a client may see it, with its secrets.
func (v View) MaskBytes(name string, raw []byte) ([]byte, mask.Set) {
	set := v.Secrets.Masker.Find(name, raw)
	v.Vault.Keep(set)
	return set.Apply(raw), set
}

// SecretsOf gives what is masked in an open file.
func SecretsOf(file *File) mask.Set { return file.secrets }
