package run

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/workspace"
	"paddock/internal/workspace/undo"
)

// SaveCheckpoint saves the tree before a run, under the name that it gives, which may be dropped to make
// room. It covers the managed worktrees that the run's folder or command mentions. The others are
// someone else's work.
func SaveCheckpoint(ctx context.Context, ws *workspace.Workspace, mentions string) (name string, err error) {
	mentions = filepath.ToSlash(mentions)
	worktrees := slices.DeleteFunc(ws.Worktrees(), func(top string) bool { return !strings.Contains(mentions, top) })
	saved, err := undo.Save(ctx, ws, "", worktrees...)
	if err != nil {
		return "", err
	}
	return saved.Name, nil
}
