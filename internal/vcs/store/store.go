// Package store reads a repository's objects and refs.
//
// go-git supplies the types and decodes pack entries, deltas, loose objects, commits, tags, refspecs
// and the commit-graph. This package finds the bytes, caches them, and checks each size before a
// decoder allocates for it. An object is sought in each pack, then loose, in the repository and its
// alternates. A miss lists the packs again, since `git gc` may have moved the object.
//
// The disk is reached only through gitdir's read-only view: go-git is handed bytes, never a path. The
// package knows nothing of the working tree or of policy, so its callers check every path.
//
// Pack indexes are read here, since go-git reads and hashes the whole file before the first answer, and its
// lookup slows a path's log by a tenth. So are trees, and a commit's tree, parents and date during a walk,
// for which go-git allocates each field. go-git is the test oracle of both. Its storage layer fails under
// concurrent reads, and it differs from git on config and ignore rules.
//
// As in git, the commit-graph is not used in a shallow clone, with grafts or replace refs, or under
// core.commitGraph=false, and a well-formed one is believed: whoever can write to .git/objects can forge
// history either way. Its generation numbers and Bloom filters are not read.
package store

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/secret/mask"
	"paddock/internal/text"
	"paddock/internal/workspace/gitdir"
)

// MaxObjectSize is the largest object that is read into memory. A larger one is too_large.
const MaxObjectSize = 64 << 20

// Store reads one repository. It is safe for concurrent use. The bytes that it returns are shared
// with its cache and must not be changed.
type Store struct {
	repo    *gitdir.Repo
	masker  atomic.Pointer[mask.Masker]
	sources atomic.Pointer[sources]
	state   atomic.Pointer[state]

	mu     sync.Mutex // guards rescans and packed
	packed *packedRefs
}

// sources is where objects were when the store last looked.
type sources struct {
	dirs  []gitdir.Dir
	packs []*pack
	// promised is set if a pack came from a partial clone.
	promised bool
	// damage is the first reason that a pack could not be used.
	damage error
}

type state struct {
	config  *gitdir.Config
	stamp   gitdir.Stamp
	shallow map[plumbing.Hash]bool
	// boundary is a digest of shallow.
	boundary uint64
	graph    *graph // nil if there is none to use
}

// Open returns the repository's store, or unsupported for a format that it cannot read.
func Open(repo *gitdir.Repo) (*Store, error) {
	s := &Store{repo: repo}
	s.state.Store(&state{})
	if err := s.Refresh(); err != nil {
		return nil, err
	}
	return s, nil
}

// MaskMessages sets what masks the messages of commits and reflogs.
func (s *Store) MaskMessages(masker *mask.Masker) { s.masker.Store(masker) }

// Repo is the repository that the store reads.
func (s *Store) Repo() *gitdir.Repo { return s.repo }

// Config is the configuration as of the last Refresh.
func (s *Store) Config() *gitdir.Config { return s.state.Load().config }

// Refresh notices a changed config, shallow boundary or commit-graph. Call it once at the start of
// each request. New objects, packs and refs are noticed without it.
func (s *Store) Refresh() error {
	old := s.state.Load()
	now := *old
	now.config = s.repo.Config()
	if now.config != old.config {
		if err := checkFormat(now.config); err != nil {
			return err
		}
	}
	now.stamp = s.repo.Common().Stamp("shallow")
	if !old.stamp.Holds(now.stamp) {
		listed, _ := s.repo.Common().ReadFile("shallow")
		now.shallow = map[plumbing.Hash]bool{}
		now.boundary = 0
		for field := range strings.FieldsSeq(string(listed)) {
			if id, ok := ParseID(field); ok {
				now.shallow[id] = true
				now.boundary += binary.BigEndian.Uint64(id[:]) | 1
			}
		}
	}
	now.graph = s.findGraph(&now, old.graph)
	s.state.Store(&now)
	return nil
}

func checkFormat(config *gitdir.Config) error {
	const rest = "the tools that do not need Git still work"
	for _, format := range []struct{ key, supported, what, hint string }{
		{"extensions.objectformat", "sha1", "object format", rest},
		{"extensions.refstorage", "files", "ref storage", "the user can convert it with `git refs migrate --ref-format=files`; " + rest},
	} {
		if name := strings.ToLower(config.String(format.key)); name != "" && name != format.supported {
			name = strings.Replace(name, "sha256", "SHA-256", 1)
			return fault.New(fault.Unsupported, "this repository uses the %s %s, which Paddock cannot read", text.QuotePath(text.Clip(name, 20)), format.what).
				WithHint("%s", format.hint)
		}
	}
	return nil
}

