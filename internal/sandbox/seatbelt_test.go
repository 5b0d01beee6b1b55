//go:build unix

package sandbox

import (
	"strings"
	"testing"
)

// Only the profile's text is tested here. On macOS the probe decides whether it confines.
func TestSeatbeltProfile(t *testing.T) {
	sp := &spec{
		Mounts: []bindMount{{"/usr", false}, {"/w", true}}, Home: "/state/home",
		Hidden:   []string{"/w/a/b/.env", "/state", "/w/x\"))\n(allow default) \\.pem"},
		ReadOnly: []string{"/w/.git"}, Substitutes: map[string]string{"/w/.git/config": ""},
	}
	const closed = "(deny file-read-data file-read-xattr file-write* file-link (subpath "
	rest := sp.seatbeltProfile("/t")
	if strings.Contains(rest, " ip ") || strings.Contains(rest, "\n(allow default") {
		t.Errorf("the profile allows too much:\n%s", rest)
	}
	// A later rule wins, so the order is the meaning.
	for _, rule := range []string{
		"(deny default)",
		`(allow file-read* file-map-executable (subpath "/usr"))` + "\n" + `(allow file-read* file-map-executable (subpath "/w"))`,
		`(allow file-write* (subpath "/w"))`,
		`(deny file-write-unlink (literal "/w/a/b"))`, `(deny file-write-unlink (literal "/w/a"))`,
		`(deny file-write* file-link (subpath "/w/.git"))`,
		closed + `"/w/a/b/.env"))`, closed + `"/state"))`, closed + `"/w/x\"))\n(allow default) \\.pem"))`, closed + `"/w/.git/config"))`,
		`file-write* file-link (subpath "/state/home"))`, `file-write* file-link (subpath "/t"))`,
	} {
		var found bool
		_, rest, found = strings.Cut(rest, rule)
		if !found {
			t.Fatalf("%s is missing or out of order in:\n%s", rule, sp.seatbeltProfile("/t"))
		}
	}
	sp.Network = true
	if !strings.Contains(sp.seatbeltProfile("/t"), `(remote ip "*:*")`) {
		t.Error("the network is not granted")
	}
}
