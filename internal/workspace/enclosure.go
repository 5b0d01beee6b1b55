package workspace

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/workspace/gitdir"
	"paddock/internal/workspace/internal/disk"
)

// Enclosure is the policy as it stands now, spelt out as paths for a sandbox to enforce on another
// program. Exported paths are absolute, and only their last name may be a link.
type Enclosure struct {
	Root string
	// Redaction holds what may not be read, in the working tree and in Git's folders.
	gitdir.Redaction
	// ReadOnly may be neither changed nor replaced.
	ReadOnly []string
	// Borrowed are the folders outside the root that git must read.
	Borrowed []string
	// Denied are the hidden files and folders of the working tree, from the root.
	Denied []string

	ws      *Workspace
	guards  *guards
	known   map[string]bool
	listing *Listing
	// stamps are those of what is protected.
	stamps map[string]disk.Info
}

// maxEnclosedPath is short of the longest path that Linux can mount on. What is closed further down
// is hidden with a folder above it.
const maxEnclosedPath = 4000

// closedEntry is something on disk that tools may not write.
type closedEntry struct {
	rel     string
	kind    Kind
	closure closure
	ignored bool
}

type closure uint8

const (
	protectedEntry closure = iota
	deniedEntry
	gitEntry        // a .git
	unreadableEntry // a folder that cannot be listed, and so could hold anything
)

// Enclose surveys the tree on disk, what Git ignores included.
func (w *Workspace) Enclose(ctx context.Context) (*Enclosure, error) {
	w = &Workspace{shared: w.shared}
	g, err := w.findGuards(ctx, w.Judge())
	if err != nil {
		return nil, err
	}
	if err := g.mirrorInWorktrees(w); err != nil {
		return nil, err
	}
	closed, listing, err := w.closedEntries(ctx, g)
	if err != nil {
		return nil, err
	}
	e := &Enclosure{Root: w.root, ws: w, guards: g, listing: listing, known: map[string]bool{}, stamps: map[string]disk.Info{}}
	for _, entry := range closed {
		// A pipe is hidden for what it is, and vouches for nothing that later takes its name.
		if entry.kind != Special || g.verdict(entry.rel, Special).Level != policy.Open {
			e.known[entry.rel] = true
		}
		abs := w.Abs(pathOf(entry.rel))
		for len(abs) > maxEnclosedPath && entry.rel != "." {
			abs, entry.rel, entry.closure = filepath.Dir(abs), path.Dir(entry.rel), unreadableEntry
		}
		switch entry.closure {
		case deniedEntry, unreadableEntry:
			e.Hidden, e.Denied = append(e.Hidden, abs), append(e.Denied, entry.rel)
		case gitEntry, protectedEntry:
			e.ReadOnly = append(e.ReadOnly, abs)
			if entry.closure == protectedEntry {
				e.stamps[entry.rel], _ = w.stamp(entry.rel) // one that is gone differs from any that comes
			}
			if entry.closure == gitEntry && entry.kind == Folder {
				e.Add(abs)
			}
		}
	}
	for _, protected := range w.protected { // the operator may let a program write where they are
		if abs, err := filepath.EvalSymlinks(protected.Path); err == nil && len(w.namesOf(abs)) == 0 {
			e.ReadOnly = append(e.ReadOnly, abs)
		}
	}
	// A repository above the root stays out of sight, as its objects hold what lies beside the root.
	if repo, _ := w.repository(); repo != nil && repo.Top == w.root {
		gitDirs, objectDirs := repo.Borrowed()
		for _, dir := range gitDirs {
			e.Add(dir)
		}
		e.Borrowed, e.ReadOnly = slices.Concat(gitDirs, objectDirs), append(e.ReadOnly, gitDirs...)
	}
	return e, nil
}

