package workspace

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/workspace/internal/disk"
)

// GitWrite is what the git program is about to do to one path of a checkout.
type GitWrite struct {
	Path string
	// Tracked is what Git knows to be there, and Becomes what it leaves. A submodule is a Folder.
	Tracked, Becomes Kind
}

// CheckWrites holds git to what a transaction is held to. It refuses writes to what is never
// written or lies beyond the workspace, and those that would destroy something that Git does not track.
func (c *Checkout) CheckWrites(ctx context.Context, writes []GitWrite) error {
	if len(writes) == 0 {
		return nil
	}
	guards, err := c.ws.findGuards(ctx, c.judge)
	if err != nil {
		return err
	}
	way := clearance{ws: c.ws, top: c.top, replaced: map[string]bool{}, coming: map[string]bool{}, passable: map[string]bool{}}
	way.ignoreCase = c.Repo.Config().Bool("core.ignorecase", false)
	rels := make([]string, len(writes))
	for i, write := range writes {
		rel, inside := c.Visible(write.Path)
		if !inside {
			return fault.New(fault.OutsideWorkspace, "this would change files beyond the workspace").
				WithHint("ask the user to do it, or to start Paddock at the top of the repository")
		}
		for _, kind := range []Kind{write.Tracked, write.Becomes} {
			if verdict := guards.verdict(rel, kind); kind != Absent && verdict.Level != policy.Open {
				return Ruling{Verdict: verdict, Path: rel}.refusal()
			}
		}
		rels[i] = rel
		way.note(rel, write)
	}
	for i, write := range writes {
		if err := ctx.Err(); err != nil {
			return err
		}
		if write.Becomes != Absent {
			if err := way.check(rels[i], write.Becomes); err != nil {
				return err
			}
		}
	}
	return nil
}

// clearance finds what stands in the way of new files.
type clearance struct {
	ws         *Workspace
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

func (c *clearance) note(rel string, write GitWrite) {
	if write.Tracked != Absent {
		c.replaced[c.key(rel)] = true
	}
	for folded := policy.Fold(rel); write.Becomes != Absent && folded != "."; folded = path.Dir(folded) {
		c.coming[folded] = true
	}
}

func (c *clearance) check(rel string, becomes Kind) error {
	for folder := path.Dir(rel); !c.passable[folder]; folder = path.Dir(folder) {
		if err := c.checkFolder(folder); err != nil {
			return err
		}
		c.passable[folder] = true
		if folder == c.top {
			break
		}
	}
	switch stat := fileStat(c.ws.lstat(rel)); {
	case stat.Kind == Absent, stat.Kind == Folder && becomes == Folder:
		return nil
	default:
		return c.checkGone(rel, stat.Kind)
	}
}

// checkFolder makes sure that a folder can take new files.
func (c *clearance) checkFolder(folder string) error {
	onDisk := func(name string) Kind { return fileStat(c.ws.lstat(path.Join(folder, name))).Kind }
	has := func(name string) bool {
		return c.coming[policy.Fold(path.Join(folder, name))] || onDisk(name) != Absent
	}
	switch kind := onDisk(""); {
	case policy.IsGitDir(has):
		return fault.New(fault.Denied, "this would make git take %s for a repository's metadata", quote(folder)).
			WithHint("ask the user to do it")
	case kind != Absent && kind != Folder:
		return c.checkGone(folder, kind)
	case folder != "." && folder != c.top && onDisk(".git") != Absent:
		return fault.New(fault.Conflict, "this would write into %s, which is a repository of its own", quote(folder)).
			WithHint("ask the user to move it away")
	}
	return nil
}

// checkGone makes sure that nothing at or below a path is lost when git clears it.
func (c *clearance) checkGone(rel string, kind Kind) error {
	if kind != Folder && c.replaced[c.key(rel)] {
		return nil
	}
	if kind != Folder || c.ws.Judge().Verdict(rel, true).Level == policy.Denied {
		return fault.New(fault.Conflict, "%s is untracked or ignored, and would be overwritten", quote(rel)).
			WithHint("move or delete it first")
	}
	entries, err := c.ws.list(rel)
	if err != nil {
		return explain(rel, err)
	}
	for _, entry := range entries {
		if err := c.checkGone(path.Join(rel, entry.Name), kindOf(entry.Type)); err != nil {
			return err
		}
	}
	return nil
}

// HoldsOnly reports whether known accepts every file below a folder, denied or not.
func (c *Checkout) HoldsOnly(folder string, known func(repoPath string) bool) bool {
	entries, err := ifVisible(c, folder, c.ws.list)
	return err == nil && !slices.ContainsFunc(entries, func(entry disk.Entry) bool {
		if entry.Type.IsDir() {
			return !c.HoldsOnly(folder+"/"+entry.Name, known)
		}
		return !known(folder + "/" + entry.Name)
	})
}

// mergeState are the files of a merge in progress.
var mergeState = []string{"MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_RR", "AUTO_MERGE", "SQUASH_MSG"}

// EndMerge forgets a merge that has been committed. `git merge --quit` cannot be used for this: a
// repository's mergeOptions can turn it into --abort, which runs filters.
func (c *Checkout) EndMerge() error {
	if err := c.ws.CheckOnDisk(); err != nil {
		return err
	}
	for _, name := range mergeState {
		if err := os.Remove(filepath.Join(c.Repo.GitDir, name)); err != nil && !isMissing(err) {
			return fault.New(fault.Unavailable, "cannot remove Git's %s: %v", name, cause(err)).WithHint("the user can run `git merge --quit`")
		}
	}
	return nil
}
