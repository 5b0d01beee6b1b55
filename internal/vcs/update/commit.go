package update

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/hardened"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/index"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
)

// committing holds the steps of the commit action.
type committing struct{ *update }

func (u *update) planAdd() (step, error) {
	changes, err := u.stageable()
	if err != nil {
		return step{}, err
	}
	u.report(changes)
	u.out.Summary = "nothing to stage"
	if len(changes) == 0 {
		return step{}, nil
	}
	u.out.Intent, u.out.Summary = "stage "+text.Count(len(changes), "file"), "staged "+text.Count(len(changes), "file")
	return step{finish: func(u *update) error { return u.landAfter(u.git.Stage(changes)) }}, nil
}

// stageable gives the working tree's changes under the request's paths.
func (u *update) stageable() ([]change.Change, error) {
	stats := u.Files().Stats()
	defer stats.Close()
	for _, scope := range u.scopes {
		holds := func(file change.Change) bool { return change.Within(scope, file.New.Path) }
		stat := stats.Lstat(scope)
		if stat.Kind == workspace.Absent || u.Index.Find(scope) != nil || slices.ContainsFunc(u.Untracked, holds) {
			continue
		}
		if stat.Kind != workspace.Folder {
			return nil, fault.New(fault.InvalidArgument, "%s is ignored by Git", u.quoted(scope)).WithHint("leave it out, or change .gitignore")
		} else if scope != u.Prefix && len(index.Below(u.Index.Entries, scope)) == 0 {
			u.note("%s is empty or ignored by Git", u.quoted(scope))
		}
	}
	if u.Unreadable > 0 {
		u.note("%s could not be read", text.Count(u.Unreadable, "path"))
	}
	changes := u.pick(u.Unstaged, u.Untracked)
	return changes, u.checkFilters(changes, plumbing.ZeroHash)
}

func (u committing) planCommit() (step, error) {
	merging := u.inProgress() == "merge" && len(u.req.Paths) == 0
	err := u.checkSettled()
	if merging {
		err = u.checkResolved(func(string) bool { return true })
	}
	if err != nil {
		return step{}, err
	}
	if !u.git.HasIdentity {
		return step{}, fault.New(fault.Unavailable, "Git has no name and e-mail to commit under").
			WithHint("ask the user to set user.name and user.email with `git config --global`")
	}
	parents, staged := []plumbing.Hash{u.Head.ID}, u.Staged
	var unstaged []change.Change
	switch {
	case len(u.req.Paths) > 0:
		staged = u.pick(u.Staged)
		unstaged, err = u.stageable()
	case merging:
		parents, err = u.mergeParents()
	}
	if err == nil && len(u.req.Paths) == 0 {
		err = u.checkCommittable(parents[1:])
	}
	if err != nil {
		return step{}, err
	}
	changes := change.Overlaid(staged, unstaged)
	if len(changes) == 0 && !merging {
		return step{}, errNothingToCommit()
	}
	u.report(changes)
	message := hardened.Tidy(u.req.Message)
	u.out.Intent = "commit on " + u.branchName() + ": " + history.Printable(hardened.Subject(message))
	return step{finish: func(now *update) error {
		u := committing{now}
		tree, err := u.treeToCommit(unstaged)
		if err != nil {
			return err
		} else if tree == u.Tree && !merging {
			return errNothingToCommit()
		}
		// A squashed merge has no MERGE_HEAD, but leaves its message.
		return u.landAfter(cmp.Or(u.publish(tree, message, parents), u.draft.EndMerge()))
	}}, nil
}

func errNothingToCommit() error {
	return fault.New(fault.Conflict, "there is nothing to commit").WithHint("add files first, or name changed ones with paths")
}

func (u committing) mergeParents() ([]plumbing.Hash, error) {
	listed, err := u.Store.Repo().Private().ReadFile("MERGE_HEAD")
	parents := []plumbing.Hash{u.Head.ID}
	for field := range strings.FieldsSeq(string(listed)) {
		if id, ok := store.ParseID(field); ok {
			parents = append(parents, id)
		}
	}
	if err != nil || len(parents) == 1 {
		return nil, fault.New(fault.Unavailable, "Git's MERGE_HEAD names no commit").WithHint("ask the user to abort the merge")
	}
	return parents, nil
}

// checkCommittable refuses what someone else staged and the client could not have. A secret stays
// out of history unless a merged commit has it already.
func (u committing) checkCommittable(merged []plumbing.Hash) error {
	const hint = "name what to commit with paths, or ask the user to commit"
	for _, file := range u.Staged {
		known := func(id plumbing.Hash) bool {
			commit, err := u.Store.Commit(id)
			if err != nil {
				return false
			}
			entry, _ := u.Store.Lookup(commit.TreeHash, file.New.Path)
			return entry.ID == file.New.ID
		}
		switch {
		case !change.Within(u.Prefix, file.New.Path):
			return fault.New(fault.OutsideWorkspace, "files beyond the workspace are staged").WithHint(hint)
		case file.New.Exists() && u.denied(file) && !slices.ContainsFunc(merged, known):
			return fault.New(fault.Denied, "%s is staged, and it is denied", u.quoted(file.New.Path)).WithHint(hint)
		}
	}
	return nil
}

// treeToCommit stages the request's paths and, if it has any, leaves other staged work out.
func (u committing) treeToCommit(unstaged []change.Change) (plumbing.Hash, error) {
	if err := u.git.Stage(unstaged); err != nil {
		return plumbing.ZeroHash, err
	}
	leftOut := func(file change.Change) bool { return !u.named(file.New.Path) || u.denied(file) }
	if len(u.req.Paths) == 0 || !slices.ContainsFunc(u.Staged, leftOut) {
		return u.git.WriteTree()
	}
	now, err := u.draft.ReadIndex(hardened.DraftIndex)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	staged, err := now.Changes(context.WithoutCancel(u.ctx), u.Store, u.Tree, "")
	if err != nil {
		return plumbing.ZeroHash, err
	}
	return u.git.AmendTree(u.Tree, slices.DeleteFunc(staged, leftOut))
}

func (u committing) publish(tree plumbing.Hash, message string, parents []plumbing.Hash) error {
	commit, err := u.git.CommitTree(tree, message, parents...)
	if err != nil {
		return err
	}
	if err := u.git.MoveRef("HEAD", u.Head.ID, commit, "commit: "+hardened.Subject(message)); err != nil {
		return err
	}
	u.out.Commit, u.out.Branch = u.Store.Abbrev(commit), strings.TrimPrefix(u.Head.Target, heads)
	u.out.Summary = "committed " + u.out.Commit + " on " + u.branchName()
	if u.hasHooks() {
		u.note("the repository's hooks were not run")
	}
	if u.Store.Config().Bool("commit.gpgsign", false) {
		u.note("the commit is not signed")
	}
	return nil
}

func (u committing) hasHooks() bool {
	repo := u.Store.Repo()
	return repo.HooksPath() != "" || repo.Common().Exists("hooks/pre-commit") || repo.Common().Exists("hooks/commit-msg")
}

func (u *update) branchName() string {
	return history.Printable(cmp.Or(strings.TrimPrefix(u.Head.Target, heads), "a detached HEAD"))
}
