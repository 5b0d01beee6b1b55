package lsp

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"time"

	"paddock/internal/fault"
	"paddock/internal/lsp/servers"
	"paddock/internal/policy"
	"paddock/internal/workspace"
)

// Go runs work that no call waits for to its end, with a context that ends after the limit or when
// the pool closes. Close waits for it.
func (p *Pool) Go(limit time.Duration, work func(context.Context)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return
	}
	p.background.Go(func() {
		ctx, cancel := context.WithTimeout(p.life, limit)
		defer cancel()
		defer fault.Recover(new(error)) // there is no reply to report it in
		work(ctx)
	})
}

// warmUp is one try at starting a language's server unasked.
type warmUp struct {
	begun time.Time
	ended chan struct{}
}

// Warm starts the server of a file's project in the background, unless its language has one or has
// lately had its try. It returns at once, and a failure is left for the first question to meet.
func (p *Pool) Warm(env Env, name string) {
	server := p.definitionFor(name)
	isDependency := !filepath.IsLocal(name)
	if server == nil || isDependency || p.Granted() != nil || p.isRunning(server) {
		return
	}
	try := warmUp{time.Now(), make(chan struct{})}
	p.mu.Lock()
	due := time.Since(p.warmUps[server].begun) > p.limits.idle && p.life.Err() == nil
	if due {
		p.warmUps[server] = try
	}
	p.mu.Unlock()
	if !due {
		return
	}
	env.Unasked = true
	p.Go(2*time.Minute, func(ctx context.Context) {
		defer close(try.ended)
		if stray := warm(ctx, p, env, server, name); stray {
			p.mu.Lock()
			defer p.mu.Unlock()
			delete(p.warmUps, server)
		}
	})
}

// warm does nothing for a stray file, which says nothing of the project that the client works on: an
// ignored one, such as an installed package's, one with no build for a server that follows the build,
// or one of the first few in a project so large that its server takes minutes and gigabytes.
func warm(ctx context.Context, p *Pool, env Env, server *servers.Definition, name string) (stray bool) {
	launch := servers.Launch{Finder: p.finder, Workspace: env.Workspace, Root: path.Dir(name)}
	if server.Off || !server.Found(launch) {
		return false
	}
	layout, err := p.Layout(ctx, env)
	if err != nil {
		return false
	}
	entry, listed := layout.Listing.Find(name)
	at := layout.project(name)
	if !listed || entry.Ignored || isGlance(p, layout, at, name) {
		return true
	}
	plan, err := server.Plan(p.launch(env.Workspace, at.root, layout.Listing.Entries))
	if err != nil {
		return false
	}
	marked := slices.ContainsFunc(slices.Concat(server.RootMarkers, server.WorkspaceMarkers), func(marker string) bool {
		_, found := layout.Listing.Find(path.Join(at.root, marker))
		return found
	})
	if plan.Risk != "" && !marked {
		return true
	}
	_, _ = p.with(ctx, env, layout.Listing, at, func(s *session) error {
		// Some servers load a project only once a file of it is open.
		if err := s.openAll(ctx, []workspace.Path{entry.Path}); err != nil {
			return err
		}
		if env.Workspace.Masker() != nil {
			if err := s.guard().findSecrets(ctx); err != nil {
				return err
			}
		}
		// tsserver and pyright check nothing until asked, and their first check is the slow one.
		if source, _ := s.sourceAt(entry.Path); source != nil && (s.TSServer || s.Scanned != nil) {
			_, err := s.diagnosticsOf(ctx, source)
			return err
		}
		return nil
	})
	return false
}

// isGlance notes a read, and reports whether it is one of the first few in a large project.
func isGlance(p *Pool, layout Layout, at project, name string) bool {
	const glances = 2
	files := 0
	for _, entry := range layout.Listing.Entries {
		if file := entry.Path.String(); !entry.Ignored && policy.Within(at.root, file) && at.server.Serves(file) {
			files++
		}
	}
	s := p.slotFor(at)
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(s.glances, name) && len(s.glances) <= glances {
		s.glances = append(s.glances, name)
	}
	return files > p.limits.largeProject && len(s.glances) <= glances
}

// Active names the languages that have a server running, or may have one once AwaitWarming returns.
func (p *Pool) Active() (languages []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for server, try := range p.warmUps {
		select {
		case <-try.ended:
		default:
			languages = append(languages, server.Name)
		}
	}
	for _, s := range p.slots {
		if s.running != nil || s.starting {
			languages = append(languages, s.server.Name)
		}
	}
	return languages
}

// AwaitWarming returns once the server for a file is no longer being warmed, or ctx has ended.
func (p *Pool) AwaitWarming(ctx context.Context, name string) {
	p.mu.Lock()
	ended := p.warmUps[p.definitionFor(name)].ended
	p.mu.Unlock()
	if ended != nil {
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
}
