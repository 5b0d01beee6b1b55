package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/workspace/gitdir"
	"paddock/internal/workspace/internal/disk"
)

// Checkout is the part of one Git working tree that lies in the workspace. It is for the vcs engine
// alone: to tell whether a denied file has changed it can stat and open one, so whoever holds it
// must ask Denied before any content or hash is shown. Its paths start at the repository's top,
// which is "". Make one for each call.
type Checkout struct {
	Repo *gitdir.Repo
	// Prefix is the workspace's place in the repository if it is a sub-folder, else "".
	Prefix string

	ws    *Workspace
	judge *Judge
	top   string    // the repository's place in the workspace if it is nested, else ""
	outer *Checkout // the checkout round a nested one, if any
}

// Checkout returns the innermost repository that holds a client's name, and the name's path in it.
// The name need not exist, and a link at its end is meant itself.
func (w *Workspace) Checkout(name string) (_ *Checkout, scope string, _ error) {
	route, err := w.readable(name, false)
	if err != nil {
		return nil, "", err
	}
	target := pathOf(route.target).rel
	repo, err := w.repository()
	c := &Checkout{Repo: repo, ws: w, judge: w.Judge()}
	if repo != nil && repo.Top != w.root {
		way, _ := filepath.Rel(repo.Top, w.root)
		c.Prefix = filepath.ToSlash(way)
	}
	folder := ""
	for name := range strings.SplitSeq(target, "/") {
		folder = path.Join(folder, name)
		if folder == "" {
			break
		}
		if nested, refusal := c.nestedAt(folder); refusal != nil {
			return nil, "", fault.From(refusal).About(quote(folder))
		} else if nested != nil {
			c = nested
		}
	}
	if c.Repo == nil {
		return nil, "", cmp.Or(err, error(fault.New(fault.Unavailable, "%s is not in a Git repository", quote(route.target)).
			WithHint("if a folder below holds one, name it with path; the tools that do not need Git still work")))
	}
	return c, c.repoPath(target), nil
}

// Nested returns the repository whose top is the folder at a path, or nil.
func (c *Checkout) Nested(repoPath string) (*Checkout, error) {
	rel, inside := c.Visible(repoPath)
	if !inside || rel == "." {
		return nil, nil
	}
	return c.nestedAt(rel)
}

func (c *Checkout) nestedAt(rel string) (*Checkout, error) {
	// This also shows that no link is on the way, which gitdir would follow.
	if _, err := c.ws.disk.Lstat(rel + "/.git"); err != nil {
		return nil, nil //nolint:nilerr // to git as well, a .git that cannot be seen is not there
	}
	repo, err := c.Repo.Nested(c.ws.Abs(Path{rel: rel}))
	if repo == nil {
		return nil, err
	}
	return &Checkout{Repo: repo, ws: c.ws, judge: c.judge, top: rel, outer: c}, nil
}

func (c *Checkout) repoPath(rel string) string {
	return path.Join(c.Prefix, strings.TrimPrefix(rel[len(c.top):], "/"))
}

// Visible gives a path's name in the workspace. inside is false for one beyond the workspace, of
// which nothing may show, not even the name.
func (c *Checkout) Visible(repoPath string) (rel string, inside bool) {
	switch rest, found := strings.CutPrefix(repoPath, c.Prefix); {
	case found && rest == "":
		return cmp.Or(c.top, "."), true
	case c.top != "":
		return c.top + "/" + repoPath, true
	case c.Prefix == "":
		return repoPath, true
	case found && rest[0] == '/':
		return rest[1:], true
	}
	return "", false
}

// Denied reports whether the content and hash of a file by this name must be withheld.
func (c *Checkout) Denied(repoPath string) bool { return c.denied(repoPath, false) }

// DeniedFolder is Denied for a folder or submodule.
func (c *Checkout) DeniedFolder(repoPath string) bool { return c.denied(repoPath, true) }

func (c *Checkout) denied(repoPath string, isDir bool) bool {
	rel, inside := c.Visible(repoPath)
	if !inside || c.judge.Verdict(rel, isDir).Level == policy.Denied {
		return true
	}
	// A linked worktree shares its history with the checkout round it, and so that one's rules.
	for outer := c.outer; outer != nil && outer.Repo != nil; outer = outer.outer {
		if _, shared := outer.Visible(repoPath); shared && outer.Repo.CommonDir == c.Repo.CommonDir {
			return outer.denied(repoPath, isDir)
		}
	}
	return false
}