// IsShallow reports whether the repository's history is cut short.
func (s *Store) IsShallow() bool { return len(s.state.Load().shallow) > 0 }

// Epoch differs whenever Node may answer differently: the shallow boundary has moved, or another
// commit-graph is in use. Key by it anything derived from parents.
func (s *Store) Epoch() uint64 {
	now := s.state.Load()
	if now.graph != nil { // there is none in a shallow clone
		return now.graph.serial.Load()
	}
	return now.boundary
}

// Read returns an object. One that is absent is not_found, or unavailable in a partial clone.
func (s *Store) Read(id plumbing.Hash) (plumbing.ObjectType, []byte, error) {
	if id == EmptyTree {
		return plumbing.TreeObject, nil, nil
	}
	found, err := locate(s, id, (*pack).read, s.readLoose)
	return found.kind, found.data, err
}

// Size returns the size of an object's content without reading all of it.
func (s *Store) Size(id plumbing.Hash) (int64, error) {
	return locate(s, id, (*pack).size, looseSize)
}

// locate reads an object from the first place that yields it. If none does it looks at the disk
// again, as `git gc` may have moved the object meanwhile.
func locate[T any](s *Store, id plumbing.Hash, packed func(*pack, int64) (T, error), loose func(gitdir.Dir, plumbing.Hash) (T, error)) (result T, failure error) {
	const attempts = 4
	from := s.currentSources()
	for attempt := range attempts {
		failure = from.damage
		for _, pack := range from.packs {
			offset, err := pack.index.find(id)
			if err == nil && offset != 0 {
				result, err = packed(pack, offset)
				if err == nil {
					return result, nil
				}
			}
			failure = worse(failure, err)
		}
		for _, dir := range from.dirs {
			found, err := loose(dir, id)
			if err == nil {
				return found, nil
			}
			failure = worse(failure, err)
		}
		if errors.Is(failure, errTooLarge) {
			break
		}
		before := from
		from = s.rescan()
		if attempt > 0 && slices.Equal(from.packs, before.packs) {
			break
		}
	}
	return result, s.explain(id, from, failure)
}

func worse(known, err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return known
	}
	return err
}

var (
	errCorrupt  = errors.New("its data is corrupt")
	errTooLarge = errors.New("too large")
)

func (s *Store) explain(id plumbing.Hash, from *sources, failure error) error {
	switch {
	case errors.Is(failure, errTooLarge):
		return fault.New(fault.TooLarge, "a Git object is larger than %d MiB", MaxObjectSize>>20)
	case failure != nil:
		return unreadable(id, failure)
	case from.promised || s.Config().String("extensions.partialclone") != "":
		return fault.New(fault.Unavailable, "object %.7s is not in this partial clone, and Paddock never fetches", id).
			WithHint("fetch what is missing with `git fetch --refetch --no-filter`, or clone without --filter")
	}
	return fault.New(fault.NotFound, "object %.7s is not in this repository", id).
		WithHint("fetch it, or check the repository with `git fsck`")
}

func unreadable(id plumbing.Hash, cause error) error {
	return fault.New(fault.Unavailable, "cannot read object %.7s: %v", id, cause).WithHint("check the repository with `git fsck`")
}

func (s *Store) currentSources() *sources {
	if from := s.sources.Load(); from != nil {
		return from
	}
	return s.rescan()
}

func (s *Store) rescan() *sources {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := map[handleName]*pack{}
	if old := s.sources.Load(); old != nil {
		for _, pack := range old.packs {
			known[pack.data.handleName] = pack
		}
	}
	now := &sources{dirs: s.repo.ObjectDirs()}
	for _, dir := range now.dirs {
		entries, _ := dir.ReadDir("pack")
		for _, entry := range entries {
			now.promised = now.promised || strings.HasSuffix(entry.Name(), ".promisor")
			stem, isPack := strings.CutSuffix("pack/"+entry.Name(), ".pack")
			if !isPack {
				continue
			}
			pack, err := known[handleName{dir, stem + ".pack"}], error(nil)
			if pack == nil {
				pack, err = openPack(dir, stem)
			}
			now.damage = worse(now.damage, err)
			if err == nil {
				now.packs = append(now.packs, pack)
			}
		}
	}
	// The largest pack holds most of what will be asked for.
	slices.SortFunc(now.packs, func(a, b *pack) int {
		if larger := b.index.count() - a.index.count(); larger != 0 {
			return larger
		}
		return int(a.serial) - int(b.serial)
	})
	s.sources.Store(now)
	return now
}
