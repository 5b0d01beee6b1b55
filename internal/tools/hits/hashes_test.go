package hits

import "testing"

func TestAHashIsOnlyForAVersionThatHasTheShownLines(t *testing.T) {
	shown := []Line{{Line: 3, Text: "…long…"}, {Line: 1, Text: "caf\uFFFD"}, {Line: 2}}
	for content, want := range map[string]bool{
		"caf\xe9\r\n\r\na long line": true,
		"caf\xe9\n\na long line\n":   true,
		"caf\xe9!\n\na long line\n":  false,
		"\ncaf\xe9\n\na long line\n": false,
		"caf\xe9\n\na short line\n":  false,
		"caf\xe9\n":                  false,
	} {
		if got := holds([]byte(content), shown); got != want {
			t.Errorf("%q: got %t", content, got)
		}
	}
}
