package workspace

import (
	"strings"
)

// Branch names what is checked out: a branch, "detached at" a commit, or "" if that is not known.
func (w *Workspace) Branch() string {
	repo, _ := w.view().Repository()
	if repo == nil {
		return ""
	}
	content, err := repo.Private().ReadFile("HEAD")
	head := strings.TrimSpace(string(content))
	if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok && branch != ".invalid" { // reftable's stand-in
		return branch
	}
	const shortID = 10
	if err == nil && len(head) > shortID && strings.Trim(head, "0123456789abcdef") == "" {
		return "detached at " + head[:shortID]
	}
	return ""
}
