package editcheck

import (
	"context"
	"slices"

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
	// structural is set if it creates, deletes or moves a source file.
	structural bool
	// reversible is set if showing a server the old texts brings back the old errors.
	reversible bool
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
	return slices.ContainsFunc(append(c.Pool.Configures(name), c.Pool.Language(name)), func(language string) bool {
		return slices.Contains(languages, language)
	})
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
		e.structural = e.structural || action != txn.Modified
		e.reversible = e.reversible && (action == txn.Created || action == txn.Modified && one.Before != nil)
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

// isNew reports whether a file had no past, under this name or another.
func (e *edit) isNew(name string) bool {
	change, _ := e.change(name)
	return change.Created && e.origins[name] == ""
}
