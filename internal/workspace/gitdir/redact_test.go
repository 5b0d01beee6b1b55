package gitdir_test

import (
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
	"paddock/internal/workspace/gitdir"
)

func TestRedactedConfigKeepsNoCredential(t *testing.T) {
	git := testkit.NewRepo(t, nil)
	git.Git("config", "remote.a.url", "HIDDEN@example.invalid:a.git")
	git.Git("config", "remote.b.url", "helper::tool --token HIDDEN")
	git.Git("config", "branch.main.remote", "https://HIDDEN@example.invalid/c.git?HIDDEN")
	var redaction gitdir.Redaction
	redaction.Add(filepath.Join(git.Dir, ".git"))
	config := redaction.Substitutes[filepath.Join(git.Dir, ".git", "config")]
	for _, want := range []string{`"example.invalid:a.git"`, `"helper::…"`, `"https://example.invalid/c.git"`} {
		if !strings.Contains(config, want) || strings.Contains(config, "HIDDEN") {
			t.Fatalf("want %s and no credential in:\n%s", want, config)
		}
	}
}
