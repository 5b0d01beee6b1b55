package lsp

import (
	"context"
	"slices"

	"paddock/internal/proc"
	"paddock/internal/sandbox"
	"paddock/internal/workspace"
)

// confinement is what the sandbox hid from a server when that started.
type confinement struct {
	closed []string
	mounts int
	// checked is the last listing that closed was true of.
	checked *workspace.Listing
}

func (p *Pool) sandboxed() bool { return p.sandbox != nil && p.sandbox.Check() == nil }

// confine puts a server's command into the sandbox.
func (p *Pool) confine(ctx context.Context, server *definition, l launch, command proc.Command) (proc.Command, error) {
	reader := sandbox.Reader{Name: server.name, Read: slices.Clone(server.libraries), Caches: server.caches}
	if server.needs != nil {
		reader.Read = append(reader.Read, p.sandbox.Installation(server.needs(l))...)
	}
	// A server that masks can hold keeps the denied files of its own language in sight. Only so can
	// uses there be counted, and a rename that would break them be refused.
	if server.maskable {
		for _, entry := range l.entries {
			if !entry.Denied {
				continue
			}
			sources, err := server.sourcesIn(ctx, l.ws, entry)
			if err != nil {
				return command, err
			}
			if len(sources) > 0 {
				reader.Sees = append(reader.Sees, l.ws.Abs(entry.Path))
			}
		}
	}
	return p.sandbox.ConfineReader(ctx, l.ws, command, reader)
}

func closedNames(entries []workspace.Entry) (names []string) {
	for _, entry := range entries {
		if entry.Denied || entry.Kind == workspace.Special {
			names = append(names, entry.Path.String())
		} else if entry.Repository {
			names = append(names, entry.Path.String()+"/.git")
		}
	}
	return names
}

// outgrown reports whether the server's sandbox no longer hides exactly what is denied. It cannot be
// mended while the server runs.
func (i *instance) outgrown(listing *workspace.Listing) bool {
	c := i.confinement
	if c == nil {
		return false
	}
	if listing.Version >= i.told.Version && listing != c.checked {
		if !slices.Equal(c.closed, closedNames(listing.Entries)) {
			return true
		}
		c.checked = listing
	}
	return sandbox.CountMounts(i.process) != c.mounts
}

// declareUnseen says so if the sandbox keeps source files from the server, which then misses what they use.
func (s *session) declareUnseen(ctx context.Context) error {
	if s.confinement == nil || s.maskable {
		return nil
	}
	hidden, err := s.hiddenSources(ctx)
	if len(hidden) > 0 {
		s.caveats.note("%s cannot see the denied source files, so uses there are neither counted nor renamed", s.program())
	}
	return err
}
