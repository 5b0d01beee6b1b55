package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"paddock/internal/policy"
)

// ProjectEnvironment is Environment as it would be in the project's own terminal: the programs of
// its virtual environments and node_modules folders come first on PATH, from dir up to root, nearest
// first. Both paths are absolute. The client can write those programs, so this is only for what the
// client starts: never for a language server, a hook or git.
func (s *Sandbox) ProjectEnvironment(root, dir string) []string {
	const separator = string(filepath.ListSeparator)
	scripts := map[bool]string{true: "Scripts", false: "bin"}[runtime.GOOS == "windows"]
	var folders []string
	virtual := ""
	for ; policy.Within(root, dir); dir = filepath.Dir(dir) {
		for _, place := range [...][2]string{{".venv", scripts}, {"venv", scripts}, {"node_modules", ".bin"}} {
			top := filepath.Join(dir, place[0])
			if strings.Contains(top[len(filepath.VolumeName(top)):], separator) || !mayHold(top, place[1]) {
				continue
			}
			folders = append(folders, filepath.Join(top, place[1]))
			if virtual == "" && place[1] == scripts {
				virtual = top
			}
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	environment := s.Environment()
	if virtual != "" {
		environment = withVariable(environment, "VIRTUAL_ENV", virtual)
	}
	// Hosts with a window pass no locale, and Ruby, Java and sort then take text for ASCII.
	if valueOf(environment, "LANG") == "" && runtime.GOOS != "windows" {
		environment = withVariable(environment, "LANG", map[bool]string{true: "en_US.UTF-8", false: "C.UTF-8"}[runtime.GOOS == "darwin"])
	}
	if inherited := valueOf(environment, "PATH"); inherited != "" {
		folders = append(folders, inherited)
	}
	return withVariable(environment, "PATH", strings.Join(folders, separator))
}

// mayHold reports whether a folder has a sub-folder by this name. A link counts without being
// followed, so that PATH tells nothing of what lies outside the workspace.
func mayHold(folder, name string) bool {
	info, err := os.Lstat(folder)
	if err == nil && info.IsDir() {
		info, err = os.Lstat(filepath.Join(folder, name))
	}
	return err == nil && info.Mode()&(fs.ModeDir|fs.ModeSymlink|fs.ModeIrregular) != 0
}

func valueOf(environment []string, name string) string {
	for _, variable := range slices.Backward(environment) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

func withVariable(environment []string, name, value string) []string {
	environment = slices.DeleteFunc(environment, func(variable string) bool { return strings.HasPrefix(variable, name+"=") })
	return append(environment, name+"="+value)
}
