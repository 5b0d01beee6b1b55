package editcheck

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"paddock/internal/lsp"
	"paddock/internal/patch"
	"paddock/internal/text"
	"paddock/internal/tools/lsptools/dependents"
	"paddock/internal/workspace"
)

// report is what a receipt says of a check.
type report struct {
	// fresh are the errors that the edit brought, and undated those in files whose old errors are unknown.
	fresh, undated []lsp.Diagnostic
	// pending is set if no answer came in time, late has the files that time did not reach, and surplus is
	// set if there were too many to try.
	pending, surplus bool
	late             []workspace.Path
	// notes say what was not checked, and advice what may explain an error.
	notes, advice []string
	// record is for the next check.
	record *record
}

// place matches the part of a message that changes when code only moves, as a secret's placeholder does.
var place = text.LazyPattern(`\S*\.\w+:\d+(:\d+)?|\bline \d+|<secret:[^>]*>`)

// sort finds the errors that are new. An old one accounts for one with its message: first on a line that
// reads the same, in its file or from another edited one, and then on a line that replaced its own.
func (r *report) sort(e *edit, before, after findings) {
	type key struct{ message, line string }
	keyOf := func(d lsp.Diagnostic) key {
		return key{place().ReplaceAllString(d.Message, ""), string(bytes.TrimSpace(d.Text))}
	}
	old, now := map[string][]lsp.Diagnostic{}, map[string][]lsp.Diagnostic{}
	for name, file := range before {
		old[name] = slices.Clone(file.errors)
	}
	// pair drops each error of a file that one of another's old errors accounts for.
	pair := func(name, from string, same func(was, is lsp.Diagnostic) bool) {
		now[name] = slices.DeleteFunc(now[name], func(is lsp.Diagnostic) bool {
			at := slices.IndexFunc(old[from], func(was lsp.Diagnostic) bool { return same(was, is) })
			if at >= 0 {
				old[from] = slices.Delete(old[from], at, at+1)
			}
			return at >= 0
		})
	}
	sameLine := func(was, is lsp.Diagnostic) bool {
		return bytes.Equal(bytes.TrimSpace(was.Text), bytes.TrimSpace(is.Text)) && keyOf(was) == keyOf(is)
	}
	names := slices.Sorted(maps.Keys(after))
	for _, name := range names {
		now[name] = slices.Clone(after[name].errors)
		from := cmp.Or(e.origins[name], name)
		pair(name, from, sameLine)
		if len(now[name]) > 0 && len(old[from]) > 0 {
			hunks := patch.Diff(before[from].source.Text, after[name].source.Text)
			pair(name, from, func(was, is lsp.Diagnostic) bool {
				return slices.ContainsFunc(hunks, func(h patch.Change) bool {
					return h.OldStart < was.Line && was.Line <= h.OldEnd && h.NewStart < is.Line && is.Line <= h.NewEnd
				}) && keyOf(was).message == keyOf(is).message
			})
		}
	}
	r.fresh, r.undated = nil, nil
	var elsewhere []lsp.Diagnostic
	lost := slices.ContainsFunc(e.changes, func(one dependents.Change) bool { return one.Deleted && before[one.Path] == nil })
	for _, name := range names {
		_, edited := e.change(name)
		for i := 0; edited && i < len(e.changes); i++ {
			if from := e.changes[i]; from.Deleted || after[from.Path] != nil {
				pair(name, from.Path, sameLine)
			}
		}
		switch {
		// To a transaction, a file that is moved and edited is one deleted and another created.
		case before[cmp.Or(e.origins[name], name)] == nil && (!e.isNew(name) || lost):
			doubtful := e.mayBeOld(after[name])
			for _, found := range now[name] {
				if slices.ContainsFunc(doubtful, func(other lsp.Diagnostic) bool { return other.Line == found.Line && other.Message == found.Message }) {
					r.undated = append(r.undated, found)
				} else {
					r.fresh = append(r.fresh, found)
				}
			}
		case edited:
			r.fresh = append(r.fresh, now[name]...)
		default:
			elsewhere = append(elsewhere, now[name]...)
		}
	}
	r.fresh = append(r.fresh, elsewhere...)
}

// awaiting is the report while some files' old errors are still being sought. A file may have dozens, so
// of its errors only those are listed whose lines the edit wrote, or name a declaration that it changed.
func (r report) awaiting(e *edit, files []workspace.Path) report {
	r.late = slices.Concat(files, r.late)
	r.undated = slices.DeleteFunc(slices.Clone(r.undated), func(found lsp.Diagnostic) bool {
		if change, edited := e.change(found.Path); edited && !bytes.Contains(change.Before, found.Text) {
			return false
		}
		if e.alters == nil {
			e.alters = dependents.Altered(e.changes)
		}
		return !e.alters(found.Text)
	})
	return r
}

// lines gives the closing lines, of which the errors take about room bytes.
func (r report) lines(room int) (lines []string) {
	const mostErrors = 10
	all := slices.Concat(r.fresh, r.undated)
	for i, found := range all {
		kind := "new error"
		if i >= len(r.fresh) {
			kind = "error, perhaps older"
		}
		line := fmt.Sprintf("%s: %s:%d:%d %s", kind, text.QuotePath(found.Path), found.Line, found.Column, found.Message)
		room -= len(line)
		if i == mostErrors || room < 0 && i > 0 {
			lines = append(lines, text.Count(len(all)-i, "error")+" more; lsp_diagnostics lists them")
			break
		}
		lines = append(lines, line)
	}
	if len(all) > 0 {
		lines = append(lines, r.advice...)
	}
	switch {
	case r.pending:
		lines = append(lines, "check for errors pending; lsp_diagnostics waits for it")
	case r.surplus:
		lines = append(lines, fmt.Sprintf("check for errors pending: over %d files are affected; lsp_diagnostics checks more", maxFiles))
	case len(r.late) > 0:
		lines = append(lines, "check for errors pending in "+lsp.SomeNames(r.late)+"; lsp_diagnostics waits for it")
	}
	const mostNotes = 4
	if len(r.notes) > mostNotes {
		return append(append(lines, r.notes[:mostNotes]...), "more were not checked; lsp_diagnostics names them")
	}
	return append(lines, r.notes...)
}
