package gitdir

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/text"
)

// CheckBelongs fails if a discovered repository would show another's history. An unpacked archive
// can bring a .git of any kind, so what that names must have this checkout on record, or lie in one
// of the folders that the operator named.
func (r *Repo) CheckBelongs(named []string) error {
	if r.belongs.Load() {
		return nil // no tool or run can write to the metadata
	}
	granted := func(dir string) bool {
		return slices.ContainsFunc(named, func(folder string) bool { return policy.Within(resolved(folder), dir) })
	}
	if !r.isOwn() && !granted(r.CommonDir) {
		return foreign("this checkout's .git leads to %s, which does not point back at it", r.CommonDir,
			"if the checkout was moved, the user can run `git worktree repair`; if it is meant,")
	}
	for _, dir := range r.objectPaths() {
		if !policy.Within(r.CommonDir, dir) && !granted(dir) {
			return foreign("this repository borrows objects from %s", dir, "if that is meant,")
		}
	}
	r.belongs.Store(true)
	return nil
}

func foreign(format, dir, condition string) error {
	return fault.New(fault.Denied, format, text.QuotePath(dir)).
		WithHint("%s the user can name that folder with --git-dir, or with git_dirs in the config", condition)
}

func (r *Repo) isOwn() bool {
	switch {
	case r.GitDir != r.CommonDir:
		// Anyone can make a folder that points back. Only the repository can keep it among its worktrees.
		return filepath.Dir(r.GitDir) == filepath.Join(r.CommonDir, "worktrees") && r.pointsBack()
	case r.GitDir == filepath.Join(r.Top, ".git"):
		return true
	}
	// A bare clone with its worktrees beside it is named by a .git file in the folder that holds them all.
	return r.pointsBack() || filepath.Dir(r.GitDir) == r.Top && r.Config().Bool("core.bare", false)
}

// objectPaths gives every place from which objects are read: the objects folder, its alternates
// (gitrepository-layout(5)), and what links in it lead to.
func (r *Repo) objectPaths() []string {
	var paths []string
	for _, dir := range r.ObjectDirs() {
		paths = append(paths, dir.path)
		for _, folder := range []string{".", "pack"} {
			entries, _ := dir.ReadDir(folder) // what cannot be listed yields no objects
			for _, entry := range entries {
				if entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
					paths = append(paths, resolved(filepath.Join(dir.path, path.Join(folder, entry.Name()))))
				}
			}
		}
	}
	return paths
}
