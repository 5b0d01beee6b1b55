package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func TestReplacedWorkspaceFolderIsOpenedAgain(t *testing.T) {
	t.Parallel()
	testkit.SkipOnWindows(t, "neither moves nor deletes a folder that is open")
	for name, remove := range map[string]func(string) error{
		"deleted": os.RemoveAll,
		"renamed": func(root string) error { return os.Rename(root, root+".old") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin, root := testkit.NewRepo(t, testkit.Files{"a.txt": "first\n", "dir/b.txt": "b\n"}), filepath.Join(testkit.TempDir(t), "clone")
			origin.Git("clone", "-q", origin.Dir, root)
			cmd := testkit.Command(t, "--allow-cwd", "--security-profile", "trusted")
			cmd.Dir = root
			c := testkit.Connect(t, cmd)
			for range 2 { // the second call makes listings resident
				c.OK("search", testkit.Args{"pattern": "first"})
				c.OK("vcs_status", nil)
			}

			testkit.Must(t, remove(root))
			c.Fails("unavailable", "fs_read", testkit.Args{"path": "a.txt"})
			testkit.Symlink(t, filepath.Dir(root), "clone", origin.Dir)
			c.Fails("unavailable", "fs_read", testkit.Args{"path": "a.txt"})
			testkit.Must(t, os.Remove(root))

			origin.Write(testkit.Files{"later.txt": "second\n"})
			origin.Commit("Later")
			origin.Git("clone", "-q", origin.Dir, root)
			origin.Git("-C", root, "config", "user.name", "Ada")
			origin.Git("-C", root, "config", "user.email", "ada@example.com")
			testkit.Write(t, root, testkit.Files{"a.txt": "edited\n"})
			c.OK("vcs_update", testkit.Args{"action": "commit", "message": "Edit", "paths": []string{"."}})
			if got := testkit.OpenRepo(t, root).Git("show", "--name-status", "--format=%s"); got != "Edit\n\nM\ta.txt\n" {
				t.Errorf("the commit is\n%s", got)
			}
			if got := c.OK("search", testkit.Args{"pattern": "second"}); !strings.Contains(got, "later.txt") {
				t.Errorf("search gave %q", got)
			}
			c.OK("fs_write", testkit.Args{"path": "new.txt", "content": "new\n"})
			if testkit.Read(t, root, "new.txt") != "new\n" {
				t.Error("the write missed the new folder")
			}
		})
	}
}

func TestReceiptSaysThatAHardLinkWasSplit(t *testing.T) {
	t.Parallel()
	root := testkit.Tree(t, testkit.Files{"f": "old\n"})
	testkit.Must(t, os.Link(filepath.Join(root, "f"), filepath.Join(root, "twin")))
	c := testkit.ServeTrusted(t, root)
	split := c.OK("fs_write", testkit.Args{"path": "f", "content": "new\n", "expected_hash": testkit.Hash("old\n")})
	plain := c.OK("fs_write", testkit.Args{"path": "f", "content": "newer\n", "expected_hash": testkit.Hash("new\n")})
	if !strings.Contains(split, "the old content stays under 1 other name") || strings.Contains(plain, "hard link") || testkit.Read(t, root, "twin") != "old\n" {
		t.Errorf("the receipts are %q and %q", split, plain)
	}
}
