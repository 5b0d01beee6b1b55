package guard

import (
	"context"
	"path"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/rawfs"
)

func (g *Set) worktreeFollower(ctx context.Context, onDisk *workspace.Workspace) func(top string) error {
	followed := map[string]bool{}
	return func(top string) error {
		if info, err := g.disk.Lstat(top); followed[top] || rawfs.IsMissing(err) || err == nil && !info.Mode.IsDir() {
			return nil
		}
		listing, err := onDisk.Walk(ctx, rawfs.PathOf(top), workspace.WalkOptions{})
		if err != nil {
			return err
		}
		for _, rel := range listing.Guarded {
			g.follow(rel, "", 0)
		}
		followed[top] = true
		return nil
	}
}

// PinWorktrees adds to Pinned what is guarded in the managed worktrees, which Check works out only
// when asked. The set then follows no more links, or one that a run makes would get its target quarantined.
func (g *Set) PinWorktrees() error {
	worktrees, _ := g.disk.List(policy.WorktreesFolder)
	fromTop := slices.Clone(g.Pinned)
	for _, worktree := range worktrees {
		if rawfs.KindOf(worktree.Type) != rawfs.Folder {
			continue
		}
		top := path.Join(policy.WorktreesFolder, worktree.Name)
		if err := g.enterWorktree(top); err != nil && !fault.Is(err, fault.Denied) {
			return err
		}
		for _, rel := range fromTop {
			g.Pinned = append(g.Pinned, path.Join(top, rel))
		}
	}
	g.enterWorktree = func(string) error { return nil }
	return nil
}
