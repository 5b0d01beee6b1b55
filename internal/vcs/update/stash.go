package update

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/hardened"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
)

// stashing holds the steps of stash and stash_pop.
type stashing struct{ *update }

// `git stash` starts other commands and looks into submodules, so a stash is put together from
// plumbing. It is the same three commits, and git can pop it.
const stashRef = "refs/stash"

func (u stashing) planStash() (step, error) {
	if err := u.checkSettled(); err != nil {
		return step{}, err
	}
	if u.Head.ID.IsZero() {
		return step{}, fault.New(fault.Conflict, "a stash needs a commit to stand on, and there is none yet").WithHint("commit first")
	}
	staged := u.pick(u.Staged)
	unstaged := slices.DeleteFunc(u.pick(u.Unstaged), func(file change.Change) bool { return file.New.Mode == filemode.Submodule })
	changes := change.Overlaid(staged, unstaged)
	if left := slices.DeleteFunc(slices.Clone(u.Untracked), func(file change.Change) bool { return !u.named(file.New.Path) || u.denied(file) }); len(left) > 0 {
		u.note("%s left in place; add what should be stashed too", text.Count(len(left), "untracked file"))
	}
	u.out.Summary = "nothing to stash"
	if len(staged)+len(unstaged) == 0 {
		return step{}, nil
	}
	if err := cmp.Or(u.checkFilters(changes, plumbing.ZeroHash), u.checkWrites(change.Reversed(changes), u.Tree)); err != nil {
		return step{}, err
	}
	flips, err := u.checkSparse()
	if err != nil {
		return step{}, err
	}
	u.report(changes)
	u.out.Intent = "stash " + text.Count(len(changes), "file")
	return step{finish: func(now *update) error {
		u := stashing{now}
		stash, tree, err := u.saveStash(staged, unstaged)
		if err != nil {
			return fault.From(err).About("nothing was stashed")
		}
		u.out.Commit = u.Store.Abbrev(stash)
		u.out.Summary = "stashed " + text.Count(len(changes), "file") + " as stash@{0}, " + u.out.Commit
		files, err := change.Trees(u.ctx, u.Store, tree, u.Tree, "")
		if err == nil {
			err = u.carryOut(transition{from: tree, to: u.Tree, files: files, flips: flips, stage: unstaged, saves: true})
		}
		return err
	}}, nil
}

func (u stashing) saveStash(staged, unstaged []change.Change) (stash, tree plumbing.Hash, err error) {
	head, err := u.History.Summarize(u.Head.ID)
	if err != nil {
		return stash, tree, err
	}
	branch := cmp.Or(strings.TrimPrefix(u.Head.Target, heads), "(no branch)")
	place := branch + ": " + head.Hash + " " + head.Subject
	message := "WIP on " + place
	if own := hardened.Tidy(u.req.Message); own != "" {
		message = "On " + branch + ": " + own
	}
	// Unless something staged is left out, the draft index is the stash's. Building another takes far longer.
	builder := u.git
	switch {
	case len(staged) < len(u.Staged) || u.isSparse():
		builder = u.git.Aside()
		tree, err = u.git.AmendTree(u.Tree, staged)
	case len(staged) > 0:
		tree, err = builder.WriteTree()
	default:
		tree = u.Tree
	}
	if err != nil {
		return stash, tree, err
	}
	index, err := u.git.CommitTree(tree, "index on "+place, u.Head.ID)
	if err == nil {
		err = builder.Stage(unstaged)
	}
	if err == nil {
		tree, err = builder.WriteTree()
	}
	if err != nil {
		return stash, tree, err
	}
	stash, err = u.git.CommitTree(tree, message, u.Head.ID, index)
	if err != nil {
		return stash, tree, err
	}
	previous, err := u.Store.Ref(stashRef)
	if err != nil {
		return stash, tree, err
	}
	return stash, tree, u.git.MoveRef(stashRef, previous.ID, stash, hardened.Subject(message))
}

func (u stashing) planStashPop() (step, error) {
	if err := u.checkSettled(); err != nil {
		return step{}, err
	}
	top, err := u.Store.Ref(stashRef)
	if err != nil {
		return step{}, err
	} else if top.ID.IsZero() {
		return step{}, fault.New(fault.NotFound, "there is no stash").WithHint("the action stash makes one")
	}
	stash, err := u.Store.Commit(top.ID)
	if err != nil {
		return step{}, err
	} else if len(stash.ParentHashes) < 2 {
		return step{}, fault.New(fault.Unsupported, "stash@{0} is not a stash").WithHint("ask the user to look at it")
	}
	tree, untracked, err := u.applyStash(stash)
	if err != nil {
		return step{}, err
	}
	move, err := u.checkMove(tree)
	if err != nil {
		return step{}, err
	}
	u.report(move.files)
	move.adjust = func(u *update) error { return stashing{u}.unstagePopped(slices.Clone(move.files), untracked) }
	u.out.Commit = u.Store.Abbrev(stash.Hash)
	name := "stash " + u.out.Commit + " (" + history.Printable(hardened.Subject(stash.Message)) + ")"
	u.out.Intent, u.out.Summary = "pop "+name, "popped "+name
	return step{finish: func(now *update) error {
		u := stashing{now}
		if err := u.dropStash(stash.Hash); err != nil {
			return err
		}
		return u.carryOut(move)
	}}, nil
}