// Denying returns the checkout with the denials of other versions of the .paddockignore files as
// well. read gives one by its path, or nil.
func (c *Checkout) Denying(read func(repoPath string) []byte) *Checkout {
	stricter := *c
	stricter.judge = c.ws.JudgeWith(func(rel string) ([]byte, string) {
		if c.top != "" && !strings.HasPrefix(rel, c.top+"/") {
			return nil, ""
		}
		return read(c.repoPath(rel)), quote(rel) + " in the base"
	})
	return &stricter
}

// Walk lists the working tree. An entry's path, less its first skip bytes, starts at Prefix.
// hasty is as in WalkOptions.
func (c *Checkout) Walk(ctx context.Context, hasty bool) (listing *Listing, skip int, err error) {
	listing, err = c.ws.Walk(ctx, Path{rel: c.top}, WalkOptions{Versions: true, Hasty: hasty})
	return listing, len(c.top) + min(len(c.top), 1), err
}

// FileStat is what Git compares with its index. Fields that a system lacks are zero.
type FileStat struct {
	disk.Info
	// Kind is Absent also where a link stands in for a folder on the way.
	Kind Kind
	// Unreadable means that the system would not say.
	Unreadable bool
}

func fileStat(info disk.Info, err error) FileStat {
	if err != nil {
		return FileStat{Unreadable: !isMissing(err) && !errors.Is(err, disk.ErrLink)}
	}
	return FileStat{Info: info, Kind: kindOf(info.Mode)}
}

// Stats describes files without following links. It opens a folder once for each run of paths in it.
type Stats struct {
	checkout *Checkout
	cursor   *disk.Cursor
	folder   string
	dir      disk.Dir
	err      error
}

// Stats starts a run of Lstat calls on one goroutine. Close it after.
func (c *Checkout) Stats() *Stats {
	return &Stats{checkout: c, cursor: c.ws.disk.Cursor(), err: fs.ErrClosed}
}

// Lstat describes one file.
func (s *Stats) Lstat(repoPath string) FileStat {
	w := s.checkout.ws
	rel, inside := s.checkout.Visible(repoPath)
	switch {
	case !inside:
		return FileStat{}
	case w.staged != nil:
		return fileStat(w.lstat(rel))
	}
	folder, name := path.Split(rel)
	folder = cmp.Or(strings.TrimSuffix(folder, "/"), ".")
	if folder != s.folder {
		s.closeFolder()
		s.folder = folder
		s.dir, s.err = s.cursor.PeekDir(folder)
	}
	if s.err != nil {
		return fileStat(disk.Info{}, s.err)
	}
	return fileStat(s.dir.Lstat(name))
}

func (s *Stats) closeFolder() {
	if s.err == nil {
		s.dir.Close()
	}
	s.folder, s.err = "", fs.ErrClosed
}

// Close releases the open folders.
func (s *Stats) Close() {
	s.closeFolder()
	s.cursor.Close()
}

// Open opens a regular file, denied or not.
func (c *Checkout) Open(repoPath string) (*File, error) {
	return ifVisible(c, repoPath, c.ws.open)
}

// Readlink gives a link's text.
func (c *Checkout) Readlink(repoPath string) (string, error) {
	return ifVisible(c, repoPath, c.ws.readlink)
}

func ifVisible[T any](c *Checkout, repoPath string, use func(rel string) (T, error)) (result T, err error) {
	rel, inside := c.Visible(repoPath)
	if !inside {
		return result, fault.New(fault.OutsideWorkspace, "the file lies beyond the workspace")
	}
	result, err = use(rel)
	if err != nil {
		err = explain(rel, err)
	}
	return result, err
}

// AttributesFile reads a .gitattributes, which may stand above the workspace. found is false if
// there is none that can be read.
func (c *Checkout) AttributesFile(repoPath string) (content []byte, found bool) {
	if rel, inside := c.Visible(repoPath); inside {
		rules, err := c.ws.readRules(rel)
		return []byte(rules), err == nil
	}
	folder, _ := path.Split(repoPath)
	outer := c.ws.outerFiles(".gitattributes")
	at := slices.IndexFunc(outer, func(file outerFile) bool { return folder+file.below == c.Prefix+"/" })
	if at < 0 {
		return nil, false
	}
	return []byte(outer[at].content), outer[at].content != ""
}
