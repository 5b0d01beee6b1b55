package gitdir

import (
	"os"
	"path/filepath"
	"strings"

	"paddock/internal/policy"
)

// windowsSystemConfig finds the system config of Git for Windows, which holds its core.autocrlf. That is
// etc/gitconfig in the folder of the git that is on PATH, or else where an installer puts it by default.
// A git inside the checkout at top does not count, since the repository could have brought it.
func windowsSystemConfig(top string) string {
	var installations []string
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(folder) || !isFile(filepath.Join(folder, "git.exe")) || policy.Within(top, resolved(folder)) {
			continue
		}
		above := filepath.Dir(filepath.Clean(folder))
		switch name := strings.ToLower(filepath.Base(above)); {
		case strings.EqualFold(filepath.Base(folder), "shims"):
			above = filepath.Join(above, "apps", "git", "current") // Scoop
		case strings.HasPrefix(name, "mingw"), strings.HasPrefix(name, "clang"), name == "ucrt64":
			above = filepath.Dir(above)
		}
		installations = append(installations, above)
	}
	installations = append(installations, filepath.Join(os.Getenv("ProgramFiles"), "Git"), filepath.Join(os.Getenv("LOCALAPPDATA"), "Programs", "Git"))
	for _, installation := range installations {
		if config := filepath.Join(installation, "etc", "gitconfig"); filepath.IsAbs(config) && isFile(config) {
			return config
		}
	}
	return ""
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
