package update

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/store"
)

const heads = "refs/heads/"

// branching holds the steps that make a branch or check one out.
type branching struct{ *update }

// target is the branch that a request names.
type target struct {
	ref string
	// commit is zero for a new branch in a repository that has none yet.
	commit, tree plumbing.Hash
}

func (u branching) findTarget() (target, error) {
	to := target{ref: heads + u.req.Branch, tree: store.EmptyTree}
	name := history.Printable(u.req.Branch)
	existing, err := u.Store.Ref(to.ref)
	switch {
	case err != nil:
	case u.req.Create && !existing.ID.IsZero():
		err = fault.New(fault.Conflict, "the branch %s exists already", name).WithHint("leave create out, or choose another name")
	case u.req.From != "":
		to.commit, err = u.History.Resolve(u.ctx, u.req.From)
	case u.req.Create:
		to.commit = u.Head.ID
	case existing.ID.IsZero():
		missing := fault.New(fault.NotFound, "there is no branch %s", name).WithHint("vcs_refs lists the branches; create=true makes one")
		if remote, _ := u.Store.Ref("refs/remotes/origin/" + u.req.Branch); !remote.ID.IsZero() {
			missing = missing.WithHint("create=true with from=origin/%s makes it", name)
		}
		err = missing
	default:
		to.commit, err = existing.ID, u.checkNotCheckedOut(cmp.Or(existing.Target, to.ref))
	}
	if err != nil || to.commit.IsZero() {
		return to, err
	}
	commit, err := u.Store.Commit(to.commit)
	if err == nil {
		to.tree, u.out.Commit = commit.TreeHash, u.Store.Abbrev(to.commit)
	}
	return to, err
}

// isBeingRebased finds a branch that no HEAD names, and that the end of a rebase will overwrite.
func (u branching) isBeingRebased(ref string) bool {
	common, folders := u.Store.Repo().Common(), []string{""}
	linked, _ := common.ReadDir("worktrees")
	for _, entry := range linked {
		folders = append(folders, "worktrees/"+entry.Name()+"/")
	}
	for _, folder := range folders {
		for _, state := range []string{"rebase-merge", "rebase-apply"} {
			if name, _ := common.ReadFile(folder + state + "/head-name"); strings.TrimSpace(string(name)) == ref {
				return true
			}
		}
	}
	return false
}

// checkNotCheckedOut is for a branch that this checkout is not on.
func (u branching) checkNotCheckedOut(ref string) error {
	name := history.Printable(strings.TrimPrefix(ref, heads))
	if u.isBeingRebased(ref) {
		return fault.New(fault.Conflict, "%s is being rebased in another checkout", name).
			WithHint("ask the user to finish that, or start a new branch with create=true and from")
	}
	worktrees, err := u.History.Worktrees()
	for _, worktree := range worktrees {
		if worktree.Head.Target != ref {
			continue
		}
		where := "another worktree"
		if rel, err := filepath.Rel(u.ws.Root(), worktree.Dir); rel == "." {
			where = "the workspace itself"
		} else if err == nil && filepath.IsLocal(rel) {
			where = "the worktree " + text.QuotePath(filepath.ToSlash(rel))
		}
		return fault.New(fault.Conflict, "%s is checked out in %s", name, where).
			WithHint("work there, or start a new branch at it with create=true and from")
	}
	return err
}

// withBranch makes the branch if that was asked for, and takes it away again if work fails.
func (u branching) withBranch(to target, work func() error) error {
	if !u.req.Create || to.commit.IsZero() {
		return work()
	}
	if err := u.git.MoveRef(to.ref, plumbing.ZeroHash, to.commit, "branch: Created from "+cmp.Or(u.req.From, "HEAD")); err != nil {
		return err
	}
	err := work()
	if err != nil && u.draft == nil {
		err = errors.Join(err, u.git.DeleteRef(to.ref, to.commit))
	}
	return err
}

func (u branching) planSwitch() (step, error) {
	branch := u.req.Branch
	name := history.Printable(branch)
	u.out.Branch = branch
	if u.Head.Target == heads+branch && !u.req.Create {
		u.out.Summary = "already on " + name
		return step{}, nil
	}
	if err := u.checkSettled(); err != nil {
		return step{}, err
	}
	to, err := u.findTarget()
	if err != nil {
		return step{}, err
	}
	move, err := u.checkMove(to.tree)
	if err != nil {
		return step{}, err
	}
	u.report(move.files)
	if u.req.Create {
		name = "the new branch " + name
	}
	if u.out.Commit != "" {
		name += " at " + u.out.Commit
	}
	u.out.Intent, u.out.Summary = "switch to "+name, "switched to "+name
	if u.Head.Target == "" && u.Head.ID != to.commit {
		u.note("HEAD was detached at %s", u.Store.Abbrev(u.Head.ID))
	}
	// git reads these words to find the previous branch.
	reason := "checkout: moving from " + cmp.Or(strings.TrimPrefix(u.Head.Target, heads), u.Head.ID.String()) + " to " + branch
	return step{finish: func(u *update) error {
		return branching{u}.withBranch(to, func() error {
			if err := u.git.Refs("symbolic-ref", "-m", reason, "--end-of-options", "HEAD", to.ref); err != nil {
				return err
			}
			return u.carryOut(move)
		})
	}}, nil
}
