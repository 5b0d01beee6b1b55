package vcs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/text"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/index"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
)

// Branch is where HEAD stands.
type Branch struct {
	// Name is empty if HEAD is detached, and Commit if the branch has none yet.
	Name     string `json:"name,omitempty"`
	Commit   string `json:"commit,omitempty"`
	Upstream string `json:"upstream,omitempty"`
	// Gone means that there is nothing to compare the branch with.
	Gone   bool `json:"gone,omitempty"`
	Ahead  int  `json:"ahead,omitempty"`
	Behind int  `json:"behind,omitempty"`
}

// String is the first line of git's porcelain format.
func (b Branch) String() string {
	line := "## " + history.Printable(cmp.Or(b.Name, "HEAD (no branch)"))
	if b.Commit == "" {
		line = "## No commits yet on" + line[2:]
	}
	if b.Upstream != "" {
		line += "..." + history.Printable(b.Upstream)
	}
	switch {
	case b.Gone:
		line += " [gone]"
	case b.Ahead > 0 && b.Behind > 0:
		line += fmt.Sprintf(" [ahead %d, behind %d]", b.Ahead, b.Behind)
	case b.Ahead > 0:
		line += fmt.Sprintf(" [ahead %d]", b.Ahead)
	case b.Behind > 0:
		line += fmt.Sprintf(" [behind %d]", b.Behind)
	}
	return line
}

// StatusEntry is one changed path, named as in the workspace.
type StatusEntry struct {
	// Code is git's two letters: the index against HEAD, then the working tree against the index.
	Code string `json:"code"`
	// Path ends in "/" for an untracked folder.
	Path string `json:"path"`
	From string `json:"from,omitempty"`
}

// String is the entry's line in git's porcelain format.
func (e StatusEntry) String() string {
	quote := func(path string) string {
		if quoted := text.QuotePath(path); quoted != path || !strings.Contains(path, " ") {
			return quoted
		}
		return `"` + path + `"`
	}
	if e.From != "" {
		return e.Code + " " + quote(e.From) + " -> " + quote(e.Path)
	}
	return e.Code + " " + quote(e.Path)
}

// Status is what `git status` tells.
type Status struct {
	Branch  Branch
	Entries []StatusEntry
	// Unreadable counts what the system would not show.
	Unreadable int
	// Filtered counts the files listed as modified that a clean filter might show to be unchanged.
	Filtered int
}

// conflictCodes is indexed by unstaged.conflict.
var conflictCodes = [8]string{1: "DD", 2: "AU", 3: "UD", 4: "UA", 5: "DU", 6: "AA", 7: "UU"}

// Status compares HEAD, the index and the working tree within the scope.
func (c *Checkout) Status(ctx context.Context) (*Status, error) {
	head, err := c.Store.Head()
	if err != nil {
		return nil, err
	}
	found, err := c.scan(ctx)
	if err != nil {
		return nil, err
	}
	status := &Status{Unreadable: found.unreadable}
	status.Branch, err = c.branch(ctx, head)
	if err != nil {
		return nil, err
	}
	staged, err := c.stagedSince(ctx, head.ID)
	if err != nil {
		return nil, err
	}
	codes := map[string]StatusEntry{}
	note := func(column int, file change.Change) {
		entry := cmp.Or(codes[file.New.Path], StatusEntry{Code: "  ", Path: c.name(file.New.Path)})
		entry.Code = entry.Code[:column] + string(file.Status()) + entry.Code[column+1:]
		if file.Status() == 'R' {
			entry.From = c.name(file.Old.Path)
		}
		codes[file.New.Path] = entry
	}
	for _, file := range staged.paired {
		note(0, file)
	}
	var unstaged []*File
	for _, file := range found.unstaged {
		if file.conflict != 0 {
			codes[file.New.Path] = StatusEntry{Code: conflictCodes[file.conflict], Path: c.name(file.New.Path)}
			continue
		}
		unstaged = append(unstaged, workingFile(file))
		if file.filtered {
			status.Filtered++
		}
	}
	if c.statusFindsRenames() { // a file that is intended to be added can be one
		unstaged, err = c.pairFiles(ctx, unstaged)
		if err != nil {
			return nil, err
		}
	}
	for _, file := range unstaged {
		note(1, file.Change)
	}
	for _, entry := range codes {
		status.Entries = append(status.Entries, entry)
	}
	slices.SortFunc(status.Entries, compareStatusEntries)
	status.Entries = append(status.Entries, c.untrackedEntries(found)...)
	return status, nil
}

