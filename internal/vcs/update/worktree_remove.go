package update

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/text"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/history"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

func (u worktrees) planWorktreeRemove() (step, error) {
	worktree, folder, err := u.findManaged()
	if err != nil {
		return step{}, err
	}
	loose, err := u.looseFiles(worktree, folder)
	if err != nil {
		return step{}, fault.From(err).About(folder + " is kept")
	}
	for _, name := range loose {
		u.out.Files = append(u.out.Files, File{"D", name})
	}
	u.out.Branch, u.out.Worktree = strings.TrimPrefix(worktree.Head.Target, heads), folder
	u.out.Intent = "remove the worktree " + folder
	u.out.Summary = "removed the worktree " + folder + "; the branch " + history.Printable(u.out.Branch) + " stays"
	return step{
		discard: func(tx *txn.Tx) error {
			for _, name := range loose {
				if err := tx.Replace(text.QuotePath(name), txn.Content{}); err != nil {
					return fault.From(err).About(folder + " is kept, as its ignored files cannot be journalled")
				}
			}
			return nil
		},
		finish: func(now *update) error {
			u := worktrees{now}
			if left, err := u.looseFiles(worktree, folder); err != nil {
				return fault.From(err).About(folder + " is kept")
			} else if len(left) > 0 {
				return fault.New(fault.Conflict, "%s is kept: files are being written there", folder).WithHint("call again when that has ended")
			}
			return u.removeWorktree(folder)
		},
	}, nil
}

// findManaged finds the worktree that the request names, in any of three ways.
func (u worktrees) findManaged() (worktree history.Worktree, folder string, err error) {
	names := slices.DeleteFunc(append([]string{u.req.Worktree, u.req.Branch}, u.req.Paths...), func(name string) bool { return name == "" })
	if len(names) == 0 || len(u.req.Paths) > 1 {
		return worktree, "", fault.New(fault.InvalidArgument, "worktree_remove needs one worktree").WithHint("give its name as worktree, or its branch")
	}
	var folders []string
	for _, name := range append([]string{u.req.Worktree}, u.req.Paths...) {
		if name == "" {
			continue
		}
		folder, err = u.managedFolder(name)
		if err != nil {
			return worktree, "", err
		}
		folders = append(folders, folder)
	}
	worktrees, err := u.History.Worktrees()
	for _, worktree := range worktrees {
		folder = path.Join(policy.WorktreesFolder, filepath.Base(worktree.Dir))
		if worktree.Dir == u.absolute(folder) && !slices.ContainsFunc(folders, func(named string) bool { return named != folder }) &&
			(u.req.Branch == "" || worktree.Head.Target == heads+u.req.Branch) {
			return worktree, folder, nil
		}
	}
	return worktree, "", cmp.Or(err, errNoWorktree(names[0]))
}

// looseFiles lists what a worktree holds that Git could not bring back, and fails if any of that is
// work rather than ignored files.
func (u worktrees) looseFiles(worktree history.Worktree, folder string) (loose []string, err error) {
	top, err := u.ws.ResolveEntry(folder)
	if fault.Is(err, fault.NotFound) {
		return nil, nil // only Git's record of it is left
	} else if err != nil {
		return nil, err
	}
	copied := *u.update
	inner := worktrees{&copied}
	inner.Checkout, err = u.runner.Engine.Open(u.ws, folder)
	if err != nil {
		return nil, err
	} else if inner.Scope != "" || inner.Store.Repo().CommonDir != u.Store.Repo().CommonDir {
		return nil, fault.New(fault.Conflict, "it is no longer a worktree").WithHint("ask the user to run `git worktree repair`")
	}
	inner.Pending, err = inner.Uncommitted(u.ctx)
	if err != nil {
		return nil, err
	}
	if err := inner.checkDisposable(worktree); err != nil {
		return nil, err
	}
	listing, err := u.ws.Walk(u.ctx, top, workspace.WalkOptions{IncludeIgnored: true})
	if err != nil {
		return nil, err
	} else if len(listing.Unreadable) > 0 {
		return nil, fault.New(fault.Conflict, "%s cannot be read", text.QuotePath(listing.Unreadable[0].String())).WithHint("ask the user to remove it")
	}
	for _, entry := range listing.Entries {
		name := entry.Path.String()
		tracked := inner.Index.Find(name[len(folder)+1:])
		switch {
		case entry.Kind == workspace.Folder && (entry.Repository || entry.Denied && !inner.holdsOnlyTracked(name[len(folder)+1:])):
			return nil, fault.New(fault.Conflict, "it holds %s, a repository or a denied folder", text.QuotePath(name)).WithHint("ask the user to remove it")
		case entry.Kind != workspace.Folder && (tracked == nil || tracked.AssumeUnchanged || tracked.SkipWorktree):
			loose = append(loose, name)
		}
	}
	return loose, nil
}

// holdsOnlyTracked looks into a denied folder, which no listing enters.
func (u worktrees) holdsOnlyTracked(folder string) bool {
	return u.Files().HoldsOnly(folder, func(path string) bool {
		entry := u.Index.Find(path)
		return entry != nil && !entry.AssumeUnchanged && !entry.SkipWorktree
	})
}

func (u worktrees) checkDisposable(worktree history.Worktree) error {
	work := change.Sorted(slices.Concat(u.Staged, u.Unstaged, u.Untracked))
	switch {
	case worktree.Locked:
		return fault.New(fault.Conflict, "it is locked").WithHint("the user can run `git worktree unlock`")
	case u.Head.Target == "":
		return fault.New(fault.Conflict, "its HEAD is detached, so commits could be lost").WithHint("switch to a branch there first, with create=true if need be")
	case len(work) > 0:
		work = slices.CompactFunc(work, func(a, b change.Change) bool { return a.New.Path == b.New.Path })
		return fault.New(fault.Conflict, "it has uncommitted work in %s", u.some(work)).WithHint("commit, stash, restore or delete that first")
	case u.Store.Repo().Private().Exists("modules"):
		return fault.New(fault.Conflict, "it has submodules, whose own commits would be lost").WithHint("ask the user to remove it")
	}
	return u.checkSettled()
}
