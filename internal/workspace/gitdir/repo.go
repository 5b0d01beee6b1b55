// Package gitdir finds Git repositories and owns the read-only view of their metadata, which may lie
// outside the workspace. It never writes, never starts a program and never reads a working tree.
package gitdir

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"paddock/internal/fault"
	"paddock/internal/policy"
)

// Repo is one checkout and its metadata. Its paths are absolute, with links resolved. It is safe
// for concurrent use.
type Repo struct {
	// Top is the top folder of the working tree.
	Top string
	// GitDir holds what belongs to this checkout alone, such as HEAD and the index.
	GitDir string
	// CommonDir holds what linked worktrees share. Without them it is GitDir.
	CommonDir string

	outer *Repo
	// fence, when set, is the folder that no read may leave. The operator chose the root repository,
	// but anyone who can put files in the workspace can make a nested one.
	fence string
	// belongs is set once CheckBelongs has passed.
	belongs atomic.Bool

	mu     sync.Mutex
	config *Config
	files  map[string]heldFile
}

// Discover finds the repository that holds dir, searching upward. It returns nil if there is none.
// dir is absolute, with links resolved: every call of a tool comes through here. Ask
// CheckBelongs before anything that it holds is shown.
func Discover(dir string) (*Repo, error) {
	ceilings := filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES"))
	for {
		if repo, err := repoAt(dir); repo != nil || err != nil {
			return repo, err
		}
		parent := filepath.Dir(dir)
		if parent == dir || slices.ContainsFunc(ceilings, func(c string) bool { return c != "" && resolved(c) == parent }) {
			return nil, nil
		}
		dir = parent
	}
}

func repoAt(top string) (*Repo, error) {
	marker := filepath.Join(top, ".git")
	info, err := os.Lstat(marker)
	if err == nil && info.Mode().Type() != os.ModeDir {
		marker = resolved(marker)
		info, err = os.Stat(marker)
	}
	if err != nil {
		return nil, nil // to git as well, a .git that cannot be seen is not there
	}
	repo := &Repo{Top: top, GitDir: marker}
	if !info.IsDir() {
		repo.GitDir = pointer(Dir{path: top}, ".git", "gitdir: ")
	}
	if repo.complete() {
		return repo, nil
	}
	if info.IsDir() {
		return nil, nil
	}
	return nil, fault.New(fault.Unavailable, "the .git file does not lead to a Git repository").
		WithHint("if this worktree or its repository was moved, run `git worktree repair`")
}

// Nested returns the repository whose top is exactly absDir, or nil if there is none. r is the
// repository round it, and may be nil. A .git file is followed only to a worktree or submodule that
// r, or a repository round r, has on record as being at absDir.
func (r *Repo) Nested(absDir string) (*Repo, error) {
	marker := filepath.Join(absDir, ".git")
	info, err := os.Lstat(marker)
	if err != nil {
		return nil, nil // to git as well, a .git that cannot be seen is not there
	}
	if info.IsDir() {
		repo := &Repo{Top: absDir, GitDir: marker, outer: r, fence: marker}
		if !repo.complete() {
			return nil, nil
		}
		return repo, nil
	}
	if info.Mode().IsRegular() {
		target := pointer(Dir{path: absDir, fence: absDir}, ".git", "gitdir: ")
		for owner := r; owner != nil; owner = owner.outer {
			repo := &Repo{Top: absDir, GitDir: target, outer: r, fence: owner.fence}
			if owner.keeps(target) && repo.complete() && repo.pointsBack() {
				return repo, nil
			}
		}
	}
	return nil, fault.New(fault.Denied, "a nested .git is followed only to a worktree or submodule of this repository").
		WithHint("start Paddock with that folder as its workspace")
}

func (r *Repo) keeps(gitDir string) bool {
	above := filepath.Dir(gitDir)
	return policy.Within(filepath.Join(r.CommonDir, "worktrees"), above) || policy.Within(filepath.Join(r.CommonDir, "modules"), above)
}

// pointsBack stops a planted .git file from showing a real checkout's history under another path,
// where rules tied to the real path would not hold.
func (r *Repo) pointsBack() bool {
	if r.GitDir != r.CommonDir {
		return pointer(r.Private(), "gitdir", "") == filepath.Join(r.Top, ".git")
	}
	worktree := r.Config().String("core.worktree")
	return worktree != "" && resolved(joinUnlessAbs(r.GitDir, worktree)) == r.Top
}

// complete fills in CommonDir and reports whether the folders look like a repository.
func (r *Repo) complete() bool {
	if r.GitDir == "" {
		return false
	}
	r.CommonDir = pointer(r.Private(), "commondir", "")
	if r.CommonDir == "" {
		r.CommonDir = r.GitDir
	}
	return r.Private().Exists("HEAD") && r.Common().Exists("objects") && r.Common().Exists("refs")
}

// Private is the view of GitDir.
func (r *Repo) Private() Dir { return Dir{path: r.GitDir, fence: r.fence} }

// Common is the view of CommonDir.
func (r *Repo) Common() Dir { return Dir{path: r.CommonDir, fence: r.fence} }

// ObjectDirs returns the objects folder, then its alternates and theirs.
func (r *Repo) ObjectDirs() []Dir {
	const maxDirs = 64
	dirs := []Dir{{path: resolved(filepath.Join(r.CommonDir, "objects")), fence: r.fence}}
	for i := 0; i < len(dirs); i++ {
		listed, _ := dirs[i].ReadFile("info/alternates")
		for line := range strings.Lines(string(listed)) {
			line = strings.TrimRight(line, "\r\n")
			if line == "" || line[0] == '#' {
				continue
			}
			dir := Dir{path: resolved(joinUnlessAbs(dirs[i].path, line)), fence: r.fence}
			if len(dirs) < maxDirs && !slices.Contains(dirs, dir) && dir.Exists(".") {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// pointer reads a file that holds one path after a label, relative to dir. It returns "" if it cannot.
func pointer(dir Dir, name, label string) string {
	content, _ := dir.read(name, 1<<16)
	target, labelled := strings.CutPrefix(strings.TrimRight(string(content), "\r\n"), label)
	if !labelled || target == "" {
		return ""
	}
	return resolved(joinUnlessAbs(dir.path, target))
}

func joinUnlessAbs(dir, path string) string {
	path = filepath.FromSlash(path)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
