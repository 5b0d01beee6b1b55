package rules

import (
	"cmp"
	"path"
	"strings"

	"paddock/internal/policy"
	"paddock/internal/workspace/gitdir"
	"paddock/internal/workspace/internal/rawfs"
)

// DefaultBranch is the .paddockignore files of the branch that work is merged into. They hold beside
// the checkout's, so that another branch cannot lift a rule. The zero value has none.
type DefaultBranch struct {
	branch rawfs.Branch
	// way leads from the repository's top to the root. It is empty, or ends in a slash.
	way string
}

// DefaultBranchOf finds that branch in the repository that holds the root, which may be nil.
func DefaultBranchOf(view rawfs.View, repo *gitdir.Repo) DefaultBranch {
	if repo == nil || view.Git == nil {
		return DefaultBranch{}
	}
	return DefaultBranch{view.Git.DefaultBranch(repo), wayToRoot(view, repo)}
}

// ReadAhead prepares for a walk.
func (d DefaultBranch) ReadAhead() {
	if d.branch != nil {
		d.branch.ReadAhead()
	}
}

// Apply adds the rules of one folder, and for the root those of the folders above it too.
func (d DefaultBranch) Apply(scope *policy.Scope, folder string) *policy.Scope {
	if d.branch == nil {
		return scope
	}
	for above, below := ".", d.way; folder == "." && below != ""; {
		scope = d.add(scope, above, strings.Repeat("../", strings.Count(below, "/")), below)
		next, rest, _ := strings.Cut(below, "/")
		above, below = path.Join(above, next), rest
	}
	if _, rest, inside := policy.CutWorktree(folder); inside {
		return d.add(scope, cmp.Or(rest, "."), rest, "")
	}
	if d.way == "" {
		return d.add(scope, folder, folder, "")
	}
	return d.add(scope, path.Join(d.way, folder), folder, "")
}

// add reads a folder of the repository, which decisions call shown.
func (d DefaultBranch) add(scope *policy.Scope, folder, shown, below string) *policy.Scope {
	files, err := d.branch.IgnoreFiles(policy.Fold(folder))
	if err == nil && len(files) == 0 {
		return scope
	}
	label := rawfs.Quote(path.Join(shown, policy.IgnoreFile)) + " on " + rawfs.Quote(d.branch.Name())
	if err != nil {
		return scope.Deny(label + ", which cannot be read until the user fetches or repairs that branch")
	}
	for _, content := range files {
		scope = scope.WithIgnoreFile(label, below, []byte(content))
	}
	return scope
}
