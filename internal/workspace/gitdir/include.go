package gitdir

import (
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/ignore"
)

const hasRemoteURL = "hasconfig:remote.*.url:"

// includes reports whether key, met in a file, is an include that applies to r. The conditions are those of
// include_condition_is_true (config.c).
func (c *Config) includes(r *Repo, file, key string) bool {
	condition, conditional := strings.CutPrefix(key, "includeif.")
	if !conditional || !strings.HasSuffix(condition, ".path") {
		return key == "include.path"
	}
	condition = strings.TrimSuffix(condition, ".path")
	if pattern, found := strings.CutPrefix(condition, hasRemoteURL); found {
		return slices.ContainsFunc(c.remoteURLs, func(url string) bool { return ignore.Wildmatch(pattern, url) })
	}
	kind, pattern, _ := strings.Cut(condition, ":")
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	switch kind {
	case "onbranch":
		branch, onBranch := strings.CutPrefix(strings.TrimSpace(string(c.read(r.Private(), "HEAD"))), "ref: refs/heads/")
		return onBranch && ignore.Wildmatch(pattern, branch)
	case "gitdir", "gitdir/i":
		return slices.ContainsFunc(gitDirPatterns(pattern, file), func(pattern string) bool {
			if kind == "gitdir/i" {
				return ignore.Wildmatch(strings.ToLower(pattern), strings.ToLower(filepath.ToSlash(r.GitDir)))
			}
			return ignore.Wildmatch(pattern, filepath.ToSlash(r.GitDir))
		})
	}
	return false
}

// gitDirPatterns gives a gitdir: pattern in full, and again with the links in its leading folders resolved.
// Git matches it against the path by which the user came as well as the real one, and a Repo has only the latter.
func gitDirPatterns(pattern, file string) []string {
	pattern = expandHome(pattern)
	if rest, relative := strings.CutPrefix(pattern, "./"); relative {
		pattern = filepath.ToSlash(filepath.Dir(resolved(file))) + "/" + rest
	} else if !filepath.IsAbs(pattern) {
		return []string{"**/" + pattern}
	}
	literal := pattern
	if wildcard := strings.IndexAny(pattern, "*?["); wildcard >= 0 {
		literal = pattern[:max(0, strings.LastIndexByte(pattern[:wildcard], '/'))]
	}
	return []string{pattern, wildcardEscaper.Replace(filepath.ToSlash(resolved(literal))) + pattern[len(literal):]}
}

var wildcardEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// awaitedURLs gives the remotes' URLs if an include depends on them. They may be set in any file, even a later one.
func (c *Config) awaitedURLs() (urls []string) {
	awaited := false
	for _, setting := range c.settings {
		awaited = awaited || strings.HasPrefix(setting.Key, "includeif."+hasRemoteURL)
		if name, isRemote := strings.CutPrefix(setting.Key, "remote."); isRemote && strings.HasSuffix(name, ".url") {
			urls = append(urls, setting.Value)
		}
	}
	if !awaited {
		return nil
	}
	return urls[:min(len(urls), maxConfigFiles)]
}
