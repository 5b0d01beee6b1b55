package vcs

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/index"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
	"paddock/internal/workspace/gitdir"
)

// defaultBranchCache keeps the default branch while the folders that hold its candidates are unchanged.
// Git moves a ref by renaming a file, so a few stats tell.
type defaultBranchCache struct {
	mu     sync.Mutex
	stamps map[string]gitdir.Stamp
	branch *branchRules // nil if there is none
}

// DefaultBranch implements workspace.Git. It is the base that a review takes.
func (e *Engine) DefaultBranch(repo *gitdir.Repo) workspace.Branch {
	kept, err := e.kept(repo)
	if err != nil {
		return nil // a format whose refs cannot be read at all
	}
	if branch := kept.defaultBranch.get(kept); branch != nil {
		return branch
	}
	return nil
}

func (c *defaultBranchCache) get(kept *repository) *branchRules {
	c.mu.Lock()
	defer c.mu.Unlock()
	dir := kept.objects.Repo().Common()
	// What failed is tried again: a fetch can mend it and move no ref.
	sound := c.branch == nil || !c.branch.hasFailed()
	current := sound && c.stamps != nil
	for folder, stamp := range c.stamps {
		current = current && stamp.Holds(dir.Stamp(folder))
	}
	if current {
		return c.branch
	}
	c.stamps = map[string]gitdir.Stamp{}
	stamp := func(folder string) { c.stamps[folder] = dir.Stamp(folder) }
	for _, folder := range []string{".", "refs/heads", "refs/remotes"} { // the first holds packed-refs and config
		stamp(folder)
	}
	remotes, _ := dir.ReadDir("refs/remotes")
	for _, remote := range remotes {
		stamp("refs/remotes/" + remote.Name())
	}
	var ref store.Ref
	err := kept.objects.Refresh()
	if err == nil {
		ref, err = kept.history.DefaultBase("")
	}
	if _, stamped := c.stamps[path.Dir(ref.Name)]; !stamped {
		stamp(path.Dir(ref.Name))
	}
	if strings.HasPrefix(ref.Name, "refs/remotes/") {
		delete(c.stamps, "refs/heads")
	}
	switch name := history.ShortName(ref.Name); {
	case err != nil && !fault.Is(err, fault.Unsupported):
		c.branch = &branchRules{name: "the default branch", broken: err}
	case ref.ID.IsZero(): // none, or a format whose refs cannot be read at all
		c.branch = nil
	case !sound || c.branch == nil || c.branch.name != name || c.branch.commit != ref.ID:
		c.branch = &branchRules{kept: kept, name: name, commit: ref.ID, folders: map[string]*committedFolder{}}
	}
	return c.branch
}

// branchRules reads the .paddockignore files of one commit, a folder at a time.
type branchRules struct {
	kept   *repository
	name   string
	commit plumbing.Hash
	broken error // why the ref cannot be read

	mu      sync.Mutex
	folders map[string]*committedFolder // by folded path
	failed  bool
	// staged, once a walk has asked for it, spares reading the trees that the commit shares with it.
	// holders are the folders in which it has a .paddockignore, at any depth.
	staged  *index.Index
	holders map[string]bool
}

// committedFolder is all the trees that have one path but for case, since a branch can rename a folder
// to another case.
type committedFolder struct {
	ignoreFiles []string
	below       map[string][]subtree // by folded name
	err         error
}

type subtree struct {
	path string
	id   plumbing.Hash
}

var emptyFolder = &committedFolder{}

func (b *branchRules) Name() string { return b.name }

func (b *branchRules) hasFailed() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.failed || b.broken != nil
}

func (b *branchRules) IgnoreFiles(folder string) ([]string, error) {
	if b.broken != nil {
		return nil, b.broken
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	found := b.folder(folder)
	b.failed = b.failed || found.err != nil
	return found.ignoreFiles, found.err
}

func (b *branchRules) ReadAhead() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.staged != nil || b.broken != nil {
		return
	}
	staged, err := b.kept.readIndex()
	if err != nil {
		return // every tree is read instead
	}
	b.staged, b.holders = staged, map[string]bool{}
	for i := range staged.Entries {
		// A sparse index does not say what its folders hold.
		if entry := &staged.Entries[i]; entry.Mode == filemode.Dir || strings.HasSuffix(entry.Path, policy.IgnoreFile) {
			for folder := path.Dir(entry.Path); folder != "."; folder = path.Dir(folder) {
				b.holders[folder] = true
			}
		}
	}
}

func (b *branchRules) folder(folded string) *committedFolder {
	if known := b.folders[folded]; known != nil {
		return known
	}
	var trees []subtree
	if folded == "." {
		commit, err := b.kept.objects.Commit(b.commit)
		if err != nil {
			return &committedFolder{err: err}
		}
		trees = []subtree{{"", commit.TreeHash}}
	} else {
		above, name := ".", folded
		if slash := strings.LastIndexByte(folded, '/'); slash > 0 {
			above, name = folded[:slash], folded[slash+1:]
		}
		trees = b.folder(above).below[name]
		if !slices.ContainsFunc(trees, b.mayHoldRules) {
			return emptyFolder
		}
	}
	found := &committedFolder{below: map[string][]subtree{}}
	for i := 0; i < len(trees) && found.err == nil; i++ {
		found.err = b.read(trees[i], found)
	}
	b.folders[folded] = found
	return found
}

func (b *branchRules) mayHoldRules(tree subtree) bool {
	return b.staged == nil || b.holders[tree.path] || !b.staged.Makes(tree.path, tree.id)
}

// maxSpellings bounds the trees of one folder. Each level of a crafted commit could multiply them.
const maxSpellings = 16

func (b *branchRules) read(tree subtree, into *committedFolder) error {
	rest, err := b.kept.objects.Tree(tree.id)
	for err == nil && len(rest) > 0 {
		entry, after, ok := rest.Next()
		rest = after
		switch {
		case !ok:
			return store.Malformed(tree.id)
		case string(entry.Name) == policy.IgnoreFile && store.IsRegular(entry.Mode):
			var content []byte
			content, err = b.kept.objects.BlobWithin(entry.ID, workspace.MaxRulesBytes)
			into.ignoreFiles = append(into.ignoreFiles, string(content))
		case string(entry.Name) == policy.IgnoreFile:
			return fault.New(fault.Unsupported, "%s is not a regular file", policy.IgnoreFile)
		case entry.Mode == filemode.Dir:
			name := policy.Fold(string(entry.Name))
			into.below[name] = append(into.below[name], subtree{path.Join(tree.path, string(entry.Name)), entry.ID})
			if len(into.below[name]) > maxSpellings {
				return store.Malformed(tree.id)
			}
		}
	}
	return err
}
