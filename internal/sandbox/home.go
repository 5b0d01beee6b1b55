package sandbox

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/text"
	"paddock/internal/workspace/confine"
	"paddock/internal/workspace/statedir"
)

// prepareHome makes the folder that a confined program takes for the home folder. Build caches fall
// into it by themselves and last from run to run, apart from the user's own, which a run could
// otherwise poison.
func (s *Sandbox) prepareHome(survey *confine.Survey, access Access) (string, error) {
	folder, err := s.makeHome(survey.Root, access)
	if err != nil {
		return "", err
	}
	// Earlier runs wrote here, so no link in it may be followed out.
	home, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	defer home.Close()

	// Errors are ignored: only an earlier run can have broken this folder, and only runs suffer from it.
	downloads := s.options.Downloads && access.Write
	for name, target := range sharedWithHome(s.finder) {
		current, _ := home.Readlink(name)
		if _, err := os.Stat(target); err != nil || downloads && isPackageCache(name) {
			target = ""
		}
		if current != target && current != "" {
			_ = home.Remove(name)
		}
		if current != target && target != "" && home.MkdirAll(path.Dir(name), 0o700) == nil {
			_ = home.Symlink(target, name)
		}
	}
	settings, flags := "GOMODCACHE="+GoModuleCache(s.finder)+"\n", ""
	if downloads {
		// The user's cache has the layout of a proxy, so nothing in it is fetched again.
		settings, flags = "GOPROXY=file://"+GoModuleCache(s.finder)+"/cache/download,"+goProxy(s.finder)+"\n", "-modcacherw"
	}
	if access.Write {
		settings += goBuildSettings(s.finder, flags)
		includes := ""
		if runtime.GOOS == "darwin" {
			includes = includeSubstitutes(home, survey.Substitutes)
		}
		prepareGit(home, includes, s.userExcludes(survey))
	}
	replace(home, goSettingsFile(), settings)
	return folder, nil
}

// makeHome gives the real path of that folder.
func (s *Sandbox) makeHome(root string, access Access) (string, error) {
	if s.options.StateDir == "" {
		return "", errors.New("there is no state folder")
	}
	folder := filepath.Join(statedir.Homes(s.options.StateDir, root), map[bool]string{true: "run", false: "read-" + url.QueryEscape(access.reader)}[access.Write])
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(folder)
}

// prepareGit gives git an identity, without which a test cannot commit in a repository of its own,
// and the user's excludes. The user's config is not shared, as it may hold credentials.
func prepareGit(home *os.Root, includes, excludes string) {
	replace(home, ".config/git/config", "[user]\n\tname = Paddock\n\temail = sandbox@paddock.invalid\n"+includes)
	replace(home, ".config/git/ignore", excludes)
	if _, err := home.Lstat(".gitconfig"); err != nil {
		replace(home, ".gitconfig", "") // or git config --global would write to the file above
	}
}

// clientWritable lists the folders in which a client can make files and links.
func (s *Sandbox) clientWritable(root string) []string {
	folders := append([]string{root}, s.finder.OtherRoots()...)
	for _, path := range s.options.Write {
		if resolved, found := proc.Installed(path); found {
			folders = append(folders, resolved)
		}
	}
	return folders
}

// userExcludes reads the user's excludes file, unless a client could have chosen what that is.
func (s *Sandbox) userExcludes(survey *confine.Survey) string {
	clientWritable := s.clientWritable(survey.Root)
	file, found := resolveOutside(survey.UserExcludesFile(), clientWritable)
	if !found || slices.ContainsFunc(clientWritable, func(folder string) bool { return policy.Within(folder, file) }) {
		return ""
	}
	content, _ := os.ReadFile(file) // as git, which skips one it cannot read
	return string(content)
}

// plainGoFlag matches the flags that say what is built, and can hold no secret and name no file.
var plainGoFlag = text.LazyPattern(`^--?(trimpath|race|buildvcs|mod|tags)(=[\w.,]*)?$`)

