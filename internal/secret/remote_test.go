package secret

import (
	"strings"
	"testing"
)

func TestScrubRemote(t *testing.T) {
	for address, want := range map[string]string{
		"":                                       "",
		"origin":                                 "origin",
		"../a.git":                               "../a.git",
		"https://example.com/a.git":              "https://example.com/a.git",
		"https://user:{v}@example.com/a.git":     "https://example.com/a.git",
		"https://{v}@example.com/a.git":          "https://example.com/a.git",
		"https://user:{v}/C@D@example.com/a.git": "https://example.com/a.git",
		"https://user:{v}::C@example.com/a.git":  "https://example.com/a.git",
		"https://user:{v}#C@example.com/a.git":   "https://…",
		"https://example.com/a.git?token={v}":    "https://example.com/a.git",
		"https://example.com/a.git?token={v}@C":  "https://…",
		"example.com:a.git?{v}=x://y":            "example.com:a.git",
		"a.git?{v}=x://y":                        "a.git",
		"user:{v}://C@example.com:a.git":         "example.com:a.git",
		"{v}@example.com:a.git":                  "example.com:a.git",
		"git@example.com:team/a.git":             "git@example.com:team/a.git",
		"ssh://git@[::1]:22/a.git":               "ssh://git@[::1]:22/a.git",
		"ext::sshpass -p {v} ssh host %S /a.git": "ext::…",
		"helper::tool --token {v}":               "helper::…",
		"https://example.com/ghp_" + newMaker(1).of(alnum, 36) + "/a.git": "https://example.com/…/a.git",
	} {
		if got := ScrubRemote(strings.ReplaceAll(address, slot, "hidden")); got != want {
			t.Errorf("%q: got %q, want %q", address, got, want)
		}
	}
}
