package lsp

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"go.lsp.dev/protocol"

	"paddock/internal/fault"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/wire"
)

// Hover gives the server's description of the target, which is empty if it has none or if the
// symbol is defined where the client may not read.
func (p *Pool) Hover(ctx context.Context, env Env, target textdoc.Target) (description string, caveats Caveats, err error) {
	caveats, err = p.about(ctx, env, target.Source, func(s *session) error {
		description, err = s.hover(ctx, target)
		return err
	})
	return description, caveats, err
}

// hoverClutter matches the lines of Markdown that only a screen needs: fences, rules and link targets.
var hoverClutter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?m)^(```\\w*|---|\\[.*\\]: \\w+://.*)$\n?")
})

func (s *session) hover(ctx context.Context, target textdoc.Target) (string, error) {
	if err := s.guard().cover(ctx, target.Source); err != nil {
		return "", err
	}
	// The server refuses this for a keyword or a literal, which have no definition to check.
	definitions, err := s.locations(ctx, protocol.MethodTextDocumentDefinition, target.Params())
	if err != nil && !fault.Is(err, fault.InvalidArgument) && !fault.Is(err, fault.Unsupported) {
		return "", err
	}
	values := declaredValue()
	for _, definition := range definitions {
		_, err := s.source(definition.URI)
		if file := wire.Canonical(definition.URI); file != "" && s.guard().isHidden(file.FsPath()) {
			s.caveats.count(err)
			return "", nil
		}
		if err != nil {
			values = flowedValue() // a library's own declarations are public
		}
	}
	var reply struct{ Contents wire.OneOrMany[wire.Markup] }
	if err := s.ask(ctx, protocol.MethodTextDocumentHover, target.Params(), &reply); err != nil {
		return "", err
	}
	var parts []string
	for _, part := range reply.Contents {
		if words := strings.TrimSpace(hoverClutter().ReplaceAllString(part.Value, "")); words != "" {
			parts = append(parts, words)
		}
	}
	if len(parts) == 0 && s.caveats.Partial {
		return "", s.notReady()
	}
	return s.env.Workspace.Masker().Text(s.guard().redact(ctx, strings.Join(parts, "\n"), values)), nil
}
