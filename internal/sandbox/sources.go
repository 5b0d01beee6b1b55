package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/sandbox/pythons"
	"paddock/internal/workspace/deps"
)

// SourceFolders are the folders in which the operator's toolchains keep the source of packages and of
// their own libraries. They are far narrower than what a run may read: no tool's home, settings or
// programs. No file of the workspace is consulted, and a folder is left out if a client could
// have chosen where it leads.
func (s *Sandbox) SourceFolders(root string) []deps.Folder {
	home, _ := proc.Installed(userHome(s.finder))
	served := append([]string{root}, s.finder.OtherRoots()...)
	clientWritable := s.clientWritable(root)
	var folders []deps.Folder
	add := func(path string, goModules bool) {
		resolved, found := proc.Installed(path)
		if found && runtime.GOOS != "windows" {
			_, found = resolveOutside(path, clientWritable)
		}
		holds := func(inner string) bool { return policy.Within(filepath.ToSlash(resolved), filepath.ToSlash(inner)) }
		if found && filepath.IsAbs(path) && !s.finder.InWorkspace(path) && !holds(home) && !slices.ContainsFunc(served, holds) {
			folders = append(folders, deps.Folder{Path: resolved, GoModules: goModules})
		}
	}
	// The user's settings name folders too, and count unless a client can write them, as in a repository of dotfiles.
	isOperators := func(settings string) bool {
		settings = filepath.Join(home, settings)
		return !s.finder.InWorkspace(settings) && !slices.ContainsFunc(clientWritable, func(folder string) bool { return policy.Within(folder, settings) })
	}
	if isOperators(goSettingsFile()) {
		add(GoModuleCache(s.finder), true)
	}
	var interpreters []string
	if isOperators(".conda/environments.txt") {
		interpreters = pythons.Folders(s.finder)
	}
	for _, path := range slices.Concat(goSources(s.finder), rustSources(s.finder), pythonSources(s.finder, interpreters), bundledStubs(s.finder), systemHeaders()) {
		add(path, false)
	}
	return folders
}

func userHome(finder *proc.Finder) string {
	if runtime.GOOS == "windows" {
		return finder.Getenv("USERPROFILE")
	}
	return finder.Getenv("HOME")
}

// foldersIn gives the folders under base that match any pattern. A link does not count as one.
func foldersIn(base string, patterns ...string) (folders []string) {
	if !filepath.IsAbs(base) {
		return nil
	}
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(base), pattern) // it fails only for a bad pattern
		for _, name := range names {
			if info, err := os.Lstat(filepath.Join(base, name)); err == nil && info.IsDir() {
				folders = append(folders, filepath.Join(base, name))
			}
		}
	}
	return folders
}

// realFolderOf gives the folder that holds an installed program once links are followed, or "".
func realFolderOf(finder *proc.Finder, name string) string {
	program, found := finder.WithoutShims().Find(name)
	if resolved, installed := proc.Installed(program); found && installed {
		return filepath.Dir(resolved)
	}
	return ""
}

// goSources leaves out the toolchains that Go has downloaded, which are modules in the cache.
func goSources(finder *proc.Finder) (folders []string) {
	for _, root := range []string{finder.Getenv("GOROOT"), filepath.Dir(realFolderOf(finder, "go"))} {
		if _, isGoRoot := proc.Installed(filepath.Join(root, "src", "builtin", "builtin.go")); isGoRoot {
			folders = append(folders, filepath.Join(root, "src"))
		}
	}
	return folders
}

func rustSources(finder *proc.Finder) []string {
	return slices.Concat(
		foldersIn(cargoHome(finder), "registry/src", "git/checkouts"),
		foldersIn(sharedWithHome(finder)[".rustup"], "toolchains/*/lib/rustlib/src"),
		foldersIn(filepath.Dir(realFolderOf(finder, "rustc")), "lib/rustlib/src"),
	)
}

// pythonSources are the libraries of the operator's interpreters, with the site-packages in them.
func pythonSources(finder *proc.Finder, installations []string) []string {
	home := userHome(finder)
	folders := slices.Concat(
		foldersIn(home, ".local/lib/python3*", "Library/Python/*/lib/python/site-packages", ".pyenv/versions/*/lib/python3*",
			".local/share/uv/python/*/lib/python3*", ".asdf/installs/python/*/lib/python3*", ".local/share/mise/installs/python/*/lib/python3*"),
		foldersIn(finder.Getenv("APPDATA"), "Python/*/site-packages"),
	)
	for _, installed := range installations {
		if filepath.Base(installed) == "lib" {
			folders = append(folders, foldersIn(installed, "python3*")...)
		} else if filepath.Base(installed) != "bin" && filepath.Base(installed) != "include" {
			folders = append(folders, foldersIn(installed, "*/lib/python3*", "Python.framework/Versions/*/lib/python3*")...)
		}
	}
	for _, bin := range append(finder.Folders(), realFolderOf(finder, "python3"), realFolderOf(finder, "python")) {
		if filepath.Base(bin) == "bin" {
			folders = append(folders, foldersIn(filepath.Dir(bin), "lib/python3*", "lib64/python3*")...)
		} else if _, found := proc.Installed(filepath.Join(bin, "python.exe")); found {
			folders = slices.Concat(folders, foldersIn(bin, "Lib"), foldersIn(filepath.Dir(bin), "Lib/site-packages"))
		}
	}
	return folders
}

// bundledStubs are the declarations that come with a language server: typeshed and lib.d.ts. On Windows
// a program on PATH is a script beside node_modules, and elsewhere a link into it.
func bundledStubs(finder *proc.Finder) (folders []string) {
	const typeshed = "dist/typeshed-fallback"
	for _, program := range []string{"pyright-langserver", "basedpyright-langserver", "typescript-language-server", "tsc"} {
		folder := realFolderOf(finder, program)
		folders = append(folders, foldersIn(folder, typeshed)...)
		for ; filepath.IsAbs(folder) && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			folders = append(folders, foldersIn(filepath.Join(folder, "node_modules"),
				"pyright/"+typeshed, "basedpyright/"+typeshed, "typescript/lib", "@typescript/*/lib")...)
		}
	}
	return folders
}

func systemHeaders() []string { return foldersIn("/usr", "include", "local/include") }
