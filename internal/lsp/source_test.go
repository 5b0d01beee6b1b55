package lsp

import (
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

// The oracle is the text as the server gets it, cut up in UTF-16 as the server would.
func TestPositionsAgreeWithTheServersText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", "é", "😀", "\xff", "\t", "\n", "\r\n", "\rx", "\u2028"})).Draw(t, "pieces")
		server := rapid.SampledFrom([]*definition{goServer(), pythonServer(), typeScriptServer()}).Draw(t, "server")
		source := &Source{Text: []byte(strings.Join(pieces, "") + "@\r\n"), server: server}
		offset := len(source.Text) - len("@\r\n")

		position := source.position(offset)
		seen := strings.ReplaceAll(source.wireText(), "\r\n", "\n")
		for _, other := range server.lineBreaks {
			seen = strings.ReplaceAll(seen, string(other), "\n")
		}
		if unit := utf16.Encode([]rune(strings.Split(seen, "\n")[position.Line]))[position.Character]; unit != '@' {
			t.Fatalf("%+v is at %q", position, rune(unit))
		}
		if back := source.offset(position); back != offset {
			t.Fatalf("offset %d came back as %d", offset, back)
		}
		position.Character += 99
		if source.offset(position) != offset+1 {
			t.Fatalf("a position past the line's end gave %d", source.offset(position))
		}
	})
}

func TestConfigErrorsNameTheKey(t *testing.T) {
	for want, config := range map[string]ServerConfig{
		"lsp.go.command is empty": {Command: []string{}},
		"lsp.go.command:":         {Command: []string{"bin/gopls"}},
		"lsp.go.extensions:":      {Extensions: []string{"go"}},
		"lsp.go.root_markers:":    {RootMarkers: []string{"a/b"}},
		"lsp.go.env":              {Env: []string{"A=b"}},
		"lsp.go.libraries:":       {Libraries: []string{"../shared"}},
	} {
		if err := config.Validate("go"); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	ruby := ServerConfig{Command: []string{"ruby-lsp"}}
	if ruby.Validate("go") != nil || ruby.Validate("ruby") == nil {
		t.Error("only an added server needs extensions")
	}
}
