package hardened

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/text/unicode/norm"

	"paddock/internal/vcs/change"
)

// Paths reach git on its standard input, ended by NUL, and revisions as hashes. A branch is the only
// name of a client's that stands in an argv, but for the literal paths after "--" in RefreshFiles.

// SetEntries makes the index hold the new side of each change.
func (g *Git) SetEntries(changes []change.Change) error {
	if len(changes) == 0 {
		return nil
	}
	var input strings.Builder
	for _, removals := range []bool{true, false} {
		for _, file := range changes {
			if file.New.Exists() != removals {
				fmt.Fprintf(&input, "%o %s\t%s\x00", file.New.Mode, file.New.ID, file.New.Path)
			}
		}
	}
	_, err := g.Sealed(input.String(), "update-index", "-z", "--index-info")
	return err
}

// Stage makes the index hold what the working tree does at each change's path.
func (g *Git) Stage(changes []change.Change) error {
	var input strings.Builder
	var direct []change.Change
	precompose := g.repo.Config().Bool("core.precomposeunicode", false)
	for _, file := range changes {
		switch {
		case !file.New.Exists() || file.New.Mode == filemode.Submodule:
			direct = append(direct, file) // git need not look into a submodule, which has its own config
		case precompose && !file.Old.Exists():
			input.WriteString(norm.NFC.String(file.New.Path) + "\x00")
		default:
			input.WriteString(file.New.Path + "\x00")
		}
	}
	if input.Len() > 0 {
		if _, err := g.Sealed(input.String(), "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
			return err
		}
	}
	return g.SetEntries(direct)
}

// Refresh brings the index's stat data up to date.
func (g *Git) Refresh() error {
	_, err := g.Sealed("", "update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh")
	return err
}

// RefreshFiles is Refresh for the new side of some changes, which the index must have. It looks at no other
// file, unless there are too many for a command line.
func (g *Git) RefreshFiles(changes []change.Change) error {
	const longestArgv = 8 << 10
	var paths []string
	size := 0
	for _, file := range changes {
		if file.New.Exists() && file.New.Mode != filemode.Submodule {
			paths, size = append(paths, file.New.Path), size+len(file.New.Path)+1
		}
	}
	if size > longestArgv {
		return g.Refresh()
	} else if paths == nil {
		return nil
	}
	_, err := g.Sealed("", append([]string{"add", "--refresh", "--"}, paths...)...)
	return err
}

// Move takes the index and the files from one tree to another, and keeps other uncommitted work.
func (g *Git) Move(from, to plumbing.Hash) error {
	if from == to {
		return nil
	}
	if err := g.Refresh(); err != nil {
		return err
	}
	return g.readTrees(from, to)
}

// CheckMove fails if move would lose work. It changes nothing.
func (g *Git) CheckMove(from, to plumbing.Hash) error { return g.readTrees(from, to, "--dry-run") }

// MoveInScratch writes the index that move would leave to another file, and the files that it would
// write to an empty folder. Links become plain files there, so that reading one back follows none.
func (g *Git) MoveInScratch(from, to plumbing.Hash, index string) error {
	trial := *g
	trial.top, trial.settings = g.Folder.Path(CheckoutFolder), append(slices.Clone(g.settings), "core.symlinks=false")
	return trial.readTrees(from, to, "--index-output="+g.Folder.Path(index))
}

// readTrees is the two-tree merge of git-read-tree(1).
func (g *Git) readTrees(from, to plumbing.Hash, options ...string) error {
	_, err := g.Sealed("", slices.Concat([]string{"read-tree", "-m", "-u", "--no-recurse-submodules"}, options, []string{from.String(), to.String()})...)
	return err
}

// WriteTree stores the index. A partial clone may lack the objects that it names.
func (g *Git) WriteTree() (plumbing.Hash, error) { return g.Object("", "write-tree", "--missing-ok") }

// AmendTree stores a tree with changes made to it, and leaves that in the index aside.
func (g *Git) AmendTree(tree plumbing.Hash, changes []change.Change) (plumbing.Hash, error) {
	aside := g.Aside()
	if _, err := aside.Sealed("", "read-tree", tree.String()); err != nil {
		return plumbing.ZeroHash, err
	}
	if err := aside.SetEntries(changes); err != nil {
		return plumbing.ZeroHash, err
	}
	return aside.WriteTree()
}

// CommitTree stores a commit. A zero parent is left out.
func (g *Git) CommitTree(tree plumbing.Hash, message string, parents ...plumbing.Hash) (plumbing.Hash, error) {
	args := []string{"commit-tree", "--no-gpg-sign"}
	for _, parent := range parents {
		if !parent.IsZero() {
			args = append(args, "-p", parent.String())
		}
	}
	return g.Object(message+"\n", append(args, tree.String())...)
}

// MoveRef fails unless the ref is still at from, or absent if that is zero.
func (g *Git) MoveRef(name string, from, to plumbing.Hash, reason string) error {
	return g.Refs("update-ref", "--create-reflog", "-m", reason, "--end-of-options", name, to.String(), from.String())
}

// DeleteRef fails unless the ref is still at a commit.
func (g *Git) DeleteRef(name string, at plumbing.Hash) error {
	return g.Refs("update-ref", "-d", "--end-of-options", name, at.String())
}
