package workspace_test

import (
	"fmt"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/workspace"
)

func TestLinksBeyondTheFirstLookDenyTheirTargets(t *testing.T) {
	files := testkit.Files{"a/b/config/dev.conf": "", "far/one.conf": "", "z/z/a": ""}
	for i := range 1100 {
		files[fmt.Sprint(i)] = ""
	}
	root := testkit.Tree(t, files)
	testkit.Symlink(t, root, "a/b/.env", "config/dev.conf")
	testkit.Symlink(t, root, "z/z/.env", "../../far/one.conf")
	w := site.Open(t, workspace.Options{Root: root})
	if _, err := w.Resolve("a/b/config/dev.conf"); !fault.Is(err, fault.Denied) {
		t.Errorf("a link above its target, in the first call: %v", err)
	}
	if entry, _ := site.Walk(t, w, "", workspace.WalkOptions{}).Find("far/one.conf"); !entry.Denied {
		t.Errorf("a link that the walk meets after its target: %+v", entry)
	}
	if _, err := w.Resolve("far/one.conf"); !fault.Is(err, fault.Denied) {
		t.Errorf("a link that a walk has met: %v", err)
	}
}
