package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/workspace"
)

func TestKnownSecretsFollowTheFilesAndTheRules(t *testing.T) {
	first, second := "Zq7"+strings.Repeat("xK2vB9", 3), "Wm4"+strings.Repeat("pL8tR5", 3)
	setting := func(value string) string { return "password = \"" + value + "\"\n" }
	for _, sweep := range []bool{false, true} {
		root := testkit.Tree(t, testkit.Files{".gitignore": "local.toml\n", "app/local.toml": setting(first)})
		w := site.Open(t, workspace.Options{Root: root, Sweep: sweep})
		expect := func(when string, want ...bool) {
			t.Helper()
			known := w.KnownSecrets(t.Context())
			for i, value := range []string{first, second} {
				if masked := string(known.Mask([]byte(value), 0, len(value))) != value; masked != want[i] {
					t.Errorf("sweep %v, %s: value %d is masked: %v", sweep, when, i, masked)
				}
			}
		}
		expect("in an ignored file", true, false)
		testkit.Write(t, root, testkit.Files{"app/local.toml": setting(second)})
		expect("after an edit of it", false, true)
		testkit.Write(t, root, testkit.Files{".gitignore": ""})
		expect("once it is not ignored", false, true)
		testkit.Must(t, os.RemoveAll(filepath.Join(root, "app")))
		expect("once its folder has gone", false, false)
	}
}
