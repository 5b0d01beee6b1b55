package lsp

import (
	"context"
	"slices"
	"strings"

	"go.lsp.dev/uri"

	"paddock/internal/fault"
	"paddock/internal/lsp/edits"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/text"
)

// settle asks for edits until the server has had the text of every file in them from us: the disk may
// differ from what it read there. They are refused whole if one file may not be changed, or if the
// server is still indexing. what names the change in errors.
func settle(ctx context.Context, s *session, what string, compute func() (edits.Set, error)) ([]edits.File, error) {
	for {
		set, err := compute()
		if err != nil {
			return nil, err
		}
		if s.caveats.Partial {
			return nil, s.notReady()
		}
		pinned, err := pin(ctx, s, what, set)
		if err != nil {
			return nil, err
		}
		if pinned {
			return set.Files(func(file uri.URI) *textdoc.Source { return s.loaded[file].source }), nil
		}
	}
}

// pin opens every file that the edits touch, and reports whether all were open already.
func pin(ctx context.Context, s *session, what string, set edits.Set) (pinned bool, err error) {
	const hint = "nothing was changed; do without it, or ask the user to make this change"
	var withheld Caveats
	pinned = true
	for _, file := range set.URIs() {
		source, err := s.source(string(file))
		switch {
		case fault.Is(err, fault.Denied) || fault.Is(err, fault.OutsideWorkspace):
			withheld.count(err)
			continue
		case err != nil:
			return false, err
		case InPackage(source.Path.String()):
			return false, fault.New(fault.InvalidArgument, "the %s would change %s, which is an installed package's", what, text.QuotePath(source.Path.String())).WithHint(hint)
		case !s.inCheckout(source.Path.String()):
			return false, fault.New(fault.Conflict, "the %s would change %s, which is in another checkout", what, text.QuotePath(source.Path.String())).
				WithHint("nothing was changed; an import leads there, as when a worktree has no packages installed of its own")
		case !s.Serves(source.Path.String()):
			continue
		}
		before := s.version
		if err := s.open(ctx, source); err != nil {
			return false, err
		}
		pinned = pinned && s.version == before
	}
	switch {
	case withheld.Denied > 0:
		return false, fault.New(fault.Denied, "the %s would change %s", what, text.Count(withheld.Denied, "denied file")).WithHint(hint)
	case withheld.Outside > 0:
		return false, fault.New(fault.OutsideWorkspace, "the %s would change %s outside the workspace", what, text.Count(withheld.Outside, "file")).WithHint(hint)
	}
	return pinned, nil
}

// InPackage reports whether a file of the workspace belongs to an installed package.
func InPackage(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(folder string) bool { return folder == "node_modules" || folder == "site-packages" })
}
