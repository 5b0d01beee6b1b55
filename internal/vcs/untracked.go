package vcs

import (
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/text/unicode/norm"

	"paddock/internal/vcs/index"
	"paddock/internal/workspace"
)

// untracked is a file that the index lacks, or a folder that is not looked into: a repository of its
// own, or a denied one.
type untracked struct {
	path string
	kind workspace.Kind
}

// untracked picks, from the listed names that the index lacks, those that git calls untracked.
func (c *Checkout) untracked(staged *index.Index, tree listing, others []int, suspects []suspect) []untracked {
	if len(others) == 0 {
		return nil
	}
	respelt := c.respelt(staged, suspects)
	var found []untracked
	var closed []string // folders whose content is still to come and is not ours, the next one last
	for _, i := range others {
		listed, path := &tree.entries[i], tree.prefix+tree.name(i)
		for len(closed) > 0 && path > closed[len(closed)-1] && !strings.HasPrefix(path, closed[len(closed)-1]) {
			closed = closed[:len(closed)-1]
		}
		switch {
		case len(closed) > 0 && strings.HasPrefix(path, closed[len(closed)-1]):
		case listed.Kind == workspace.Special, respelt(path):
		case listed.Kind != workspace.Folder:
			if !inSubmodule(staged, path) {
				found = append(found, untracked{path, listed.Kind})
			}
		case len(index.Below(staged.Entries, path)) > 0:
		case listed.Denied || c.isRepository(path):
			closed = append(closed, path+"/")
			if staged.Find(path) == nil && !inSubmodule(staged, path) {
				found = append(found, untracked{path, workspace.Folder})
			}
		}
	}
	return found
}

// isRepository also holds for one whose .git is refused, as git would not look into that either.
func (c *Checkout) isRepository(path string) bool {
	nested, refusal := c.files.Nested(path)
	return nested != nil || refusal != nil
}

// inSubmodule finds files in the folder of a submodule that is not cloned.
func inSubmodule(staged *index.Index, path string) bool {
	for end := strings.LastIndexByte(path, '/'); end > 0; end = strings.LastIndexByte(path[:end], '/') {
		if entry := staged.Find(path[:end]); entry != nil {
			return entry.Mode == filemode.Submodule
		}
	}
	return false
}

// respelt returns a test for a tracked file that the disk spells in another case or, on macOS,
// with its accents decomposed.
func (c *Checkout) respelt(staged *index.Index, suspects []suspect) func(path string) bool {
	config := c.Store.Config()
	ignoreCase, precompose := config.Bool("core.ignorecase", false), config.Bool("core.precomposeunicode", false)
	fold := func(path string) string {
		if precompose {
			path = norm.NFC.String(path)
		}
		if ignoreCase {
			path = strings.ToLower(path)
		}
		return path
	}
	unlisted := map[string]bool{}
	for _, s := range suspects {
		if !s.listed && (ignoreCase || precompose) {
			unlisted[fold(staged.Entries[s.at].Path)] = true
		}
	}
	return func(path string) bool { return len(unlisted) > 0 && unlisted[fold(path)] }
}

// untrackedMode is how status shows untracked files: no, normal or all.
func (c *Checkout) untrackedMode() string {
	const key = "status.showuntrackedfiles"
	if config := c.Store.Config(); config.String(key) == "all" {
		return "all"
	} else if !config.Bool(key, true) {
		return "no"
	}
	return "normal"
}

// outermostUntracked is the highest folder above a file, within the scope, that holds nothing
// tracked. It is "" if there is none.
func (c *Checkout) outermostUntracked(staged *index.Index, path string) string {
	for end := max(len(c.Scope), 1); end < len(path); end++ {
		if path[end] == '/' && len(index.Below(staged.Entries, path[:end])) == 0 {
			return path[:end]
		}
	}
	return ""
}
