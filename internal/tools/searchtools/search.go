package searchtools

import (
	"cmp"
	"context"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/search"
	"paddock/internal/search/glob"
	"paddock/internal/search/match"
	"paddock/internal/text"
	"paddock/internal/tools/hits"
	"paddock/internal/workspace"
)

const maxSearchContext = 1000

type searchArgs struct {
	Pattern        string      `json:"pattern" arg:"required" desc:"RE2 regex, glob or, if ranked, any text"`
	Mode           string      `json:"mode" enum:"grep,glob,ranked" desc:"glob finds files by name"`
	Path           string      `json:"path" arg:"path" desc:"folder or file"`
	Glob           []string    `json:"glob" desc:"e.g. *.go; ! excludes; no slash means any depth"`
	Literal        bool        `json:"literal" desc:"pattern is plain text"`
	IgnoreCase     bool        `json:"ignore_case"`
	Word           bool        `json:"word"`
	Multiline      bool        `json:"multiline" desc:"\\n and \\s cross lines"`
	Context        int         `json:"context" desc:"lines round each match"`
	IncludeIgnored bool        `json:"include_ignored"`
	Enclosing      bool        `json:"enclosing" desc:"name the definition round each match"`
	Output         hits.Output `json:"output" enum:"matches,files,count"`
	registry.Paged
	registry.Sized
}

func searchTool(engine *search.Engine) *registry.Tool {
	return registry.New(registry.Spec{
		Name:     "search",
		Title:    "Search text or file names",
		InScript: registry.OnStagedView,
		Description: "Search file contents (indexed, always current) or names. Gives PATH, then LINE:text, sorted by path. " +
			"Covers dot-files; leaves out Git-ignored and binary files. " +
			"Start a task with mode=ranked and the whole bug report or question: it gives the likeliest files and functions, best first.",
	}, func(ctx context.Context, call *registry.Call, args searchArgs) (hits.List, error) {
		if args.Mode == "ranked" {
			args.Paged = rankedPage(args.Paged)
		}
		s := textSearch{args: args, ws: call.Workspace, engine: engine, page: hits.NewPage(args.Paged, call.Budget)}
		switch args.Mode {
		case "glob":
			return s.findNames(ctx)
		case "ranked":
			list, err := s.findRanked(ctx)
			return list.WithHashes(call), err
		}
		list, err := s.findText(ctx)
		return list.WithHashes(call), err
	})
}

// textSearch is one call of search.
type textSearch struct {
	args   searchArgs
	ws     *workspace.Workspace
	engine *search.Engine
	page   *hits.Page
	within workspace.Path
}

// lister is one of the engine's ways to walk a folder.
type lister func(ctx context.Context, ws *workspace.Workspace, folder workspace.Path, includeIgnored bool) (*workspace.Listing, error)

// list walks the path argument, and applies the glob argument.
func (s *textSearch) list(ctx context.Context, walk lister) (scope search.Scope, err error) {
	s.within, err = s.ws.Resolve(cmp.Or(s.args.Path, "."))
	if err != nil {
		return scope, globInPath(s.args.Path, err)
	}
	if len(s.args.Glob) > 0 {
		globs, err := glob.Compile(s.args.Glob, s.within.String(), s.args.IgnoreCase && s.args.Mode == "glob")
		if err != nil {
			return scope, err
		}
		scope.Keep = globs.Match
	}
	scope.Listing, err = walk(ctx, s.ws, s.within, s.args.IncludeIgnored)
	return scope, globInPath(s.args.Path, err)
}

func globInPath(path string, err error) error {
	if fault.Is(err, fault.NotFound) && strings.ContainsAny(path, "*?{") {
		return fault.From(err).WithHint("path is literal; put the wildcard in glob")
	}
	return err
}

func (s *textSearch) findText(ctx context.Context) (hits.List, error) {
	pattern, err := s.compile()
	if err != nil {
		return hits.List{}, err
	}
	scope, err := s.list(ctx, s.engine.List)
	if err != nil {
		return hits.List{}, err
	}
	if named, ok := scope.Listing.Find(s.within.String()); ok && named.Kind == workspace.Special {
		return hits.List{}, fault.New(fault.NotText, "%s is not a regular file", text.QuotePath(s.within.String()))
	}
	var skipped search.Skipped
	switch s.args.Output {
	case hits.OutputFiles:
		skipped, err = s.engine.Files(ctx, s.ws, scope, pattern, func(file workspace.Entry) bool {
			return s.page.AddFile(file.Path.String(), 0)
		})
	case hits.OutputCount:
		skipped, err = s.engine.Counts(ctx, s.ws, scope, pattern, func(file workspace.Entry, lines int) bool {
			return s.page.AddFile(file.Path.String(), lines)
		})
	default:
		lines := matchLister{search: s}
		skipped, err = s.engine.Lines(ctx, s.ws, scope, pattern, search.LineOptions{Context: s.args.Context, Width: hits.LineBytes}, lines.add)
		lines.finish()
	}
	if err != nil {
		return hits.List{}, err
	}
	list := s.page.Finish(s.noMatches(scope, func() string { return s.nearText(ctx, scope) }))
	declareSkipped(&list.Footer, skipped)
	return list, nil
}

