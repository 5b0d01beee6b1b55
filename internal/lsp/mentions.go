package lsp

import (
	"context"
	"slices"
	"strings"

	"paddock/internal/lsp/wire"
	"paddock/internal/policy"
	"paddock/internal/text"
)

// considerMentions covers uses that a server would silently miss. Where it helps, it opens the files
// that hold the name, as a project's config may exclude some. Otherwise the reply names the other
// projects that mention it.
func (s *session) considerMentions(ctx context.Context, name string) error {
	if err := s.noteHiddenSources(ctx); err != nil || name == "" {
		return err
	}
	if s.OpensMentions == 0 {
		return s.noteOtherProjects(ctx, name)
	}
	files, err := s.containing(ctx, name, true, s.Serves)
	if err != nil {
		return err
	}
	if len(files) > s.OpensMentions {
		s.caveats.note("%s is in over %d files, so any that the project's config leaves out may be missed", name, s.OpensMentions)
	}
	return s.openAll(ctx, files[:min(len(files), s.OpensMentions)])
}

func (s *session) noteOtherProjects(ctx context.Context, name string) error {
	dependents, err := s.possibleDependents(ctx)
	if err != nil || len(dependents) == 0 {
		return err
	}
	files, err := s.containing(ctx, name, true, func(file string) bool {
		return s.Serves(file) && slices.ContainsFunc(dependents, func(root string) bool { return policy.Within(root, file) })
	})
	var elsewhere []string
	for _, file := range files {
		root := projectOf(s.listing, s.Definition, file.String()).root
		if shown := text.QuotePath(root); root != s.root && !slices.Contains(elsewhere, shown) {
			elsewhere = append(elsewhere, shown)
		}
	}
	if len(elsewhere) > 0 {
		s.caveats.note("not searched: other projects that mention %s: %s", name, wire.OneLine(strings.Join(elsewhere, ", ")))
	}
	return err
}

// possibleDependents gives the folders that could hold other projects which use this one's files.
func (s *session) possibleDependents(ctx context.Context) ([]string, error) {
	if s.LocalDependency == "" {
		return []string{"."}, nil
	}
	if s.dependentsOf != s.synced {
		manifests, err := s.containing(ctx, s.LocalDependency, false, s.IsManifest)
		if err != nil {
			return nil, err
		}
		s.dependentsOf, s.dependents = s.synced, nil
		for _, manifest := range manifests {
			if root := projectOf(s.listing, s.Definition, manifest.String()).root; root != s.root {
				s.dependents = append(s.dependents, root)
			}
		}
	}
	return s.dependents, nil
}
