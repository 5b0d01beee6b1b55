package rules

import (
	"path"
	"path/filepath"
	"strings"

	"paddock/internal/policy"
	"paddock/internal/workspace/gitdir"
	"paddock/internal/workspace/internal/rawfs"
)

// FolderPolicy is what a folder's own content adds to the rules.
type FolderPolicy struct {
	isGitDir bool
	// isOwnGitDir means that it is the metadata of the workspace's own repository, and no fixture.
	isOwnGitDir bool
	// mirrored is, in a managed worktree, the .paddockignore of the same folder in the main checkout.
	// An older branch would otherwise bring out what the user has denied since.
	own, mirrored denials
}

// denials is one .paddockignore.
type denials struct {
	unreadable bool // it is there but cannot be read
	content    string
}

// ReadFolderPolicy reads what a folder adds to the rules.
func ReadFolderPolicy(view rawfs.View, folder string) FolderPolicy {
	found := FolderPolicy{isGitDir: view.IsGitDir(folder), own: readDenials(view, folder)}
	if found.isGitDir {
		repo := view.RulesRepository()
		found.isOwnGitDir = repo != nil && policy.Within(policy.Fold(repo.CommonDir), policy.Fold(view.Abs(folder)))
	}
	if _, rest, inside := policy.CutWorktree(folder); inside {
		found.mirrored = readDenials(view, rest)
	}
	return found
}

func readDenials(view rawfs.View, folder string) denials {
	name := path.Join(folder, policy.IgnoreFile)
	content, err := view.ReadRules(name)
	if err != nil && !rawfs.IsMissing(err) {
		_, missing := view.Lstat(name)
		return denials{unreadable: missing == nil}
	}
	return denials{content: content}
}

// Apply adds the folder's rules to those that it inherits.
func (p FolderPolicy) Apply(scope *policy.Scope, folder string) *policy.Scope {
	if p.isGitDir {
		scope = scope.AsGitDir(!p.isOwnGitDir)
	}
	_, mirror, _ := policy.CutWorktree(folder)
	return p.mirrored.apply(p.own.apply(scope, folder), mirror)
}

func (d denials) apply(scope *policy.Scope, folder string) *policy.Scope {
	if d == (denials{}) {
		return scope
	}
	label := rawfs.Quote(path.Join(folder, policy.IgnoreFile))
	if d.unreadable {
		return scope.Deny(label + unreadableRules)
	}
	return scope.WithIgnoreFile(label, "", []byte(d.content))
}

const unreadableRules = ", which must be a readable, regular file of at most 1 MiB"

// OuterFile is an ignore file between the top of the repository and the root.
type OuterFile struct {
	// Below is the way from its folder down to the root, ending in a slash.
	Below      string
	Content    string
	unreadable bool
}

// OuterFiles reads the files by this name in the folders above the root, outermost first. There
// are none unless the root is a sub-folder of a repository.
func OuterFiles(view rawfs.View, repo *gitdir.Repo, name string) []OuterFile {
	way := wayToRoot(view, repo)
	if way == "" {
		return nil
	}
	top, err := rawfs.OpenRoot(repo.Top)
	if err != nil {
		return nil
	}
	defer top.Close()
	outer := rawfs.View{Root: top}
	var files []OuterFile
	for folder, below := ".", way; below != ""; {
		content, err := outer.ReadRules(path.Join(folder, name))
		files = append(files, OuterFile{Below: below, Content: content, unreadable: err != nil && !rawfs.IsMissing(err)})
		next, rest, _ := strings.Cut(below, "/")
		folder, below = path.Join(folder, next), rest
	}
	return files
}

// wayToRoot leads from a repository's top down to the root. It is empty, or ends in a slash.
func wayToRoot(view rawfs.View, repo *gitdir.Repo) string {
	if repo == nil || repo.Top == view.Dir {
		return ""
	}
	way, err := filepath.Rel(repo.Top, view.Dir)
	if err != nil || !filepath.IsLocal(way) {
		return ""
	}
	return filepath.ToSlash(way) + "/"
}

// RootScope gives the rules that the root inherits.
func RootScope(view rawfs.View, outer []OuterFile) *policy.Scope {
	scope := view.Policy
	for _, file := range outer {
		label := strings.Repeat("../", strings.Count(file.Below, "/")) + policy.IgnoreFile
		if file.unreadable {
			scope = scope.Deny(label + unreadableRules)
		} else if file.Content != "" {
			scope = scope.WithIgnoreFile(label, file.Below, []byte(file.Content))
		}
	}
	return scope
}