// mirrorInWorktrees spells out what is guarded in the managed worktrees, which verdict works out
// only when asked. It then follows no more links: one that a run makes must not condemn its target.
func (g *guards) mirrorInWorktrees(w *Workspace) error {
	worktrees, _ := w.list(policy.WorktreesFolder)
	fromTop := slices.Clone(g.spelt)
	for _, worktree := range worktrees {
		if kindOf(worktree.Type) != Folder {
			continue
		}
		top := path.Join(policy.WorktreesFolder, worktree.Name)
		if err := g.enterWorktree(top); err != nil && !fault.Is(err, fault.Denied) {
			return err
		}
		for _, rel := range fromTop {
			g.spelt = append(g.spelt, path.Join(top, rel))
		}
	}
	g.enterWorktree = func(string) error { return nil }
	return nil
}

// closedEntries lists, sorted, the outermost entries that policy closes or that g guards.
func (w *Workspace) closedEntries(ctx context.Context, g *guards) ([]closedEntry, *Listing, error) {
	if w.isGitDir(".") {
		return []closedEntry{{rel: ".", kind: Folder, closure: deniedEntry}}, &Listing{}, nil
	}
	listing, err := w.residentAll.walk(ctx, w, "", false)
	if err != nil {
		return nil, nil, err
	}
	var closed []closedEntry
	add := func(rel string, closure closure) {
		info, err := w.lstat(rel)
		// A folder that can be listed but not entered keeps its own rules from being read.
		for err != nil && !isMissing(err) && rel != "." {
			rel, closure = path.Dir(rel), unreadableEntry
			info, err = w.lstat(rel)
		}
		if !isMissing(err) {
			closed = append(closed, closedEntry{rel: rel, kind: kindOf(info.Mode), closure: closure})
		}
	}
	add(".git", gitEntry)
	for _, folder := range listing.Unreadable {
		add(folder.String(), unreadableEntry)
	}
	if w.Judge().Verdict(".", true).Level == policy.Denied && len(listing.Unreadable) == 0 {
		closed = append(closed, closedEntry{rel: ".", kind: Folder, closure: deniedEntry})
	}
	for i := range listing.Entries {
		switch entry := &listing.Entries[i]; {
		// A socket or a pipe in the tree leads to a program outside the sandbox.
		case entry.Denied, entry.Kind == Special:
			closed = append(closed, closedEntry{entry.Path.rel, entry.Kind, deniedEntry, entry.Ignored})
		case entry.protected, g.covers(entry):
			add(entry.Path.rel, protectedEntry)
		case entry.Repository:
			add(entry.Path.rel+"/.git", gitEntry)
		}
	}
	for _, rel := range g.spelt {
		if g.judge.Verdict(rel, true).Level == policy.Open {
			add(rel, protectedEntry)
		}
	}
	return outermost(closed), listing, nil
}

// covers reports whether the entry is closed for where it stands. It spares most entries the judge,
// which would read each folder's rules again.
func (g *guards) covers(entry *Entry) bool {
	rel := entry.Path.rel
	suspect := entry.Kind == Link && (policy.HoldsGuarded(path.Base(rel)) ||
		slices.ContainsFunc(g.spelt, func(pinned string) bool { return strings.HasPrefix(pinned, rel+"/") }))
	for _, a := range g.aliases {
		suspect = suspect || policy.Within(a.target, policy.Fold(rel))
	}
	return suspect && g.verdict(rel, entry.Kind).Level != policy.Open
}

// outermost drops repeats, and what a closed folder already closes as firmly.
func outermost(closed []closedEntry) []closedEntry {
	slices.SortFunc(closed, func(a, b closedEntry) int {
		if order := strings.Compare(a.rel, b.rel); order != 0 {
			return order
		}
		return int(b.closure) - int(a.closure)
	})
	closed = slices.CompactFunc(closed, func(a, b closedEntry) bool { return a.rel == b.rel })
	folders := map[string]bool{}
	return slices.DeleteFunc(closed, func(entry closedEntry) bool {
		if entry.kind == Folder {
			folders[entry.rel] = true
		}
		for above := path.Dir(entry.rel); above != "." && entry.closure == protectedEntry; above = path.Dir(above) {
			if folders[above] {
				return true
			}
		}
		return false
	})
}
