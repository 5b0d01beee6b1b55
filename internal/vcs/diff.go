package vcs

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/parallel"
	"paddock/internal/vcs/attributes"
	"paddock/internal/vcs/change"
	"paddock/internal/workspace"
)

// Comparison names the two sides of a diff.
type Comparison struct {
	// Base is the commit before. Zero stands for none, as before the first commit.
	Base plumbing.Hash
	// Head is the commit after. If it is zero, Staged means the index, and otherwise the working
	// tree is meant, with its untracked files.
	Head   plumbing.Hash
	Staged bool
	// Where the working tree is meant, TrackedOnly leaves its untracked files out, and FromIndex
	// compares it with the index in place of Base.
	TrackedOnly, FromIndex bool
	// Attributes, if set, is the commit whose .gitattributes stand in for the working tree's, and
	// Denials one whose .paddockignore files apply as well. With the base for both, a branch cannot
	// choose what its reviewer sees.
	Attributes, Denials plumbing.Hash
}

// Why a file's content is left out of a diff.
const (
	WithheldDenied     = "denied"
	WithheldConflict   = "in conflict"
	WithheldRepository = "nested repository"
	WithheldTooLarge   = "over 16 MiB"
	WithheldUnreadable = "unreadable"
)

// Diff lists the files within the scope that differ, sorted by path, with renames found. It reads
// only what it needs for that; File.Load reads the rest.
func (c *Checkout) Diff(ctx context.Context, sides Comparison) ([]*File, error) {
	list := c.workingFiles
	if !sides.Head.IsZero() {
		list = c.committedFiles
	} else if sides.Staged {
		list = c.stagedFiles
	}
	files, err := list(ctx, sides)
	if err != nil {
		return nil, err
	}
	files, err = c.pairFiles(ctx, files)
	if err != nil {
		return nil, err
	}
	access, rules := c.files, c.working.currentRules
	if !sides.Attributes.IsZero() {
		tree, err := c.treeOf(sides.Attributes)
		if err != nil {
			return nil, err
		}
		rules = sync.OnceValue(func() *attributes.Rules { return c.working.rules(c.working.committed(tree)) })
	}
	if !sides.Denials.IsZero() {
		tree, err := c.treeOf(sides.Denials)
		if err != nil {
			return nil, err
		}
		access = c.files.Denying(c.working.committed(tree))
	}
	denied := func(side change.Side) bool {
		return access.Denied(side.Path) || side.Mode == filemode.Submodule && access.DeniedFolder(side.Path)
	}
	for _, file := range files {
		file.checkout, file.rules = c, rules
		file.Path, file.OldPath = c.name(file.New.Path), c.name(file.Old.Path)
		if denied(file.New) || denied(file.Old) {
			file.Withheld, file.Similarity, file.Old.ID, file.New.ID = WithheldDenied, 0, plumbing.ZeroHash, plumbing.ZeroHash
		}
	}
	return files, ctx.Err()
}

func (c *Checkout) committedFiles(ctx context.Context, sides Comparison) ([]*File, error) {
	before, err := c.treeOf(sides.Base)
	if err != nil {
		return nil, err
	}
	after, err := c.treeOf(sides.Head)
	if err != nil {
		return nil, err
	}
	changes, err := change.Trees(ctx, c.Store, before, after, c.Scope)
	return storedFiles(changes), err
}

func (c *Checkout) stagedFiles(ctx context.Context, sides Comparison) ([]*File, error) {
	changes, err := c.indexChanges(ctx, sides.Base)
	if err != nil {
		return nil, err
	}
	staged, _ := c.index() // indexChanges has read it
	files := storedFiles(slices.DeleteFunc(changes, func(file change.Change) bool { return inConflict(staged, file.New.Path) }))
	for i, entry := range staged.Entries {
		if entry.Stage != 0 && change.Within(c.Scope, entry.Path) && (i == 0 || staged.Entries[i-1].Path != entry.Path) {
			side := change.Side{Path: entry.Path, Mode: entry.Mode}
			files = append(files, &File{Change: change.Change{Old: side, New: side}, Withheld: WithheldConflict})
		}
	}
	return sortFiles(files), nil
}

