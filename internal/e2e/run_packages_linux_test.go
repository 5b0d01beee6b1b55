//go:build !portable

// The sandbox has no portable twin, so one install with each tool is enough.

package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"testing"

	"paddock/internal/testkit"
)

func zipOf(t *testing.T, files testkit.Files) string {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range files {
		file, err := archive.Create(name)
		testkit.Must(t, err)
		_, _ = io.WriteString(file, content) // a Buffer takes every write
	}
	testkit.Must(t, archive.Close())
	return out.String()
}

func tarballOf(t *testing.T, files testkit.Files) string {
	t.Helper()
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for name, content := range files {
		testkit.Must(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, _ = io.WriteString(archive, content) // a Buffer takes every write
	}
	testkit.Must(t, archive.Close())
	testkit.Must(t, compressed.Close())
	return out.String()
}

// Each tool installs from the operator's mirror, which only that tool's config names, behind the
// operator's proxy and CA. A second call then uses the package.
func TestPackageToolsInstallFromTheOperatorsMirrors(t *testing.T) {
	t.Parallel()
	const wheelName, goMod = "answer-1.0-py3-none-any.whl", "module example.test/answer\n"
	wheel := zipOf(t, testkit.Files{
		"answer.py":                     "print('the answer')\n",
		"answer-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n",
		"answer-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"answer-1.0.dist-info/RECORD":   "",
	})
	page := `<!DOCTYPE html><a href="/` + wheelName + `">` + wheelName + `</a>`
	tarball := tarballOf(t, testkit.Files{"package/package.json": `{"name":"answer","version":"1.0.0"}`, "package/index.js": `console.log("the answer")`})
	integrity := sha512.Sum512([]byte(tarball))
	crate := tarballOf(t, testkit.Files{"answer-1.0.0/Cargo.toml": "[package]\nname = 'answer'\nversion = '1.0.0'\n", "answer-1.0.0/src/lib.rs": "// the answer\n"})
	const cargoIndex = `{"dl":"https://crates.mirror.test"}`

	for program, project := range map[string]struct {
		home, files, served testkit.Files
		install, use        string
		hosts               []string
	}{
		"pip3": {
			home:    testkit.Files{".config/pip/pip.conf": "[global]\nindex-url = https://pip.mirror.test/simple\ncert = ~/ca.pem\n"},
			served:  testkit.Files{"pip.mirror.test/simple/answer/": page, "pip.mirror.test/" + wheelName: wheel},
			install: "python3 -m venv .venv && .venv/bin/pip install answer", use: ".venv/bin/python -c 'import answer'", hosts: []string{"pip.mirror.test:443"},
		},
		"uv": {
			home:    testkit.Files{".config/uv/uv.toml": "[[index]]\nurl = 'https://uv.mirror.test/simple'\ndefault = true\n"},
			files:   testkit.Files{"pyproject.toml": "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.8'\ndependencies = ['answer']\n"},
			served:  testkit.Files{"uv.mirror.test/simple/answer/": page, "uv.mirror.test/" + wheelName: wheel},
			install: "uv sync --no-python-downloads", use: ".venv/bin/python -c 'import answer'", hosts: []string{"uv.mirror.test:443"},
		},
		"npm": {
			home: testkit.Files{".npmrc": "registry=https://npm.mirror.test/\ncafile=~/ca.pem\n"},
			files: testkit.Files{
				"package.json": `{"dependencies":{"answer":"1.0.0"}}`,
				"package-lock.json": `{"lockfileVersion":3,"packages":{"":{"dependencies":{"answer":"1.0.0"}},` +
					`"node_modules/answer":{"version":"1.0.0","integrity":"sha512-` + base64.StdEncoding.EncodeToString(integrity[:]) + `"}}}`,
			},
			served: testkit.Files{
				"npm.mirror.test/answer":     `{"name":"answer","versions":{"1.0.0":{"name":"answer","version":"1.0.0","dist":{"tarball":"https://npm.mirror.test/answer.tgz"}}}}`,
				"npm.mirror.test/answer.tgz": tarball,
			},
			install: "npm ci", use: "node node_modules/answer", hosts: []string{"npm.mirror.test:443"},
		},
		"go": {
			home:  testkit.Files{".config/go/env": "GOPROXY=https://go.mirror.test\nGOSUMDB=off\n"},
			files: testkit.Files{"go.mod": "module app\n\ngo 1.22\n\nrequire example.test/answer v1.0.0\n"},
			served: testkit.Files{
				"go.mirror.test/example.test/answer/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
				"go.mirror.test/example.test/answer/@v/v1.0.0.mod":  goMod,
				"go.mirror.test/example.test/answer/@v/v1.0.0.zip": zipOf(t, testkit.Files{
					"example.test/answer@v1.0.0/go.mod": goMod, "example.test/answer@v1.0.0/a.go": "// Package answer has the answer.\npackage answer\n",
				}),
			},
			install: "go mod download all", use: "GOPROXY=off go list -f '{{.Doc}}' example.test/answer", hosts: []string{"go.mirror.test:443"},
		},
		"cargo": {
			home: testkit.Files{
				".cargo/config.toml": "[source.crates-io]\nreplace-with = 'mirror'\n[source.mirror]\nregistry = 'sparse+https://cargo.mirror.test/'\n[http]\ncainfo = '~/ca.pem'\n",
				".cargo/registry/index/cargo.mirror.test-0123456789abcdef/config.json": cargoIndex,
			},
			files: testkit.Files{"Cargo.toml": "[package]\nname = 'app'\nversion = '1.0.0'\n[dependencies]\nanswer = '1'\n", "src/lib.rs": ""},
			served: testkit.Files{
				"cargo.mirror.test/config.json":            cargoIndex,
				"cargo.mirror.test/an/sw/answer":           fmt.Sprintf(`{"name":"answer","vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`, sha256.Sum256([]byte(crate))),
				"crates.mirror.test/answer/1.0.0/download": crate,
			},
			install: "cargo fetch", use: "cargo vendor -q --offline --respect-source-config >/dev/null; cat vendor/answer/src/lib.rs",
			hosts: []string{"cargo.mirror.test:443", "crates.mirror.test:443"},
		},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, program)
			network, root := newIntranet(t, project.served), testkit.Tree(t, testkit.Files{".gitignore": ".venv\nnode_modules\n"})
			testkit.Write(t, root, project.files)
			client, _ := network.serve(t, root, project.home, "--allow-network", "packages")
			wantMatch(t, finished(client, client.OK("run_command", shellCommand(project.install))), `^exit 0 `)
			wantMatch(t, shFinished(client, project.use), `the answer`)
			if asked := network.hostsAsked(); !slices.Equal(asked, project.hosts) {
				t.Errorf("the operator's proxy was asked for %v", asked)
			}
		})
	}
}
