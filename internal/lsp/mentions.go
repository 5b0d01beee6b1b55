package lsp

import (
	"context"
	"slices"
	"strings"

	"paddock/internal/policy"
	"paddock/internal/text"
)

// maxMentions bounds the files that are opened because they mention a name.
const maxMentions = 300

// considerMentions deals with uses that a server would miss in silence. Where it helps, the files
// that hold the name are opened, as a config may leave some out. Else other projects are declared.
func (s *session) considerMentions(ctx context.Context, name string) error {
	if err := s.declareUnseen(ctx); err != nil || name == "" {
		return err
	}
	if s.opensMentions == 0 {
		return s.declareOtherProjects(ctx, name)
	}
	files, err := s.containing(ctx, name, true, s.serves)
	if err != nil {
		return err
	}
	if len(files) > s.opensMentions {
		s.caveats.note("%s is in over %d files, so any that the project's config leaves out may be missed", name, s.opensMentions)
	}
	return s.openAll(ctx, files[:min(len(files), s.opensMentions)])
}

func (s *session) declareOtherProjects(ctx context.Context, name string) error {
	dependents, err := s.possibleDependents(ctx)
	if err != nil || len(dependents) == 0 {
		return err
	}
	files, err := s.containing(ctx, name, true, func(file string) bool {
		return s.serves(file) && slices.ContainsFunc(dependents, func(root string) bool { return policy.Within(root, file) })
	})
	var elsewhere []string
	for _, file := range files {
		root := projectOf(s.listing, s.definition, file.String()).root
		if shown := text.QuotePath(root); root != s.root && !slices.Contains(elsewhere, shown) {
			elsewhere = append(elsewhere, shown)
		}
	}
	if len(elsewhere) > 0 {
		s.caveats.note("not searched: other projects that mention %s: %s", name, oneLine(strings.Join(elsewhere, ", ")))
	}
	return err
}

// possibleDependents gives the folders that could hold other projects which use this one's files.
func (s *session) possibleDependents(ctx context.Context) ([]string, error) {
	if s.localDependency == "" {
		return []string{"."}, nil
	}
	if s.dependentsOf != s.told {
		manifests, err := s.containing(ctx, s.localDependency, false, s.isManifest)
		if err != nil {
			return nil, err
		}
		s.dependentsOf, s.dependents = s.told, nil
		for _, manifest := range manifests {
			if root := projectOf(s.listing, s.definition, manifest.String()).root; root != s.root {
				s.dependents = append(s.dependents, root)
			}
		}
	}
	return s.dependents, nil
}
