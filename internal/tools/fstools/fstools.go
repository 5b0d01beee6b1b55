// Package fstools holds the fs_ tools, which read, list and change files and undo changes. A reading
// tool streams a file through the call's workspace and hashes the bytes that it shows. A writing tool
// stages its change in a transaction, and leaves the commit and the reply to package receipt.
package fstools

import (
	"context"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/search"
	"paddock/internal/tools/capability"
	"paddock/internal/tools/fstools/imports"
	"paddock/internal/vcs"
	"paddock/internal/vcs/update"
	"paddock/internal/workspace/deps"
	"paddock/internal/workspace/txn"
)

// Tools gives the family. index and git serve fs_read's look-ups by name and its revisions.
func Tools(index *search.Engine, git *vcs.Engine, updates *update.Runner, dependencies *deps.Reader, updater imports.Updater) []*registry.Tool {
	return []*registry.Tool{
		fsReadTool(origins{index, git, dependencies}), fsStatTool(), fsListTool(), fsWriteTool(), fsPatchTool(), fsMoveTool(updater), fsDeleteTool(), fsHistoryTool(updates),
	}
}

// UndoProbe reports whether the journal opens, without which no change can be made.
func UndoProbe(trusted bool) capability.Probe {
	return func(ctx context.Context, call *registry.Call) []capability.Report {
		if !trusted {
			return nil
		}
		if _, err := txn.Journal(ctx, call.Workspace); err != nil {
			return []capability.Report{{Name: "undo", Detail: fault.From(err).Message + "; no change can be made"}}
		}
		return []capability.Report{{Name: "undo", Available: true}}
	}
}
