package gitdir

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const maxSettingsFile = 4 << 20

type heldFile struct {
	stamp   Stamp
	content []byte
}

// Excludes returns the contents of the user's excludes file, then of info/exclude. A missing file
// is nil. It costs a few stats when nothing has changed. A nil Repo has none.
func (r *Repo) Excludes() [][]byte {
	if r == nil {
		return nil
	}
	return [][]byte{r.userFile("core.excludesfile", "ignore"), r.held(r.Common(), "info/exclude")}
}

// UserExcludesFile returns the path of the user's excludes file. The repository's own config has no
// say, as that of an unpacked archive could name any file.
func (r *Repo) UserExcludesFile() string {
	path, config := userConfigFile("ignore"), r.Config()
	for _, setting := range config.settings[:config.outer] {
		if setting.Key == "core.excludesfile" {
			path = expandHome(setting.Value)
		}
	}
	return path
}

// Attributes returns the contents of the user's attributes file, which yields to every
// .gitattributes, and of info/attributes, which overrides them.
func (r *Repo) Attributes() (user, info []byte) {
	return r.userFile("core.attributesfile", "attributes"), r.held(r.Common(), "info/attributes")
}

// HooksPath returns core.hooksPath as an absolute path, or "" if it is unset or r is nil.
func (r *Repo) HooksPath() string {
	if r == nil {
		return ""
	}
	path := r.Config().String("core.hookspath")
	if path == "" {
		return ""
	}
	return joinUnlessAbs(r.Top, expandHome(path))
}

func (r *Repo) userFile(key, defaultName string) []byte {
	path := userConfigFile(defaultName)
	for _, setting := range r.Config().settings {
		// A fenced repository does not get to name files outside itself.
		if setting.Key == key && !setting.fenced {
			path = expandHome(setting.Value)
		}
	}
	if path == "" {
		return nil
	}
	dir, name := filepath.Split(joinUnlessAbs(r.Top, path))
	return r.held(Dir{path: dir}, name)
}

// held reads a small file, or returns what it read before if the file has not changed.
func (r *Repo) held(dir Dir, name string) []byte {
	key, now := filepath.Join(dir.path, name), dir.Stamp(name)
	r.mu.Lock()
	defer r.mu.Unlock()
	if file := r.files[key]; file.stamp.Holds(now) {
		return file.content
	}
	content, _ := dir.read(name, maxSettingsFile)
	if r.files == nil {
		r.files = map[string]heldFile{}
	}
	r.files[key] = heldFile{now, content}
	return content
}

func home() string {
	if dir := os.Getenv("HOME"); dir != "" {
		return dir
	}
	dir, _ := os.UserHomeDir()
	return dir
}

func expandHome(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found && home() != "" {
		return filepath.ToSlash(home()) + "/" + rest
	}
	return path
}

func userConfigFile(name string) string {
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return filepath.Join(dir, "git", name)
	}
	if home() == "" {
		return ""
	}
	return filepath.Join(home(), ".config", "git", name)
}

// outerConfigFiles lists the system's and the user's config files, weakest first.
func outerConfigFiles(top string) []string {
	var files []string
	switch named := os.Getenv("GIT_CONFIG_SYSTEM"); {
	case parseBool(os.Getenv("GIT_CONFIG_NOSYSTEM"), false):
	case named != "":
		files = append(files, named)
	case runtime.GOOS == "windows":
		files = append(files, windowsSystemConfig(top))
	case runtime.GOOS == "darwin":
		files = append(files, "/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig")
	default:
		files = append(files, "/etc/gitconfig")
	}
	if named := os.Getenv("GIT_CONFIG_GLOBAL"); named != "" {
		return append(files, named)
	}
	return append(files, userConfigFile("config"), expandHome("~/.gitconfig"))
}

// Hooks gives those of some hooks that the repository has.
func (r *Repo) Hooks(names []string) []string {
	folder, within := r.Common(), "hooks/"
	if path := r.HooksPath(); path != "" {
		folder, within = Dir{path: path}, ""
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !folder.Exists(within + name) })
}
