package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Finder looks for installed programs and starts none, so every profile may have one. It looks on
// PATH and then in the usual install folders, since hosts pass a short PATH. It never offers a
// program from inside the workspace, where the client may write.
type Finder struct {
	roots   []string
	getenv  func(string) string
	folders func() []string
}

// NewFinder makes a finder for the workspace at root, in the environment that getenv (os.Getenv)
// describes. The server's other roots count as the workspace too, as clients write there. It touches
// the disk only when first asked.
func NewFinder(root string, getenv func(string) string, others ...string) *Finder {
	if runtime.GOOS == "windows" {
		getenv = withWindowsDefaults(getenv)
	}
	f := &Finder{roots: append([]string{root}, others...), getenv: getenv}
	f.folders = sync.OnceValue(func() []string {
		var folders []string
		for _, folder := range append(filepath.SplitList(getenv("PATH")), installFolders(getenv)...) {
			folder = filepath.Clean(folder)
			if filepath.IsAbs(folder) && !slices.Contains(folders, folder) && !f.InWorkspace(folder) {
				folders = append(folders, folder)
			}
		}
		return folders
	})
	return f
}

// WithoutShims returns a finder that skips version managers' shims. A shim chooses what to run from
// files in its working folder, such as .tool-versions, and those can name a program in the workspace.
func (f *Finder) WithoutShims() *Finder {
	return &Finder{roots: f.roots, getenv: f.getenv, folders: sync.OnceValue(func() []string {
		return slices.DeleteFunc(slices.Clone(f.folders()), func(folder string) bool { return filepath.Base(folder) == "shims" })
	})}
}

// OtherRoots lists the roots that the server has besides this workspace's.
func (f *Finder) OtherRoots() []string { return f.roots[1:] }

// Find gives the absolute path of the program with this bare name.
func (f *Finder) Find(name string) (path string, found bool) {
	if name != filepath.Base(name) {
		return "", false
	}
	for _, folder := range f.folders() {
		if path, found := Executable(filepath.Join(folder, name)); found && !f.InWorkspace(path) {
			return path, true
		}
	}
	return "", false
}

// Executable reports whether the absolute path is a program, adding the extension that Windows implies.
func Executable(path string) (string, bool) {
	path, err := exec.LookPath(path)
	return path, err == nil && !isStoreStub(reparseData(path))
}

// Folders lists where Find looks, in order, leaving out folders that do not exist.
func (f *Finder) Folders() []string {
	return slices.DeleteFunc(slices.Clone(f.folders()), func(folder string) bool {
		info, err := os.Stat(folder)
		return err != nil || !info.IsDir()
	})
}

// InWorkspace reports whether the absolute path lies in the workspace, as written or once its links
// are followed. The path need not exist.
func (f *Finder) InWorkspace(path string) bool {
	return slices.ContainsFunc(f.roots, func(root string) bool { return liesIn(root, path) })
}

func liesIn(top, path string) bool {
	root, err := os.Stat(top)
	if err != nil {
		return false
	}
	// Comparing folders rather than names is right where case is ignored, too.
	under := func(path string) bool {
		return climb(path, func(folder string) bool {
			info, err := os.Stat(folder)
			return err == nil && os.SameFile(info, root)
		})
	}
	resolved := path
	climb(path, func(existing string) bool {
		resolved, err = filepath.EvalSymlinks(existing)
		return err == nil
	})
	return under(path) || resolved != path && under(resolved)
}

// climb reports whether test holds for path or any folder above it.
func climb(path string, test func(string) bool) bool {
	for !test(path) {
		parent := filepath.Dir(path)
		if parent == path {
			return false
		}
		path = parent
	}
	return true
}

// Getenv reads the environment that the finder was made with.
func (f *Finder) Getenv(name string) string { return f.getenv(name) }

// Environment is a child's environment: a PATH of the finder's folders, HOME, LANG, what the system
// needs to run anything, and those of the named variables that are set.
func (f *Finder) Environment(names ...string) []string {
	basics := []string{"HOME", "LANG", "TMPDIR"}
	if runtime.GOOS == "windows" {
		basics = append(basics, windowsVariables...)
	}
	environment := []string{"PATH=" + strings.Join(f.Folders(), string(filepath.ListSeparator))}
	if runtime.GOOS == "windows" {
		// Without it, Windows looks for a program in the working folder before PATH.
		environment = append(environment, "NoDefaultCurrentDirectoryInExePath=1")
	}
	for _, name := range append(basics, names...) {
		if value := f.getenv(name); value != "" {
			environment = append(environment, name+"="+value)
		}
	}
	return environment
}

// LookIn finds a bare name on the PATH of env, as a shell in dir would, the workspace included. onHost,
// if not nil, turns a path as the child knows it into the host's.
func LookIn(env []string, dir, name string, onHost func(string) string) (path string, found bool) {
	var folders []string
	for _, variable := range env {
		if value, isPath := strings.CutPrefix(variable, "PATH="); isPath {
			folders = filepath.SplitList(value)
		}
	}
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(dir, folder)
		}
		path = filepath.Join(folder, name)
		if onHost != nil && onHost(path) != path {
			// A link there leads to where it does in the sandbox, which the host cannot follow.
			if info, err := os.Lstat(onHost(path)); err == nil && !info.IsDir() {
				return path, true
			}
		} else if path, found := Executable(path); found {
			return path, true
		}
	}
	return "", false
}
