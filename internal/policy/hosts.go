package policy

import (
	"path"
	"strings"
)

// hostFolders gives, for the folder of an editor or agent host, the entries from which it starts a
// program or grants a tool with no prompt. SECURITY.md says why the others are left.
var hostFolders = map[string][]string{
	".amazonq":  {"mcp.json", "default.json", "agents", "cli-agents"},
	".claude":   {"settings*.json", "hooks", "skills", "commands", "agents"},
	".codex":    {"config.toml", "hooks.json", "hooks", "rules", "agents"},
	".cursor":   {"mcp.json", "hooks.json", "hooks", "worktrees.json", "environment.json", "cli.json", "sandbox.json"},
	".devin":    {"config*.json", "mcp_config*.json", "hooks*"},
	".gemini":   {"settings.json", "hooks"},
	".github":   {"mcp.json", "hooks", "agents", "copilot"},
	".junie":    {"mcp", "config.json"},
	".kiro":     {"settings", "hooks", "agents"},
	".opencode": {"plugin", "plugins", "tool", "tools", "agent", "agents", "command", "commands", "package.json"},
	".roo":      {"mcp.json"},
	".vs":       {"mcp.json"},
	".vscode":   {"mcp.json", "tasks.json", "settings.json"},
	".windsurf": {"hooks.json"},
	".zed":      {"settings.json", "tasks.json"},
}

// hostFile gives the rule for a path from which an editor or an agent host starts programs.
func hostFile(parent, name string) string {
	switch name {
	case ".mcp.json", "opencode.json", "opencode.jsonc":
		return name
	}
	if !strings.HasPrefix(parent, ".") {
		return ""
	}
	for _, pattern := range hostFolders[parent] {
		if matched, _ := path.Match(pattern, name); matched {
			return parent + "/" + pattern
		}
	}
	return ""
}

// projectFile gives the rule for a path from which a program is started once its folder is opened,
// entered or committed to.
func projectFile(parent, name string) string {
	switch name {
	case ".idea", ".devcontainer", ".lefthook", ".lefthook-local":
		return name + "/"
	case ".devcontainer.json", ".pre-commit-config.yaml":
		return name
	}
	inMise := parent == "mise" || parent == ".mise"
	if inMise && name == "conf.d" {
		return "mise/conf.d/"
	}
	extension := path.Ext(name)
	stem := strings.TrimPrefix(strings.TrimSuffix(name, extension), ".")
	switch extension {
	case ".code-workspace":
		return "*" + extension
	case ".toml":
		// mise also reads mise.ENV.toml and mise/config.toml.
		first, _, _ := strings.Cut(stem, ".")
		if first == "mise" || first == "config" && inMise {
			return "mise.toml"
		}
		fallthrough
	case ".yml", ".yaml", ".json", ".jsonc":
		if stem == "lefthook" || stem == "lefthook-local" {
			return "lefthook.yml"
		}
	}
	return ""
}

// inPackage reports whether a folded folder, ending in a slash, lies in an installed package. Packages
// ship their authors' project files by accident, and nobody opens one as a project.
func inPackage(folder string) bool {
	for name := range strings.SplitSeq(folder, "/") {
		if name == "node_modules" || name == "site-packages" || name == "vendor" {
			return true
		}
	}
	return false
}

// HoldsGuarded reports whether built-in rules protect or deny some of the entries of a folder by this
// name. A link by such a name would put those entries elsewhere.
func HoldsGuarded(name string) bool {
	name = dotName(name)
	return name == ".docker" || name == ".idea" || name == ".mise" || hostFolders[name] != nil
}

// HoldsSecrets reports whether a folder by this name is a store of credentials, whose entries may be
// links to where those really lie.
func HoldsSecrets(name string) bool {
	switch dotName(name) {
	case ".ssh", ".aws", ".gnupg", ".kube", ".docker":
		return true
	}
	return false
}

// dotName folds a name, or gives "" at once if it cannot start with a dot.
func dotName(name string) string {
	if name == "" || name[0] != '.' && name[0] < 0x80 {
		return ""
	}
	return asWindowsOpensIt(Fold(name))
}
