// Package testkit gives tests the real things that they run against: programs, folders, git, and the
// built binary behind a stdio client. The product never imports it, and it imports nothing of the
// product, so any package's tests may.
//
// Tree and NewRepo make a workspace. Binary builds paddock once, with the test's own race and
// portable settings, and Serve starts it. Need finds any other program, or skips the test with a
// line that gotest gathers into the summary of make test.
package testkit

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

var findRepoRoot = sync.OnceValues(func() (string, error) {
	dir, err := os.Getwd()
	for err == nil {
		_, err = os.Stat(filepath.Join(dir, "go.mod"))
		if err == nil {
			return dir, nil
		}
		if parent := filepath.Dir(dir); parent != dir {
			dir, err = parent, nil
		}
	}
	return "", err
})

// RepoRoot is the top of Paddock's own source tree.
func RepoRoot(t testing.TB) string {
	t.Helper()
	root, err := findRepoRoot()
	Must(t, err)
	return root
}

// ToolDirs are the folders into which `make tools` installs the programs that tests need.
func ToolDirs(t testing.TB) []string {
	t.Helper()
	tools := filepath.Join(RepoRoot(t), ".tools")
	return []string{filepath.Join(tools, "bin"), filepath.Join(tools, "node_modules", ".bin")}
}

// unixPrograms are on a Windows PATH only as WSL's launcher, as another program of that name, or as
// MSYS ports, which spell paths and modes their own way.
var unixPrograms = strings.Fields("sh bash awk sed grep find diff ls cp echo sleep perl rev pkill mkfifo")

// Need returns the path of a program, from ToolDirs or else PATH. Without it the test is Missing.
func Need(t testing.TB, program string) string {
	t.Helper()
	path := find(t, program)
	needed.Store([2]string{t.Name(), filepath.Dir(path)}, true)
	return path
}

// needed has each test's name with each folder from which it has needed a program.
var needed sync.Map

// searchPath is ToolDirs and then PATH. Reading a source file starts its language server, so a folder
// that holds one is left out unless the test, or one above it, has needed a program from there.
func searchPath(t testing.TB) string {
	folders := slices.DeleteFunc(append(ToolDirs(t), filepath.SplitList(os.Getenv("PATH"))...), func(folder string) bool {
		for name := t.Name(); name != "."; name = path.Dir(name) {
			if _, found := needed.Load([2]string{name, filepath.Clean(folder)}); found {
				return false
			}
		}
		return slices.ContainsFunc([]string{"gopls", "pyright-langserver", "typescript-language-server"}, func(server string) bool {
			_, err := exec.LookPath(filepath.Join(folder, server))
			return err == nil
		})
	})
	return strings.Join(folders, string(os.PathListSeparator))
}

func find(t testing.TB, program string) string {
	t.Helper()
	if runtime.GOOS == "windows" && slices.Contains(unixPrograms, program) {
		t.Skipf("skipped: it needs Unix's %s", program)
	}
	for _, dir := range ToolDirs(t) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			if filepath.Base(dir) == ".bin" { // npm's programs are scripts
				Need(t, "node")
			}
			return path
		}
	}
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program)
	}
	return path
}

// ProgramsVariable is set by gotest to a value that changes when a program is installed. go test keys
// a cached result on the variables that the test read, but on no file outside the module, so without
// it a skip would stay cached after the program had been installed.
const ProgramsVariable = "PADDOCK_TEST_PROGRAMS"

// Missing skips the test for want of something, and says how to get it. Under CI=true it fails, so
// that no test goes unrun, except on Windows, where .ci/tools cannot install everything.
func Missing(t testing.TB, what string) {
	t.Helper()
	_ = os.Getenv(ProgramsVariable)
	if os.Getenv("CI") == "true" && runtime.GOOS != "windows" {
		t.Fatalf("%s is missing, and CI must run this test: %s", what, howToGet(what))
	}
	t.Skipf("skipped: %s is missing: %s", what, howToGet(what))
}

func howToGet(what string) string {
	switch what {
	case "gopls":
		return "run `make tools` where the Go module proxy can be reached"
	case "node", "npm":
		return "install Node.js with npm (apt install npm, or brew install node), then run `make tools`"
	case "pyright-langserver", "typescript-language-server", "conformance", "mcp-server-filesystem", "ast-grep",
		"@modelcontextprotocol/sdk", "playwright-core":
		return "install Node.js with npm, then run `make tools` where npm's registry can be reached"
	case "rg":
		return "apt install ripgrep, or brew install ripgrep"
	case "uv":
		return "run `make tools` with micromamba installed, or brew install uv"
	case "pip3":
		return "apt install python3-pip python3-venv"
	case "cargo":
		return "apt install cargo, or brew install rust"
	case "chromium":
		return "apt install chromium, or link any Chrome as .tools/bin/chromium"
	case "x86_64-w64-mingw32-gcc":
		return "apt install mingw-w64, or brew install mingw-w64"
	case "rust-analyzer":
		return "rustup component add rust-analyzer rust-src"
	case "rev":
		return "apt install util-linux"
	}
	switch {
	case strings.HasPrefix(what, "GNU "):
		return "put GNU's coreutils, findutils, diffutils, grep and sed first on PATH"
	case strings.HasPrefix(what, "a sandbox"):
		return "docs/running.md says what the system must allow"
	}
	return "install the system's package that has " + what
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