func compareStatusEntries(a, b StatusEntry) int { return strings.Compare(a.Path, b.Path) }

func (c *Checkout) untrackedEntries(found *scan) []StatusEntry {
	mode := cmp.Or(c.ShowUntracked, untrackedMode(c))
	if mode == "no" {
		return nil
	}
	var entries []StatusEntry
	shown := "" // the last folder, which stands for all in it
	for _, file := range found.untracked {
		if shown != "" && change.Within(shown, file.path) {
			continue
		}
		path, isFolder := file.path, file.kind == workspace.Folder
		if folder := outermostUntracked(found.index, c.Scope, path); folder != "" && mode != "all" {
			path, isFolder, shown = folder, true, folder
		}
		if !isFolder {
			entries = append(entries, StatusEntry{Code: "??", Path: c.name(path)})
		} else if found.index.Find(path) == nil { // else it is shown as the file that it replaced
			entries = append(entries, StatusEntry{Code: "??", Path: c.name(path) + "/"})
		}
	}
	slices.SortFunc(entries, compareStatusEntries)
	return entries
}

func (c *Checkout) statusFindsRenames() bool {
	config := c.Store.Config()
	return config.Bool("status.renames", config.Bool("diff.renames", true))
}

type divergenceKey struct {
	ours, theirs plumbing.Hash
	shallowEpoch uint64
}

// Branch tells where HEAD stands, without looking at any file.
func (c *Checkout) Branch(ctx context.Context) (Branch, error) {
	head, err := c.Store.Head()
	if err != nil {
		return Branch{}, err
	}
	return c.branch(ctx, head)
}

func (c *Checkout) branch(ctx context.Context, head store.Ref) (Branch, error) {
	branch := Branch{Name: strings.TrimPrefix(head.Target, "refs/heads/")}
	if !head.ID.IsZero() {
		branch.Commit = c.Store.Abbrev(head.ID)
	}
	tracked := c.Store.Upstream(branch.Name)
	if tracked == "" {
		return branch, nil
	}
	upstream, err := c.Store.Ref(tracked)
	branch.Upstream, branch.Gone = history.ShortName(tracked), err != nil || upstream.ID.IsZero() || head.ID.IsZero()
	if branch.Gone || upstream.ID == head.ID {
		return branch, nil
	}
	counts, err := c.kept.divergence.get(divergenceKey{head.ID, upstream.ID, c.Store.Epoch()}, func() (counts [2]int, err error) {
		counts[0], counts[1], err = c.History.AheadBehind(ctx, head.ID, upstream.ID)
		return counts, err
	})
	branch.Ahead, branch.Behind = counts[0], counts[1]
	return branch, err
}

type stagedKey struct {
	index   *index.Index
	commit  plumbing.Hash
	scope   string
	renames bool
}

// stagedChanges is how the index differs from a commit. Its slices are shared between calls.
type stagedChanges struct {
	// all shows a path in conflict as deleted. paired leaves those out, and has renames.
	all, paired []change.Change
}

func (c *Checkout) stagedSince(ctx context.Context, commit plumbing.Hash) (stagedChanges, error) {
	staged, err := c.index()
	if err != nil {
		return stagedChanges{}, err
	}
	key := stagedKey{staged, commit, c.Scope, c.statusFindsRenames()}
	return c.kept.staged.get(key, func() (found stagedChanges, err error) {
		found.all, err = c.indexChanges(ctx, commit)
		if err != nil {
			return found, err
		}
		found.paired = slices.DeleteFunc(slices.Clone(found.all), func(file change.Change) bool { return inConflict(staged, file.New.Path) })
		if key.renames {
			found.paired, err = change.FindRenames(ctx, found.paired, change.Stored(c.Store))
		}
		return found, err
	})
}

func (c *Checkout) indexChanges(ctx context.Context, commit plumbing.Hash) ([]change.Change, error) {
	staged, err := c.index()
	if err != nil {
		return nil, err
	}
	tree, err := c.treeOf(commit)
	if err != nil {
		return nil, err
	}
	return staged.Changes(ctx, c.Store, tree, c.Scope)
}

func inConflict(staged *index.Index, path string) bool {
	entry := staged.Find(path)
	return entry != nil && entry.Stage != 0
}
