package checkout_test

import (
	"path/filepath"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/workspace"
	"paddock/internal/workspace/checkout"
)

func TestWorkspaceInASubFolderSeesOnlyItsPart(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"app/main.go": "inside", "app/.env": "", "apple": "", "other/x": ""})
	c, scope, err := checkout.Open(site.Open(t, workspace.Options{Root: filepath.Join(repo.Dir, "app")}), "main.go")
	testkit.Must(t, err)
	if c.Prefix != "app" || scope != "app/main.go" {
		t.Errorf("the prefix is %q, and the scope %q", c.Prefix, scope)
	}
	for name, denied := range map[string]bool{"app/main.go": false, "app/.env": true, "apple": true, "other/x": true} {
		if c.Denied(name) != denied {
			t.Errorf("%s: denied is %v", name, !denied)
		}
	}
	if _, err := c.Open("other/x"); !fault.Is(err, fault.OutsideWorkspace) {
		t.Errorf("a file beside the root: %v", err)
	}
}

func TestGitIsHeldToWhatATransactionIs(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"tracked": ""})
	repo.Write(testkit.Files{"untracked": "", "folder/untracked": ""})
	c, _, err := checkout.Open(site.Open(t, workspace.Options{Root: repo.Dir, Writable: true}), "")
	testkit.Must(t, err)
	testkit.Must(t, c.CheckWrites(t.Context(), []checkout.Write{{Path: "tracked", Tracked: workspace.Regular, Becomes: workspace.Link}}))
	for name, want := range map[string]fault.Code{".mcp.json": fault.Denied, "untracked": fault.Conflict, "folder": fault.Conflict, "untracked/below": fault.Conflict} {
		if err := c.CheckWrites(t.Context(), []checkout.Write{{Path: name, Becomes: workspace.Regular}}); !fault.Is(err, want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}
