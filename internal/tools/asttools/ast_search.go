package asttools

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"paddock/internal/cache"
	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/search"
	"paddock/internal/syntax"
	"paddock/internal/syntax/pattern"
	"paddock/internal/syntax/query"
	"paddock/internal/text"
	"paddock/internal/tools/hits"
)

const (
	matchCacheBytes = 32 << 20
	// A match shows this many of its lines; the last one shown is its last.
	matchLines   = 6
	captureBytes = 100
	maxCaptures  = 20
)

type astSearchArgs struct {
	Pattern  string      `json:"pattern" arg:"required" desc:"$X is one node (repeated: the same code), $$$XS any number"`
	Mode     string      `json:"mode" enum:"pattern,query" desc:"query: a tree-sitter query"`
	Language string      `json:"language"`
	Paths    []string    `json:"paths" arg:"path"`
	Output   hits.Output `json:"output" enum:"matches,files,count"`
	registry.Paged
	registry.Sized
}

// matchKey names what one pattern or query finds in one content.
type matchKey struct {
	language         *syntax.Language
	pattern, content text.Hash
}

type matchResult struct {
	matches []syntax.Match
	err     error
}

func astSearchTool(index *search.Engine) *registry.Tool {
	matches := &cache.LRU[matchKey, matchResult]{Limit: matchCacheBytes}
	return registry.New(registry.Spec{
		Name:     "ast_search",
		Title:    "Search code by structure",
		InScript: registry.OnStagedView,
		Description: "Find code by its shape, never in comments or strings, " +
			"e.g. `if $E != nil { return $$$R }`. Shows the captures.",
	}, func(ctx context.Context, call *registry.Call, args astSearchArgs) (hits.List, error) {
		if len(args.Pattern) > pattern.MaxSize {
			return hits.List{}, fault.New(fault.TooLarge, "the pattern is over %d KiB", pattern.MaxSize>>10)
		}
		files, err := listSources(ctx, call.Workspace, index, args.Paths, args.Language)
		if err != nil {
			return hits.List{}, err
		}
		runner := query.NewRunner()
		defer runner.Close()
		finders, err := compilePerLanguage(ctx, files, func(language *syntax.Language) (matchFinder, error) {
			if args.Mode == "query" {
				return runner.Compile(ctx, language, args.Pattern)
			}
			return pattern.Compile(language, args.Pattern)
		})
		if err != nil {
			return hits.List{}, err
		}
		s := structureSearch{args: args, files: files, finders: finders, cache: matches, page: hits.NewPage(args.Paged, call.Budget)}
		list, err := s.run(ctx)
		return list.WithHashes(call), err
	})
}

// matchFinder is a pattern or a query.
type matchFinder interface {
	prefilter
	Find(ctx context.Context, content []byte) ([]syntax.Match, error)
}

// structureSearch is one call of ast_search.
type structureSearch struct {
	args    astSearchArgs
	files   *sources
	finders *perLanguage[matchFinder]
	cache   *cache.LRU[matchKey, matchResult]
	page    *hits.Page
}

func (s *structureSearch) run(ctx context.Context) (hits.List, error) {
	asked := text.Sum(fmt.Appendf(nil, "%t %s", s.args.Mode == "query", s.args.Pattern))
	err := scanSources(ctx, s.files, s.finders.candidates(s.files), sourceTask[[]syntax.Match]{
		worthParsing: s.finders.mayMatch,
		work: func(file sourceFile) ([]syntax.Match, error) {
			key := matchKey{file.language, asked, text.Sum(file.content)}
			found, known := s.cache.Get(key)
			if !known {
				found.matches, found.err = s.finders.compiled[file.language].Find(ctx, file.content)
				if _, skipped := syntax.Skipped(found.err); skipped || found.err == nil {
					s.cache.Put(key, found, syntax.SizeOfMatches(found.matches))
				}
			}
			return found.matches, found.err
		},
		take: s.list,
	})
	if err != nil {
		return hits.List{}, err
	}
	if s.page.Seen == 0 && s.finders.mainErr != nil {
		return hits.List{}, s.finders.mainErr
	}
	none := "no matches"
	if read, ok := s.finders.compiled[s.finders.main].(*pattern.Pattern); ok {
		none = noMatchesFor(read)
	}
	list := s.page.Finish(s.files.none(none))
	s.files.declare(&list.Footer)
	return list, nil
}

// noMatchesFor says how the pattern was read, since a misreading is the usual cause.
func noMatchesFor(p *pattern.Pattern) string {
	return fmt.Sprintf("no matches for this %s %s", p.Name, p.Reading())
}

func (s *structureSearch) list(file sourceFile, matches []syntax.Match) bool {
	switch {
	case len(matches) == 0:
		return true
	case s.args.Output == hits.OutputFiles:
		return s.page.AddFile(file.path, 0)
	case s.args.Output == hits.OutputCount:
		return s.page.AddFile(file.path, len(matches))
	}
	locator := syntax.NewLocator(file.content)
	for _, match := range matches {
		var lines []hits.Line
		if !s.page.Skips() {
			lines = linesOfMatch(file.content, match, locator)
		}
		if !s.page.AddMatch(file.path, lines...) {
			return false
		}
	}
	return true
}

// linesOfMatch gives a match's first line as a hit and its others as context, so that each match is
// one LINE:text. The captures come last.
func linesOfMatch(content []byte, match syntax.Match, locator *syntax.Locator) []hits.Line {
	first, last := locator.Line(match.Start), locator.Line(max(match.Start, match.End-1))
	lines := []hits.Line{{Line: first, Text: lineAround(content, match.Start)}}
	for number, at := first+1, match.Start; number <= last; number++ {
		at += bytes.IndexByte(content[at:], '\n') + 1
		if len(lines) == matchLines-1 {
			number, at = last, syntax.LineStart(content, match.End-1)
		}
		lines = append(lines, hits.Line{Line: number, Text: lineAround(content, at), Context: true})
	}
	details := &lines[len(lines)-1].Details
	for i, capture := range match.Captures {
		if i == maxCaptures {
			*details = append(*details, fmt.Sprintf("and %d more captures", len(match.Captures)-i))
			break
		}
		*details = append(*details, strings.TrimSpace(capture.Name+" = "+oneLine(content[capture.Start:capture.End])))
	}
	return lines
}

// lineAround gives the line that holds offset, as a hit shows it.
func lineAround(content []byte, offset int) string {
	start, end := syntax.LineStart(content, offset), len(content)
	if size := bytes.IndexByte(content[offset:], '\n'); size >= 0 {
		end = offset + size + 1
	}
	return hits.Clip(content[start:end], offset-start)
}

func oneLine(code []byte) string {
	head := text.Clip(code, 8*captureBytes)
	joined := head
	if bytes.ContainsAny(head, "\r\n") {
		joined = bytes.Join(bytes.Fields(head), []byte{' '})
	}
	shown := text.Clip(joined, captureBytes)
	return hits.MarkCuts(shown, false, len(shown) < len(joined) || len(head) < len(code))
}
