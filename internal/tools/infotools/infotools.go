// Package infotools holds the tools that describe the workspace and its policy: workspace_info and
// policy_explain. They change nothing and start nothing. What each other family can do here comes
// from that family's capability.Probe.
package infotools

import (
	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/registry"
	"paddock/internal/tools/capability"
)

// Tools gives the family. workspace_info lists capabilities in the order of probes.
func Tools(finder *proc.Finder, commands *policy.Commands, probes []capability.Probe) []*registry.Tool {
	return []*registry.Tool{workspaceInfoTool(finder, probes), policyExplainTool(commands)}
}
