package search

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"paddock/internal/fault"
	"paddock/internal/parallel"
	"paddock/internal/search/match"
	"paddock/internal/search/trigram"
	"paddock/internal/workspace"
)

// maxBatch is the most files that a worker takes at a time.
const maxBatch = 32

type report uint8

const (
	reportLines report = iota
	reportCount
	reportFile
)

// scan is one search.
type scan struct {
	ws      *workspace.Workspace
	pattern *match.Pattern
	report  report
	lines   LineOptions
	query   trigram.Query
	gate    func() *match.Pattern
	relay   *relay
}

// result is a line, a file's count, or the reason why a file was not searched.
type result struct {
	file    *workspace.Entry
	line    match.Line
	count   int
	problem error
}

func (r result) clone() result {
	r.line.Text = slices.Clone(r.line.Text)
	return r
}

func (r result) size() int { return int(unsafe.Sizeof(r)) + len(r.line.Text) }

func (e *Engine) run(ctx context.Context, s scan, scope Scope, consume func(result) bool) (Skipped, error) {
	s.query = trigram.QueryOf(s.pattern)
	s.gate = sync.OnceValue(func() *match.Pattern { return Gate(s.pattern) })
	p := e.plan(scope, s.query, !s.pattern.SpansLines())
	defer e.learnFrom(p) // only afterwards, so that the indexer never slows a first search
	skipped := Skipped{Denied: p.denied, Unreadable: len(scope.Listing.Unreadable)}

	work, stop := context.WithCancel(ctx)
	defer stop()
	satisfied := false
	// Neighbouring files share kernel structures that are slow to pass between cores, so a worker
	// takes several at a time, where there are enough for that to keep every core busy.
	size := min(len(p.jobs)/(maxBatch*runtime.GOMAXPROCS(0))+1, maxBatch)
	batches := slices.Collect(slices.Chunk(p.jobs, size))
	s.relay = newRelay(len(batches), func(r result) bool {
		switch {
		case work.Err() != nil:
			return false
		case r.problem != nil:
			skipped.count(r.problem)
		case !consume(r):
			satisfied = true
			stop()
		}
		return !satisfied
	})
	var next atomic.Int64
	err := parallel.Each(ctx, min(len(batches), runtime.GOMAXPROCS(0)), func(int) error {
		w := worker{scan: &s, scanner: s.pattern.Matcher(work).Scanner(), opener: s.ws.Opener()}
		w.work, w.worth = work, w.passesGate
		defer w.opener.Close()
		drained := false
		defer func() {
			if !drained {
				s.relay.abandon()
			}
		}()
		for w.batch = int(next.Add(1)) - 1; w.batch < len(batches); w.batch = int(next.Add(1)) - 1 {
			for _, j := range batches[w.batch] {
				w.do(j)
				if work.Err() != nil {
					return nil
				}
			}
			if !s.relay.finish(w.batch) {
				return nil
			}
			parallel.Yield()
		}
		drained = true
		return nil
	})
	if err == nil && !satisfied {
		err = ctx.Err()
	}
	return skipped, err
}

func (s *Skipped) count(problem error) {
	switch {
	case errors.Is(problem, errBinary):
		s.Binary++
	case fault.Is(problem, fault.TooLarge):
		s.LongLines++
	case fault.Is(problem, fault.NotFound): // deleted since the walk
	default:
		s.Unreadable++
	}
}

// worker takes one job after another, and keeps its buffers between them.
type worker struct {
	*scan
	scanner *match.Scanner
	opener  *workspace.Opener
	batch   int
	ranges  []trigram.Range
	whole   textReader
	part    io.SectionReader

	work context.Context
	// worth is passesGate, bound once. gateErr is why it last declined, if not for want of a match.
	worth       func(*workspace.File) bool
	gateScanner *match.Scanner
	gateErr     error
}

func (w *worker) passesGate(raw *workspace.File) bool {
	if w.gateScanner == nil {
		if w.gate() == nil {
			return true
		}
		w.gateScanner = w.gate().Matcher(w.work).Scanner()
	}
	w.whole = textReader{file: raw}
	found, err := w.gateScanner.Matches(&w.whole)
	if errors.Is(err, errBinary) {
		w.gateErr = err
		return false
	}
	return found || err != nil
}

func (w *worker) do(j job) {
	count, err := w.search(j)
	if err != nil || count > 0 {
		w.relay.send(w.batch, result{file: j.file, count: count, problem: err})
	}
}

func (w *worker) search(j job) (count int, err error) {
	if j.indexed != nil && j.indexed.binary {
		return 0, errBinary
	}
	w.gateErr = nil
	open := w.opener.OpenIf
	if j.indexed == nil {
		open = w.opener.OpenUnlikely
	}
	file, err := open(j.file.Path, w.worth)
	if file == nil {
		return 0, cmp.Or(err, w.gateErr)
	}
	defer file.Close()
	// A size that differs shows a write since the walk, which has moved the blocks.
	if j.indexed == nil || !j.indexed.seekable || int64(j.indexed.size) != file.Size() ||
		w.pattern.SpansLines() || w.lines.Context > 0 {
		w.whole = textReader{file: file}
		return w.searchPart(j.file, &w.whole, 0)
	}
	if j.indexed.filter.Blocks() == 1 { // the plan has tested it
		w.ranges = append(w.ranges[:0], trigram.Range{End: int(j.indexed.size) - int(j.indexed.markBytes)})
	} else {
		w.ranges = j.indexed.filter.AppendRanges(w.ranges[:0], w.query)
	}
	for _, r := range w.ranges {
		w.part = *io.NewSectionReader(file, int64(int(j.indexed.markBytes)+r.Start), int64(r.End-r.Start))
		n, err := w.searchPart(j.file, &w.part, r.LinesAbove)
		count += n
		if err != nil || count > 0 && w.report == reportFile {
			return count, err
		}
	}
	return count, nil
}

// searchPart sends the lines that it finds, or else returns their count.
func (w *worker) searchPart(file *workspace.Entry, part io.Reader, linesAbove int) (int, error) {
	switch w.report {
	case reportCount:
		return w.scanner.Count(part)
	case reportFile:
		found, err := w.scanner.Matches(part)
		if !found {
			return 0, err
		}
		return 1, err
	default:
		options := match.ScanOptions{Before: w.lines.Context, After: w.lines.Context, Width: w.lines.Width, LinesAbove: linesAbove}
		return 0, w.scanner.Scan(part, options, func(line match.Line) bool {
			return w.relay.send(w.batch, result{file: file, line: line})
		})
	}
}
