package lsp

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"paddock/internal/fault"
	"paddock/internal/lsp/servers"
	"paddock/internal/policy"
	"paddock/internal/workspace"
)

// change is one difference between two listings.
type change struct {
	entry workspace.Entry
	kind  protocol.FileChangeType
}

// changesBetween merges two sorted listings.
func changesBetween(before, after []workspace.Entry, wanted func(workspace.Entry) bool) []change {
	var changes []change
	add := func(entry workspace.Entry, kind protocol.FileChangeType) {
		if wanted(entry) {
			changes = append(changes, change{entry, kind})
		}
	}
	for len(before) > 0 || len(after) > 0 {
		order := len(after) - len(before)
		if len(before) > 0 && len(after) > 0 {
			order = strings.Compare(before[0].Path.String(), after[0].Path.String())
		}
		switch {
		case order < 0:
			add(before[0], protocol.FileChangeTypeDeleted)
			before = before[1:]
		case order > 0:
			add(after[0], protocol.FileChangeTypeCreated)
			after = after[1:]
		default:
			was, now := before[0], after[0]
			if was.Kind != now.Kind || now.Kind != workspace.Folder && (was.Version != now.Version || was.Denied != now.Denied) {
				add(now, protocol.FileChangeTypeChanged)
			}
			before, after = before[1:], after[1:]
		}
	}
	return changes
}

// syncChanges tells the server what has changed on disk since the last call (LSP 3.17,
// "DidChangeWatchedFiles Notification").
func (s *session) syncChanges(ctx context.Context) error {
	// Calls take their listings before their turns, so this one may be older than the last.
	if s.listing.Version <= s.synced.Version {
		return nil
	}
	changes := changesBetween(s.synced.Entries, s.listing.Entries, func(entry workspace.Entry) bool {
		// tsserver finds a new package only through the creation of its folder.
		return entry.Kind == workspace.Folder && s.Scanned == nil || s.Watches(entry.Path.String())
	})
	s.synced = s.listing
	if len(changes) == 0 {
		return nil
	}
	// A blanked file may have been deleted or allowed.
	if err := s.uncover(ctx); err != nil {
		return err
	}
	s.epoch++
	events := make([]protocol.FileEvent, len(changes))
	for i, changed := range changes {
		events[i] = protocol.FileEvent{URI: uri.File(s.env.Workspace.Abs(changed.entry.Path)), Type: changed.kind}
		if name := changed.entry.Path.String(); s.Serves(name) && policy.Within(s.root, name) && s.inCheckout(name) {
			if changed.kind == protocol.FileChangeTypeCreated {
				s.noteUnloaded(events[i].URI)
			}
			if s.MissesEdits {
				s.edited[name] = changed.entry.Path
			}
		}
		if s.documents[events[i].URI] != nil {
			if err := s.refresh(ctx, events[i].URI); err != nil {
				return err
			}
		}
	}
	if s.Scanned != nil {
		return s.syncChangesByScanning(ctx, changes, events)
	}
	return s.Notify(ctx, protocol.MethodWorkspaceDidChangeWatchedFiles, protocol.DidChangeWatchedFilesParams{Changes: events})
}

// openEdited opens the files that have changed. After a great many, it takes several calls.
func (s *session) openEdited(ctx context.Context) error {
	const mostAtOnce = 64
	names := slices.Sorted(maps.Keys(s.edited))
	names = names[:min(len(names), mostAtOnce)]
	var files []workspace.Path
	for _, name := range names {
		files = append(files, s.edited[name])
	}
	if err := s.openAll(ctx, files); err != nil || s.caveats.Partial {
		return err
	}
	for _, name := range names {
		delete(s.edited, name)
	}
	s.caveats.Partial = len(s.edited) > 0
	return nil
}

func (i *instance) noteUnloaded(file uri.URI) {
	if i.LoadsOnRequest {
		i.unloaded[path.Dir(string(file))] = file
	}
}

// prepareProjectQuery readies the server for a question about the whole project.
func (s *session) prepareProjectQuery(ctx context.Context) error {
	if err := s.uncover(ctx); err != nil {
		return err
	}
	for folder, file := range s.unloaded {
		// The answer is beside the point, and a refusal as good as any.
		params := protocol.TextDocumentPositionParams{TextDocument: protocol.TextDocumentIdentifier{URI: file}}
		if _, err := s.locations(ctx, protocol.MethodTextDocumentDefinition, params); err != nil && !fault.Is(err, fault.InvalidArgument) {
			return err
		}
		delete(s.unloaded, folder)
	}
	return nil
}

// refresh brings an open document up to date, or closes it if the client may no longer read it.
func (s *session) refresh(ctx context.Context, file uri.URI) error {
	if source, _ := s.source(string(file)); source != nil && source.URI == file {
		return s.open(ctx, source)
	}
	return s.close(ctx, file)
}

// syncChangesByScanning serves pyright, which heeds file events only under the folders that its config
// includes, and does not say when it has acted on them. A few edits are shown to it as open
// documents. For anything more it reloads its settings, which starts a scan whose end it logs.
func (s *session) syncChangesByScanning(ctx context.Context, changes []change, events []protocol.FileEvent) error {
	const fewEdits = 32
	onlyEdits := len(changes) <= fewEdits && !slices.ContainsFunc(changes, func(changed change) bool {
		source, _ := s.sourceAt(changed.entry.Path)
		return changed.kind != protocol.FileChangeTypeChanged || source == nil || !s.Serves(source.Path.String())
	})
	if onlyEdits {
		for _, event := range events {
			source, _ := s.source(string(event.URI))
			if s.documents[source.URI] != nil {
				continue
			}
			// pyright looks again at a file's importers after a change, but not after an opening.
			if err := s.open(ctx, source); err != nil {
				return err
			}
			if err := s.resend(ctx, source); err != nil {
				return err
			}
		}
		return nil
	}
	s.awaitReady(ctx)
	s.State.Reload(s.plan.Settings)
	return s.Notify(ctx, protocol.MethodWorkspaceDidChangeConfiguration, servers.Options{"settings": nil})
}