// workingFiles lays the unstaged and untracked changes over the staged ones.
func (c *Checkout) workingFiles(ctx context.Context, sides Comparison) ([]*File, error) {
	var found *scan
	var changes []change.Change
	err := parallel.Each(ctx, 2, func(i int) (err error) {
		if i == 0 {
			found, err = c.scan(ctx)
		} else {
			changes, err = c.indexChanges(ctx, sides.Base)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if sides.FromIndex {
		changes = nil
	}
	files := storedFiles(changes)
	byPath := make(map[string]*File, len(files))
	for _, file := range files {
		byPath[file.New.Path] = file
	}
	lay := func(file *File) {
		if staged := byPath[file.New.Path]; staged != nil {
			file.Old = staged.Old
			*staged = *file
		} else {
			files = append(files, file)
		}
	}
	for _, file := range found.unstaged {
		if entry := found.index.Find(file.New.Path); entry.Stage != 0 && !sides.FromIndex || entry.IntentToAdd {
			file.Old = change.Side{Path: entry.Path} // if the base has it, it is among the staged changes
		}
		lay(workingFile(file))
	}
	e, stats := c.examiner(found.index), c.files.Stats()
	defer stats.Close()
	for _, other := range found.untracked {
		if sides.TrackedOnly {
			break
		}
		file := unstaged{stat: stats.Lstat(other.path)}
		file.Old, file.New = change.Side{Path: other.path}, change.Side{Path: other.path, Mode: e.mode(0, &file.stat)}
		added := workingFile(file)
		if other.kind == workspace.Folder {
			added.Withheld = WithheldRepository
		}
		lay(added)
	}
	// A file that was touched, or changed and changed back, is no difference.
	err = parallel.Each(ctx, len(files), func(i int) error {
		if file := files[i]; file.Old.Exists() {
			c.identify(ctx, file)
		}
		return nil
	})
	return sortFiles(slices.DeleteFunc(files, func(file *File) bool { return file.Old == file.New && !file.dirty })), err
}

// identify fills in the ID of a working file.
func (c *Checkout) identify(ctx context.Context, file *File) {
	if file.isWorking() && file.New.ID.IsZero() {
		file.New.ID = c.working.id(ctx, file.New.Path, file.stat)
	}
}

// pairFiles finds the renames among files.
func (c *Checkout) pairFiles(ctx context.Context, files []*File) ([]*File, error) {
	is := func(status byte) func(*File) bool { return func(f *File) bool { return f.Status() == status } }
	if !slices.ContainsFunc(files, is('D')) || !slices.ContainsFunc(files, is('A')) {
		return files, nil
	}
	// Whoever can write a file could test guesses at a denied one by whether the two are paired.
	guessable := slices.ContainsFunc(files, func(f *File) bool { return f.Status() == 'A' && f.isWorking() })
	var apart, candidates []*File
	for _, file := range files {
		if status := file.Status(); status != 'A' && status != 'D' || file.Withheld != "" || guessable && c.Denied(file.New.Path) {
			apart = append(apart, file)
		} else {
			candidates = append(candidates, file)
		}
	}
	changes := make([]change.Change, len(candidates))
	err := parallel.Each(ctx, len(candidates), func(i int) error {
		c.identify(ctx, candidates[i])
		changes[i] = candidates[i].Change
		return nil
	})
	if err != nil {
		return nil, err
	}
	byPath := make(map[string]*File, len(candidates))
	for _, file := range candidates {
		byPath[file.New.Path] = file
	}
	changes, err = change.FindRenames(ctx, changes, func(side change.Side) ([]byte, bool) {
		content, err := c.working.content(ctx, side, byPath[side.Path].stat)
		return content, err == nil
	})
	for _, paired := range changes {
		file := byPath[paired.New.Path]
		file.Change = paired
		apart = append(apart, file)
	}
	return sortFiles(apart), err
}

func storedFiles(changes []change.Change) []*File {
	files := make([]*File, len(changes))
	for i := range changes {
		files[i] = &File{Change: changes[i]}
	}
	return files
}

func workingFile(file unstaged) *File {
	if !file.New.Exists() {
		return &File{Change: file.Change}
	}
	return &File{Change: file.Change, stat: file.stat, dirty: file.dirty}
}

func sortFiles(files []*File) []*File {
	slices.SortFunc(files, func(a, b *File) int { return strings.Compare(a.New.Path, b.New.Path) })
	return files
}
