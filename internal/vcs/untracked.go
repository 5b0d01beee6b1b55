package vcs

import (
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/text/unicode/norm"

	"paddock/internal/vcs/index"
	"paddock/internal/workspace"
	"paddock/internal/workspace/gitdir"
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
	isTracked := respelledTracked(c.Store.Config(), staged, suspects)
	var found []untracked
	var skipped []string // folders whose content is still to come and is not ours, the next one last
	for _, i := range others {
		listed, path := &tree.entries[i], tree.prefix+tree.name(i)
		for len(skipped) > 0 && path > skipped[len(skipped)-1] && !strings.HasPrefix(path, skipped[len(skipped)-1]) {
			skipped = skipped[:len(skipped)-1]
		}
		switch {
		case len(skipped) > 0 && strings.HasPrefix(path, skipped[len(skipped)-1]):
		case listed.Kind == workspace.Special, isTracked(path):
		case listed.Kind != workspace.Folder:
			if !inSubmodule(staged, path) {
				found = append(found, untracked{path, listed.Kind})
			}
		case len(index.Below(staged.Entries, path)) > 0:
		case listed.Denied || c.isRepository(path):
			skipped = append(skipped, path+"/")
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

// respelledTracked returns a test for a tracked file that the disk spells in another case or, on macOS,
// with its accents decomposed.
func respelledTracked(config *gitdir.Config, staged *index.Index, suspects []suspect) func(path string) bool {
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
func untrackedMode(c *Checkout) string {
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
func outermostUntracked(staged *index.Index, scope, path string) string {
	for end := max(len(scope), 1); end < len(path); end++ {
		if path[end] == '/' && len(index.Below(staged.Entries, path[:end])) == 0 {
			return path[:end]
		}
	}
	return ""
}
