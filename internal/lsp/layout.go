package lsp

import (
	"context"
	"path"
	"slices"
	"time"

	"paddock/internal/lsp/servers"
	"paddock/internal/workspace"
)

// Layout says which server and project each file belongs to, at one moment.
type Layout struct {
	pool *Pool
	// Listing has the ignored files too.
	Listing *workspace.Listing
	// Taken is just before the listing was.
	Taken time.Time
}

// Layout looks at the disk as it is now.
func (p *Pool) Layout(ctx context.Context, env Env) (Layout, error) {
	taken := time.Now()
	listing, err := env.list(ctx)
	return Layout{p, listing, taken}, err
}

// Pin has several questions share this layout. With no watcher, each new one is a stat of every file.
func (l Layout) Pin(env Env) Env {
	env.listing = l.Listing
	return env
}

// Root gives the top of a source file's project.
func (l Layout) Root(name string) string { return l.project(name).root }

func (l Layout) project(name string) project {
	return projectOf(l.Listing, l.pool.definitionFor(name), name)
}

// Running reports whether the server of a source file's project is running or on its way.
func (l Layout) Running(name string) bool {
	at := l.project(name)
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	s := l.pool.slots[at]
	return s != nil && (s.running != nil || s.starting)
}

// ChangedSince names the source files and manifests that differ from an earlier layout.
func (l Layout) ChangedSince(earlier Layout) (names []string) {
	for _, changed := range changesBetween(earlier.Listing.Entries, l.Listing.Entries, func(entry workspace.Entry) bool {
		return slices.ContainsFunc(l.pool.servers(), func(server *servers.Definition) bool {
			return server.Serves(entry.Path.String()) || server.IsManifest(entry.Path.String())
		})
	}) {
		names = append(names, changed.entry.Path.String())
	}
	return names
}

// Configures names the languages whose projects a file with this name defines, as go.mod does for Go.
func (p *Pool) Configures(name string) (languages []string) {
	name = path.Base(name)
	if extended, _ := path.Match("tsconfig*.json", name); extended { // as tsconfig.base.json is
		name = "tsconfig.json"
	}
	for _, server := range p.servers() {
		if slices.Contains(server.RootMarkers, name) || slices.Contains(server.WorkspaceMarkers, name) {
			languages = append(languages, server.Name)
		}
	}
	return languages
}
