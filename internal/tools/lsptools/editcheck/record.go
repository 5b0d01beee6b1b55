package editcheck

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"paddock/internal/lsp"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// checked is one version of a file, and its errors.
type checked struct {
	source *textdoc.Source
	errors []lsp.Diagnostic
}

// findings has the checked files by name.
type findings map[string]*checked

func (f findings) add(answer lsp.Diagnosis) {
	for _, source := range answer.Checked {
		f[source.Path.String()] = &checked{source: source}
	}
	for _, found := range answer.Diagnostics {
		if file := f[found.Path]; file != nil && found.Severity == "error" {
			file.errors = append(file.errors, found)
		}
	}
}

// over adds the earlier findings that the edit cannot have altered.
func (f findings) over(earlier findings, e *edit, s selection) findings {
	merged := findings{}
	if !s.surplus && len(e.manifests) == 0 && len(earlier) < 2*maxFiles {
		maps.Copy(merged, earlier)
	}
	for _, change := range e.changes {
		delete(merged, change.Path)
	}
	for _, file := range slices.Concat(s.Dependents, s.unserved) {
		delete(merged, file.String())
	}
	maps.Copy(merged, f)
	return merged
}

// record is what the last check found, and in which state of the disk.
type record struct {
	layout lsp.Layout
	findings
}

// stillHolds reports whether a file with a new version is as the check saw it. Where there is no watcher,
// a file gets a new version at each sweep for two seconds after a write.
func (r *record) stillHolds(ws *workspace.Workspace, name string) bool {
	entry, listed := r.layout.Listing.Find(name)
	if !listed {
		return false
	}
	if was := r.findings[name]; was != nil {
		raw, err := ws.ReadFile(entry.Path)
		content, _ := text.Decode(raw)
		return err == nil && bytes.Equal(content, was.source.Text)
	}
	info, err := ws.Stat(entry.Path)
	age := r.layout.Taken.Sub(info.ModTime)
	return err == nil && age > 0 && age < 3*time.Second
}

// coarsestClock is how much earlier than the truth a file's time may be, as on FAT.
const coarsestClock = 2 * time.Second

// recall gives the last check's findings, if the edit is all that has happened since.
func (c *Checker) recall(ws *workspace.Workspace, now lsp.Layout, e *edit) findings {
	last := c.last.Load()
	if last == nil {
		return findings{}
	}
	for _, name := range now.ChangedSince(last.layout) {
		change, edited := e.change(name)
		if !edited && last.stillHolds(ws, name) {
			continue
		} else if !edited {
			return findings{}
		}
		// Someone else may have written the file between that check and the edit.
		written, known := e.written[name]
		untouched := known && (last.layout.Taken.Sub(written) > coarsestClock || !last.layout.Taken.Before(e.begun))
		if was := last.findings[name]; was != nil {
			untouched = bytes.Equal(was.source.Text, change.Before)
		}
		if !change.Created && !change.Deleted && !untouched {
			return findings{}
		}
	}
	return maps.Clone(last.findings)
}

// Remember keeps an answer that was given for a layout, so that the next edit need not ask for the old errors.
func (c *Checker) Remember(ws *workspace.Workspace, layout lsp.Layout, answer lsp.Diagnosis) {
	last := c.last.Load()
	if last != nil && last.layout.Taken.After(layout.Taken) || len(answer.Checked) > 2*maxFiles {
		return
	}
	known := c.recall(ws, layout, &edit{})
	if len(known) > 2*maxFiles {
		clear(known)
	}
	known.add(answer)
	c.last.CompareAndSwap(last, &record{layout, known})
}
