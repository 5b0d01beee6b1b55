// Package pythons finds the operator's installations of Python, on PATH or not, any of which a virtual
// environment may be based on. They are found where their installers put them. The environment's own
// pyvenv.cfg and links are never read, as the client can write those.
package pythons

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/policy"
	"paddock/internal/proc"
)

// Folders are those that a run must see. Some may not exist.
func Folders(finder *proc.Finder) []string {
	home := finder.Getenv("HOME")
	under := func(variable, rest string) string {
		if value := finder.Getenv(variable); value != "" {
			return filepath.Join(value, rest)
		}
		return ""
	}
	// These hold nothing but interpreters. Package sandbox shares pyenv's, uv's, asdf's and mise's default folders.
	folders := []string{
		under("UV_PYTHON_INSTALL_DIR", ""), under("XDG_DATA_HOME", "uv/python"), under("PYENV_ROOT", "versions"),
		under("ASDF_DATA_DIR", "installs/python"), under("MISE_DATA_DIR", "installs/python"), under("XDG_DATA_HOME", "mise/installs/python"),
		under("HOME", "Library/Application Support/uv/python"), under("HOME", ".rye/py"), under("HOME", ".local/share/pdm/python"),
		under("HOME", ".local/share/pypoetry/python"), under("HOME", ".local/share/hatch/pythons"),
		"/opt/hostedtoolcache/Python", "/opt/local/Library/Frameworks", "/opt/local/lib",
	}
	bases := []string{under("MAMBA_ROOT_PREFIX", ""), under("CONDA_EXE", "../.."), under("HOME", ".conda"), under("HOME", ".local/share/mamba")}
	for _, name := range []string{"miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba", "conda"} {
		bases = append(bases, under("HOME", name), under("HOME", "opt/"+name), "/opt/"+name)
	}
	// conda and mamba record each environment that they make.
	recorded, _ := os.ReadFile(under("HOME", ".conda/environments.txt"))
	prefixes := append(strings.Split(strings.ReplaceAll(string(recorded), "\r", ""), "\n"), under("CONDA_PREFIX", ""))
	for _, base := range slices.DeleteFunc(bases, func(base string) bool { return base == "" }) {
		prefixes = append(prefixes, base)
		entries, _ := os.ReadDir(filepath.Join(base, "envs"))
		for _, entry := range entries {
			prefixes = append(prefixes, filepath.Join(base, "envs", entry.Name()))
		}
	}
	for _, prefix := range prefixes {
		folders = append(folders, condaFolders(prefix)...)
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return folder == "" || policy.Within(folder, home) })
}

// condaFolders are the parts of a conda environment that its Python needs. The rest records
// channels' tokens and the environment's variables. A link counts as no part, since the environment
// may lie in a project where some other client writes.
func condaFolders(prefix string) (folders []string) {
	for _, mark := range []string{"conda-meta", "bin/python"} {
		if _, err := os.Lstat(filepath.Join(prefix, mark)); err != nil || !filepath.IsAbs(prefix) {
			return nil
		}
	}
	resolved, _ := proc.Installed(prefix)
	for _, name := range []string{"bin", "lib", "include", "ssl/cacert.pem", "share/zoneinfo"} {
		if part, found := proc.Installed(filepath.Join(prefix, name)); found && part == filepath.Join(resolved, name) {
			folders = append(folders, filepath.Join(prefix, name))
		}
	}
	// OpenSSL reads the bundle through this link.
	if target, _ := os.Readlink(filepath.Join(prefix, "ssl/cert.pem")); target == "cacert.pem" && slices.Contains(folders, filepath.Join(prefix, "ssl", target)) {
		folders = append(folders, filepath.Join(prefix, "ssl/cert.pem"))
	}
	return folders
}
