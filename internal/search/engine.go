// Package search runs a pattern over the files of a listing, in parallel and in a fixed order. It
// reaches files only through workspace, and writes nothing.
//
// A background indexer keeps a trigram.Filter for each version of each file. A search first plans:
// it drops the files and blocks that lack the pattern's required literals. Workers scan the rest
// with a match.Matcher, and a relay delivers their results in path order. The index only rules text
// out, so a file that is changed or not yet indexed is simply read.
//
// A ranked search keeps a rank.Document for each version of each file instead, from its first use on.
package search

import (
	"context"

	"paddock/internal/search/match"
	"paddock/internal/search/trigram"
	"paddock/internal/workspace"
)

// Engine searches one workspace and its staged views. It is safe for concurrent use. A nil Engine
// has no index, and gives the same answers.
type Engine struct {
	index     *index
	summaries summaries
}

// DefaultIndexBytes is enough for about 1.5 GB of source.
const DefaultIndexBytes = 256 << 20

// New makes an engine whose index takes at most indexBytes of memory. It does no work until the
// first search has ended.
func New(ws *workspace.Workspace, indexBytes int) *Engine {
	if indexBytes <= 0 {
		return nil
	}
	return &Engine{index: newIndex(ws, indexBytes), summaries: summaries{capBytes: indexBytes}}
}

// Close stops the indexer and waits for it.
func (e *Engine) Close() {
	if e != nil {
		e.index.close()
	}
}

// List walks a folder as a search needs it. The first search only looks, and leaves it to the
// indexer to make the tree resident. Ignored files are never indexed, and can be far too many to watch.
func (e *Engine) List(ctx context.Context, ws *workspace.Workspace, folder workspace.Path, includeIgnored bool) (*workspace.Listing, error) {
	return ws.Walk(ctx, folder, workspace.WalkOptions{
		IncludeIgnored: includeIgnored, Versions: e != nil && !includeIgnored, Hasty: e != nil && !e.index.woken.Load(),
	})
}

// Scope is the files to search.
type Scope struct {
	// Listing must come from List, or a walk with Versions, for the index to be used.
	Listing *workspace.Listing
	// Keep, if set, chooses files by path. It is called in order, from one goroutine.
	Keep func(path string) bool
}

// Skipped counts the files in scope that were not searched. If the consumer stopped the search,
// only Denied counts those past that point.
type Skipped struct {
	// Denied and Unreadable count a folder as one.
	Denied, Unreadable int
	Binary             int
	// LongLines counts files with a line too long for the search that was asked for.
	LongLines int
}

// LineOptions are the context and the clipping of Lines.
type LineOptions struct {
	Context int
	// Width is as in match.ScanOptions.
	Width int
}

// Lines gives yield the matching lines and their context, sorted by path and line, until it returns
// false. Calls to yield never overlap, and line.Text is valid only during one.
func (e *Engine) Lines(ctx context.Context, ws *workspace.Workspace, scope Scope, pattern *match.Pattern,
	options LineOptions, yield func(file workspace.Entry, line match.Line) bool,
) (Skipped, error) {
	s := scan{ws: ws, pattern: pattern, report: reportLines, lines: options}
	return e.run(ctx, s, scope, func(r result) bool { return yield(*r.file, r.line) })
}

// Counts gives yield each matching file, in order, with its number of matching lines.
func (e *Engine) Counts(ctx context.Context, ws *workspace.Workspace, scope Scope, pattern *match.Pattern,
	yield func(file workspace.Entry, lines int) bool,
) (Skipped, error) {
	s := scan{ws: ws, pattern: pattern, report: reportCount}
	return e.run(ctx, s, scope, func(r result) bool { return yield(*r.file, r.count) })
}

// Files gives yield each matching file, in order. It reads a file only up to its first match.
func (e *Engine) Files(ctx context.Context, ws *workspace.Workspace, scope Scope, pattern *match.Pattern,
	yield func(file workspace.Entry) bool,
) (Skipped, error) {
	s := scan{ws: ws, pattern: pattern, report: reportFile}
	return e.run(ctx, s, scope, func(r result) bool { return yield(*r.file) })
}

// FilesMatching collects what Files yields.
func (e *Engine) FilesMatching(ctx context.Context, ws *workspace.Workspace, scope Scope, pattern *match.Pattern) ([]workspace.Entry, Skipped, error) {
	var files []workspace.Entry
	skipped, err := e.Files(ctx, ws, scope, pattern, func(file workspace.Entry) bool {
		files = append(files, file)
		return true
	})
	return files, skipped, err
}

// Narrow gives the regular files in scope, denied ones aside, that may meet the requirement. It
// reads nothing, so a file that is not indexed yet is always among them.
func (e *Engine) Narrow(scope Scope, required match.Requirement) []workspace.Entry {
	files, done := e.NarrowForScan(scope, required)
	done()
	return files
}

// NarrowForScan is Narrow for work that takes every core. The indexer starts only at done.
func (e *Engine) NarrowForScan(scope Scope, required match.Requirement) (files []workspace.Entry, done func()) {
	p := e.plan(scope, trigram.NewQuery(required), false)
	files = make([]workspace.Entry, 0, len(p.jobs))
	for _, j := range p.jobs {
		files = append(files, *j.file)
	}
	return files, func() { e.learnFrom(p) }
}
