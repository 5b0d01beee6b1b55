package lsp

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.lsp.dev/uri"

	"paddock/internal/fault"
	"paddock/internal/lsp/actions"
	"paddock/internal/lsp/edits"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/wire"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// Editor has servers work out changes for one call.
type Editor struct {
	Pool *Pool
	Env  Env
}

// Edited is a change that a server has worked out, sorted by path. Nothing has been written.
type Edited struct {
	Files []edits.File
	Caveats
}

func actionsOf(s *session) actions.Server { return actions.Server{Session: tsSession{s}, Conn: s.Conn} }

// Format works out a file's formatting, which depends on no other file.
func (e Editor) Format(ctx context.Context, source *textdoc.Source) (answer Edited, err error) {
	answer.Caveats, err = e.Pool.about(ctx, e.Env, source, func(s *session) (err error) {
		answer.Files, err = settle(ctx, s, "action", func() (edits.Set, error) { return actionsOf(s).Format(ctx, source) })
		return err
	})
	return answer, err
}

// OrganizeImports works out a file's imports.
func (e Editor) OrganizeImports(ctx context.Context, source *textdoc.Source) (Edited, error) {
	return e.editCovered(ctx, source, func(s *session) (edits.Set, error) { return actionsOf(s).OrganizeImports(ctx, source) })
}

// editCovered is for edits whose text could come from any file that the server reads.
func (e Editor) editCovered(ctx context.Context, source *textdoc.Source, compute func(*session) (edits.Set, error)) (answer Edited, err error) {
	answer.Caveats, err = e.Pool.about(ctx, e.Env, source, func(s *session) (err error) {
		if err := s.guard().cover(ctx, source); err != nil {
			return err
		}
		answer.Files, err = settle(ctx, s, "action", func() (edits.Set, error) { return compute(s) })
		return err
	})
	return answer, err
}

// Fix is one quick fix. Its ID is the diagnostic's line and a hash of the file's version and of the
// edits, so it names this fix of this text or nothing.
type Fix struct {
	ID, Title string
	edits     edits.Set
}

// Problem is a diagnostic with its fixes, if any.
type Problem struct {
	Diagnostic
	Fixes []Fix
}

// Problems are a file's, in order.
type Problems struct {
	Problems []Problem
	// NotEdits counts the fixes that were left out as they run a command or make a file.
	NotEdits int
	// NextLine is that of the first problem that was not looked at, or 0.
	NextLine int
	Caveats
}

// Fixes lists the quick fixes for the diagnostics that start on a line, or with 0 for the file's.
func (e Editor) Fixes(ctx context.Context, source *textdoc.Source, line int) (answer Problems, err error) {
	caveats, err := e.Pool.about(ctx, e.Env, source, func(s *session) (err error) {
		if err := s.guard().cover(ctx, source); err != nil {
			return err
		}
		answer, err = problemsAt(ctx, s, source, line)
		if err == nil && s.caveats.Partial {
			return s.notReady()
		}
		return err
	})
	answer.Caveats = caveats
	return answer, err
}

func problemsAt(ctx context.Context, s *session, source *textdoc.Source, line int) (answer Problems, err error) {
	const most = 20 // each takes a request
	diagnostics, err := s.diagnosticsOf(ctx, source)
	if err != nil {
		return answer, err
	}
	diagnostics = slices.Clone(diagnostics)
	slices.SortStableFunc(diagnostics, func(a, b wire.Diagnostic) int { return source.Offset(a.Range.Start) - source.Offset(b.Range.Start) })
	for _, diagnostic := range diagnostics {
		if line != 0 && source.PlaceAt(diagnostic.Range.Start).Line != line {
			continue
		}
		for _, shown := range (diagnoser{s}).convert(ctx, source, []wire.Diagnostic{diagnostic}) {
			if line == 0 && len(answer.Problems) == most {
				answer.NextLine = shown.Line
				return answer, nil
			}
			fixes, err := actionsOf(s).Fixes(ctx, source, diagnostic)
			if err != nil {
				return answer, err
			}
			problem := Problem{Diagnostic: shown}
			for _, fix := range fixes {
				id := fmt.Sprintf("%d-%s", shown.Line, fix.Digest(source))
				if len(fix.Set) == 0 {
					answer.NotEdits++
				} else if !slices.ContainsFunc(problem.Fixes, func(listed Fix) bool { return listed.ID == id }) {
					problem.Fixes = append(problem.Fixes, Fix{id, s.guard().sanitize(ctx, fix.Title), fix.Set})
				}
			}
			answer.Problems = append(answer.Problems, problem)
		}
	}
	return answer, nil
}

// Fix works out the listed fix with this ID.
func (e Editor) Fix(ctx context.Context, source *textdoc.Source, id string) (Edited, error) {
	const hint = "list the fixes again, with action=fix and no id"
	number, digest, _ := strings.Cut(id, "-")
	line, err := strconv.Atoi(number)
	if err != nil || line < 1 || digest == "" {
		return Edited{}, fault.New(fault.InvalidArgument, "%q is not the id of a fix", text.Clip(id, 40)).WithHint(hint)
	}
	return e.editCovered(ctx, source, func(s *session) (edits.Set, error) {
		listed, err := problemsAt(ctx, s, source, line)
		for _, problem := range listed.Problems {
			for _, fix := range problem.Fixes {
				if fix.ID == id {
					return fix.edits, err
				}
			}
		}
		if err == nil && !s.caveats.Partial {
			err = fault.New(fault.Stale, "%s has no fix %s: the code has changed since it was listed", text.QuotePath(source.Name()), text.Clip(id, 40)).WithHint(hint)
		}
		return nil, err
	})
}

// Move works out the imports to mend when from, which is source's file or a folder above it, becomes to.
// Both are absolute. importers are files that may import it, which a project's config may leave out.
func (e Editor) Move(ctx context.Context, source *textdoc.Source, from, to string, importers []workspace.Path) (answer Edited, err error) {
	answer.Caveats, err = e.Pool.about(ctx, e.Env, source, func(s *session) (err error) {
		if err := actionsOf(s).CheckMoves(); err != nil {
			return err
		}
		if err := s.prepareProjectQuery(ctx); err != nil {
			return err
		}
		served := slices.DeleteFunc(slices.Clone(importers), func(file workspace.Path) bool { return !s.Serves(file.String()) })
		if err := s.openAll(ctx, served[:min(len(served), s.OpensMentions)]); err != nil {
			return err
		}
		answer.Files, err = settle(ctx, s, "update", func() (edits.Set, error) { return actionsOf(s).Move(ctx, uri.File(from), uri.File(to)) })
		return err
	})
	return answer, err
}
