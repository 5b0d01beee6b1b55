package workspace_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/workspace"
)

func TestFileSwappedForLinkIsRefused(t *testing.T) {
	root := testkit.Tree(t, testkit.Files{"x": "", ".env": "secret"})
	w := site.Open(t, workspace.Options{Root: root})
	file, err := w.Resolve("x")
	testkit.Must(t, err)
	testkit.Must(t, os.Remove(filepath.Join(root, "x")))
	testkit.Symlink(t, root, "x", ".env")
	if content, err := w.ReadFile(file); err == nil {
		t.Errorf("read %q", content)
	}
}

func TestDeniedEntryOfAListingCannotBeOpened(t *testing.T) {
	w := site.Open(t, workspace.Options{Root: testkit.Tree(t, testkit.Files{".env": "secret"})})
	entry, _ := site.Walk(t, w, "", workspace.WalkOptions{}).Find(".env")
	if _, err := w.ReadFile(entry.Path); !fault.Is(err, fault.Denied) {
		t.Errorf("got %v", err)
	}
}

func TestHiddenFilesStayInsideTheFolderAndTheLimit(t *testing.T) {
	root := testkit.Tree(t, testkit.Files{".ssh/a": "", ".ssh/deep/b": "", "open/c": ""})
	testkit.Symlink(t, root, ".ssh/link", "../open")
	w, err := workspace.Open(workspace.Options{Root: root})
	testkit.Must(t, err)
	defer w.Close()
	entries, err := w.ReadDir(workspace.Path{})
	testkit.Must(t, err)
	for limit, want := range map[int][]string{1: {".ssh/a"}, 99: {".ssh/a", ".ssh/link", ".ssh/deep/b"}} {
		if got, err := w.HiddenFiles(t.Context(), entries[0], limit); err != nil || !slices.Equal(got, want) {
			t.Errorf("limit %d: got %q, %v; want %q", limit, got, err, want)
		}
	}
}

func TestVeryDeepNameIsRefused(t *testing.T) {
	w, err := workspace.Open(workspace.Options{Root: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	for depth, want := range map[int]fault.Code{256: fault.NotFound, 256 + 1: fault.InvalidArgument} {
		if _, err := w.Resolve(strings.Repeat("a/", depth)); !fault.Is(err, want) {
			t.Errorf("%d names: got %v, want %s", depth, err, want)
		}
	}
}
