// Package gittools holds the vcs_ tools but vcs_review. Each opens the checkout that its path lies in,
// which applies path policy to history as well, and formats what the vcs engine reads. Only
// vcs_update starts git.
package gittools

import (
	"context"

	"paddock/internal/registry"
	"paddock/internal/tools/capability"
	"paddock/internal/vcs"
	"paddock/internal/vcs/update"
)

// Tools gives the family.
func Tools(git *vcs.Engine, updates *update.Runner) []*registry.Tool {
	return []*registry.Tool{vcsStatusTool(git), vcsDiffTool(git), vcsLogTool(git), vcsBlameTool(git), vcsRefsTool(git), vcsUpdateTool(updates)}
}

// ReadProbe reports whether the root lies in a repository that can be read.
func ReadProbe(git *vcs.Engine) capability.Probe {
	return func(_ context.Context, call *registry.Call) []capability.Report {
		checkout, err := git.Open(call.Workspace, "")
		detail := ""
		if err == nil && checkout.Store.IsShallow() {
			detail = "shallow clone"
		}
		return []capability.Report{capability.Of("git", detail, err)}
	}
}

// UpdateProbe reports whether vcs_update has a git to run.
func UpdateProbe(updates *update.Runner, trusted bool) capability.Probe {
	return func(context.Context, *registry.Call) []capability.Report {
		if !trusted {
			return nil
		}
		_, err := updates.Program()
		return []capability.Report{capability.Of("git updates", "", err)}
	}
}
