package search

import (
	"context"
	"errors"
	"io"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"paddock/internal/fault"
	"paddock/internal/parallel"
	"paddock/internal/search/trigram"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

const (
	// maxIndexedFile is the size of the largest file that is indexed. Larger ones are always read.
	maxIndexedFile = 8 << 20
	// recordBytes is a record with its place in the map and in the last listing's slice.
	recordBytes = 112
	// settleTime lets a reply leave, and a one-shot command exit, before the indexer starts.
	settleTime = 20 * time.Millisecond
	// idleTime is the pause after a refresh that could add nothing, as when the index is full.
	idleTime = 5 * time.Second
)

// record is what the index knows of one version of a file. It never changes.
type record struct {
	filter trigram.Filter
	size   uint32
	// filtered is false for a file that is binary or too large.
	filtered bool
	binary   bool
	// seekable says that the filter's offsets are the file's own, after markBytes.
	seekable  bool
	markBytes uint8
}

func (r *record) mayMatch(query trigram.Query, byLine bool) bool {
	switch {
	case !r.filtered:
		return true
	case byLine:
		return r.filter.MayMatchLine(query)
	}
	return r.filter.MayMatch(query)
}

func (r *record) bytes() int { return recordBytes + r.filter.Bytes() }

// index holds records by Entry.Version, which is all that keeps it from going stale: a file that may
// have changed has a new version, so it has no record and is read.
type index struct {
	ws       *workspace.Workspace
	capBytes int

	mu      sync.Mutex
	records map[uint64]*record
	bytes   int
	// aligned holds the record of each entry of the listing whose first entry is at alignedTo.
	aligned   []*record
	alignedTo *workspace.Entry

	refreshing sync.Mutex
	start      sync.Once
	woken      atomic.Bool
	wanted     chan struct{}
	ctx        context.Context
	cancel     context.CancelFunc
	running    sync.WaitGroup
}

func newIndex(ws *workspace.Workspace, capBytes int) *index {
	ctx, cancel := context.WithCancel(context.Background())
	return &index{ws: ws, capBytes: capBytes, records: map[uint64]*record{}, wanted: make(chan struct{}, 1), ctx: ctx, cancel: cancel}
}

// recordsOf gives the record, or nil, of each entry of a listing that has versions.
func (x *index) recordsOf(listing *workspace.Listing) []*record {
	if len(listing.Entries) == 0 {
		return nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	// Listings are shared and never changed, so the same slice means the same versions.
	if x.alignedTo != &listing.Entries[0] || len(x.aligned) != len(listing.Entries) {
		x.aligned, x.alignedTo = make([]*record, len(listing.Entries)), &listing.Entries[0]
		for i, entry := range listing.Entries {
			x.aligned[i] = x.records[entry.Version]
		}
	}
	return x.aligned
}

// wake asks for a refresh in the background.
func (x *index) wake() {
	x.woken.Store(true)
	x.start.Do(func() { x.running.Go(x.serve) })
	select {
	case x.wanted <- struct{}{}:
	default:
	}
}

func (x *index) close() {
	x.start.Do(func() {})
	x.cancel()
	x.running.Wait()
}

func (x *index) serve() {
	for pause := settleTime; ; {
		select {
		case <-x.wanted:
		case <-x.ctx.Done():
			return
		}
		select {
		case <-time.After(pause):
		case <-x.ctx.Done():
			return
		}
		// A refresh that fails leaves files without records, and those are simply read.
		added, _ := x.refresh(x.ctx)
		pause = min(2*pause, idleTime)
		if added > 0 {
			pause = settleTime
		}
	}
}

// IndexStats describe the index.
type IndexStats struct{ Files, Bytes int }

// Refresh brings the index up to date now, as searches otherwise have it done in the background.
func (e *Engine) Refresh(ctx context.Context) (IndexStats, error) {
	if e == nil {
		return IndexStats{}, nil
	}
	_, err := e.index.refresh(ctx)
	e.index.mu.Lock()
	defer e.index.mu.Unlock()
	return IndexStats{Files: len(e.index.records), Bytes: e.index.bytes}, err
}

// refresh drops the records of versions that are gone, and adds those that are missing.
func (x *index) refresh(ctx context.Context) (added int, err error) {
	defer fault.Recover(&err)
	x.refreshing.Lock()
	defer x.refreshing.Unlock()
	listing, err := x.ws.Walk(ctx, workspace.Path{}, workspace.WalkOptions{Versions: true})
	if err != nil || listing.Version == 0 {
		return 0, err
	}
	missing := x.prune(listing)
	var next, stored atomic.Int64
	var full atomic.Bool
	// Half of the cores, so that calls made meanwhile stay quick.
	err = parallel.Each(ctx, max(1, min(runtime.GOMAXPROCS(0)/2, 4)), func(int) error {
		s := summariser{opener: x.ws.Opener()}
		defer s.opener.Close()
		for i := int(next.Add(1)) - 1; i < len(missing) && !full.Load() && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			switch r := s.summarise(missing[i].Path); {
			case r == nil:
			case x.store(missing[i].Version, r):
				stored.Add(1)
			default:
				full.Store(true)
			}
		}
		return ctx.Err()
	})
	return int(stored.Load()), err
}

// prune keeps only the records of a listing of the root, and gives the files that have none.
func (x *index) prune(listing *workspace.Listing) (missing []*workspace.Entry) {
	x.mu.Lock()
	defer x.mu.Unlock()
	live := make([]uint64, 0, len(x.records))
	for i := range listing.Entries {
		switch entry := &listing.Entries[i]; {
		case entry.Kind != workspace.Regular || entry.Denied || entry.Version == 0:
		case x.records[entry.Version] == nil:
			missing = append(missing, entry)
		default:
			live = append(live, entry.Version)
		}
	}
	if len(live) < len(x.records) {
		slices.Sort(live)
		maps.DeleteFunc(x.records, func(version uint64, r *record) bool {
			_, keep := slices.BinarySearch(live, version)
			if !keep {
				x.bytes -= r.bytes()
			}
			return !keep
		})
		x.aligned, x.alignedTo = nil, nil
	}
	return missing
}

func (x *index) store(version uint64, r *record) (fits bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.bytes+r.bytes() > x.capBytes {
		return false
	}
	x.records[version], x.bytes = r, x.bytes+r.bytes()
	x.aligned, x.alignedTo = nil, nil
	return true
}

// summariser makes records, reusing its buffers.
type summariser struct {
	opener  *workspace.Opener
	builder trigram.Builder
	buf     []byte
}

// summarise returns nil for a file that cannot be read now.
func (s *summariser) summarise(path workspace.Path) *record {
	file, err := s.opener.OpenIf(path, nil)
	if err != nil {
		return nil
	}
	defer file.Close()
	size := int(min(file.Size(), maxIndexedFile+1))
	if size > maxIndexedFile {
		size = text.SniffBytes
	}
	s.buf = slices.Grow(s.buf[:0], size)
	raw := s.buf[:size]
	if n, err := file.ReadAt(raw, 0); n < size || err != nil && !errors.Is(err, io.EOF) {
		return nil
	}
	format := text.FormatOf(raw)
	if binary := format.IsBinary(raw); binary || int64(size) < file.Size() {
		return &record{binary: binary}
	}
	return &record{
		filter: s.builder.Build(format.Decode(raw)), filtered: true,
		size: uint32(size), seekable: format.Codec == nil, markBytes: uint8(len(format.Mark)),
	}
}
