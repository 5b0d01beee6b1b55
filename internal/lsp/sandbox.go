package lsp

import (
	"context"
	"slices"

	"paddock/internal/lsp/servers"
	"paddock/internal/proc"
	"paddock/internal/sandbox"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/confine"
)

// confinement is what the sandbox hid from a server when that started.
type confinement struct {
	denied []string
	mounts int
	// checked is the last listing that gave the same denied names.
	checked *workspace.Listing
}

func (p *Pool) sandboxed() bool { return p.sandbox != nil && p.sandbox.Check() == nil }

// confined gives a server's command, in the sandbox if that is in force.
func confined(ctx context.Context, box *sandbox.Sandbox, server *servers.Plan, l servers.Launch, exposure *confine.Exposure) (proc.Command, error) {
	command := server.Start
	if !l.Sandboxed {
		return command, nil
	}
	reader := sandbox.Reader{Name: server.Name, Read: server.Read, Caches: server.Caches}
	if exposure != nil {
		reader.Forgets, reader.Covers = true, exposure.Covers
	}
	// A maskable server may still read the denied files of its own language. Only then can
	// uses there be counted, and a rename that would break them be refused.
	if server.Maskable {
		for _, entry := range l.Entries {
			if !entry.Denied {
				continue
			}
			sources, err := sourcesIn(ctx, server.Definition, l.Workspace, entry)
			if err != nil {
				return command, err
			}
			if len(sources) > 0 {
				reader.Sees = append(reader.Sees, l.Workspace.Abs(entry.Path))
			}
		}
	}
	return box.ConfineReader(ctx, l.Workspace, command, reader)
}

func deniedNames(entries []workspace.Entry) (names []string) {
	for _, entry := range entries {
		if entry.Denied || entry.Kind == workspace.Special {
			names = append(names, entry.Path.String())
		} else if entry.Repository {
			names = append(names, entry.Path.String()+"/.git")
		}
	}
	return names
}

// sandboxIsStale reports whether the server's sandbox no longer hides exactly what is denied. It cannot be
// mended while the server runs.
func (i *instance) sandboxIsStale(listing *workspace.Listing) bool {
	c := i.confinement
	if c == nil {
		return false
	}
	if listing.Version >= i.synced.Version && listing != c.checked {
		if !slices.Equal(c.denied, deniedNames(listing.Entries)) {
			return true
		}
		c.checked = listing
	}
	return sandbox.CountMounts(i.Process) != c.mounts
}

// openUnseen makes up, where it can, for the files that the shield hides, and declares the rest.
func openUnseen(ctx context.Context, s *session) error {
	toOpen, missing := s.lease.Unseen()
	if len(missing) > 0 {
		s.caveats.note("%s cannot see %s that may hold secrets; --allow-run lifts that", s.Program(), text.Count(len(missing), "file"))
	}
	var files []workspace.Path
	for _, name := range toOpen {
		if entry, listed := s.synced.Find(name); listed {
			files = append(files, entry.Path)
		}
	}
	return s.openAll(ctx, files)
}

// noteHiddenSources says so if the sandbox keeps source files from the server, which then misses what they use.
func (s *session) noteHiddenSources(ctx context.Context) error {
	if s.confinement == nil || s.Maskable {
		return nil
	}
	hidden, err := s.guard().hiddenSources(ctx)
	if len(hidden) > 0 {
		s.caveats.note("%s cannot see the denied source files, so uses there are neither counted nor renamed", s.Program())
	}
	return err
}