func declareSkipped(footer *registry.Footer, skipped search.Skipped) {
	footer.Skip("denied", skipped.Denied)
	footer.Skip("binary", skipped.Binary)
	footer.Skip("unreadable", skipped.Unreadable)
	footer.Skip("with lines too long for multiline", skipped.LongLines)
}

func (s *textSearch) compile() (*match.Pattern, error) {
	args := s.args
	if args.Context > maxSearchContext {
		return nil, fault.New(fault.InvalidArgument, "context is at most %d", maxSearchContext).WithHint("fs_read shows a whole file")
	}
	if args.Pattern == "" {
		return nil, fault.New(fault.InvalidArgument, "pattern is empty").WithHint(`use "^" for every line, or "*" with mode=glob for every file`)
	}
	pattern, err := match.Compile(args.Pattern, match.Options{Literal: args.Literal, IgnoreCase: args.IgnoreCase, Word: args.Word, Multiline: args.Multiline})
	switch {
	case fault.Is(err, fault.InvalidArgument) && strings.HasPrefix(args.Pattern, "*"):
		return nil, fault.From(err).WithHint("set mode=glob to find files by name, or literal=true for plain text")
	case err == nil && !args.Multiline && pattern.NeedsNewline():
		return nil, fault.New(fault.InvalidArgument, "the pattern holds a line break, but lines are matched one at a time").
			WithHint("set multiline=true")
	}
	return pattern, err
}

// noMatches words the closing line of an empty result, with the likeliest reason for it.
func (s *textSearch) noMatches(scope search.Scope, nearMiss func() string) string {
	note := "no matches"
	if s.page.Seen > 0 {
		return note
	}
	switch near := nearMiss(); {
	case near != "":
		note += near
	case scope.Keep != nil && countFiles(scope) == 0:
		note += "; glob chose no file"
	case s.args.Mode == "glob" && !strings.ContainsAny(s.args.Pattern, "*?"):
		note += "; a glob must match a whole name, so put * round a part of one"
	case s.args.Mode == "ranked":
		note += "; no file has any of these words, and the commonest English ones do not count"
	case s.args.Mode != "glob" && !s.args.Literal && strings.Contains(s.args.Pattern, `\|`):
		note += `; \| is a plain bar here, and | separates alternatives`
	}
	if scope.Listing.Ignored > 0 {
		note += "; ignored files were not searched (include_ignored=true searches them)"
	}
	return note
}

func countFiles(scope search.Scope) (count int) {
	for _, entry := range scope.Listing.Entries {
		if entry.Kind != workspace.Folder && scope.Keep(entry.Path.String()) {
			count++
		}
	}
	return count
}

func (s *textSearch) findNames(ctx context.Context) (hits.List, error) {
	var unindexed *search.Engine // names alone need no index
	scope, err := s.list(ctx, unindexed.List)
	if err != nil {
		return hits.List{}, err
	}
	pattern := s.args.Pattern
	if below, ok := strings.CutPrefix(pattern, s.ws.Root()+"/"); ok {
		pattern = "/" + below
	}
	if s.args.Literal {
		pattern = glob.Quote(pattern)
	}
	names, err := glob.Compile([]string{pattern}, s.within.String(), s.args.IgnoreCase)
	if err != nil {
		return hits.List{}, err
	}
	denied := 0
	for i := range scope.Listing.Entries {
		entry := &scope.Listing.Entries[i]
		if i%1024 == 0 && ctx.Err() != nil {
			return hits.List{}, ctx.Err()
		}
		if entry.Kind == workspace.Folder && entry.Denied {
			denied++
		}
		path := entry.Path.String()
		chosen := (entry.Kind == workspace.Regular || entry.Kind == workspace.Link) && names.Match(path) && (scope.Keep == nil || scope.Keep(path))
		if chosen && !s.page.AddFile(path, 0) {
			break
		}
	}
	list := s.page.Finish(s.noMatches(scope, func() string { return s.nearName(pattern, scope) }))
	declareSkipped(&list.Footer, search.Skipped{Denied: denied, Unreadable: len(scope.Listing.Unreadable)})
	return list, nil
}
