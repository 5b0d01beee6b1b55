package lsp

import (
	"cmp"
	"context"
	"path"
	"slices"

	"go.lsp.dev/protocol"

	"paddock/internal/fault"
	"paddock/internal/lsp/servers"
	"paddock/internal/workspace"
)

// Availability says whether a language's server could run, without starting it.
type Availability struct {
	Language  string `json:"language"`
	Server    string `json:"server"`
	Available bool   `json:"available"`
	// Program is where the server was found.
	Program string `json:"program,omitempty"`
	// Missing means that it was looked for in vain.
	Missing bool `json:"missing,omitempty"`
	// Sandboxed means that it runs in the kernel sandbox.
	Sandboxed bool `json:"sandboxed,omitempty"`
	// Uses names the toolchain or environment that it gets in the language's largest project.
	Uses string `json:"uses,omitempty"`
	// Untested means that Paddock's tests do not run this server.
	Untested bool `json:"untested,omitempty"`
	// Reason and Remedy say why it cannot run, and what the operator can do.
	Reason string `json:"reason,omitempty"`
	Remedy string `json:"remedy,omitempty"`
}

// Availability describes the languages of the workspace's files, and any whose server is running. It
// starts no server.
func (p *Pool) Availability(ctx context.Context, ws *workspace.Workspace) ([]Availability, error) {
	listing, err := ws.Walk(ctx, workspace.Path{}, workspace.WalkOptions{})
	if err != nil {
		return nil, err
	}
	// Even the state of a server could spell out what it has glimpsed.
	if err := p.Shield.Review(ctx, ws); err != nil {
		return nil, err
	}
	largest := largestProjects(p, listing)
	var all []Availability
	for _, server := range p.servers() {
		root, present := largest[server]
		if !present && !p.isRunning(server) {
			continue
		}
		launch := p.launch(ws, cmp.Or(root, "."), listing.Entries)
		one := Availability{Language: server.Name, Server: server.Program(), Untested: server.NotRun}
		if plan, err := server.Plan(launch); err != nil {
			refusal := fault.From(err)
			one.Reason, one.Remedy, one.Missing = refusal.Message, refusal.Hint, !server.Off && !server.Found(launch)
		} else {
			one.Available, one.Server, one.Program, one.Sandboxed, one.Uses = true, plan.Program(), plan.Path, launch.Sandboxed, plan.Uses
		}
		all = append(all, one)
	}
	return all, nil
}

// largestProjects gives, for each language that has files, the top of the project with the most folders of them.
func largestProjects(p *Pool, listing *workspace.Listing) map[*servers.Definition]string {
	byExtension := map[string]*servers.Definition{}
	seen, folders := map[project]bool{}, map[project]int{}
	largest := map[*servers.Definition]string{}
	for _, entry := range listing.Entries {
		name := entry.Path.String()
		server, known := byExtension[path.Ext(name)]
		if !known {
			server = p.definitionFor(name)
			byExtension[path.Ext(name)] = server
		}
		folder := project{server, path.Dir(name)}
		if server == nil || entry.Kind != workspace.Regular || entry.Denied || seen[folder] {
			continue
		}
		at := projectOf(listing, server, name)
		seen[folder] = true
		folders[at]++
		if folders[at] > folders[project{server, largest[server]}] {
			largest[server] = at.root
		}
	}
	return largest
}

// Folders lists where servers are looked for.
func (p *Pool) Folders() []string { return p.finder.Folders() }

// Granted fails unless the profile lets servers run.
func (p *Pool) Granted() error {
	if p.launcher == nil {
		return fault.New(fault.Unavailable, "the read-only profile starts no language server").WithHint("the operator can pass --security-profile trusted")
	}
	return nil
}

func (p *Pool) launch(ws *workspace.Workspace, root string, entries []workspace.Entry) servers.Launch {
	return servers.Launch{Finder: p.finder, Sandboxed: p.sandboxed(), Workspace: ws, Root: root, Entries: entries}
}

// isOutdated reports whether the server must be restarted for what has changed on disk: its project
// now calls for another toolchain or environment, or it would not take the change in.
func (i *instance) isOutdated(row *servers.Definition, listing *workspace.Listing, l servers.Launch) bool {
	if listing.Version <= i.synced.Version {
		return false
	}
	changes := changesBetween(i.synced.Entries, listing.Entries, func(workspace.Entry) bool { return true })
	if slices.ContainsFunc(changes, func(c change) bool {
		name := c.entry.Path.String()
		return i.RestartsOnChange && i.Watches(name) || i.MissesRemovals && c.kind == protocol.FileChangeTypeDeleted && i.Serves(name)
	}) {
		return true
	}
	if !slices.ContainsFunc(changes, func(c change) bool {
		return c.kind != protocol.FileChangeTypeChanged || i.IsManifest(c.entry.Path.String())
	}) {
		return false
	}
	plan, err := row.Plan(l)
	return err != nil || !plan.Same(i.plan)
}
