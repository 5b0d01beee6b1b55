package policy

import "strings"

// WorktreesFolder, at the root, holds the managed worktrees. Rules match from the top of each as
// they do from the root.
const WorktreesFolder = ".paddock-worktrees"

// CutWorktree splits a path in a managed worktree into that worktree's top and the rest, which is
// empty for the top itself.
func CutWorktree(rel string) (top, rest string, inside bool) {
	folder, below, _ := strings.Cut(rel, "/")
	if below == "" || len(folder) < len(WorktreesFolder) || Fold(folder) != WorktreesFolder {
		return "", "", false
	}
	name, rest, _ := strings.Cut(below, "/")
	return folder + "/" + name, rest, true
}

// InWorktree reports whether a path lies in a managed worktree.
func InWorktree(rel string) bool {
	_, _, inside := CutWorktree(rel)
	return inside
}
