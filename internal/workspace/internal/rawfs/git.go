package rawfs

import "paddock/internal/workspace/gitdir"

// Git is what the workspace needs from a repository's index and objects, whose formats it does not know.
type Git interface {
	// Index gives an equal value until the index changes, or nil if it cannot be read.
	Index(repo *gitdir.Repo) Index
	// DefaultBranch gives an equal value until that branch moves, or nil if there is none.
	DefaultBranch(repo *gitdir.Repo) Branch
}

// Index says what Git tracks.
type Index interface {
	// Tracks reports whether a path from the repository's top is tracked, or for a folder anything in it.
	Tracks(path string, isDir bool) bool
	// Holds reports whether a path is staged with exactly this content, which the objects have.
	Holds(path string, content []byte) bool
}

// Branch has the .paddockignore files of one commit.
type Branch interface {
	// Name is short, such as "origin/main".
	Name() string
	// IgnoreFiles gives the content of a folder's .paddockignore, under each spelling that the commit
	// has for that folder. The folder is folded, and "." is the repository's top.
	IgnoreFiles(folder string) ([]string, error)
	// ReadAhead says that most folders are about to be asked for.
	ReadAhead()
}