// goBuildSettings carries over the user's settings that change what is built, so that a run builds
// what the user does, and finds it in the user's cache.
func goBuildSettings(finder *proc.Finder, flags string) (settings string) {
	for _, name := range []string{"CGO_ENABLED", "GOEXPERIMENT", "GOAMD64", "GOARM64", "GOTOOLCHAIN", "GOPRIVATE", "GONOSUMDB"} {
		if value := goSetting(finder, name); value != "" {
			settings += name + "=" + value + "\n"
		}
	}
	for flag := range strings.FieldsSeq(goSetting(finder, "GOFLAGS")) {
		if plainGoFlag().MatchString(flag) {
			flags += " " + flag
		}
	}
	return settings + "GOFLAGS=" + strings.TrimSpace(flags) + "\n"
}

// replace writes a file by rename. It opens the old one only if it is regular, as a FIFO would block.
func replace(home *os.Root, name, content string) {
	if info, err := home.Lstat(name); err == nil && info.Mode().IsRegular() && info.Size() == int64(len(content)) {
		if current, _ := home.ReadFile(name); string(current) == content {
			return
		}
	}
	fresh := name + "." + rand.Text()
	if home.MkdirAll(path.Dir(name), 0o700) == nil && home.WriteFile(fresh, []byte(content), 0o600) == nil && home.Rename(fresh, name) != nil {
		_ = home.Remove(fresh)
	}
}

// sharedWithHome maps names in the sandbox's home folder to the user's toolchains and packages,
// which programs look for there.
func sharedWithHome(finder *proc.Finder) map[string]string {
	home, cargo := finder.Getenv("HOME"), cargoHome(finder)
	shared := map[string]string{
		".rustup":         cmp.Or(finder.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")),
		".cargo/registry": filepath.Join(cargo, "registry"),
		".cargo/git":      filepath.Join(cargo, "git"),
	}
	for _, name := range []string{
		".pyenv", ".rbenv", ".asdf", ".tool-versions", ".volta", ".local/lib", ".local/share/mise", ".local/share/uv/python",
		".cache/node/corepack", ".cache/ms-playwright", "Library/Caches/ms-playwright", ".m2/repository", ".nuget/packages",
	} {
		shared[name] = filepath.Join(home, name)
	}
	return shared
}

func cargoHome(finder *proc.Finder) string {
	return cmp.Or(finder.Getenv("CARGO_HOME"), filepath.Join(finder.Getenv("HOME"), ".cargo"))
}

func isPackageCache(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return top == ".cargo" || top == ".cache" || top == "Library" || top == ".m2" || top == ".nuget"
}

// goSettingsFile is where `go env -w` writes, from the home folder.
func goSettingsFile() string {
	if runtime.GOOS == "darwin" {
		return "Library/Application Support/go/env"
	}
	return ".config/go/env"
}

// goSetting reads one of Go's settings from the environment or else the user's file, which is not
// shared since it may hold a proxy's password.
func goSetting(finder *proc.Finder, name string) string {
	return cmp.Or(finder.Getenv(name), settingIn(filepath.Join(finder.Getenv("HOME"), goSettingsFile()), name))
}

func settingIn(file, name string) string {
	content, _ := os.ReadFile(file)
	for line := range strings.Lines(string(content)) {
		if value, found := strings.CutPrefix(line, name+"="); found {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// GoModuleCache is where the user's go command keeps modules and downloaded toolchains.
func GoModuleCache(finder *proc.Finder) string {
	first, _, _ := strings.Cut(goSetting(finder, "GOPATH"), string(filepath.ListSeparator))
	return cmp.Or(goSetting(finder, "GOMODCACHE"), filepath.Join(cmp.Or(first, filepath.Join(finder.Getenv("HOME"), "go")), "pkg", "mod"))
}

// goProxy is the user's proxy unless it holds a password, and else the toolchain's own.
func goProxy(finder *proc.Finder) string {
	if proxy := goSetting(finder, "GOPROXY"); proxy != "" && !strings.Contains(proxy, "@") {
		return proxy
	}
	program, _ := finder.Find("go")
	program, _ = filepath.EvalSymlinks(program)
	if !filepath.IsAbs(program) {
		return "direct"
	}
	return cmp.Or(settingIn(filepath.Join(program, "..", "..", "go.env"), "GOPROXY"), "direct")
}
