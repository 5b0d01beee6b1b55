package vcs

import (
	"context"
	"hash/maphash"
	"path"
	"slices"
	"sort"
	"strings"

	"paddock/internal/parallel"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/index"
	"paddock/internal/workspace"
	"paddock/internal/workspace/gitdir"
)

// scan is how the working tree differs from the index, within the scope.
type scan struct {
	index *index.Index
	// unstaged is sorted by path, and holds every path in conflict.
	unstaged  []unstaged
	untracked []untracked
	// unreadable counts the folders and files of which the system would tell nothing.
	unreadable int
}

// cleanVersions remembers, for each entry of one index, the version of the working file that was
// last seen to match it. A file that the resident view still lists at that version needs no stat.
type cleanVersions struct {
	basis    cleanBasis
	versions []uint64
	seed     maphash.Seed
}

// cleanBasis is all else that decides whether a file matches.
type cleanBasis struct {
	index      *index.Index
	config     *gitdir.Config
	attributes uint64
}

// listing is the working tree, with its paths made comparable to the index's.
type listing struct {
	entries   []workspace.Entry
	versioned bool
	// An entry's path less skip bytes equals the index's less prefix.
	skip   int
	prefix string
}

func (l listing) name(i int) string { return l.entries[i].Path.String()[l.skip:] }

// search returns the place of the first entry that is not below a path of the index.
func (l listing) search(path string) int {
	name := path[len(l.prefix):]
	return sort.Search(len(l.entries), func(i int) bool { return l.name(i) >= name })
}

// suspect is an entry of the index whose file must be looked at.
type suspect struct {
	at      int
	version uint64
	listed  bool
}

func (c *Checkout) scan(ctx context.Context) (*scan, error) {
	var walked *workspace.Listing
	var tree listing
	result := &scan{}
	first := c.engine.warmer.claim()
	if first {
		defer c.engine.warmer.follow(c)
	}
	err := parallel.Each(ctx, 2, func(i int) (err error) {
		if i == 0 {
			walked, tree.skip, err = c.files.Walk(ctx, first)
		} else {
			result.index, err = c.index()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	tree.entries, tree.versioned, result.unreadable = walked.Entries, walked.Version != 0 && !c.statAll, len(walked.Unreadable)
	if c.Prefix != "" {
		tree.prefix = c.Prefix + "/"
	}
	// A sparse folder is opened if it has come back on disk, or if the scope lies in it.
	result.index, err = result.index.Expand(ctx, c.Store, func(folder string) bool {
		if change.Within(folder, c.Scope) || !change.Within(c.Scope, folder) {
			return change.Within(folder, c.Scope)
		}
		at := tree.search(folder)
		return at < len(tree.entries) && tree.prefix+tree.name(at) == folder
	})
	if err != nil {
		return nil, err
	}

	c.kept.scanMu.Lock()
	defer c.kept.scanMu.Unlock()
	clean := c.cleanVersions(result.index, tree)
	suspects, others := c.match(result.index.Entries, tree, clean)
	if err := c.examine(ctx, result, suspects, clean); err != nil {
		return nil, err
	}
	result.untracked = c.untracked(result.index, tree, others, suspects)
	return result, nil
}

func (c *Checkout) cleanVersions(staged *index.Index, tree listing) []uint64 {
	if !tree.versioned {
		return make([]uint64, len(staged.Entries))
	}
	kept := &c.kept.clean
	if kept.versions == nil {
		kept.seed = maphash.MakeSeed()
	}
	var digest maphash.Hash
	digest.SetSeed(kept.seed)
	user, info := c.Store.Repo().Attributes()
	maphash.WriteComparable(&digest, [2]string{string(user), string(info)})
	for folder := c.Prefix; folder != "" && folder != "."; {
		folder = path.Dir(folder)
		above, _ := c.files.RulesFile(path.Join(folder, ".gitattributes"))
		maphash.WriteComparable(&digest, string(above))
	}
	for i := range tree.entries {
		if strings.HasSuffix(tree.entries[i].Path.String(), ".gitattributes") {
			maphash.WriteComparable(&digest, tree.entries[i].Version)
		}
	}
	basis := cleanBasis{staged, c.Store.Config(), digest.Sum64()}
	if basis.config != kept.basis.config || basis.attributes != kept.basis.attributes {
		kept.versions = make([]uint64, len(staged.Entries))
	} else if staged != kept.basis.index {
		kept.versions = carryVersions(kept.basis.index.Entries, staged.Entries, kept.versions)
	}
	kept.basis = basis
	return kept.versions
}

// carryVersions keeps what is known of the entries that a new index has unchanged, so that a commit of
// a few files does not cost a stat of every one.
func carryVersions(before, after []index.Entry, known []uint64) []uint64 {
	carried := make([]uint64, len(after))
	for i, j := 0, 0; i < len(before) || j < len(after); {
		var differing string
		switch {
		case i < len(before) && j < len(after) && before[i] == after[j]:
			carried[j] = known[i]
			i, j = i+1, j+1
		case j == len(after) || i < len(before) && before[i].Path <= after[j].Path:
			differing, i = before[i].Path, i+1
		default:
			differing, j = after[j].Path, j+1
		}
		// The staged attributes count where the file is not on disk.
		if strings.HasSuffix(differing, ".gitattributes") {
			return make([]uint64, len(after))
		}
	}
	return carried
}

// match goes through the index and the listing side by side. It returns the entries within the
// scope that are not known to be clean, and the places of listed names that the index lacks.
func (c *Checkout) match(entries []index.Entry, tree listing, clean []uint64) (suspects []suspect, others []int) {
	at, end, next, last := 0, len(entries), 0, len(tree.entries)
	if c.Scope != c.Prefix {
		at, end, next, last = index.Search(entries, c.Scope), index.Search(entries, c.Scope+"0"), tree.search(c.Scope), tree.search(c.Scope+"0")
	} else if c.Scope != "" {
		at, end = index.Search(entries, c.Scope+"/"), index.Search(entries, c.Scope+"0")
	}
	if !tree.versioned {
		suspects = make([]suspect, 0, end-at)
	}
	passOver := func() {
		listed := &tree.entries[next]
		if listed.Kind != workspace.Folder || listed.Repository || listed.Denied {
			others = append(others, next)
		}
		next++
	}
	for ; at < end; at++ {
		entry := &entries[at]
		if entry.Stage != 0 && at > 0 && entries[at-1].Path == entry.Path {
			continue
		}
		name, found := entry.Path[len(tree.prefix):], suspect{at: at}
		for next < last && !found.listed {
			order := strings.Compare(tree.name(next), name)
			if order > 0 {
				break
			} else if order < 0 {
				passOver()
				continue
			}
			if listed := &tree.entries[next]; listed.Kind == workspace.Folder {
				found.listed = true
				passOver()
			} else {
				found.listed, found.version = true, listed.Version
				next++
			}
		}
		if (found.version == 0 || found.version != clean[at]) && change.Within(c.Scope, entry.Path) {
			suspects = append(suspects, found)
		}
	}
	for next < last {
		passOver()
	}
	return suspects, slices.DeleteFunc(others, func(i int) bool { return !change.Within(c.Scope, tree.prefix+tree.name(i)) })
}
