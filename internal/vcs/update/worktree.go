package update

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/text"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/hardened"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
	"paddock/internal/workspace/checkout"
	"paddock/internal/workspace/txn"
)

// worktrees holds the steps of worktree_add and worktree_remove.
type worktrees struct{ *update }

var unsafeInName = regexp.MustCompile(`[^\p{L}\p{N}_.-]+`)

// managedFolder gives the path of the managed worktree that a client means by a name or a path.
func (u *update) managedFolder(name string) (string, error) {
	rel, err := u.ws.Clean(name)
	if err != nil {
		return "", err
	}
	rel = strings.TrimPrefix(rel, policy.WorktreesFolder+"/")
	if unsafeInName.MatchString(rel) || rel[0] == '.' || len(rel) > store.MaxBranchBytes {
		return "", fault.New(fault.InvalidArgument, "%s cannot be a managed worktree", text.QuotePath(name)).
			WithHint("give worktree a name of letters, digits, '.', '_' and '-'; its folder is in %s/", policy.WorktreesFolder)
	}
	return policy.WorktreesFolder + "/" + rel, nil
}

func (u worktrees) planWorktreeAdd() (step, error) {
	if u.Prefix != "" {
		return step{}, fault.New(fault.Unsupported, "the workspace is not the top of its repository, and a worktree would show all of that").
			WithHint("use switch, or ask the user to start Paddock at the top")
	}
	folder, err := u.managedFolder(cmp.Or(u.req.Worktree, unsafeInName.ReplaceAllString(u.req.Branch, "-")))
	if err != nil {
		return step{}, err
	}
	to, err := branching(u).findTarget()
	if err != nil {
		return step{}, err
	} else if to.commit.IsZero() {
		return step{}, fault.New(fault.Conflict, "a worktree needs a commit to check out, and there is none yet").WithHint("commit first")
	}
	if _, err := u.ws.ResolveEntry(folder); err == nil {
		return step{}, fault.New(fault.Conflict, "%s exists already", folder).WithHint("choose another name with worktree")
	}
	if err := u.Files().CheckWrites(u.ctx, []checkout.Write{{Path: folder, Becomes: workspace.Folder}}); err != nil {
		return step{}, err
	}
	files, err := change.Trees(u.ctx, u.Store, store.EmptyTree, to.tree, "")
	if err == nil {
		err = cmp.Or(u.checkNoGitDirs(files), u.checkSources(files, to.tree))
	}
	if err != nil {
		return step{}, err
	}
	u.out.Branch, u.out.Worktree = u.req.Branch, folder
	what := "the worktree " + folder + " on " + history.Printable(u.req.Branch) + " at " + u.out.Commit
	u.out.Intent, u.out.Summary = "add "+what, "added "+what
	return step{finish: func(now *update) error {
		u := worktrees{now}
		if err := checkout.MakeWorktreesFolder(u.ws); err != nil {
			return err
		}
		return branching(u).withBranch(to, func() error { return u.addWorktree(folder, to.tree) })
	}}, nil
}

// checkNoGitDirs keeps a client from committing a repository's metadata piece by piece and then
// checking it out whole. One that the main checkout has too is denied there, so it is not the client's.
func (u worktrees) checkNoGitDirs(files []change.Change) error {
	present := map[string]bool{}
	for _, file := range files {
		for name := policy.Fold(file.New.Path); name != "." && !present[name]; name = path.Dir(name) {
			present[name] = true
		}
	}
	for _, file := range files {
		folder, name := path.Split(file.New.Path)
		has := func(name string) bool { return present[policy.Fold(folder+name)] }
		if strings.EqualFold(name, "HEAD") && policy.IsGitDir(has) && !u.Files().DeniedFolder(path.Clean(folder)) {
			return fault.New(fault.Denied, "git would take %s in that commit for a repository's metadata", text.QuotePath(path.Clean(folder))).
				WithHint("ask the user to make the worktree")
		}
	}
	return nil
}

func (u worktrees) addWorktree(folder string, tree plumbing.Hash) error {
	if err := u.git.Refs("worktree", "add", "--no-checkout", "--end-of-options", u.absolute(folder), u.req.Branch); err != nil {
		return err
	}
	err := u.fillWorktree(folder, tree)
	if err != nil {
		err = errors.Join(err, u.removeWorktree(folder))
	}
	return err
}

func (u worktrees) fillWorktree(folder string, tree plumbing.Hash) error {
	defer txn.BeginUnchecked(u.ws)()
	files, err := u.Files().Nested(folder)
	if files == nil {
		return cmp.Or(err, errNoWorktree(folder))
	}
	inner, err := hardened.New(u.ctx, u.runner.Launcher, u.runner.Finder, files.Repo)
	if err != nil {
		return err
	}
	defer inner.Close()
	_, err = inner.Sealed("", "read-tree", "--reset", "-u", "--no-recurse-submodules", tree.String())
	return err
}

// removeWorktree is forced because git's own look for changes would run filters.
func (u worktrees) removeWorktree(folder string) error {
	return u.git.Refs("worktree", "remove", "--force", "--end-of-options", u.absolute(folder))
}

func (u worktrees) absolute(folder string) string {
	return filepath.Join(u.ws.Root(), filepath.FromSlash(folder))
}
