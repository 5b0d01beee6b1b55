// Package confine turns policy into paths for a sandbox, and cleans up after a run.
//
// Policy goes by name, and a sandbox by what exists. So a Survey lists the files that a program
// must not see or write before it starts, watches the tree while it runs, and quarantines whatever it
// makes under a name that no tool may write.
//
// On Linux inotify wakes the watch: in a quiet tree of 1,000 files, a new .mcp.json lost its name after 1
// to 5 ms (seven tries, timed by polling, on two busy cores). Elsewhere it looks ten times a second. It
// rests between looks, for up to 3 s in a large tree that must be swept, so a job that keeps it busy
// stretches that window. A folder with a temporary name is open to the job until it ends.
//
// After a kill, a new file counts as the job's unless it has changed since 1.5 s after Paddock was last
// alive. So one may stay for good after a power cut, or if Paddock was suspended before the kill. A run of
// another Paddock on the same folder takes such a file for the user's while the first lives.
package confine

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/journal"
	"paddock/internal/policy"
	"paddock/internal/workspace"
	"paddock/internal/workspace/gitdir"
	"paddock/internal/workspace/guard"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/tree"
)

// Survey is the policy as it stands now, spelt out as paths for a sandbox to enforce on another
// program. Exported paths are absolute, and only their last name may be a link.
type Survey struct {
	Root string
	// Redaction holds what may not be read, in the working tree and in Git's folders.
	gitdir.Redaction
	// ReadOnly may be neither changed nor replaced.
	ReadOnly []string
	// Borrowed are the folders outside the root that git must read.
	Borrowed []string
	// Denied are the hidden files and folders of the working tree, from the root.
	Denied []string

	ws       *workspace.Workspace
	view     rawfs.View
	runs     *Runs // nil unless from Runs.Begin
	guards   *guard.Set
	known    map[string]bool
	snapshot *tree.Snapshot
	// stamps are those of what is protected.
	stamps     map[string]disk.Info
	restricted []restricted

	// The rest is for a job. packageData are the denied files that it may both read and replace.
	masks       map[string]mask
	packageData map[string]bool
	watch
	recorded *journal.Run
	// unfinished means that the last quarantine failed.
	unfinished bool
	// suspect, if set, picks among the new entries those that the job can have made.
	suspect func(entry restricted, isCover bool) bool
	// Doubtful is what FinishAbandoned left in place before this job.
	Doubtful []string
}

// maxMountPath is short of the longest path that Linux can mount on. What is restricted further down
// is hidden with a folder above it.
const maxMountPath = 4000

// restricted is something on disk that tools may not write.
type restricted struct {
	rel     string
	kind    rawfs.Kind
	reason  reason
	ignored bool
}

type reason uint8

const (
	protectedEntry reason = iota
	deniedEntry
	gitEntry        // a .git
	unreadableEntry // a folder that cannot be listed, and so could hold anything
)

// Take surveys the tree on disk, what Git ignores included.
func Take(ctx context.Context, ws *workspace.Workspace) (*Survey, error) {
	ws = ws.OnDisk()
	view := rawfs.Of(ws)
	snapshot, err := ws.Snapshot(ctx, workspace.WalkOptions{IncludeIgnored: true})
	if err != nil {
		return nil, err
	}
	g := guard.FindIn(ctx, ws, ws.Checker(), snapshot)
	if err := g.PinWorktrees(); err != nil {
		return nil, err
	}
	s := &Survey{Root: view.Dir, ws: ws, view: view, guards: g, snapshot: snapshot, known: map[string]bool{}, stamps: map[string]disk.Info{}}
	for _, entry := range findRestricted(ws, g, snapshot) {
		// Hide FIFOs, but do not record them as existing: a regular file created later under that name
		// must still be quarantined.
		if entry.kind != rawfs.Special || g.Check(entry.rel, rawfs.Special).Level != policy.Open {
			s.known[entry.rel] = true
		}
		abs := view.Abs(entry.rel)
		for len(abs) > maxMountPath && entry.rel != "." {
			abs, entry.rel, entry.reason = filepath.Dir(abs), path.Dir(entry.rel), unreadableEntry
		}
		s.restricted = append(s.restricted, entry)
		switch entry.reason {
		case deniedEntry, unreadableEntry:
			s.Hidden, s.Denied = append(s.Hidden, abs), append(s.Denied, entry.rel)
		case gitEntry, protectedEntry:
			s.ReadOnly = append(s.ReadOnly, abs)
			if entry.reason == protectedEntry {
				s.stamps[entry.rel], _ = stamp(view, entry.rel) // one that is gone differs from any that comes
			}
			if entry.reason == gitEntry && entry.kind == rawfs.Folder {
				s.Add(abs)
			}
		}
	}
	for _, protected := range view.Protected { // the operator may let a program write where they are
		if abs, err := filepath.EvalSymlinks(protected.Path); err == nil && len(view.NamesOf(abs)) == 0 {
			s.ReadOnly = append(s.ReadOnly, abs)
		}
	}
	// A repository above the root stays out of sight, as its objects hold what lies beside the root.
	if repo, _ := view.Repository(); repo != nil && repo.Top == view.Dir {
		gitDirs, objectDirs := repo.Borrowed()
		for _, dir := range gitDirs {
			s.Add(dir)
		}
		s.Borrowed, s.ReadOnly = slices.Concat(gitDirs, objectDirs), append(s.ReadOnly, gitDirs...)
	}
	return s, nil
}

