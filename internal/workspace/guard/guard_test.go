package guard_test

import (
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/policy"
	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/workspace"
	"paddock/internal/workspace/guard"
)

func TestPathsAreProtectedForWhereTheyStand(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"hooks/pre-commit": "", "etc/paddock.toml": "", "editor/tasks.json": "", "servers.json": "", "main.go": ""})
	repo.Git("config", "core.hooksPath", "hooks")
	testkit.Symlink(t, repo.Dir, ".mcp.json", "servers.json")
	testkit.Symlink(t, repo.Dir, ".vscode", "editor")
	config := policy.NamedPath{Path: filepath.Join(repo.Dir, "etc", "paddock.toml"), Name: "the config in use"}
	w := site.Open(t, workspace.Options{Root: repo.Dir, Protected: []policy.NamedPath{config}})
	for name, rule := range map[string]string{
		"hooks/pre-commit": "Git's hooks", "hooks/not-yet-there": "Git's hooks", "etc/paddock.toml": "the config in use",
		"servers.json": "the link .mcp.json", "editor/tasks.json": "the link .vscode",
		"editor/notes.md": "", "etc/other.toml": "", "main.go": "",
	} {
		got, err := guard.Explain(t.Context(), w, name)
		testkit.Must(t, err)
		if (got.Level == policy.Protected) != (rule != "") || !strings.Contains(got.Rule, rule) {
			t.Errorf("%s: got %+v, want the rule %q", name, got, rule)
		}
	}
}
