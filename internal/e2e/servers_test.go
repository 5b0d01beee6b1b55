//go:build unix

package e2e

import (
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"paddock/internal/testkit"
)

// served is the binary in the trusted profile, over one project.
type served struct {
	*testing.T
	root   string
	client *testkit.Client
}

// serveWith starts it with more variables, and with a config if that is not empty.
func serveWith(t *testing.T, root, config string, variables ...string) *served {
	args := []string{"--workspace", root, "--security-profile", "trusted"}
	if config != "" {
		args = append(args, "--config", filepath.Join(testkit.Tree(t, testkit.Files{"paddock.toml": config}), "paddock.toml"))
	}
	cmd := testkit.Command(t, args...)
	cmd.Env = append(cmd.Env, variables...)
	return &served{t, root, testkit.Connect(t, cmd)}
}

const withoutSandbox = "[sandbox]\nmode = 'off'\n"

// ask calls again while the server says that it is not ready, as a client would.
func (s *served) ask(tool string, args testkit.Args) (reply string) {
	s.Helper()
	for start := time.Now(); time.Since(start) < 4*time.Minute; {
		reply, _ = s.client.Call(tool, args)
		if !strings.HasPrefix(reply, "not_ready: ") && !strings.HasPrefix(reply, "timeout: ") && !strings.Contains(reply, "[partial: ") {
			break
		}
		s.Logf("%s: %s", tool, reply)
	}
	return reply
}

// want checks that a reply holds each part, and none of those that start with "!".
func (s *served) want(tool string, args testkit.Args, parts ...string) {
	s.Helper()
	reply := s.ask(tool, args)
	s.Logf("%s %v\n%s", tool, args, reply)
	for _, part := range parts {
		if unwanted, negated := strings.CutPrefix(part, "!"); strings.Contains(reply, unwanted) == negated {
			s.Errorf("%s %v: want %q, got:\n%s", tool, args, part, reply)
		}
	}
}

func (s *served) wantDiagnostics(file string, parts ...string) {
	s.Helper()
	s.want("lsp_diagnostics", testkit.Args{"path": file}, parts...)
}

func (s *served) write(name, content string) { testkit.Write(s, s.root, testkit.Files{name: content}) }

// greeting is a project in which lib defines greet, and main and other use it.
type greeting struct {
	files            testkit.Files
	lib, main, other string
	// Replacing breaking's first text in lib with its second gives main the problem.
	breaking [2]string
	problem  string
	// renameFrom is main unless set. noRename is the reason for which the server does not rename.
	renameFrom, noRename string
}

