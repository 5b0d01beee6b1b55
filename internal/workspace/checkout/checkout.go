// Package checkout shows the vcs engine a Git working tree by the repository's own paths, wherever
// the workspace lies in it or it in the workspace. It also checks what the git program is about to
// write.
package checkout

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/secret/mask"
	"paddock/internal/workspace"
	"paddock/internal/workspace/gitdir"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/internal/rules"
)

// Checkout is the part of one Git working tree that lies in the workspace. It is for the vcs engine
// alone: to tell whether a denied file has changed it can stat and open one, so whoever holds it
// must ask Denied, and Mask the content, before any content or hash is shown. Its paths start at the repository's top,
// which is "". Make one for each call.
type Checkout struct {
	Repo *gitdir.Repo
	// Prefix is the workspace's place in the repository if it is a sub-folder, else "".
	Prefix string

	ws      *workspace.Workspace
	view    rawfs.View
	checker *workspace.Checker
	top     string    // the repository's place in the workspace if it is nested, else ""
	outer   *Checkout // the checkout round a nested one, if any
}

// Open returns the innermost repository that holds a client's name, and the name's path in it.
// The name need not exist, and a link at its end is meant itself.
func Open(ws *workspace.Workspace, name string) (_ *Checkout, scope string, _ error) {
	view, checker := rawfs.Of(ws), ws.Checker()
	route, err := rules.LocateToRead(checker, name, false)
	if err != nil {
		return nil, "", err
	}
	target := rawfs.Rel(rawfs.PathOf(route.Target))
	repo, err := view.Repository()
	c := &Checkout{Repo: repo, ws: ws, view: view, checker: checker}
	if repo != nil && repo.Top != view.Dir {
		way, _ := filepath.Rel(repo.Top, view.Dir)
		c.Prefix = filepath.ToSlash(way)
	}
	folder := ""
	for name := range strings.SplitSeq(target, "/") {
		folder = path.Join(folder, name)
		if folder == "" {
			break
		}
		if nested, refusal := c.nestedAt(folder); refusal != nil {
			return nil, "", fault.From(refusal).About(rawfs.Quote(folder))
		} else if nested != nil {
			c = nested
		}
	}
	if c.Repo == nil {
		return nil, "", cmp.Or(err, error(fault.New(fault.Unavailable, "%s is not in a Git repository", rawfs.Quote(route.Target)).
			WithHint("if a folder below holds one, name it with path; the tools that do not need Git still work")))
	}
	return c, c.repoPath(target), nil
}

// Workspace is the view that the checkout was opened on.
func (c *Checkout) Workspace() *workspace.Workspace { return c.ws }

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
	if _, err := c.view.Disk().Lstat(rel + "/.git"); err != nil {
		return nil, nil // to git as well, a .git that cannot be seen is not there
	}
	repo, err := c.Repo.Nested(c.view.Abs(rel))
	if repo == nil {
		return nil, err
	}
	return &Checkout{Repo: repo, ws: c.ws, view: c.view, checker: c.checker, top: rel, outer: c}, nil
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
	if !inside || c.checker.Check(rel, isDir).Level == policy.Denied {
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
	stricter.checker = rules.New(c.view, func(rel string) ([]byte, string) {
		if c.top != "" && !strings.HasPrefix(rel, c.top+"/") {
			return nil, ""
		}
		return read(c.repoPath(rel)), rawfs.Quote(rel) + " in the base"
	})
	return &stricter
}

// Walk lists the working tree. An entry's path, less its first skip bytes, starts at Prefix.
// hasty is as in WalkOptions.
func (c *Checkout) Walk(ctx context.Context, hasty bool) (listing *workspace.Listing, skip int, err error) {
	listing, err = c.ws.Walk(ctx, rawfs.PathOf(c.top), workspace.WalkOptions{Versions: true, Hasty: hasty})
	return listing, len(c.top) + min(len(c.top), 1), err
}

// Open opens a regular file, denied or not, with its real bytes.
func (c *Checkout) Open(repoPath string) (*workspace.File, error) {
	return ifVisible(c, repoPath, c.view.Open)
}

// Readlink gives a link's text.
func (c *Checkout) Readlink(repoPath string) (string, error) {
	return ifVisible(c, repoPath, c.view.Readlink)
}

func ifVisible[T any](c *Checkout, repoPath string, use func(rel string) (T, error)) (result T, err error) {
	rel, inside := c.Visible(repoPath)
	if !inside {
		return result, fault.New(fault.OutsideWorkspace, "the file lies beyond the workspace")
	}
	result, err = use(rel)
	if err != nil {
		err = rawfs.Explain(rel, err)
	}
	return result, err
}

// RulesFile reads a .gitattributes or .gitignore, which may stand above the workspace. found is false if
// there is none that can be read.
func (c *Checkout) RulesFile(repoPath string) (content []byte, found bool) {
	if rel, inside := c.Visible(repoPath); inside {
		text, err := c.view.ReadRules(rel)
		return []byte(text), err == nil
	}
	folder, name := path.Split(repoPath)
	outer := rules.OuterFiles(c.view, c.Repo, name)
	at := slices.IndexFunc(outer, func(file rules.OuterFile) bool { return folder+file.Below == c.Prefix+"/" })
	if at < 0 {
		return nil, false
	}
	return []byte(outer[at].Content), outer[at].Content != ""
}

// FileStat is what Git compares with its index.
type FileStat = rawfs.FileStat

// Stats describes files without following links, fastest if they come in order.
type Stats struct {
	checkout *Checkout
	stats    *rawfs.Stats
}

// Stats starts a run of Lstat calls on one goroutine. Close it after.
func (c *Checkout) Stats() *Stats { return &Stats{c, c.view.Stats()} }

// Lstat describes one file.
func (s *Stats) Lstat(repoPath string) FileStat {
	rel, inside := s.checkout.Visible(repoPath)
	if !inside {
		return FileStat{}
	}
	return s.stats.Lstat(rel)
}

// Close releases the open folders.
func (s *Stats) Close() { s.stats.Close() }

// Mask gives a file's content, from the working tree or from history, as a client may see it, with
// its secrets. Placeholders are those of the file at shownAs, so that a rename alone changes none.
func (c *Checkout) Mask(repoPath, shownAs string, raw []byte) ([]byte, mask.Set) {
	name, _ := c.Visible(repoPath)
	if other, _ := c.Visible(shownAs); other != name && c.Masker().Covers(name) && c.Masker().Covers(other) {
		own := c.Masker().Find(name, raw)
		if _, exposed := own.Exposed(c.Masker().Find(other, raw)); !exposed {
			name = other
		}
	}
	return c.view.MaskBytes(name, raw)
}

// Masker masks what is no file, such as a commit's message.
func (c *Checkout) Masker() *mask.Masker { return c.view.Secrets.Masker }

// Lookalike gives the workspace's name for a path on disk that reads the same as a missing one, or "".
func (c *Checkout) Lookalike(repoPath string) string {
	rel, inside := c.Visible(repoPath)
	if !inside {
		return ""
	}
	return rules.Lookalike(rules.New(c.view, nil), rel)
}
