package tree

import (
	"slices"
	"strings"

	"paddock/internal/workspace/internal/rawfs"
)

// Entry is one name in a listing.
type Entry struct {
	Path rawfs.Path
	// Version, in a listing that has one, is unique in the process and changes whenever a file or
	// link may have changed. Zero means unknown: cache nothing under it.
	Version uint64
	Kind    rawfs.Kind
	// Denied means that only the name may be shown. A denied folder is not entered.
	Denied bool
	// Ignored means that Git's ignore rules cover it, and that it is not tracked. Only IncludeIgnored lists such entries.
	Ignored bool
	// Repository marks a folder that has a .git of its own.
	Repository bool
	// Protected means that a rule on names lets it be read and never written.
	Protected bool
}

// Listing is everything under one folder at one moment. It is shared, so never change it.
type Listing struct {
	// Entries are sorted bytewise by path. Links are listed and not followed, and .git is left out.
	Entries []Entry
	// Version changes whenever any entry does. It is zero unless Options.Versions was set and
	// the resident view could answer; the entries' versions then mean nothing either.
	Version uint64
	// Ignored counts what ignore rules left out; a folder counts once.
	Ignored int
	// Unreadable are the folders that the system would not list.
	Unreadable []rawfs.Path
	// Partial are the folders that may hold a name which Entries lacks. The root is "".
	Partial []string

	// Guarded are the names, ignored ones too, that may lead by links to what is never written.
	Guarded []string
	// secretLinks are those whose targets may be denied with them.
	secretLinks []string
}

// Find gives the entry at a path from the root.
func (l *Listing) Find(rel string) (Entry, bool) {
	at, found := slices.BinarySearchFunc(l.Entries, rel, func(e Entry, rel string) int { return strings.Compare(rawfs.Rel(e.Path), rel) })
	if !found {
		return Entry{}, false
	}
	return l.Entries[at], true
}

// listing flattens the tree under a node that has just been refreshed.
func (t *tree) listing(n *node, versions bool) *Listing {
	kept := &t.lastFolder
	if n == t.root {
		kept = &t.lastRoot
	}
	if version := max(n.version, t.targetsVersion); kept.node != n || kept.listing.Version != version {
		flat := &Listing{Version: version, Entries: make([]Entry, 0, n.size)}
		t.flatten(n, flat)
		*kept = keptListing{n, flat}
	}
	if versions {
		return kept.listing
	}
	unversioned := *kept.listing
	unversioned.Version = 0
	return &unversioned
}

type keptListing struct {
	node    *node
	listing *Listing
}

func (t *tree) flatten(n *node, into *Listing) {
	if n.unreadable {
		into.Unreadable = append(into.Unreadable, rawfs.PathOf(n.rel))
	}
	// No node records the root's own .git.
	if n.unreadable || n.own.hasGit || n.rel == "" || !t.includeIgnored && slices.ContainsFunc(n.children, func(c child) bool { return c.ignored }) {
		into.Partial = append(into.Partial, n.rel)
	}
	// "a.go" sorts between the folder "a" and its content "a/…", so a folder's content waits.
	var waiting []*node
	emitBefore := func(next string) {
		for len(waiting) > 0 {
			last := waiting[len(waiting)-1]
			if rest, extends := strings.CutPrefix(next, last.rel); extends && rest[0] < '/' {
				return
			}
			waiting = waiting[:len(waiting)-1]
			t.flatten(last, into)
		}
	}
	for i := range n.children {
		c := &n.children[i]
		if c.guarded {
			into.Guarded = append(into.Guarded, c.rel)
		}
		if c.secretLink {
			into.secretLinks = append(into.secretLinks, c.rel)
		}
		if c.ignored && !t.includeIgnored {
			into.Ignored++
			continue
		}
		emitBefore(c.rel)
		entry, entered := t.entryOf(c)
		if entered {
			waiting = append(waiting, c.node)
		} else if c.kind == rawfs.Folder {
			into.Partial = append(into.Partial, c.rel)
		}
		into.Entries = append(into.Entries, entry)
	}
	emitBefore("")
}
