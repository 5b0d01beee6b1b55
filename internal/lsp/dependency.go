package lsp

import (
	"go.lsp.dev/uri"

	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/wire"
	"paddock/internal/proc"
	"paddock/internal/workspace"
	"paddock/internal/workspace/deps"
)

// LoadDependency is Load for a file outside the workspace.
func (p *Pool) LoadDependency(file deps.File) (*textdoc.Source, error) {
	server, err := p.serverFor(file.Name)
	if err != nil {
		return nil, err
	}
	return textdoc.LoadExternal(file, server)
}

// projectFor gives the project whose server answers about a source. A dependency's file belongs to
// none, so it goes to the one that was asked last, whose answer led there.
func (p *Pool) projectFor(listing *workspace.Listing, source *textdoc.Source) project {
	// source.Server may be the copy that a running server has, which is no key of the pool.
	server := p.definitionFor(source.Name())
	if !source.External {
		return projectOf(listing, server, source.Path.String())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	latest := &slot{project: project{server, "."}}
	for _, s := range p.slots {
		if s.server == server && s.lastUsed.After(latest.lastUsed) {
			latest = s
		}
	}
	return latest.project
}

// sourceOrDependency is session.source for a place that may also lie in a dependency.
func sourceOrDependency(s *session, rawURI string) (*textdoc.Source, error) {
	source, refusal := s.source(rawURI)
	file := wire.Canonical(rawURI)
	if refusal == nil || file == "" {
		return source, refusal
	}
	if source := s.external[file]; source != nil {
		return source, nil
	}
	// A server may know the file through a link, such as those in the sandbox's home folder.
	name, _ := proc.Installed(file.FsPath())
	dependency, err := s.env.Dependencies.Resolve(name, refusal)
	if err == nil {
		source, err = textdoc.LoadExternal(dependency, s.Definition)
	}
	if err != nil {
		return nil, err
	}
	source.OnDisk = func() bool { return s.documents[file] == nil }
	if s.external == nil {
		s.external = map[uri.URI]*textdoc.Source{}
	}
	s.external[file] = source
	return source, nil
}