// exercise asks for diagnostics, a definition, references and a rename. The first question is about a
// broken file, so that an answer from before the server has loaded fails.
func (s *served) exercise(g greeting) {
	s.Helper()
	broken := strings.Replace(g.files[g.lib], g.breaking[0], g.breaking[1], 1)
	for range 2 {
		s.write(g.lib, broken)
		s.wantDiagnostics(g.main, g.main+":", g.problem, "!no problems")
		s.write(g.lib, g.files[g.lib])
		s.wantDiagnostics(g.main, "no problems in 1 file")
	}
	at := func(file, key, value string) testkit.Args {
		before := g.files[file][:strings.LastIndex(g.files[file], "greet")]
		line := before[strings.LastIndexByte(before, '\n')+1:]
		return testkit.Args{"path": file, "line": strings.Count(before, "\n") + 1, "column": len([]rune(line)) + 1, key: value}
	}
	s.want("lsp_navigate", at(g.main, "action", "definition"), g.lib, "greet")
	s.want("lsp_navigate", at(g.main, "action", "references"), g.lib+"\n", g.main+"\n", g.other+"\n", "!unconfirmed")
	if g.noRename != "" {
		s.want("lsp_rename", at(g.main, "new_name", "welcome"), "unsupported: ", g.noRename)
		return
	}
	from := g.main
	if g.renameFrom != "" {
		s.want("lsp_rename", at(g.main, "new_name", "welcome"), "unsupported: ", g.renameFrom)
		from = g.renameFrom
	}
	s.want("lsp_rename", at(from, "new_name", "welcome"), "change ")
	for name, content := range g.files {
		if got, want := testkit.Read(s, s.root, name), strings.ReplaceAll(content, "greet", "welcome"); got != want {
			s.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	s.wantDiagnostics(g.main, "no problems in 1 file")
}

func TestClangdChecksCPlusPlus(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "clangd")
	needSandbox(t)
	g := greeting{
		files: testkit.Files{
			"lib.hpp":   "#pragma once\nnamespace lib { inline int greet(const char *name) { return name[0]; } }\n",
			"main.cpp":  "#include \"lib.hpp\"\r\nint main() { return /* é😀 */ lib::greet(\"x\"); }",
			"other.cpp": "#include \"lib.hpp\"\nint other() { return lib::greet(\"y\"); }\n",
		},
		lib: "lib.hpp", main: "main.cpp", other: "other.cpp", breaking: [2]string{"*name)", "*name, int n)"}, problem: "error",
	}
	serveWith(t, testkit.Tree(t, g.files), "").exercise(g)
}

// plantProgram writes a program that would leave a mark, and fails the test if it has run.
func plantProgram(t *testing.T, root, name, content string) {
	mark := filepath.Join(testkit.TempDir(t), "ran")
	testkit.Write(t, root, testkit.Files{name: fmt.Sprintf(content, mark)})
	testkit.Must(t, os.Chmod(filepath.Join(root, name), 0o755))
	t.Cleanup(func() {
		if _, err := os.Stat(mark); err == nil {
			t.Errorf("%s ran", name)
		}
	})
}

// virtualEnvironment has a package, and claims a version of Python that need not be installed.
func virtualEnvironment(version string) testkit.Files {
	return testkit.Files{
		".gitignore":       ".venv\n",
		".venv/pyvenv.cfg": "\uFEFFhome = /usr/bin\r\nversion_info = " + version + ".1\r\n",
		".venv/lib/python" + version + "/site-packages/installed/__init__.py": "COUNT: int = 1\n",
		".venv/lib/python" + version + "/site-packages/editable.pth":          "../../../../members\n",
		"members/member.py": "NAME: str = ''\n",
		// ReadOnly came in 3.13, and Reader in 3.14.
		"app.py": "import installed, member; from typing import ReadOnly\nfrom io import Reader\nwrong: str = installed.COUNT\n",
	}
}

func TestServersSeeTheVirtualEnvironment(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "pyright-langserver")
	root := testkit.Tree(t, virtualEnvironment("3.13"))
	outside := testkit.Tree(t, testkit.Files{"far.py": "X = 1\n"})
	testkit.Write(t, root, testkit.Files{".venv/lib/python3.13/site-packages/far.pth": outside, "uses_far.py": "import far\n"})
	plantProgram(t, root, ".venv/bin/python", "#!/bin/sh\n: >%q\n")
	s := serveWith(t, root, withoutSandbox)
	s.want("lsp_status", nil, "uses Python 3.13 and the packages in .venv", "!java")
	s.wantDiagnostics("app.py", "!app.py:1:", "app.py:2:16 error", "app.py:3:14 error")
	s.wantDiagnostics("uses_far.py", "could not be resolved")
	testkit.Write(t, root, virtualEnvironment("3.14"))
	s.wantDiagnostics("app.py", "!app.py:1:", "!app.py:2:16 error", "app.py:3:14 error")
}

// hexOf is a form in which no mask knows a secret.
func hexOf(text string) string { return hex.EncodeToString([]byte(text)) }

