package config

import (
	"strings"
	"testing"
)

func TestAStrayCharacterIsNamedWhole(t *testing.T) {
	for document, want := range map[string]string{
		"profile\u00a0= 'trusted'\n":  "U+00A0, a no-break",
		"profile =\u00a0'trusted'\n":  "U+00A0, a no-break",
		"\u00a0profile = 'trusted'\n": "U+00A0, a no-break",
		"profile = 'trusted'\u202f\n": "U+202F, a no-break",
		"# é\nprofile = “trusted”\n":  "U+201C",
	} {
		if _, err := parse("paddock.toml", []byte(document)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", document, err)
		}
	}
}
