package proc

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/text"
)

// Installed gives the real path of a file or folder of an installed program or library, with its
// links followed. It opens nothing.
func Installed(path string) (resolved string, found bool) {
	resolved, err := filepath.EvalSymlinks(path)
	return resolved, err == nil
}

// ReadInstalled gives the start of a file of an installed program, such as the one with its version, or
// nothing. It is never for the workspace's files.
func ReadInstalled(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	return string(content)
}

// shimTarget matches the script that npm's, pnpm's and Yarn's shims start, from the shim's own folder.
var shimTarget = text.LazyPattern(`(?:\$basedir\w*"?/'?|%~dp0\\?|%dp0%\\)([^"'\r\n]*node_modules[/\\][^"'\r\n]+)["'] +(?:"\$@"|%\*)`)

// Launched gives the real path of what a program starts, through links and package managers' shims.
func Launched(program string) string {
	resolved, found := Installed(program)
	if !found {
		return program
	}
	var targets []string
	if strings.TrimSuffix(filepath.Base(resolved), ".exe") == "volta-shim" {
		packages := filepath.Join(program, "..", "..", "tools", "image", "packages")
		for _, depth := range []string{"*", "@*/*"} {
			matches, _ := filepath.Glob(filepath.Join(packages, depth, "bin", filepath.Base(program)))
			targets = append(targets, matches...)
		}
	} else if match := shimTarget().FindStringSubmatch(ReadInstalled(resolved)); match != nil {
		targets = []string{filepath.Join(filepath.Dir(resolved), filepath.FromSlash(strings.ReplaceAll(match[1], `\`, "/")))}
	}
	for _, target := range targets {
		if target, found := Installed(target); found {
			return target
		}
	}
	return resolved
}

// PackageFolders gives the folders in which a package manager keeps a file's package and all that it
// depends on. They hold packages and nothing else.
func PackageFolders(file string) (folders []string) {
	file = filepath.ToSlash(file)
	for _, name := range []string{"/node_modules/", "/.pnpm/", "/mason/packages/"} {
		if above, _, found := strings.Cut(file, name); found {
			folders = append(folders, filepath.Clean(above+name))
		}
	}
	// pnpm links a global package from global/ to its place in global/ or store/VERSION/links.
	parts := strings.Split(file, "/")
	if at := slices.Index(parts, "links"); at > 2 && parts[at-2] == "store" {
		folders = append(folders, strings.Join(parts[:at+1], "/"), strings.Join(parts[:at-2], "/")+"/global")
	} else if at := slices.Index(parts, "global"); at > 0 && slices.Contains(parts[at:], ".pnpm") {
		folders = append(folders, strings.Join(parts[:at+1], "/"))
	}
	return folders
}
