// Package tracked tells checkpoints which ignored files Git tracks, so that they are saved too. The
// workspace cannot ask: it lies below the Git engine.
package tracked

import (
	"paddock/internal/vcs"
	"paddock/internal/workspace"
	"paddock/internal/workspace/undo"
)

// Files looks in the index of the checkout that ws lies in.
func Files(git *vcs.Engine, ws *workspace.Workspace) undo.Tracked {
	checkout, err := git.Open(ws, "")
	if err != nil {
		return nil // with no repository, the ignore rules alone decide
	}
	return checkout.Unlisted
}
