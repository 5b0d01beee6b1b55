package search

import (
	"context"

	"paddock/internal/parallel"
	"paddock/internal/search/trigram"
	"paddock/internal/workspace"
)

// filterBatch is how many entries a core takes at a time.
const filterBatch = 1024

// A job is a file that the index could not rule out.
type job struct {
	file *workspace.Entry
	// indexed is what the index knows of this version of it, or nil.
	indexed *record
}

type plan struct {
	jobs   []job
	denied int
	// unindexed says that the index lacks a file that it could hold.
	unindexed bool
}

// files marks the entries that are to be read, and counts those that are denied.
func (scope Scope) files() (wanted []bool, denied int) {
	entries := scope.Listing.Entries
	wanted = make([]bool, len(entries))
	for i := range entries {
		switch file := &entries[i]; {
		case file.Kind == workspace.Folder && file.Denied:
			denied++
		case file.Kind != workspace.Regular || scope.Keep != nil && !scope.Keep(file.Path.String()):
		case file.Denied:
			denied++
		default:
			wanted[i] = true
		}
	}
	return wanted, denied
}

// plan lists the jobs. byLine says that one line must meet the whole query.
func (e *Engine) plan(scope Scope, query trigram.Query, byLine bool) plan {
	entries := scope.Listing.Entries
	wanted, denied := scope.files()
	p := plan{denied: denied}
	var records []*record
	if e != nil && scope.Listing.Version != 0 {
		records = e.index.recordsOf(scope.Listing)
		filterByIndex(wanted, records, query, byLine)
	}
	p.jobs = make([]job, 0, count(wanted))
	for i, want := range wanted {
		if !want {
			continue
		}
		j := job{file: &entries[i]}
		if records != nil {
			j.indexed = records[i]
			p.unindexed = p.unindexed || j.indexed == nil
		}
		p.jobs = append(p.jobs, j)
	}
	return p
}

// filterByIndex clears wanted for each file that its record rules out. Nearly every test is a cache miss,
// which makes this most of the work of a selective search.
func filterByIndex(wanted []bool, records []*record, query trigram.Query, byLine bool) {
	// A part that fails leaves its files wanted, and those are simply read.
	_ = parallel.Each(context.Background(), (len(records)+filterBatch-1)/filterBatch, func(part int) error {
		for i := part * filterBatch; i < min((part+1)*filterBatch, len(records)); i++ {
			wanted[i] = wanted[i] && (records[i] == nil || records[i].mayMatch(query, byLine))
		}
		return nil
	})
}

func count(marks []bool) (n int) {
	for _, marked := range marks {
		if marked {
			n++
		}
	}
	return n
}

func (e *Engine) learnFrom(p plan) {
	if e != nil && (p.unindexed || !e.index.woken.Load()) {
		e.index.wake()
	}
}
