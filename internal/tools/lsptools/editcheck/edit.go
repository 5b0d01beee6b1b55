package editcheck

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"paddock/internal/lsp"
	"paddock/internal/patch"
	"paddock/internal/text"
	"paddock/internal/tools/lsptools/dependents"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

// edit is the part of a change that concerns the running servers.
type edit struct {
	languages []string
	changes   []dependents.Change
	// origins has the old name of each moved file.
	origins map[string]string
	// manifests are the changed files that define a project, which is too much to check for a receipt.
	manifests []string
	// structural is set if it creates, deletes or moves a source file, or changes data, which no server can be shown.
	structural bool
	// reversible is set if showing a server the old texts brings back the old errors.
	reversible bool
	// written has the time at which each modified file was written before.
	written map[string]time.Time
	// From begun to the commit its files were as it found them, or the commit would have failed.
	begun time.Time
	// alters reports whether a line names a declaration that the edit changed. It is set at its first use.
	alters func(line []byte) bool
}

// concerns reports whether a change touches a language whose server is running. With none it does no work.
func (c *Checker) concerns(change *txn.Receipt) bool {
	active := c.Pool.Active()
	return len(active) > 0 && slices.ContainsFunc(change.Files, func(file txn.FileChange) bool {
		return file.Action != txn.Unchanged && (c.reads(active, file.Path) || c.reads(active, file.From))
	})
}

// serves is concerns, once it is known whether the servers being warmed have started.
func (c *Checker) serves(ctx context.Context, change *txn.Receipt) bool {
	for _, file := range change.Files {
		c.Pool.AwaitWarming(ctx, file.Path)
	}
	return c.concerns(change)
}

func (c *Checker) reads(languages []string, name string) bool {
	return slices.ContainsFunc(append(c.Pool.Configures(name), c.Pool.Language(name), Importer(name)), func(language string) bool {
		return slices.Contains(languages, language)
	})
}

// Importer names the language that can import a file of data, and take types from it.
func Importer(name string) string {
	if path.Ext(name) == ".json" {
		return "typescript"
	}
	return ""
}

// readRemoved keeps the texts that are about to be deleted or moved, which a receipt lacks.
func (c *Checker) readRemoved(ws *workspace.Workspace, planned *txn.Receipt) map[string][]byte {
	removed, active := map[string][]byte{}, c.Pool.Active()
	for _, file := range planned.Files {
		name := file.From
		if file.Action == txn.Deleted {
			name = file.Path
		}
		if name == "" || len(removed) == maxFiles || !c.reads(active, name) {
			continue
		}
		if at, err := ws.Resolve(name); err == nil {
			raw, _ := ws.ReadFile(at) // an unknown text only makes for more dependents
			removed[name] = dependents.Text(raw)
		}
	}
	return removed
}

func lastWritten(ws *workspace.Workspace, planned *txn.Receipt) map[string]time.Time {
	written := map[string]time.Time{}
	for _, file := range planned.Files[:min(len(planned.Files), maxFiles)] {
		if at, err := ws.Resolve(file.Path); err == nil && file.Action == txn.Modified {
			if info, err := ws.OnDisk().Stat(at); err == nil {
				written[file.Path] = info.ModTime
			}
		}
	}
	return written
}

func (c *Checker) editOf(change *txn.Receipt, removed map[string][]byte) *edit {
	e := &edit{languages: c.Pool.Active(), origins: map[string]string{}, reversible: true}
	add := func(one dependents.Change, action txn.Action) {
		if one.Path == "" || !c.reads(e.languages, one.Path) {
			return
		}
		if len(c.Pool.Configures(one.Path)) > 0 {
			e.manifests = append(e.manifests, one.Path)
			return
		}
		e.changes = append(e.changes, one)
		isData := Importer(one.Path) != ""
		e.structural = e.structural || action != txn.Modified || isData
		e.reversible = e.reversible && !isData && (action == txn.Created || action == txn.Modified && one.Before != nil)
	}
	for _, file := range change.Files {
		switch file.Action {
		case txn.Created, txn.Modified:
			add(dependents.Change{Path: file.Path, Before: dependents.Text(file.Before), After: dependents.Text(file.After), Created: file.Action == txn.Created}, file.Action)
		case txn.Deleted:
			add(dependents.Change{Path: file.Path, Before: removed[file.Path], Deleted: true}, file.Action)
		case txn.Moved:
			e.origins[file.Path] = file.From
			add(dependents.Change{Path: file.From, Before: removed[file.From], Deleted: true}, file.Action)
			add(dependents.Change{Path: file.Path, After: removed[file.From], Created: true}, file.Action)
		default:
		}
	}
	return e
}

func (e *edit) change(name string) (dependents.Change, bool) {
	if at := slices.IndexFunc(e.changes, func(one dependents.Change) bool { return one.Path == name }); at >= 0 {
		return e.changes[at], true
	}
	return dependents.Change{}, false
}

// mayBeOld gives a file's errors, less those that cannot have been there before: on a line that the edit
// added, or about a word that it brought.
func (e *edit) mayBeOld(file *checked) []lsp.Diagnostic {
	change, edited := e.change(file.source.Path.String())
	if !edited || len(file.errors) == 0 || slices.ContainsFunc(e.changes, func(one dependents.Change) bool { return one.Before == nil && !one.Created }) {
		return file.errors
	}
	stood := func(part []byte) bool {
		return slices.ContainsFunc(e.changes, func(one dependents.Change) bool { return bytes.Contains(one.Before, part) })
	}
	hunks := sync.OnceValue(func() []patch.Change { return patch.Diff(change.Before, file.source.Text) })
	return slices.DeleteFunc(slices.Clone(file.errors), func(found lsp.Diagnostic) bool {
		if stood(bytes.TrimSpace(found.Text)) {
			return false
		}
		word := leadingWord().Find(found.Text[min(found.Start, len(found.Text)):])
		return !stood(word) && strings.Contains(found.Message, string(word)) || slices.ContainsFunc(hunks(), func(h patch.Change) bool {
			return h.OldStart == h.OldEnd && h.NewStart < found.Line && found.Line <= h.NewEnd
		})
	})
}

var leadingWord = text.LazyPattern(`^\w{3,}`)

// isNew reports whether a file had no past, under this name or another.
func (e *edit) isNew(name string) bool {
	change, _ := e.change(name)
	return change.Created && e.origins[name] == ""
}
