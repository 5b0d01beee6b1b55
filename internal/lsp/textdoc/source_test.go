package textdoc

import (
	"strings"
	"testing"
	"unicode/utf16"

	"paddock/internal/lsp/servers"

	"pgregory.net/rapid"
)

// The oracle is the text as the server gets it, cut up in UTF-16 as the server would.
func TestPositionsAgreeWithTheServersText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", "é", "😀", "\xff", "\t", "\n", "\r\n", "\rx", "\u2028"})).Draw(t, "pieces")
		server := rapid.SampledFrom(servers.All(nil)).Draw(t, "server")
		source := &Source{Text: []byte(strings.Join(pieces, "") + "@\r\n"), Server: server}
		offset := len(source.Text) - len("@\r\n")

		position := source.Position(offset)
		seen := strings.ReplaceAll(source.WireText(), "\r\n", "\n")
		for _, other := range server.LineBreaks {
			seen = strings.ReplaceAll(seen, string(other), "\n")
		}
		if unit := utf16.Encode([]rune(strings.Split(seen, "\n")[position.Line]))[position.Character]; unit != '@' {
			t.Fatalf("%+v is at %q", position, rune(unit))
		}
		if back := source.Offset(position); back != offset {
			t.Fatalf("offset %d came back as %d", offset, back)
		}
		position.Character += 99
		if source.Offset(position) != offset+1 {
			t.Fatalf("a position past the line's end gave %d", source.Offset(position))
		}
	})
}
