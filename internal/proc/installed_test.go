//go:build unix

package proc

import (
	"path/filepath"
	"slices"
	"testing"

	"paddock/internal/testkit"
)

func TestLaunchedSeesThroughShims(t *testing.T) {
	const (
		plain  = "npm/node_modules/a/cli.js"
		linked = "pnpm/store/v11/links/@/a/1/hash/node_modules/a/cli.js"
		volta  = "volta/tools/image/packages/@s/a/lib/node_modules/@s/a/cli.js"
	)
	top := testkit.Tree(t, testkit.Files{
		plain: "", linked: "", volta: "", "volta/bin/volta-shim": "",
		"npm/a":      `  exec node  "$basedir/node_modules/a/cli.js" "$@"`,
		"npm/a.cmd":  `endLocal & "%_prog%"  "%dp0%\node_modules\a\cli.js" %*` + "\r\n",
		"npm/b.cmd":  `@"%~dp0\node.exe"  "%~dp0\node_modules\a\cli.js" %*`,
		"pnpm/bin/a": `  exec "$basedir/node"  "$basedir_abs"/'../global/v11/hash/node_modules/a/cli.js' "$@"`,
		"other":      `exec "$basedir/node_modules/missing/cli.js" "$@"`,
	})
	testkit.Symlink(t, top, "pnpm/global/v11/hash/node_modules/a", filepath.Join(top, filepath.Dir(linked)))
	testkit.Symlink(t, top, "volta/bin/a", "volta-shim")
	testkit.Symlink(t, top, "volta/tools/image/packages/@s/a/bin/a", filepath.Join(top, volta))
	for program, want := range map[string]string{"npm/a": plain, "npm/a.cmd": plain, "npm/b.cmd": plain, "pnpm/bin/a": linked, "volta/bin/a": volta, "other": "other"} {
		if got := Launched(filepath.Join(top, program)); got != filepath.Join(top, want) {
			t.Errorf("%s starts %s, want %s", program, got, want)
		}
	}
	if got := PackageFolders("/" + linked); !slices.Contains(got, "/pnpm/store/v11/links") || !slices.Contains(got, "/pnpm/global") || slices.Contains(got, "/pnpm") {
		t.Errorf("got %q", got)
	}
}
