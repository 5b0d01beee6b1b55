package searchtools

import (
	"bytes"
	"context"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/lexical"
	"paddock/internal/registry"
	"paddock/internal/search/rank"
	"paddock/internal/search/rank/bugreport"
	"paddock/internal/syntax"
	"paddock/internal/syntax/document"
	"paddock/internal/tools/hits"
)

const (
	// rankedFiles is the limit of a ranked search that has none: nearly every file shares some word with a report.
	rankedFiles = 10
	// inspectAhead is how many files are read for their definitions at a time.
	inspectAhead = 32
)

// rankedPage gives a ranked search its own limit, in a script too.
func rankedPage(paged registry.Paged) registry.Paged {
	if paged.Limit == 0 || paged.Limit == registry.NoLimit {
		paged.Limit = rankedFiles
	}
	return paged
}

func (s *textSearch) findRanked(ctx context.Context) (hits.List, error) {
	if err := s.args.checkRanked(); err != nil {
		return hits.List{}, err
	}
	scope, err := s.list(ctx, s.engine.ListToRank)
	if err != nil {
		return hits.List{}, err
	}
	ranking, skipped, err := s.engine.Rank(ctx, s.ws, s.within, scope, bugreport.Parse(s.args.Pattern))
	if err != nil {
		return hits.List{}, err
	}
	end := min(len(ranking.Results), s.args.Skip+min(s.args.Limit, len(ranking.Results)))
	for i, file := range ranking.Results[:max(end, 0)] {
		listed := hits.File{Path: file.Path}
		if s.args.Output != hits.OutputFiles && !s.page.Skips() {
			if (i-s.args.Skip)%inspectAhead == 0 {
				if err := ranking.Inspect(ctx, ranking.Results[i:min(i+inspectAhead, end)], parts); err != nil {
					return hits.List{}, err
				}
			}
			listed.Definitions = bestDefinitions(file, i)
		}
		if !s.page.AddWhole(listed) {
			break
		}
	}
	// Only the budget cuts the list. That more files share a word with the query is no news.
	list := s.page.Finish(s.noMatches(scope, func() string { return "" }))
	skipped.Binary = 0 // it could never have been an answer
	declareSkipped(&list.Footer, skipped)
	return list, nil
}

func (args searchArgs) checkRanked() error {
	switch {
	case len(args.Pattern) > bugreport.MaxBytes:
		return fault.New(fault.TooLarge, "the pattern is over %d KiB", bugreport.MaxBytes>>10).WithHint("keep the title, the error and the end of the stack trace")
	case strings.TrimSpace(args.Pattern) == "":
		return fault.New(fault.InvalidArgument, "pattern is empty").WithHint("give a question, or a bug report with its title first")
	case args.Output == hits.OutputCount:
		return fault.New(fault.InvalidArgument, "mode=ranked counts nothing").WithHint("use output=files, or leave output out")
	case args.Word || args.Context > 0:
		return fault.New(fault.InvalidArgument, "word and context do not apply to mode=ranked, which matches no lines").
			WithHint("leave them out; fs_read shows the definitions that it names")
	}
	return nil
}

// bestDefinitions chooses what to show of the file at a place in the ranking: more of the first
// files, and of the others nothing that is far behind the file's best.
// A name costs a few bytes, and a missing one a call.
func bestDefinitions(file *rank.Result, place int) (shown []hits.Definition) {
	found, most := file.Definitions, 1
	if place < 5 {
		most = []int{8, 5, 5, 2, 2}[place]
	}
	if lexical.ForPath(file.Path) == nil {
		most = max(most/2, 1) // headings and selectors are long
	}
	for _, d := range found[:min(len(found), most)] {
		if place == 0 || d.Score >= found[0].Score/3 {
			shown = append(shown, hits.Definition{Name: hits.MarkCuts([]byte(d.Name), false, false), Line: d.Line, EndLine: d.EndLine})
		}
	}
	return shown
}

// parts gives the sections of Markdown, and the definitions of such languages as SQL, CSS and HCL, by the
// names that fs_read takes. Only the files that are shown get parsed.
func parts(name string, content []byte, cut bool) (found []lexical.Definition) {
	outline := outlineOf(name, content)
	if outline == nil {
		return nil
	}
	for i, symbol := range outline.Symbols {
		isOpen := cut && len(bytes.TrimSpace(content[symbol.End:])) == 0 // so its last line is not known
		// A rule of CSS goes by its first selector.
		if symbol.Kind == syntax.Field || isOpen || i > 0 && symbol.Start == outline.Symbols[i-1].Start {
			continue
		}
		found = append(found, lexical.Definition{
			Name: []byte(symbol.Qualified), Kind: lexical.Type, Line: symbol.Line, EndLine: symbol.EndLine, Start: symbol.DocStart, End: symbol.End,
		})
	}
	return found
}

// outlineOf is nil for a file that has no outline, or is past a limit. It is still a result.
func outlineOf(name string, content []byte) (outline *syntax.Outline) {
	if document.FormatOf(name) == document.Markdown {
		outline, _ = document.Sections(content)
	} else if language := syntax.ForPath(name); language != nil {
		outline, _ = language.Outline(content)
	}
	return outline
}
