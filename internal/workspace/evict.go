package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/policy"
)

// Eviction is what Evict took out of the tree.
type Eviction struct {
	Paths []string
	// Folders are where in the journal it now lies.
	Folders []string
}

// Evict moves into the journal what has been made since Enclose at a name that may not be written.
// A sandbox can close what exists, but cannot stop a new .mcp.json or sub/.git from being made.
func (e *Enclosure) Evict(ctx context.Context) (Eviction, error) {
	const maxRounds = 32 // each can uncover what the last one's finds had hidden
	e.ws.runs.mu.Lock()
	defer e.ws.runs.mu.Unlock()
	var done Eviction
	var failures error
	tried := map[string]bool{}
	for range maxRounds {
		masks, planted, err := e.intruders(ctx, tried)
		if err != nil || len(masks)+len(planted) == 0 {
			slices.Sort(done.Paths)
			return done, errors.Join(failures, err)
		}
		if len(masks) > 0 {
			planted = masks
		}
		var movable []string
		for _, entry := range planted {
			// The program owns what it made, and may have taken away the permission to move it.
			if entry.closure == unreadableEntry {
				tried[entry.rel+"/"] = true
				if err := e.ws.regain(entry.rel); err != nil {
					failures = fault.New(fault.Denied, "%s cannot be listed", quote(entry.rel))
				}
				continue
			}
			tried[entry.rel] = true
			_ = e.ws.regain(entry.rel) // if it was needed, the move says so
			movable = append(movable, entry.rel)
		}
		if err := done.take(ctx, e.ws, movable); err != nil {
			failures, tried[policy.TemporaryPrefix] = err, true // what could not move now has such a name
		}
	}
	return done, fault.New(fault.TooLarge, "new protected files are nested over %d deep", maxRounds)
}

func (done *Eviction) take(ctx context.Context, w *Workspace, rels []string) error {
	missing := func(rel string) bool {
		_, err := w.lstat(rel)
		return isMissing(err)
	}
	rels = slices.DeleteFunc(rels, missing)
	if len(rels) == 0 {
		return nil
	}
	folder, err := w.SetAside(ctx, rels)
	if folder != "" {
		done.Folders = append(done.Folders, folder)
		done.Paths = append(done.Paths, slices.DeleteFunc(rels, func(rel string) bool { return !missing(rel) })...)
	}
	return err
}

// regain gives the owner back the use of the folders down to rel: to enter each, and to change the
// last two.
func (w *Workspace) regain(rel string) error {
	if info, err := os.Stat(w.root); err == nil && info.Mode().Perm()&0o700 != 0o700 {
		_ = os.Chmod(w.root, info.Mode()|0o700) // what follows fails if this was needed
	}
	names := strings.Split(rel, "/")
	for i, name := range names {
		needed := fs.FileMode(0o500)
		if i >= len(names)-2 {
			needed = 0o700
		}
		parent, err := w.disk.Folder(cmp.Or(path.Join(names[:i]...), "."))
		if err != nil {
			return err
		}
		info, err := parent.Lstat(name)
		if err == nil && info.IsDir() && info.Mode()&needed != needed {
			err = parent.Chmod(name, info.Mode()|needed)
		}
		if err := errors.Join(err, parent.Close()); err != nil {
			return err
		}
	}
	return nil
}

// intruders finds what is new and closed. Masks change how other entries are judged, or keep them
// from view, so they must go first: what they cover may be the person's own.
func (e *Enclosure) intruders(ctx context.Context, tried map[string]bool) (masks, planted []closedEntry, err error) {
	// The guards are those from before the run.
	g := *e.guards
	g.judge = e.ws.Judge()
	closed, _, err := e.ws.closedEntries(ctx, &g)
	for _, entry := range closed {
		name := path.Base(entry.rel)
		switch {
		case e.wasClosed(entry.rel), tried[entry.rel]:
		case strings.HasPrefix(name, policy.TemporaryPrefix):
			// Files by this name are a change in flight. A folder could hold a repository.
			if entry.kind == Folder && !tried[policy.TemporaryPrefix] {
				planted = append(planted, entry)
			}
		case entry.closure == unreadableEntry:
			if !tried[entry.rel+"/"] {
				masks = append(masks, entry)
			}
		case entry.closure == gitEntry:
			if !e.ws.isWorktree(path.Dir(entry.rel)) {
				planted = append(planted, entry)
			}
		case policy.Fold(name) == policy.IgnoreFile:
			masks = append(masks, entry)
		case entry.kind == Folder && e.ws.isGitDir(entry.rel):
			if head := path.Join(entry.rel, "HEAD"); !tried[head] {
				masks = append(masks, closedEntry{rel: head, closure: deniedEntry})
			}
		case entry.rel == ".", entry.kind == Folder && g.judge.scope(entry.rel).Closed().Rule == quote(path.Join(entry.rel, policy.IgnoreFile))+unreadableRules:
			if rules := path.Join(entry.rel, policy.IgnoreFile); !tried[rules] {
				masks = append(masks, closedEntry{rel: rules, closure: deniedEntry})
			}
		case e.existed(entry): // the person has added a rule meanwhile
		case entry.closure == deniedEntry && g.judge.Verdict(entry.rel, entry.kind == Folder).Level == policy.Open: // a socket
		case entry.closure == deniedEntry && entry.ignored && entry.kind != Folder && !strings.Contains("/"+path.Join(path.Base(path.Dir(entry.rel)), name), "/."):
			// Packages bring keys and certificates for their own tests. No host reads them, and
			// they stay denied. A denied folder is not searched, and so could hold anything.
		default:
			planted = append(planted, entry)
		}
	}
	return masks, planted, err
}

func (e *Enclosure) wasClosed(rel string) bool {
	for !e.known[rel] && rel != "." {
		rel = path.Dir(rel)
	}
	return e.known[rel]
}

func (e *Enclosure) existed(entry closedEntry) bool {
	before, found := e.listing.Find(entry.rel)
	return found && before.Kind == entry.kind && entry.closure == deniedEntry
}

// isWorktree reports whether the repository has a checkout on record in a folder. Only Paddock or
// the person can have added one, as the record is read-only to a run.
func (w *Workspace) isWorktree(folder string) bool {
	outer, _ := w.repository()
	if outer == nil || folder == "." {
		return false
	}
	nested, _ := outer.Nested(w.Abs(pathOf(folder)))
	return nested != nil && nested.CommonDir == outer.CommonDir && !strings.HasPrefix(nested.GitDir, nested.Top)
}
