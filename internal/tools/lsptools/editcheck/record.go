package editcheck

import (
	"bytes"
	"cmp"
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
		if was := last.findings[name]; !change.Created && !change.Deleted && (was == nil || !bytes.Equal(was.source.Text, change.Before)) {
			return findings{}
		}
	}
	return maps.Clone(last.findings)
}

// unexplained lists the files whose old errors are needed and not known: those with errors now, and
// with them the edited ones, from which an error may have moved.
func (e *edit) unexplained(before, after findings) (files []workspace.Path) {
	inEdited := false
	for name, file := range after {
		_, edited := e.change(name)
		inEdited = inEdited || edited && len(file.errors) > 0
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		_, edited := e.change(name)
		if (len(after[name].errors) > 0 || edited && inEdited) && before[cmp.Or(e.origins[name], name)] == nil && !e.isNew(name) {
			files = append(files, after[name].source.Path)
		}
	}
	return files
}
