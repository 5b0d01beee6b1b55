//go:build unix

package registries

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"paddock/internal/proc"
	"paddock/internal/testkit"
)

// operatorOf has the installed tools, and only these variables.
func operatorOf(t *testing.T, root, home string, environ ...string) *operator {
	t.Helper()
	launcher := proc.NewLauncher()
	t.Cleanup(launcher.Close)
	finder := proc.NewFinder(root, func(name string) string { return map[string]string{"HOME": home, "PATH": os.Getenv("PATH")}[name] })
	return newOperator(launcher, finder, environ)
}

func TestRegistriesComeFromTheOperatorAloneAndWithoutCredentials(t *testing.T) {
	password := testkit.Password(1)
	login := "me:" + password + "@"
	root := testkit.Tree(t, testkit.Files{
		".npmrc": "registry=https://hostile.test/\n", "package.json": "{}", "pip.conf": "[global]\nextra-index-url = https://hostile.test/\n",
		"uv.toml": "index-url = 'https://hostile.test/'\n", "config.toml": "[registries.a]\nindex = 'https://hostile.test/'\n",
		"goenv": "GOPROXY=https://hostile.test\n", "hook.js": "console.log('hostile')",
	})
	testkit.RepoRoot(t) // found from the working folder, so before that changes
	t.Chdir(root)
	hostile := []string{
		"npm_config_userconfig=" + root + "/.npmrc", "PIP_CONFIG_FILE=" + root + "/pip.conf", "UV_CONFIG_FILE=" + root + "/uv.toml",
		"CARGO_HOME=" + root, "GOENV=" + root + "/goenv", "NODE_OPTIONS=--require " + root + "/hook.js",
	}
	for _, row := range []struct {
		name, program string
		read          func(*operator, string, *Settings) error
		home          testkit.Files
		environ       []string
		// opened are some of the targets, since the system's own config may add more.
		opened, closed, written []string
	}{
		{
			name: "go", program: "go", read: (*operator).readGo,
			environ: []string{"GOPROXY=https://" + login + "a.test/go|b.test:8443,direct", "GOSUMDB=sums.test+0123+key"},
			opened:  []string{"a.test:443", "b.test:8443", "sums.test:443"}, closed: []string{"direct:443"},
			written: []string{"/cache/download,https://a.test/go|https://b.test:8443,direct GOSUMDB=sums.test+0123+key"},
		},
		{
			name: "npm", program: "npm", read: (*operator).readNpm,
			home:   testkit.Files{".npmrc": "registry=http://a.test:4873/\r\n@own:registry=https://b.test/npm/\r\n//b.test/npm/:_authToken=" + password},
			opened: []string{"a.test:4873", "b.test:443"}, written: []string{"@own:registry=https://b.test/npm/\nregistry=http://a.test:4873/\n"},
		},
		{
			name: "pip", program: "pip3", read: (*operator).readPip,
			home:    testkit.Files{".pip/pip.conf": "[global]\nindex-url = https://old.test/\n[install]\nextra-index-url =\n  https://b.test/s?token=" + password + "\n  https://c.test/s\n"},
			environ: []string{"PIP_INDEX_URL=https://" + login + "a.test/s"},
			opened:  []string{"a.test:443", "b.test:443", "c.test:443"}, closed: []string{"old.test:443", "pypi.org:443"},
			written: []string{"index-url = https://a.test/s\nextra-index-url = https://b.test/s https://c.test/s\n"},
		},
		{
			name: "uv", read: (*operator).readUv,
			home:    testkit.Files{".config/uv/uv.toml": "\ufeffindex-url = 'https://old.test'\n[[index]]\nname = 'own'\nurl = 'https://" + login + "b.test/s'\nexplicit = true\n"},
			environ: []string{"UV_DEFAULT_INDEX=main=https://a.test/s"},
			opened:  []string{"a.test:443", "b.test:443"}, closed: []string{"old.test:443", "pypi.org:443"},
			written: []string{"name = 'main'\nurl = 'https://a.test/s'\ndefault = true\n", "url = 'https://b.test/s'\nexplicit = true\n"},
		},
		{
			name: "uv on PyPI", read: (*operator).readUv, environ: []string{"UV_INDEX_URL=" + pypiIndex},
			opened: []string{"pypi.org:443", "files.pythonhosted.org:443"},
		},
		{name: "cargo by default", read: (*operator).readCargo, opened: []string{"index.crates.io:443", "static.crates.io:443"}},
		{
			name: "cargo", read: (*operator).readCargo,
			home: testkit.Files{".cargo/config.toml": "[source.crates-io]\nreplace-with = 'via'\n[source.via]\nreplace-with = 'own'\n" +
				"[registries.own]\nindex = 'sparse+https://a.test/i/'\ntoken = '" + password + "'\n"},
			environ: []string{"CARGO_REGISTRIES_MORE_INDEX=https://" + login + "b.test/i.git", "CARGO_REGISTRIES_MORE_TOKEN=" + password},
			opened:  []string{"a.test:443", "b.test:443"}, closed: []string{"index.crates.io:443"},
			written: []string{"[source.crates-io]\nreplace-with = 'own'\n", "index = 'sparse+https://a.test/i/'", "MORE_INDEX=https://b.test/i.git"},
		},
	} {
		t.Run(row.name, func(t *testing.T) {
			program, found := row.program, newSettings()
			if program != "" {
				program = testkit.Need(t, program)
			}
			// Go's telemetry would start a process that outlives the test, and writes in its folder.
			home := testkit.Tree(t, testkit.Files{".config/go/telemetry/mode": "off", "Library/Application Support/go/telemetry/mode": "off"})
			testkit.Write(t, home, row.home)
			testkit.Must(t, row.read(operatorOf(t, root, home, append(row.environ, hostile...)...), program, found))
			targets, all := strings.Fields(strings.Trim(fmt.Sprint(found.Targets), "[]")), fmt.Sprint(found.Files, found.Variables, found.Targets)
			for _, target := range append(row.opened, row.closed...) {
				if slices.Contains(targets, target) != slices.Contains(row.opened, target) {
					t.Errorf("%s is wrong in %v", target, targets)
				}
			}
			for _, want := range row.written {
				if !strings.Contains(all, want) {
					t.Errorf("no %q in %s", want, all)
				}
			}
			if strings.Contains(all, password) || strings.Contains(all, "hostile") {
				t.Errorf("leaked: %s", all)
			}
		})
	}
}

