package searchtools

import (
	"context"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"paddock/internal/search"
	"paddock/internal/search/glob"
	"paddock/internal/search/match"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// nearText gives what may explain a search that found nothing: the same text in other characters, or
// a file in another encoding. Each guess costs a search, so an ASCII pattern gets at most one.
func (s *textSearch) nearText(ctx context.Context, scope search.Scope) string {
	source := s.args.Pattern
	if s.args.Literal {
		source = regexp.QuoteMeta(source)
	}
	options := match.Options{IgnoreCase: s.args.IgnoreCase, Word: s.args.Word, Multiline: s.args.Multiline}
	for _, guess := range []struct{ source, reason string }{
		{norm.NFD.String(source), `each accent as a character of its own; search as in e\x{301}`},
		{norm.NFC.String(source), `each accented letter as one character; search as in \x{e9}`},
		{numberSpace().ReplaceAllString(source, `$1[ \x{a0}\x{202f}]`), `a no-break space; \pZ matches any space`},
	} {
		if guess.source == source {
			continue
		}
		if path := s.firstFile(ctx, scope, guess.source, options, func(workspace.Path) bool { return true }); path != "" {
			return "; " + path + " has this text with " + guess.reason
		}
	}
	if text.IsASCII(source) {
		return ""
	}
	// A byte that is not UTF-8 matches as U+FFFD does.
	path := s.firstFile(ctx, scope, `\x{fffd}`, match.Options{}, func(path workspace.Path) bool {
		raw, err := s.ws.ReadFile(path)
		return err == nil && !utf8.Valid(text.FormatOf(raw).Decode(raw))
	})
	if path == "" {
		return ""
	}
	return "; files that are not UTF-8, such as " + path + ", were searched as bytes: fs_read takes their encoding"
}

// numberSpace finds where typesetting puts a no-break space. Trying every space would double the cost
// of most searches that find nothing.
var numberSpace = text.LazyPattern(`(\d) `)

// firstFile names the first file that matches and is confirmed, or gives "". A failure is no finding.
func (s *textSearch) firstFile(ctx context.Context, scope search.Scope, source string, options match.Options, confirm func(workspace.Path) bool) (found string) {
	pattern, err := match.Compile(source, options)
	if err != nil {
		return ""
	}
	_, _ = s.engine.Files(ctx, s.ws, scope, pattern, func(file workspace.Entry) bool {
		if confirm(file.Path) {
			found = text.QuotePath(file.Path.String())
		}
		return found == ""
	})
	return found
}

// nearName offers a file that a glob misses only for how its characters are encoded.
func (s *textSearch) nearName(pattern string, scope search.Scope) string {
	folded := text.FoldLookalikes(pattern)
	names, err := glob.Compile([]string{folded}, text.FoldLookalikes(s.within.String()), s.args.IgnoreCase)
	if err != nil {
		return ""
	}
	for i := range scope.Listing.Entries {
		entry := &scope.Listing.Entries[i]
		path := entry.Path.String()
		if entry.Kind == workspace.Folder || folded == pattern && text.IsASCII(path) {
			continue
		}
		if names.Match(text.FoldLookalikes(path)) && (scope.Keep == nil || scope.Keep(path)) {
			return "; " + text.LookalikeHint(path)
		}
	}
	return ""
}
