package confine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/internal/rules"
	"paddock/internal/workspace/tree"
)

// Quarantined is what Quarantine took out of the tree.
type Quarantined struct {
	Paths []string
	// Folders are where in the journal it now lies.
	Folders []string
}

// Quarantine moves into the journal what has been made since the survey at a name that may not be written.
// A sandbox can protect what exists, but cannot stop a new .mcp.json or sub/.git from being made.
func (s *Survey) Quarantine(ctx context.Context) (done Quarantined, err error) {
	const maxRounds = 32                             // each can uncover what the last one's finds had hidden
	if stopped := s.stopped.Load(); stopped != nil { // perhaps by an editor's temporary file
		time.Sleep(time.Until(stopped.Add(saveTime)))
	}
	s.runs.mu.Lock()
	defer s.runs.mu.Unlock()
	defer func() { s.unfinished = err != nil }()
	done = s.takeEarly()
	var failures error
	tried := map[string]bool{}
	for range maxRounds {
		covers, planted, err := s.findPlanted(ctx, tried)
		if err != nil || len(covers)+len(planted) == 0 {
			return done, errors.Join(failures, err)
		}
		if len(covers) > 0 {
			planted = covers
		}
		var movable []string
		for _, entry := range planted {
			// The program owns what it made, and may have taken away the permission to move it.
			if entry.reason == unreadableEntry {
				tried[entry.rel+"/"] = true
				if err := regain(s.view, entry.rel); err != nil {
					failures = fault.New(fault.Denied, "%s cannot be listed", rawfs.Quote(entry.rel))
				}
				continue
			}
			tried[entry.rel] = true
			_ = regain(s.view, entry.rel) // if it was needed, the move says so
			movable = append(movable, entry.rel)
		}
		if err := done.take(ctx, s.ws, movable, 0); err != nil {
			failures, tried[policy.TemporaryPrefix] = err, true // what could not move now has such a name
		}
	}
	return done, fault.New(fault.TooLarge, "new protected files are nested over %d deep", maxRounds)
}

func (done *Quarantined) take(ctx context.Context, ws *workspace.Workspace, rels []string, grace time.Duration) error {
	folder, taken, err := moveToJournal(ctx, ws, rels, grace)
	if folder != "" {
		done.add(Quarantined{taken, []string{folder}})
	}
	return err
}

func (done *Quarantined) add(more Quarantined) {
	done.Paths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(done.Paths, more.Paths))))
	done.Folders = slices.Concat(done.Folders, more.Folders)
}

// regain gives the owner back the use of the folders down to rel: to enter each, and to change the
// last two.
func regain(view rawfs.View, rel string) error {
	if info, err := os.Stat(view.Dir); err == nil && info.Mode().Perm()&0o700 != 0o700 {
		_ = os.Chmod(view.Dir, info.Mode()|0o700) // what follows fails if this was needed
	}
	names := strings.Split(rel, "/")
	for i, name := range names {
		needed := fs.FileMode(0o500)
		if i >= len(names)-2 {
			needed = 0o700
		}
		parent, err := view.Disk().Folder(cmp.Or(path.Join(names[:i]...), "."))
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

// newEntries are those that are restricted now, and were not at the survey.
type newEntries struct {
	// covers change the decisions on other entries, or keep them from view, so they must go first: what
	// they cover may be the person's own.
	covers, planted []restricted
	// staying are denied, and are left in place.
	staying []restricted
}

func (s *Survey) findPlanted(ctx context.Context, tried map[string]bool) (covers, planted []restricted, err error) {
	snapshot, err := s.ws.Snapshot(ctx, workspace.WalkOptions{IncludeIgnored: true})
	if err != nil {
		return nil, nil, err
	}
	found := s.findNew(snapshot, tried)
	if s.suspect != nil {
		found.covers = slices.DeleteFunc(found.covers, func(entry restricted) bool { return !s.suspect(entry, true) })
		found.planted = slices.DeleteFunc(found.planted, func(entry restricted) bool { return !s.suspect(entry, false) })
	}
	return found.covers, found.planted, nil
}

func (s *Survey) findNew(snapshot *tree.Snapshot, tried map[string]bool) (found newEntries) {
	s.runs.guardsMu.Lock()
	defer s.runs.guardsMu.Unlock()
	// The guards are those from before the run.
	g := *s.guards
	g.Checker = s.ws.Checker()
	for _, entry := range findRestricted(s.ws, &g, snapshot) {
		name := path.Base(entry.rel)
		switch {
		case s.wasRestricted(entry.rel), tried[entry.rel]:
		case isTemporary(name):
			// Files by this name are a change in flight. A folder could hold a repository.
			if (entry.kind == rawfs.Folder || s.suspect != nil && halfMoved().MatchString(name)) && !tried[policy.TemporaryPrefix] {
				found.planted = append(found.planted, entry)
			}
		case entry.reason == unreadableEntry:
			if !tried[entry.rel+"/"] {
				found.covers = append(found.covers, entry)
			}
		case entry.reason == gitEntry:
			if !isWorktree(s.view, path.Dir(entry.rel)) {
				found.planted = append(found.planted, entry)
			}
		case policy.Fold(name) == policy.IgnoreFile:
			found.covers = append(found.covers, entry)
		case entry.kind == rawfs.Folder && s.view.IsGitDir(entry.rel):
			if head := path.Join(entry.rel, "HEAD"); !tried[head] {
				found.covers = append(found.covers, restricted{rel: head, reason: deniedEntry})
			}
		case entry.rel == ".", entry.kind == rawfs.Folder && rules.HasUnreadableRules(g.Checker, entry.rel):
			if file := path.Join(entry.rel, policy.IgnoreFile); !tried[file] && !s.known[file] {
				found.covers = append(found.covers, restricted{rel: file, reason: deniedEntry})
			}
		case s.existed(entry): // the person has added a rule meanwhile
			found.staying = append(found.staying, entry)
		case entry.reason == deniedEntry && entry.kind == rawfs.Link: // what it leads to is denied, and so not searched
			found.covers = append(found.covers, entry)
		case entry.reason == deniedEntry && g.Checker.Check(entry.rel, entry.kind == rawfs.Folder).Level == policy.Open: // a socket
		case entry.reason == deniedEntry && entry.ignored && entry.kind != rawfs.Folder && !strings.Contains("/"+path.Join(path.Base(path.Dir(entry.rel)), name), "/."):
			// Packages bring keys and certificates for their own tests. No host reads them, and
			// they stay denied. A denied folder is not searched, and so could hold anything.
			found.staying = append(found.staying, entry)
		default:
			found.planted = append(found.planted, entry)
		}
	}
	return found
}

func (s *Survey) wasRestricted(rel string) bool {
	for !s.known[rel] && rel != "." {
		rel = path.Dir(rel)
	}
	return s.known[rel]
}

func (s *Survey) existed(entry restricted) bool {
	if s.snapshot == nil {
		return false
	}
	before := s.snapshot.Find(entry.rel)
	return before != nil && before.Kind == entry.kind && entry.reason == deniedEntry
}

// isWorktree reports whether the repository has a checkout on record in a folder. Only Paddock or
// the person can have added one, as the record is read-only to a run.
func isWorktree(view rawfs.View, folder string) bool {
	outer, _ := view.Repository()
	if outer == nil || folder == "." {
		return false
	}
	nested, _ := outer.Nested(view.Abs(folder))
	return nested != nil && nested.CommonDir == outer.CommonDir && !strings.HasPrefix(nested.GitDir, nested.Top)
}
