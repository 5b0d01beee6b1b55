package search

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"paddock/internal/parallel"
	"paddock/internal/search/rank"
	"paddock/internal/search/rank/bugreport"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

const (
	// manyFiles is the number of files from which their summaries are a large part of the heap. Go lets
	// garbage grow to the size of what is kept, so from there on it is collected sooner. That is cheap,
	// as summaries hold few pointers.
	manyFiles = 5000
	// collections is how often that is done while so many are read.
	collections = 6
)

// summary is what ranking knows of one version of a file.
type summary struct {
	version  uint64
	document *rank.Document
	// problem is why there is no document.
	problem error
}

// summaries keeps the last summary of each file between ranked searches. As in the index, a file
// that may have changed has a new version, and is read again.
type summaries struct {
	capBytes int

	mu     sync.Mutex
	byPath map[string]summary
	bytes  int
}

// ListToRank is List for Rank, which always wants versions: even its first call reads every file.
func (e *Engine) ListToRank(ctx context.Context, ws *workspace.Workspace, folder workspace.Path, includeIgnored bool) (*workspace.Listing, error) {
	return ws.Walk(ctx, folder, workspace.WalkOptions{IncludeIgnored: includeIgnored, Versions: e != nil && !includeIgnored})
}

// Rank orders the files in scope, which lie under folder, for a report. Their secrets are masked
// before a word is counted, so that no order tells of one.
func (e *Engine) Rank(ctx context.Context, ws *workspace.Workspace, folder workspace.Path, scope Scope, parsed *bugreport.Report) (*rank.Ranking, Skipped, error) {
	wanted, denied := scope.files()
	files := make([]*workspace.Entry, 0, count(wanted))
	for i := range wanted {
		if wanted[i] {
			files = append(files, &scope.Listing.Entries[i])
		}
	}
	skipped := Skipped{Denied: denied, Unreadable: len(scope.Listing.Unreadable)}
	kept := &summaries{}
	if e != nil && scope.Listing.Version != 0 {
		kept = &e.summaries
	}
	found, err := kept.of(ctx, ws, folder, scope.Listing, files)
	if err != nil {
		return nil, skipped, err
	}
	documents := make([]*rank.Document, 0, len(found))
	for _, s := range found {
		if s.problem != nil {
			skipped.count(s.problem)
		} else {
			documents = append(documents, s.document)
		}
	}
	ranking, err := rank.Rank(ctx, parsed, documents, func(d *rank.Document, buffer *[]byte) []byte {
		entry, _ := scope.Listing.Find(d.Path)
		content, _ := readToRank(ws, entry.Path, buffer) // a file that has gone since has no definitions
		return content
	})
	if len(documents) > manyFiles {
		go runtime.GC()
	}
	return ranking, skipped, err
}

// of gives the summary of each file. Calls take turns, so that two never read the same tree.
func (k *summaries) of(ctx context.Context, ws *workspace.Workspace, folder workspace.Path, listing *workspace.Listing, files []*workspace.Entry) ([]summary, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	found := make([]summary, len(files))
	var missing []int
	for i, file := range files {
		found[i] = k.byPath[file.Path.String()]
		if found[i].version == 0 || found[i].version != file.Version {
			found[i], missing = summary{}, append(missing, i)
		}
	}
	batches := slices.Collect(slices.Chunk(missing, maxBatch))
	var next atomic.Int64
	err := parallel.Each(ctx, min(len(batches), runtime.GOMAXPROCS(0)), func(int) error {
		opener := ws.Opener()
		defer opener.Close()
		var summariser rank.Summariser
		var buffer []byte
		for batch := int(next.Add(1)) - 1; batch < len(batches) && ctx.Err() == nil; batch = int(next.Add(1)) - 1 {
			if len(missing) > manyFiles && batch > 0 && batch%(len(batches)/collections+1) == 0 {
				runtime.GC()
			}
			for _, i := range batches[batch] {
				file := files[i]
				content, err := readToRank(opener, file.Path, &buffer)
				found[i] = summary{version: file.Version, problem: err}
				if err == nil {
					found[i].document = summariser.Summarise(file.Path.String(), content)
				}
			}
		}
		return ctx.Err()
	})
	if len(missing) > manyFiles {
		runtime.GC() // the ranking takes the place of the workers' buffers
	}
	// What was read before a deadline is kept, so that the next call gets further.
	if len(missing) > 0 {
		k.prune(folder, listing)
	}
	for _, i := range missing {
		k.store(files[i].Path.String(), found[i])
	}
	return found, err
}

// prune forgets the files under a folder that its listing has no longer, or has in another version.
func (k *summaries) prune(folder workspace.Path, listing *workspace.Listing) {
	prefix := strings.TrimPrefix(folder.String()+"/", "./")
	maps.DeleteFunc(k.byPath, func(path string, s summary) bool {
		entry, listed := listing.Find(path)
		stale := listed && entry.Version != s.version || !listed && strings.HasPrefix(path, prefix)
		if stale {
			k.bytes -= s.bytes()
		}
		return stale
	})
}

func (k *summaries) store(path string, s summary) {
	lasting := s.problem == nil || errors.Is(s.problem, errBinary)
	if s.version == 0 || !lasting || k.bytes+s.bytes() > k.capBytes {
		return
	}
	if k.byPath == nil {
		k.byPath = map[string]summary{}
	}
	k.byPath[path], k.bytes = s, k.bytes+s.bytes()
}

func (s summary) bytes() int {
	if s.document == nil {
		return recordBytes
	}
	return recordBytes + s.document.Bytes()
}

// opener is a workspace, or its Opener.
type opener interface {
	OpenIf(p workspace.Path, worth func(raw *workspace.File) bool) (*workspace.File, error)
}

// readToRank gives as much of a file's masked text as counts, or fails with errBinary.
func readToRank(from opener, path workspace.Path, buffer *[]byte) ([]byte, error) {
	load := func(file *workspace.File, limit int) ([]byte, error) {
		size := int(min(file.Size(), int64(limit)))
		*buffer = slices.Grow((*buffer)[:0], size)[:size]
		n, err := file.ReadAt(*buffer, 0)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		content, isText := text.Decode((*buffer)[:n])
		if !isText {
			return nil, errBinary
		}
		return content, nil
	}
	// A large binary file is not worth a scan for secrets.
	file, err := from.OpenIf(path, func(raw *workspace.File) bool {
		if raw.Size() <= rank.HeadBytes {
			return true
		}
		_, err := load(raw, text.SniffBytes)
		return !errors.Is(err, errBinary)
	})
	if file == nil {
		return nil, cmp.Or(err, errBinary)
	}
	defer file.Close()
	head, err := load(file, rank.HeadBytes)
	if err != nil || file.Size() <= rank.HeadBytes {
		return head, err
	}
	return load(file, rank.ReadLimit(path.String(), head))
}
