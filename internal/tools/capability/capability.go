// Package capability is how a family of tools tells workspace_info what works on this machine. The
// family exports a Probe, which runs at each call, since programs and repositories come and go.
package capability

import (
	"context"

	"paddock/internal/fault"
	"paddock/internal/registry"
)

// Report says whether one thing works here, and if not, why.
type Report struct {
	Name      string `json:"name"`
	Available bool   `json:"available"`
	Detail    string `json:"detail,omitempty"`
}

// Probe finds out what works now. It gives no report for what does not apply.
type Probe func(context.Context, *registry.Call) []Report

// Of reports a capability that is available unless err says why not.
func Of(name, detail string, err error) Report {
	if err != nil {
		return Report{Name: name, Detail: fault.From(err).Message}
	}
	return Report{Name: name, Available: true, Detail: detail}
}
