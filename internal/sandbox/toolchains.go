package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/sandbox/pythons"
	"paddock/internal/text"
)

// systemFolders are what any program may need to read. They leave out /home, /var, /run and /tmp,
// where people's files and the host's sockets are.
func systemFolders(network bool) []string {
	if runtime.GOOS == "darwin" {
		return []string{
			"/usr", "/bin", "/sbin", "/etc", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes",
			"/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java",
			"/Library/Preferences/com.apple.dt.Xcode.plist", "/var/db/timezone", "/var/db/dyld", "/var/db/xcode_select_link",
			"/var/select", "/var/run/resolv.conf", "/nix/store", selectedXcode(),
		}
	}
	folders := []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix/store", "/gnu/store", "/snap",
		"/sys/devices/system/cpu", "/sys/kernel/mm/transparent_hugepage",
	}
	if network {
		folders = append(folders, "/etc/resolv.conf") // often a link into /run
	}
	return folders
}

// selectedXcode is the bundle that xcode-select(1) has chosen, whose tools load all of it.
func selectedXcode() string {
	developer, _ := os.Readlink("/var/db/xcode_select_link") // without it the default is in use
	if bundle, found := strings.CutSuffix(developer, ".app/Contents/Developer"); found {
		return bundle + ".app"
	}
	return "/Applications/Xcode.app"
}

// systemSecrets lie in folders that are shared. Most are unreadable by their mode, but not to root.
func systemSecrets(finder *proc.Finder) []string {
	var secrets []string
	for _, path := range []string{
		"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/master.passwd", "/etc/security/opasswd", "/etc/krb5.keytab",
		"/etc/ssh", "/etc/ssl/private", "/etc/pki/tls/private", "/etc/letsencrypt", "/etc/wireguard", "/etc/NetworkManager",
		"/etc/kubernetes", "/etc/docker", "/etc/apt/auth.conf", "/etc/apt/auth.conf.d", "/etc/environment", "/etc/npmrc",
		"/usr/etc/npmrc", "/usr/local/etc/npmrc", "/opt/homebrew/etc/npmrc",
	} {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && !finder.InWorkspace(resolved) && !isPlainNpmrc(resolved) {
			secrets = append(secrets, resolved)
		}
	}
	return secrets
}

// plainNpmrc matches a file of only such settings as Node's installers write.
var plainNpmrc = text.LazyPattern(`^(\s*(prefix|python|globalconfig|globalignorefile|fund|audit|update-notifier) *= *[\w./-]*)*\s*$`)

// isPlainNpmrc spares a run pnpm's warning, on each start, that it cannot read the file.
func isPlainNpmrc(path string) bool {
	if filepath.Base(path) != "npmrc" {
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && plainNpmrc().Match(content)
}

// toolchainFolders are the installations of the programs that the finder can find, and the caches
// of packages that they have fetched.
func toolchainFolders(finder *proc.Finder) []string {
	home, system := finder.Getenv("HOME"), systemFolders(false)
	inSystem := func(path string) bool {
		return slices.ContainsFunc(system, func(folder string) bool { return policy.Within(folder, path) })
	}
	var folders []string
	for _, folder := range finder.Folders() {
		if folder == "/" || policy.Within(folder, home) {
			continue
		}
		folders = append(append(folders, folder), installationAround(folder, home)...)
		if inSystem(folder) && folder != "/usr/local/bin" {
			continue
		}
		// Installers such as npm and pipx put a link on PATH and the program elsewhere.
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink != 0 {
				folders = append(folders, installationOf(filepath.Join(folder, entry.Name()), home)...)
			}
		}
	}
	for _, target := range sharedWithHome(finder) {
		folders = append(folders, target)
	}
	folders = append(folders, pythons.Folders(finder)...)
	folders = append(folders, GoModuleCache(finder), finder.Getenv("GOROOT"), finder.Getenv("JAVA_HOME"))
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil || !filepath.IsAbs(path) || inSystem(path) && !slices.Contains(finder.Folders(), path)
	})
}

// installationOf gives a program's own file, with links followed, and what was installed with it.
func installationOf(program, home string) []string {
	resolved, err := filepath.EvalSymlinks(program)
	if _, runs := proc.Executable(resolved); err != nil {
		return nil
	} else if above, _, found := strings.Cut(resolved, "/node_modules/"); found {
		return []string{above + "/node_modules"}
	} else if !runs {
		return nil
	}
	return append(installationAround(filepath.Dir(resolved), home), resolved)
}

// installationAround gives what belongs with a folder of programs. The folder above it is shared
// whole only if it is plainly a toolchain, as ~/.cargo and ~/.local hold credentials too.
func installationAround(bin, home string) []string {
	prefix := filepath.Dir(bin)
	switch filepath.Base(bin) {
	case ".bin":
		return []string{prefix}
	case "bin", "sbin", "shims":
	default:
		return nil
	}
	if prefix == "/" || policy.Within(prefix, home) {
		return nil
	}
	for _, mark := range []string{"pkg/tool", "shims", "pyvenv.cfg", "conda-meta", "Cellar", "lib/rustlib", "lib/modules", "boot", "tools/image"} {
		if _, err := os.Stat(filepath.Join(prefix, mark)); err == nil && prefix != filepath.Join(home, ".local") {
			return []string{prefix}
		}
	}
	return []string{prefix + "/lib", prefix + "/lib64", prefix + "/libexec", prefix + "/include"}
}