// applyStash gives HEAD's tree with a stash merged in, and the untracked files that it brings.
func (u stashing) applyStash(stash *object.Commit) (tree plumbing.Hash, untracked []change.Change, err error) {
	base, err := u.Store.Commit(stash.ParentHashes[0])
	if err != nil {
		return tree, nil, err
	}
	changes, err := change.Trees(u.ctx, u.Store, base.TreeHash, stash.TreeHash, "")
	if err != nil {
		return tree, nil, err
	}
	// A merge follows renames, and could carry a denied file's changes to an open name.
	for _, file := range changes {
		if !change.Within(u.Prefix, file.New.Path) || u.denied(file) {
			return tree, nil, fault.New(fault.Denied, "the stash holds a file that is denied or beyond the workspace").WithHint("ask the user to pop it")
		}
	}
	tree, applies := stash.TreeHash, true
	if base.TreeHash != u.Tree {
		tree, applies, err = u.applyCleanly(u.Tree, changes)
	}
	if err == nil && !applies {
		tree, err = u.mergeStash(stash)
	}
	if err != nil || len(stash.ParentHashes) < 3 {
		return tree, nil, err
	}
	extra, err := u.Store.Commit(stash.ParentHashes[2])
	if err == nil {
		untracked, err = change.Trees(u.ctx, u.Store, store.EmptyTree, extra.TreeHash, "")
	}
	if err != nil {
		return tree, nil, err
	}
	tree, applies, err = u.applyCleanly(tree, untracked)
	if err == nil && !applies {
		err = errStashConflicts("an untracked file of the stash is tracked by now")
	}
	return tree, untracked, err
}

// applyCleanly makes changes to a tree. applies is false unless it had the old side of each, and
// nothing else was in their way.
func (u stashing) applyCleanly(tree plumbing.Hash, changes []change.Change) (_ plumbing.Hash, applies bool, _ error) {
	result, err := u.git.AmendTree(tree, changes)
	if err != nil {
		return result, false, err
	}
	made, err := change.Trees(u.ctx, u.Store, tree, result, "")
	return result, slices.Equal(made, changes), err
}

// mergeStash merges in the object store alone, so that the result can be checked before a file changes.
func (u stashing) mergeStash(stash *object.Commit) (plumbing.Hash, error) {
	// HEAD's tree is put on the stash's own base, which makes that the merge base.
	ours, err := u.git.CommitTree(u.Tree, "HEAD", stash.ParentHashes[0])
	if err != nil {
		return ours, err
	}
	output, err := u.git.Sealed("", "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours.String(), stash.Hash.String())
	fields := strings.Split(strings.TrimRight(output, "\x00"), "\x00")
	tree, merged := store.ParseID(fields[0])
	switch {
	case !merged:
		return tree, fault.New(fault.Unavailable, "the stash's files have changed since, and git could not merge them").
			WithHint("that needs git 2.38 or later, and every version of the files; the stash is kept")
	case err == nil:
		return tree, nil
	}
	var conflicts []change.Change
	for _, path := range fields[1:] {
		if change.Within(u.Prefix, path) {
			conflicts = append(conflicts, change.Change{New: change.Side{Path: path}})
		}
	}
	return tree, errStashConflicts("the stash conflicts with HEAD in " + cmp.Or(u.some(conflicts), "some files"))
}

func errStashConflicts(message string) error {
	return fault.New(fault.Conflict, "%s; nothing was changed", message).
		WithHint("pop it on the commit that it was made on, or edit by hand from vcs_diff with commit=stash@{0}")
}

// unstagePopped leaves only new files staged, as git does.
func (u stashing) unstagePopped(changes, untracked []change.Change) error {
	stats := u.Files().Stats()
	defer stats.Close()
	wasUntracked := map[string]bool{}
	for _, file := range untracked {
		wasUntracked[file.New.Path] = true
	}
	return u.resetEntries(change.Reversed(slices.DeleteFunc(changes, func(file change.Change) bool {
		// Outside a sparse checkout, the index is the only place that has the change.
		offDisk := file.New.Exists() && stats.Lstat(file.New.Path).Kind == workspace.Absent && !u.git.Folder.Has(hardened.CheckoutFolder+"/"+file.New.Path)
		return offDisk || !file.Old.Exists() && !wasUntracked[file.New.Path]
	})))
}

func (u stashing) dropStash(id plumbing.Hash) error {
	if len(u.Store.Reflog(stashRef)) <= 1 {
		return u.git.DeleteRef(stashRef, id)
	}
	if u.draft.Before.Commit(stashRef) != id.String() {
		return fault.New(fault.Stale, "another stash was made meanwhile").WithHint("call again")
	}
	return u.git.Refs("reflog", "delete", "--updateref", "--rewrite", stashRef+"@{0}")
}
