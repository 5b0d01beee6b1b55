//go:build unix

package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"paddock/internal/proc"
	"paddock/internal/testkit"
)

func TestToolchainsAreSharedAndTheirCredentialsAreNot(t *testing.T) {
	shared := []string{
		".cargo/bin/cargo", ".cargo/registry/index", ".rustup/settings.toml", "go/pkg/mod/x", "sdk/go1.26/bin/go", "sdk/go1.26/pkg/tool/x", "sdk/go1.26/src/x",
		".pyenv/shims/python", ".pyenv/versions/3/bin/python", ".nvm/versions/node/v22/bin/node", ".nvm/versions/node/v22/lib/node_modules/npm/x",
		".local/share/pipx/venvs/ruff/bin/ruff", ".local/share/pipx/venvs/ruff/pyvenv.cfg", "bin/tool", "other/bin/tool",
		".local/share/uv/python/cpython-3.13/bin/python", "miniforge3/envs/a/bin/python", "miniforge3/envs/a/lib/x", "far away/bin/python", "far away/ssl/cacert.pem",
	}
	private := []string{
		".cargo/credentials.toml", ".local/share/keyrings/login", ".nvm/versions/node/v22/etc/npmrc", ".config/go/env", ".ssh/id_rsa", "go/src/x", "other/.env", "lib/x",
		".local/share/uv/credentials/x", "miniforge3/.condarc", "miniforge3/envs/a/conda-meta/state", "far away/conda-meta/state", "named/bin/python", "named/conda-meta/x",
	}
	home := testkit.TempDir(t)
	for _, name := range append(shared, private...) {
		testkit.Write(t, home, testkit.Files{name: ""})
		testkit.Must(t, os.Chmod(filepath.Join(home, name), 0o755))
	}
	testkit.Symlink(t, home, ".local/bin/ruff", "../share/pipx/venvs/ruff/bin/ruff")
	env := map[string]string{"HOME": home, "PATH": home + ":" + home + "/bin:" + home + "/other/bin:" + home + "/sdk/go1.26/bin:" + home + "/.pyenv/shims"}
	root := testkit.TempDir(t)
	testkit.Write(t, home, testkit.Files{".conda/environments.txt": home + "/far away\r\n"})
	testkit.Symlink(t, home, "far away/lib", "../.ssh")
	testkit.Write(t, root, testkit.Files{".venv/pyvenv.cfg": "home = " + home + "/named/bin\n"})
	testkit.Symlink(t, root, ".venv/bin/python", home+"/named/bin/python")
	var sp spec
	sp.setMounts(root, true, toolchainFolders(proc.NewFinder(root, func(name string) string { return env[name] })), nil)
	for i, name := range append(shared, private...) {
		if want := i < len(shared); sp.readable(filepath.Join(home, name)) != want {
			t.Errorf("%s is readable: %v", name, !want)
		}
	}
}

func TestOnlyAnNpmrcOfPlainSettingsIsShown(t *testing.T) {
	for content, want := range map[string]bool{
		"prefix = /opt/homebrew\n": true, "": true, "prefix=/usr\n//example.invalid/:_auth=x\n": false, "# note\n": false, "registry=https://a:b@example.invalid\n": false,
	} {
		if isPlainNpmrc(testkit.Tree(t, testkit.Files{"npmrc": content})+"/npmrc") != want {
			t.Errorf("%q is shown: %v", content, !want)
		}
	}
}
