package lsptools

import (
	"bytes"
	"context"
	"slices"

	"paddock/internal/lsp"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/syntax"
)

// After maxUntypedQuestions places, which a server is asked about one by one, further files are only counted.
const maxUntypedQuestions = 100

// untypedUses finds a member's name after values whose type the server does not know, as with a Python
// parameter that has no annotation, or TypeScript's any. A server counts none of those as a use.
type untypedUses struct {
	pool  *lsp.Pool
	env   lsp.Env
	home  *textdoc.Source
	asked int
}

// mayBeUntyped reports whether a symbol is a member, in a language that lets a value go without a type.
func (l languageServers) mayBeUntyped(target textdoc.Target) bool {
	home := target.Source.Name()
	if !slices.Contains([]string{"python", "typescript", "php"}, l.kin(home)) {
		return false
	}
	outline, err := syntax.OutlineOf(home, target.Source.Text)
	return err != nil || followsValue(target.Source.Text, target.Offset) || slices.ContainsFunc(outline.Symbols, func(symbol syntax.Symbol) bool {
		return symbol.Depth > 0 && symbol.Name == target.Name()
	})
}

func followsValue(content []byte, offset int) bool {
	lead := content[:offset]
	return bytes.HasSuffix(lead, []byte(".")) && !bytes.HasSuffix(lead, []byte("...")) || bytes.HasSuffix(lead, []byte("->"))
}

// addTo adds a file's places to the group. offsets are those of the name.
func (u *untypedUses) addTo(ctx context.Context, group *unconfirmed, source *textdoc.Source, offsets, confirmed []int) {
	offsets = slices.DeleteFunc(offsets, func(offset int) bool {
		return !followsValue(source.Text, offset) || slices.Contains(confirmed, source.PlaceOf(offset).Line)
	})
	if len(offsets) > 0 && (group.lines == 0 || u.asked >= maxUntypedQuestions) {
		group.More++
		return
	}
	offsets = inCode(source, offsets)
	if len(offsets) > maxUntypedQuestions {
		offsets = offsets[:maxUntypedQuestions]
		group.More++
	}
	if len(offsets) > 0 {
		u.asked += len(offsets)
		// What the server could not be asked about stays unconfirmed.
		if unresolved, err := u.pool.Unresolved(ctx, u.env, u.home, source.Path, offsets); err == nil {
			offsets = unresolved
		}
	}
	group.add(source, offsets, confirmed)
}
