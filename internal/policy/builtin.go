package policy

import (
	"path"
	"strings"
)

const (
	// IgnoreFile is the name of the files in which a repository denies more.
	IgnoreFile = ".paddockignore"
	// TemporaryPrefix starts the name of each file that a change has in flight.
	TemporaryPrefix = ".paddock-tmp-"
)

// builtIn checks a folded name in the scope's folder.
func (s *Scope) builtIn(name string, isDir bool) Decision {
	parent := s.name
	switch {
	case name == ".git" || name == "git~1":
		return Decision{Level: Denied, Rule: "the built-in rule .git (Git's metadata)"}
	case strings.HasPrefix(name, TemporaryPrefix):
		return Decision{Level: Denied, Rule: "the built-in rule " + TemporaryPrefix + "* (a change in flight)"}
	case name == IgnoreFile:
		return Decision{Level: Protected, Rule: "the built-in rule " + IgnoreFile + " (it is part of the policy)"}
	}
	rule := secretName(parent, name)
	if rule == "" && !isDir {
		original := withoutBackupSuffix(name)
		rule = secretFile(original)
		if rule == "" && original != name {
			rule = secretName(parent, original)
		}
	}
	if rule != "" {
		return Decision{Level: Denied, Rule: "the built-in rule " + rule, liftable: true}
	}
	rule = projectFile(parent, name)
	if rule == "" || inPackage(s.folder) {
		rule = hostFile(parent, name)
	}
	if rule != "" {
		return Decision{Level: Protected, Rule: "the built-in rule " + rule + " (hosts start programs from it)", liftable: true}
	}
	return Decision{}
}

// withoutBackupSuffix gives the name of the file that an editor, patch or a person made this a copy of.
func withoutBackupSuffix(name string) string {
	name = strings.TrimRight(name, "~")
	switch extension := path.Ext(name); extension {
	case ".bak", ".backup", ".old", ".orig", ".save":
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// IsTemplate reports whether a folded name says that the file is an example of settings, made to be shared.
func IsTemplate(name string) bool {
	switch path.Ext(name) {
	case ".example", ".sample", ".template", ".dist":
		return true
	}
	return false
}

// secretName gives the rule that denies a file or a folder, if any.
func secretName(parent, name string) string {
	switch name {
	case ".ssh", ".aws", ".gnupg", ".kube":
		return name + "/"
	case ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials":
		return name
	}
	switch {
	case strings.HasPrefix(name, ".env"):
		if IsTemplate(name) {
			return ""
		}
		return ".env*"
	case parent == ".docker" && name == "config.json":
		return ".docker/config.json"
	case strings.Contains(name, ".tfstate"):
		return "*.tfstate*"
	}
	return ""
}

// secretFile gives the rule that denies a file, if any. A folder may have these names, as the
// package credentials/ does.
func secretFile(name string) string {
	extension := path.Ext(name)
	switch extension {
	case ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".kdbx":
		return "*" + extension
	case "", ".json", ".yaml", ".yml", ".toml", ".ini", ".csv", ".txt":
		if stem := strings.TrimSuffix(name, extension); stem == "credentials" || stem == "secrets" {
			return name
		}
	}
	for _, key := range [...]string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
		if extension == "" && strings.HasPrefix(name, key) {
			return key + " (a private key)"
		}
	}
	for _, prefix := range [...]string{"service-account", "gha-creds-"} {
		if extension == ".json" && strings.HasPrefix(name, prefix) {
			return prefix + "*.json"
		}
	}
	return ""
}

// IsGitDir reports whether git would take a folder that has these names for a repository's metadata.
func IsGitDir(has func(name string) bool) bool {
	return has("HEAD") && (has("objects") && has("refs") || has("commondir"))
}
