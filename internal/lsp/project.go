package lsp

import (
	"cmp"
	"path"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/policy"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// project is what one server looks after. root is relative to the workspace.
type project struct {
	server *servers.Definition
	root   string
}

// Load reads a file for its language server. It fails with unavailable if none could run.
func (p *Pool) Load(ws *workspace.Workspace, file workspace.Path) (*textdoc.Source, error) {
	server, err := p.serverFor(file.String())
	if err == nil && !p.isRunning(server) {
		_, err = server.Plan(p.launch(ws, path.Dir(file.String()), nil))
	}
	if err != nil {
		return nil, err
	}
	return textdoc.Load(ws, file, server)
}

// Language names the server, installed or not, that reads files with this name. It is empty for none.
func (p *Pool) Language(name string) string {
	if server := p.definitionFor(name); server != nil {
		return server.Name
	}
	return ""
}

func (p *Pool) definitionFor(name string) *servers.Definition {
	for _, server := range p.servers() {
		if server.Serves(name) {
			return server
		}
	}
	return nil
}

func (p *Pool) serverFor(name string) (*servers.Definition, error) {
	if err := p.Granted(); err != nil {
		return nil, err
	}
	server := p.definitionFor(name)
	if server == nil {
		return nil, noServerFor(name)
	}
	return server, nil
}

func noServerFor(name string) error {
	return fault.New(fault.Unavailable, "no language server is set up for %s", text.QuotePath(name)).
		WithHint("the operator can add one as [lsp.NAME] in the config")
}

func (p *Pool) isRunning(server *servers.Definition) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.slots {
		if s.server == server && s.running != nil {
			return true
		}
	}
	return false
}

// CheckoutOf gives the top of the managed worktree that holds a path, or else ".". A worktree is a
// second copy of the code, so no project reaches into it or out of it.
func CheckoutOf(name string) string {
	top, _, _ := policy.CutWorktree(name)
	return cmp.Or(top, ".")
}

// projectOf finds the project that holds a file. With no marker above it, that is the whole checkout.
func projectOf(listing *workspace.Listing, server *servers.Definition, file string) project {
	holds := func(folder string, markers []string) bool {
		return slices.ContainsFunc(markers, func(marker string) bool {
			_, found := listing.Find(path.Join(folder, marker))
			return found
		})
	}
	nearest, outermost, top := "", "", CheckoutOf(path.Dir(file))
	for folder := file; folder != top && folder != path.Dir(folder); {
		folder = path.Dir(folder)
		if nearest == "" && holds(folder, server.RootMarkers) {
			nearest = folder
		}
		if holds(folder, server.WorkspaceMarkers) {
			outermost = folder
		}
	}
	return project{server, cmp.Or(outermost, nearest, top)}
}