// findRestricted lists, sorted, the outermost entries that are denied or protected.
func findRestricted(ws *workspace.Workspace, g *guard.Set, snapshot *tree.Snapshot) []restricted {
	view := rawfs.Of(ws)
	if view.IsGitDir(".") {
		return []restricted{{rel: ".", kind: rawfs.Folder, reason: deniedEntry}}
	}
	var found []restricted
	add := func(rel string, reason reason) {
		info, err := view.Lstat(rel)
		// A folder that can be listed but not entered keeps its own rules from being read.
		for err != nil && !rawfs.IsMissing(err) && rel != "." {
			rel, reason = path.Dir(rel), unreadableEntry
			info, err = view.Lstat(rel)
		}
		if !rawfs.IsMissing(err) {
			found = append(found, restricted{rel: rel, kind: rawfs.KindOf(info.Mode), reason: reason})
		}
	}
	add(".git", gitEntry)
	if snapshot.Unreadable {
		add(".", unreadableEntry)
	} else if ws.Checker().Check(".", true).Level == policy.Denied {
		found = append(found, restricted{rel: ".", kind: rawfs.Folder, reason: deniedEntry})
	}
	for _, suspect := range g.Suspects(snapshot) {
		if suspect.Unreadable {
			add(suspect.Path.String(), unreadableEntry)
		}
		switch entry := &suspect.Entry; {
		// A socket or a pipe in the tree leads to a program outside the sandbox.
		case entry.Denied, entry.Kind == rawfs.Special:
			found = append(found, restricted{entry.Path.String(), entry.Kind, deniedEntry, entry.Ignored})
		case entry.Protected, g.Covers(entry):
			add(withItsGitDir(view, entry.Path.String()), protectedEntry)
		case entry.Repository:
			add(entry.Path.String()+"/.git", gitEntry)
		}
	}
	for _, rel := range g.Pinned {
		if g.Checker.Check(rel, true).Level == policy.Open {
			add(rel, protectedEntry)
		}
	}
	return outermost(found)
}

// withItsGitDir gives the folder in place of the HEAD of a bare repository that the operator has
// lifted, so that no config or hook can be added to it.
func withItsGitDir(view rawfs.View, rel string) string {
	if strings.EqualFold(path.Base(rel), "HEAD") && view.IsGitDir(path.Dir(rel)) {
		return path.Dir(rel)
	}
	return rel
}

// outermost drops repeats, and what a folder above already restricts as much.
func outermost(found []restricted) []restricted {
	slices.SortFunc(found, func(a, b restricted) int {
		if order := strings.Compare(a.rel, b.rel); order != 0 {
			return order
		}
		return int(b.reason) - int(a.reason)
	})
	found = slices.CompactFunc(found, func(a, b restricted) bool { return a.rel == b.rel })
	folders := map[string]bool{}
	return slices.DeleteFunc(found, func(entry restricted) bool {
		if entry.kind == rawfs.Folder {
			folders[entry.rel] = true
		}
		for above := path.Dir(entry.rel); above != "." && entry.reason == protectedEntry; above = path.Dir(above) {
			if folders[above] {
				return true
			}
		}
		return false
	})
}
