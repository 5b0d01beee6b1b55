package update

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
// name of a client's that stands in an argv.

// setEntries makes the index hold the new side of each change.
func (g *git) setEntries(changes []change.Change) error {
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
	_, err := g.sealed(input.String(), "update-index", "-z", "--index-info")
	return err
}

// stage makes the index hold what the working tree does at each change's path.
func (g *git) stage(changes []change.Change) error {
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
		if _, err := g.sealed(input.String(), "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
			return err
		}
	}
	return g.setEntries(direct)
}

// refresh brings the index's stat data up to date.
func (g *git) refresh() error {
	_, err := g.sealed("", "update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh")
	return err
}

// move takes the index and the files from one tree to another, and keeps other uncommitted work.
func (g *git) move(from, to plumbing.Hash) error {
	if from == to {
		return nil
	}
	if err := g.refresh(); err != nil {
		return err
	}
	return g.readTrees(from, to)
}

// checkMove fails if move would lose work. It changes nothing.
func (g *git) checkMove(from, to plumbing.Hash) error { return g.readTrees(from, to, "--dry-run") }

// moveInScratch writes the index that move would leave to another file, and the files that it would
// write to an empty folder. Links become plain files there, so that reading one back follows none.
func (g *git) moveInScratch(from, to plumbing.Hash, index string) error {
	trial := *g
	trial.top, trial.settings = g.folder.Path(checkoutFolder), append(slices.Clone(g.settings), "core.symlinks=false")
	return trial.readTrees(from, to, "--index-output="+index)
}

// readTrees is the two-tree merge of git-read-tree(1).
func (g *git) readTrees(from, to plumbing.Hash, options ...string) error {
	_, err := g.sealed("", slices.Concat([]string{"read-tree", "-m", "-u", "--no-recurse-submodules"}, options, []string{from.String(), to.String()})...)
	return err
}

// writeTree stores the index. A partial clone may lack the objects that it names.
func (g *git) writeTree() (plumbing.Hash, error) { return g.object("", "write-tree", "--missing-ok") }

// amendTree stores a tree with changes made to it, and leaves that in the index aside.
func (g *git) amendTree(tree plumbing.Hash, changes []change.Change) (plumbing.Hash, error) {
	aside := g.aside()
	if _, err := aside.sealed("", "read-tree", tree.String()); err != nil {
		return plumbing.ZeroHash, err
	}
	if err := aside.setEntries(changes); err != nil {
		return plumbing.ZeroHash, err
	}
	return aside.writeTree()
}

func (g *git) commitTree(tree plumbing.Hash, message string, parents ...plumbing.Hash) (plumbing.Hash, error) {
	args := []string{"commit-tree", "--no-gpg-sign"}
	for _, parent := range parents {
		if !parent.IsZero() {
			args = append(args, "-p", parent.String())
		}
	}
	return g.object(message+"\n", append(args, tree.String())...)
}

// moveRef fails unless the ref is still at from, or absent if that is zero.
func (g *git) moveRef(name string, from, to plumbing.Hash, reason string) error {
	return g.refs("update-ref", "--create-reflog", "-m", reason, "--end-of-options", name, to.String(), from.String())
}

func (g *git) deleteRef(name string, at plumbing.Hash) error {
	return g.refs("update-ref", "-d", "--end-of-options", name, at.String())
}
