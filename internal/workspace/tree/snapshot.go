package tree

import (
	"context"
	"iter"
	"slices"
	"strings"

	"paddock/internal/policy"
	"paddock/internal/workspace/internal/rawfs"
)

// Snapshot is the whole tree at one moment. Like a commit in Git, it shares each unchanged folder
// with the one before, so taking it, and comparing two, cost by what has changed. Unlike a Listing
// it always has the ignored entries of the folders that it enters.
type Snapshot struct {
	// Watched means that versions rest on the kernel's events, which miss a write through a memory
	// map or another hard link. Otherwise they rest on each file's stat.
	Watched bool
	// Unreadable means that the system would not list the root.
	Unreadable bool

	root *folder
}

// SnapshotEntry is one name in a snapshot. It is shared, so never change it.
type SnapshotEntry struct {
	Entry
	// Guarded marks a name that may lead by links to what is never written.
	Guarded bool
	// Unreadable marks a folder that the system would not list.
	Unreadable bool

	secretLink bool
	below      *folder // nil unless it is a folder that is entered
}

// folder is a node as it once was. The nil folder is empty.
type folder struct {
	version uint64
	entries []SnapshotEntry // by name
	// notable indexes the entries that are notable, or hold one that is.
	notable []int
}

func (e *SnapshotEntry) rel() string { return rawfs.Rel(e.Path) }

func (e *SnapshotEntry) isNotable() bool {
	return e.Denied || e.Protected || e.Repository || e.Guarded || e.Unreadable || e.secretLink || e.Kind == rawfs.Special
}

func (f *folder) all() []SnapshotEntry {
	if f == nil {
		return nil
	}
	return f.entries
}

func (t *tree) snapshot(ctx context.Context, view rawfs.View, versions bool) (*Snapshot, error) {
	t.followOuterRules(view)
	t.followIndexes(view)
	pass := t.newPass(ctx, view, versions)
	pass.ignoredVersions = true
	if err := pass.run(t.root, true); err != nil {
		return nil, err
	}
	s := &Snapshot{Watched: t.watches != nil, Unreadable: t.root.unreadable}
	return s, t.settleTargets(ctx, view, t.root, func() (secretLinks []string) {
		s.root = t.freeze(t.root)
		for entry := range s.Notable(true) {
			if entry.secretLink {
				secretLinks = append(secretLinks, entry.rel())
			}
		}
		return secretLinks
	})
}

// freeze copies the nodes that have changed since it last did.
func (t *tree) freeze(n *node) *folder {
	version := max(n.version, t.targetsVersion)
	if n.frozen != nil && n.frozen.version == version {
		return n.frozen
	}
	f := &folder{version: version, entries: make([]SnapshotEntry, len(n.children))}
	for i := range n.children {
		c, e := &n.children[i], &f.entries[i]
		entry, entered := t.entryOf(c)
		e.Entry, e.Guarded, e.secretLink = entry, c.guarded, c.secretLink
		if entered {
			e.below, e.Unreadable = t.freeze(c.node), c.node.unreadable
		}
		if e.isNotable() || entered && len(e.below.notable) > 0 {
			f.notable = append(f.notable, i)
		}
	}
	n.frozen = f
	return f
}

// entryOf describes a child, and says whether what it holds is listed.
func (t *tree) entryOf(c *child) (entry Entry, entered bool) {
	entry = Entry{Kind: c.kind, Denied: c.denied, Ignored: c.ignored, Version: c.version, Protected: c.protected}
	if t.targets.Check(c.rel).Level == policy.Denied {
		entry.Denied, entry.Protected = true, false
	} else if c.node != nil {
		entry.Denied, entry.Repository, entered = c.node.denied(), c.node.own.hasGit, true
	}
	entry.Path = rawfs.ListedPath(c.rel, entry.Denied)
	return entry, entered
}

// Find gives the entry at a path from the root, or nil.
func (s *Snapshot) Find(rel string) *SnapshotEntry {
	for f, end := s.root, 0; f != nil; end++ {
		if slash := strings.IndexByte(rel[end:], '/'); slash >= 0 {
			end += slash
		} else {
			end = len(rel)
		}
		at := sortedIndex(f.entries, rel[:end])
		if at < 0 {
			return nil
		} else if end == len(rel) {
			return &f.entries[at]
		}
		f = f.entries[at].below
	}
	return nil
}

func sortedIndex(entries []SnapshotEntry, rel string) int {
	at, found := slices.BinarySearchFunc(entries, rel, func(e SnapshotEntry, rel string) int { return strings.Compare(e.rel(), rel) })
	if !found {
		return -1
	}
	return at
}

// Notable gives the entries that are denied, protected, guarded, unreadable, special or a repository,
// and a few more. It costs by their number.
func (s *Snapshot) Notable(inIgnoredFolders bool) iter.Seq[*SnapshotEntry] {
	return func(yield func(*SnapshotEntry) bool) { s.root.eachNotable(inIgnoredFolders, yield) }
}

func (f *folder) eachNotable(inIgnored bool, yield func(*SnapshotEntry) bool) bool {
	for _, at := range f.notable {
		e := &f.entries[at]
		if e.isNotable() && !yield(e) || e.below != nil && (inIgnored || !e.Ignored) && !e.below.eachNotable(inIgnored, yield) {
			return false
		}
	}
	return true
}

// Visit goes through the root's entries, and through those of each folder for which visit returns true.
func (s *Snapshot) Visit(visit func(*SnapshotEntry) (enter bool)) { s.root.visit(visit) }

func (f *folder) visit(visit func(*SnapshotEntry) bool) {
	for i := range f.all() {
		if e := &f.entries[i]; visit(e) {
			e.below.visit(visit)
		}
	}
}

// Changes calls visit for each path that may differ from an earlier snapshot, and for the folders above
// it. now is nil for a path that has gone. Both snapshots must have versions; since may be nil.
func (s *Snapshot) Changes(since *Snapshot, visit func(rel string, now *SnapshotEntry)) {
	var then *folder
	if since != nil {
		then = since.root
	}
	compareFolders(then, s.root, visit)
}

func compareFolders(then, now *folder, visit func(string, *SnapshotEntry)) {
	if then == now {
		return
	}
	for old, fresh := then.all(), now.all(); len(old) > 0 || len(fresh) > 0; {
		switch {
		case len(old) > 0 && len(fresh) > 0 && old[0].rel() == fresh[0].rel():
			if old[0] != fresh[0] {
				visit(fresh[0].rel(), &fresh[0])
				compareFolders(old[0].below, fresh[0].below, visit)
			}
			old, fresh = old[1:], fresh[1:]
		case len(fresh) == 0 || len(old) > 0 && old[0].rel() < fresh[0].rel():
			visit(old[0].rel(), nil)
			compareFolders(old[0].below, nil, visit)
			old = old[1:]
		default:
			visit(fresh[0].rel(), &fresh[0])
			compareFolders(nil, fresh[0].below, visit)
			fresh = fresh[1:]
		}
	}
}
