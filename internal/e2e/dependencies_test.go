//go:build unix

package e2e

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func TestDependenciesAreReadAndNothingElseOutside(t *testing.T) {
	t.Parallel()
	const (
		module = "home/go/pkg/mod/example.com/lib@v1.0.0/"
		crate  = "home/.cargo/registry/src/index/lib-1.0.0/"
		python = "home/.pyenv/versions/3.12.0/lib/python3.12/"
		hidden = "HIDDEN_CONTENT\n"
	)
	token := testkit.Token(1)
	sources := testkit.Files{
		module + "lib.go":    "package lib\n\n// Answer is known.\nfunc Answer() int { return 42 }\n\nconst token = \"" + token + "\"\n",
		crate + "src/lib.rs": "pub fn answer() {}\n", python + "site-packages/lib/__init__.py": "answer = 42\n",
		"home/.rustup/toolchains/stable/lib/rustlib/src/rust/library/core/src/lib.rs": "pub mod answer;\n",
	}
	closed := testkit.Files{
		"home/go/pkg/mod/cache/vcs/abc/config": hidden, "home/go/pkg/mod/cache/download/example.com/lib/@v/list": hidden,
		"home/.cargo/config.toml": hidden, crate + ".cargo/config.toml": hidden, module + "server.key": hidden, module + "lib.private": hidden,
		"home/go/pkg/mod/corp.example/lib@v1.0.0/lib.go": hidden, "home/.cargo/git/checkouts/lib/1/lib.rs": hidden,
		// What only the repository names.
		"elsewhere/lib@v1/lib.go": hidden, "elsewhere/lib/python3.12/site-packages/lib.py": hidden,
	}
	top := testkit.Tree(t, sources)
	at := func(name string) string { return filepath.Join(top, name) }
	testkit.Write(t, top, closed)
	testkit.Write(t, top, testkit.Files{
		"paddock.toml":          "[paths]\ndeny = [\"*.private\", \"~/go/pkg/mod/corp.example\", \"~/.cargo/git\"]\nallow = [\"*.key\"]\n[secrets]\nexempt = [\"*.go\"]\n",
		"repo/go.mod":           "module app\n\nreplace example.com/lib => ../elsewhere/lib@v1\n",
		"repo/go.env":           "GOMODCACHE=" + at("elsewhere") + "\n",
		"repo/.venv/pyvenv.cfg": "home = " + at("elsewhere/bin") + "\n",
		"repo/.venv/lib/python3.12/site-packages/more.pth": at("elsewhere/lib/python3.12/site-packages") + "\n",
	})
	for link, target := range map[string]string{
		module + "out.go": "elsewhere/lib@v1/lib.go", module + "clone.go": "home/go/pkg/mod/cache/vcs/abc/config", module + "key.go": module + "server.key",
		"repo/linked.go": module + "lib.go",
	} {
		testkit.Symlink(t, top, link, at(target))
		closed[link] = hidden
	}
	serve := func(root, profile string) *testkit.Client {
		cmd := testkit.Command(t, "--workspace", at(root), "--security-profile", profile, "--config", at("paddock.toml"), "--state-dir", testkit.TempDir(t))
		cmd.Env = append(testkit.Environ(at("home")), "GOPATH=", "GOMODCACHE=", "CARGO_HOME=", "RUSTUP_HOME=")
		return testkit.Connect(t, cmd)
	}
	trusted, readOnly := serve("repo", "trusted"), serve("repo", "read-only")
	before := testkit.Snapshot(t, at("home"))

	for name := range sources {
		if reply := trusted.OK("fs_read", testkit.Args{"path": at(name)}); !strings.Contains(strings.ToLower(reply), "answer") || strings.Contains(reply, token) {
			t.Errorf("%s reads as:\n%s", name, reply)
		}
		readOnly.Fails("outside_workspace", "fs_read", testkit.Args{"path": at(name)})
	}
	file := at(module + "lib.go")
	if reply := trusted.OK("fs_read", testkit.Args{"path": file, "symbol": "Answer"}); !strings.Contains(reply, "lines 3-4 of 6") {
		t.Errorf("the symbol reads as:\n%s", reply)
	}
	for name := range closed {
		if reply, failed := trusted.Call("fs_read", testkit.Args{"path": at(name)}); !failed || strings.Contains(reply, "HIDDEN") {
			t.Errorf("%s reads as:\n%s", name, reply)
		}
	}
	if reply := trusted.Fails("not_found", "fs_read", testkit.Args{"path": at(module + "lib.txt")}); strings.Contains(reply, "lib.go") {
		t.Errorf("a missing name gives away another:\n%s", reply)
	}
	for tool, args := range map[string]testkit.Args{
		"fs_read": {"path": at(module)}, "fs_list": {"path": at(module)}, "search": {"pattern": "Answer", "path": at(module)},
		"fs_write": {"path": at(module + "new.go"), "content": "x"}, "fs_delete": {"path": at(module), "recursive": true},
		"fs_move": {"from": at(module), "to": "taken"},
	} {
		trusted.Fails("outside_workspace", tool, args)
	}
	for _, script := range []string{"echo x >> " + file, "sed -i s/42/43/ " + file, "rm " + file, "ls " + at(module), "grep -r Answer " + at(module)} {
		if reply, _ := trusted.Call("sh", testkit.Args{"command": script}); !strings.Contains(reply, "outside") {
			t.Errorf("%s gives:\n%s", script, reply)
		}
	}
	if !maps.Equal(before, testkit.Snapshot(t, at("home"))) {
		t.Error("a package folder has changed")
	}

	// A client that can write the user's settings, or a link on the way to a folder, adds none.
	testkit.Write(t, top, testkit.Files{"home/.config/go/env": "GOMODCACHE=" + at("elsewhere") + "\n"})
	serve("home/.config", "trusted").Fails("outside_workspace", "fs_read", testkit.Args{"path": at("elsewhere/lib@v1/lib.go")})
	testkit.Write(t, top, testkit.Files{"home/.config/go/env": "GOMODCACHE=" + at("repo/cache") + "\n"})
	testkit.Symlink(t, top, "repo/cache", at("elsewhere"))
	trusted.Fails("outside_workspace", "fs_read", testkit.Args{"path": at("elsewhere/lib@v1/lib.go")})
}