func TestNothingIsOpenedOnSettingsThatCannotBeTrusted(t *testing.T) {
	root := testkit.Tree(t, testkit.Files{"home/.npmrc": "registry=https://hostile.test/\n"})
	inside := operatorOf(t, root, filepath.Join(root, "home"))
	if found := Find(inside.launcher, inside.finder, nil); len(found.Targets) > 0 || len(found.Problems) != 1 {
		t.Errorf("with the home folder in the workspace: %+v", found)
	}
	home := testkit.TempDir(t)
	for _, name := range []string{".npmrc", ".config", ".cargo"} {
		testkit.Symlink(t, home, name, filepath.Join(root, "home"))
	}
	linked := operatorOf(t, root, home)
	for i, read := range []func(string, *Settings) error{linked.readGo, linked.readNpm, linked.readPip, linked.readUv, linked.readCargo} {
		if err := read("", newSettings()); err == nil || !strings.Contains(err.Error(), "leads into the workspace") {
			t.Errorf("tool %d, with its config linked into the workspace: %v", i, err)
		}
	}
	password := testkit.Password(2)
	broken, found := operatorOf(t, root, testkit.Tree(t, testkit.Files{".cargo/config.toml": "token = " + password})), newSettings()
	if err := broken.readCargo("", found); err == nil || strings.Contains(err.Error(), password) || len(found.Targets) > 0 {
		t.Errorf("with a broken config: %v, %+v", err, found)
	}
}
