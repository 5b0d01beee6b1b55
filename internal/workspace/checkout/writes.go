package checkout

import (
	"context"
	"path"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/workspace"
	"paddock/internal/workspace/guard"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
)

// Write is what the git program is about to do to one path of a checkout.
type Write struct {
	Path string
	// Tracked is what Git knows to be there, and Becomes what it leaves. A submodule is a Folder.
	Tracked, Becomes rawfs.Kind
}

// CheckWrites holds git to what a transaction is held to. It refuses writes to what is never
// written or lies beyond the workspace, and those that would destroy something that Git does not track.
func (c *Checkout) CheckWrites(ctx context.Context, writes []Write) error {
	if len(writes) == 0 {
		return nil
	}
	guards, err := guard.Find(ctx, c.ws, c.checker)
	if err != nil {
		return err
	}
	way := clearance{view: c.view, checker: c.checker, top: c.top, replaced: map[string]bool{}, coming: map[string]bool{}, passable: map[string]bool{}}
	way.ignoreCase = c.Repo.Config().Bool("core.ignorecase", false)
	rels := make([]string, len(writes))
	for i, write := range writes {
		rel, inside := c.Visible(write.Path)
		if !inside {
			return ErrBeyond()
		}
		for _, kind := range []rawfs.Kind{write.Tracked, write.Becomes} {
			if err := guards.Permit(rel, rel, kind); kind != rawfs.Absent && err != nil {
				return err
			}
		}
		rels[i] = rel
		way.note(rel, write)
	}
	for i, write := range writes {
		if err := ctx.Err(); err != nil {
			return err
		}
		if write.Becomes != rawfs.Absent {
			if err := way.check(rels[i], write.Becomes); err != nil {
				return err
			}
		}
	}
	return nil
}

// clearance finds what stands in the way of new files.
type clearance struct {
	view       rawfs.View
	checker    *workspace.Checker
	top        string
	ignoreCase bool
	// replaced are the tracked files that go or change, and coming the new paths with their folders.
	replaced, coming map[string]bool
	passable         map[string]bool
}

func (c *clearance) key(rel string) string {
	if c.ignoreCase {
		return policy.Fold(rel)
	}
	return rel
}

func (c *clearance) note(rel string, write Write) {
	if write.Tracked != rawfs.Absent {
		c.replaced[c.key(rel)] = true
	}
	for folded := policy.Fold(rel); write.Becomes != rawfs.Absent && folded != "."; folded = path.Dir(folded) {
		c.coming[folded] = true
	}
}

func (c *clearance) check(rel string, becomes rawfs.Kind) error {
	for folder := path.Dir(rel); !c.passable[folder]; folder = path.Dir(folder) {
		if err := c.checkFolder(folder); err != nil {
			return err
		}
		c.passable[folder] = true
		if folder == c.top {
			break
		}
	}
	switch stat := rawfs.StatOf(c.view.Lstat(rel)); {
	case stat.Kind == rawfs.Absent, stat.Kind == rawfs.Folder && becomes == rawfs.Folder:
		return nil
	default:
		return c.checkGone(rel, stat.Kind)
	}
}

// checkFolder makes sure that a folder can take new files.
func (c *clearance) checkFolder(folder string) error {
	onDisk := func(name string) rawfs.Kind { return rawfs.StatOf(c.view.Lstat(path.Join(folder, name))).Kind }
	has := func(name string) bool {
		return c.coming[policy.Fold(path.Join(folder, name))] || onDisk(name) != rawfs.Absent
	}
	switch kind := onDisk(""); {
	case policy.IsGitDir(has):
		return fault.New(fault.Denied, "this would make git take %s for a repository's metadata", rawfs.Quote(folder)).
			WithHint("ask the user to do it")
	case kind != rawfs.Absent && kind != rawfs.Folder:
		return c.checkGone(folder, kind)
	case folder != "." && folder != c.top && onDisk(".git") != rawfs.Absent:
		return fault.New(fault.Conflict, "this would write into %s, which is a repository of its own", rawfs.Quote(folder)).
			WithHint("ask the user to move it away")
	}
	return nil
}

// checkGone makes sure that nothing at or below a path is lost when git clears it.
func (c *clearance) checkGone(rel string, kind rawfs.Kind) error {
	if kind != rawfs.Folder && c.replaced[c.key(rel)] {
		return nil
	}
	if kind != rawfs.Folder || c.checker.Check(rel, true).Level == policy.Denied {
		return fault.New(fault.Conflict, "%s is untracked or ignored, and would be overwritten", rawfs.Quote(rel)).
			WithHint("move or delete it first")
	}
	entries, err := c.view.List(rel)
	if err != nil {
		return rawfs.Explain(rel, err)
	}
	for _, entry := range entries {
		if err := c.checkGone(path.Join(rel, entry.Name), rawfs.KindOf(entry.Type)); err != nil {
			return err
		}
	}
	return nil
}

// HoldsOnly reports whether known accepts every file below a folder, denied or not.
func (c *Checkout) HoldsOnly(folder string, known func(repoPath string) bool) bool {
	entries, err := ifVisible(c, folder, c.view.List)
	return err == nil && !slices.ContainsFunc(entries, func(entry disk.Entry) bool {
		if entry.Type.IsDir() {
			return !c.HoldsOnly(folder+"/"+entry.Name, known)
		}
		return !known(folder + "/" + entry.Name)
	})
}

// Permits returns a function that fails unless a transaction may write a kind of entry at a path.
func (c *Checkout) Permits(ctx context.Context) (func(repoPath string, kind rawfs.Kind) error, error) {
	guards, err := guard.Find(ctx, c.ws, c.checker)
	return func(repoPath string, kind rawfs.Kind) error {
		rel, inside := c.Visible(repoPath)
		if !inside {
			return ErrBeyond()
		}
		return guards.Permit(rel, rel, kind)
	}, err
}

// ErrBeyond is the error for a change to a part of the repository that is not in the workspace.
func ErrBeyond() error {
	return fault.New(fault.OutsideWorkspace, "this would change files beyond the workspace").
		WithHint("ask the user to do it, or to start Paddock at the top of the repository")
}

// Children gives the paths of all that a folder holds, denied or not.
func (c *Checkout) Children(folder string) (repoPaths []string, err error) {
	entries, err := ifVisible(c, folder, c.view.List)
	for _, entry := range entries {
		repoPaths = append(repoPaths, path.Join(folder, entry.Name))
	}
	return repoPaths, err
}
