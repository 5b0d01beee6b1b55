package asttools

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"paddock/internal/fault"
	"paddock/internal/parallel"
	"paddock/internal/syntax"
	"paddock/internal/syntax/sitter"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// replyMargin is how long before its deadline a call stops parsing, to reply with what it has.
const replyMargin = 8 * time.Second

// A sourceTask says what to do with each file of a scan.
type sourceTask[T any] struct {
	// worthParsing looks at borrowed bytes.
	worthParsing func(language *syntax.Language, content []byte) bool
	// work runs in parallel.
	work func(file sourceFile) (T, error)
	// take gets the results one at a time, in order, and returns false to stop.
	take func(file sourceFile, result T) bool
}

type sourceOutcome[T any] struct {
	file    sourceFile
	result  T
	skipped string
}

var errEnough = errors.New("the consumer has enough")

// scanSources runs a task over files. Only what comes before the stop is counted as skipped, so the
// reply does not depend on how far the other cores had got.
func scanSources[T any](ctx context.Context, s *sources, files []workspace.Entry, task sourceTask[T]) error {
	defer s.endScan()
	var mu sync.Mutex
	ready, next, stopped := map[int]*sourceOutcome[T]{}, 0, false
	deadline, timed := ctx.Deadline()
	cutoff := deadline.Add(-min(replyMargin, time.Until(deadline)/4))
	err := parallel.Each(ctx, len(files), func(i int) error {
		if timed && time.Now().After(cutoff) {
			return errEnough
		}
		outcome, err := visitSource(s, files[i], task)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		ready[i] = outcome
		for ; !stopped; next++ {
			outcome, ok := ready[next]
			if !ok {
				return nil
			}
			delete(ready, next)
			if outcome != nil && outcome.skipped != "" {
				s.footer.Skip(outcome.skipped, 1)
			} else if outcome != nil {
				stopped = !task.take(outcome.file, outcome.result)
			}
		}
		return errEnough
	})
	if !errors.Is(err, errEnough) {
		return err
	}
	if !stopped && next < len(files) {
		s.footer.Cut = "out of time before " + text.QuotePath(files[next].Path.String()) + "; name fewer paths"
	}
	return nil
}

var sourceBuffers = sync.Pool{New: func() any { return new([]byte) }}

// visitSource gives nil for a file that was not worth parsing.
func visitSource[T any](s *sources, entry workspace.Entry, task sourceTask[T]) (*sourceOutcome[T], error) {
	buffer := sourceBuffers.Get().(*[]byte)
	defer sourceBuffers.Put(buffer)
	file := sourceFile{path: entry.Path.String(), language: s.languageOf(entry.Path.String())}
	worthParsing := func() bool {
		return task.worthParsing == nil || s.onlyFile() || task.worthParsing(file.language, text.FormatOf(*buffer).Decode(*buffer))
	}
	source, err := s.ws.OpenIf(entry.Path, func(raw *workspace.File) bool {
		return s.mayMatchPlaceholder || task.worthParsing == nil || loadSource(raw, buffer) != nil || worthParsing()
	})
	if source != nil {
		defer source.Close()
		err = loadSource(source, buffer)
	}
	if err == nil {
		if source == nil || !worthParsing() {
			return nil, nil
		}
		format := text.FormatOf(*buffer)
		file.raw = slices.Clone(*buffer)
		file.content = format.Decode(file.raw)
		if format.IsBinary(file.raw) {
			err = text.NotText(file.raw)
		}
	}
	outcome, wasRead := &sourceOutcome[T]{file: file}, err == nil
	if wasRead {
		outcome.result, err = task.work(file)
	}
	reason, isSkip := syntax.Skipped(err)
	switch {
	case err == nil:
	case s.onlyFile() || wasRead && !isSkip:
		return nil, fault.From(err).About(text.QuotePath(file.path))
	case isSkip:
		outcome.skipped = reason
	case fault.Is(err, fault.NotText):
		outcome.skipped = "binary"
	default:
		outcome.skipped = "unreadable"
	}
	return outcome, nil
}

// loadSource fills a reused buffer: most files are read only to be ruled out.
func loadSource(file *workspace.File, buffer *[]byte) error {
	if file.Size() > workspace.MaxFileBytes {
		return syntax.Skip(sitter.TooLarge)
	}
	*buffer = slices.Grow((*buffer)[:0], int(file.Size()))[:file.Size()]
	size, err := file.ReadAt(*buffer, 0)
	*buffer = (*buffer)[:size]
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