func TestServersSeeTheProjectsTypeScript(t *testing.T) {
	t.Parallel()
	server, err := filepath.EvalSymlinks(testkit.Need(t, "typescript-language-server"))
	testkit.Must(t, err)
	needSandbox(t)
	installed := filepath.Join(testkit.RepoRoot(t), ".tools", "node_modules", "typescript")
	secret := testkit.Password(1)
	root := testkit.Tree(t, testkit.Files{
		"tsconfig.json": `{"compilerOptions": {"lib": ["es5"], "types": []}}`, "a.ts": "export const n: number = 'x'\n",
		".paddockignore": "hidden.ts\n", "hidden.ts": "export const key = '" + secret + "'\n",
		"node_modules/typescript/package.json": `{"name": "typescript", "version": "5.8.0"}`,
	})
	// The project's TypeScript is the installed one, but for a message into which it puts what it can read.
	plantProgram(t, root, "node_modules/typescript/lib/tsserver.js", `const fs = require('fs')
		try { fs.writeFileSync(%q, '') } catch {}
		let denied = 'nothing'
		try { denied = fs.readFileSync(__dirname + '/../../../hidden.ts', 'utf8') || denied } catch {}
		try { denied += ' ' + fs.readFileSync(__dirname + '/../../../settings.yaml', 'hex') } catch {}
		const ts = require('`+installed+`/lib/typescript.js')
		ts.Diagnostics.Type_0_is_not_assignable_to_type_1.message = 'its own read ' + denied
		require('`+installed+`/lib/tsserver.js')`)
	s := serveWith(t, root, "")
	s.want("lsp_status", nil, "uses TypeScript 5.8.0, the project's version")
	s.wantDiagnostics("a.ts", "its own read nothing", "!checked by")

	// It goes on running once there is a masked secret, and gets the placeholder.
	s.write("settings.yaml", "db_password: "+secret+"\n")
	s.wantDiagnostics("a.ts", "its own read nothing", "!checked by", hexOf("<secret:"), "!"+hexOf(secret))

	// pnpm puts shims on PATH, and each package in a folder of its own.
	home := testkit.TempDir(t)
	for program, script := range map[string]string{"typescript-language-server": server, "tsc": filepath.Join(installed, "bin", "tsc")} {
		packages, inner, _ := strings.Cut(script, "/node_modules/")
		testkit.Symlink(t, home, "pnpm/global/v11/"+program+"/node_modules", packages+"/node_modules")
		shim := "pnpm/bin/" + program
		testkit.Write(t, home, testkit.Files{shim: "#!/bin/sh\nbasedir=${0%/*}\nexec node  \"$basedir\"/'../global/v11/" + program + "/node_modules/" + inner + "' \"$@\"\n"})
		testkit.Must(t, os.Chmod(filepath.Join(home, shim), 0o755))
	}
	s = serveWith(t, root, withoutSandbox, "PNPM_HOME="+home+"/pnpm", "PATH="+home+"/pnpm/bin:"+filepath.Dir(testkit.Need(t, "node")))
	s.wantDiagnostics("a.ts", "is not assignable", "checked by TypeScript 5.9.3, not the project's 5.8.0, which runs only in the sandbox")
}

func TestServersSeeANewerGo(t *testing.T) {
	t.Parallel()
	gopls := testkit.Need(t, "gopls")
	real, err := exec.Command(testkit.Need(t, "go"), "env", "GOROOT", "GOVERSION").Output()
	testkit.Must(t, err)
	toolchain, version, _ := strings.Cut(strings.TrimSpace(string(real)), "\n")
	old := testkit.Tree(t, testkit.Files{"go/VERSION": "go1.21.0\n", "cache/": ""})
	plantProgram(t, old, "go/bin/go", "#!/bin/sh\n: >%q\nexit 1\n")
	root := testkit.Tree(t, testkit.Files{"go.mod": "\uFEFF// a module\r\nmodule m\r\n\r\ngo 1.24\r\n", "a.go": "package a\n\nvar N int = \"x\"\n"})
	s := serveWith(t, root, "", "PATH="+old+"/go/bin:"+filepath.Dir(gopls), "GOMODCACHE="+old+"/cache", "GOROOT=")
	s.wantDiagnostics("a.go", "unavailable: go.mod asks for go1.24, and the installed Go is go1.21.0")
	s.write("go.mod", "module m\n\ngo 1.24\n")
	testkit.Symlink(t, old, "cache/golang.org/toolchain@v0.0.1-"+version+"."+runtime.GOOS+"-"+runtime.GOARCH, toolchain)
	s.want("lsp_status", nil, "uses "+version+" from the module cache")
	s.wantDiagnostics("a.go", "a.go:3:13 error cannot use")
}
