package asttools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/search"
	"paddock/internal/search/match"
	"paddock/internal/secret/mask"
	"paddock/internal/syntax"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// sources is the source files under the paths of one call.
type sources struct {
	// mayMatchPlaceholder means that a file's real bytes cannot rule it out.
	mayMatchPlaceholder bool
	ws                  *workspace.Workspace
	index               *search.Engine
	listings            []*workspace.Listing
	// only is the language that the client named, if any.
	only *syntax.Language
	// named holds the files that the client gave by name, with their languages.
	named map[string]*syntax.Language
	// counts has the number of readable files in each language.
	counts map[*syntax.Language]int
	// footer gathers what was passed over.
	footer registry.Footer
	// unscanned is what the listing alone passed over.
	unscanned []registry.Skipped
	// afterScan start the indexer, which would take a core from the scan.
	afterScan []func()
}

// sourceFile is a file that was read.
type sourceFile struct {
	path         string
	language     *syntax.Language
	raw, content []byte
}

func listSources(ctx context.Context, ws *workspace.Workspace, index *search.Engine, paths []string, language string) (*sources, error) {
	s := &sources{ws: ws, index: index, named: map[string]*syntax.Language{}, counts: map[*syntax.Language]int{}}
	if language != "" {
		var err error
		s.only, err = syntax.Named(language)
		if err != nil {
			return nil, err
		}
	}
	roots, err := resolvePaths(ws, paths)
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		listing, err := ws.Walk(ctx, root, workspace.WalkOptions{Versions: true})
		if err != nil {
			return nil, err
		}
		if entry, ok := listing.Find(root.String()); ok && entry.Kind != workspace.Folder {
			if err := s.addNamed(entry, len(roots) == 1); err != nil {
				return nil, err
			}
		}
		s.listings = append(s.listings, listing)
	}
	s.count()
	s.unscanned = slices.Clone(s.footer.Skipped)
	return s, nil
}

// resolvePaths resolves the client's paths, without repeats.
func resolvePaths(ws *workspace.Workspace, names []string) ([]workspace.Path, error) {
	if len(names) == 0 {
		return []workspace.Path{{}}, nil
	}
	var paths []workspace.Path
	for _, name := range names {
		path, err := ws.Resolve(name)
		if fault.Is(err, fault.NotFound) && strings.ContainsAny(name, "*?{") {
			return nil, fault.From(err).WithHint("paths are literal: name a folder, whose source files are all covered")
		} else if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	slices.SortFunc(paths, func(a, b workspace.Path) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(paths), nil
}

// addNamed lets the language argument stand in for a missing extension. A file that still has no
// language is an error when it is all that was asked for.
func (s *sources) addNamed(entry workspace.Entry, alone bool) error {
	path := entry.Path.String()
	language, err := syntax.Require(path)
	switch {
	case entry.Kind != workspace.Regular:
		return fault.New(fault.NotText, "%s is not a regular file", text.QuotePath(path))
	case s.only != nil && (language == nil || alone && !s.only.Covers(path)):
		s.named[path] = s.only
	case language != nil && (s.only == nil || s.only.Covers(path)):
		s.named[path] = language
	case alone:
		return fault.From(err).About(text.QuotePath(path))
	default:
		s.footer.Skip("in another language", 1)
	}
	return nil
}

func (s *sources) count() {
	denied, seen := 0, map[workspace.Path]bool{}
	for _, listing := range s.listings {
		s.footer.Skip("unreadable", len(listing.Unreadable))
		for i := range listing.Entries {
			entry := &listing.Entries[i]
			if len(s.listings) > 1 {
				if seen[entry.Path] {
					continue
				}
				seen[entry.Path] = true
			}
			language := s.languageOf(entry.Path.String())
			switch {
			case entry.Denied && (entry.Kind == workspace.Folder || language != nil):
				denied++
			case entry.Kind == workspace.Regular && language != nil:
				s.counts[language]++
			}
		}
	}
	s.footer.Skip("denied", denied)
}

func (s *sources) languageOf(path string) *syntax.Language {
	if language, ok := s.named[path]; ok {
		return language
	}
	if s.only != nil && !s.only.Covers(path) {
		return nil
	}
	return syntax.ForPath(path)
}

// onlyFile reports whether the client asked about one file.
func (s *sources) onlyFile() bool { return len(s.listings) == 1 && len(s.named) == 1 }

// languages lists the languages that have files, the commonest first.
func (s *sources) languages() []*syntax.Language {
	present := slices.DeleteFunc(slices.Clone(syntax.Languages()), func(l *syntax.Language) bool { return s.counts[l] == 0 })
	slices.SortStableFunc(present, func(a, b *syntax.Language) int { return s.counts[b] - s.counts[a] })
	return present
}

// holding lists, sorted by path, the files that the index cannot show to lack one of the words.
func (s *sources) holding(words []string, wanted func(*syntax.Language) bool) []workspace.Entry {
	if s.onlyFile() {
		words = nil // one file is parsed whatever it holds, so that its faults are reported
	}
	s.mayMatchPlaceholder = slices.ContainsFunc(words, mask.MayOverlap)
	var files []workspace.Entry
	for _, listing := range s.listings {
		narrowed, done := s.index.NarrowForScan(search.Scope{Listing: listing}, match.AllOf(words...))
		files, s.afterScan = append(files, narrowed...), append(s.afterScan, done)
	}
	files = slices.DeleteFunc(files, func(file workspace.Entry) bool {
		language := s.languageOf(file.Path.String())
		return language == nil || wanted != nil && !wanted(language)
	})
	slices.SortFunc(files, func(a, b workspace.Entry) int { return cmp.Compare(a.Path.String(), b.Path.String()) })
	return slices.CompactFunc(files, func(a, b workspace.Entry) bool { return a.Path == b.Path })
}

func (s *sources) endScan() {
	for _, done := range s.afterScan {
		done()
	}
	s.afterScan = nil
}

// none words the closing line of an empty result.
func (s *sources) none(what string) string {
	if len(s.counts) == 0 && s.only != nil {
		what += "; there is no " + s.only.Name + " file here"
	} else if len(s.counts) == 0 {
		what += "; there is no file here in a language that can be parsed"
	}
	if slices.ContainsFunc(s.listings, func(l *workspace.Listing) bool { return l.Ignored > 0 }) {
		what += "; ignored files are covered only when named"
	}
	return what
}

// forgetScans drops what scans skipped, before one that covers the same files again.
func (s *sources) forgetScans() { s.footer.Skipped = slices.Clone(s.unscanned) }

// declare adds what was passed over to a result's footer.
func (s *sources) declare(footer *registry.Footer) {
	for _, skipped := range s.footer.Skipped {
		footer.Skip(skipped.Reason, skipped.Count)
	}
	footer.Cut = cmp.Or(footer.Cut, s.footer.Cut)
}
