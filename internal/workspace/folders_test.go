package workspace_test

import (
	"slices"
	"testing"

	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/workspace"
)

func mixedTree(t *testing.T) string {
	root := testkit.Tree(t, testkit.Files{
		".git/config": "", ".gitignore": "*.log\nbuild/\n", ".paddockignore": "private/\n*.draft\n",
		"a/x.go": "x", "a/x/y.go": "y", "a/x-z/.env": "", "a/b.draft": "", "a/private/p": "", "a/settings": "s", "a/.ssh/k": "",
		"logs/run.log": "", "logs/deep/kept": "k", "out/build/o/f": "", "nested/.git/HEAD": "", "nested/src/n": "n",
		"bare/HEAD": "", "bare/objects/o": "", "bare/refs/r": "", "own/.paddockignore": "hidden\n", "own/hidden": "", "own/shown": "",
	})
	testkit.Symlink(t, root, "a/.env", "settings")
	testkit.Symlink(t, root, "a/notes", "x-z/.env")
	testkit.Symlink(t, root, "a/alias", "x")
	testkit.Symlink(t, root, "a/keys", ".ssh")
	return root
}

func TestFoldersAgreeWithReadDir(t *testing.T) {
	t.Parallel()
	root := mixedTree(t)
	w := site.Open(t, workspace.Options{Root: root})
	for _, change := range []testkit.Files{{}, {"a/x/new.log": "", "nested/src/.git": "", "logs/deep/.paddockignore": "kept"}} {
		testkit.Write(t, root, change)
		folders, err := w.Folders(t.Context(), workspace.Path{})
		testkit.Must(t, err)
		answered := 0
		for pending := []workspace.Path{{}}; len(pending) > 0; pending = pending[1:] {
			want, err := w.ReadDir(pending[0])
			testkit.Must(t, err)
			if got, ok := folders.ReadDir(pending[0]); ok {
				answered++
				if !slices.Equal(got, want) {
					t.Errorf("%s: %v, want %v", pending[0], got, want)
				}
			}
			for _, entry := range want {
				if entry.Kind == workspace.Folder && !entry.Denied {
					pending = append(pending, entry.Path)
				}
			}
		}
		if answered < 4 {
			t.Errorf("the walk answers for only %d folders", answered)
		}
	}
}

func TestOpenDirectOpensOnlyWhatResolveWould(t *testing.T) {
	t.Parallel()
	w := site.Open(t, workspace.Options{Root: mixedTree(t)}).WithOneChecker()
	for _, name := range []string{"a/x.go", "./a/x/y.go", "a/x/../x.go", "own/shown", "logs/run.log"} {
		want, err := w.Resolve(name)
		testkit.Must(t, err)
		if got, file := w.OpenDirect(name); file == nil || got != want {
			t.Errorf("%s gives %s", name, got)
		} else {
			testkit.Must(t, file.Close())
		}
	}
	for _, name := range []string{
		"a", "a/none", "../a/x.go", "a/b.draft", "a/private/p", "a/settings", "a/.env", "a/notes", "a/alias/y.go", "a/keys/k",
		"a/x-z/.env", "bare/objects/o", "own/hidden", "nested/.git/HEAD",
	} {
		if _, file := w.OpenDirect(name); file != nil {
			t.Errorf("%s was opened", name)
		}
	}
}
