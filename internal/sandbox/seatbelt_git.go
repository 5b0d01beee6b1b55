package sandbox

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// includeSubstitutes stores each repository's redacted config in the home folder, and gives the lines
// of a global config that include it for that repository alone. Where the real one looks missing, git
// so still knows its remotes and how it compares names. See "Conditional includes" in git-config(1).
func includeSubstitutes(home *os.Root, substitutes map[string]string) string {
	glob := strings.NewReplacer(`\`, `\\\\`, `"`, `\"`, `*`, `\\*`, `?`, `\\?`, `[`, `\\[`)
	var lines strings.Builder
	for _, file := range slices.Sorted(maps.Keys(substitutes)) {
		if strings.Contains(file, "\n") { // a section's name cannot hold one
			continue
		}
		name := fmt.Sprintf("repositories/%.8x", sha256.Sum256([]byte(file)))
		replace(home, ".config/git/"+name, substitutes[file])
		gitDirs := []string{glob.Replace(path.Dir(file))}
		if path.Base(file) == "config" {
			gitDirs = append(gitDirs, gitDirs[0]+"/worktrees/*")
		}
		for _, pattern := range gitDirs {
			fmt.Fprintf(&lines, "[includeIf \"gitdir:%s\"]\n\tpath = %s\n", pattern, name)
		}
	}
	return lines.String()
}
