package git

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
	"paddock/internal/vcs/history"
)

// revisionsAndPaths gives the operands that are revisions, and limits the command to the others.
// Without a "--", the paths start at the first operand that is no revision.
func (r *repository) revisionsAndPaths() ([]string, error) {
	if at := slices.Index(r.Args, "--"); at >= 0 {
		return r.Args[:at], r.limitTo(r.Args[at+1:])
	}
	for at, operand := range r.Args {
		_, err := r.History.ResolveRange(r.Ctx, strings.TrimPrefix(operand, "^"))
		if err == nil && operand != ".." {
			continue
		}
		switch _, missing := r.Stat(operand, false); {
		case missing == nil || strings.HasPrefix(operand, ":"):
		case strings.Index(operand, ":") > 0 && !filepath.IsAbs(operand):
			return nil, command.Unsupported("REV:PATH here", "use git diff A B -- PATH, or git show REV:PATH | diff -u - FILE")
		case !command.IsRefusal(missing) && !strings.ContainsAny(operand, "*?["):
			return nil, fault.From(err).About("unknown revision or path")
		}
		return r.Args[:at], r.limitTo(r.Args[at:])
	}
	return r.Args, nil
}

func (r *repository) limitToOperands() error {
	return r.limitTo(slices.DeleteFunc(slices.Clone(r.Args), func(operand string) bool { return operand == "--" }))
}

// limitTo reads pathspecs. One plain path becomes the engine's scope, which spares it the rest.
func (r *repository) limitTo(operands []string) (err error) {
	for _, operand := range operands {
		var spec pathspec
		for _, magic := range []string{":!", ":^", ":(exclude)"} {
			if rest, ok := strings.CutPrefix(operand, magic); ok {
				operand, spec.excludes = rest, true
			}
		}
		if strings.HasPrefix(operand, ":") {
			return command.Unsupported("the pathspec "+operand, "use a path, a wildcard, or :!PATH to leave one out")
		}
		spec.name, err = r.view.Clean(r.Locate(operand))
		if err != nil {
			return err
		}
		if strings.ContainsAny(operand, "*?[") {
			spec.wildcard = regex.Wildcard(r.Script, spec.name, false)
		}
		r.paths = append(r.paths, spec)
	}
	if len(r.paths) == 1 && r.paths[0].wildcard == nil && !r.paths[0].excludes {
		r.Checkout, err = r.Git.Open(r.view, r.Locate(operands[0]))
		r.paths = nil
	}
	return err
}

// rangeOf joins revisions, ranges and ^exclusions.
func (r *repository) rangeOf(revisions []string) (all history.Range, err error) {
	if len(revisions) == 0 && !r.Has("all", "branches", "tags", "remotes") {
		revisions = []string{"HEAD"}
	}
	for i, revision := range revisions {
		revision, excludes := strings.CutPrefix(revision, "^")
		switch one, err := r.History.ResolveRange(r.Ctx, revision); {
		case err != nil:
			return all, err
		case excludes:
			all.Exclude = append(all.Exclude, one.Include...)
		case i == 0:
			all = one
		default:
			all.Include, all.Exclude = append(all.Include, one.Include...), append(all.Exclude, one.Exclude...)
		}
	}
	tips, err := r.namedTips()
	all.Include = append(all.Include, tips...)
	return all, err
}

// namedTips gives the commits of --all, --branches, --tags and --remotes.
func (r *repository) namedTips() (tips []plumbing.Hash, _ error) {
	for _, flag := range r.Flags {
		folder, names := map[string]string{"all": "", "branches": "refs/heads/", "tags": "refs/tags/", "remotes": "refs/remotes/"}[flag.Name]
		if !names {
			continue
		}
		refs, err := r.refs()
		if err != nil {
			return nil, err
		}
		for _, ref := range refs {
			if strings.HasPrefix(ref.Name, folder) {
				tips = append(tips, ref.ID)
			}
		}
	}
	if !r.Has("all") {
		return tips, nil
	}
	worktrees, err := r.History.Worktrees()
	for _, worktree := range worktrees {
		if _, missing := r.Store.Node(worktree.Head.ID); missing == nil {
			tips = append(tips, worktree.Head.ID)
		}
	}
	return tips, err
}
