// Package vcs computes status and diffs: it compares commits, the index and the working tree, and
// applies policy to what it finds. It writes nothing, starts no program and runs no filter.
//
// An Engine keeps each repository's store, index and caches between calls, and a Checkout is one
// call's view of them. A scan merges the sorted index with the workspace's sorted listing. It stats
// only the files whose version has changed since they last matched, and hashes only those whose stat
// data differs from the index. Staged changes and commits are compared tree by tree in package change.
package vcs

import (
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/cache"
	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/vcs/attributes"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/index"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
	"paddock/internal/workspace/checkout"
	"paddock/internal/workspace/gitdir"
)

// maxRepositories bounds how many repositories keep their caches between calls.
const maxRepositories = 256

// Engine keeps what has been learned of each repository. The zero Engine is ready, and safe for
// concurrent use.
type Engine struct {
	mu           sync.Mutex
	repositories map[[3]string]*repository
	warmer       *warmer // nil unless from NewEngine
}

// repository is what outlives a call.
type repository struct {
	objects *store.Store
	history *history.History
	hashed  cache.LRU[string, hashedFile]

	indexMu sync.Mutex
	index   *index.Index

	defaultBranch defaultBranchCache

	scanMu sync.Mutex
	clean  cleanVersions

	staged     last[stagedKey, stagedChanges]
	divergence last[divergenceKey, [2]int]
}

// last remembers the latest result of a computation.
type last[K comparable, V any] struct {
	mu    sync.Mutex
	key   *K
	value V
}

func (l *last[K, V]) get(key K, compute func() (V, error)) (V, error) {
	l.mu.Lock()
	known, value := l.key != nil && *l.key == key, l.value
	l.mu.Unlock()
	if known {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		l.mu.Lock()
		l.key, l.value = &key, value
		l.mu.Unlock()
	}
	return value, err
}

// Checkout is one repository as one call sees it. Paths start at the repository's top unless they
// are said to be the workspace's.
type Checkout struct {
	Store   *store.Store
	History *history.History
	// Scope is the path that the call named, or else the workspace. "" is the whole repository.
	Scope string
	// Prefix is the workspace's place in the repository if it is a sub-folder, else "".
	Prefix string
	// ShowUntracked, if set, is how Status shows untracked files in place of the config: no, normal or all.
	ShowUntracked string

	engine  *Engine
	kept    *repository
	files   *checkout.Checkout
	index   func() (*index.Index, error)
	working *workingTree
	// statAll makes a scan look at every file, whatever the resident view vouches for.
	statAll bool
}

// Open returns the innermost repository that holds a client's path, which need not exist. The empty
// path is the workspace.
func (e *Engine) Open(ws *workspace.Workspace, path string) (*Checkout, error) {
	files, scope, err := checkout.Open(ws, path)
	if err != nil {
		return nil, err
	}
	return e.open(files, scope)
}

func (e *Engine) open(files *checkout.Checkout, scope string) (*Checkout, error) {
	kept, err := e.kept(files.Repo)
	if err == nil {
		err = kept.objects.Refresh()
	}
	if err != nil {
		return nil, err
	}
	kept.objects.MaskMessages(files.Masker())
	c := &Checkout{Store: kept.objects, History: kept.history, Scope: scope, Prefix: files.Prefix, engine: e, kept: kept, files: files}
	c.index = sync.OnceValues(kept.readIndex)
	c.working = &workingTree{objects: c.Store, files: files, index: c.index, name: c.name, hashed: &kept.hashed}
	c.working.currentRules = sync.OnceValue(func() *attributes.Rules { return c.working.rules(c.working.attributesFile) })
	return c, nil
}

func (e *Engine) kept(repo *gitdir.Repo) (*repository, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	key := [3]string{repo.Top, repo.GitDir, repo.CommonDir}
	if kept := e.repositories[key]; kept != nil {
		return kept, nil
	}
	objects, err := store.Open(repo)
	if err != nil {
		return nil, err
	}
	if e.repositories == nil || len(e.repositories) >= maxRepositories {
		e.repositories = map[[3]string]*repository{}
	}
	kept := &repository{objects: objects, history: history.New(objects)}
	kept.hashed.Limit = 8 << 20
	e.repositories[key] = kept
	return kept, nil
}

func (r *repository) readIndex() (*index.Index, error) {
	r.indexMu.Lock()
	defer r.indexMu.Unlock()
	staged, err := index.Read(r.objects.Repo().Private(), r.index)
	if err == nil {
		r.index = staged
	}
	return staged, err
}

// Visible gives a path's name in the workspace. inside is false for one beyond the workspace, of
// which nothing may show.
func (c *Checkout) Visible(path string) (name string, inside bool) { return c.files.Visible(path) }

// Denied reports whether a file's content and hash must be withheld. All beyond the workspace are.
func (c *Checkout) Denied(path string) bool { return c.files.Denied(path) }

// name is Visible for a path that is known to be within Scope.
func (c *Checkout) name(path string) string {
	name, _ := c.Visible(path)
	return name
}

// treeOf gives a commit's tree. The zero ID stands for no commit, whose tree is empty.
func (c *Checkout) treeOf(commit plumbing.Hash) (plumbing.Hash, error) {
	if commit.IsZero() {
		return store.EmptyTree, nil
	}
	read, err := c.Store.Commit(commit)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	return read.TreeHash, nil
}

// CheckScope fails if the scope is not on disk, in the index or in any of the commits, so that a
// mistyped path is not taken for one without changes.
func (c *Checkout) CheckScope(commits ...plumbing.Hash) error {
	stats := c.files.Stats()
	defer stats.Close()
	if c.Scope == c.Prefix || stats.Lstat(c.Scope) != (checkout.FileStat{}) {
		return nil
	}
	if tracked, _ := c.Tracks(c.Scope); tracked {
		return nil
	}
	head, err := c.Store.Head()
	for _, commit := range append(commits, head.ID) {
		tree, _ := c.treeOf(commit)
		if entry, _ := c.Store.Lookup(tree, c.Scope); entry.Mode != 0 || err != nil {
			return err
		}
	}
	return c.missing("path names one file or folder and is no pattern; leave it out to see all changes",
		"%s is neither on disk nor known to Git", text.QuotePath(c.name(c.Scope)))
}

// missing is the error for a scope that does not exist. A path that only looks the same replaces the hint.
func (c *Checkout) missing(hint, format string, args ...any) error {
	if twin := c.files.Lookalike(c.Scope); twin != "" {
		hint = text.LookalikeHint(twin)
	}
	return fault.New(fault.NotFound, format, args...).WithHint("%s", hint)
}
