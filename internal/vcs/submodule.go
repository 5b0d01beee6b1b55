package vcs

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/vcs/change"
	"paddock/internal/workspace/gitdir"
)

// compareFolder finishes the comparison of an entry whose path is a folder on disk.
func (e *examiner) compareFolder(ctx context.Context, file *unstaged) (differs bool, err error) {
	path, wasSubmodule := file.Old.Path, file.Old.Mode == filemode.Submodule
	inner, head := e.nested(path)
	switch {
	case inner == nil && !wasSubmodule:
		file.New.Mode = 0
		return true, nil
	case inner == nil: // not cloned
		file.New.ID = file.Old.ID
		return false, nil
	}
	file.New.ID = head
	ignore := e.submoduleIgnore(path)
	if ignore == "all" || ignore == "dirty" || !wasSubmodule || e.files.DeniedFolder(path) {
		return !wasSubmodule || ignore != "all" && head != file.Old.ID, nil
	}
	var hasUntracked bool
	file.dirty, hasUntracked, err = inner.dirt(ctx)
	if err != nil && ctx.Err() == nil {
		err = fault.From(err).About("submodule " + text.QuotePath(e.name(path)))
	}
	return head != file.Old.ID || file.dirty || hasUntracked && ignore != "untracked", err
}

// nested opens the repository at a path. It returns nil unless there is one with a commit.
func (c *Checkout) nested(path string) (_ *Checkout, head plumbing.Hash) {
	files, _ := c.files.Nested(path)
	if files == nil {
		return nil, head
	}
	inner, err := c.engine.open(files, "")
	if err != nil {
		return nil, head
	}
	ref, err := inner.Store.Head()
	if err != nil || ref.ID.IsZero() {
		return nil, head
	}
	return inner, ref.ID
}

// dirt tells what kinds of uncommitted change a submodule has.
func (c *Checkout) dirt(ctx context.Context) (tracked, untracked bool, err error) {
	found, err := c.scan(ctx)
	if err != nil {
		return false, false, err
	}
	head, err := c.Store.Head()
	if err != nil {
		return false, false, err
	}
	staged, err := c.stagedSince(ctx, head.ID)
	tracked, untracked = len(staged.all) > 0, len(found.untracked) > 0 && untrackedMode(c) != "no"
	for _, file := range found.unstaged {
		// A submodule of its own that only has untracked files passes that on.
		onlyUntracked := file.New == file.Old && file.New.Mode == filemode.Submodule && !file.dirty && file.conflict == 0
		tracked, untracked = tracked || !onlyUntracked, untracked || onlyUntracked
	}
	return tracked, untracked, err
}

// submoduleIgnore is which of a submodule's changes do not count: none, untracked, dirty or all.
func (e *examiner) submoduleIgnore(path string) string {
	config := e.Store.Config()
	declared := gitdir.ParseConfig(e.gitmodules())
	for _, setting := range declared.Settings() {
		if name, isPath := strings.CutSuffix(setting.Key, ".path"); isPath && setting.Value == path {
			return cmp.Or(config.String(name+".ignore"), declared.String(name+".ignore"), config.String("diff.ignoresubmodules"))
		}
	}
	return config.String("diff.ignoresubmodules")
}

func (e *examiner) gitmodules() []byte {
	const name = ".gitmodules"
	file, err := e.files.Open(name)
	if err != nil {
		return e.working.stagedBlob(name)
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return content
}

// submoduleText is what a patch shows for a submodule.
func submoduleText(side change.Side, dirty bool) []byte {
	line := "Subproject commit " + side.ID.String()
	if dirty {
		line += "-dirty"
	}
	return []byte(line + "\n")
}
