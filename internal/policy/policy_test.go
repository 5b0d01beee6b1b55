package policy

import (
	"strings"
	"testing"
)

// decide treats a path that ends in a slash as a folder.
func decide(scope *Scope, rel string) Decision {
	rel, isDir := strings.CutSuffix(rel, "/")
	names := strings.Split(rel, "/")
	for _, folder := range names[:len(names)-1] {
		scope = scope.Enter(folder)
	}
	return scope.Check(names[len(names)-1], isDir)
}

func check(t *testing.T, scope *Scope, want Level, paths ...string) {
	t.Helper()
	for _, rel := range paths {
		if got := decide(scope, rel); got.Level != want || want != Open && got.Rule == "" {
			t.Errorf("%q: got %+v, want level %d", rel, got, want)
		}
	}
}

func mustNew(t *testing.T, options Options) *Scope {
	t.Helper()
	scope, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return scope
}

func TestBuiltInRules(t *testing.T) {
	scope := mustNew(t, Options{})
	check(t, scope, Denied, ".env", "a/b/.env.local", ".envrc", ".ENV", ".git", ".git/", "a/.git/config", "sub/.ssh/config",
		".aws/x", ".gnupg/x", ".kube/config", "a/.docker/config.json", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519_work", "a.pem", "a.KEY", "a.p12", "a.pfx", "a.jks", "a.keystore", "a.kdbx",
		"terraform.tfstate.backup", "credentials", "secrets.yml", "a/credentials.csv", "service-account-1.json", "gha-creds-0a.json",
		".ssh/.env.example", "id_rsa.bak", "server.key~", ".npmrc.old", "secrets.yml.orig")
	check(t, scope, Protected, ".paddockignore", "a/.mcp.json", ".cursor/mcp.json", ".cursor/hooks.json", ".VSCode/tasks.json",
		".claude/settings.local.json", ".claude/hooks/a/b.sh", ".codex/config.toml", ".zed/tasks.json")
	check(t, scope, Open, ".env.example", ".env.local.sample", ".env.template", ".env.dist", "app.environment.ts", "secrets.go",
		"credentials/", "credentials/client.go", "id_rsa.pub", ".github/x.yml", ".gitignore", "config.json", ".vscode/extensions.json",
		"settings.json", "monkey", "secrets.go.orig", "id_rsa.pub~", ".bak")
}

func TestOtherSpellingsOfAName(t *testing.T) {
	scope := mustNew(t, Options{Deny: []string{"caf\u00e9/**"}})
	check(t, scope, Denied, "a.pem.", "a.pem ", "a.pem::$DATA", ".git./config", "GIT~1/config", ".g\u200cit/config",
		"a.\u212Aey", "\u017Fecrets", ".\u00dfh/config", ".g\u0131t/config", "CAFE\u0301/menu")
	check(t, scope, Protected, ".vscode./tasks.json ", ".mcp.json:x")
}

func TestOperatorRules(t *testing.T) {
	scope := mustNew(t, Options{
		Deny:    []string{"customer-data/**", "*.{sql,dump}", "./dumps/", "testdata/real.pem"},
		Allow:   []string{"testdata/**", ".aws/config", ".vscode/settings.json", "log/**"},
		Private: []NamedPath{{"log/Audit.jsonl", "the audit log"}},
	})
	check(t, scope, Denied, "customer-data/a/b", "a/b.dump", "dumps/x", "testdata/real.pem", "other/a.pem", ".aws/credentials",
		"testdata/.git/config", "log/audit.jsonl")
	check(t, scope, Protected, "testdata/.paddockignore")
	check(t, scope, Open, "testdata/a/b.pem", "testdata/.ssh/config", ".aws/config", ".vscode/settings.json", "a/dumps/x")

	for _, bad := range []string{"", "[a", "../x", `data\*.csv`, `data\x`} {
		if _, err := New(Options{Deny: []string{bad}}); err == nil {
			t.Errorf("%q was taken for a glob", bad)
		}
	}
}

func TestIgnoreFilesOnlyDenyMore(t *testing.T) {
	scope := mustNew(t, Options{Allow: []string{"*.pem"}}).
		WithIgnoreFile("top", "", []byte("\uFEFF!.env\r\nPrivate/\r\n*.csv\r\n!public.csv\r\nreal.pem\r\n.paddock*")).
		WithIgnoreFile("outer", "app/", []byte("/app/plans\n"))
	check(t, scope, Denied, ".env", "private/x", "a/b.csv", "real.pem", "plans")
	check(t, scope, Protected, ".paddockignore")
	check(t, scope, Open, "public.csv", "private", "test.pem", "a/plans")

	inner := scope.Enter("sub").WithIgnoreFile("inner", "", []byte("!*.csv\n/only\n"))
	check(t, inner, Denied, "b.csv", "only")
	check(t, inner, Open, "deeper/only")
}

func TestFilesThatHostsAndToolsRun(t *testing.T) {
	scope := mustNew(t, Options{})
	check(t, scope, Protected, ".claude/skills/a/SKILL.md", ".claude/commands/a.md", ".claude/agents/a.md", ".github/hooks/a.json",
		".github/agents/a.md", ".github/mcp.json", ".github/copilot/settings.json", "a.code-workspace", ".vs/mcp.json", ".codex/hooks.json",
		".codex/rules/a.rules", ".cursor/hooks/a.sh", ".cursor/worktrees.json", ".cursor/environment.json", ".cursor/cli.json",
		".cursor/sandbox.json", ".gemini/settings.json", "opencode.json", ".opencode/opencode.jsonc", ".opencode/plugins/a.ts",
		".opencode/tool/a.ts", ".windsurf/hooks.json", ".devin/mcp_config.json", ".devin/config.local.json", ".kiro/settings/mcp.json", ".roo/mcp.json", ".amazonq/mcp.json", ".junie/mcp/mcp.json",
		".idea/workspace.xml", "app/.devcontainer/Dockerfile", ".devcontainer.json", "lefthook.yml", ".lefthook-local.toml",
		".config/lefthook.yaml", ".pre-commit-config.yaml", "mise.toml", ".mise.local.toml", ".config/mise/config.toml",
		"node_modules/a/.mcp.json", "node_modules/a/.claude/skills/b/SKILL.md")
	check(t, scope, Open, ".vscode/launch.json", ".zed/debug.json", ".github/workflows/ci.yml", ".cursor/rules/a.mdc", ".junie/guidelines.md",
		".kiro/specs/a/tasks.md", "CLAUDE.md", "promise.toml", "config.toml", "lefthook.go", "skills/a.md",
		"node_modules/a/.idea/misc.xml", "web/node_modules/a/.devcontainer/", "vendor/a/.pre-commit-config.yaml")
}
