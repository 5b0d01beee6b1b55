package rawfs

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// On macOS, --workspace ~/App --config ~/app/paddock.toml names a config inside the root.
func TestOperatorsFileIsFoundUnderAnySpellingOfTheRoot(t *testing.T) {
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, "etc"), 0o700); err != nil {
		t.Fatal(err)
	}
	w, err := OpenRoot(root)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	// Not every file system has two spellings to offer, so the workspace is given another.
	w.Dir, w.given = w.Dir+"-respelt", w.Dir+"-respelt"
	if got := (View{Root: w}).NamesOf(filepath.Join(root, "etc", "paddock.toml")); !slices.Equal(got, []string{"etc/paddock.toml"}) {
		t.Errorf("the config's names are %q", got)
	}
	if got := (View{Root: w}).NamesOf(filepath.Join(filepath.Dir(root), "paddock.toml")); got != nil {
		t.Errorf("a config outside the root has the names %q", got)
	}
}

func TestWindowsAliases(t *testing.T) {
	for rel, want := range map[string]bool{
		".env::$DATA": true, "a/ENV~1": true, "GIT~1/config": true, "secret~12.pem": false, "a./b": true, "a /b": true,
		"a/b.go": false, "notes~": false, ".": false,
	} {
		if got := isWindowsAlias(rel); got != want {
			t.Errorf("%q: got %v", rel, got)
		}
	}
}
